/* Ending what is sent over TLS while still receiving, for which libcurl has no call. */
#pragma once

#include <curl/curl.h>

#define SM_CLOSE_NOTIFY_SIZE 256

/* Writes the connection's close_notify, for the caller to send on the bare socket, and gives its
 * length. libcurl can then receive, but not send. Gives 0 for a connection without TLS, and for a
 * TLS library that is not OpenSSL or one of its kin. */
size_t sm_tls_close_notify(char record[SM_CLOSE_NOTIFY_SIZE], CURL *easy);
