#include "caido/instance.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/random.h>
#include <time.h>

#define UUID_SIZE 37
#define TOKEN_LIFE ((time_t)7 * 24 * 60 * 60)

struct rc_caido {
    rc_ledger *ledger;
    char token[UUID_SIZE]; /* empty until the first login; every guest gets the same */
    cJSON *projects;
    const cJSON *current; /* one of the projects, or NULL */
};

rc_caido *rc_caido_new(rc_ledger *ledger)
{
    rc_caido *caido = rc_alloc(sizeof *caido);
    caido->ledger = ledger;
    caido->projects = cJSON_CreateArray();
    return caido;
}

void rc_caido_free(void *caido)
{
    if (caido)
        cJSON_Delete(((rc_caido *)caido)->projects);
    free(caido);
}

static void make_uuid(char uuid[UUID_SIZE])
{
    uint16_t part[8] = {0};
    if (getrandom(part, sizeof part, GRND_NONBLOCK) != (ssize_t)sizeof part) {
        uint64_t now = rc_now_us();
        memcpy(part, &now, sizeof now);
    }
    snprintf(uuid, UUID_SIZE, "%04x%04x-%04x-4%03x-8%03x-%04x%04x%04x", part[0], part[1], part[2],
             part[3] & 0xfffU, part[4] & 0xfffU, part[5], part[6], part[7]);
}

static void add_time(cJSON *object, const char *key, time_t when)
{
    struct tm utc;
    char text[32] = "";
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&when, &utc));
    cJSON_AddStringToObject(object, key, text);
}

static cJSON *typed(const char *type)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddStringToObject(object, "__typename", type);
    return object;
}

/* A payload with one field set. The others read as null. */
static cJSON *payload(const char *type, const char *key, cJSON *value)
{
    cJSON *object = typed(type);
    rc_json_set(object, key, value);
    return object;
}

/* `detail` is NULL for an error that has only a code. */
static cJSON *user_error(const char *type, const char *code, const char *key, const char *detail)
{
    cJSON *error = typed(type);
    cJSON_AddStringToObject(error, "code", code);
    rc_json_add_text(error, key, detail);
    return error;
}

static cJSON *find_project(const rc_caido *caido, const char *key, const char *value)
{
    cJSON *project;
    cJSON_ArrayForEach (project, caido->projects)
        if (strcmp(rc_json_string(project, key, ""), value) == 0)
            return project;
    return NULL;
}

static cJSON *login_as_guest(rc_caido *caido)
{
    if (!caido->token[0]) {
        make_uuid(caido->token);
        if (caido->ledger)
            rc_ledger_secret(caido->ledger, caido->token);
    }
    cJSON *token = typed("AuthenticationToken");
    cJSON_AddStringToObject(token, "accessToken", caido->token);
    add_time(token, "expiresAt", time(NULL) + TOKEN_LIFE);
    cJSON_AddArrayToObject(token, "scopes");
    return payload("GuestAuthenticationPayload", "token", token);
}

/* A reference will do: only a query lists projects, and a query changes none. */
static cJSON *list_projects(rc_caido *caido)
{
    return cJSON_CreateArrayReference(caido->projects->child);
}

static cJSON *current_project(rc_caido *caido)
{
    if (!caido->current)
        return cJSON_CreateNull();
    cJSON *current = payload("CurrentProject", "project", cJSON_Duplicate(caido->current, true));
    cJSON_AddFalseToObject(current, "readOnly");
    return current;
}

static cJSON *viewer(rc_caido *caido)
{
    (void)caido;
    return payload("GuestUser", "id", cJSON_CreateString("guest"));
}

static cJSON *new_project(const char *name, bool temporary)
{
    char id[UUID_SIZE];
    make_uuid(id);
    time_t now = time(NULL);
    cJSON *project = typed("Project");
    cJSON_AddStringToObject(project, "id", id);
    rc_json_add_text(project, "name", name);
    rc_json_add_format(project, "path", "/caido/projects/%s", id);
    cJSON_AddStringToObject(project, "status", "READY");
    cJSON_AddBoolToObject(project, "temporary", temporary);
    add_time(project, "createdAt", now);
    add_time(project, "updatedAt", now);
    cJSON_AddStringToObject(project, "version", RC_CAIDO_VERSION);
    cJSON_AddNumberToObject(project, "size", 0);
    cJSON_AddFalseToObject(project, "readOnly");
    return project;
}

static cJSON *creation_error(const rc_caido *caido, const char *name)
{
    if (strlen(name) > RC_CAIDO_MAX_NAME)
        return user_error("OtherUserError", "NAME_TOO_LONG", NULL, NULL);
    if (find_project(caido, "name", name))
        return user_error("NameTakenUserError", "NAME_TAKEN", "name", name);
    if (cJSON_GetArraySize(caido->projects) >= RC_CAIDO_MAX_PROJECTS)
        return user_error("OtherUserError", "TOO_MANY_PROJECTS", NULL, NULL);
    return NULL;
}

