/* What the files that make a world of a recording share.
 *
 *   world     the whole, its images and its layout
 *   commands  main processes and execs; files, what was read
 *   ports     which protocol a port speaks; http and turns, its replies
 *   globs     what looks made up; secrets, what must not be written */
#pragma once

#include "record/recording.h"
#include "report/redact.h"

#define RC_ANY_LENGTH RC_BUF(SIZE_MAX / 2)

typedef struct rc_writer {
    const rc_recording *recording;
    rc_vec secrets;
    rc_masker *masker;
    rc_vec *remarks;
    size_t room; /* what is left of RC_RECORD_WORLD_MAX */
} rc_writer;

/* world.c */
/* Says once that something cannot be replayed. */
RC_PRINTF(2, 3) void rc_writer_remark(rc_writer *writer, const char *format, ...);
/* Takes `item` over, and adds it if the size limit allows: under `key`, or to an array for NULL. */
bool rc_writer_add(rc_writer *writer, cJSON *parent, const char *key, cJSON *item);
/* The glob of the container's image, for the caller to free. "*" if the image has no name. */
char *rc_image_glob(const rc_writer *writer, const rc_seen_container *container);
/* A new entry with the conditions that choose this container, or with `by_name` false its image. */
cJSON *rc_entry_for(const rc_writer *writer, const rc_seen_container *container, bool by_name);
/* Whether two entries agree on a key, which both may lack. */
bool rc_same_at(const cJSON *one, const cJSON *other, const char *key);
/* Moves the entries that `goes_last` takes to the end, and keeps their order. */
void rc_move_last(cJSON *list, bool (*goes_last)(const cJSON *entry));

/* globs.c. The caller frees each text. */
/* The length of the word at the start of `text` if another run is likely to have another, or 0. */
size_t rc_made_up_length(const char *text);
/* A glob for `text`, with `*` for each secret and, if `general`, for what looks made up. */
char *rc_glob_for(const rc_writer *writer, const char *text, bool general);
/* The same for a name that the engine shows to all, and so holds no secret. */
char *rc_glob_for_name(const char *name);

/* secrets.c */
/* Makes the masker know all the secrets so far. */
void rc_secrets_apply(rc_writer *writer);
void rc_secret_add(rc_writer *writer, const char *secret);
/* Learns those that rc_text_secrets finds. */
void rc_secrets_find(rc_writer *writer, const char *text);
/* The text with each secret masked, for the caller to free. */
char *rc_masked(const rc_writer *writer, const char *text);
bool rc_is_text(const char *data, size_t length);
/* A new string, or {"hex": ...} if the bytes are no text. Either way with secrets masked. */
cJSON *rc_bytes_json(const rc_writer *writer, const char *data, size_t length);

/* commands.c, files.c and ports.c */
/* The main process's command as a world matches it, for the caller to delete. */
cJSON *rc_main_command(const rc_seen_container *container);
void rc_write_processes(rc_writer *writer, cJSON *list);
void rc_write_execs(rc_writer *writer, cJSON *list);
void rc_write_files(rc_writer *writer, cJSON *image, const rc_seen_container *container);
void rc_write_ports(rc_writer *writer, cJSON *list);

/* http.c and turns.c. Each appends a reply for each request, and returns NULL or, in a few words,
 * what it met that cannot be replayed. */
const char *rc_read_http(rc_writer *writer, cJSON *replies, const rc_seen_talk *talk);
/* Also sets the entry's `greeting` and `framing`. */
const char *rc_read_turns(rc_writer *writer, cJSON *replies, cJSON *entry,
                          const rc_seen_talk *talk);
