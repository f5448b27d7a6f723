#include "api/fake.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/text.h"

/* Another fake's thread may have just opened a descriptor, and not yet marked it. */
enum {
    LOOKS = 25,
    LOOK_NS = 2000000
};

static bool each_descriptor(void (*visit)(void *arg, const char *number, const char *target),
                            void *arg)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder && errno == ENOMEM)
        rc_out_of_memory();
    if (!folder)
        return false;
    rc_descriptor_claim(dirfd(folder));
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char target[PATH_MAX];
        uint64_t fd;
        const ssize_t length = readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1);
        if (length < 0 || !rc_parse_number(&fd, entry->d_name, INT_MAX) ||
            rc_descriptor_is_claimed((int)fd))
            continue;
        target[length] = '\0';
        /* From version 1.45, libuv gives each loop a ring that it does not show us. */
        if (strcmp(target, "anon_inode:[io_uring]") != 0)
            visit(arg, entry->d_name, target);
    }
    closedir(folder);
    return true;
}

static void enter(void *open_fds, const char *number, const char *target)
{
    free(rc_map_put(open_fds, number, rc_strdup(target)));
}

bool rc_descriptors_list(rc_map *open_fds)
{
    return each_descriptor(enter, open_fds);
}

typedef struct comparison {
    const rc_map *then;
    rc_result *found;
} comparison;

static void compare(void *arg, const char *number, const char *target)
{
    const comparison *with = arg;
    const char *before = rc_map_get(with->then, number);
    /* A file that has since been deleted is still the same file. */
    if (!before || !rc_starts_with(target, before) ||
        (target[strlen(before)] && !rc_ends_with(target, " (deleted)")))
        rc_result_add_survivor(
            with->found, &(rc_survivor){RC_RESOURCE_DESCRIPTOR, .id = number, .name = target});
}

void rc_descriptors_examine(const rc_map *then, rc_result *result)
{
    comparison with = {then, NULL};
    for (int look = 0; look < LOOKS && (look == 0 || with.found->survivors.count > 0); look++) {
        if (look > 0)
            nanosleep(&(struct timespec){.tv_nsec = LOOK_NS}, NULL);
        rc_result_free(with.found);
        with.found = rc_result_new("");
        result->checked[RC_RESOURCE_DESCRIPTOR] = each_descriptor(compare, &with);
    }
    RC_EACH (i, const rc_survivor *, survivor, &with.found->survivors)
        rc_result_add_survivor(result, survivor);
    rc_result_free(with.found);
}
