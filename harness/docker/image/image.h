/* Images. Any name is an image, which comes into being when it is first asked for, unless the world
 * marks it missing or it has been deleted. */
#pragma once

#include "docker/common/events.h"

#define DK_MISSES_KEPT 32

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
    cJSON *config;
    rc_link users; /* dk_user */
    size_t user_count;
    bool deleted; /* by force, and kept for the containers that still use it */
} dk_image;

#define DK_IMAGE_ROUTES(X)                                                                         \
    X(IMAGE_LIST, images, dk_serve_image_list)                                                     \
    X(IMAGE_PULL, images, dk_serve_image_pull)                                                     \
    X(IMAGE_INSPECT, images, dk_serve_image_inspect)                                               \
    X(IMAGE_TAG, images, dk_serve_image_tag)                                                       \
    X(IMAGE_DELETE, images, dk_serve_image_delete)
DK_IMAGE_ROUTES(DK_DECLARE_ROUTE)

/* Makes the images that the world names in full. */
void dk_images_init(dk_images *images, dk_core *core);
void dk_images_free(dk_images *images);

/* By name, id or the start of an id. `call` may be NULL; a failure has refused it. */
dk_image *dk_image_find(dk_images *images, rc_call *call, const char *reference);
/* The same, among those that have come into being. */
dk_image *dk_image_peek(const dk_images *images, const char *reference);
/* Each takes a normal reference. The first gives the world's entry for it, or NULL. */
const cJSON *dk_image_spec(const dk_images *images, const char *normal);
dk_image *dk_image_ensure(dk_images *images, const char *normal);
/* The program's call has given the image this name, or with NULL has made it and given it none. */
void dk_image_made(dk_images *images, dk_image *image, const char *normal, const rc_call *call);

/* An inspect found no container of this name. `docker inspect` then asks for an image, which must
 * not come into being for it: the container would seem to be there. */
void dk_images_note_miss(dk_images *images, const char *name);

bool dk_image_fits(const dk_image *image, const char *glob);
void dk_image_use(dk_image *image, dk_user *user);
void dk_image_release(dk_image *image, dk_user *user);
void dk_image_event(dk_images *images, const char *action, const char *id, const char *name);

void dk_pulls_abort(dk_images *images);
