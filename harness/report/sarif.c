/* SARIF 2.1.0: a result for each finding of a search, or for each run that failed. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "base/text.h"
#include "report/internal.h"
#include "report/sarif_locations.h"

#define SCHEMA                                                                                     \
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

typedef struct writer {
    const cJSON *check;
    char *root;
    cJSON *rules;
    cJSON *results;
    rc_map seen; /* the repeats of a run give one result */
} writer;

typedef struct rule {
    const char *id;
    const char *about;
    const char *help;
} rule;

static const rule *rule_of_verdict(const cJSON *run)
{
    static const rule rules[] = {
        {"known-failure/fixed", "A scenario's known failure no longer occurs",
         "Remove \"known_failure\" from the scenario."},
        {"leak", "Something survives the program",
         "Remove what the program makes on every path, also after an error or a cancel."},
        {"crash", "The program crashes", "Run the replay command under a debugger."},
        {"hang", "The program does not end in time", "Give each call and each wait a time limit."},
        {"wrong", "The program does something wrong",
         "Run the replay command, which says what was expected."},
    };
    const char *verdict = rc_json_string(run, "would_be", rc_json_string(run, "verdict", ""));
    for (size_t i = 1; i < RC_COUNT(rules); i++) {
        if (strcmp(rules[i].id, verdict) == 0)
            return &rules[i];
    }
    return &rules[0];
}

/* An alert is known by its rule, so that leaves out the end of a cause, which names a call or a
 * kind and changes with the plan that is shown. */
static char *rule_id_of(const char *cause)
{
    const char *slash = strchr(cause, '/');
    const bool ends_in_call = rc_starts_with(cause, "hang/") || rc_starts_with(cause, "crash/");
    const char *end = slash && !ends_in_call ? strchr(slash + 1, '/') : slash;
    return rc_strndup(cause, end ? (size_t)(end - cause) : strlen(cause));
}

static void add_rule(const writer *self, cJSON *result, const cJSON *run, const cJSON *finding)
{
    const rule *general = rule_of_verdict(run);
    char *id = finding ? rule_id_of(rc_json_string(finding, "cause", "")) : rc_strdup(general->id);
    int index = 0;
    const cJSON *known = self->rules->child;
    for (; known && !rc_field_is(known, "id", id); known = known->next)
        index++;
    if (!known) {
        cJSON *added = rc_json_append_object(self->rules);
        char *title = rc_format("%s (%s)", general->about, id);
        cJSON_AddStringToObject(added, "id", id);
        rc_sarif_add_message(added, "shortDescription", title);
        rc_sarif_add_message(added, "fullDescription", general->about);
        rc_sarif_add_message(added, "help", rc_json_string(finding, "fix", general->help));
        free(title);
    }
    cJSON_AddStringToObject(result, "ruleId", id);
    cJSON_AddNumberToObject(result, "ruleIndex", index);
    free(id);
}

static void add_message(cJSON *result, const cJSON *run, const cJSON *finding)
{
    rc_buf text = RC_BUF(RC_ACCOUNT_LIMIT);
    if (finding) {
        rc_put_printable(&text, rc_about(finding, run));
        if (rc_json_get(finding, "worse"))
            rc_buf_printf(&text, " It is worse than the baseline says: %s.",
                          rc_json_string(finding, "worse", ""));
        rc_buf_printf(&text, " %s", rc_json_string(finding, "fix", ""));
    } else {
        const char *gap = ": ";
        rc_put_title(&text, run);
        RC_JSON_EACH (reason, rc_json_get(run, "reasons")) {
            rc_buf_puts(&text, gap);
            rc_put_gist(&text, rc_text_of(reason));
            gap = "; ";
        }
        rc_buf_puts(&text, ".");
    }
    if (!rc_field_is(run, "replay", "")) {
        rc_buf_puts(&text, "\nReplay: ");
        rc_put_printable(&text, rc_json_string(run, "replay", ""));
    }
    rc_sarif_add_message(result, "message", rc_buf_text(&text));
    rc_buf_free(&text);
}

/* Not every reader heeds a suppression, so what is known is also only a note. */
static void add_standing(cJSON *result, const cJSON *run, const cJSON *finding)
{
    const bool is_worse = rc_field_is(finding, "baseline", "worse");
    const bool is_known = rc_field_is(finding, "baseline", "known") || rc_is_known_failure(run);
    const bool is_minor =
        rc_json_bool(finding, "general", false) && !rc_json_get(finding, "baseline");
    cJSON_AddStringToObject(result, "level", is_known ? "note" : is_minor ? "warning" : "error");
    if (rc_json_get(finding, "baseline"))
        cJSON_AddStringToObject(result, "baselineState",
                                is_known   ? "unchanged"
                                : is_worse ? "updated"
                                           : "new");
    cJSON *suppressions = cJSON_AddArrayToObject(result, "suppressions");
    if (!is_known)
        return;
    cJSON *suppression = rc_json_append_object(suppressions);
    cJSON_AddStringToObject(suppression, "kind", "external");
    cJSON_AddStringToObject(suppression, "status", "accepted");
    rc_json_add_text(suppression, "justification",
                     finding ? rc_json_string(finding, "reason", "It is in the baseline.")
                             : rc_first_reason(run));
}

