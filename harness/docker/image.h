/* Images. Any name is an image, which comes into being when it is first asked for, unless the world
 * marks it missing or it has been deleted. */
#ifndef RC_DOCKER_IMAGE_H
#define RC_DOCKER_IMAGE_H

#include "docker/state.h"

/* Makes the images that the world names in full. */
void dk_images_init(dk_engine *engine);
void dk_images_free(dk_engine *engine);

/* By name, id or the start of an id. `call` may be NULL; a failure has refused it. */
dk_image *dk_image_find(dk_engine *engine, rc_call *call, const char *reference);
/* The same, among those that have come into being. */
dk_image *dk_image_peek(const dk_engine *engine, const char *reference);
/* Each takes a normal reference. The first gives the world's entry for it, or NULL. */
const cJSON *dk_image_spec(const dk_engine *engine, const char *normal);
dk_image *dk_image_provide(dk_engine *engine, const char *normal);

/* An inspect found no container of this name. `docker inspect` then asks for an image, which must
 * not come into being for it: the container would seem to be there. */
void dk_images_note_miss(dk_engine *engine, const char *name);

bool dk_image_fits(const dk_image *image, const char *glob);
/* A container no longer uses it. */
void dk_image_release(dk_image *image);
void dk_image_event(dk_engine *engine, const char *action, const char *id, const char *name);

void dk_pulls_abort(dk_engine *engine);

#endif
