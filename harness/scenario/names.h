/* The syntaxes that world files share with the engine's API: versions, names, ids, image
 * references, ports and paths. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* An API version is kept as its minor number: 41 for 1.41. */
enum {
    RC_API_OLDEST_CLIENT = 24, /* that a request may name */
    RC_API_OLDEST = 40,        /* that the fake can have as its newest */
    RC_API_NEWEST = 56
};
/* 0 for a version below 1.0 or none at all, INT_MAX from 2.0 on. */
int rc_api_parse(const char *text);

#define RC_ID_LENGTH 64
#define RC_NAME_PATTERN "[a-zA-Z0-9][a-zA-Z0-9_.-]+"

/* One or more lower-case hexadecimal digits. */
bool rc_is_hex(const char *text);
/* A container's or a volume's name. */
bool rc_name_valid(const char *name);
bool rc_network_predefined(const char *name);

bool rc_is_glob(const char *text);
bool rc_glob(const char *glob, const char *text);

bool rc_reference_valid(const char *text);
/* The short form with a tag or a digest, "alpine:latest", to be freed. NULL if it is not valid. */
char *rc_reference_normal(const char *text);
/* The same for the name that an image.tag asks for, which has no digest. Either may be NULL. */
char *rc_reference_tagged(const char *repository, const char *tag);
/* Where the ":tag" or "@digest" starts, or else the end. */
const char *rc_reference_suffix(const char *text);
/* Whether a normal reference fits a glob. One with no tag fits every tag. */
bool rc_reference_fits(const char *glob, const char *normal);

typedef struct rc_port_key {
    int number;
    const char *protocol; /* a literal */
} rc_port_key;

/* "80" or "80/udp". */
bool rc_port_parse(rc_port_key *port, const char *text);
/* A host port: "", "8080" or "8000-8010". Both ends are 0 for any port. */
bool rc_port_range_parse(int *first, int *last, const char *text);

/* An absolute path with no ".", ".." or doubled or final slash, to be freed. */
char *rc_path_clean(const char *path);
/* Whether a clean path is `folder` or lies in it. */
bool rc_path_within(const char *path, const char *folder);
bool rc_mount_target_valid(const char *path);
