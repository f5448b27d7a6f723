/* From the options of explore to those of its search. */
#include <stdlib.h>
#include <string.h>

#include "cli/search_options.h"
#include "explore/cause.h"

#define USUAL_DEPTH 2

static bool read_calls(rc_call_mask *all, const char *option, const rc_vec *lists, rc_error *error)
{
    bool good = true;
    RC_EACH (i, const char *, list, lists) {
        char *words = rc_strdup(list);
        char *rest;
        const char *word = strtok_r(words, ",| ", &rest);
        good = good && (word || rc_fail(error, "it names no call"));
        for (; good && word; word = strtok_r(NULL, ",| ", &rest)) {
            rc_call_mask named;
            good = rc_call_mask_parse(&named, word, error);
            for (rc_call_type call = 0; good && call < RC_CALL_TYPE_COUNT; call++)
                all->has[call] = all->has[call] || named.has[call];
        }
        free(words);
    }
    return good || rc_fail(error, "%s: %s", option, error->text);
}

static bool read_unwanted(rc_call_mask *unwanted, const rc_args *args, rc_error *error)
{
    rc_call_mask only = {0};
    bool any = false;
    if (!read_calls(&only, "--only", &args->only, error) ||
        !read_calls(unwanted, "--skip", &args->skip, error))
        return false;
    for (rc_call_type call = 0; call < RC_CALL_TYPE_COUNT; call++) {
        unwanted->has[call] = unwanted->has[call] || (args->only.count > 0 && !only.has[call]);
        any = any || !unwanted->has[call];
    }
    return any || rc_fail(error, "--skip leaves none of the calls of --only");
}

bool rc_search_options_read(rc_search_options *options, const rc_args *args, rc_error *error)
{
    *options = (rc_search_options){
        .depth = args->depth ? args->depth : USUAL_DEPTH,
        .reruns = args->repeat,
        .shard = args->shard,
        .shards = args->shards,
        .max_runs = args->max_runs,
        .stacks = !args->run.no_stacks,
        .prune = !args->no_prune,
        .relayed = args->run.engine != NULL,
    };
    bool good = rc_families_parse(&options->families, args->kinds, error) &&
                read_unwanted(&options->unwanted, args, error);
    RC_EACH (i, const char *, list, &args->ignore)
        good = good && (rc_cause_names_parse(&options->ignored, list, error) ||
                        rc_fail(error, "--ignore: %s", error->text));
    if (!good)
        rc_search_options_free(options);
    return good;
}

void rc_search_options_free(rc_search_options *options)
{
    rc_vec_free(&options->ignored, free);
}

static void add_words(cJSON *facts, const char *key, const rc_vec *words)
{
    cJSON *list = cJSON_AddArrayToObject(facts, key);
    RC_EACH (i, const char *, word, words)
        rc_json_add_text(list, NULL, word);
}

void rc_search_options_report(const rc_args *args, cJSON *facts)
{
    add_words(facts, "only", &args->only);
    add_words(facts, "skip", &args->skip);
    cJSON *faults = cJSON_AddArrayToObject(facts, "faults");
    RC_EACH (i, const rc_rule *, rule, &args->run.faults)
        rc_json_add_text(faults, NULL, rule->spelling);
}
