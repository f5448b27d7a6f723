#include "docker/build/shape.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "docker/common/core.h"

#define PORTS_MAX 4096

static const char *past_word(const char *text)
{
    text += strcspn(text, " \t");
    return text + strspn(text, " \t");
}

cJSON *dk_shape_words(dk_shape *shape, const dk_instruction *instruction, const char *text,
                      bool split, rc_error *error)
{
    shape->scope.env = dk_get(shape->config, "Env");
    return dk_words(&shape->scope, text, instruction->escape, split, error);
}

cJSON *dk_shape_command(const dk_shape *shape, const char *arguments)
{
    cJSON *command = dk_exec_form(arguments);
    if (command)
        return command;
    const cJSON *shell = dk_get(shape->config, "Shell");
    command = shell ? cJSON_Duplicate(shell, true)
                    : cJSON_CreateStringArray((const char *const[]){"/bin/sh", "-c"}, 2);
    rc_json_add_text(command, NULL, arguments);
    return command;
}

static cJSON *member(cJSON *config, const char *key, cJSON *(*make)(void))
{
    if (!dk_get(config, key))
        dk_set(config, key, make());
    return dk_get(config, key);
}

static bool set_pair(cJSON *config, dk_keyword keyword, const char *pair, rc_error *error)
{
    const size_t length = strcspn(pair, "=");
    if (length == 0 || !pair[length])
        return rc_fail(error, "\"%.80s\" must be of the form name=value", pair);
    if (keyword == DK_DO_ENV) {
        dk_env_set(member(config, "Env", cJSON_CreateArray), pair);
        return true;
    }
    char *name = rc_strndup(pair, length);
    rc_json_set(member(config, "Labels", cJSON_CreateObject), name,
                cJSON_CreateString(pair + length + 1));
    free(name);
    return true;
}

