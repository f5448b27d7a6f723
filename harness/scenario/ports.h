/* The entries of a world's `ports`. */
#pragma once

#include "base/buf.h"
#include "base/doc.h"
#include "base/vec.h"

bool rc_port_entry_check(const rc_doc *doc, const cJSON *entry, rc_error *error);
/* Refuses a world that forwards to a port which is not among `allowed`, a list of strings. Either
 * may be NULL. */
bool rc_world_check_forwards(const cJSON *world, const rc_vec *allowed, rc_error *error);
/* Adds the bytes of a string, or of {"hex": "00 ff"}, or none for NULL. False if it is neither. */
bool rc_put_bytes(rc_buf *out, const cJSON *value);
