#include "relay/relay.h"

bool rc_relay_probe(const char *address, rc_error *error)
{
    return rc_fail(error, "cannot relay to %s: this build has no relay", address);
}

bool rc_relay_accepts(const rc_rule *rule, rc_error *error)
{
    return rc_relay_probe(rule->spelling, error);
}

rc_engine *rc_relay_open(rc_host *host, const char *address, bool keep, rc_error *error)
{
    (void)host;
    (void)keep;
    rc_relay_probe(address, error);
    return NULL;
}
