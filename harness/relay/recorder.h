/* What the relay does only while it has a recording to fill in. */
#pragma once

#include "record/recording.h"
#include "relay/exchange.h"
#include "service/service.h"

/* The program has made this container. Does nothing with no recording. */
void rl_record_container(rl_relay *relay, const rc_call *call, const cJSON *inspected);

/* A call, in order. The first ends in rl_exchange_admit, once nothing that the call may set off or
 * wipe out can be missed. */
void rl_record_admit(rl_exchange *exchange);
void rl_record_input(const rl_exchange *exchange, bool ended);
void rl_record_body(rl_exchange *exchange, const char *data, size_t length);
void rl_record_end(const rl_exchange *exchange);

/* A site's tap, whose context is the relay. */
void rl_record_port(const rc_service_site *site, uint64_t connection, bool from_port,
                    const char *data, size_t length);

/* Takes a last look at what still runs. `done` may come from inside. */
void rl_record_finish(rl_wait *wait, rl_relay *relay, rc_callback done, void *arg);
void rl_record_stop(rl_relay *relay);
