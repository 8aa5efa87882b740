#include "analyze/advise/bridge.h"

#include "common/text/text.h"

void bridge_deinit(struct bridge *bridge)
{
    ARRAY_EACH (document, &bridge->documents) {
        document_deinit(*document);
        free(*document);
    }
    free(bridge->documents.items);
}

/* Empty if the traces lack what the report needs. */
static const struct document *document_of(struct bridge *bridge, const struct report *report)
{
    ARRAY_EACH (document, &bridge->documents)
        if ((*document)->report == report->name)
            return *document;
    struct document *document = NEW(struct document);
    document->report = report->name;
    ARRAY_PUSH(&bridge->documents, document);

    /* The advice must not depend on how it is printed. */
    struct analysis *analysis = bridge->analysis;
    const struct report_options *given = analysis->options;
    struct report_options options = *given;
    options.format = "text";
    options.tables = "all";
    analysis->options = &options;
    error_free(analysis_build(analysis, report, document));
    analysis->options = given;
    return document;
}

static void push_value(lua_State *lua, struct value value, enum column_type type)
{
    if (value.kind == VALUE_TEXT) {
        lua_pushstring(lua, value.text);
    } else if (value.kind == VALUE_REAL) {
        lua_pushnumber(lua, value.real);
    } else if (value.kind == VALUE_INTEGER && type == COLUMN_BOOLEAN) {
        lua_pushboolean(lua, value.integer != 0);
    } else if (value.kind == VALUE_INTEGER) {
        lua_pushinteger(lua, value.integer);
    } else if (value.kind == VALUE_LIST) {
        lua_newtable(lua);
        for (uint32_t i = 1; i <= value.count; i++, value.text += strlen(value.text) + 1) {
            lua_pushstring(lua, value.text);
            lua_rawseti(lua, -2, i);
        }
    } else {
        lua_pushnil(lua);
    }
}

static void push_row(lua_State *lua, const struct table *table, size_t row)
{
    lua_createtable(lua, 0, (int)table->columns.count);
    ARRAY_EACH (scope, &table->scopes) {
        push_value(lua, scope->value, scope->is.type);
        lua_setfield(lua, -2, scope->is.key);
    }
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct column *column = &table->columns.items[i].is;
        if (!render_wants_column(column, FOR_PROGRAMS))
            continue;
        push_value(lua, table_get(table, row, i), column->type);
        lua_setfield(lua, -2, column->key);
    }
}

static int rows(lua_State *lua)
{
    struct bridge *bridge = lua_touserdata(lua, lua_upvalueindex(1));
    const struct report *report = report_find(luaL_checkstring(lua, 1));
    const char *key = luaL_checkstring(lua, 2), *filter = luaL_optstring(lua, 3, nullptr);
    double minimum = filter ? luaL_checknumber(lua, 4) : 0;
    if (!analysis_state(bridge->analysis, report) || text_equal(report->name, "advise"))
        return luaL_argerror(lua, 1, "name fprof, scgprof or a measurement's report");
    const struct document *document = document_of(bridge, report);
    lua_Integer count = 0;
    lua_newtable(lua);
    ARRAY_EACH (part, &document->tables) {
        const struct table *table = *part;
        int column = filter ? table_find_column(table, filter) : -1;
        for (size_t row = 0; text_equal(table->key, key) && row < table->rows.count; row++) {
            if (!render_wants_row(table, row, FOR_PROGRAMS) ||
                (filter && (column < 0 || value_number(table_get(table, row, column)) < minimum)))
                continue;
            push_row(lua, table, row);
            lua_rawseti(lua, -2, ++count);
        }
    }
    return 1;
}

void bridge_push_rows(lua_State *lua, struct bridge *bridge)
{
    lua_pushlightuserdata(lua, bridge);
    lua_pushcclosure(lua, rows, 1);
}

static int shell_word(lua_State *lua)
{
    AUTO_FREE char *word = text_shell_word(luaL_checkstring(lua, 1));
    lua_pushstring(lua, word);
    return 1;
}

void bridge_push_shell_word(lua_State *lua)
{
    lua_pushcfunction(lua, shell_word);
}

void bridge_push_json(lua_State *lua, json_t *value)
{
    const char *key;
    size_t position;
    json_t *member;
    if (json_is_object(value) || json_is_array(value))
        lua_newtable(lua);
    else if (json_is_string(value))
        lua_pushstring(lua, json_string_value(value));
    else if (json_is_integer(value))
        lua_pushinteger(lua, json_integer_value(value));
    else if (json_is_real(value))
        lua_pushnumber(lua, json_real_value(value));
    else if (json_is_boolean(value))
        lua_pushboolean(lua, json_is_true(value));
    else
        lua_pushnil(lua);
    json_object_foreach(value, key, member)
    {
        bridge_push_json(lua, member);
        lua_setfield(lua, -2, key);
    }
    json_array_foreach(value, position, member)
    {
        bridge_push_json(lua, member);
        lua_rawseti(lua, -2, (lua_Integer)position + 1);
    }
}
