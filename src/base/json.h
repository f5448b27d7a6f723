/* cJSON without a check after every call. Readers take NULL and values of the wrong type. */
#pragma once

#include <cJSON.h>
#include <stdbool.h>
#include <stdint.h>

/* NULL if the bytes are not one JSON value, or memory ran out. The caller deletes it. */
cJSON *sm_json_parse(const void *bytes, size_t length);
/* Whether this thread's latest parse failed for lack of memory, and not for its input. */
bool sm_json_out_of_memory(void);
const cJSON *sm_json_get(const cJSON *object, const char *key);
/* "" unless the member is a string. */
const char *sm_json_string(const cJSON *object, const char *key);
/* -1 unless the member is a number from 0 to 2^53. */
int64_t sm_json_count(const cJSON *object, const char *key);

/* An object being written. A failed allocation sticks, and shows in sm_json_finish(). */
typedef struct sm_json {
    cJSON *root;
    bool failed;
} sm_json;

sm_json sm_json_begin(void);
/* Each adds to `parent`: under `key`, or at the end of an array if `key` is NULL. */
cJSON *sm_json_add_object(sm_json *json, cJSON *parent, const char *key);
cJSON *sm_json_add_array(sm_json *json, cJSON *parent, const char *key);
void sm_json_add_string(sm_json *json, cJSON *parent, const char *key, const char *value);
void sm_json_add_bool(sm_json *json, cJSON *parent, const char *key, bool value);
void sm_json_add_count(sm_json *json, cJSON *parent, const char *key, uint64_t value);
void sm_json_add_nonzero(sm_json *json, cJSON *parent, const char *key, uint64_t value);
/* Appends a list that ends with NULL, or is NULL, to `array`. */
void sm_json_add_strings(sm_json *json, cJSON *array, const char *const *values);
/* Frees the tree and gives its text, for cJSON_free(). NULL if memory ran out at any point. */
char *sm_json_finish(sm_json *json);
