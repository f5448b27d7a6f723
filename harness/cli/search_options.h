#pragma once

#include "cli/cli.h"
#include "explore/search.h"

/* If it succeeds, the options are to be freed, after the search that uses them. */
bool rc_search_options_read(rc_search_options *options, const rc_args *args, rc_error *error);
void rc_search_options_free(rc_search_options *options);
/* Adds to the report's `search` those that only the command knows as they were given. */
void rc_search_options_report(const rc_args *args, cJSON *facts);