static cJSON *create_project(rc_caido *caido, const cJSON *arguments, rc_error *error)
{
    const cJSON *input = rc_json_get(arguments, "input");
    const char *name = rc_json_string(input, "name", NULL);
    const cJSON *temporary = rc_json_get(input, "temporary");
    if (!name || !cJSON_IsBool(temporary) || cJSON_GetArraySize(input) != 2) {
        rc_fail(error, "Argument \"input\" must be {name: String!, temporary: Boolean!}");
        return NULL;
    }
    cJSON *refusal = creation_error(caido, name);
    if (refusal)
        return payload("CreateProjectPayload", "error", refusal);
    cJSON *project = new_project(name, cJSON_IsTrue(temporary));
    cJSON_AddItemToArray(caido->projects, project);
    return payload("CreateProjectPayload", "project", cJSON_Duplicate(project, true));
}

/* The project that the argument "id" names. Without one, `*refusal` is the field's result. */
static cJSON *project_argument(cJSON **refusal, const rc_caido *caido, const char *payload_type,
                               const cJSON *arguments, rc_error *error)
{
    const cJSON *given = rc_json_get(arguments, "id");
    *refusal = NULL;
    if (!cJSON_IsString(given) && !cJSON_IsNumber(given)) {
        rc_fail(error, "Argument \"id\" must be an ID");
        return NULL;
    }
    char *id = cJSON_IsString(given) ? rc_format("%.*s", RC_CAIDO_MAX_NAME, given->valuestring)
                                     : rc_format("%d", given->valueint);
    cJSON *project = find_project(caido, "id", id);
    if (!project)
        *refusal = payload(payload_type, "error",
                           user_error("UnknownIdUserError", "UNKNOWN_ID", "id", id));
    free(id);
    return project;
}

static cJSON *select_project(rc_caido *caido, const cJSON *arguments, rc_error *error)
{
    const char *type = "SelectProjectPayload";
    cJSON *refusal;
    const cJSON *project = project_argument(&refusal, caido, type, arguments, error);
    if (!project)
        return refusal;
    caido->current = project;
    return payload(type, "currentProject", current_project(caido));
}

static cJSON *delete_project(rc_caido *caido, const cJSON *arguments, rc_error *error)
{
    const char *type = "DeleteProjectPayload";
    cJSON *refusal;
    cJSON *project = project_argument(&refusal, caido, type, arguments, error);
    if (!project)
        return refusal;
    if (caido->current == project)
        caido->current = NULL;
    cJSON *id = cJSON_DetachItemFromObjectCaseSensitive(project, "id");
    cJSON_Delete(cJSON_DetachItemViaPointer(caido->projects, project));
    return payload(type, "deletedId", id);
}

/* Each field has one of the two functions. */
static const struct root_field {
    const char *name;
    rc_call_type type;
    cJSON *(*plain)(rc_caido *caido);
    cJSON *(*with_arguments)(rc_caido *caido, const cJSON *arguments, rc_error *error);
} root_fields[] = {
    {"loginAsGuest", RC_CALL_CAIDO_LOGIN, login_as_guest, NULL},
    {"createProject", RC_CALL_CAIDO_CREATE_PROJECT, NULL, create_project},
    {"selectProject", RC_CALL_CAIDO_SELECT_PROJECT, NULL, select_project},
    {"deleteProject", RC_CALL_CAIDO_DELETE_PROJECT, NULL, delete_project},
    {"projects", RC_CALL_CAIDO_PROJECTS, list_projects, NULL},
    {"currentProject", RC_CALL_CAIDO_CURRENT_PROJECT, current_project, NULL},
    {"viewer", RC_CALL_CAIDO_VIEWER, viewer, NULL},
};

static const struct root_field *find_root_field(const char *name)
{
    for (size_t i = 0; i < RC_COUNT(root_fields); i++)
        if (strcmp(root_fields[i].name, name) == 0)
            return &root_fields[i];
    return NULL;
}

rc_call_type rc_caido_field_call(const char *field)
{
    const struct root_field *row = find_root_field(field);
    return row ? row->type : RC_CALL_CAIDO_OTHER;
}

cJSON *rc_caido_resolve(rc_caido *caido, const char *field, const cJSON *arguments, rc_error *error)
{
    const struct root_field *row = find_root_field(field);
    if (!row) {
        rc_fail(error, "Unknown field \"%s\"", field);
        return NULL;
    }
    return row->plain ? row->plain(caido) : row->with_arguments(caido, arguments, error);
}

bool rc_caido_authorized(const rc_caido *caido, const char *authorization)
{
    static const char scheme[] = "Bearer ";
    return caido->token[0] && authorization &&
           strncasecmp(authorization, scheme, strlen(scheme)) == 0 &&
           strcmp(authorization + strlen(scheme), caido->token) == 0;
}
