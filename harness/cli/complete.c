#include "cli/complete.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include <shells.inc>

#include "base/text.h"
#include "explore/cause.h"
#include "explore/faults.h"
#include "scenario/allow.h"
#include "scenario/rule.h"

static const struct {
    const char *name;
    const unsigned char *script;
    size_t size;
} shells[] = {
    {"bash", reapcheck_bash, sizeof reapcheck_bash},
    {"zsh", reapcheck_zsh, sizeof reapcheck_zsh},
    {"fish", reapcheck_fish, sizeof reapcheck_fish},
};

/* Returns the stem: `partial` without the quote that a shell may have left at its start. */
static const char *begin(const char *also, const char *partial)
{
    const char *stem = partial + strspn(partial, "'\"");
    printf("%s\t%s\n", also, stem);
    return stem;
}

/* Starts an answer about the last item of a list. */
static const char *begin_item(const char *partial, const char *separators)
{
    const char *item = partial + strlen(partial);
    while (item > partial && !strchr(separators, item[-1]))
        item--;
    return begin("words", item);
}

static void offer(const char *stem, const char *word, const char *about)
{
    if (rc_starts_with(word, stem))
        printf("%s%s%s\n", word, about ? "\t" : "", about ? about : "");
}

static void offer_each(const char *stem, const char *const *words)
{
    for (; *words; words++)
        offer(stem, *words, NULL);
}

static void complete_nothing(const char *partial)
{
    begin("words", partial);
}

static void complete_file(const char *partial)
{
    begin("files", partial);
}

static void complete_folder(const char *partial)
{
    begin("folders", partial);
}

static void complete_program(const char *partial)
{
    begin(strchr(partial, '/') ? "files" : "programs", partial);
}

static void complete_calls(const char *partial)
{
    const char *stem = begin_item(partial, ",|");
    for (rc_call_type call = 0; call < RC_CALL_TYPE_COUNT; call++)
        offer(stem, rc_calls[call].name, NULL);
}

/* A shell closes the quote after a sole offer, so that is given with each thing that may follow. */
static void complete_rule_call(const char *partial)
{
    const char *stem = begin_item(partial, "|");
    size_t fitting = 0;
    for (rc_call_type call = 0; call < RC_CALL_TYPE_COUNT; call++)
        fitting += rc_starts_with(rc_calls[call].name, stem);
    for (rc_call_type call = 0; call < RC_CALL_TYPE_COUNT; call++) {
        const char *name = rc_calls[call].name;
        if (fitting != 1)
            offer(stem, name, NULL);
        else if (rc_starts_with(name, stem))
            printf("%s:\tat every such call\n%s@\tat the calls with these numbers\n", name, name);
    }
}

static void complete_rule(const char *partial)
{
    const char *colon = partial;
    for (bool in_filter = false; *colon && (in_filter || *colon != ':'); colon++)
        in_filter = *colon == '[' || (in_filter && *colon != ']');
    if (!*colon) {
        complete_rule_call(partial);
        return;
    }
    const char *step = strchr(colon, ',') ? strrchr(colon, ',') + 1 : colon + 1;
    const char *stem = begin("words", step + strspn(step, " \\"));
#define X(id, word, arguments, about) offer(stem, word, about);
    RC_STEP_TYPES(X)
#undef X
}

static void complete_causes(const char *partial)
{
    const char *stem = begin_item(partial, ",");
    for (rc_cause_code code = 0; code < RC_CAUSE_COUNT; code++)
        offer(stem, rc_cause_stem(code), NULL);
}

static void complete_kinds(const char *partial)
{
    offer_each(begin_item(partial, ","), rc_family_choices);
}

static void complete_checks(const char *partial)
{
    offer_each(begin_item(partial, ","), rc_check_words);
}

static void complete_allowance(const char *partial)
{
    offer_each(begin("words", partial), rc_resource_names);
}

static void complete_world(const char *partial)
{
    const char *stem = begin("files", partial);
    char *catalogue = rc_catalogue_locate();
    char *path = rc_format("%s/worlds", catalogue ? catalogue : "");
    DIR *folder = catalogue ? opendir(path) : NULL;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (!rc_ends_with(entry->d_name, ".json"))
            continue;
        char *name = rc_strndup(entry->d_name, strlen(entry->d_name) - strlen(".json"));
        offer(stem, name, NULL);
        free(name);
    }
    if (folder)
        closedir(folder);
    free(path);
    free(catalogue);
}

