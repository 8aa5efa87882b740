/*
 * The servers in DEBUGINFOD_URLS. libdebuginfod brings curl and some thirty more libraries, which
 * take longer to load than a small report takes to make, so it is loaded at the first request.
 */
#pragma once

#include "common/error.h"

enum server_request {
    REQUEST_DEBUG_FILE,
    REQUEST_BINARY,
    REQUEST_SOURCE,
};

struct symbol_servers;

/* nullptr where none is set. */
struct symbol_servers *symbol_servers_create(struct warnings *warnings);
void symbol_servers_destroy(struct symbol_servers *servers);

/*
 * The file's path in the cache, for the caller to free, or nullptr. `servers` may be nullptr. Once
 * they cannot be reached they are asked no more, with a warning.
 */
char *symbol_servers_fetch(struct symbol_servers *servers, enum server_request request,
                           const char *build_id, const char *source_path);
/* No server is asked about this build from now on. */
void symbol_servers_pass_over(struct symbol_servers *servers, const char *build_id);
