/* Request bodies, read as the engine reads them: keys in any letter case, null for absent, unknown
 * keys ignored, and a wrong type refused. */
#pragma once

#include "call/call.h"

typedef enum dk_type {
    DK_BOOL,
    DK_NUMBER,
    DK_STRING,
    DK_STRINGS,
    DK_COMMAND, /* strings, or one string that stands for a list of one */
    DK_LABELS,  /* an object of strings */
    DK_ARRAY,
    DK_OBJECT,
} dk_type;

/* A list of these ends with a NULL key. */
typedef struct dk_field {
    const char *key;
    dk_type type;
    const char *absent; /* for dk_put_fields: `,"Key":default`, or NULL to leave it out */
} dk_field;

/* In config.c: a container's configuration, which is also an image's, and its HostConfig. */
extern const dk_field dk_create_fields[];
extern const dk_field dk_host_config_fields[];
/* Checks a create's HostConfig and the rest of its body. */
bool dk_config_check(rc_call *call, const cJSON *config, cJSON *host_config);

/* The call's body, checked by dk_fields_check, for the caller to delete. Or refuses the call and
 * gives NULL. */
cJSON *dk_body(rc_call *call, const dk_field *fields);
/* Checks an object's types, and drops its nulls. Takes NULL. False once it has refused the call. */
bool dk_fields_check(rc_call *call, cJSON *object, const dk_field *fields);
/* Writes an object with just these fields. */
void dk_put_fields(rc_buf *out, const cJSON *object, const dk_field *fields);

/* All take NULL for the object. dk_get gives NULL for null; the others give "", false and 0. */
cJSON *dk_get(const cJSON *object, const char *key);
const char *dk_string(const cJSON *object, const char *key);
bool dk_flag(const cJSON *object, const char *key);
double dk_number(const cJSON *object, const char *key);
/* Sets a key in whatever letter case it has. Takes `value` over. */
void dk_set(cJSON *object, const char *key, cJSON *value);
/* The same with a copy. Does nothing for NULL. */
void dk_copy(cJSON *object, const char *key, const cJSON *value);
/* Puts `value` in the place of an item of an array or object, and returns it. */
cJSON *dk_replace(cJSON *parent, cJSON *item, cJSON *value);

/* A query parameter, or "". */
const char *dk_param(const rc_call *call, const char *name);
bool dk_param_flag(const rc_call *call, const char *name);
/* The size that a resize asks for. False once it has refused the call. */
bool dk_param_size(rc_call *call, uint64_t *height, uint64_t *width);

/* The value in a list of NAME=value strings whose name is the first `length` bytes of `name`. */
const char *dk_env_get(const cJSON *env, const char *name, size_t length);
/* Appends those variables of `defaults` that `env` does not name. */
void dk_env_inherit(cJSON *env, const cJSON *defaults);
/* Sets one, given as NAME=value. */
void dk_env_set(cJSON *env, const char *pair);
/* Joins a list of strings with spaces, for the caller to free. */
char *dk_join(const cJSON *words);
