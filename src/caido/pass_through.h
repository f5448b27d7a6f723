/* A plain proxy on Caido's port. Caido refuses all traffic until it has a project, so without this
 * a failed bootstrap would leave the sandbox no network. */
#pragma once

#include "caido/caido.h"

/* Refuses bad options with SANDMAN_E_INVALID. */
sandman_code sm_pass_through_check(const sandman_session_options *options, sandman_error *error);
/* Takes what it needs from checked options. */
void sm_pass_through_configure(sm_caido *caido, const sandman_session_options *options);

/* Called with a bootstrap's error. If the pass-through is wanted, fits that error and starts, the
 * error moves to `caido->replaced`. Otherwise it stands. */
sandman_code sm_pass_through_take_over(sm_caido *caido, const sandman_cancel *cancel,
                                       sandman_error *error);
