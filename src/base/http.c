#include "base/http.h"

#include <errno.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/error.h"
#include "base/lookup.h"

#define REPLY_CEILING (64 * SM_MIB)

enum {
    URL_SIZE = 2048
};

typedef struct transfer {
    CURL *easy;
    const sm_request *request;
    sm_reply *reply;
} transfer;

static CURLcode init_result;

static void init_once(void)
{
    init_result = curl_global_init(CURL_GLOBAL_DEFAULT);
}

sandman_code sm_http_init(sandman_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, init_once);
    if (init_result != CURLE_OK)
        return sm_fail(error, SANDMAN_E_SYSTEM, "libcurl: %s", curl_easy_strerror(init_result));
    return SANDMAN_OK;
}

static void set_outcome(sm_reply *reply, sm_outcome outcome, const char *problem)
{
    reply->outcome = outcome;
    sm_format(reply->problem, sizeof reply->problem, "%s", problem);
}

static curl_socket_t open_socket(void *data, curlsocktype purpose, struct curl_sockaddr *address)
{
    sm_connection *connection = data;

    (void)purpose;
    connection->dialled = true;
    return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

#define SET(easy, option, value) (curl_easy_setopt(easy, CURLOPT_##option, value) == CURLE_OK)

static bool set_tls_file(CURL *easy, CURLoption option, const char *folder, const char *name)
{
    char path[PATH_MAX];

    if (folder[0] == '\0' || !sm_format(path, sizeof path, "%s/%s", folder, name) ||
        access(path, F_OK) != 0)
        return true;
    /* An engine's own authority replaces the system's, rather than adding to them. */
    if (option == CURLOPT_CAINFO)
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    return curl_easy_setopt(easy, option, path) == CURLE_OK;
}

static bool set_tls(CURL *easy, const sm_endpoint *endpoint)
{
    return SET(easy, SSL_VERIFYPEER, endpoint->unverified ? 0L : 1L) &&
           SET(easy, SSL_VERIFYHOST, endpoint->unverified ? 0L : 2L) &&
           set_tls_file(easy, CURLOPT_CAINFO, endpoint->tls_folder, "ca.pem") &&
           set_tls_file(easy, CURLOPT_SSLCERT, endpoint->tls_folder, "cert.pem") &&
           set_tls_file(easy, CURLOPT_SSLKEY, endpoint->tls_folder, "key.pem");
}

/* The empty proxy keeps libcurl from reading the proxy variables. */
static bool prepare(sm_connection *connection, const sm_endpoint *endpoint, const char *path)
{
    CURL *easy = curl_easy_init();
    char url[URL_SIZE];

    *connection = (sm_connection){.multi = curl_multi_init(), .easy = easy, .fd = -1};
    return easy && connection->multi &&
           sm_format(url, sizeof url, "%s://%s%s", endpoint->tls ? "https" : "http",
                     endpoint->authority, path) &&
           SET(easy, URL, url) && SET(easy, PROXY, "") && SET(easy, NOSIGNAL, 1L) &&
           SET(easy, PATH_AS_IS, 1L) && SET(easy, HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) &&
           SET(easy, OPENSOCKETFUNCTION, open_socket) && SET(easy, OPENSOCKETDATA, connection) &&
           (!endpoint->socket_path[0] || SET(easy, UNIX_SOCKET_PATH, endpoint->socket_path)) &&
           (!endpoint->tls || set_tls(easy, endpoint));
}

static CURLMcode await_activity(CURLM *multi, const sm_limit *limit)
{
    struct curl_waitfd tokens[SM_COUNT(limit->tokens)];
    unsigned count = 0;

    for (size_t i = 0; i < SM_COUNT(limit->tokens); i++) {
        if (limit->tokens[i])
            tokens[count++] = (struct curl_waitfd){.fd = sandman_cancel_fd(limit->tokens[i]),
                                                   .events = CURL_WAIT_POLLIN};
    }
    return curl_multi_poll(multi, tokens, count, sm_limit_left_ms(limit), NULL);
}

/* Whether a transfer that ended so never had a connection to send on. libcurl's counts of bytes
 * prove nothing: 8.7 gives 0 for a request whose reply was lost. */
static bool never_connected(CURLcode result)
{
    return result == CURLE_COULDNT_CONNECT || result == CURLE_PEER_FAILED_VERIFICATION;
}

static void give_up(sm_reply *reply, const sm_limit *limit)
{
    if (sm_limit_cancelled(limit))
        set_outcome(reply, SM_HTTP_CANCELLED, "cancelled");
    else
        set_outcome(reply, SM_HTTP_TIMED_OUT, "no answer in time");
}

static void drive(sm_connection *connection, sm_reply *reply, sm_limit limit, bool sees_through)
{
    CURLMcode failure = curl_multi_add_handle(connection->multi, connection->easy);
    char details[CURL_ERROR_SIZE] = "";
    int running = 1;

    curl_easy_setopt(connection->easy, CURLOPT_ERRORBUFFER, details);
    while (failure == CURLM_OK && running && !sm_limit_cancelled(&limit)) {
        failure = curl_multi_perform(connection->multi, &running);
        if (sees_through && connection->dialled)
            limit = (sm_limit){.deadline = limit.deadline};
        if (sm_limit_expired(&limit))
            break;
        if (failure == CURLM_OK && running)
            failure = await_activity(connection->multi, &limit);
    }
    curl_easy_setopt(connection->easy, CURLOPT_ERRORBUFFER, NULL);

    int queued;
    const CURLMsg *end = curl_multi_info_read(connection->multi, &queued);
    reply->sent = connection->dialled && !(end && never_connected(end->data.result));
    if (end && end->data.result == CURLE_OK)
        set_outcome(reply, SM_HTTP_DONE, "");
    else if (end && end->data.result == CURLE_COULDNT_CONNECT)
        set_outcome(reply, SM_HTTP_BROKEN, "cannot connect");
    else if (end)
        set_outcome(reply, SM_HTTP_BROKEN,
                    details[0] ? details : curl_easy_strerror(end->data.result));
    else if (failure != CURLM_OK)
        set_outcome(reply, SM_HTTP_BROKEN, curl_multi_strerror(failure));
    else
        give_up(reply, &limit);
}

static void perform(sm_connection *connection, sm_reply *reply, const sm_endpoint *endpoint,
                    const sm_limit *limit, bool sees_through)
{
    char text[SM_LOOKUP_SIZE];
    struct curl_slist addresses = {text, NULL};
    const sm_lookup lookup =
        endpoint->socket_path[0] ? SM_LOOKUP_SKIPPED : sm_look_up(text, endpoint->authority, limit);

    if (lookup == SM_LOOKUP_GIVEN_UP) {
        give_up(reply, limit);
    } else if (lookup == SM_LOOKUP_FAILED) {
        set_outcome(reply, SM_HTTP_BROKEN, text);
    } else {
        curl_easy_setopt(connection->easy, CURLOPT_RESOLVE,
                         lookup == SM_LOOKUP_FOUND ? &addresses : NULL);
        drive(connection, reply, *limit, sees_through);
        curl_easy_setopt(connection->easy, CURLOPT_RESOLVE, NULL);
    }
}

static long info(CURL *easy, CURLINFO which)
{
    long value = 0;

    curl_easy_getinfo(easy, which, &value);
    return value;
}

static size_t on_body(char *bytes, size_t size, size_t count, void *data)
{
    const transfer *self = data;
    const size_t length = size * count;

    if (self->request->sink && info(self->easy, CURLINFO_RESPONSE_CODE) == 200)
        return self->request->sink(self->request->sink_data, bytes, length) ? length : 0;
    return sm_buf_add(&self->reply->body, bytes, length) ? length : 0;
}

static bool set_request(transfer *self)
{
    const sm_request *request = self->request;
    CURL *easy = self->easy;
    const bool has_body = request->method[0] == 'P'; /* POST and PUT, even if it is empty */

    return SET(easy, CUSTOMREQUEST, request->method) && SET(easy, WRITEFUNCTION, on_body) &&
           SET(easy, WRITEDATA, self) && SET(easy, USERAGENT, "sandman/" SM_VERSION) &&
           (!has_body || (SET(easy, POSTFIELDSIZE_LARGE, (curl_off_t)request->body_length) &&
                          SET(easy, POSTFIELDS, request->body ? request->body : "")));
}

static void report_connect_error(sm_reply *reply, const sm_endpoint *endpoint, int number)
{
    sandman_error words = {0};

    sm_fail_errno(&words, SANDMAN_E_SYSTEM,
                  endpoint->socket_path[0] ? endpoint->socket_path : endpoint->authority, number);
    sm_format(reply->problem, sizeof reply->problem, "cannot connect to %s", words.message);
}

void sm_http_request(sm_reply *reply, const sm_endpoint *endpoint, const sm_request *request,
                     const sm_limit *limit)
{
    char no_expect[] = "Expect:";
    char type[64];
    char bearer[SM_TOKEN_SIZE + 32];
    struct curl_slist headers[] = {{bearer, &headers[1]}, {type, &headers[2]}, {no_expect, NULL}};
    struct curl_slist more = {request->header, headers};
    sm_connection connection;

    *reply = (sm_reply){.body = SM_BUF(REPLY_CEILING)};
    sm_format(bearer, sizeof bearer, "Authorization:%s%s", request->bearer ? " Bearer " : "",
              request->bearer ? request->bearer : "");
    sm_format(type, sizeof type, "Content-Type: %s",
              request->content_type ? request->content_type : "application/json");

    const bool prepared = prepare(&connection, endpoint, request->path);
    transfer self = {.easy = connection.easy, .request = request, .reply = reply};
    if (prepared && set_request(&self) && SET(self.easy, HTTPHEADER, more.data ? &more : headers)) {
        perform(&connection, reply, endpoint, limit, request->see_through);
        reply->status = (int)info(self.easy, CURLINFO_RESPONSE_CODE);

        const int number = (int)info(self.easy, CURLINFO_OS_ERRNO);
        if (reply->outcome == SM_HTTP_BROKEN && !reply->sent && number != 0)
            report_connect_error(reply, endpoint, number);
        if (reply->body.state == SM_BUF_FULL)
            set_outcome(reply, SM_HTTP_BROKEN, "the reply is too large");
    } else {
        set_outcome(reply, SM_HTTP_BROKEN, "libcurl could not set the request up");
    }
    sm_connection_close(&connection);
}

bool sm_reply_ok(const sm_reply *reply)
{
    return reply->outcome == SM_HTTP_DONE && reply->status / 100 == 2;
}

void sm_reply_free(sm_reply *reply)
{
    sm_buf_free(&reply->body);
}

bool sm_connection_open(sm_connection *connection, sm_reply *reply, const sm_endpoint *endpoint,
                        const sm_limit *limit)
{
    *reply = (sm_reply){.body = SM_BUF(REPLY_CEILING)};
    if (prepare(connection, endpoint, "/") && SET(connection->easy, CONNECT_ONLY, 1L))
        perform(connection, reply, endpoint, limit, false);
    else
        set_outcome(reply, SM_HTTP_BROKEN, "libcurl could not set the connection up");
    if (reply->outcome == SM_HTTP_DONE)
        curl_easy_getinfo(connection->easy, CURLINFO_ACTIVESOCKET, &connection->fd);
    return reply->outcome == SM_HTTP_DONE;
}

static ssize_t io_result(CURLcode code, size_t count)
{
    if (code == CURLE_AGAIN)
        return SM_IO_AGAIN;
    return code == CURLE_OK ? (ssize_t)count : SM_IO_FAILED;
}

ssize_t sm_connection_send(sm_connection *connection, const void *bytes, size_t length)
{
    size_t count = 0;
    const CURLcode code = curl_easy_send(connection->easy, bytes, length, &count);

    return io_result(code, count);
}

ssize_t sm_connection_receive(sm_connection *connection, void *bytes, size_t size)
{
    size_t count = 0;
    const CURLcode code = curl_easy_recv(connection->easy, bytes, size, &count);

    return io_result(code, count);
}

bool sm_connection_end_sending(sm_connection *connection)
{
    if (connection->close_notify_length == 0)
        connection->close_notify_length =
            sm_tls_close_notify(connection->close_notify, connection->easy);
    if (connection->close_notify_length == 0)
        shutdown(connection->fd, SHUT_WR);
    while (connection->close_notify_sent < connection->close_notify_length) {
        const size_t at = connection->close_notify_sent;
        const ssize_t sent =
            send(connection->fd, connection->close_notify + at,
                 connection->close_notify_length - at, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent < 0)
            return errno != EAGAIN && errno != EINTR;
        connection->close_notify_sent += (size_t)sent;
    }
    return true;
}

void sm_connection_close(sm_connection *connection)
{
    if (connection->multi && connection->easy)
        curl_multi_remove_handle(connection->multi, connection->easy);
    curl_easy_cleanup(connection->easy);
    curl_multi_cleanup(connection->multi);
    *connection = (sm_connection){.fd = -1};
}
