#include "record/recording.h"

#include <stdlib.h>
#include <string.h>

#define MOST_BYTES (64 * RC_MIB)
#define LONGEST_ARCHIVE (8 * RC_MIB)
#define LONGEST_TURN RC_MIB
/* What each thing counts for besides its bytes. */
#define OVERHEAD RC_KIB
#define INSPECT_SIZE (64 * RC_KIB)

enum {
    STDERR_FRAME = 2
};

static bool has_room(rc_recording *recording, size_t bytes)
{
    if (bytes > MOST_BYTES - recording->bytes) {
        recording->full = true;
        return false;
    }
    recording->bytes += bytes;
    return true;
}

/* Keeps as much as fits, and nothing after a gap. */
static void keep(rc_recording *recording, rc_buf *buf, const char *data, size_t length)
{
    const size_t left = buf->limit - 1 - buf->length;
    const size_t fits = length < left ? length : left;
    if (buf->overflowed)
        return;
    const bool kept = has_room(recording, fits) && rc_buf_add(buf, data, fits);
    buf->overflowed = !kept || fits < length;
}

static void init_process(rc_seen_process *process, const cJSON *config)
{
    process->output[0] = process->output[1] = RC_BUF(RC_RECORD_TEXT_MAX + 1);
    process->tty = cJSON_IsTrue(cJSON_GetObjectItem(config, "Tty"));
}

rc_recording *rc_recording_new(void)
{
    return rc_alloc(sizeof(rc_recording));
}

rc_seen_container *rc_recording_add(rc_recording *recording, const cJSON *inspected)
{
    if (!has_room(recording, INSPECT_SIZE))
        return NULL;
    rc_seen_container *container = rc_alloc(sizeof *container);
    container->id = rc_strdup(rc_json_string(inspected, "Id", ""));
    container->inspected = cJSON_Duplicate(inspected, true);
    init_process(&container->main, rc_json_get(inspected, "Config"));
    rc_vec_push(&recording->containers, container);
    return container;
}

rc_seen_process *rc_recording_add_exec(rc_recording *recording, rc_seen_container *container,
                                       const char *id, const cJSON *request)
{
    const cJSON *command = cJSON_GetObjectItem(request, "Cmd");
    size_t size = OVERHEAD;
    RC_JSON_EACH (word, command)
        size += sizeof *word + (cJSON_IsString(word) ? strlen(word->valuestring) : 0);
    if (!has_room(recording, size))
        return NULL;
    rc_seen_process *exec = rc_alloc(sizeof *exec);
    init_process(exec, request);
    exec->exec_id = rc_strdup(id);
    exec->argv = cJSON_CreateArray();
    RC_JSON_EACH (word, command)
        rc_json_add_text(exec->argv, NULL, cJSON_GetStringValue(word));
    rc_vec_push(&container->execs, exec);
    return exec;
}

rc_seen_archive *rc_recording_add_archive(rc_recording *recording, rc_seen_container *container,
                                          const char *path)
{
    if (!has_room(recording, OVERHEAD + strlen(path)))
        return NULL;
    rc_seen_archive *archive = rc_alloc(sizeof *archive);
    *archive = (rc_seen_archive){rc_strdup(path), RC_BUF(LONGEST_ARCHIVE)};
    rc_vec_push(&container->archives, archive);
    return archive;
}

void rc_recording_output(rc_recording *recording, rc_seen_process *process, const char *data,
                         size_t length)
{
    const unsigned char *head = process->frame;
    if (process->tty) {
        keep(recording, &process->output[0], data, length);
        return;
    }
    while (length > 0) {
        size_t used = 1;
        if (process->frame_left > 0) {
            used = length < process->frame_left ? length : process->frame_left;
            keep(recording, &process->output[head[0] == STDERR_FRAME], data, used);
            process->frame_left -= used;
        } else {
            process->frame[process->frame_length++] = (unsigned char)*data;
        }
        if (process->frame_length == sizeof process->frame) {
            process->frame_length = 0;
            process->frame_left =
                (size_t)head[4] << 24 | (size_t)head[5] << 16 | (size_t)head[6] << 8 | head[7];
        }
        data += used;
        length -= used;
    }
}

void rc_recording_archive(rc_recording *recording, rc_seen_archive *archive, const char *data,
                          size_t length)
{
    keep(recording, &archive->tar, data, length);
}

static rc_seen_talk *talk_of(rc_recording *recording, rc_seen_container *container, int port,
                             uint64_t connection)
{
    for (size_t i = container->talks.count; i-- > 0;) {
        rc_seen_talk *talk = container->talks.items[i];
        if (talk->connection == connection)
            return talk;
    }
    if (!has_room(recording, OVERHEAD))
        return NULL;
    rc_seen_talk *talk = rc_alloc(sizeof *talk);
    *talk = (rc_seen_talk){.port = port, .connection = connection};
    rc_vec_push(&container->talks, talk);
    return talk;
}

void rc_recording_port(rc_recording *recording, const char *container, int port,
                       uint64_t connection, bool from_port, const char *data, size_t length)
{
    rc_seen_talk *talk = NULL;
    RC_EACH (i, rc_seen_container *, each, &recording->containers) {
        if (strcmp(each->id, container) == 0)
            talk = talk_of(recording, each, port, connection);
    }
    if (!talk || talk->cut || length == 0)
        return;
    rc_seen_turn *turn = talk->turns.count ? talk->turns.items[talk->turns.count - 1] : NULL;
    if (!turn || turn->from_port != from_port) {
        talk->cut = !has_room(recording, OVERHEAD);
        if (talk->cut)
            return;
        turn = rc_alloc(sizeof *turn);
        *turn = (rc_seen_turn){from_port, RC_BUF(LONGEST_TURN)};
        rc_vec_push(&talk->turns, turn);
    }
    keep(recording, &turn->bytes, data, length);
}

static void clear_process(rc_seen_process *process)
{
    free(process->exec_id);
    cJSON_Delete(process->argv);
    rc_buf_free(&process->output[0]);
    rc_buf_free(&process->output[1]);
}

static void free_container(void *arg)
{
    rc_seen_container *container = arg;
    RC_EACH (i, rc_seen_process *, exec, &container->execs)
        clear_process(exec);
    RC_EACH (i, rc_seen_archive *, archive, &container->archives) {
        free(archive->path);
        rc_buf_free(&archive->tar);
    }
    RC_EACH (i, rc_seen_talk *, talk, &container->talks) {
        RC_EACH (j, rc_seen_turn *, turn, &talk->turns)
            rc_buf_free(&turn->bytes);
        rc_vec_free(&talk->turns, free);
    }
    rc_vec_free(&container->execs, free);
    rc_vec_free(&container->archives, free);
    rc_vec_free(&container->talks, free);
    clear_process(&container->main);
    cJSON_Delete(container->inspected);
    cJSON_Delete(container->image);
    free(container->id);
    free(container);
}

void rc_recording_free(rc_recording *recording)
{
    if (recording)
        rc_vec_free(&recording->containers, free_container);
    free(recording);
}
