#pragma once

#include "common/base.h"

/* Prints what this machine lets this user measure, and each cure. False if not even fprof works. */
bool check_machine();
