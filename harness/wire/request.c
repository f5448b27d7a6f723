#include "wire/request.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* One allocation holds the pair and both strings, which the caller fills in. */
static void add_pair(rc_vec *pairs, char **name, size_t name_length, char **value,
                     size_t value_length)
{
    rc_pair *pair = rc_alloc(sizeof *pair + name_length + value_length + 2);
    pair->name = *name = (char *)(pair + 1);
    pair->value = *value = *name + name_length + 1;
    rc_vec_push(pairs, pair);
}

void rc_pairs_add(rc_vec *pairs, const char *name, const char *value)
{
    char *name_copy;
    char *value_copy;
    add_pair(pairs, &name_copy, strlen(name), &value_copy, strlen(value));
    memcpy(name_copy, name, strlen(name) + 1);
    memcpy(value_copy, value, strlen(value) + 1);
}

static const char *find(const rc_vec *pairs, const char *name,
                        int (*compare)(const char *, const char *))
{
    const rc_pair *pair;
    RC_EACH (i, pair, pairs) {
        if (compare(pair->name, name) == 0)
            return pair->value;
    }
    return NULL;
}

const char *rc_headers_get(const rc_vec *headers, const char *name)
{
    return find(headers, name, strcasecmp);
}

/* `%00` stays as it is, so that it cannot cut a name short. */
static void percent_decode(char *out, const char *text, size_t length, bool plus_is_space)
{
    for (size_t at = 0; at < length; at++) {
        char c = text[at];
        if (c == '%' && at + 2 < length && isxdigit((unsigned char)text[at + 1]) &&
            isxdigit((unsigned char)text[at + 2]) && strncmp(text + at, "%00", 3) != 0) {
            c = (char)strtol((char[]){text[at + 1], text[at + 2], '\0'}, NULL, 16);
            at += 2;
        } else if (c == '+' && plus_is_space) {
            c = ' ';
        }
        *out++ = c;
    }
    *out = '\0';
}

char *rc_query_decode(const char *query)
{
    char *text = rc_alloc(strlen(query) + 1);
    percent_decode(text, query, strlen(query), true);
    return text;
}

static void read_query(rc_vec *query, const char *text)
{
    while (*text) {
        const size_t length = strcspn(text, "&");
        const size_t key_length = strcspn(text, "=&");
        const size_t value_at = key_length + (key_length < length);
        if (length > 0) {
            char *name;
            char *value;
            add_pair(query, &name, key_length, &value, length - value_at);
            percent_decode(name, text, key_length, true);
            percent_decode(value, text + value_at, length - value_at, true);
        }
        text += length + (text[length] == '&');
    }
}

void rc_request_init(rc_request *request, const char *method, const char *target)
{
    *request = (rc_request){.body = RC_BUF(RC_BODY_MAX), .target = rc_strdup(target)};
    snprintf(request->method, sizeof request->method, "%s", method);
    /* A client that takes us for a proxy sends the whole URL. */
    const char *authority = target[0] == '/' ? NULL : strstr(target, "://");
    if (authority)
        target = authority + 3 + strcspn(authority + 3, "/?");
    const size_t length = strcspn(target, "?");
    request->path = rc_alloc(length + 1);
    percent_decode(request->path, target, length, false);
    if (target[length])
        read_query(&request->query, target + length + 1);
}

void rc_request_free(rc_request *request)
{
    if (request->route)
        request->free_route(request->route);
    free(request->target);
    free(request->path);
    rc_vec_free(&request->query, free);
    rc_vec_free(&request->headers, free);
    rc_buf_free(&request->body);
    *request = (rc_request){0};
}

const char *rc_request_param(const rc_request *request, const char *name)
{
    return find(&request->query, name, strcmp);
}

bool rc_flag_value(const char *value)
{
    static const char *const negatives[] = {"", "0", "no", "false", "none"};
    if (!value)
        return false;
    value += strspn(value, " \t");
    size_t length = strlen(value);
    while (length > 0 && isspace((unsigned char)value[length - 1]))
        length--;
    for (size_t i = 0; i < RC_COUNT(negatives); i++) {
        if (strlen(negatives[i]) == length && strncasecmp(value, negatives[i], length) == 0)
            return false;
    }
    return true;
}

bool rc_request_flag(const rc_request *request, const char *name)
{
    return rc_flag_value(rc_request_param(request, name));
}
