/* The fake as a whole. Each part is a folder, and knows only those above it in this struct. */
#pragma once

#include "docker/container/container.h"

typedef struct dk_engine {
    rc_engine base;
    dk_core core;
    dk_images images;
    dk_networks networks;
    dk_volumes volumes;
    dk_containers containers;
} dk_engine;

#define DK_SYSTEM_ROUTES(X)                                                                        \
    X(SYSTEM_PING, engine, dk_serve_ping)                                                          \
    X(SYSTEM_VERSION, engine, dk_serve_version)                                                    \
    X(SYSTEM_INFO, engine, dk_serve_info)                                                          \
    X(SYSTEM_DF, engine, dk_serve_df)                                                              \
    X(SYSTEM_AUTH, engine, dk_serve_auth)
DK_SYSTEM_ROUTES(DK_DECLARE_ROUTE)

/* Adds the headers that give the engine's versions. */
void dk_add_version_headers(const dk_engine *engine, rc_call *call);
/* Makes the world's bystanders and leftovers. */
bool dk_populate(dk_engine *engine, rc_error *error);
