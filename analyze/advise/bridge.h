/* Shows Lua the reports' documents, as their JSON has them. Each is built on first use. */
#pragma once

#include "analyze/advise/sandbox.h"
#include "analyze/command/report.h"

struct bridge {
    struct analysis *analysis;
    ARRAY(struct document *) documents;
};

void bridge_deinit(struct bridge *bridge);
/* Pushes the function rows(report, table [, column, minimum]). */
void bridge_push_rows(lua_State *lua, struct bridge *bridge);
/* Pushes text_shell_word. */
void bridge_push_shell_word(lua_State *lua);
void bridge_push_json(lua_State *lua, json_t *value);
