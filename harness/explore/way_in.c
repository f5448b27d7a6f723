/* One change is tried at a time, and kept only if the program then gets further. Nothing is changed
 * for a program that gets through, so no change is made for the sake of a survivor. A change under
 * which it exits 0 but may have skipped its work is the last resort. */
#include "explore/way_in.h"

#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "explore/widen.h"
#include "explore/work_done.h"
#include "report/redact.h"
#include "result/fault_free.h"
#include "scenario/world.h"

#define MOST_TRIES 24

typedef enum phase {
    TRYING,
    TRYING_WITHOUT_REDIRECT,
    WAITING_IT_OUT, /* nothing helped, so what looked like a stall gets the whole time limit */
    LEARNING_NAMES, /* it gets through and leaks: a second run shows which names are made up */
} phase;

struct rc_way_in {
    rc_run_options *options;
    cJSON *given_world;
    cJSON *given_assumed;
    bool may_drop_redirect;
    bool dropped_redirect;
    phase phase;
    rc_result *best; /* the run that got furthest */
    cJSON *settled;  /* the changes of that run, as a world; NULL for none */
    cJSON *trial;    /* the same with the change that is being tried */
    cJSON *change;   /* that change alone */
    size_t place;    /* of its guess, among those of `best` */
    char *text;
    rc_map tried; /* the worlds of the guesses tried since `best` */
    size_t tries;
    rc_result
        *last_resort; /* of the runs that may have skipped their work, the one that did most */
    cJSON *last_resort_changes;
    bool took_last_resort;
};

rc_way_in *rc_way_in_new(rc_run_options *options)
{
    rc_way_in *way = rc_alloc(sizeof *way);
    way->options = options;
    way->given_world = cJSON_Duplicate(options->world, true);
    if (options->assumed)
        way->given_assumed = rc_json_parse(options->assumed, strlen(options->assumed));
    way->may_drop_redirect = options->redirect && !options->needs_redirect;
    options->ends_at_stall = options->argv != NULL;
    return way;
}

void rc_way_in_free(rc_way_in *way)
{
    cJSON_Delete(way->given_world);
    cJSON_Delete(way->given_assumed);
    cJSON_Delete(way->settled);
    cJSON_Delete(way->trial);
    cJSON_Delete(way->change);
    cJSON_Delete(way->last_resort_changes);
    rc_result_free(way->last_resort);
    rc_result_free(way->best);
    rc_map_free(&way->tried, NULL);
    free(way->text);
    free(way);
}

static void use(rc_way_in *way, const cJSON *changes)
{
    rc_run_options *options = way->options;
    cJSON *assumed = rc_world_merge(way->given_assumed, changes);
    cJSON_Delete(options->world);
    options->world = rc_world_merge(way->given_world, changes);
    free(way->text);
    way->text = assumed ? rc_json_print(assumed, false) : NULL;
    options->assumed = way->text;
    cJSON_Delete(assumed);
}

static bool got_through(const rc_result *result)
{
    return !result->program.timed_out && !result->program.signal && result->program.exit == 0;
}

static size_t progress_of(const rc_result *result)
{
    return got_through(result) ? SIZE_MAX : rc_stages_reached(result);
}

static bool has_guess(const rc_result *result, const rc_guess *wanted)
{
    RC_EACH (i, const rc_guess *, guess, &result->guesses) {
        if (guess->waiting_seq && strcmp(guess->world, wanted->world) == 0)
            return true;
    }
    return false;
}

/* Whether the program waits at this place for the same, but for what it makes up in each run. */
static bool has_like_guess(const rc_result *result, size_t place, const rc_guess *wanted)
{
    const rc_guess *guess = place < result->guesses.count ? result->guesses.items[place] : NULL;
    if (!guess || !guess->waiting_seq)
        return false;
    cJSON *world = rc_json_parse(guess->world, strlen(guess->world));
    cJSON *both = rc_world_widen(world, wanted->world);
    const bool alike = both != NULL;
    cJSON_Delete(both);
    cJSON_Delete(world);
    return alike;
}

/* It has also got further if it now waits for something that it had not come to before. */
static bool is_further(const rc_result *result, const rc_result *best)
{
    if (progress_of(result) != progress_of(best))
        return progress_of(result) > progress_of(best);
    RC_EACH (i, const rc_guess *, guess, &result->guesses) {
        if (guess->waiting_seq && RC_HAS_OTHER_ANSWER(guess->code) && !has_guess(best, guess) &&
            !has_like_guess(best, i, guess))
            return true;
    }
    return false;
}

static uint64_t promise_of(const rc_guess *guess)
{
    const bool only_polled = guess->waiting == RC_REASON_WAITS_FOR_STATE;
    return guess->waiting_seq + (guess->waiting_seq && !only_polled ? UINT32_MAX : 0);
}

/* What the program waited for last, of those that are untried. */
static const rc_guess *next_guess(const rc_way_in *way)
{
    const rc_guess *next = NULL;
    RC_EACH (i, const rc_guess *, guess, &way->best->guesses) {
        if (RC_HAS_OTHER_ANSWER(guess->code) && !rc_map_get(&way->tried, guess->world) &&
            (!next || promise_of(guess) >= promise_of(next)))
            next = guess;
    }
    return way->tries < MOST_TRIES ? next : NULL;
}

