/* Comes before each file of src/ in the copy that ci/mutate builds. That copy holds every mutant,
 * and a file that all of a test's processes map says which one is on. */
#pragma once

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct mutate_state {
    int chosen;              /* -1 for none */
    unsigned char reached[]; /* for each mutant: whether it changed something, or would have */
} mutate_state;

__attribute__((weak)) mutate_state *mutate_shared;

/* The file exists only in the sandbox, so this build cannot run anywhere else. */
__attribute__((constructor)) static void mutate_map_state(void)
{
    struct stat status;

    if (mutate_shared)
        return;

    /* A test may have wrapped open(). */
    const int fd = syscall(SYS_openat, AT_FDCWD, "/mutate-state", O_RDWR | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) != 0)
        abort();
    mutate_shared = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mutate_shared == MAP_FAILED)
        abort();
    close(fd);
}

static inline _Bool mutate_choose(int mutant, _Bool right, _Bool wrong)
{
    if (right == wrong)
        return right;
    mutate_shared->reached[mutant] = 1;
    return mutate_shared->chosen == mutant ? wrong : right;
}

#define MUTATE_COMPARISON(mutant, left, right_operator, wrong_operator, right)                     \
    ({                                                                                             \
        __auto_type left_##mutant = ((void)0, left);                                               \
        __auto_type right_##mutant = ((void)0, right);                                             \
        mutate_choose(mutant, left_##mutant right_operator right_##mutant,                         \
                      left_##mutant wrong_operator right_##mutant);                                \
    })

/* MIN with `<`, and MAX with `>`. */
#define MUTATE_EXTREME(mutant, left, order, right)                                                 \
    ({                                                                                             \
        __auto_type left_##mutant = ((void)0, left);                                               \
        __auto_type right_##mutant = ((void)0, right);                                             \
        mutate_choose(mutant, left_##mutant order right_##mutant,                                  \
                      right_##mutant order left_##mutant)                                          \
            ? left_##mutant                                                                        \
            : right_##mutant;                                                                      \
    })
