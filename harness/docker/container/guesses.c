/* Tells the ledger what the fake makes up about the inside of a container, and when the program
 * comes to depend on it. Each guess comes with a world that gives its other answer, or where there
 * is no such answer, one for the user to fill in. */
#include <ctype.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "docker/container/internal.h"

/* This many inspects of a container that does not change are a wait. */
#define POLLS_IN_A_WAIT 3
#define LONGEST_COMMAND 60
#define SHOWN_BYTES 5

static const char *image_of(const dk_container *container)
{
    const rc_vec *tags = &container->image->tags;
    return tags->count > 0 ? tags->items[0] : "*";
}

/* Enough of a command, which may be a whole script, to know it by. */
static char *start_of(const char *command)
{
    const size_t line = strcspn(command, "\n");
    const int length = line < LONGEST_COMMAND ? (int)line : LONGEST_COMMAND;
    return rc_format("%.*s%s", length, command, command[length] ? "..." : "");
}

/* Takes the world over. */
static void record(const dk_container *container, rc_guess guess, rc_buf *world)
{
    guess.container = container->id;
    guess.subject = container->name;
    guess.world = world->data;
    rc_ledger_guess(container->core->ledger, guess);
    rc_buf_free(world);
}

/* Adds a glob that fits this text alone. */
static void put_glob(rc_buf *glob, const char *text)
{
    for (; *text; text++) {
        rc_buf_puts(glob, strchr("*?[\\", *text) ? "\\" : "");
        rc_buf_add(glob, text, 1);
    }
}

/* A world with one entry, which fits this command in this image and has `answer` besides. */
static rc_buf command_world(const char *list, const dk_container *container, const cJSON *argv,
                            const char *answer)
{
    rc_buf world = DK_TEXT;
    rc_buf glob = DK_TEXT;
    dk_put(&world, "{'format':1,%q:[{'image':%q,", list, image_of(container));
    for (const cJSON *word = argv; word; word = word->next) {
        rc_buf_clear(&glob);
        put_glob(&glob, word->valuestring);
        dk_put(&world, word == argv ? "'argv':[%q" : ",%q", rc_buf_text(&glob));
    }
    dk_put(&world, argv ? "]," : "");
    dk_put(&world, answer);
    dk_put(&world, "}]}");
    rc_buf_free(&glob);
    return world;
}

/* A world with the image's entry as it stands, and `value`, which is taken over, at `key`. */
static rc_buf image_world(const dk_container *container, const char *key, cJSON *value)
{
    const cJSON *spec = container->image->spec;
    cJSON *entry = spec ? cJSON_Duplicate(spec, true) : cJSON_CreateObject();
    cJSON *patch = cJSON_CreateObject();
    rc_buf world = DK_TEXT;
    rc_json_add_text(patch, "name", image_of(container));
    cJSON_AddItemToObject(patch, key, value);
    entry = rc_json_merge_patch(entry, patch);
    dk_put(&world, "{'format':1,'images':[%j]}", entry);
    cJSON_Delete(patch);
    cJSON_Delete(entry);
    return world;
}

/* The container's own command, or NULL if it runs its image's. */
static const cJSON *own_command(const dk_container *container)
{
    const bool same = cJSON_Compare(dk_get(container->config, "Cmd"),
                                    dk_get(container->image->config, "Cmd"), true) &&
                      cJSON_GetArraySize(dk_get(container->config, "Entrypoint")) ==
                          cJSON_GetArraySize(dk_get(container->image->config, "Entrypoint"));
    return same ? NULL : container->command;
}

static void guess_main(const dk_container *container, rc_stake stake, rc_reason_code waiting,
                       bool waits)
{
    rc_buf world = command_world("processes", container, own_command(container), "'exit':0");
    record(container,
           (rc_guess){RC_GUESS_MAIN_RUNS_ON, stake, .detail = container->unknown,
                      .waiting = waiting, .waiting_seq = waits},
           &world);
}

void dk_guess_main(void *arg, const char *command)
{
    dk_container *container = arg;
    const bool attached = !rc_list_empty(&container->console.viewers);
    const bool watched = attached || !rc_list_empty(&container->core->subscribers);
    dk_guess_forget_main(container);
    container->unknown =
        own_command(container) ? start_of(command) : rc_strdup(image_of(container));
    container->store->unknown_count++;
    guess_main(container, watched || container->auto_remove ? RC_STAKE_ANY : RC_STAKE_STUCK,
               RC_REASON_WAITS_FOR_EXIT, attached);
}

