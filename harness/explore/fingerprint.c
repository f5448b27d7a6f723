/* Frames are counted from the innermost, as a stack holds them. */
#include "explore/fingerprint.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "explore/glue.h"

#define NO_FRAME SIZE_MAX

static const rc_frame *frame_at(const rc_stack *stack, size_t at)
{
    return stack->frames.items[at];
}

static bool same_function(const rc_frame *one, const rc_frame *other)
{
    return strcmp(one->function, other->function) == 0 && strcmp(one->module, other->module) == 0;
}

/* The first frame outside a general client of Docker, since all of a program's calls pass through
 * the same few lines of one. */
static size_t first_caller(const rc_stack *stack)
{
    static const char *const clients[] = {"docker/", "aiodocker/", "python_on_whales/", "podman/",
                                          "dockerode/"};
    RC_EACH (at, const rc_frame *, frame, &stack->frames) {
        bool is_client = false;
        for (size_t i = 0; i < RC_COUNT(clients); i++)
            is_client = is_client || rc_starts_with(frame->module, clients[i]);
        if (!frame->is_library || !is_client)
            return at;
    }
    return 0;
}

/* How many frames, from the outermost, are the same calls of the same functions in both. The last
 * of them may be at another line in each. */
static size_t count_shared(const rc_stack *one, const rc_stack *other)
{
    size_t count = 0;
    while (one && other && count < one->frames.count && count < other->frames.count) {
        const rc_frame *left = frame_at(one, one->frames.count - 1 - count);
        const rc_frame *right = frame_at(other, other->frames.count - 1 - count);
        if (!same_function(left, right))
            break;
        count++;
        if (left->line != right->line)
            break;
    }
    return count;
}

static size_t larger(size_t one, size_t other)
{
    return one > other ? one : other;
}

/* The innermost of the `shared` outer frames, or with none the outermost. */
static size_t parting(const rc_stack *stack, size_t shared)
{
    return larger(stack->frames.count - larger(shared, 1), first_caller(stack));
}

static bool has_function(const rc_stack *stack, const rc_frame *wanted)
{
    RC_EACH (i, const rc_frame *, frame, &stack->frames) {
        if (same_function(frame, wanted))
            return true;
    }
    return false;
}

/* The frame that asks for this call in particular: outside any helper that sends the other too. */
static size_t asker(const rc_stack *stack, const rc_stack *other)
{
    size_t at = first_caller(stack);
    if (!other)
        return at;
    const size_t last = parting(stack, count_shared(stack, other));
    while (at < last && has_function(other, frame_at(stack, at)))
        at++;
    return at;
}

/* With nothing to compare it with, a call is known by the library that made it, or else by all of
 * the program's own way to it. */
static size_t way_to(const rc_stack *stack)
{
    size_t at = first_caller(stack);
    while (at + 1 < stack->frames.count && !frame_at(stack, at)->is_library &&
           !frame_at(stack, at + 1)->is_library)
        at++;
    return at;
}

typedef struct place {
    const char *sort;
    const rc_frame *at;
    bool in_client; /* a client failed after it had made the survivor, and gave no handle */
    size_t made_to; /* the frames of the making call, up to this one, count; or NO_FRAME */
} place;

/* The fault escaped from the innermost function that also made the survivor, or that would have
 * gone on to remove it. */
static place find_escape(const rc_evidence *seen)
{
    if (!seen->fault) {
        const size_t shared = count_shared(seen->made, seen->removal);
        const size_t at = shared > 0 ? parting(seen->made, shared) : first_caller(seen->made);
        return (place){"left", frame_at(seen->made, at), .made_to = way_to(seen->made)};
    }
    size_t with_maker = count_shared(seen->fault, seen->made);
    /* In a later turn of a loop the same functions are other calls of them. The fault has then left
     * at least the one that holds the survivor from its making to its removal. */
    if (rc_stacks_are_alike(seen->made, seen->remade)) {
        const size_t holder = seen->removal ? count_shared(seen->made, seen->removal)
                                            : seen->made->frames.count - way_to(seen->made);
        with_maker = holder < with_maker ? holder : with_maker;
    }
    const size_t with_remover = count_shared(seen->fault, seen->removal);
    /* A call just like the removal is the removal of another thing, in an earlier turn. */
    if (with_remover > with_maker && !rc_stacks_are_alike(seen->fault, seen->removal))
        return (place){"broken-off", frame_at(seen->fault, parting(seen->fault, with_remover)),
                       .made_to = NO_FRAME};
    const size_t last = parting(seen->made, with_maker);
    return (place){"escape", frame_at(seen->made, last),
                   with_maker > seen->made->frames.count - first_caller(seen->made), last};
}

static place find_asker(const char *sort, const rc_stack *stack, const rc_stack *other)
{
    return (place){sort, stack ? frame_at(stack, asker(stack, other)) : NULL, .made_to = NO_FRAME};
}

/* Python makes an exception of Ctrl-C, and bash runs its EXIT trap. */
static bool takes_sigint_as_error(const rc_stack *stack)
{
    RC_EACH (i, const rc_frame *, frame, &stack->frames) {
        if (rc_ends_with(frame->file, ".py") || strcmp(frame->function, "<module>") == 0 ||
            strcmp(frame->function, "<script>") == 0)
            return true;
    }
    return false;
}

