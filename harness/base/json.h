/* Shorthands over cJSON. Readers match keys by exact case, and take NULL for the object. */
#pragma once

#include <cJSON.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/alloc.h"

/* Declares `item`, and sets it to each member of an array or object, or of NULL to none. */
#define RC_JSON_EACH(item, json)                                                                   \
    for (const cJSON *item = cJSON_GetArrayItem(json, 0); (item); (item) = (item)->next)

const cJSON *rc_json_get(const cJSON *object, const char *key);
/* Each gives `otherwise` for a key that is absent or of another type. */
const char *rc_json_string(const cJSON *object, const char *key, const char *otherwise);
double rc_json_number(const cJSON *object, const char *key, double otherwise);
int rc_json_int(const cJSON *object, const char *key, int otherwise);
bool rc_json_bool(const cJSON *object, const char *key, bool otherwise);

/* Adds text from outside as valid UTF-8: under `key`, or to an array if `key` is NULL. Adds nothing
 * for NULL text. */
void rc_json_add_text(cJSON *parent, const char *key, const char *text);
RC_PRINTF(3, 4) void rc_json_add_format(cJSON *parent, const char *key, const char *format, ...);
/* Sets a key, replacing what it held. Takes `value` over. */
void rc_json_set(cJSON *object, const char *key, cJSON *value);
/* Appends a new object to an array and returns it. */
cJSON *rc_json_append_object(cJSON *array);

/* The value on one line, or laid out for people. The caller frees the text. */
RC_NEVER_NULL char *rc_json_print(const cJSON *json, bool laid_out);
/* One JSON value with nothing but white space after it, or NULL. Safe from any thread. */
cJSON *rc_json_parse(const char *text, size_t length);
/* Has each whole number that a double may have rounded keep its digits, in `valuestring`, which is
 * what gets printed. `json` was parsed from `text`. rc_json_parse does this by itself. */
void rc_json_keep_digits(cJSON *json, const char *text, size_t length);
/* Applies an RFC 7386 merge patch. Takes `target` over and returns the result. */
cJSON *rc_json_merge_patch(cJSON *target, const cJSON *patch);
/* The same, except that a null in the patch is set, and removes nothing. */
cJSON *rc_json_overlay(cJSON *target, const cJSON *patch);