void dk_guess_forget_main(dk_container *container)
{
    if (container->unknown)
        container->store->unknown_count--;
    free(container->unknown);
    container->unknown = NULL;
    container->polls = 0;
}

void dk_guess_exec(const dk_container *container, const cJSON *argv, const char *command)
{
    char *shown = start_of(command);
    rc_buf world = command_world("execs", container, argv, "'exit':0,'stdout':''");
    record(container,
           (rc_guess){RC_GUESS_EXEC_SUCCEEDS, RC_STAKE_ANY, .detail = shown,
                      .waiting = RC_REASON_WAITS_FOR_EXEC, .waiting_seq = 1},
           &world);
    free(shown);
}

/* Before an upload, a client asks for the path only to learn what it is. */
void dk_guess_path(const dk_container *container, const rc_call *call, const char *path)
{
    const bool fetches = rc_call_type_of(call) == RC_CALL_CONTAINER_DOWNLOAD;
    cJSON *files = cJSON_CreateObject();
    cJSON_AddStringToObject(files, path, "");
    rc_buf world = image_world(container, "files", files);
    record(container,
           (rc_guess){RC_GUESS_PATH_ABSENT, fetches ? RC_STAKE_ANY : RC_STAKE_STUCK, .detail = path,
                      .waiting = RC_REASON_WAITS_FOR_PATH, .waiting_seq = 1},
           &world);
}

static void guess_image(const dk_container *container, rc_guess_code code, rc_stake stake)
{
    if (container->image->spec || container->image->common || container->from_world)
        return;
    cJSON *volumes = cJSON_CreateArray();
    RC_JSON_EACH (volume, dk_get(container->image->config, "Volumes"))
        rc_json_add_text(volumes, NULL, volume->string);
    rc_buf world = image_world(container, "volumes", volumes);
    record(container, (rc_guess){code, stake, .detail = image_of(container)}, &world);
}

void dk_guess_volumes(const dk_container *container)
{
    guess_image(container, RC_GUESS_NO_VOLUME, RC_STAKE_PASS);
}

void dk_guess_port(const dk_container *container, int port, bool described)
{
    if (container->unknown)
        guess_main(container, RC_STAKE_ANY, RC_REASON_WAITS_FOR_EXIT, false);
    if (described)
        return;
    rc_buf world = DK_TEXT;
    dk_put(&world, "{'format':1,'ports':[{'image':%q,'port':%d,'http':200}]}", image_of(container),
           port);
    record(container,
           (rc_guess){RC_GUESS_PORT_SILENT, RC_STAKE_ANY, .number = (uint64_t)port,
                      .waiting = RC_REASON_WAITS_FOR_PORT, .waiting_seq = 1},
           &world);
}

/* The world is the port's entry with `reply`, which is taken over, at the end of one list. */
static void guess_reply(const rc_service_site *site, rc_guess_code code, const char *shown,
                        const char *list, cJSON *reply)
{
    cJSON *entry = cJSON_Duplicate(site->entry, true);
    cJSON *replies = cJSON_GetObjectItemCaseSensitive(entry, list);
    rc_buf world = DK_TEXT;
    cJSON_AddItemToArray(replies ? replies : cJSON_AddArrayToObject(entry, list), reply);
    dk_put(&world, "{'format':1,'ports':[%j]}", entry);
    record(site->context,
           (rc_guess){code, RC_STAKE_ANY, .detail = shown, .number = (uint64_t)site->port,
                      .waiting = RC_REASON_WAITS_FOR_REPLY, .waiting_seq = 1},
           &world);
    cJSON_Delete(entry);
}

void dk_guess_request(const rc_service_site *site, const rc_request *request)
{
    cJSON *reply = cJSON_CreateObject();
    rc_buf glob = DK_TEXT;
    char *shown = rc_format("%s %.*s", request->method, LONGEST_COMMAND, request->path);
    put_glob(&glob, request->path);
    rc_json_add_text(reply, "method", request->method);
    rc_json_add_text(reply, "path", rc_buf_text(&glob));
    cJSON_AddNumberToObject(reply, "status", 200);
    guess_reply(site, RC_GUESS_REQUEST_NOT_FOUND, shown, "http", reply);
    rc_buf_free(&glob);
    free(shown);
}

