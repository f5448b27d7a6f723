/* reapcheck list */
#include <string.h>

#include "base/text.h"
#include "cli/cli.h"
#include "scenario/common_images.h"
#include "scenario/rule.h"

static int list_calls(const rc_args *args)
{
    (void)args;
    for (rc_call_type type = 0; type < RC_CALL_TYPE_COUNT; type++) {
        const rc_call_info *info = &rc_calls[type];
        const bool is_caido = rc_call_is(type, RC_CAIDO);
        const char *route = *info->route ? info->route : "any other request";
        if (is_caido && type != RC_CALL_CAIDO_OTHER)
            route = type == RC_CALL_CAIDO_HEALTH ? "GET /health" : "POST /graphql";
        if (rc_call_is(type, RC_PORT))
            route = type == RC_CALL_PORT_CONNECT ? "a connection to a container's port"
                                                 : "an HTTP request on it";
        printf("%-22s %s", info->name, route);
        if (*info->keys)
            printf("  [");
        for (const char *c = info->keys; *c; c++) {
            if (*c != '?')
                putchar(*c);
        }
        printf("%s%s\n", *info->keys ? "]" : "",
               !rc_call_is(type, RC_RELAY_ONLY) ? ""
               : is_caido                       ? "  (501)"
                                                : "  (501 without --engine)");
    }
    return RC_EXIT_PASSED;
}

static int list_steps(const rc_args *args)
{
    (void)args;
#define X(id, word, arguments, about) printf("%-39s %s\n", word " " arguments, about);
    RC_STEP_TYPES(X)
#undef X
    return RC_EXIT_PASSED;
}

static int list_scenarios(const rc_args *args)
{
    rc_vec scenarios = {0};
    rc_error error;
    bool is_group;
    const bool good = rc_catalogue_find(&scenarios, &is_group, NULL, args->catalogue, &error);
    RC_EACH (i, const rc_scenario *, scenario, &scenarios) {
        rc_buf line = RC_BUF(8 * RC_MIB);
        rc_put_printable(&line, scenario->name);
        rc_buf_printf(&line, "%*s %-7s ", line.length < 44 ? (int)(44 - line.length) : 0, "",
                      scenario->subject == RC_DRIVER_REQUIRED ? "driver"
                      : rc_scenario_needs_caido(scenario)     ? "caido"
                                                              : "any");
        rc_put_printable(&line, scenario->about ? scenario->about : "");
        puts(rc_buf_text(&line));
        rc_buf_free(&line);
    }
    rc_vec_free(&scenarios, rc_scenario_free);
    return good ? RC_EXIT_PASSED : rc_complain("%s", error.text);
}

static void put_words(const char *lead, const cJSON *words)
{
    RC_JSON_EACH (word, words)
        printf("%s %s", word == words->child ? lead : "", word->valuestring);
}

static int list_images(const rc_args *args)
{
    (void)args;
    cJSON *world;
    for (size_t i = 0; (world = rc_common_world_at(i)); i++) {
        RC_JSON_EACH (entry, rc_json_get(world, "images")) {
            printf("%-30s", rc_json_string(entry, "name", ""));
            put_words("", rc_json_get(entry, "command"));
            put_words("  ports", rc_json_get(entry, "ports"));
            put_words("  volumes", rc_json_get(entry, "volumes"));
            putchar('\n');
        }
        cJSON_Delete(world);
    }
    return RC_EXIT_PASSED;
}

const char *const rc_list_topics[] = {"calls", "steps", "scenarios", "images", NULL};

int rc_command_list(rc_args *args)
{
    static int (*const listers[])(const rc_args *) = {list_calls, list_steps, list_scenarios,
                                                      list_images};
    if (args->operands.count != 1)
        return rc_complain("say what to list: calls, steps, scenarios or images");
    const char *topic = args->operands.items[0];
    for (size_t i = 0; i < RC_COUNT(listers); i++) {
        if (strcmp(topic, rc_list_topics[i]) == 0)
            return listers[i](args);
    }
    return rc_complain("cannot list \"%s\"; did you mean \"%s\"?", topic,
                       rc_nearest(topic, rc_list_topics));
}
