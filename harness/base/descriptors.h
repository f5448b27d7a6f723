/* The harness's descriptors: how many it may have, and which they are in a test's process. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Marks an open file as the harness's, and returns `fd`. Takes -1, and keeps errno. */
int rc_descriptor_claim(int fd);
bool rc_descriptor_is_claimed(int fd);

/* Sends one message over a Unix socket, and with it `fd` unless that is -1. */
bool rc_descriptor_send(int channel, void *data, size_t length, int fd);

/* Raises the limit on open descriptors as far as it goes, or puts it back for a program that is
 * about to start. For the command alone. */
void rc_descriptors_raise_limit(bool raised);
