#include "analyze/advise/engine.h"

#include "analyze/advise/bridge.h"
#include "analyze/reports/header.h"
#include "common/text/parse.h"
#include "common/text/text.h"

#include <math.h>

#define RULE_PREFIX "rule_"

const char *const advice_part_names[] = {"description", "evidence",    "improvement",
                                         "measurement", "explanation", nullptr};
const char *const advice_class_names[] = {"general", "cpu", "memory", "io", "system", nullptr};

static const char run_source[] = {
#embed "run.lua" suffix(, 0)
};
static const char code_rules[] = {
#embed "rules/code.lua" suffix(, 0)
};
static const char system_rules[] = {
#embed "rules/system.lua" suffix(, 0)
};
static const char thread_rules[] = {
#embed "rules/threads.lua" suffix(, 0)
};
static const char hardware_rules[] = {
#embed "rules/hardware.lua" suffix(, 0)
};
static const char trace_rules[] = {
#embed "rules/trace.lua" suffix(, 0)
};

static const struct {
    const char *name, *source;
} built_in[] = {
    {"=code.lua", code_rules},      {"=system.lua", system_rules},
    {"=threads.lua", thread_rules}, {"=hardware.lua", hardware_rules},
    {"=trace.lua", trace_rules},
};

/* The bottom of Lua's stack. */
enum {
    RUN_OBJECT = 1,
    RULES_BY_NAME
};

struct engine {
    struct sandbox sandbox;
    struct warnings *warnings;
    struct document *document;
};

/* Pushes a copy of the table on top, and of the tables in it: a file cannot spoil another's. */
static void push_copy(lua_State *lua, int depth)
{
    lua_newtable(lua);
    for (lua_pushnil(lua); lua_next(lua, -3); lua_pop(lua, 1)) {
        if (depth && lua_istable(lua, -1)) {
            push_copy(lua, depth - 1);
            lua_remove(lua, -2);
        }
        lua_pushvalue(lua, -2);
        lua_pushvalue(lua, -2);
        lua_rawset(lua, -5);
    }
}

/* Runs the chunk that `status` says was loaded, with globals of its own, and takes its rules. */
static struct error *define_rules(struct engine *engine, int status)
{
    lua_State *lua = engine->sandbox.lua;
    if (status != LUA_OK)
        return error_new(ERROR_USAGE, "%s", lua_tostring(lua, -1));
    lua_pushglobaltable(lua);
    push_copy(lua, 1);
    int globals = lua_gettop(lua), chunk = globals - 2;
    lua_pushvalue(lua, globals);
    lua_setupvalue(lua, chunk, 1);
    lua_pushvalue(lua, chunk);
    TRY(sandbox_call(&engine->sandbox, 0, 0));
    size_t found = 0;
    for (lua_pushnil(lua); lua_next(lua, globals); lua_pop(lua, 1)) {
        if (lua_type(lua, -2) != LUA_TSTRING ||
            !text_starts_with(lua_tostring(lua, -2), RULE_PREFIX) || !lua_isfunction(lua, -1))
            continue;
        lua_pushvalue(lua, -1);
        lua_setfield(lua, RULES_BY_NAME, lua_tostring(lua, -3) + strlen(RULE_PREFIX));
        found++;
    }
    return found ? nullptr
                 : error_new(ERROR_USAGE,
                             "it has no rule; write `function " RULE_PREFIX "NAME(run)`");
}

static void load_rules(struct engine *engine, const char *name, int status)
{
    warnings_take(engine->warnings, error_context(define_rules(engine, status),
                                                  "the rules of %s are left out", name));
    lua_settop(engine->sandbox.lua, RULES_BY_NAME);
}

static struct error *load_all_rules(struct engine *engine, const name_array *files)
{
    lua_State *lua = engine->sandbox.lua;
    bool wants_built_in = true;
    ARRAY_EACH (file, files)
        wants_built_in &= strcasecmp(*file, "none") != 0;
    for (size_t i = 0; wants_built_in && i < LENGTH_OF(built_in); i++)
        load_rules(engine, built_in[i].name + 1,
                   luaL_loadbufferx(lua, built_in[i].source, strlen(built_in[i].source),
                                    built_in[i].name, "t"));
    ARRAY_EACH (file, files) {
        if (strcasecmp(*file, "none") == 0 || strcasecmp(*file, "default") == 0)
            continue;
        int status = luaL_loadfilex(lua, *file, "t");
        if (status == LUA_ERRFILE)
            return error_new(ERROR_MISSING, "--rule-files: %s; check the path",
                             lua_tostring(lua, -1));
        load_rules(engine, *file, status);
    }
    return nullptr;
}

