/* A JSON file as people save it, and errors that name its file and line.
 *
 * It may be UTF-8 or UTF-16, with a byte-order mark, CRLF, comments and trailing commas. It may be
 * 1 MiB long and 64 deep. A key that stands twice in one object is refused. */
#pragma once

#include <cJSON.h>

#include "base/error.h"

#define RC_DOC_MAX_SIZE ((size_t)1024 * 1024)
#define RC_DOC_MAX_DEPTH 64

typedef struct rc_doc rc_doc;

/* NULL on error. `name` stands for the file in messages. */
rc_doc *rc_doc_read(const char *path, rc_error *error);
rc_doc *rc_doc_parse(const char *name, const char *bytes, size_t length, rc_error *error);
void rc_doc_free(rc_doc *doc);

const cJSON *rc_doc_root(const rc_doc *doc);
const char *rc_doc_name(const rc_doc *doc);

/* Sets "FILE:LINE: message" for a node of this document, and returns false. */
RC_PRINTF(4, 5)
bool rc_doc_fail(const rc_doc *doc, const cJSON *node, rc_error *error, const char *format, ...);

/* What a value may be. Several can be ORed together. */
enum {
    RC_JSON_BOOL = 1,
    RC_JSON_COUNT = 2, /* a whole number from 0 to INT_MAX */
    RC_JSON_STRING = 4,
    RC_JSON_TIME = 8,     /* a string that rc_parse_duration takes */
    RC_JSON_STRINGS = 16, /* an array of strings */
    RC_JSON_ARRAY = 32,
    RC_JSON_OBJECT = 64,
};

typedef struct rc_field {
    const char *key;
    unsigned types;
    bool required;
} rc_field;

/* Checks that `node` is an object with these fields and no other. The list ends with a NULL key.
 * An unknown key is answered with the nearest one. */
bool rc_doc_check(const rc_doc *doc, const cJSON *node, const rc_field *fields, rc_error *error);
/* Checks that a string node is one of a NULL-terminated list of words. */
bool rc_doc_check_word(const rc_doc *doc, const cJSON *node, const char *const *words,
                       rc_error *error);
