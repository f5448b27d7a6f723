/* Notes the execs whose clients leave, and asks the engine whether they run on. */
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "ledger/execs.h"
#include "relay/link.h"

/* The engine hears a little late that a process has started or ended. */
#define SETTLING_US ((uint64_t)500 * 1000)
#define AGAIN_MS 20

typedef struct exec {
    uint64_t seq;
    bool ended;
    char id[];
} exec;

void rl_execs_note_hangup(rl_relay *relay, const rc_call *call)
{
    if (rc_call_type_of(call) != RC_CALL_EXEC_START ||
        !rc_ledger_checks(relay->ledger, RC_RESOURCE_EXEC))
        return;
    const rc_buf *text = &rc_call_request(call)->body;
    cJSON *body = rc_json_parse(rc_buf_text(text), text->length);
    if (!cJSON_IsTrue(cJSON_GetObjectItem(body, "Detach"))) {
        const size_t size = strlen(rc_call_target(call)) + 1;
        exec *self = rc_alloc(sizeof *self + size);
        self->seq = rc_call_seq(call);
        memcpy(self->id, rc_call_target(call), size);
        rc_vec_push(&relay->execs, self);
    }
    cJSON_Delete(body);
}

typedef struct walk {
    rl_relay *relay;
    rl_query *query;
    rc_timer *again;
    size_t next;
    uint64_t start_us;
    rc_callback done;
    void *arg;
} walk;

static void enter(rc_ledger *ledger, const exec *self, const cJSON *inspected)
{
    const cJSON *process = rc_json_get(inspected, "ProcessConfig");
    rc_buf command = RC_BUF(RC_BODY_MAX);
    rc_buf_puts(&command, rc_json_string(process, "entrypoint", ""));
    RC_JSON_EACH (word, rc_json_get(process, "arguments"))
        rc_buf_printf(&command, " %s", cJSON_IsString(word) ? word->valuestring : "");
    rc_ledger_exec_given_up(
        ledger, &(rc_exec_description){self->id, rc_json_string(inspected, "ContainerID", ""),
                                       rc_buf_text(&command), self->seq});
    rc_buf_free(&command);
}

/* Before the start, Docker gives no exit code. Podman gives 0, but no process, and says that the
 * exec cannot be removed yet. */
int rl_exec_status(const cJSON *inspected)
{
    const int status = rc_json_int(inspected, "ExitCode", -1);
    const bool unstarted = status == 0 && rc_json_int(inspected, "Pid", -1) == 0 &&
                           !rc_json_bool(inspected, "CanRemove", true);
    return unstarted || rc_json_bool(inspected, "Running", true) ? -1 : status;
}

static void inspect_next(void *arg);

static void on_inspected(void *arg, const rl_reply *reply)
{
    walk *self = arg;
    rl_relay *relay = self->relay;
    exec *asked = relay->execs.items[self->next];
    const bool running = rc_json_bool(reply->json, "Running", false);
    if (reply->status != 200 && reply->status != 404) {
        rc_ledger_error(relay->ledger, "%s", reply->problem);
        self->next = relay->execs.count - 1;
    } else if (reply->status == 404 || rl_exec_status(reply->json) >= 0) {
        asked->ended = true;
        rc_ledger_exec_ended(relay->ledger, asked->id);
    } else if (rc_now_us() - self->start_us < SETTLING_US) {
        rc_timer_start(&self->again, relay->engine.loop, AGAIN_MS, inspect_next, self);
        return;
    } else if (running) {
        enter(relay->ledger, asked, reply->json);
    }
    self->next++;
    inspect_next(self);
}

static void inspect_next(void *arg)
{
    walk *self = arg;
    for (; self->next < self->relay->execs.count; self->next++) {
        const exec *each = self->relay->execs.items[self->next];
        if (!each->ended) {
            rl_query_start(&self->query, &self->relay->engine, "GET /exec/*/json", each->id,
                           on_inspected, self);
            return;
        }
    }
    const walk over = *self;
    free(self);
    over.done(over.arg);
}

void rl_execs_review(rl_relay *relay, rc_callback done, void *arg)
{
    walk *self = rc_alloc(sizeof *self);
    *self = (walk){.relay = relay, .start_us = rc_now_us(), .done = done, .arg = arg};
    inspect_next(self);
}
