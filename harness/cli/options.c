#include "cli/options.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define PROGRAMS (RC_FOR_RUN | RC_FOR_EXPLORE)
#define FAKES (PROGRAMS | RC_FOR_SERVE)
#define FIELD(member) offsetof(rc_args, member)

typedef enum value_type {
    FLAG,
    TEXT,
    TEXTS,
    NUMBER,
    TIME,
    RULE,
    ALLOWANCE,
    PORT,
    CHECKS,
    SHARD
} value_type;

typedef struct option {
    const char *name;
    const char *value; /* its name in the help */
    unsigned commands;
    value_type type;
    size_t field;
    unsigned least; /* of a number, or of a time in ms */
    unsigned most;  /* of a number */
    const char *about;
} option;

/* clang-format off */
static const option options[] = {
    {"--fault", "RULE", FAKES, RULE, FIELD(run.faults), 0, 0, "add a rule to every run; can be repeated"},
    {"--socket", "PATH", RC_FOR_SERVE, TEXT, FIELD(socket), 0, 0, "where to listen (a temporary folder by default)"},
    {"--depth", "N", RC_FOR_EXPLORE, NUMBER, FIELD(depth), 1, 8, "how many faults a run may have (2)"},
    {"--kinds", "LIST", RC_FOR_EXPLORE, TEXT, FIELD(kinds), 0, 0, "the kinds of fault, separated by commas"},
    {"--only", "CALLS", RC_FOR_EXPLORE, TEXTS, FIELD(only), 0, 0, "put faults at these calls alone, such as container.*"},
    {"--skip", "CALLS", RC_FOR_EXPLORE, TEXTS, FIELD(skip), 0, 0, "put no fault at these calls"},
    {"--ignore", "CAUSE", RC_FOR_EXPLORE, TEXTS, FIELD(ignore), 0, 0, "drop the findings of a cause, such as leak/gives-up"},
    {"--save", "FOLDER", RC_FOR_EXPLORE, TEXT, FIELD(save), 0, 0, "write each finding as a scenario file"},
    {"--save", "FILE", RC_FOR_RECORD, TEXT, FIELD(save), 0, 0, "where to write the world"},
    {"--baseline", "FILE", RC_FOR_EXPLORE, TEXT, FIELD(baseline), 0, 0, "fail only for findings that are new or worse"},
    {"--write-baseline", "FILE", RC_FOR_EXPLORE, TEXT, FIELD(write_baseline), 0, 0, "write the findings as a baseline"},
    {"--confirm", "unix:///PATH", RC_FOR_EXPLORE, TEXT, FIELD(confirm), 0, 0, "replay each finding on this real engine"},
    {"--budget", "TIME", RC_FOR_EXPLORE, TIME, FIELD(budget_ms), 1, 0, "stop after this long"},
    {"--max-runs", "N", RC_FOR_EXPLORE, NUMBER, FIELD(max_runs), 1, 100000000, "stop after this many runs"},
    {"--no-prune", NULL, RC_FOR_EXPLORE, FLAG, FIELD(no_prune), 0, 0, "also try plans that repeat others"},
    {"--cold", NULL, PROGRAMS, FLAG, FIELD(cold), 0, 0, "start a Python program afresh for each run"},
    {"--world", "FILE", FAKES, TEXT, FIELD(run.world_reference), 0, 0, "what exists beforehand: a file or a shipped name"},
    {"--assume", "JSON", FAKES, TEXT, FIELD(run.assumed), 0, 0, "a world, written out, that is laid over --world"},
    {"--redirect", NULL, PROGRAMS | RC_FOR_RECORD, FLAG, FIELD(run.needs_redirect), 0, 0, "default socket paths lead to the run too"},
    {"--no-redirect", NULL, RC_FOR_EXPLORE, FLAG, FIELD(no_redirect), 0, 0, "leave those paths alone"},
    {"--allow", "KIND[:WHICH]", FAKES, ALLOWANCE, FIELD(run.allow), 0, 0, "what may stay; WHICH is NAME-GLOB or LABEL=VALUE"},
    {"--allow-forward", "PORT", FAKES, PORT, FIELD(run.forwards), 1, 65535, "let a world forward to this port of 127.0.0.1"},
    {"--check", "LIST", FAKES, CHECKS, FIELD(run.checks), 0, 0, "also check sockets, images, execs, files, or all"},
    {"--best-effort", NULL, PROGRAMS, FLAG, FIELD(run.best_effort), 0, 0, "accept exit 0 over a blocked removal"},
    {"--then", "COMMAND", PROGRAMS, TEXT, FIELD(run.then), 0, 0, "run this, with no rules, before the verdict"},
    {"--timeout", "TIME", PROGRAMS | RC_FOR_RECORD, TIME, FIELD(run.timeout_ms), 1, 0, "a hard limit for a run (30s, or up to 3m if it polls)"},
    {"--grace", "TIME", PROGRAMS | RC_FOR_RECORD, TIME, FIELD(run.grace_ms), 0, 0, "how long helpers may outlive the program (5s)"},
    {"--valgrind", NULL, PROGRAMS, FLAG, FIELD(run.valgrind), 0, 0, "also check memory and descriptors"},
    {"--no-stacks", NULL, PROGRAMS, FLAG, FIELD(run.no_stacks), 0, 0, "do not look for the lines that made the calls"},
    {"--caido", NULL, RC_FOR_RUN, FLAG, FIELD(caido), 0, 0, "the program uses Caido: keep a class's Caido scenarios"},
    {"--engine", "unix:///PATH", FAKES | RC_FOR_RECORD, TEXT, FIELD(run.engine), 0, 0, "relay to a real engine in the fake's place"},
    {"--keep", NULL, FAKES, FLAG, FIELD(run.keep), 0, 0, "leave the survivors on that engine"},
    {"--jobs", "N", PROGRAMS, NUMBER, FIELD(run.jobs), 1, 1024, "runs at a time (enough to keep the cores busy)"},
    {"--repeat", "N", PROGRAMS, NUMBER, FIELD(repeat), 1, 1000000, "run each N times"},
    {"--shard", "K/N", PROGRAMS, SHARD, FIELD(shard), 1, 100000, "do the Kth of N parts of the work"},
    {"--strict", NULL, FAKES, FLAG, FIELD(strict), 0, 0, "exit 3 if any run is unreached"},
    {"--strict", NULL, RC_FOR_COMPARE, FLAG, FIELD(strict), 0, 0, "also exit 1 for a failure that was not run before"},
    {"--json", "FILE", FAKES | RC_FOR_COMPARE, TEXT, FIELD(reports.json), 0, 0, "write a JSON report; - is stdout"},
    {"--junit", "FILE", FAKES, TEXT, FIELD(reports.junit), 0, 0, "write a JUnit report"},
    {"--html", "FILE", FAKES, TEXT, FIELD(reports.html), 0, 0, "write a page with each run's timeline"},
    {"--sarif", "FILE", PROGRAMS, TEXT, FIELD(reports.sarif), 0, 0, "write a SARIF report, for a pull request"},
    {"--verbose", NULL, FAKES | RC_FOR_COMPARE, FLAG, FIELD(verbose), 0, 0, "also explain what passed"},
};
/* clang-format on */

