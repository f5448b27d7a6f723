/* What every part of the fake shares, and the helpers with which each reads and answers a call. */
#pragma once

#include "base/json.h"
#include "base/list.h"
#include "base/map.h"
#include "base/text.h"
#include "docker/common/behaviours.h"
#include "docker/common/body.h"
#include "docker/common/clock.h"
#include "docker/common/index.h"
#include "docker/common/reply.h"
#include "docker/common/syntax.h"
#include "ledger/ledger.h"
#include "service/engine.h"

#define DK_EVENTS_KEPT 256

typedef struct dk_core {
    rc_host *host;
    rc_ledger *ledger;
    const cJSON *world;
    dk_clock clock;
    bool podman; /* only dk_behaves reads it */
    int api_min;
    int api_max;  /* also says which release the engine behaves like */
    bool steered; /* as in rc_engine_options */
    uint64_t random;
    rc_origin origin; /* of what is being made */

    struct dk_event *events[DK_EVENTS_KEPT];
    uint64_t event_count;
    rc_link subscribers;
    rc_link spools;
} dk_core;

/* All that an image or a volume knows of a container that uses it. The container owns it. */
typedef struct dk_user {
    rc_link link;
    const char *id;
    bool live; /* kept up to date for images only */
} dk_user;

/* Each part lists its calls as X(call type, subject, function). The function gets the dk_subject
 * that the call is about, and ends the call, now or later. */
#define DK_DECLARE_ROUTE(type, subject, function) void function(dk_##subject *, rc_call *);

/* Reads from the world which engine this is, and which versions it serves. */
void dk_release_choose(dk_core *core);
/* The API version that a call is served in. In these, a NULL call is a change from outside. */
int dk_api(const dk_core *core, const rc_call *call);
bool dk_behaves(const dk_core *core, const rc_call *call, dk_behaviour behaviour);
/* What this engine answers to a call that Docker refuses with `status`. */
int dk_refusal_status(const dk_core *core, const rc_call *call, int status);
/* 0 for NULL. */
uint64_t dk_seq(const rc_call *call);
/* The status for those mistakes of a client that an old engine takes for its own. */
int dk_bad_request(const dk_core *core);
/* The machine's architecture as Go names it. */
const char *dk_architecture(void);
