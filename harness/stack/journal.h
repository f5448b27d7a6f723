/* The file in which the hooks inside a program say where it is, just before it acts. Each record is
 * one line, written at once, of fields with tabs between them:
 *
 *   send     PID  INODE   "METHOD TARGET"  FRAME...   it sends a request on that socket
 *   connect  PID  INODE   PORT             FRAME...   it connects that socket; 0 for a Unix one
 *   spawn    PID  THREAD  ""               FRAME...   that thread starts a child
 *   spawned  PID  THREAD  CHILD                       which has this id; 0 if it is gone
 *
 * A connect's INODE is 0 if it is not known yet. A FRAME is three fields: line, function and file.
 * The innermost comes first. */
#pragma once

#include <sys/types.h>

#include "stack/frames.h"
#include "wire/conn.h"

/* The variable that gives a hook the file's path. */
#define RC_JOURNAL_VARIABLE "REAPCHECK_STACKS"
/* How much of "METHOD TARGET" a record has. */
#define RC_JOURNAL_REQUEST_LENGTH 100

typedef struct rc_journal rc_journal;

rc_journal *rc_journal_new(const char *path);
void rc_journal_free(rc_journal *journal);
/* Reads what has been written since the last time. False if nothing ever was. */
bool rc_journal_catch_up(rc_journal *journal);
/* Takes the next bytes of the file. A line that makes no sense is passed over. */
void rc_journal_feed(rc_journal *journal, const char *bytes, size_t length);

/* The next two return FRAME fields for the caller to free, or NULL if there is no such record. */

/* Those of a call, whose record is then forgotten. `request` is NULL for a port.connect. */
char *rc_journal_take_call(rc_journal *journal, const rc_client_end *from,
                           const rc_request *request);
char *rc_journal_find_spawn(const rc_journal *journal, pid_t parent, pid_t child);

/* Adds the frames of such fields. */
void rc_journal_add_frames(rc_stack_builder *out, const char *fields, const rc_folding *foldings);
