/* The services that any container's port can have. */
#pragma once

#include "service/service.h"

/* Accepts, and says nothing. */
extern const rc_service rc_silent_service;
/* Answers from the `http` of the site's entry. */
extern const rc_service rc_replies_service;
/* Answers from its `greeting` and `turns`. */
extern const rc_service rc_turns_service;
/* Passes bytes to and from the site's `to_address`, and makes calls of HTTP requests. */
extern const rc_service rc_forward_service;
