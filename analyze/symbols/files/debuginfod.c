#include "analyze/symbols/files/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>

struct symbol_servers {
    struct warnings *warnings;
    void *library; /* never closed: curl's own libraries do not all survive that */
    debuginfod_client *client;
    bool has_given_up;
    struct map unwanted; /* hashes of build-ids */
};

#define LOADED(servers, function) ((__typeof__(function) *)dlsym((servers)->library, #function))

struct symbol_servers *symbol_servers_create(struct warnings *warnings)
{
    const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);
    if (!urls || !urls[strspn(urls, " ")])
        return NULL;
    struct symbol_servers *servers = NEW(struct symbol_servers);
    servers->warnings = warnings;
    return servers;
}

void symbol_servers_destroy(struct symbol_servers *servers)
{
    if (servers && servers->client)
        LOADED(servers, debuginfod_end)(servers->client);
    if (servers)
        map_deinit(&servers->unwanted);
    free(servers);
}

static void give_up(struct symbol_servers *servers, const char *cause, const char *cure)
{
    warnings_add(servers->warnings,
                 "cannot use the servers in DEBUGINFOD_URLS: %s; %s, or use --offline", cause,
                 cure);
    servers->has_given_up = true;
}

static void start_client(struct symbol_servers *servers)
{
    servers->library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
    servers->client = servers->library ? LOADED(servers, debuginfod_begin)() : NULL;
    if (!servers->client)
        give_up(servers, "libdebuginfod.so.1 does not load", "install it");
    else if (isatty(STDERR_FILENO)) /* it then shows its downloads */
        setenv(DEBUGINFOD_PROGRESS_ENV_VAR, "1", false);
}

void symbol_servers_pass_over(struct symbol_servers *servers, const char *build_id)
{
    if (servers)
        map_put(&servers->unwanted, hash_bytes(build_id, strlen(build_id)), 1);
}

char *symbol_servers_fetch(struct symbol_servers *servers, enum server_request request,
                           const char *build_id, const char *source_path)
{
    if (servers && map_get(&servers->unwanted, hash_bytes(build_id, strlen(build_id))))
        return NULL;
    if (servers && !servers->client && !servers->has_given_up)
        start_client(servers);
    if (!servers || servers->has_given_up)
        return NULL;
    const unsigned char *id = (const unsigned char *)build_id;
    char *path = NULL;
    AUTO_CLOSE int result =
        request == REQUEST_DEBUG_FILE
            ? LOADED(servers, debuginfod_find_debuginfo)(servers->client, id, 0, &path)
        : request == REQUEST_BINARY
            ? LOADED(servers, debuginfod_find_executable)(servers->client, id, 0, &path)
            : LOADED(servers, debuginfod_find_source)(servers->client, id, 0, source_path, &path);
    if (result == -ECONNREFUSED || result == -EHOSTUNREACH || result == -ETIME || result == -EACCES)
        give_up(servers, strerror(-result), "check them and their cache folder");
    return result >= 0 ? path : NULL;
}
