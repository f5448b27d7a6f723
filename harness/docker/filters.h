/* The `filters` parameter: {"label": ["a=b"]}, or {"label": {"a=b": true}}. */
#ifndef RC_DOCKER_FILTERS_H
#define RC_DOCKER_FILTERS_H

#include <cJSON.h>
#include <stdint.h>

#include "base/error.h"
#include "base/vec.h"

/* The error for text that is not of this shape. */
#define DK_FILTERS_UNREADABLE "invalid filter"

typedef struct dk_filters {
    rc_vec terms;
} dk_filters;

/* `known` lists the keys that may be used, each between spaces: " id name ". NULL allows any.
 * Empty text gives no filters. On failure there is nothing to free. */
bool dk_filters_parse(dk_filters *filters, const char *text, const char *known, rc_error *error);
void dk_filters_free(dk_filters *filters);

/* The key's value number `index`, or NULL. */
const char *dk_filters_value(const dk_filters *filters, const char *key, size_t index);

/* Each of these holds when the key is not used, and otherwise when any of its values fits. */
bool dk_filters_exact(const dk_filters *filters, const char *key, const char *text);
bool dk_filters_prefix(const dk_filters *filters, const char *key, const char *text);
/* The values are regular expressions. */
bool dk_filters_search(const dk_filters *filters, const char *key, const char *text);
bool dk_filters_any(const dk_filters *filters, const char *key,
                    bool (*fits)(const char *value, const void *arg), const void *arg);

/* Whether the labels have every "name" or "name=value" of the key. */
bool dk_filters_labels(const dk_filters *filters, const char *key, const cJSON *labels);
/* Gives 1, 0, or -1 where the key is not used. False for a value that is no boolean. */
bool dk_filters_bool(int *value, const dk_filters *filters, const char *key, rc_error *error);

/* What a prune may take. */
typedef struct dk_prune {
    dk_filters filters;
    int64_t until;
} dk_prune;

bool dk_prune_parse(dk_prune *prune, const char *text, const char *known, rc_error *error);
bool dk_prune_takes(const dk_prune *prune, const cJSON *labels, int64_t created);

#endif
