/* What is meant to stay:  KIND[:NAME-GLOB | :LABEL=VALUE]. */
#ifndef RC_SCENARIO_ALLOW_H
#define RC_SCENARIO_ALLOW_H

#include <cJSON.h>

#include "base/error.h"
#include "base/vec.h"

bool rc_allow_check(const char *allowance, rc_error *error);
/* Whether any of the checked strings fits a survivor, as a report holds it. `labels` may be NULL.
 */
bool rc_allows(const rc_vec *allowances, const cJSON *survivor, const cJSON *labels);

#endif
