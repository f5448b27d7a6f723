/* Linked into a copy of the guardian with --wrap: the function that STARVE names always fails. */
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations. */
#define WRAP(type, name, parameters, arguments, failure)                                           \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        const char *starved = getenv("STARVE");                                                    \
        return starved && strcmp(starved, #name) == 0 ? (failure) : __real_##name arguments;       \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* Only a block as large as a mount point: a coverage build needs small ones to write its counts. */
WRAP(void *, malloc, (size_t size), (size), size > PATH_MAX ? NULL : __real_malloc(size))
WRAP(void *, calloc, (size_t count, size_t size), (count, size), NULL)
WRAP(DIR *, opendir, (const char *path), (path), NULL)
WRAP(int, chdir, (const char *path), (path), -1)
WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *), void *arg),
     (thread, attributes, run, arg), EAGAIN)
