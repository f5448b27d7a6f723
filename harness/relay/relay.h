/* A real engine in the fake's place. */
#ifndef RC_RELAY_RELAY_H
#define RC_RELAY_RELAY_H

#include "call/engine.h"
#include "scenario/rule.h"

/* Checks, blocking, that `address` is unix:///PATH and that an engine answers there. */
bool rc_relay_probe(const char *address, rc_error *error);
/* Refuses a rule that cannot work in front of a real engine. */
bool rc_relay_accepts(const rc_rule *rule, rc_error *error);
/* With `keep`, what the program made is left in place on close. `address` must outlive the engine.
 * NULL on error. */
rc_engine *rc_relay_open(rc_host *host, const char *address, bool keep, rc_error *error);

#endif
