/* A Lua state with no files, no processes, no bytecode, and limits on memory and time. */
#pragma once

#include "common/error.h"

#include <lauxlib.h>

struct sandbox {
    lua_State *lua;
    size_t bytes;
};

/* It must not move afterwards. */
void sandbox_init(struct sandbox *sandbox);
void sandbox_deinit(struct sandbox *sandbox);
/* lua_pcall with a fresh allowance of instructions. The error has the file and the line. */
[[nodiscard]] struct error *sandbox_call(struct sandbox *sandbox, int arguments, int results);
