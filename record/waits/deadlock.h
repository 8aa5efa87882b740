/* Cycles of threads that wait for each other. */
#pragma once

#include "record/waits/watch.h"

/* Looks again at the threads of each cycle of waits, and writes the cycles that this proves. */
void deadlocks_write(struct watches *watches, bool only_new);
