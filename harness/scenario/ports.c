#include "scenario/ports.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/json.h"

#define BYTES (RC_JSON_STRING | RC_JSON_OBJECT)

/* clang-format off */
static const rc_field port_fields[] = {
    {"port", RC_JSON_COUNT, true}, {"image", RC_JSON_STRING, false},
    {"container", RC_JSON_STRING, false}, {"http", RC_JSON_COUNT | RC_JSON_ARRAY, false},
    {"greeting", BYTES, false}, {"turns", RC_JSON_ARRAY, false},
    {"framing", RC_JSON_STRING, false}, {"forward", RC_JSON_COUNT, false}, {0}};
static const rc_field reply_fields[] = {
    {"method", RC_JSON_STRING, false}, {"path", RC_JSON_STRING, false},
    {"times", RC_JSON_COUNT, false}, {"status", RC_JSON_COUNT, false},
    {"headers", RC_JSON_OBJECT, false}, {"body", BYTES, false},
    {"json", RC_JSON_OBJECT | RC_JSON_ARRAY, false}, {0}};
static const rc_field turn_fields[] = {
    {"prefix", BYTES, false}, {"glob", RC_JSON_STRING, false}, {"times", RC_JSON_COUNT, false},
    {"say", BYTES, false}, {"close", RC_JSON_BOOL, false}, {0}};
/* clang-format on */

bool rc_put_bytes(rc_buf *out, const cJSON *value)
{
    if (!value || cJSON_IsString(value))
        return !value || rc_buf_puts(out, value->valuestring);
    const char *hex = rc_json_string(value, "hex", NULL);
    if (!hex || cJSON_GetArraySize(value) != 1)
        return false;
    for (; *(hex += strspn(hex, " ")); hex += 2) {
        if (!isxdigit((unsigned char)hex[0]) || !isxdigit((unsigned char)hex[1]))
            return false;
        const unsigned char byte = (unsigned char)strtol((char[]){hex[0], hex[1], '\0'}, NULL, 16);
        rc_buf_add(out, &byte, 1);
    }
    return true;
}

static bool check_bytes(const rc_doc *doc, const cJSON *node, const char *key, rc_error *error)
{
    const cJSON *value = rc_json_get(node, key);
    rc_buf bytes = RC_BUF(SIZE_MAX / 2);
    const bool good = rc_put_bytes(&bytes, value);
    rc_buf_free(&bytes);
    return good ||
           rc_doc_fail(doc, value, error,
                       "'%s' must be a string, or pairs of digits such as {\"hex\": \"00 ff\"}",
                       key);
}

static bool check_range(const rc_doc *doc, const cJSON *value, int least, int most, rc_error *error)
{
    return !value || (value->valueint >= least && value->valueint <= most) ||
           rc_doc_fail(doc, value, error, "'%s' must be from %d to %d", value->string, least, most);
}

static bool check_times(const rc_doc *doc, const cJSON *reply, rc_error *error)
{
    return check_range(doc, rc_json_get(reply, "times"), 1, 1000000, error);
}

static bool check_header(const rc_doc *doc, const cJSON *header, rc_error *error)
{
    static const char *const framing[] = {"Content-Length", "Transfer-Encoding", "Connection"};
    if (!cJSON_IsString(header) || strpbrk(header->valuestring, "\r\n") || !*header->string ||
        strpbrk(header->string, "\r\n: \t"))
        return rc_doc_fail(doc, header, error, "a header needs a name and a string of one line");
    for (size_t i = 0; i < RC_COUNT(framing); i++) {
        if (strcasecmp(header->string, framing[i]) == 0)
            return rc_doc_fail(doc, header, error, "the fake writes '%s' itself", framing[i]);
    }
    return true;
}

static bool check_http(const rc_doc *doc, const cJSON *http, rc_error *error)
{
    if (cJSON_IsNumber(http))
        return check_range(doc, http, 200, 599, error);
    RC_JSON_EACH (reply, http) {
        if (!rc_doc_check(doc, reply, reply_fields, error) || !check_times(doc, reply, error) ||
            !check_range(doc, rc_json_get(reply, "status"), 200, 599, error) ||
            !check_bytes(doc, reply, "body", error))
            return false;
        if (rc_json_get(reply, "body") && rc_json_get(reply, "json"))
            return rc_doc_fail(doc, reply, error, "'body' cannot go with 'json'");
        RC_JSON_EACH (header, rc_json_get(reply, "headers")) {
            if (!check_header(doc, header, error))
                return false;
        }
    }
    return true;
}

static bool check_turns(const rc_doc *doc, const cJSON *entry, rc_error *error)
{
    static const char *const framings[] = {"none", "line", "redis", NULL};
    const cJSON *framing = rc_json_get(entry, "framing");
    if (framing && !rc_json_get(entry, "turns"))
        return rc_doc_fail(doc, framing, error, "'framing' needs 'turns'");
    RC_JSON_EACH (turn, rc_json_get(entry, "turns")) {
        if (!rc_doc_check(doc, turn, turn_fields, error) || !check_times(doc, turn, error) ||
            !check_bytes(doc, turn, "prefix", error) || !check_bytes(doc, turn, "say", error))
            return false;
    }
    return check_bytes(doc, entry, "greeting", error) &&
           (!framing || rc_doc_check_word(doc, framing, framings, error));
}

bool rc_port_entry_check(const rc_doc *doc, const cJSON *entry, rc_error *error)
{
    if (!rc_doc_check(doc, entry, port_fields, error))
        return false;
    const cJSON *http = rc_json_get(entry, "http");
    const cJSON *forward = rc_json_get(entry, "forward");
    const bool talks = rc_json_get(entry, "turns") || rc_json_get(entry, "greeting");
    if ((http != NULL) + (forward != NULL) + talks > 1)
        return rc_doc_fail(doc, entry, error,
                           "a port takes only one of 'http', 'forward', and 'turns' or 'greeting'");
    return check_range(doc, rc_json_get(entry, "port"), 1, 65535, error) &&
           check_range(doc, forward, 1, 65535, error) && check_http(doc, http, error) &&
           check_turns(doc, entry, error);
}

static bool is_allowed(int port, const rc_vec *allowed)
{
    RC_EACH (i, const char *, text, allowed) {
        if (strtol(text, NULL, 10) == port)
            return true;
    }
    return false;
}

bool rc_world_check_forwards(const cJSON *world, const rc_vec *allowed, rc_error *error)
{
    RC_JSON_EACH (entry, rc_json_get(world, "ports")) {
        const int to = rc_json_int(entry, "forward", 0);
        if (to && !(allowed && is_allowed(to, allowed)))
            return rc_fail(error,
                           "the world forwards a container's port %d to 127.0.0.1:%d, which needs "
                           "--allow-forward %d",
                           rc_json_int(entry, "port", 0), to, to);
    }
    return true;
}
