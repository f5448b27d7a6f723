#include "docker/process/curl.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "docker/common/syntax.h"

/* Long options as their short ones. Those that have none get a letter of our own, and those whose
 * value does not matter all get 'A'. */
static const struct {
    const char *name;
    char letter;
} long_options[] = {
    {"request", 'X'},     {"header", 'H'},          {"data", 'd'},        {"data-raw", 'd'},
    {"data-binary", 'd'}, {"data-ascii", 'd'},      {"json", '\1'},       {"max-time", 'm'},
    {"output", 'o'},      {"write-out", 'w'},       {"url", '\2'},        {"fail", 'f'},
    {"silent", 's'},      {"fail-with-body", '\3'}, {"show-error", 'S'},  {"head", 'I'},
    {"user-agent", 'A'},  {"connect-timeout", 'A'}, {"noproxy", 'A'},     {"proxy", 'A'},
    {"retry", 'A'},       {"retry-max-time", 'A'},  {"retry-delay", 'A'}, {"user", 'A'},
    {"cacert", 'A'},      {"referer", 'A'},         {"cookie", 'A'}};
static const char takes_value[] = "XHdmowAuxeb\1\2";

typedef struct reader {
    dk_curl *curl;
    const char *url;
    const char *method;
    rc_vec headers;
    rc_buf data;
    bool show_error;
} reader;

bool dk_seconds_parse(uint64_t *ms, const char *text)
{
    static const char units[] = "smhd";
    static const uint64_t seconds[] = {1, 60, 3600, 86400};
    *ms = UINT64_MAX;
    if (strcmp(text, "infinity") == 0 || strcmp(text, "inf") == 0)
        return true;
    const size_t length = strspn(text, "0123456789.");
    const char *unit = text[length] ? strchr(units, text[length]) : units;
    char *number = rc_format("0%.*s", (int)length, text);
    int64_t time;
    const bool valid = length > 0 && unit && (!text[length] || !text[length + 1]) &&
                       dk_timestamp_parse(&time, number);
    free(number);
    if (valid)
        *ms = (uint64_t)time / 1000000 * seconds[unit - units];
    return valid;
}

static void add_header(reader *self, const char *line)
{
    const char *colon = strchr(line, ':');
    if (!colon)
        return;
    char *name = rc_strndup(line, (size_t)(colon - line));
    rc_pairs_add(&self->headers, name, colon + 1 + strspn(colon + 1, " \t"));
    free(name);
}

static void take_value(reader *self, char letter, const char *value)
{
    if (letter == '\1' || letter == 'H')
        add_header(self, letter == 'H' ? value : "Content-Type: application/json");
    if (letter == '\1' || letter == 'd') {
        if (self->data.data && letter == 'd')
            rc_buf_puts(&self->data, "&");
        rc_buf_puts(&self->data, value);
    } else if (letter == 'X') {
        self->method = value;
    } else if (letter == 'm') {
        if (!dk_seconds_parse(&self->curl->max_ms, value) || self->curl->max_ms == UINT64_MAX)
            self->curl->max_ms = 0;
    } else if (letter == 'o') {
        self->curl->to_file = strcmp(value, "-") != 0;
    } else if (letter == 'w') {
        self->curl->format = value;
    } else if (letter == '\2') {
        self->url = value;
    }
}

/* Takes a run of short options, and returns the last argument that it used. */
static const cJSON *take_letters(reader *self, const char *letters, const cJSON *arg)
{
    for (; *letters; letters++) {
        if (strchr(takes_value, *letters)) {
            if (!letters[1] && arg->next)
                arg = arg->next;
            take_value(self, *letters, letters[1] ? letters + 1 : arg->valuestring);
            break;
        }
        self->curl->fail |= *letters == 'f' || *letters == '\3';
        self->curl->fail_hides |= *letters == 'f';
        self->curl->silent |= *letters == 's';
        self->show_error |= *letters == 'S';
        if (*letters == 'I')
            self->method = "HEAD";
    }
    return arg;
}

/* The path of a URL that names Caido, or NULL. */
static const char *caido_path(const char *url)
{
    if (rc_starts_with(url, "http://"))
        url += strlen("http://");
    if (!rc_starts_with(url, "127.0.0.1:48080") && !rc_starts_with(url, "localhost:48080"))
        return NULL;
    url += strlen("localhost:48080");
    if (!*url)
        return "/";
    return *url == '/' ? url : NULL;
}

bool dk_curl_parse(dk_curl *curl, rc_request *request, const cJSON *args)
{
    reader self = {.curl = curl, .data = RC_BUF(RC_BODY_MAX)};
    *curl = (dk_curl){0};
    for (const cJSON *arg = args; arg; arg = arg->next) {
        const char *text = arg->valuestring;
        if (text[0] != '-') {
            self.url = self.url && caido_path(self.url) ? self.url : text;
        } else if (text[1] != '-') {
            arg = take_letters(&self, text + 1, arg);
        } else {
            for (size_t i = 0; i < RC_COUNT(long_options); i++) {
                if (strcmp(text + 2, long_options[i].name) == 0)
                    arg = take_letters(&self, (char[]){long_options[i].letter, '\0'}, arg);
            }
        }
    }
    curl->silent = curl->silent && !self.show_error;
    const char *path = self.url ? caido_path(self.url) : NULL;
    if (!path) {
        rc_vec_free(&self.headers, free);
        rc_buf_free(&self.data);
        return false;
    }
    const char *usual = self.data.data ? "POST" : "GET";
    rc_request_init(request, self.method ? self.method : usual, path);
    if (self.data.data && !rc_headers_get(&self.headers, "Content-Type"))
        add_header(&self, "Content-Type: application/x-www-form-urlencoded");
    add_header(&self, "Host: 127.0.0.1:48080");
    request->headers = self.headers;
    request->body = self.data;
    return true;
}
