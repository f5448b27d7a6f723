/* One guardian at a time. This process adopts it, so that it can signal it and see how it ends. */
#ifndef TESTS_SANDMAN_GUARDED_H
#define TESTS_SANDMAN_GUARDED_H

#include "orphans/guardian.h"
#include "sandman/fixture.h"

extern sm_guardian guardian;

/* A group's set-up, which also enters a scratch folder. */
int adopt_orphans(void **state);
pid_t only_child(void);

sandman_code start_program(fixture *f, const char *program);
/* Starts the real one. */
pid_t start(fixture *f);
void assert_exits(pid_t pid, int code);
/* Releases it, and waits for it to end well. */
void finish(pid_t pid);

#endif
