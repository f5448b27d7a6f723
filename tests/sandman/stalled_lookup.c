/* For LD_PRELOAD: every name but "unknown.test" is 127.0.0.1, until look-up number $STALL_AT. That
 * one says "stalled" on the standard error, and never ends. */
#include <dlfcn.h>
#include <netdb.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef int lookup_fn(const char *, const char *, const struct addrinfo *, struct addrinfo **);

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) int getaddrinfo(const char *name, const char *service,
                                                       const struct addrinfo *hints,
                                                       struct addrinfo **found)
{
    static atomic_long count;
    const char *stall_at = getenv("STALL_AT");
    lookup_fn *real;

    if (strcmp(name, "unknown.test") == 0)
        return EAI_NONAME;
    if (stall_at && ++count == strtol(stall_at, NULL, 10)) {
        fputs("stalled\n", stderr);
        for (;;)
            pause();
    }
    *(void **)&real = dlsym(RTLD_NEXT, "getaddrinfo");
    return real("127.0.0.1", service, hints, found);
}
