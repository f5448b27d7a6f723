#include "docker/container/ryuk.h"

#include <stdlib.h>
#include <string.h>

#include "docker/container/internal.h"
#include "port/framing.h"

#define OWN_LABEL "org.testcontainers.ryuk"
#define DEFAULT_PORT 8080
#define FIRST_CLIENT_MS 60000
#define RECONNECTION_MS 10000
#define PAUSED_RETRY_MS 100
#define LONGEST_LINE (64 * RC_KIB)
#define FILTER_BYTES_MAX RC_MIB

struct dk_ryuk {
    dk_container *container;
    rc_link leases;
    rc_vec filters;
    rc_map lines; /* those that it has had */
    size_t line_bytes;
    rc_timer *wait; /* runs while there is no lease */
};

typedef struct filter {
    dk_filters terms;
    uint64_t seq; /* of the connection that brought it */
} filter;

typedef struct lease {
    rc_link link;
    dk_ryuk *ryuk;
    rc_conn *conn;
    rc_buf input;
    bool input_ended;
} lease;

static const char *variable(const dk_ryuk *self, const char *name)
{
    const char *value = dk_env_get(dk_get(self->container->config, "Env"), name, strlen(name));
    return value ? value : "";
}

static void note(const dk_ryuk *self, rc_note_code code, const char *detail)
{
    rc_ledger_note(self->container->core->ledger,
                   (rc_note){code, 0, self->container->name, detail});
}

/* The seq of the first filter that fits, or 0. `name` is NULL for what has none to filter by. */
static uint64_t condemned(const dk_ryuk *self, const char *name, const cJSON *labels)
{
    RC_EACH (i, const filter *, each, &self->filters) {
        if (dk_filters_labels(&each->terms, "label", labels) &&
            (name ? dk_filters_search(&each->terms, "name", name)
                  : !dk_filters_value(&each->terms, "name", 0)))
            return each->seq;
    }
    return 0;
}

static void reap_containers(const dk_ryuk *self)
{
    RC_LIST_EACH_SAFE (dk_container, each, next, &self->container->store->list, link) {
        const cJSON *labels = dk_get(each->config, "Labels");
        const uint64_t seq = condemned(self, each->name, labels);
        if (!seq || each == self->container || each->hidden ||
            strcmp(rc_json_string(labels, OWN_LABEL, ""), "true") == 0)
            continue;
        note(self, RC_NOTE_RYUK_REMOVES_CONTAINER, each->name);
        dk_container_remove(each, seq, true);
    }
}

/* The engine would refuse to remove any of these that is in use. */
static void reap_unused(const dk_ryuk *self)
{
    const dk_containers *store = self->container->store;
    RC_LIST_EACH_SAFE (dk_network, each, next, &store->networks->list, link) {
        const uint64_t seq = condemned(self, each->name, dk_get(each->config, "Labels"));
        if (seq && dk_network_is_unused(store->networks, each)) {
            note(self, RC_NOTE_RYUK_REMOVES_NETWORK, each->name);
            dk_network_remove(store->networks, each, seq);
        }
    }
    RC_LIST_EACH_SAFE (dk_volume, each, next, &store->volumes->list, link) {
        const uint64_t seq = condemned(self, each->name, each->labels);
        if (seq && rc_list_empty(&each->users)) {
            note(self, RC_NOTE_RYUK_REMOVES_VOLUME, each->name);
            dk_volume_remove(store->volumes, each, seq);
        }
    }
    RC_LIST_EACH_SAFE (dk_image, each, next, &store->images->list, link) {
        if (each->user_count == 0 && condemned(self, NULL, dk_get(each->config, "Labels"))) {
            note(self, RC_NOTE_RYUK_REMOVES_IMAGE,
                 each->tags.count > 0 ? each->tags.items[0] : each->id);
            dk_image_remove(store->images, each);
        }
    }
}

static void reap(void *arg)
{
    dk_ryuk *self = arg;
    dk_container *container = self->container;
    if (container->state == DK_PAUSED) {
        dk_clock_after(&container->core->clock, &self->wait, PAUSED_RETRY_MS, reap, self);
        return;
    }
    reap_containers(self);
    reap_unused(self);
    note(self, RC_NOTE_RYUK_EXITS, NULL);
    dk_container_exit(container, 0);
}

/* The setting is a time such as "1m30s", which is read as a moment that long before 0. */
static void wait_for_client(dk_ryuk *self, const char *setting, uint64_t ms)
{
    const char *text = variable(self, setting);
    int64_t ago;
    if (*text && dk_moment_parse(&ago, text, 0) && ago <= 0)
        ms = (uint64_t)(-ago / (DK_SECOND / 1000));
    dk_clock_after(&self->container->core->clock, &self->wait, ms, reap, self);
}

bool dk_ryuk_filter_parse(dk_filters *filters, const char *line, rc_error *error)
{
    char *target = rc_format("/?%s", line);
    cJSON *json = cJSON_CreateObject();
    rc_request request;
    rc_request_init(&request, "GET", target);
    RC_EACH (i, const rc_pair *, pair, &request.query) {
        cJSON *values = cJSON_GetObjectItemCaseSensitive(json, pair->name);
        rc_json_add_text(values ? values : cJSON_AddArrayToObject(json, pair->name), NULL,
                         pair->value);
    }
    char *text = rc_json_print(json, false);
    const bool good = json->child ? dk_filters_parse(filters, text, " label name ", error)
                                  : rc_fail(error, "it is empty");
    free(text);
    cJSON_Delete(json);
    rc_request_free(&request);
    free(target);
    return good;
}

