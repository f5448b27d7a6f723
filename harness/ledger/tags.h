/* The names of images that the program has changed. A name that it made or moved is a survivor. */
#pragma once

#include "ledger/ledger.h"

/* A name that no longer means what it did. Ids are an image's hex digits, or NULL for no image. */
typedef struct rc_tag {
    rc_link link;
    char *name;
    char *before; /* the program first changed it */
    char *now;
    bool was_set;          /* the program has done more than remove it */
    rc_resource *resource; /* NULL unless it names an image, and images are checked */
} rc_tag;

typedef struct rc_tag_change {
    const char *name; /* a normal reference, or the id of an image that has no name */
    const char *from;
    const char *to;
    const cJSON *labels; /* of `to`; may be NULL */
    uint64_t seq;
} rc_tag_change;

/* The program made, moved or removed a name. Everything is copied. */
void rc_ledger_tag_changed(rc_ledger *ledger, const rc_tag_change *change);
/* A pull, or someone else, has taken the name over. */
void rc_ledger_tag_forget(rc_ledger *ledger, const char *name);

/* NULL if the name is as it was. The tag is good until the next change. */
const rc_tag *rc_ledger_tag(const rc_ledger *ledger, const char *name);
/* Adds a copy of each one's name. */
void rc_ledger_list_tags(rc_vec *names, const rc_ledger *ledger);

/* An image's id without "sha256:". Takes NULL. */
const char *rc_image_digits(const char *id);
