/* Agreeing on a version, listing and reaping, where the engine's replies are of no use. */
#include "orphans/reap.h"
#include "sandman/scratch.h"
#include "sandman/scripted.h"

#define LISTING "/containers/json "
#define ORPHAN                                                                                     \
    "[{\"Id\": \"" SCRIPTED_ID "\", \"Names\": [\"/old\"], \"State\": \"exi\\u001bted\","          \
    " \"Labels\": {\"sandman.owner.version\": \"1\", \"sandman.owner.of\": \"old\","               \
    " \"sandman.owner.pid\": \"7\", \"sandman.owner.boot\": \"earlier\","                          \
    " \"sandman.owner.host\": \"here\", \"sandman.scan\": \"lost\"}}]"

static sandman_error error;
static char visited[64];

static void visit(void *data, const sandman_container *container)
{
    (void)data;
    snprintf(visited, sizeof visited, "%s, %s", container->name, container->state);
}

static void reap(const char *const *script, sandman_code code, const char *words)
{
    const sm_owner self = {.host = "here", .boot = "now"};

    scripted_begin(script);
    scripted.client.api = 0;
    error = (sandman_error){0};
    visited[0] = '\0';
    sm_reap(&scripted.client, &self, visit, NULL, NULL, &error);
    assert_true(scripted_end());
    assert_code(&error, code);
    assert_contains(error.message, words);
}

static void nothing_is_asked_until_a_version_is_agreed(void **state)
{
    (void)state;
    reap(LIST("/version 300 {\"ApiVersion\": \"1.44\"}"), SANDMAN_E_ENGINE, "HTTP 300");
    reap(LIST("/version 200 {}"), SANDMAN_E_ENGINE, "cannot be read");
    reap(LIST("/version raw"), SANDMAN_E_ENGINE, "cannot use");
    assert_null(strstr(error.message, "cannot be read"));
    reap(LIST("/version 200 {\"ApiVersion\": \"1.50\"}", "/v1.44/containers 200 []"), SANDMAN_OK,
         "");
    assert_contains(scripted.log, "GET /version: 200");
    /* The engine has gone, so to ask again would fail. */
    assert_int_equal(sm_client_negotiate(&scripted.client, NULL, &error), SANDMAN_OK);
}

static void only_a_whole_listing_is_acted_on(void **state)
{
#define AGREED "/version 200 {\"ApiVersion\": \"1.41\"}"
    (void)state;
    reap(LIST(AGREED, LISTING "500 " ORPHAN), SANDMAN_E_ENGINE, "HTTP 500");
    reap(LIST(AGREED, LISTING "200 {}"), SANDMAN_E_ENGINE, "cannot be read");
    reap(LIST(AGREED, LISTING "200 " ORPHAN, "DELETE 404"), SANDMAN_OK, "");
    assert_string_equal(visited, "old, exi ted");
    assert_contains(scripted.log, "reaping container 0123456789ab of scan lost, whose owner 7");
}

static void a_container_is_known_to_have_stopped_only_from_a_good_reply(void **state)
{
    const sm_limit limit = sm_limit_in(DEADLINE_MS, NULL);
    const char *const *script =
        LIST("GET 500 {\"State\": {\"Running\": false}}", "GET 200 {\"State\": {}}");
    sm_container_state container;

    (void)state;
    scripted_begin(script);
    for (; *script; script++) {
        error = (sandman_error){0};
        sm_client_check(&container, &scripted.client, "box", "", &limit, &error);
        assert_code(&error, SANDMAN_E_ENGINE);
    }
    assert_true(scripted_end());
}

static void an_images_settings_are_learnt_only_from_a_good_reply(void **state)
{
    const char *const *script =
        LIST("GET 500 {\"Config\": {}}", "GET 200 {}", "GET 200 {\"Config\": {\"User\": \"ann\"}}");
    sm_image_config config = {0};

    (void)state;
    scripted_begin(script);
    for (; *script; script++) {
        error = (sandman_error){0};
        sm_client_learn_config(&config, &scripted.client, "box", NULL, &error);
        assert_code(&error, script[1] ? SANDMAN_E_ENGINE : SANDMAN_OK);
    }
    assert_true(scripted_end());
    assert_string_equal(config.user, "ann");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_asked_until_a_version_is_agreed),
        cmocka_unit_test(only_a_whole_listing_is_acted_on),
        cmocka_unit_test(a_container_is_known_to_have_stopped_only_from_a_good_reply),
        cmocka_unit_test(an_images_settings_are_learnt_only_from_a_good_reply),
    };

    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