static void complete_scenario(const char *partial)
{
    const char *stem = begin("files", partial);
    char *catalogue = rc_catalogue_locate();
    char *last_class = rc_strdup("");
    rc_vec scenarios = {0};
    rc_catalogue_find(&scenarios, &(bool){false}, NULL, catalogue, &(rc_error){0});
    RC_EACH (i, const rc_scenario *, scenario, &scenarios) {
        char *class = rc_strndup(scenario->name, strcspn(scenario->name, "/"));
        if (strcmp(class, last_class) != 0)
            offer(stem, class, NULL);
        offer(stem, scenario->name, NULL);
        free(last_class);
        last_class = class;
    }
    rc_vec_free(&scenarios, rc_scenario_free);
    free(last_class);
    free(catalogue);
}

static void complete_value(const rc_option_help *option, const char *partial)
{
    /* The first row that has the option's name, or the name of its value. */
    static const struct {
        const char *name;
        void (*complete)(const char *partial);
    } rows[] = {
        {"--world", complete_world},   {"--kinds", complete_kinds},
        {"--check", complete_checks},  {"--allow", complete_allowance},
        {"RULE", complete_rule},       {"CALLS", complete_calls},
        {"CAUSE", complete_causes},    {"FILE", complete_file},
        {"PATH", complete_file},       {"FOLDER", complete_folder},
        {"COMMAND", complete_program},
    };
    for (size_t i = 0; i < RC_COUNT(rows); i++) {
        if (strcmp(rows[i].name, option->name) == 0 || strcmp(rows[i].name, option->value) == 0) {
            rows[i].complete(partial);
            return;
        }
    }
    complete_nothing(partial);
}

static void offer_help(const char *stem)
{
    offer(stem, "--help", "show the help");
    offer(stem, "--version", "show the version");
}

static void complete_option(const rc_command *command, const char *partial)
{
    const char *stem = begin("words", partial);
    rc_option_help option;
    for (size_t at = 0; rc_options_next(&option, &at, command);)
        offer(stem, option.name, option.about);
    offer_help(stem);
}

static void complete_operand(const rc_command *command, const char *partial)
{
    if (command->bit & (RC_FOR_RUN | RC_FOR_SERVE)) {
        complete_scenario(partial);
    } else if (command->bit == RC_FOR_COMPARE) {
        complete_file(partial);
    } else if (command->bit == RC_FOR_LIST) {
        offer_each(begin("words", partial), rc_list_topics);
    } else if (command->bit == RC_FOR_COMPLETION) {
        const char *stem = begin("words", partial);
        for (size_t i = 0; i < RC_COUNT(shells); i++)
            offer(stem, shells[i].name, NULL);
    } else {
        complete_option(command, partial);
    }
}

/* Whether the first `length` bytes of `word` name an option that takes a value. */
static bool takes_value(rc_option_help *option, const rc_command *command, const char *word,
                        size_t length)
{
    for (size_t at = 0; rc_options_next(option, &at, command);) {
        if (strlen(option->name) == length && strncmp(option->name, word, length) == 0)
            return option->value != NULL;
    }
    return false;
}

/* `words` start with the command's name, and `last` is the index of the partial one. */
static void complete_argument(const rc_command *command, char *const *words, size_t last)
{
    const char *partial = words[last];
    const char *equals = strchr(partial, '=');
    rc_option_help option;
    size_t dashes = 1;
    while (dashes < last && strcmp(words[dashes], "--") != 0)
        dashes++;
    if (dashes + 1 == last)
        complete_program(partial);
    else if (dashes < last)
        complete_file(partial);
    else if (takes_value(&option, command, words[last - 1], strlen(words[last - 1])))
        complete_value(&option, partial);
    else if (equals && takes_value(&option, command, partial, (size_t)(equals - partial)))
        complete_value(&option, equals + 1);
    else if (*partial == '-')
        complete_option(command, partial);
    else
        complete_operand(command, partial);
}

void rc_complete(const rc_command *commands, size_t count, char *const *words)
{
    size_t given = 0;
    while (words[given])
        given++;
    if (given <= 1) {
        const char *stem = begin("words", given ? words[0] : "");
        for (size_t i = 0; i < count; i++)
            offer(stem, commands[i].name, commands[i].summary);
        if (*stem == '-')
            offer_help(stem);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        if (strcmp(commands[i].name, words[0]) == 0) {
            complete_argument(&commands[i], words, given - 1);
            return;
        }
    }
    complete_nothing(words[given - 1]);
}

int rc_command_completion(rc_args *args)
{
    for (size_t i = 0; args->operands.count == 1 && i < RC_COUNT(shells); i++) {
        if (strcmp(args->operands.items[0], shells[i].name) == 0) {
            fwrite(shells[i].script, 1, shells[i].size, stdout);
            return RC_EXIT_PASSED;
        }
    }
    return rc_complain("name one shell: bash, zsh or fish");
}
