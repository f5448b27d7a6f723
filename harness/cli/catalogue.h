/* Finds scenarios: files, folders of them, and the shipped ones by name. */
#ifndef RC_CLI_CATALOGUE_H
#define RC_CLI_CATALOGUE_H

#include "scenario/scenario.h"

/* Appends the rc_scenario that an operand names; all the shipped ones for NULL. `*is_group` says
 * whether it named a folder or a class. `catalogue` may be NULL. */
bool rc_catalogue_find(rc_vec *scenarios, bool *is_group, const char *operand,
                       const char *catalogue, rc_error *error);
/* Whether it has a rule that only a program with a Caido could meet. */
bool rc_scenario_needs_caido(const rc_scenario *scenario);

#endif
