#include "analyze/export/folded.h"

#include "common/text/text.h"

#include <inttypes.h>

/* A semicolon, as in Rust's [u8; 4], would split the frame. */
static char *frame_text(const char *name)
{
    char *text = text_printable(name);
    for (char *at = text; (at = strchr(at, ';'));)
        *at = ':';
    return text;
}

void folded_write(const struct call_tree *tree, unsigned sum, FILE *out)
{
    size_t function_count = profile_function_count(tree->series->profile);
    AUTO_FREE char **names = NEW_N(char *, function_count);
    AUTO_ARRAY ARRAY(char) line = {};
    AUTO_ARRAY u64_array ends = {}; /* by depth: the line's length up to there */
    ARRAY_EXTEND(&ends, 1);
    for (uint32_t at = 1; at < tree->nodes.count; at++) {
        const struct call_node *node = &tree->nodes.items[at];
        if (!names[node->function])
            names[node->function] = frame_text(call_tree_name(tree, at));
        ends.count = node->depth;
        line.count = ARRAY_LAST(&ends);
        if (node->parent)
            ARRAY_PUSH(&line, ';');
        ARRAY_APPEND(&line, names[node->function], strlen(names[node->function]));
        ARRAY_PUSH(&ends, line.count);
        uint64_t self = call_tree_self(tree, at, sum);
        if (self) {
            fwrite_unlocked(line.items, 1, line.count, out);
            fprintf(out, " %" PRIu64 "\n", self);
        }
    }
    for (size_t i = 0; i < function_count; i++)
        free(names[i]);
}