static bool read_number(unsigned *number, const option *known, const char *text, rc_error *error)
{
    uint64_t value;
    if (!rc_parse_number(&value, text, known->most) || value < known->least)
        return rc_fail(error, "\"%.80s\" is not a whole number from %u to %u", text, known->least,
                       known->most);
    *number = (unsigned)value;
    return true;
}

static bool read_shard(rc_args *args, const option *known, const char *text, rc_error *error)
{
    const size_t length = strcspn(text, "/");
    char *part = rc_strndup(text, length);
    const bool good = text[length] && read_number(&args->shard, known, part, error) &&
                      read_number(&args->shards, known, text + length + 1, error) &&
                      args->shard <= args->shards;
    free(part);
    return good || rc_fail(error, "\"%.80s\" is not K/N with K from 1 to N, such as 2/4", text);
}

static bool store(rc_args *args, const option *known, const char *text, rc_error *error)
{
    void *field = (char *)args + known->field;
    switch (known->type) {
    case FLAG:
        *(bool *)field = true;
        return true;
    case TEXT:
        if (*(const char **)field)
            return rc_fail(error, "it can be given only once");
        *(const char **)field = text;
        return *text || rc_fail(error, "its value is empty");
    case TEXTS:
        rc_vec_push(field, (void *)text);
        return true;
    case NUMBER:
        return read_number(field, known, text, error);
    case TIME:
        return (rc_parse_duration(field, text) && *(uint64_t *)field >= known->least) ||
               rc_fail(error, "\"%.80s\" is not a time from %ums to 24h, such as 200ms or 30s",
                       text, known->least);
    case RULE:
        return rc_rules_add(field, text, error);
    case CHECKS:
        return rc_checks_parse(field, text, error);
    case PORT:
        rc_vec_push(field, (void *)text);
        return read_number(&(unsigned){0}, known, text, error);
    case ALLOWANCE:
        rc_vec_push(field, (void *)text);
        return rc_allow_check(text, error);
    default:
        return read_shard(args, known, text, error);
    }
}

