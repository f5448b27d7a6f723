/* The engine's small syntaxes: names, ids, image references, ports, paths, signals and times. */
#ifndef RC_DOCKER_NAMES_H
#define RC_DOCKER_NAMES_H

#include <stdbool.h>
#include <stdint.h>

/* An API version is kept as its minor number: 41 for 1.41. */
enum {
    DK_API_OLDEST = 40,
    DK_API_NEWEST = 56
};
/* 0 for a version below 1.0 or none at all, INT_MAX from 2.0 on. */
int dk_api_parse(const char *text);

#define DK_ID_LENGTH 64
#define DK_SHORT_ID 12
#define DK_NAME_PATTERN "[a-zA-Z0-9][a-zA-Z0-9_.-]+"
typedef char dk_id[DK_ID_LENGTH + 1];

/* Makes an id from a generator's state, which it advances. */
void dk_id_make(dk_id id, uint64_t *state);
uint64_t dk_random(uint64_t *state);
/* One or more lower-case hexadecimal digits. */
bool dk_is_hex(const char *text);
/* A container's or a volume's name. */
bool dk_name_valid(const char *name);
bool dk_network_predefined(const char *name);

bool dk_is_glob(const char *text);
bool dk_glob(const char *glob, const char *text);

bool dk_reference_valid(const char *text);
/* The short form with a tag or a digest, "alpine:latest", to be freed. NULL if it is not valid. */
char *dk_reference_normal(const char *text);
/* Where the ":tag" or "@digest" starts, or else the end. */
const char *dk_reference_suffix(const char *text);
/* Whether a normal reference fits a glob. One with no tag fits every tag. */
bool dk_reference_fits(const char *glob, const char *normal);

typedef struct dk_port_key {
    int number;
    const char *protocol; /* a literal */
} dk_port_key;

/* "80" or "80/udp". */
bool dk_port_parse(dk_port_key *port, const char *text);
/* A host port: "", "8080" or "8000-8010". Both ends are 0 for any port. */
bool dk_port_range_parse(int *first, int *last, const char *text);

/* An absolute path with no ".", ".." or doubled or final slash, to be freed. */
char *dk_path_clean(const char *path);
/* Whether a clean path is `folder` or lies in it. */
bool dk_path_within(const char *path, const char *folder);
bool dk_mount_target_valid(const char *path);

/* "TERM", "sigterm" or "15". 0 if it is none. */
int dk_signal_parse(const char *text);

/* Times are nanoseconds since 1970, and 0 for never. */
#define DK_SECOND INT64_C(1000000000)
int64_t dk_now(void);
/* Seconds with an optional fraction. */
bool dk_timestamp_parse(int64_t *time, const char *text);
/* That, or an RFC 3339 date or time, or a duration before now such as "1h30m". */
bool dk_moment_parse(int64_t *time, const char *text);
#define DK_TIME_SIZE 48
/* RFC 3339 in UTC with nine decimals. */
void dk_time_format(char text[DK_TIME_SIZE], int64_t time);

#endif
