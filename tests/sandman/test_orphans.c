/* Owner labels and reaping: only an owner that is proved dead loses its container. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "orphans/owner.h"
#include "sandman/fixture.h"

static sm_owner self;

static int identify(void **state)
{
    (void)state;
    sm_owner_identify(&self);
    return self.start[0] && self.boot[0] ? 0 : -1;
}

/* Us, but for a start time that shows the PID to have been someone else's. */
static sm_owner dead_owner(void)
{
    sm_owner owner = self;

    sm_format(owner.start, sizeof owner.start, "1%s", self.start);
    return owner;
}

static sandman_owner_state judge(const sm_owner *owner, const sm_owner *judge_as, const char *key,
                                 const char *value)
{
    sm_json labels = sm_json_begin();
    long pid;

    sm_owner_label(&labels, labels.root, owner, "name", SCAN);
    if (key)
        assert_true(cJSON_ReplaceItemInObject(labels.root, key, cJSON_CreateString(value)));

    const sandman_owner_state verdict = sm_owner_state(&pid, judge_as, labels.root, "name");
    cJSON_Delete(labels.root);
    return verdict;
}

static void any_doubt_keeps_the_container(void **state)
{
    static const char *const doubts[][2] = {
        {"sandman.owner.version", "2"},
        {"sandman.owner.of", "another"},
        {"sandman.owner.pid", "0"},
        {"sandman.owner.pid", "-1"},
        {"sandman.owner.pid", "99999999999"},
        {"sandman.owner.boot", ""},
        {"sandman.owner.namespaces", "pid:1"},
        {"sandman.owner.start", ""},
    };
    const sm_owner dead = dead_owner();

    (void)state;
    assert_int_equal(judge(&self, &self, NULL, NULL), SANDMAN_OWNER_ALIVE);
    assert_int_equal(judge(&dead, &self, NULL, NULL), SANDMAN_OWNER_DEAD);
    for (size_t i = 0; i < COUNT(doubts); i++)
        assert_int_equal(judge(&dead, &self, doubts[i][0], doubts[i][1]), SANDMAN_OWNER_UNKNOWN);
}

static void another_boot_proves_death_only_on_the_same_host(void **state)
{
    sm_owner now = self;
    sm_owner before = self;

    (void)state;
    sm_format(before.boot, sizeof before.boot, "earlier");
    before.host[0] = now.host[0] = '\0';
    assert_int_equal(judge(&before, &now, NULL, NULL), SANDMAN_OWNER_UNKNOWN);
    sm_format(now.host, sizeof now.host, "here");
    assert_int_equal(judge(&before, &now, "sandman.owner.host", "there"), SANDMAN_OWNER_UNKNOWN);
    assert_int_equal(judge(&before, &now, "sandman.owner.host", "here"), SANDMAN_OWNER_DEAD);
}

