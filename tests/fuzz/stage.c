/* A whole stage, from the first request to the verdict: routes, bodies, worlds and rules at work.
 *
 * A script has a request on each line: METHOD TARGET [BODY]. A `~` in the target stands for the
 * last id that a reply gave, and a body of `<` for the upload. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/loop.h"
#include "docker/common/tar.h"
#include "fuzz.h"
#include "report/report.h"
#include "scenario/world.h"
#include "stage/internal.h"

enum {
    MOST_REQUESTS = 32,
    TURNS = 6, /* of the loop after each request; what takes longer stays in flight */
};

static const char life_cycle[] =
    "POST /images/create?fromImage=busybox&tag=latest\n"
    "POST /containers/create?name=cc {\"Image\":\"busybox\",\"Volumes\":{\"/v\":{}},"
    "\"ExposedPorts\":{\"48080/tcp\":{}},\"HostConfig\":{\"PublishAllPorts\":true}}\n"
    "POST /containers/cc/start\n"
    "GET /containers/cc/json\n"
    "POST /containers/cc/exec "
    "{\"Cmd\":[\"curl\",\"127.0.0.1:48080/health\"],\"AttachStdout\":true}\n"
    "POST /exec/~/start {}\n"
    "GET /containers/cc/logs?stdout=1&stderr=1\n"
    "GET /containers/json?all=1\n"
    "GET /version\n"
    "DELETE /containers/cc?force=1&v=1\n";

static rc_buf upload;

typedef struct play {
    uv_loop_t loop;
    rc_stage *stage;
    int clients[MOST_REQUESTS];
    size_t count;
    size_t successes;
    char id[65];
} play;

static rc_port *(*listen_as_asked)(rc_host *, const char *, int, const char *, int *);

/* The fuzzer does not get to choose this machine's addresses and ports. */
static rc_port *listen_anywhere(rc_host *host, const char *container, int container_port,
                                const char *address, int *port)
{
    (void)address;
    *port = 0;
    return listen_as_asked(host, container, container_port, "127.0.0.1", port);
}

static bool ignore_signal(void *arg, int number)
{
    (void)arg, (void)number;
    return true;
}

static bool is_idle(void *arg)
{
    (void)arg;
    return true;
}

static void write_request(rc_buf *out, const play *self, const char *line, size_t length)
{
    size_t at = 0;

    for (int spaces = 0; at < length && (line[at] != ' ' || ++spaces < 2); at++)
        rc_buf_add(out, line[at] == '~' ? self->id : line + at,
                   line[at] == '~' ? strlen(self->id) : 1);
    if (upload.data && length - at == 2 && line[at + 1] == '<') {
        line = upload.data;
        length = upload.length;
        at = 0;
    }
    rc_buf_printf(out, " HTTP/1.1\r\nContent-Type: application/json\r\nContent-Length: %zu\r\n\r\n",
                  length - at);
    rc_buf_add(out, line + at, length - at);
}

static void read_reply(play *self, int client)
{
    char reply[4096];
    const ssize_t length = recv(client, reply, sizeof reply - 1, MSG_DONTWAIT);

    reply[length > 0 ? length : 0] = '\0';
    self->successes += strncmp(reply, "HTTP/1.1 2", strlen("HTTP/1.1 2")) == 0;
    const char *id = strstr(reply, "{\"Id\":\"");
    if (id)
        sscanf(id, "{\"Id\":\"%64[0-9a-f]", self->id);
}

static void send_line(play *self, const char *line, size_t length)
{
    const int client = rc_listener_connect(self->stage->listener);
    rc_buf request = RC_BUF(RC_MIB);

    if (client < 0) /* an outage */
        return;
    self->clients[self->count++] = client;
    write_request(&request, self, line, length);
    send(client, request.data, request.length, MSG_DONTWAIT | MSG_NOSIGNAL);
    rc_buf_free(&request);
    for (int turn = 0; turn < TURNS; turn++) {
        uv_run(&self->loop, UV_RUN_NOWAIT);
        read_reply(self, client);
    }
}

static void judge(void *stage)
{
    rc_result *result = rc_stage_examine(stage, false);
    rc_buf account = RC_BUF(RC_MIB);

    rc_stage_judge(stage, result, NULL);
    cJSON *run = rc_report_run(result);
    rc_result_free(result);
    rc_report_explain(&account, run, false);
    REQUIRE(!strchr(rc_buf_text(&account), '\x1b'));
    rc_buf_free(&account);
    cJSON_Delete(run);
    rc_stage_close(stage, NULL, NULL);
}

