/* llhttp, or its predecessor http-parser, under one set of names. CMake defines RC_LLHTTP.
 *
 * The settings' callbacks, F_CHUNKED and the parser's public fields are spelt alike in both. Give
 * rc_parser_init and rc_parser_run the same settings, which must outlive the parser. The latter
 * resumes a paused parser, takes a length of 0 for the end of the stream, and returns what is wrong
 * with the bytes, or NULL. A callback pauses by returning rc_parser_pause(). */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef RC_LLHTTP

#include <llhttp.h>

typedef llhttp_t rc_parser;
typedef llhttp_settings_t rc_parser_settings;

/* Whether a parser that paused at the end of a head has yet to be given that head's last byte. */
#define RC_PARSER_PAUSES_EARLY false
#define RC_PARSER_HAS_LENGTH F_CONTENT_LENGTH

static inline void rc_parser_init(rc_parser *parser, const rc_parser_settings *settings,
                                  bool requests, void *data)
{
    llhttp_init(parser, requests ? HTTP_REQUEST : HTTP_RESPONSE, settings);
    /* Docker and http-parser accept these. */
    llhttp_set_lenient_optional_cr_before_lf(parser, 1);
    llhttp_set_lenient_spaces_after_chunk_size(parser, 1);
    llhttp_set_lenient_version(parser, 1);
    parser->data = data;
}

static inline const char *rc_parser_run(rc_parser *parser, const rc_parser_settings *settings,
                                        const char *data, size_t length, size_t *used)
{
    (void)settings;
    llhttp_resume(parser);
    const llhttp_errno_t outcome =
        length ? llhttp_execute(parser, data, length) : llhttp_finish(parser);
    *used =
        outcome == HPE_PAUSED && length ? (size_t)(llhttp_get_error_pos(parser) - data) : length;
    if (outcome == HPE_OK || outcome == HPE_PAUSED)
        return NULL;
    const char *reason = llhttp_get_error_reason(parser);
    return reason ? reason : llhttp_errno_name(outcome);
}

static inline int rc_parser_pause(rc_parser *parser)
{
    (void)parser;
    return HPE_PAUSED;
}

static inline const char *rc_parser_method(const rc_parser *parser)
{
    return llhttp_method_name((llhttp_method_t)parser->method);
}

/* Only for a callback: llhttp forgets it at the end of the message. */
static inline bool rc_parser_keeps_alive(const rc_parser *parser)
{
    return llhttp_should_keep_alive(parser);
}

#else

#include <http_parser.h>

typedef http_parser rc_parser;
typedef http_parser_settings rc_parser_settings;

#define RC_PARSER_PAUSES_EARLY true
#define RC_PARSER_HAS_LENGTH F_CONTENTLENGTH

static inline void rc_parser_init(rc_parser *parser, const rc_parser_settings *settings,
                                  bool requests, void *data)
{
    (void)settings;
    parser->data = data;
    http_parser_init(parser, requests ? HTTP_REQUEST : HTTP_RESPONSE);
}

static inline const char *rc_parser_run(rc_parser *parser, const rc_parser_settings *settings,
                                        const char *data, size_t length, size_t *used)
{
    if (HTTP_PARSER_ERRNO(parser) == HPE_PAUSED)
        http_parser_pause(parser, 0);
    *used = http_parser_execute(parser, settings, data, length);
    const enum http_errno outcome = HTTP_PARSER_ERRNO(parser);
    return outcome == HPE_OK || outcome == HPE_PAUSED ? NULL : http_errno_description(outcome);
}

static inline int rc_parser_pause(rc_parser *parser)
{
    http_parser_pause(parser, 1);
    return 0;
}

static inline const char *rc_parser_method(const rc_parser *parser)
{
    return http_method_str((enum http_method)parser->method);
}

static inline bool rc_parser_keeps_alive(const rc_parser *parser)
{
    return http_should_keep_alive(parser);
}

#endif