/* A program that dies of a signal at once lacks one handler, wherever it was. */
static bool lacks_handler(const rc_cause *cause, const rc_evidence *seen)
{
    const rc_stack *stack = seen->fault ? seen->fault : seen->made;
    return cause->sudden &&
           !(cause->code == RC_CAUSE_ENDS_ON_SIGINT && stack && takes_sigint_as_error(stack));
}

static place find_place(const rc_cause *cause, const rc_evidence *seen)
{
    const char *stem = rc_cause_stem(cause->code);
    const rc_grouping grouping = lacks_handler(cause, seen) ? RC_BY_TRACE : cause->grouping;
    if (grouping == RC_BY_REMOVER)
        return find_asker(stem, seen->removal, seen->made);
    if (grouping == RC_BY_CALLER)
        return find_asker(stem, seen->fault, seen->made);
    if (grouping == RC_BY_TRACE || !seen->made)
        return (place){0};
    if (grouping == RC_BY_ESCAPE)
        return find_escape(seen);
    const size_t last = asker(seen->made, seen->removal);
    return (place){stem, frame_at(seen->made, last), .made_to = last};
}

static bool same_functions(const rc_stack *one, const rc_stack *other, size_t last)
{
    const size_t first = first_caller(one);
    const size_t others = first_caller(other);
    bool same = others + last - first < other->frames.count;
    for (size_t at = first; same && at <= last; at++)
        same = same_function(frame_at(one, at), frame_at(other, others + at - first));
    return same;
}

/* Of two stacks with the same functions up to frame `last` of `made`. */
static int compare_lines(const rc_stack *one, const rc_stack *other, size_t length)
{
    for (size_t i = length; i-- > 0;) {
        const unsigned left = frame_at(one, first_caller(one) + i)->line;
        const unsigned right = frame_at(other, first_caller(other) + i)->line;
        if (left != right)
            return left < right ? -1 : 1;
    }
    return 0;
}

/* Its place, from 1, among the different lines at which the same functions make something. A line
 * that only a fault leads to comes after them all. */
static size_t rank_of(const rc_stack *made, size_t last, const rc_vec *creates)
{
    const size_t length = last + 1 - first_caller(made);
    rc_vec lines = {0};
    size_t earlier = 0;
    bool is_among = false;
    RC_EACH (i, rc_stack *, create, creates) {
        bool is_new = same_functions(made, create, last);
        RC_EACH (j, const rc_stack *, known, &lines)
            is_new = is_new && compare_lines(known, create, length) != 0;
        if (!is_new)
            continue;
        rc_vec_push(&lines, create);
        earlier += compare_lines(create, made, length) < 0;
        is_among = is_among || compare_lines(create, made, length) == 0;
    }
    const size_t rank = 1 + (is_among ? earlier : lines.count);
    rc_vec_free(&lines, NULL);
    return rank;
}

static uint64_t add_word(uint64_t sum, const char *word)
{
    return rc_hash(rc_hash(sum, word), "\n");
}

/* A lambda or a generator expression counts as the function that it is in. */
static uint64_t add_frame(uint64_t sum, const rc_frame *frame)
{
    const char *nameless = strstr(frame->function, ".<");
    char *function = rc_strndup(frame->function, nameless ? (size_t)(nameless - frame->function)
                                                          : strlen(frame->function));
    sum = add_word(add_word(sum, frame->module), function);
    free(function);
    return sum;
}

/* Baselines hold what this gives, so it must give the same in every later release. */
static rc_fingerprint print_of(const rc_cause *cause, const rc_evidence *evidence,
                               const rc_vec *creates)
{
    const place found = find_place(cause, evidence);
    rc_fingerprint print = {.at = found.at, .in_client = found.in_client};
    uint64_t sum = add_word(RC_HASH_START, found.at ? found.sort : cause->key);
    size_t rank = 1;
    if (found.at && found.made_to == NO_FRAME) {
        sum = add_frame(sum, found.at);
    } else if (found.at) {
        sum = add_word(sum, rc_calls[cause->made_by].name);
        for (size_t at = first_caller(evidence->made); at <= found.made_to; at++)
            sum = add_frame(sum, frame_at(evidence->made, at));
        rank = rank_of(evidence->made, found.made_to, creates);
    }
    if (rank > 1)
        snprintf(print.text, sizeof print.text, "%016" PRIx64 "-%u", sum, (unsigned)rank);
    else
        snprintf(print.text, sizeof print.text, "%016" PRIx64, sum);
    return print;
}

rc_fingerprint rc_fingerprint_of(const rc_cause *cause, const rc_evidence *evidence,
                                 const rc_vec *creates)
{
    const rc_stack *model = evidence->made;
    const size_t count = creates->count + 4;
    rc_stack *plain = rc_alloc(count * sizeof *plain);
    rc_vec plain_creates = {0};
    const rc_evidence seen = {rc_stack_without_glue(&plain[0], evidence->made, model),
                              rc_stack_without_glue(&plain[3], evidence->remade, model),
                              rc_stack_without_glue(&plain[1], evidence->fault, model),
                              rc_stack_without_glue(&plain[2], evidence->removal, model)};
    RC_EACH (i, const rc_stack *, create, creates)
        rc_vec_push(&plain_creates, (void *)rc_stack_without_glue(&plain[4 + i], create, model));
    const rc_fingerprint print = print_of(cause, &seen, &plain_creates);
    for (size_t i = 0; i < count; i++)
        rc_vec_free(&plain[i].frames, NULL);
    rc_vec_free(&plain_creates, NULL);
    free(plain);
    return print;
}