static void an_owner_is_dead_before_and_after_it_is_waited_for(void **state)
{
    sm_owner child;
    siginfo_t ended;
    int ends[2];

    (void)state;
    assert_int_equal(pipe(ends), 0);

    const pid_t pid = fork();
    if (pid == 0) {
        sm_owner_identify(&child);
        if (write(ends[1], &child, sizeof child) > 0)
            execlp("true", "true", (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    close(ends[1]);
    assert_int_equal(read(ends[0], &child, sizeof child), sizeof child);
    close(ends[0]);
    assert_int_equal(waitid(P_PID, pid, &ended, WEXITED | WNOWAIT), 0);
    assert_int_equal(judge(&child, &self, NULL, NULL), SANDMAN_OWNER_DEAD);
    assert_int_equal(waitpid(pid, NULL, 0), pid);
    assert_int_equal(judge(&child, &self, NULL, NULL), SANDMAN_OWNER_DEAD);
}

/* `owner` may be NULL. */
static void plant(fixture *f, const char *name, const sm_owner *owner, const char *labelled_as)
{
    sm_json json = sm_json_begin();
    char path[128];

    sm_json_add_string(&json, json.root, "Image", "busybox");
    if (owner)
        sm_owner_label(&json, sm_json_add_object(&json, json.root, "Labels"), owner, labelled_as,
                       "old\x1bscan");

    char *body = sm_json_finish(&json);
    snprintf(path, sizeof path, "/containers/create?name=%s", name);
    cJSON_Delete(ask_engine(f, "POST", path, body));
    cJSON_free(body);
}

typedef struct tally {
    int owners[3];
    int removed;
    sandman_cancel *to_fire;
} tally;

static void count(void *data, const sandman_container *container)
{
    tally *seen = data;

    seen->owners[container->owner] += !strchr(container->scan_id, '\x1b');
    seen->removed += container->removal && container->removal->code == SANDMAN_OK;
    sandman_cancel_fire(seen->to_fire);
}

static void plant_two_orphans_among_others(fixture *f)
{
    const sm_owner dead = dead_owner();

    plant(f, "orphan-1", &dead, "orphan-1");
    plant(f, "orphan-2", &dead, "orphan-2");
    plant(f, "alive", &self, "alive");
    plant(f, "inherited-labels", &dead, "orphan-1");
    plant(f, "sandman-stranger", NULL, NULL);
}

static void reaping_removes_orphans_and_nothing_else(void **state)
{
    fixture *f = *state;
    tally listed = {0};
    tally reaped = {0};

    plant_two_orphans_among_others(f);
    assert_ok(f, sandman_list(manager(f), count, &listed, NULL, &f->error));
    assert_int_equal(listed.owners[SANDMAN_OWNER_DEAD], 2);
    assert_int_equal(listed.owners[SANDMAN_OWNER_ALIVE], 1);
    assert_int_equal(listed.owners[SANDMAN_OWNER_UNKNOWN], 1);
    assert_ok(f, sandman_reap(manager(f), count, &reaped, NULL, &f->error));
    assert_int_equal(reaped.removed, 2);
    assert_int_equal(count_containers(f), 3);
}

static void reaping_goes_on_past_a_survivor(void **state)
{
    fixture *f = *state;
    tally reaped = {0};

    plant_two_orphans_among_others(f);
    add_rule(f, "container.delete@1..6: fail 500");
    assert_fails(f, sandman_reap(manager(f), count, &reaped, NULL, &f->error), SANDMAN_E_SURVIVED);
    assert_int_equal(reaped.owners[SANDMAN_OWNER_DEAD], 2);
    assert_int_equal(reaped.removed, 1);
}

static void a_cancel_comes_between_removals(void **state)
{
    fixture *f = *state;
    tally reaped = {.to_fire = f->cancel};

    plant_two_orphans_among_others(f);
    assert_fails(f, sandman_reap(manager(f), count, &reaped, f->cancel, &f->error),
                 SANDMAN_E_CANCELLED);
    assert_int_equal(count_containers(f), 4);
}

static void the_first_bring_up_reaps(void **state)
{
    fixture *f = *state;

    plant_two_orphans_among_others(f);
    f->settings.no_reap_at_start = false;
    assert_ok(f, bring_up(f, "one"));
    assert_ok(f, bring_up(f, "two"));
    assert_int_equal(calls(f, "container.list"), 1);
    assert_int_equal(count_containers(f), 3 + 2);
}

static void a_failure_to_reap_fails_no_bring_up(void **state)
{
    fixture *f = *state;

    f->settings.no_reap_at_start = false;
    add_rule(f, "container.list: fail 500");
    assert_ok(f, bring_up(f, SCAN));
    assert_contains(f->log, "reaping: cannot list");
}

static void a_guardian_that_does_not_start_fails_the_manager(void **state)
{
    static const char *const programs[][2] = {{"/absent/guardian", "cannot start the guardian"},
                                              {"/bin/true", "did not answer"}};
    fixture *f = *state;

    f->settings.guardian = true;
    for (size_t i = 0; i < COUNT(programs); i++) {
        f->settings.guardian_program = programs[i][0];
        assert_fails(f, sandman_manager_new(&f->manager, &f->settings, &f->error),
                     SANDMAN_E_SYSTEM);
        assert_contains(f->error.message, programs[i][1]);
        assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_doubt_keeps_the_container),
        cmocka_unit_test(another_boot_proves_death_only_on_the_same_host),
        cmocka_unit_test(an_owner_is_dead_before_and_after_it_is_waited_for),
        FIXTURE_TEST(reaping_removes_orphans_and_nothing_else),
        FIXTURE_TEST(reaping_goes_on_past_a_survivor),
        FIXTURE_TEST(a_cancel_comes_between_removals),
        FIXTURE_TEST(the_first_bring_up_reaps),
        FIXTURE_TEST(a_failure_to_reap_fails_no_bring_up),
        FIXTURE_TEST(a_guardian_that_does_not_start_fails_the_manager),
    };

    return cmocka_run_group_tests(tests, identify, NULL);
}
