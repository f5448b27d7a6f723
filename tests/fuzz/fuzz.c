#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

#define TARGET_OPTION "--target="

static bool (*chosen)(const input *in);

void fuzz_fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, condition);
    abort();
}

void fuzz_choose(const char *name)
{
#define CHOOSE_IF_NAMED(target)                                                                    \
    if (strcmp(name, #target) == 0) {                                                              \
        chosen = fuzz_##target;                                                                    \
        return;                                                                                    \
    }
    FUZZ_TARGETS(CHOOSE_IF_NAMED)
#define SPELL(target) " " #target
    fputs("choose a target:" FUZZ_TARGETS(SPELL) "\n", stderr);
    exit(2);
}

bool fuzz_run(const void *bytes, size_t length)
{
    char *copy = memcpy(rc_alloc(length), length ? bytes : "", length);
    char *text = rc_strndup(copy, strnlen(copy, length));
    const bool taken = chosen(&(input){copy, length, text});

    free(text);
    free(copy);
    return taken;
}

size_t fuzz_piece_size(const input *in)
{
    return 1 + in->length % 16;
}

bool fuzz_is_printable(const char *text)
{
    while ((unsigned char)*text >= ' ' && *text != '\x7f')
        text++;
    return *text == '\0';
}

/* libFuzzer leaves alone an option that starts with two dashes. */
int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    const char *name = "";

    for (int i = 1; i < *argc; i++) {
        if (strncmp((*argv)[i], TARGET_OPTION, strlen(TARGET_OPTION)) == 0)
            name = (*argv)[i] + strlen(TARGET_OPTION);
    }
    fuzz_choose(name);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    fuzz_run(bytes, length);
    return 0;
}
