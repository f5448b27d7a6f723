/* The calls that make an image from something else: a Dockerfile, a container or an archive. */
#pragma once

#include "docker/container/container.h"

#define DK_BUILD_ROUTES(X)                                                                         \
    X(IMAGE_BUILD, containers, dk_serve_build)                                                     \
    X(IMAGE_COMMIT, containers, dk_serve_commit)                                                   \
    X(IMAGE_PULL, images, dk_serve_image_create)                                                   \
    X(BUILD_PRUNE, images, dk_serve_build_prune)
DK_BUILD_ROUTES(DK_DECLARE_ROUTE)