static bool expose(dk_shape *shape, const char *word, rc_error *error)
{
    const size_t length = strcspn(word, "/");
    const char *protocol = word[length] ? word + length + 1 : "tcp";
    char *range = rc_strndup(word, length);
    const char *colon = strrchr(range, ':');
    int first = 0;
    int last = 0;
    bool good = rc_port_range_parse(&first, &last, colon ? colon + 1 : range) && length > 0;
    free(range);
    cJSON *ports = member(shape->config, "ExposedPorts", cJSON_CreateObject);
    if (good && cJSON_GetArraySize(ports) + last - first >= PORTS_MAX)
        return rc_fail(error, "reapcheck exposes at most %d ports of one image", PORTS_MAX);
    for (int number = first; good && number <= last; number++) {
        char *key = rc_format("%d/%s", number, protocol);
        for (char *letter = key; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        rc_port_key port;
        good = rc_port_parse(&port, key);
        if (good)
            rc_json_set(ports, key, cJSON_CreateObject());
        free(key);
    }
    return good || rc_fail(error, "Invalid containerPort: %.80s", word);
}

/* A variable may hold several. */
static bool expose_all(dk_shape *shape, const char *text, rc_error *error)
{
    char *words = rc_strdup(text);
    char *rest;
    bool good = true;
    for (char *word = strtok_r(words, " \t", &rest); good && word;
         word = strtok_r(NULL, " \t", &rest))
        good = expose(shape, word, error);
    free(words);
    return good;
}

static void set_folder(cJSON *config, const char *path)
{
    char *joined = rc_format("%s/%s", *path == '/' ? "" : dk_string(config, "WorkingDir"), path);
    char *clean = rc_path_clean(joined);
    dk_set(config, "WorkingDir", cJSON_CreateString(clean));
    free(clean);
    free(joined);
}

static bool add_volume(cJSON *config, const char *path, rc_error *error)
{
    char *absolute = rc_format("%s%s", *path == '/' ? "" : "/", path);
    const bool good = rc_mount_target_valid(absolute);
    if (good)
        rc_json_set(member(config, "Volumes", cJSON_CreateObject), absolute, cJSON_CreateObject());
    free(absolute);
    return good || rc_fail(error, "VOLUME cannot be \"%.80s\"", path);
}

static bool apply_word(dk_shape *shape, dk_keyword keyword, const char *word, rc_error *error)
{
    switch (keyword) {
    case DK_DO_EXPOSE:
        return expose_all(shape, word, error);
    case DK_DO_VOLUME:
        return add_volume(shape->config, word, error);
    case DK_DO_WORKDIR:
        set_folder(shape->config, word);
        return true;
    case DK_DO_USER:
        dk_set(shape->config, "User", cJSON_CreateString(word));
        return true;
    case DK_DO_STOPSIGNAL:
        dk_set(shape->config, "StopSignal", cJSON_CreateString(word));
        return rc_signal_parse(word) || rc_fail(error, "Invalid signal: %.80s", word);
    default:
        return set_pair(shape->config, keyword, word, error);
    }
}

static bool apply_words(dk_shape *shape, const dk_instruction *instruction, const char *text,
                        bool split, rc_error *error)
{
    cJSON *words = dk_shape_words(shape, instruction, text, split, error);
    bool good = words != NULL;
    RC_JSON_EACH (word, words)
        good = good && apply_word(shape, instruction->keyword, word->valuestring, error);
    cJSON_Delete(words);
    return good;
}

/* NAME=value..., or the older NAME value. */
static bool apply_pairs(dk_shape *shape, const dk_instruction *instruction, rc_error *error)
{
    const char *text = instruction->arguments;
    const size_t length = strcspn(text, " \t=");
    if (text[length] == '=' || *text == '"')
        return apply_words(shape, instruction, text, true, error);
    char *pair = rc_format("%.*s=%s", (int)length, text, past_word(text));
    const bool good = apply_words(shape, instruction, pair, false, error);
    free(pair);
    return good;
}

static bool apply_volumes(dk_shape *shape, const dk_instruction *instruction, rc_error *error)
{
    cJSON *paths = dk_exec_form(instruction->arguments);
    bool good = paths || apply_words(shape, instruction, instruction->arguments, true, error);
    RC_JSON_EACH (path, paths)
        good = good && apply_words(shape, instruction, path->valuestring, false, error);
    cJSON_Delete(paths);
    return good;
}

/* No check is ever run, so a time that cannot be read here is left out. */
static void read_health_flags(cJSON *check, const dk_instruction *instruction)
{
    static const char *const flags[][2] = {{"--interval=", "Interval"},
                                           {"--timeout=", "Timeout"},
                                           {"--start-period=", "StartPeriod"},
                                           {"--start-interval=", "StartInterval"},
                                           {"--retries=", "Retries"}};
    for (const char *at = instruction->flags; at < instruction->arguments && *at == '-';
         at = past_word(at)) {
        for (size_t i = 0; i < RC_COUNT(flags); i++) {
            if (!rc_starts_with(at, flags[i][0]))
                continue;
            const char *start = at + strlen(flags[i][0]);
            char *value = rc_strndup(start, strcspn(start, " \t"));
            uint64_t number;
            if (rc_parse_number(&number, value, INT32_MAX))
                dk_set(check, flags[i][1], cJSON_CreateNumber((double)number));
            else if (rc_parse_duration(&number, value))
                dk_set(check, flags[i][1], cJSON_CreateNumber((double)number * 1e6));
            free(value);
        }
    }
}

static bool apply_health_check(dk_shape *shape, const dk_instruction *instruction, rc_error *error)
{
    const char *text = instruction->arguments;
    const char *command = past_word(text);
    const bool none = strcasecmp(text, "NONE") == 0;
    if (!none && (strcspn(text, " \t") != 3 || strncasecmp(text, "CMD", 3) != 0 || !*command))
        return rc_fail(error, "HEALTHCHECK takes NONE, or CMD and a command");
    cJSON *check = cJSON_CreateObject();
    cJSON *test = cJSON_AddArrayToObject(check, "Test");
    cJSON *words = dk_exec_form(command);
    const char *method = words ? "CMD" : "CMD-SHELL";
    rc_json_add_text(test, NULL, none ? "NONE" : method);
    rc_json_add_text(test, NULL, none || words ? NULL : command);
    RC_JSON_EACH (word, words)
        rc_json_add_text(test, NULL, word->valuestring);
    cJSON_Delete(words);
    read_health_flags(check, instruction);
    dk_set(shape->config, "Healthcheck", check);
    return true;
}

static bool apply_shell(dk_shape *shape, const char *text, rc_error *error)
{
    cJSON *shell = dk_exec_form(text);
    if (shell)
        dk_set(shape->config, "Shell", shell);
    return (shell && shell->child) || rc_fail(error, "SHELL requires its arguments in JSON form");
}

bool dk_shape_apply(dk_shape *shape, const dk_instruction *instruction, rc_error *error)
{
    const char *text = instruction->arguments;
    switch (instruction->keyword) {
    case DK_DO_CMD:
        shape->has_command = true;
        dk_set(shape->config, "Cmd", dk_shape_command(shape, text));
        return true;
    case DK_DO_ENTRYPOINT:
        dk_set(shape->config, "Entrypoint", dk_shape_command(shape, text));
        if (!shape->has_command)
            cJSON_DeleteItemFromObject(shape->config, "Cmd");
        return true;
    case DK_DO_ENV:
    case DK_DO_LABEL:
        return apply_pairs(shape, instruction, error);
    case DK_DO_EXPOSE:
        return apply_words(shape, instruction, text, true, error);
    case DK_DO_STOPSIGNAL:
    case DK_DO_USER:
    case DK_DO_WORKDIR:
        return apply_words(shape, instruction, text, false, error);
    case DK_DO_VOLUME:
        return apply_volumes(shape, instruction, error);
    case DK_DO_HEALTHCHECK:
        return apply_health_check(shape, instruction, error);
    case DK_DO_SHELL:
        return apply_shell(shape, text, error);
    case DK_DO_ONBUILD:
        rc_json_add_text(member(shape->config, "OnBuild", cJSON_CreateArray), NULL, text);
        return true;
    default:
        return true;
    }
}
