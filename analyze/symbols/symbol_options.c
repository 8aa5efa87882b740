#include "analyze/command/report.h"
#include "analyze/symbols/files/sources.h"

enum {
    KEY_MODULE_SEARCH_PATH = FIRST_LONG_KEY,
    KEY_SOURCE_PATH_MAP,
    KEY_OFFLINE,
};

static const struct argp_option options[] = {
    {"module-search-path", KEY_MODULE_SEARCH_PATH, "DIR[:DIR...]", 0,
     "Also look for binaries and debug files here"},
    {"source-path-map", KEY_SOURCE_PATH_MAP, "OLD=NEW[:OLD=NEW...]", 0,
     "Read source files that were built under OLD from NEW"},
    {"offline", KEY_OFFLINE, nullptr, 0, "Ask no debuginfod server"},
    {},
};

static struct error *add_use(const char **uses, const char *option, const char *argument)
{
    size_t count = 0;
    while (uses[count])
        count++;
    if (count == SYMBOL_OPTION_REPEATS)
        return error_new(ERROR_USAGE, "%s is given over %d times; join its values with colons",
                         option, SYMBOL_OPTION_REPEATS);
    uses[count] = argument;
    return nullptr;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct symbol_options *chosen = state->input;
    switch (key) {
    case KEY_MODULE_SEARCH_PATH:
        return report_option(
            add_use(chosen->module_search_paths, "--module-search-path", argument));
    case KEY_SOURCE_PATH_MAP:
        return report_option(
            error_first(source_path_map_check(argument),
                        add_use(chosen->source_path_maps, "--source-path-map", argument)));
    case KEY_OFFLINE:
        chosen->offline = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp symbol_argp = {options, parse_option};