static void free_filter(void *item)
{
    dk_filters_free(&((filter *)item)->terms);
    free(item);
}

static void add_filter(dk_ryuk *self, const char *line, uint64_t seq)
{
    filter read = {.seq = seq};
    rc_error error;
    if (rc_map_get(&self->lines, line))
        return;
    self->line_bytes += strlen(line);
    if (self->line_bytes > FILTER_BYTES_MAX) {
        rc_ledger_error(self->container->core->ledger,
                        "the Ryuk in %s was sent more than 1 MiB of filters",
                        self->container->name);
        return;
    }
    rc_map_put(&self->lines, line, self);
    if (dk_ryuk_filter_parse(&read.terms, line, &error))
        rc_vec_push(&self->filters, memcpy(rc_alloc(sizeof read), &read, sizeof read));
    else
        note(self, RC_NOTE_RYUK_IGNORES, error.text);
}

static void free_lease(lease *self)
{
    rc_list_remove(&self->link);
    rc_buf_free(&self->input);
    free(self);
}

static void end_lease(void *arg)
{
    dk_ryuk *ryuk = ((lease *)arg)->ryuk;
    free_lease(arg);
    if (rc_list_empty(&ryuk->leases)) {
        note(ryuk, RC_NOTE_RYUK_ALONE, NULL);
        wait_for_client(ryuk, "RYUK_RECONNECTION_TIMEOUT", RECONNECTION_MS);
    }
}

/* Every line but an empty one gets its ACK, whether or not it is a filter. */
static void advance(void *arg)
{
    lease *self = arg;
    rc_buf line = DK_TEXT;
    size_t at = 0;
    for (size_t used; (used = rc_frame_read(&line, "line", rc_buf_text(&self->input) + at,
                                            self->input.length - at)) &&
                      used <= LONGEST_LINE;
         at += used, rc_buf_clear(&line)) {
        if (line.length == 0)
            continue;
        add_filter(self->ryuk, rc_buf_text(&line), rc_conn_get_label(self->conn)->first_seq);
        rc_conn_write(self->conn, "ACK\n", strlen("ACK\n"));
    }
    rc_buf_free(&line);
    rc_buf_consume(&self->input, at);
    if (self->input_ended || self->input.length > LONGEST_LINE) {
        rc_conn_disown(self->conn);
        end_lease(self);
    } else {
        rc_conn_want_input(self->conn, !rc_conn_congested(self->conn));
    }
}

static void on_input(void *arg, const char *data, size_t length)
{
    rc_buf_add(&((lease *)arg)->input, data, length);
    advance(arg);
}

/* The last line needs no ending. */
static void on_input_end(void *arg)
{
    ((lease *)arg)->input_ended = true;
    on_input(arg, "\n", 1);
}

static void begin_lease(void *state, rc_conn *conn)
{
    static const rc_conn_owner owner = {
        {.input = on_input, .input_end = on_input_end, .drained = advance}, .closed = end_lease};
    dk_ryuk *ryuk = state;
    lease *self = rc_alloc(sizeof *self);
    *self = (lease){.ryuk = ryuk, .conn = conn, .input = DK_TEXT};
    rc_list_append(&ryuk->leases, &self->link);
    rc_timer_cancel(&ryuk->wait);
    /* It is meant to be held until the program exits. */
    rc_conn_get_label(conn)->exempt = true;
    rc_conn_own(conn, &owner, self);
}

static void *borrow(const rc_service_site *site)
{
    return ((dk_container *)site->context)->ryuk;
}

/* The state is the container's to free, since it waits before any client has come. */
static void give_back(void *state)
{
    (void)state;
}

const rc_service dk_ryuk_service = {.open = borrow, .close = give_back, .connect = begin_lease};

void dk_ryuk_start(dk_container *container)
{
    if (container->from_world || !cJSON_IsTrue(dk_main_setting(container, "ryuk")))
        return;
    dk_ryuk *self = container->ryuk = rc_alloc(sizeof *self);
    self->container = container;
    rc_list_init(&self->leases);
    wait_for_client(self, "RYUK_CONNECTION_TIMEOUT", FIRST_CLIENT_MS);
}

void dk_ryuk_free(dk_ryuk *ryuk)
{
    if (!ryuk)
        return;
    RC_LIST_EACH_SAFE (lease, each, next, &ryuk->leases, link) {
        rc_conn_disown(each->conn);
        free_lease(each);
    }
    rc_timer_cancel(&ryuk->wait);
    rc_vec_free(&ryuk->filters, free_filter);
    rc_map_free(&ryuk->lines, NULL);
    free(ryuk);
}

bool dk_ryuk_listens(const dk_ryuk *ryuk, int port)
{
    const char *given = ryuk ? variable(ryuk, "RYUK_PORT") : "";
    return ryuk && port == (*given ? strtol(given, NULL, 10) : DEFAULT_PORT);
}

void dk_ryuk_interrupt(dk_ryuk *ryuk)
{
    if (rc_list_empty(&ryuk->leases))
        dk_clock_after(&ryuk->container->core->clock, &ryuk->wait, 0, reap, ryuk);
}

static dk_ryuk *first_waiting(const dk_containers *containers)
{
    RC_LIST_EACH (const dk_container, each, &containers->list, link) {
        if (each->ryuk && each->state == DK_RUNNING && rc_list_empty(&each->ryuk->leases))
            return each->ryuk;
    }
    return NULL;
}

/* A reaping changes the list, so each search starts afresh. */
void dk_ryuks_expire(dk_containers *containers)
{
    for (dk_ryuk *ryuk; (ryuk = first_waiting(containers));)
        reap(ryuk);
}
