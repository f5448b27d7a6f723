/* The descriptors that this process has opened since some moment. */
#ifndef RC_API_DESCRIPTORS_H
#define RC_API_DESCRIPTORS_H

#include "base/map.h"
#include "result/result.h"

/* Adds what each descriptor that is not the harness's refers to, by its number. The values are to
 * be freed. False if /proc cannot be read. */
bool rc_descriptors_list(rc_map *open_fds);
/* Adds as leaks the descriptors that are open now and were not then. */
void rc_descriptors_examine(const rc_map *then, rc_result *result);

#endif
