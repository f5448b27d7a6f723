/* SARIF's locations and stacks, made from a report's frames. */
#pragma once

#include <cJSON.h>

/* What stands for the top of the repository in a location. */
#define RC_SARIF_ROOT "SRCROOT"

/* The top of the checkout that holds the current folder, or else that folder. It ends in a slash,
 * and the caller frees it. */
char *rc_sarif_find_root(void);
/* A file: URI of an absolute path. The caller frees it. */
char *rc_sarif_file_uri(const char *path);

/* Adds to a result its location, which is in the repository if at all possible, and its stacks.
 * `finding` may be NULL, and so may `baseline`, the path of that file. */
void rc_sarif_add_locations(cJSON *result, const char *root, const cJSON *run, const cJSON *finding,
                            const char *baseline);
/* Adds {"text": ...} under `key`. */
void rc_sarif_add_message(cJSON *object, const char *key, const char *text);