/* Returns whether each request succeeded, or -1 if the stage refused the scenario. */
static int perform(const rc_scenario *scenario, const char *script)
{
    rc_error error;
    char *folder = rc_folder_make_private(&error);
    play self = {.id = "none"};

    REQUIRE(folder && rc_loop_open(&self.loop, &error));
    signal(SIGPIPE, SIG_IGN);
    char *path = rc_format("%s/docker.sock", folder);
    const rc_stage_options options = {
        .socket = path,
        .scenario = scenario,
        .program = {.signal = ignore_signal, .is_idle = is_idle, .can_kill = true},
    };
    self.stage = rc_stage_open(&self.loop, &options, &error);
    if (self.stage) {
        listen_as_asked = self.stage->host.listen;
        self.stage->host.listen = listen_anywhere;
        while (*script && self.count < MOST_REQUESTS) {
            const size_t length = strcspn(script, "\n");
            send_line(&self, script, length);
            script += length + (script[length] != '\0');
        }
        for (size_t i = 0; i < self.count; i++)
            close(self.clients[i]);
        rc_stage_program_ended(self.stage);
        rc_stage_drain(self.stage, true, judge, self.stage);
    }
    rc_loop_finish(&self.loop);
    rc_folder_remove(folder);
    free(path);
    free(folder);
    return self.stage ? self.successes == self.count : -1;
}

/* The input is a script. */
bool fuzz_engine(const input *in)
{
    rc_scenario *scenario = rc_scenario_new("input");
    const int outcome = perform(scenario, in->text);

    REQUIRE(outcome >= 0);
    rc_scenario_free(scenario);
    return outcome > 0;
}

static bool perform_upload(const char *script)
{
    const bool taken = fuzz_engine(&(input){.text = script});

    rc_buf_free(&upload);
    return taken;
}

/* Makes the upload a tar of one file, or two. */
static void pack(dk_file first, dk_file second)
{
    void *files[] = {&first, &second};
    rc_error error;

    upload = RC_BUF(RC_MIB);
    REQUIRE(dk_tar_load(&error));
    dk_tar_write(&upload, &(rc_vec){files, second.path ? 2 : 1, 2}, 0, "");
}

static dk_file file_of(const char *path, const char *content, size_t length)
{
    return (dk_file){(char *)path, S_IFREG | 0644, 0, (int64_t)length, (char *)content, NULL};
}

#define USE_IMAGE                                                                                  \
    "GET /images/made/history\nPOST /containers/create?name=cc {\"Image\":\"made\"}\nPOST "        \
    "/containers/cc/start\nPOST /commit?container=cc&repo=copy\nGET /images/get?names=copy\nGET "  \
    "/system/df\nPOST /containers/prune\nPOST /images/prune\n"

bool fuzz_build(const input *in)
{
    pack(file_of("Dockerfile", in->bytes, in->length), (dk_file){0});
    return perform_upload("POST /build?t=made&rm=0&buildargs={\"A\":\"1\"} <\n" USE_IMAGE);
}

/* The input is a saved image's manifest on one line, and then its configuration. */
bool fuzz_manifest(const input *in)
{
    const char *rest = strchrnul(in->text, '\n');

    pack(file_of("manifest.json", in->text, (size_t)(rest - in->text)),
         file_of("config.json", rest, strlen(rest)));
    return perform_upload("POST /images/load <\n" USE_IMAGE);
}

bool fuzz_tar(const input *in)
{
    upload = RC_BUF(RC_MIB);
    rc_buf_add(&upload, in->bytes, in->length);
    return perform_upload("POST /build <\nPOST /images/load <\nPOST /images/create?fromSrc=- <\n");
}

bool fuzz_world(const input *in)
{
    rc_error error = {""};
    rc_doc *doc = rc_doc_parse("input.json", in->bytes, in->length, &error);
    bool taken = doc && rc_world_check(doc, rc_doc_root(doc), &error);

    if (taken) {
        rc_scenario *scenario = rc_scenario_new("input");

        cJSON_Delete(rc_world_merge(rc_doc_root(doc), rc_doc_root(doc)));
        scenario->world = cJSON_Duplicate(rc_doc_root(doc), true);
        taken = perform(scenario, life_cycle) >= 0;
        rc_scenario_free(scenario);
    } else {
        REQUIRE(strncmp(error.text, "input.json:", strlen("input.json:")) == 0);
    }
    rc_doc_free(doc);
    return taken;
}

/* The input has a rule on each line. */
bool fuzz_faults(const input *in)
{
    rc_scenario *scenario = rc_scenario_new("input");
    char *lines = rc_strdup(in->text);
    char *rest = NULL;
    bool taken = true;
    rc_error error;

    for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        taken = rc_rules_add(&scenario->rules, line, &error) && taken;
    if (scenario->rules.count > 0)
        REQUIRE(perform(scenario, life_cycle) >= 0);
    free(lines);
    rc_scenario_free(scenario);
    return taken;
}