/* Only a message's first word is kept, or its first bytes: a password may follow. */
void dk_guess_turn(const rc_service_site *site, const char *data, size_t length)
{
    cJSON *turn = cJSON_CreateObject();
    rc_buf shown = DK_TEXT;
    size_t word = 0;
    while (word < length && word < LONGEST_COMMAND && isgraph((unsigned char)data[word]))
        word++;
    if (word > 1) {
        rc_buf_add(&shown, data, word);
        rc_json_add_text(turn, "prefix", shown.data);
    } else {
        for (size_t i = 0; i < length && i < SHOWN_BYTES; i++)
            rc_buf_printf(&shown, "%02x", (unsigned char)data[i]);
        rc_json_add_text(cJSON_AddObjectToObject(turn, "prefix"), "hex", rc_buf_text(&shown));
    }
    cJSON_AddStringToObject(turn, "say", "");
    guess_reply(site, RC_GUESS_TURN_UNANSWERED, rc_buf_text(&shown), "turns", turn);
    rc_buf_free(&shown);
}

/* A stop ends in KILL whether or not its signal is heeded, so only a kill depends on that. */
static void guess_signal(const dk_container *container, int signal)
{
    if (!container->process || dk_process_understood(container->process) || signal == SIGKILL ||
        !signal || dk_main_setting(container, "ignores_signals") ||
        !dk_container_ends_on(container, signal))
        return;
    const cJSON *argv = own_command(container);
    rc_buf world = command_world("processes", container, argv, "'ignores_signals':true");
    record(container,
           (rc_guess){RC_GUESS_ENDS_ON_SIGNAL, RC_STAKE_ANY,
                      .detail = argv ? argv->valuestring : image_of(container),
                      .number = (uint64_t)signal},
           &world);
}

void dk_guess_before_call(dk_container *container, const rc_call *call)
{
    const rc_call_type type = rc_call_type_of(call);
    if (type == RC_CALL_CONTAINER_KILL)
        guess_signal(container, rc_signal_parse(dk_param(call, "signal")));
    if (!container->unknown)
        return;
    switch (type) {
    case RC_CALL_CONTAINER_WAIT:
        guess_main(container, RC_STAKE_ANY, RC_REASON_WAITS_FOR_EXIT, true);
        break;
    case RC_CALL_CONTAINER_ATTACH:
    case RC_CALL_CONTAINER_LOGS:
        guess_main(container, RC_STAKE_ANY, RC_REASON_WAITS_FOR_OUTPUT, true);
        break;
    case RC_CALL_CONTAINER_INSPECT:
        container->polls++;
        guess_main(container, RC_STAKE_ANY, RC_REASON_WAITS_FOR_STATE,
                   container->polls >= POLLS_IN_A_WAIT);
        if (container->polls == POLLS_IN_A_WAIT && !dk_get(container->config, "Healthcheck"))
            guess_image(container, RC_GUESS_NO_HEALTH_CHECK, RC_STAKE_STUCK);
        break;
    /* These come to the same whether or not it still runs. */
    case RC_CALL_CONTAINER_STOP:
    case RC_CALL_CONTAINER_RENAME:
    case RC_CALL_CONTAINER_STAT:
    case RC_CALL_CONTAINER_DOWNLOAD:
    case RC_CALL_CONTAINER_ARCHIVE:
        break;
    default:
        if (type != RC_CALL_CONTAINER_DELETE || !dk_param_flag(call, "force"))
            guess_main(container, RC_STAKE_ANY, RC_REASON_WAITS_FOR_EXIT, false);
    }
}

void dk_guess_before_survey(const dk_containers *containers, const rc_call *call)
{
    static const rc_call_type surveys[] = {RC_CALL_CONTAINER_LIST,  RC_CALL_CONTAINER_PRUNE,
                                           RC_CALL_NETWORK_DELETE,  RC_CALL_NETWORK_PRUNE,
                                           RC_CALL_NETWORK_INSPECT, RC_CALL_SYSTEM_EVENTS};
    for (size_t i = 0; i < RC_COUNT(surveys) && containers->unknown_count > 0; i++) {
        if (rc_call_type_of(call) == surveys[i])
            rc_ledger_rely_on(containers->core->ledger, RC_GUESS_MAIN_RUNS_ON);
    }
}
