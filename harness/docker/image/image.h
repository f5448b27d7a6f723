/* Images. Any name is an image, which comes into being when it is first asked for, unless the world
 * marks it missing or it has been deleted. */
#pragma once

#include "docker/common/events.h"

#define DK_MISSES_KEPT 32
#define DK_DEFAULT_PATH "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
#define DK_IMAGE_SIZE 4194304

typedef struct dk_images {
    dk_core *core;
    rc_link list; /* oldest first */
    rc_index ids;
    rc_map tags;
    rc_map absent;                /* references that have been deleted */
    char *misses[DK_MISSES_KEPT]; /* names that were lately inspected as containers, in vain */
    size_t miss_count;
    rc_link pulls;
} dk_images;

typedef struct dk_image {
    dk_id id;
    rc_link link;
    rc_vec tags;
    const cJSON *spec; /* the world's entry, or NULL */
    cJSON *common;     /* the shipped world of it or of its base, or NULL */
    cJSON *config;
    int64_t created;
    /* Of one that the program made: */
    cJSON *own_spec;      /* `spec`, put together from its base's and its own */
    rc_vec base_names;    /* of all the images that it came from */
    char *base_program;   /* what the first of those starts */
    bool has_own_program; /* it starts something else */
    rc_link users;        /* dk_user */
    size_t user_count;
    bool deleted; /* by force, and kept for the containers that still use it */
} dk_image;

#define DK_IMAGE_ROUTES(X)                                                                         \
    X(IMAGE_LIST, images, dk_serve_image_list)                                                     \
    X(IMAGE_SAVE, images, dk_serve_image_save)                                                     \
    X(IMAGE_LOAD, images, dk_serve_image_load)                                                     \
    X(IMAGE_PUSH, images, dk_serve_image_push)                                                     \
    X(IMAGE_HISTORY, images, dk_serve_image_history)                                               \
    X(IMAGE_PRUNE, images, dk_serve_image_prune)                                                   \
    X(IMAGE_INSPECT, images, dk_serve_image_inspect)                                               \
    X(IMAGE_TAG, images, dk_serve_image_tag)
DK_IMAGE_ROUTES(DK_DECLARE_ROUTE)
void dk_serve_image_pull(dk_images *images, rc_call *call);
void dk_serve_image_delete(dk_images *images, rc_call *call);

/* Makes the images that the world names in full. */
void dk_images_init(dk_images *images, dk_core *core);
void dk_images_free(dk_images *images);

/* By name, id or the start of an id. `call` may be NULL; a failure has refused it. */
dk_image *dk_image_find(dk_images *images, rc_call *call, const char *reference);
/* The same, among those that have come into being. */
dk_image *dk_image_peek(const dk_images *images, const char *reference);
dk_image *dk_image_by_id(const dk_images *images, const char *reference);
/* Each takes a normal reference. The first gives the world's entry for it, or NULL. */
const cJSON *dk_image_spec(const dk_images *images, const char *normal);
dk_image *dk_image_ensure(dk_images *images, const char *normal);
/* Takes the name away, so that it is absent. */
void dk_image_untag(dk_images *images, const char *normal);
/* The program's call has given the image this name, or with NULL has made it and given it none. */
void dk_image_made(dk_images *images, dk_image *image, const char *normal, const rc_call *call);

/* An image with no name and no configuration yet. The id must be new. */
dk_image *dk_image_add(dk_images *images, const char *id);
/* It must have no name. It lasts for as long as containers use it. */
void dk_image_discard(dk_images *images, dk_image *image);
/* Takes its names away and deletes it. No container may use it. */
void dk_image_remove(dk_images *images, dk_image *image);
/* Its entry in its shipped world, or NULL. */
const cJSON *dk_image_common_entry(const dk_image *image);
/* The configuration that a world's entry, or NULL, gives. The caller deletes it. */
cJSON *dk_image_config_of(const cJSON *spec);
/* Writes it as an item of the call's list, or with NULL of the disk usage. */
void dk_image_put_summary(rc_buf *out, const dk_images *images, const dk_image *image,
                          const rc_call *call);
/* What this engine shows in front of a normal reference. */
const char *dk_image_name_lead(const dk_core *core, const char *normal);
/* Whether a delete of this reference, which finds the image, would take its last name. */
bool dk_image_would_go(const dk_images *images, const dk_image *image, const char *reference);

/* derive.c. A new image with no name, which starts as a copy of `base`, or with NULL as an empty
 * one. `id` is NULL for any. It ends in dk_image_publish or dk_image_discard. */
dk_image *dk_image_derive(dk_images *images, const dk_image *base, const char *id);
/* Lays a configuration that has passed dk_create_fields, or NULL, over the image's. */
void dk_image_configure(dk_image *image, const cJSON *config);
/* Makes it the program's, under these normal references, of which there may be none. */
void dk_image_publish(dk_images *images, dk_image *image, const rc_vec *tags, const rc_call *call);
/* Whether it was made from an image whose name fits. */
bool dk_image_descends(const dk_image *image, const char *glob);

/* An inspect found no container of this name. `docker inspect` then asks for an image, which must
 * not come into being for it: the container would seem to be there. */
void dk_images_note_miss(dk_images *images, const char *name);

bool dk_image_fits(const dk_image *image, const char *glob);
void dk_image_use(dk_image *image, dk_user *user);
void dk_image_release(dk_image *image, dk_user *user);
void dk_image_event(dk_images *images, const char *action, const char *id, const char *name);

void dk_pulls_abort(dk_images *images);
