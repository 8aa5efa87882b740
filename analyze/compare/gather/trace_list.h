/* The traces that words of the command line stand for. */
#pragma once

#include "analyze/model/profile.h"

/* A zeroed one is empty. */
struct trace_list {
    text_array paths;
    struct string_pool texts;
};

/* A file; a folder, for its *.clt in the order of their names; a pattern; or those with commas. */
[[nodiscard]] struct error *trace_list_add(struct trace_list *list, const char *word);
void trace_list_deinit(struct trace_list *list);
