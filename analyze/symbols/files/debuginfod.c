#include "analyze/symbols/files/debuginfod.h"

#include "common/files/loaded.h"

#include <elfutils/debuginfod.h>

struct symbol_servers {
    struct warnings *warnings;
    void *library; /* never closed: curl's own libraries do not all survive that */
    debuginfod_client *client;
    bool has_given_up;
    struct map unwanted; /* hashes of build-ids */
};

struct symbol_servers *symbol_servers_create(struct warnings *warnings)
{
    const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);
    if (!urls || !urls[strspn(urls, " ")])
        return nullptr;
    struct symbol_servers *servers = NEW(struct symbol_servers);
    servers->warnings = warnings;
    return servers;
}

void symbol_servers_destroy(struct symbol_servers *servers)
{
    if (!servers)
        return;
    if (servers->client)
        LOADED(servers->library, debuginfod_end)(servers->client);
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
    servers->client = servers->library ? LOADED(servers->library, debuginfod_begin)() : nullptr;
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

/* Gives a descriptor, or a negated errno. */
static int send_request(const struct symbol_servers *servers, enum server_request request,
                        const char *build_id, const char *source_path, char **path)
{
    const unsigned char *id = (const unsigned char *)build_id;
    if (request == REQUEST_DEBUG_FILE)
        return LOADED(servers->library, debuginfod_find_debuginfo)(servers->client, id, 0, path);
    if (request == REQUEST_BINARY)
        return LOADED(servers->library, debuginfod_find_executable)(servers->client, id, 0, path);
    return LOADED(servers->library, debuginfod_find_source)(servers->client, id, 0, source_path,
                                                            path);
}

char *symbol_servers_fetch(struct symbol_servers *servers, enum server_request request,
                           const char *build_id, const char *source_path)
{
    if (!servers || map_get(&servers->unwanted, hash_bytes(build_id, strlen(build_id))))
        return nullptr;
    if (!servers->client && !servers->has_given_up)
        start_client(servers);
    if (servers->has_given_up)
        return nullptr;
    char *path = nullptr;
    AUTO_CLOSE int result = send_request(servers, request, build_id, source_path, &path);
    /* These are about one file: it is absent, over DEBUGINFOD_MAXSIZE, or has too long a path. */
    if (result < 0 && result != -ENOENT && result != -EFBIG && result != -ENAMETOOLONG)
        give_up(servers, strerror(-result), "check them and their cache folder");
    return result >= 0 ? path : nullptr;
}
