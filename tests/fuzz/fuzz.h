/* The fuzz targets. One program holds them all, and --target=NAME chooses. */
#ifndef FUZZ_H
#define FUZZ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each is a block of its own that ends where its contents do, so that ASan sees any overrun. */
typedef struct input {
    const char *bytes;
    size_t length;
    const char *text; /* the bytes up to the first NUL, and a NUL */
} input;

/* X(name): its function is fuzz_NAME, and its seeds are in seeds/NAME. */
/* clang-format off */
#define FUZZ_TARGETS(X) \
    X(rule) X(scenario) X(world) X(http) X(engine) X(faults) X(filters) X(graphql) X(command) \
    X(messages) X(frames) X(replies) X(valgrind) X(dockerfile) X(build) X(manifest) X(tar) \
    X(ryuk) X(baseline) X(credentials) X(recording) X(journal) X(goroutines) X(gitfile) \
    X(grpc)
/* clang-format on */

/* Each returns whether the parser took the input, which every seed must be. */
#define FUZZ_DECLARE(name) bool fuzz_##name(const input *in);
FUZZ_TARGETS(FUZZ_DECLARE)

/* Aborts unless the condition holds. */
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

/* Exits with 2 if there is no such target. */
void fuzz_choose(const char *name);
bool fuzz_run(const void *bytes, size_t length);

/* For parsers that take pieces: a size from 1 to 16 that the input decides. */
size_t fuzz_piece_size(const input *in);
/* Whether the text is one line with no control character. */
bool fuzz_is_printable(const char *text);

#endif
