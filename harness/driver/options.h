/* A scenario's `driver` object: what the built-in program does. reapcheck checks it, and gives it
 * to the driver as its one argument, with "guardian": true added when a rule has `kill`. Its
 * `expect` key is reapcheck's: expectations that hold only when the driver is the program. */
#ifndef RC_DRIVER_OPTIONS_H
#define RC_DRIVER_OPTIONS_H

#include "base/doc.h"

bool rc_driver_check(const rc_doc *doc, const cJSON *node, rc_error *error);

#endif
