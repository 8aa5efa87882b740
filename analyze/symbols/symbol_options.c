#include "analyze/symbols/symbolizer.h"

enum {
    OPTION_MODULE_SEARCH_PATH = 0x5300,
    OPTION_SOURCE_PATH_MAP,
    OPTION_OFFLINE,
};

static const struct argp_option options[] = {
    {"module-search-path", OPTION_MODULE_SEARCH_PATH, "DIR[:DIR...]", 0,
     "Also look for binaries and debug files here"},
    {"source-path-map", OPTION_SOURCE_PATH_MAP, "OLD=NEW[:OLD=NEW...]", 0,
     "Read source files that were built under OLD from NEW"},
    {"offline", OPTION_OFFLINE, NULL, 0, "Ask no debuginfod server"},
    {0},
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct symbol_options *chosen = state->input;
    switch (key) {
    case OPTION_MODULE_SEARCH_PATH:
        chosen->module_search_path = argument;
        return 0;
    case OPTION_SOURCE_PATH_MAP:
        chosen->source_path_map = argument;
        return 0;
    case OPTION_OFFLINE:
        chosen->offline = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp symbol_argp = {options, parse_option};
