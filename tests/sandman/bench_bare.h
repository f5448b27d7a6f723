/* The calls of one session's life, on one kept connection, with no care for faults. */
#ifndef TESTS_SANDMAN_BENCH_BARE_H
#define TESTS_SANDMAN_BENCH_BARE_H

/* `engine` is unix:///PATH. */
void live_bare(const char *engine, const char *image);

#endif