static void add_result(writer *self, const cJSON *run, const cJSON *finding)
{
    cJSON *result = rc_json_append_object(self->results);
    add_rule(self, result, run, finding);
    add_standing(result, run, finding);
    add_message(result, run, finding);
    rc_sarif_add_locations(
        result, self->root, run, finding,
        rc_json_string(self->check, "file", rc_json_string(self->check, "written", NULL)));
    cJSON *prints = cJSON_AddObjectToObject(result, "partialFingerprints");
    if (finding)
        rc_json_add_format(prints, "reapcheck/v1", "%s%s",
                           rc_json_string(finding, "fingerprint", ""),
                           finding == rc_json_get(run, "finding") ? "" : "/fault-free");
    else
        rc_json_add_format(prints, "reapcheck/v1", "%016" PRIx64, rc_digest_plan(run));
}

static void add_run(writer *self, const cJSON *run)
{
    RC_EACH_FINDING (finding, run)
        add_result(self, run, finding);
    if (rc_json_get(run, "finding") || rc_json_get(run, "fault_free_findings") ||
        (rc_counts_as(run) != RC_FAILS && !rc_is_known_failure(run)))
        return;
    char *key = rc_format("%" PRIx64 " %s %d", rc_digest_plan(run), rule_of_verdict(run)->id,
                          rc_is_known_failure(run));
    if (!rc_map_put(&self->seen, key, self))
        add_result(self, run, NULL);
    free(key);
}

static void add_notification(cJSON *invocation, const char *text)
{
    cJSON *list = cJSON_GetObjectItem(invocation, "toolExecutionNotifications");
    cJSON *notification = rc_json_append_object(list);
    cJSON_AddStringToObject(notification, "level", "error");
    rc_sarif_add_message(notification, "message", text);
}

/* A file with no results must not look like a program with no faults. */
static void add_invocation(cJSON *sarif_run, const cJSON *report)
{
    const cJSON *runs = rc_json_get(report, "runs");
    const rc_tally tally = rc_tally_of(runs);
    cJSON *invocation = rc_json_append_object(cJSON_AddArrayToObject(sarif_run, "invocations"));
    const cJSON *troubles = cJSON_AddArrayToObject(invocation, "toolExecutionNotifications");
    rc_buf text = RC_BUF(RC_KIB);
    if (rc_put_unfinished(&text, report) != RC_PASSES)
        add_notification(invocation, rc_buf_text(&text));
    else if (tally.total > 0 && tally.by_standing[RC_UNTESTED] == tally.total)
        add_notification(invocation, "Nothing was tested.");
    RC_JSON_EACH (run, runs) {
        if (rc_json_get(run, "error"))
            add_notification(invocation, rc_first_reason(run));
    }
    cJSON_AddBoolToObject(invocation, "executionSuccessful", troubles->child == NULL);
    rc_buf_free(&text);
}

void rc_put_sarif(rc_buf *out, const cJSON *report, bool strict)
{
    (void)strict;
    writer self = {.check = rc_json_get(report, "baseline"), .root = rc_sarif_find_root()};
    cJSON *log = cJSON_CreateObject();
    cJSON_AddStringToObject(log, "$schema", SCHEMA);
    cJSON_AddStringToObject(log, "version", "2.1.0");
    cJSON *run = rc_json_append_object(cJSON_AddArrayToObject(log, "runs"));
    cJSON *driver = cJSON_AddObjectToObject(cJSON_AddObjectToObject(run, "tool"), "driver");
    cJSON_AddStringToObject(driver, "name", "reapcheck");
    cJSON_AddStringToObject(driver, "version", RC_VERSION);
    self.rules = cJSON_AddArrayToObject(driver, "rules");
    cJSON *bases = cJSON_AddObjectToObject(run, "originalUriBaseIds");
    char *root = rc_sarif_file_uri(self.root);
    cJSON_AddStringToObject(cJSON_AddObjectToObject(bases, RC_SARIF_ROOT), "uri", root);
    add_invocation(run, report);
    self.results = cJSON_AddArrayToObject(run, "results");
    RC_JSON_EACH (each, rc_json_get(report, "runs"))
        add_run(&self, each);
    char *text = rc_json_print(log, true);
    rc_buf_printf(out, "%s\n", text);
    free(text);
    free(root);
    free(self.root);
    rc_map_free(&self.seen, NULL);
    cJSON_Delete(log);
}
