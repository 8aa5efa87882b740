/* Finds the running processes or the cgroup that the options name. */
#pragma once

#include "record/session.h"

/* Fills in the session's roots, or its cgroup. */
[[nodiscard]] struct error *lookup_target(struct session *session);
