#include "analyze/exact/lcov.h"

#include "common/text/text.h"

#include <inttypes.h>

struct entry {
    const char *file, *name; /* pooled, so equal texts are equal pointers */
    uint32_t line;
    uint64_t hits;
};

typedef ARRAY(struct entry) entry_array;

static int compare_entries(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;
    int order = strcmp(a->file, b->file);
    return order                ? order
           : a->line != b->line ? COMPARE(a->line, b->line)
                                : strcmp(a->name, b->name);
}

/* Names are the linker's: lcov ends a name at a comma, and genhtml can demangle. */
static void collect(const struct exact_counts *counts, struct profile *profile,
                    entry_array *entries)
{
    ARRAY_EACH (function, &counts->listed) {
        struct function_count count = exact_count_of(counts, *function);
        struct source_location source = exact_function_source(profile, *function);
        if (!source.file || !source.line || (count.obstacle && !count.is_reached))
            continue;
        struct named_function named =
            symbolizer_function(profile->symbolizer, profile_function(profile, *function)->frame);
        ARRAY_PUSH(entries, {profile_text(profile, source.file),
                             profile_text(profile, named.raw_name ? named.raw_name : named.name),
                             source.line, MAX(count.calls, count.is_reached)});
    }
    ARRAY_SORT(entries, compare_entries);
}

/* A header's function can be in several modules. */
static void merge_namesakes(entry_array *entries)
{
    size_t kept = 0;
    ARRAY_EACH (entry, entries) {
        if (kept && compare_entries(entry, &entries->items[kept - 1]) == 0)
            entries->items[kept - 1].hits += entry->hits;
        else
            entries->items[kept++] = *entry;
    }
    entries->count = kept;
}

/* genhtml needs lines, so a function's first line stands for it. */
static void write_lines(const struct entry *entries, size_t count, FILE *out)
{
    size_t lines = 0, lines_hit = 0;
    uint64_t hits = 0;
    for (size_t i = 0; i < count; i++) {
        hits += entries[i].hits;
        if (i + 1 < count && entries[i + 1].line == entries[i].line)
            continue;
        lines++;
        lines_hit += hits > 0;
        fprintf(out, "DA:%u,%" PRIu64 "\n", entries[i].line, TAKE_LEAVING(hits, 0));
    }
    fprintf(out, "LF:%zu\nLH:%zu\n", lines, lines_hit);
}

static void write_file(const struct entry *entries, size_t count, FILE *out)
{
    AUTO_FREE char *path = text_printable(entries->file);
    fprintf(out, "TN:\nSF:%s\n", path);
    size_t reached = 0;
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *name = text_printable(entries[i].name);
        fprintf(out, "FN:%u,%s\nFNDA:%" PRIu64 ",%s\n", entries[i].line, name, entries[i].hits,
                name);
        reached += entries[i].hits > 0;
    }
    fprintf(out, "FNF:%zu\nFNH:%zu\n", count, reached);
    write_lines(entries, count, out);
    fputs("end_of_record\n", out);
}

struct error *lcov_write(struct analysis *analysis, void *counts, const struct document *,
                         FILE *out)
{
    AUTO_ARRAY entry_array entries = {};
    collect(counts, analysis->profile, &entries);
    if (!entries.count)
        return error_new(ERROR_MISSING,
                         "lcov needs source files, and no function has debug information; build "
                         "with -g, or point --module-search-path at the debug files");
    merge_namesakes(&entries);
    for (size_t first = 0, next = 0; first < entries.count; first = next) {
        while (next < entries.count && entries.items[next].file == entries.items[first].file)
            next++;
        write_file(&entries.items[first], next - first, out);
    }
    return nullptr;
}