/* Takes `change` over. */
static void try_change(rc_way_in *way, cJSON *change)
{
    cJSON_Delete(way->change);
    cJSON_Delete(way->trial);
    way->change = change;
    way->trial = rc_world_merge(change, way->settled);
    way->tries++;
    use(way, way->trial);
}

static void try_guess(rc_way_in *way, const rc_guess *guess)
{
    rc_map_put(&way->tried, guess->world, way);
    for (way->place = 0; way->best->guesses.items[way->place] != guess;)
        way->place++;
    rc_masker *masker = rc_masker_new(way->best);
    try_change(way, rc_masker_world(masker, guess));
    rc_masker_free(masker);
}

/* The change missed if the run got no further and made the same guess, at the same place, about a
 * command or an image that reads a little differently. Returns one that fits both, or NULL. */
static cJSON *widen_missed_change(const rc_way_in *way, const rc_result *result)
{
    if (!way->trial || way->tries >= MOST_TRIES || way->place >= result->guesses.count ||
        progress_of(result) != progress_of(way->best))
        return NULL;
    const rc_guess *again = result->guesses.items[way->place];
    RC_EACH (i, const rc_guess *, known, &way->best->guesses) {
        if (strcmp(known->world, again->world) == 0)
            return NULL;
    }
    cJSON *widened = rc_world_widen(way->change, again->world);
    if (!cJSON_Compare(widened, way->change, true))
        return widened;
    cJSON_Delete(widened);
    return NULL;
}

static void keep_if_further(rc_way_in *way, rc_result *result)
{
    const bool kept = !way->best || way->phase == WAITING_IT_OUT || result->error ||
                      is_further(result, way->best);
    if (way->phase == TRYING_WITHOUT_REDIRECT) {
        way->dropped_redirect = kept;
        way->options->redirect = !kept;
        way->phase = TRYING;
    }
    if (kept && way->trial) {
        cJSON_Delete(way->settled);
        way->settled = way->trial;
    } else {
        cJSON_Delete(way->trial);
    }
    way->trial = NULL;
    use(way, way->settled);
    rc_result_free(kept ? way->best : result);
    if (kept) {
        way->best = result;
        rc_map_free(&way->tried, NULL);
    }
}

static bool is_doubtful(const rc_way_in *way, const rc_result *result)
{
    if (!way->trial || result->error || !got_through(result))
        return false;
    return rc_may_have_skipped(result, way->best, way->best->guesses.items[way->place]) ||
           (way->last_resort && rc_work_done(result) < rc_work_done(way->last_resort));
}

static void set_aside(rc_way_in *way, rc_result *result)
{
    if (way->last_resort && rc_work_done(result) <= rc_work_done(way->last_resort)) {
        rc_result_free(result);
        cJSON_Delete(way->trial);
    } else {
        rc_result_free(way->last_resort);
        cJSON_Delete(way->last_resort_changes);
        way->last_resort = result;
        way->last_resort_changes = way->trial;
    }
    way->trial = NULL;
}

static void take_last_resort(rc_way_in *way)
{
    way->trial = way->last_resort_changes;
    keep_if_further(way, way->last_resort);
    way->last_resort_changes = NULL;
    way->last_resort = NULL;
    way->took_last_resort = true;
}

rc_result *rc_way_in_next(rc_way_in *way, rc_result *result)
{
    rc_run_options *options = way->options;
    /* Without the redirect, such a program would reach a real engine. */
    if (result->used_redirect) {
        options->needs_redirect = true;
        way->may_drop_redirect = false;
    }
    cJSON *widened = result->error ? NULL : widen_missed_change(way, result);
    if (widened) {
        rc_result_free(result);
        try_change(way, widened);
        return NULL;
    }
    if (way->phase == LEARNING_NAMES) {
        rc_mark_varying_names(way->best, result);
        rc_result_free(result);
    } else if (is_doubtful(way, result)) {
        set_aside(way, result);
    } else {
        keep_if_further(way, result);
    }
    if (way->last_resort && !got_through(way->best) && !way->best->error && !next_guess(way))
        take_last_resort(way);
    rc_result *best = way->best;
    const bool may_try = options->ends_at_stall && !got_through(best) && !best->error;
    const bool met_gap = rc_result_reason(best, RC_REASON_UNSUPPORTED) != NULL;
    if (may_try && next_guess(way)) {
        try_guess(way, next_guess(way));
    } else if (may_try && way->may_drop_redirect && !met_gap && !best->program.timed_out) {
        way->may_drop_redirect = options->redirect = false;
        way->phase = TRYING_WITHOUT_REDIRECT;
    } else if (may_try && best->stalled) {
        options->ends_at_stall = false;
        way->phase = WAITING_IT_OUT;
    } else if (way->phase != LEARNING_NAMES && got_through(best) &&
               best->verdict == RC_VERDICT_LEAK) {
        options->ends_at_stall = false;
        way->phase = LEARNING_NAMES;
    } else {
        options->ends_at_stall = false;
        way->best = NULL;
        return best;
    }
    return NULL;
}

void rc_way_in_report(const rc_way_in *way, cJSON *search)
{
    if (way->settled)
        cJSON_AddItemToObject(search, "settled", cJSON_Duplicate(way->settled, true));
    if (way->took_last_resort)
        cJSON_AddTrueToObject(search, "may_have_skipped");
    const char *redirect = way->options->redirect ? "on" : "off";
    cJSON_AddStringToObject(search, "redirect", way->dropped_redirect ? "dropped" : redirect);
}