static const char *text_field(struct engine *engine, const char *key)
{
    lua_State *lua = engine->sandbox.lua;
    const char *text = lua_getfield(lua, -1, key) == LUA_TSTRING
                           ? document_text(engine->document, "%s", lua_tostring(lua, -1))
                           : nullptr;
    lua_pop(lua, 1);
    return text;
}

/* From what a rule returned, which is on top. */
static struct error *read_advice(struct engine *engine, struct advice *advice)
{
    lua_State *lua = engine->sandbox.lua;
    if (!lua_istable(lua, -1))
        return error_new(ERROR_USAGE, "it returned a %s; return a table, or nothing",
                         luaL_typename(lua, -1));
    for (int part = 0; part < ADVICE_PARTS; part++)
        advice->parts[part] = text_field(engine, advice_part_names[part]);
    const char *class = text_field(engine, "class");
    double index = lua_getfield(lua, -1, "index") == LUA_TNUMBER ? lua_tonumber(lua, -1) : NAN;
    if (isnan(index) || !advice->parts[ADVICE_DESCRIPTION])
        return error_new(ERROR_USAGE, "its advice needs a number `index` and a text `description`");
    advice->index = (int)lround(fmax(0, fmin(100, index)));
    return parse_choice("class", class ? class : "general", advice_class_names, &advice->class);
}

static void run_rule(struct engine *engine, const char *name, advice_array *all)
{
    lua_State *lua = engine->sandbox.lua;
    lua_Debug where;
    lua_getfield(lua, RULES_BY_NAME, name);
    lua_pushvalue(lua, -1);
    lua_getinfo(lua, ">S", &where);
    lua_pushvalue(lua, RUN_OBJECT);
    struct error *error = sandbox_call(&engine->sandbox, 1, 1);
    if (!error && lua_toboolean(lua, -1)) {
        struct advice advice = {document_text(engine->document, "%s", name)};
        error = read_advice(engine, &advice);
        if (!error)
            ARRAY_PUSH(all, advice);
    }
    warnings_take(engine->warnings, error_context(error, RULE_PREFIX "%s (%s:%d) is faulty", name,
                                                  where.short_src, where.linedefined));
    lua_settop(lua, RULES_BY_NAME);
}

static struct error *make_run_object(struct engine *engine, struct bridge *bridge)
{
    lua_State *lua = engine->sandbox.lua;
    AUTO(document_deinit) struct document header = {.report = "advise"};
    header_add(bridge->analysis, &header);
    luaL_loadbufferx(lua, run_source, strlen(run_source), "=run.lua", "t");
    bridge_push_json(lua, header.run);
    bridge_push_rows(lua, bridge);
    bridge_push_shell_word(lua);
    return sandbox_call(&engine->sandbox, 3, 1);
}

struct error *advice_gather(struct analysis *analysis, struct document *document,
                            const name_array *files, advice_array *advice)
{
    AUTO(bridge_deinit) struct bridge bridge = {analysis};
    AUTO(name_array_free) name_array names = {};
    struct engine engine = {.warnings = analysis->warnings, .document = document};
    sandbox_init(&engine.sandbox);
    lua_State *lua = engine.sandbox.lua;
    struct error *error = make_run_object(&engine, &bridge);
    lua_newtable(lua);
    if (!error)
        error = load_all_rules(&engine, files);
    for (lua_pushnil(lua); !error && lua_next(lua, RULES_BY_NAME); lua_pop(lua, 1))
        ARRAY_PUSH(&names, text_copy(lua_tostring(lua, -2)));
    ARRAY_EACH (name, &names)
        run_rule(&engine, *name, advice);
    sandbox_deinit(&engine.sandbox);
    return error;
}
