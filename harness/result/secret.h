/* Which environment values are secrets. In doubt, a value is one. */
#pragma once

#include <stdbool.h>

/* Calls `keep` with each secret of a NAME=value: the value, unless both it and the name look
 * harmless, and the password of a URL by itself. */
void rc_variable_secrets(const char *variable, void (*keep)(void *arg, const char *secret),
                         void *arg);
/* Whether a word is a NAME=value whose name alone says that it is a secret. */
bool rc_variable_is_named_secret(const char *word);
