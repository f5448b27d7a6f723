/* Which values are secrets. In doubt, an environment value is one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Calls `keep` with each secret of a NAME=value: the value, unless both it and the name look
 * harmless, and the password of a URL by itself. */
void rc_variable_secrets(const char *variable, void (*keep)(void *arg, const char *secret),
                         void *arg);
/* Whether a word is a NAME=value whose name alone says that it is a secret. */
bool rc_variable_is_named_secret(const char *word);

/* Whether an option, key or header of this name is likely to hold one. */
bool rc_names_secret(const char *name, size_t length);
/* Calls `keep` with the values in `--token VALUE`, `password=VALUE`, `"secret": "VALUE"` and
 * `user:VALUE@`. */
void rc_text_secrets(const char *text, void (*keep)(void *arg, const char *secret), void *arg);
