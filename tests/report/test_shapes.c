/* Reports of runs that are slow or awkward to bring about, made from their JSON. */
#include <stdlib.h>
#include <string.h>

#include "support/cmocka_all.h"

#include "base/json.h"
#include "report/internal.h"
#include "report/report.h"

#define SHOWS(text, part)                                                                          \
    do {                                                                                           \
        if (!strstr(rc_buf_text(text), (part)))                                                    \
            fail_msg("no \"%s\" in:\n%s", (part), rc_buf_text(text));                              \
    } while (0)

typedef struct texts {
    rc_buf account;
    rc_buf junit;
    rc_buf html;
} texts;

static int set_up(void **state)
{
    texts *made = malloc(sizeof *made);
    *made = (texts){RC_BUF(RC_MIB), RC_BUF(RC_MIB), RC_BUF(RC_MIB)};
    *state = made;
    return 0;
}

static int tear_down(void **state)
{
    texts *made = *state;
    rc_buf_free(&made->account);
    rc_buf_free(&made->junit);
    rc_buf_free(&made->html);
    free(made);
    return 0;
}

/* `json` has ' for ". */
static const texts *render(void **state, const char *json)
{
    texts *made = *state;
    char *text = rc_strdup(json);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    cJSON *report = rc_json_parse(text, strlen(text));
    free(text);
    assert_non_null(report);
    RC_JSON_EACH (run, rc_json_get(report, "runs"))
        rc_report_explain(&made->account, run, false);
    rc_put_junit(&made->junit, report, false);
    rc_put_html(&made->html, report, false);
    cJSON_Delete(report);
    return made;
}

static void a_stack_stands_under_its_reason(void **state)
{
    const texts *made = render(state, "{'runs':[{'verdict':'crash','program':{'signal':11},"
                                      "'reasons':['Invalid read\\nat f (a.c:1)\\nby main']}]}");
    SHOWS(&made->account,
          "  Why      Invalid read\n             at f (a.c:1)\n             by main");
    SHOWS(&made->account, "died of SIGSEGV");
    SHOWS(&made->junit, "message=\"Invalid read\">");
    SHOWS(&made->html, "<span class=\"why\">Invalid read</span>");
}

static void a_deep_stack_is_cut(void **state)
{
    const texts *made = render(
        state,
        "{'runs':[{'verdict':'leak','leaks':[{'kind':'memory','id':'8 bytes are lost',"
        "'detail':'a\\nb\\nc\\nd\\ne\\nf\\ng\\nh\\ni\\nj\\nk\\nl\\nm\\nn\\no\\np\\nq\\nr'}]}]}");
    SHOWS(&made->account, "    memory: 8 bytes are lost\n      a\n      b\n");
    SHOWS(&made->account, "      p\n      ...\n");
}

static void our_own_error_is_no_skip(void **state)
{
    const texts *made =
        render(state, "{'runs':[{'verdict':'unreached','error':'the engine went away'}]}");
    SHOWS(&made->junit, "failures=\"0\" errors=\"1\" skipped=\"0\"");
    SHOWS(&made->junit, "<error type=\"unreached\" message=\"the engine went away\">");
    SHOWS(&made->html, "Nothing was tested");
}

static void an_interrupted_batch_has_not_passed(void **state)
{
    const texts *made = render(state, "{'interrupted':true,'runs':[{'verdict':'clean'}]}");
    SHOWS(&made->html, "<h1 class=\"untested\">Interrupted after 1 run, of which 0 failed");
}

static void an_unknown_verdict_fails(void **state)
{
    const texts *made = render(state, "{'runs':[{'verdict':'new','trace':[{},7],'leaks':[null]}]}");
    SHOWS(&made->junit, "failures=\"1\"");
    SHOWS(&made->html, "1 of 1 run failed");
    SHOWS(&made->html, ">unknown</span>");
}

static void calls_say_how_they_ended(void **state)
{
    const texts *made = render(
        state,
        "{'runs':[{'verdict':'hang','trace_dropped':5,'then':{'signal':34},'trace':["
        "{'type':'call','seq':6,'call':'container.create','outcome':'dropped','applied':true},"
        "{'type':'call','seq':7,'call':'exec.start','outcome':'aborted','status':101},"
        "{'type':'call','seq':8,'call':'image.pull','outcome':'answered','status':200,"
        "'left':true},{'type':'step','seq':9,'of':6,'text':'drop'}],"
        "'alive':[{'kind':'container','id':'c','attempts':[{'seq':2,"
        "'call':'container.delete','outcome':'answered','status':404,'early':true}]}]}]}");
    SHOWS(&made->account, "the first 5 entries were dropped");
    SHOWS(&made->account, "connection broken, but it took effect");
    SHOWS(&made->account, "101, the service went away");
    SHOWS(&made->account, "200, after the client left");
    SHOWS(&made->account, "! drop  (on #6 container.create)");
    SHOWS(&made->account, "Alive when the program was killed");
    SHOWS(&made->account, "404 (too early: it did not exist yet)");
    SHOWS(&made->account, "The --then command died of signal 34");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_stack_stands_under_its_reason, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_deep_stack_is_cut, set_up, tear_down),
        cmocka_unit_test_setup_teardown(our_own_error_is_no_skip, set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_interrupted_batch_has_not_passed, set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_unknown_verdict_fails, set_up, tear_down),
        cmocka_unit_test_setup_teardown(calls_say_how_they_ended, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
