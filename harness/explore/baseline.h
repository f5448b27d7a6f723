/* A baseline: the findings that a project knows of, and the settings of the search that found them.
 * In memory it is the JSON of its file, {"format": 1, "search": {...}, "findings": [entry...]}. */
#pragma once

#include "base/buf.h"
#include "base/doc.h"
#include "base/vec.h"

#define RC_BASELINE_FORMAT 1

/* What an entry's `on` can list, in the order in which it does. NULL-terminated. */
extern const char *const rc_baseline_triggers[];

/* The caller deletes each. NULL on error. */
cJSON *rc_baseline_read(const char *path, rc_error *error);
cJSON *rc_baseline_from_doc(const rc_doc *doc, rc_error *error);

/* A baseline with an entry for each finding of a search's report, in the report's order. */
cJSON *rc_baseline_of(const cJSON *report);

/* For each entry of `found`, in order, the entry of `known` that stands for it, or NULL. With
 * `may_renumber`, alike places in one function are known again after their order has shifted; that
 * is sound only if the search could have found every entry. */
rc_vec rc_baseline_match(const cJSON *found, const cJSON *known, bool may_renumber);
bool rc_baseline_is_used(const rc_vec *matches, const cJSON *entry);
/* Whether `entry` has something that `other` lacks. It adds what to `how`, unless that is NULL. */
bool rc_baseline_exceeds(rc_buf *how, const cJSON *entry, const cJSON *other);
/* Whether the report has the entry's finding at a call whose refusal the baseline's program
 * handled. It adds which to `how`. */
bool rc_baseline_has_spread(rc_buf *how, const cJSON *entry, const cJSON *report,
                            const cJSON *baseline);

/* Takes over from `old` what a search cannot give: the reasons, and the flaky entries. Returns a
 * list of the entries that are left behind, for the caller to delete. */
cJSON *rc_baseline_inherit(cJSON *fresh, const cJSON *old);
/* The text of its file, with the entries sorted. */
void rc_baseline_print(rc_buf *out, const cJSON *baseline);
