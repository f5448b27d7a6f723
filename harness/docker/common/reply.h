/* Writes JSON straight into a buffer, which is several times as fast as building a tree. */
#pragma once

#include "call/call.h"

/* A buffer for one reply. What it holds is bounded by the state that it describes. */
#define DK_TEXT RC_BUF(SIZE_MAX / 2)

/* Appends `format`, in which ' stands for " and these take arguments:
 *   %q  a string, quoted; NULL as ""      %d  an int           %t  a time, quoted
 *   %e  the same without the quotes       %l  an int64_t       %j  a cJSON; NULL as null
 *   %s  JSON text, as it is               %b  a bool           %o  a cJSON; NULL as {}
 *   %,  a comma, unless an array or object has just been opened
 * `out` is a DK_TEXT, which refuses nothing: a piece left out would be a wrong reply. */
void dk_put(rc_buf *out, const char *format, ...);
void dk_vput(rc_buf *out, const char *format, va_list *args);

/* Sends the buffer as a JSON reply, and frees it. */
void dk_send(rc_call *call, int status, rc_buf *out);
/* The same for a reply that one dk_put can write. */
void dk_reply(rc_call *call, int status, const char *format, ...);
void dk_send_empty(rc_call *call, int status);
/* Writes the buffer to a stream, and frees it. */
void dk_stream(rc_call *call, rc_buf *out);
/* Writes each line of the buffer as a chunk of its own, as some clients need, and frees it. */
void dk_stream_lines(rc_call *call, rc_buf *out);
/* The same as the whole of a reply. */
void dk_send_messages(rc_call *call, rc_buf *out);
/* Replies with an error, unless `call` is NULL, and returns false. `status` is Docker's, and is
 * turned into that of the engine that serves the call. */
RC_PRINTF(3, 4) bool dk_refuse(rc_call *call, int status, const char *format, ...);
/* The same with a status that is sent as it is. */
bool dk_refuse_exactly(rc_call *call, int status, const char *message);
/* Replies 501, and has the report name what is lacking. */
void dk_unsupported(rc_call *call, const char *what);
/* Has the report name what an engine may have been set up with, such as a plugin, unless `call` is
 * NULL. The caller then refuses as an engine without it does. */
RC_PRINTF(2, 3) void dk_note_lack(rc_call *call, const char *format, ...);
