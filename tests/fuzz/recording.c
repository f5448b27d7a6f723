/* What a container says, on its way into a world. */
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "record/recording.h"
#include "scenario/world.h"

/* The input is a command, its output, an archive, and a talk that turns at each form feed. */
static void fill(rc_recording *recording, const input *in)
{
    static const char inspected[] = "{\"Id\":\"ab\",\"Config\":{\"Image\":\"x\"}}";
    cJSON *json = rc_json_parse(inspected, strlen(inspected));
    rc_seen_container *container = rc_recording_add(recording, json);
    rc_json_add_text(cJSON_AddArrayToObject(json, "Cmd"), NULL, in->text);
    rc_seen_process *exec = rc_recording_add_exec(recording, container, "e", json);
    exec->started_us = container->main.started_us = 1;
    container->main.tty = true;
    rc_recording_output(recording, exec, in->bytes, in->length);
    rc_recording_output(recording, &container->main, in->bytes, in->length);
    rc_recording_archive(recording, rc_recording_add_archive(recording, container, "/a"), in->bytes,
                         in->length);
    bool from_port = false;
    for (size_t i = 0; i < in->length; i++) {
        if (in->bytes[i] == '\f')
            from_port = !from_port;
        else
            rc_recording_port(recording, "ab", 80, 1, from_port, in->bytes + i, 1);
    }
    cJSON_Delete(json);
}

bool fuzz_recording(const input *in)
{
    rc_recording *recording = rc_recording_new();
    rc_vec remarks = {0};
    rc_error error;
    fill(recording, in);
    char *text = rc_recording_world(recording, &(rc_vec){0}, &remarks);
    rc_doc *doc = rc_doc_parse("world", text, strlen(text), &error);
    REQUIRE(strlen(text) <= RC_RECORD_WORLD_MAX);
    REQUIRE(doc && rc_world_check(doc, rc_doc_root(doc), &error));
    const cJSON *port = cJSON_GetArrayItem(rc_json_get(rc_doc_root(doc), "ports"), 0);
    const bool answers = rc_json_get(port, "http") || rc_json_get(port, "turns");
    rc_doc_free(doc);
    free(text);
    rc_vec_free(&remarks, free);
    rc_recording_free(recording);
    return answers;
}
