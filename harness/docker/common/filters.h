/* The `filters` parameter: {"label": ["a=b"]}, or {"label": {"a=b": true}}. */
#pragma once

#include "docker/common/core.h"

typedef struct dk_filters {
    rc_vec terms;
    int flag;        /* set by dk_filters_read, as by dk_filters_bool */
    int64_t until;   /* set by dk_prune_until */
    bool lax_labels; /* set by dk_filters_read: "name=" asks for any value */
    bool unreadable; /* parsing failed because the text is not of this shape */
} dk_filters;

/* `known` lists the keys that may be used, each between spaces: " id name ". NULL allows any.
 * Empty text gives no filters. On failure there is nothing to free. */
bool dk_filters_parse(dk_filters *filters, const char *text, const char *known, rc_error *error);
void dk_filters_free(dk_filters *filters);
/* Parses a call's. `flag` names the one key that takes a boolean, or is NULL. A failure has refused
 * the call. */
bool dk_filters_read(dk_filters *filters, const dk_core *core, rc_call *call, const char *known,
                     const char *flag);
/* Whether that key was not used, or asks for this value. */
bool dk_flag_fits(const dk_filters *filters, bool value);
/* Sends a list, or 501 if a pattern could not be decided. Frees the filters and the buffer. */
void dk_send_filtered(rc_call *call, dk_filters *filters, rc_buf *out);

/* The key's value number `index`, or NULL. */
const char *dk_filters_value(const dk_filters *filters, const char *key, size_t index);

/* Each of these holds when the key is not used, and otherwise when any of its values fits. */
bool dk_filters_exact(const dk_filters *filters, const char *key, const char *text);
bool dk_filters_prefix(const dk_filters *filters, const char *key, const char *text);
/* The values are Go's regular expressions. The reply must go through dk_send_filtered. */
bool dk_filters_search(const dk_filters *filters, const char *key, const char *text);
bool dk_filters_any(const dk_filters *filters, const char *key,
                    bool (*fits)(const char *value, const void *arg), const void *arg);

/* Whether the labels have every "name" or "name=value" of the key. */
bool dk_filters_labels(const dk_filters *filters, const char *key, const cJSON *labels);
/* Gives 1, 0, or -1 where the key is not used. False for a value that is no boolean. */
bool dk_filters_bool(int *value, const dk_filters *filters, const char *key, rc_error *error);

/* dk_filters_read for a prune, whose flag is "all", followed by dk_prune_until. */
bool dk_prune_read(dk_filters *filters, const dk_core *core, rc_call *call, const char *known);
bool dk_prune_until(dk_filters *filters, int64_t now, rc_error *error);
bool dk_prune_takes(const dk_filters *filters, const cJSON *labels, int64_t created);