static const option *find(const rc_command *command, const char *name, rc_error *error)
{
    const char *names[RC_COUNT(options) + 2] = {"--help"};
    size_t count = 1;
    bool is_anothers = false;
    for (size_t i = 0; i < RC_COUNT(options); i++) {
        const bool offered = (options[i].commands & command->bit) != 0;
        const bool same = strcmp(options[i].name, name) == 0;
        if (same && offered)
            return &options[i];
        is_anothers = is_anothers || same;
        if (offered)
            names[count++] = options[i].name;
    }
    if (is_anothers) {
        rc_fail(error, "%s is not an option of \"reapcheck %s\"", name, command->name);
        return NULL;
    }
    rc_fail(error, "unknown option \"%.80s\"; did you mean \"%s\"?%s", name,
            rc_nearest(name, names),
            command->bit & (PROGRAMS | RC_FOR_RECORD)
                ? " (A program and its arguments go after \"--\".)"
                : "");
    return NULL;
}

/* Advances `*word` past a value that stands apart. */
static bool read_option(rc_args *args, const rc_command *command, char *const **word,
                        rc_error *error)
{
    const char *equals = strchr(**word, '=');
    char *name = rc_strndup(**word, strcspn(**word, "="));
    const option *known = find(command, strcmp(name, "-j") == 0 ? "--jobs" : name, error);
    free(name);
    if (!known)
        return false;
    const char *value = equals ? equals + 1 : "";
    if (!known->value && equals)
        return rc_fail(error, "%s takes no value", known->name);
    if (known->value && !equals) {
        value = *++*word;
        if (!value || rc_starts_with(value, "--"))
            return rc_fail(error, "%s needs a value: %s %s", known->name, known->name,
                           known->value);
    }
    return store(args, known, value, error) || rc_fail(error, "%s: %s", known->name, error->text);
}

bool rc_args_parse(rc_args *args, const rc_command *command, char *const *words, rc_error *error)
{
    args->shard = args->shards = args->repeat = 1;
    args->run.grace_ms = RC_DEFAULT_GRACE_MS;
    for (; *words && strcmp(*words, "--") != 0; words++) {
        if (**words != '-')
            rc_vec_push(&args->operands, *words);
        else if (!read_option(args, command, &words, error))
            return false;
    }
    if (*words && !(command->bit & (PROGRAMS | RC_FOR_RECORD)))
        return rc_fail(error, "\"reapcheck %s\" runs no program", command->name);
    /* An empty variable after "--" must not have sandman tested in the program's place. */
    if (*words && (!words[1] || !*words[1]))
        return rc_fail(error, "no program follows \"--\"");
    args->run.argv = *words ? words + 1 : NULL;
    if (args->run.timeout_ms == 0) {
        args->run.timeout_ms = RC_DEFAULT_TIMEOUT_MS(args->run.valgrind);
        args->run.ceiling_ms = RC_DEFAULT_CEILING_MS(args->run.valgrind);
    }
    return true;
}

void rc_args_free(rc_args *args)
{
    rc_vec_free(&args->operands, NULL);
    rc_vec_free(&args->only, NULL);
    rc_vec_free(&args->skip, NULL);
    rc_vec_free(&args->ignore, NULL);
    rc_vec_free(&args->run.allow, NULL);
    rc_vec_free(&args->run.forwards, NULL);
    rc_vec_free(&args->run.faults, rc_rule_free);
    cJSON_Delete(args->run.world);
    free((void *)args->run.driver);
    free(args->catalogue);
}

bool rc_options_next(rc_option_help *found, size_t *at, const rc_command *command)
{
    while (*at < RC_COUNT(options)) {
        const option *each = &options[(*at)++];
        *found = (rc_option_help){each->name, each->value, each->about};
        if (each->commands & command->bit)
            return true;
    }
    return false;
}

void rc_options_print_help(const rc_command *command)
{
    rc_option_help each;
    printf("Options:\n");
    for (size_t at = 0; rc_options_next(&each, &at, command);)
        printf("  %s %-*s %s\n", each.name, (int)(21 - strlen(each.name)),
               each.value ? each.value : "", each.about);
    printf("  %-22s %s\n", "--help, --version", "show this, or the version");
}
