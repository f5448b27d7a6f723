#include "wire/request.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* One allocation holds the pair and both strings. */
void rc_pairs_add(rc_vec *pairs, const char *name, const char *value)
{
    const size_t name_size = strlen(name) + 1;
    const size_t value_size = strlen(value) + 1;
    rc_pair *pair = rc_alloc(sizeof *pair + name_size + value_size);
    char *strings = (char *)(pair + 1);
    pair->name = memcpy(strings, name, name_size);
    pair->value = memcpy(strings + name_size, value, value_size);
    rc_vec_push(pairs, pair);
}

static const char *find(const rc_vec *pairs, const char *name,
                        int (*compare)(const char *, const char *))
{
    RC_EACH (i, const rc_pair *, pair, pairs) {
        if (compare(pair->name, name) == 0)
            return pair->value;
    }
    return NULL;
}

const char *rc_headers_get(const rc_vec *headers, const char *name)
{
    return find(headers, name, strcasecmp);
}

/* Decodes in place. `%00` stays as it is, so that it cannot cut a name short. */
static char *percent_decode(char *text, bool plus_is_space)
{
    char *out = text;
    for (const char *at = text; *at; at++) {
        char c = *at;
        if (c == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]) &&
            strncmp(at, "%00", 3) != 0) {
            c = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        } else if (c == '+' && plus_is_space) {
            c = ' ';
        }
        *out++ = c;
    }
    *out = '\0';
    return text;
}

char *rc_query_decode(const char *query)
{
    return percent_decode(rc_strdup(query), true);
}

void rc_request_init(rc_request *request, const char *method, const char *target)
{
    *request = (rc_request){.body = RC_BUF(RC_BODY_MAX), .target = rc_strdup(target)};
    snprintf(request->method, sizeof request->method, "%s", method);
    /* A client that takes us for a proxy sends the whole URL. */
    const char *authority = target[0] == '/' ? NULL : strstr(target, "://");
    if (authority)
        target = authority + 3 + strcspn(authority + 3, "/?");
    char *query = request->path = rc_strdup(target);
    percent_decode(strsep(&query, "?"), false);
    while (query) {
        char *value = strsep(&query, "&");
        char *name = strsep(&value, "=");
        if (*name || value)
            rc_pairs_add(&request->query, percent_decode(name, true),
                         value ? percent_decode(value, true) : "");
    }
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
