/* The descriptors that this process has opened since some moment. */
#ifndef RC_API_CENSUS_H
#define RC_API_CENSUS_H

#include "base/map.h"
#include "ledger/judgement.h"

/* Adds what each descriptor that is not the harness's refers to, by its number. The values are to
 * be freed. False if /proc cannot be read. */
bool rc_census_take(rc_map *census);
/* Adds as leaks the descriptors that are open now and were not then. */
void rc_census_judge(const rc_map *then, rc_judgement *judgement);

#endif
