/* The ledger's insides, for those who keep it and those who judge by it. */
#ifndef RC_LEDGER_INTERNAL_H
#define RC_LEDGER_INTERNAL_H

#include "base/map.h"
#include "ledger/ledger.h"
#include "ledger/trace.h"

/* Containers, networks and volumes. */
#define RC_ENGINE_KINDS (RC_RESOURCE_VOLUME + 1)

struct rc_resource {
    rc_link link; /* among those alive, or those gone */
    unsigned references;
    rc_resource_kind kind;
    rc_origin origin;
    char *id;
    char *name;
    cJSON *labels;
    bool anonymous;
    bool auto_remove;
    bool running;
    bool gone;
    bool touched;
    uint64_t made_seq;
    rc_call_type made_by;
    uint64_t made_us;
    uint64_t gone_us;
    rc_vec attempts;       /* rc_entry */
    size_t early_attempts; /* how many of the first came before it existed */
    rc_vec uses;           /* rc_resource */
};

struct rc_ledger {
    rc_trace trace;
    rc_link alive;
    rc_link gone;
    size_t gone_count;
    rc_map by_short_id[RC_ENGINE_KINDS];
    rc_map by_name[RC_ENGINE_KINDS];
    bool short_ids_clash;
    rc_vec misses;      /* rc_entry: the latest attempts that named nothing */
    rc_vec touches;     /* sentences about bystanders */
    rc_vec unsupported; /* strings */
    rc_map secret_set;
    rc_link secrets;
    size_t secret_bytes;
    char *error;
    bool had_work; /* the program made something, or had something to remove */
};

rc_ledger *rc_ledger_new(void);
void rc_ledger_free(rc_ledger *ledger);

/* Enters a call that has just arrived. The entry is the trace's. */
rc_entry *rc_ledger_call(rc_ledger *ledger, rc_call_type type, const rc_request *request,
                         const char *target);
void rc_ledger_unsupported(rc_ledger *ledger, const char *what);

/* Keeps the credentials and environment values that a request carries. */
void rc_ledger_collect_secrets(rc_ledger *ledger, rc_call_type type, const rc_request *request);
cJSON *rc_ledger_secrets_json(const rc_ledger *ledger);
void rc_ledger_forget_secrets(rc_ledger *ledger);

#endif
