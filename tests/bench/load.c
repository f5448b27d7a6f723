/* bench-load SOCKET IMAGE cycle|fill COUNT
 *
 * On one connection, COUNT times: create, start, inspect and delete a container; or with `fill`,
 * only create and start one. Prints the seconds that took. Any refusal ends it with status 1. */
#include <curl/curl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct client {
    CURL *curl;
    char reply[256]; /* its start */
    size_t length;
} client;

static size_t keep_start(const char *data, size_t size, size_t count, void *arg)
{
    client *self = arg;
    const size_t room = sizeof self->reply - 1 - self->length;
    const size_t kept = size * count < room ? size * count : room;
    memcpy(self->reply + self->length, data, kept);
    self->length += kept;
    return size * count;
}

static bool call(client *self, const char *method, const char *id, const char *rest,
                 const char *body)
{
    char url[256];
    long status = 0;
    snprintf(url, sizeof url, "http://docker/containers/%s%s", id, rest);
    curl_easy_setopt(self->curl, CURLOPT_URL, url);
    if (body)
        curl_easy_setopt(self->curl, CURLOPT_POSTFIELDS, body);
    else
        curl_easy_setopt(self->curl, CURLOPT_HTTPGET, 1L);
    curl_easy_setopt(self->curl, CURLOPT_CUSTOMREQUEST, method);
    self->length = 0;
    const CURLcode code = curl_easy_perform(self->curl);
    self->reply[self->length] = '\0';
    curl_easy_getinfo(self->curl, CURLINFO_RESPONSE_CODE, &status);
    if (code == CURLE_OK && status / 100 == 2)
        return true;
    fprintf(stderr, "%s %s: %ld %s\n", method, url, status,
            code == CURLE_OK ? self->reply : curl_easy_strerror(code));
    return false;
}

static bool live(client *self, const char *config, bool whole)
{
    char id[65];
    if (!call(self, "POST", "create", "", config))
        return false;
    const char *key = strstr(self->reply, "\"Id\":");
    if (!key || sscanf(key, "\"Id\": \"%64[0-9a-f]", id) != 1) {
        fprintf(stderr, "no id in %s\n", self->reply);
        return false;
    }
    return call(self, "POST", id, "/start", "") &&
           (!whole ||
            (call(self, "GET", id, "/json", NULL) && call(self, "DELETE", id, "?force=1", NULL)));
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        fprintf(stderr, "usage: bench-load SOCKET IMAGE cycle|fill COUNT\n");
        return 2;
    }
    char config[512];
    client self = {.curl = curl_easy_init()};
    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
    snprintf(config, sizeof config, "{\"Image\":\"%s\",\"Cmd\":[\"sleep\",\"600\"]}", argv[2]);
    curl_easy_setopt(self.curl, CURLOPT_UNIX_SOCKET_PATH, argv[1]);
    curl_easy_setopt(self.curl, CURLOPT_PROXY, "");
    curl_easy_setopt(self.curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(self.curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(self.curl, CURLOPT_WRITEFUNCTION, keep_start);
    curl_easy_setopt(self.curl, CURLOPT_WRITEDATA, &self);

    bool good = true;
    const double start = now();
    for (long left = strtol(argv[4], NULL, 10); good && left > 0; left--)
        good = live(&self, config, strcmp(argv[3], "cycle") == 0);
    printf("%f\n", now() - start);
    curl_easy_cleanup(self.curl);
    curl_slist_free_all(headers);
    return !good;
}
