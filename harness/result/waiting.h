/* What held up a program that hung or failed by itself. */
#pragma once

#include "result/result.h"

/* Adds a reason that says so, if the trace and the guesses show it. */
void rc_explain_waiting(rc_result *result);
