#include "analyze/advise/sandbox.h"

#include <lualib.h>

enum {
    MAX_BYTES = 1024 * MIB,
    MAX_INSTRUCTIONS = 100 * 1000 * 1000,
};

static void *allocate(void *context, void *block, size_t old_size, size_t size)
{
    struct sandbox *sandbox = context;
    size_t others = sandbox->bytes - (block ? old_size : 0);
    void *resized = nullptr;
    if (!size)
        free(block);
    else if (size > MAX_BYTES - others || !(resized = realloc(block, size)))
        return nullptr;
    sandbox->bytes = others + size;
    return resized;
}

static int on_panic(lua_State *)
{
    out_of_memory();
}

void sandbox_init(struct sandbox *sandbox)
{
    static const luaL_Reg libraries[] = {
        {LUA_GNAME, luaopen_base},       {LUA_STRLIBNAME, luaopen_string},
        {LUA_TABLIBNAME, luaopen_table}, {LUA_MATHLIBNAME, luaopen_math},
        {LUA_UTF8LIBNAME, luaopen_utf8},
    };
    /* Metatables would reach the shared string library, and finalizers run without the limits. */
    static const char *const withheld[] = {"dofile",       "loadfile",     "load",
                                           "print",        "warn",         "collectgarbage",
                                           "getmetatable", "setmetatable", "xpcall"};
    sandbox->bytes = 0;
    lua_State *lua = sandbox->lua = memory_checked(lua_newstate(allocate, sandbox));
    lua_atpanic(lua, on_panic);
    for (size_t i = 0; i < LENGTH_OF(libraries); i++)
        luaL_requiref(lua, libraries[i].name, libraries[i].func, true);
    for (size_t i = 0; i < LENGTH_OF(withheld); i++) {
        lua_pushnil(lua);
        lua_setglobal(lua, withheld[i]);
    }
    lua_settop(lua, 0);
}

void sandbox_deinit(struct sandbox *sandbox)
{
    lua_close(sandbox->lua);
}

/* From now on it fires at every instruction, so that a rule cannot pcall its way past it. */
static void on_overrun(lua_State *lua, lua_Debug *)
{
    lua_sethook(lua, on_overrun, LUA_MASKCOUNT, 1);
    luaL_where(lua, 0);
    luaL_error(lua, "%sit runs too long", lua_tostring(lua, -1));
}

struct error *sandbox_call(struct sandbox *sandbox, int arguments, int results)
{
    lua_sethook(sandbox->lua, on_overrun, LUA_MASKCOUNT, MAX_INSTRUCTIONS);
    if (lua_pcall(sandbox->lua, arguments, results, 0) == LUA_OK)
        return nullptr;
    const char *message = lua_tostring(sandbox->lua, -1);
    struct error *error =
        error_new(ERROR_USAGE, "%s", message ? message : "an error that is no text");
    lua_pop(sandbox->lua, 1);
    return error;
}
