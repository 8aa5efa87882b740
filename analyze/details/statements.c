/* Annotated source, and the hottest lines of all. */
#include "analyze/details/body.h"

#include "analyze/symbols/files/sources.h"
#include "common/text/text.h"

enum {
    MAX_SCANNED_BYTES = 1 << 20, /* of a function, for its first and last lines */
    MAX_HEADING_DISTANCE = 40,   /* in lines, above the first that has code */
};

/* A hit, by the function's own line and by the innermost inlined one. */
struct placed_hit {
    struct source_location own, inlined; /* `inlined` is zeroed where nothing is */
    const uint64_t *sums;
};

typedef ARRAY(struct placed_hit) placed_hits;

static int compare_locations(struct source_location a, struct source_location b)
{
    return a.file != b.file   ? COMPARE(a.file, b.file)
           : a.line != b.line ? COMPARE(a.line, b.line)
                              : COMPARE(a.function, b.function);
}

static int compare_hits(const void *first, const void *second)
{
    const struct placed_hit *a = first, *b = second;
    int order = compare_locations(a->own, b->own);
    return order ? order : compare_locations(a->inlined, b->inlined);
}

static placed_hits place_hits(const struct view *view, const struct body *body)
{
    placed_hits hits = {};
    ARRAY_EACH (hit, &body->hits) {
        const struct source_location *chain;
        size_t count = symbolizer_locations(view->profile->symbolizer, hit->frame, &chain);
        ARRAY_PUSH(&hits,
                   {chain[count - 1], count > 1 ? *chain : (struct source_location){}, hit->sums});
    }
    ARRAY_SORT(&hits, compare_hits);
    return hits;
}

/* Sums the run of hits that starts at `first`, and gives its end. */
static const struct placed_hit *sum_run(const struct view *view, const struct placed_hit *first,
                                        const struct placed_hit *end, bool by_inlined,
                                        uint64_t *sums)
{
    const struct placed_hit *hit = first;
    memset(sums, 0, view->series->is.width * sizeof *sums);
    for (; hit < end &&
           !(by_inlined ? compare_hits(first, hit) : compare_locations(first->own, hit->own));
         hit++)
        sums_accumulate(sums, hit->sums, view->series->is.width);
    return hit;
}

struct listing {
    const struct view *view;
    const struct body *body;
    struct table *table;
    uint32_t context;
};

static struct row *add_line(const struct listing *listing, struct source_location at,
                            const uint64_t *sums, bool is_inlined)
{
    const struct view *view = listing->view;
    struct value source = listing_source(view, listing->body->named.module, at);
    const char *inlined = is_inlined ? profile_text(view->profile, at.function) : nullptr;
    struct value shown = at.line ? source : text_value("(code of no one line)");
    if (is_inlined) {
        const char *text =
            source.kind == VALUE_TEXT ? source.text + strspn(source.text, " ") : inlined;
        shown = text_value(document_text(view->document, "    inlined %s: %s",
                                         at.file ? listing_place(view, at).text : "code", text));
    }
    return LISTING_ROW(view, listing->table, sums, listing_file(view, at), listing_line(at),
                       text_value(inlined), source, is_inlined ? BLANK_VALUE : listing_line(at),
                       shown);
}

static void add_context(const struct listing *listing, uint32_t file, uint64_t first, uint64_t last)
{
    for (uint64_t line = first; line <= last; line++)
        add_line(listing, (struct source_location){0, file, line}, nullptr, false);
}

/* Widens the range to all the lines that the function has in the file. */
static void find_extent(const struct listing *listing, uint32_t file, uint64_t *first,
                        uint64_t *last)
{
    const struct body *body = listing->body;
    for (uint64_t offset = 0; offset < MIN(body->named.size, MAX_SCANNED_BYTES); offset++) {
        struct source_location at =
            symbolizer_statement(listing->view->profile->symbolizer, body->hits.items->frame,
                                 body->named.start + offset);
        if (at.file == file && at.line) {
            *first = MIN(*first, at.line);
            *last = MAX(*last, at.line);
        }
    }
}

/* `add` of ns::add<int>(int), and `parse` of parse.isra.0. */
static char *written_name(const char *name)
{
    size_t end = strcspn(name, "(<.[ "), start = end;
    while (start && name[start - 1] != ':')
        start--;
    return text_format("%.*s", (int)(end - start), name + start);
}

/* An optimized function has no code for its heading, its brace or its declarations. */
static uint64_t heading_line(const struct listing *listing, const struct source_text *source,
                             uint64_t first)
{
    AUTO_FREE char *name =
        written_name(profile_text(listing->view->profile, listing->body->named.name));
    size_t length = strlen(name);
    for (uint64_t line = first; length && line && first - line <= MAX_HEADING_DISTANCE; line--) {
        AUTO_FREE char *text = source_line(source, line);
        for (const char *at = text; at && (at = strstr(at, name)); at++)
            if ((at == text || strchr(" *&:", at[-1])) &&
                at[length + strspn(at + length, " ")] == '(')
                return line;
    }
    return first - (first > 1);
}

static const struct placed_hit *add_statement(const struct listing *listing,
                                              const struct placed_hit *first,
                                              const struct placed_hit *end)
{
    uint64_t sums[SERIES_MAX_SUMS];
    end = sum_run(listing->view, first, end, false, sums);
    add_line(listing, first->own, sums, false);
    for (const struct placed_hit *hit = first, *next;
         listing->view->options->profile.inlines && hit < end; hit = next) {
        next = sum_run(listing->view, hit, end, true, sums);
        if (hit->inlined.function)
            add_line(listing, hit->inlined, sums, true)->depth = 1;
    }
    return end;
}

/* The hits are those of one file, in order of line. */
static void add_file(const struct listing *listing, const struct placed_hit *hit,
                     const struct placed_hit *end)
{
    uint32_t file = hit->own.file;
    if (!hit->own.line)
        hit = add_statement(listing, hit, end);
    if (hit == end)
        return;
    const struct source_text *source =
        symbolizer_source(listing->view->profile->symbolizer, listing->body->named.module, file);
    uint64_t context = source ? listing->context : 0,
             length = source ? source_line_count(source) : 0;
    uint64_t next = 1, last = length; /* of the lines that context may still show */
    if (context == CONTEXT_WHOLE_FUNCTION) {
        next = hit->own.line, last = end[-1].own.line;
        find_extent(listing, file, &next, &last);
        next = heading_line(listing, source, next);
        last = MIN(last, length);
    }
    for (bool is_first = true; hit < end; is_first = false) {
        uint64_t line = hit->own.line, from = MAX(next, line > context ? line - context : 1);
        if (from > next && !is_first && source)
            listing_add_remark(listing->table, "~~~", ROW_FAINT);
        add_context(listing, file, from, MIN(line - 1, last));
        hit = add_statement(listing, hit, end);
        uint64_t until = MIN(MIN(line + context, last), hit < end ? hit->own.line - 1 : last);
        add_context(listing, file, line + 1, until);
        next = MAX(line, until) + 1;
    }
    if (!source)
        table_add_note(listing->table,
                       "[the text of %s is not at hand; --source-path-map can give its folder]",
                       profile_text(listing->view->profile, file));
}

void body_add_statements(const struct view *view, const struct body *body,
                         struct detail_options options)
{
    AUTO_ARRAY placed_hits hits = place_hits(view, body);
    if (!hits.count || !ARRAY_LAST(&hits).own.file)
        return;
    struct listing listing = {view, body, listing_add_table(view, body, "statements", "source"),
                              options.context};
    TABLE_COLUMNS(listing.table, {"file", "File", .flags = COLUMN_DATA_ONLY},
                  {"line", "Line", COLUMN_INTEGER, COLUMN_DATA_ONLY},
                  {"inlined", "Inlined", .flags = COLUMN_DATA_ONLY},
                  {"source", "Source", .flags = COLUMN_DATA_ONLY},
                  {"shown_line", "Line", .flags = COLUMN_DISPLAY_ONLY},
                  {"shown_source", "Source", .flags = COLUMN_CODE | COLUMN_DISPLAY_ONLY});
    const struct placed_hit *end = hits.items + hits.count;
    for (const struct placed_hit *first = hits.items, *next; first < end; first = next) {
        for (next = first; next < end && next->own.file == first->own.file;)
            next++;
        if (first->own.file)
            listing_add_remark(listing.table, profile_text(view->profile, first->own.file),
                               ROW_STRONG);
        add_file(&listing, first, next);
    }
}

static void add_hot_lines(const struct view *view, struct table *table, const struct body *body)
{
    AUTO_ARRAY placed_hits hits = place_hits(view, body);
    ARRAY_EACH (hit, &hits) {
        uint32_t real = hit->own.function;
        if (hit->inlined.function)
            hit->own = hit->inlined;
        if (!view->options->profile.inlines)
            hit->own.function = real;
    }
    ARRAY_SORT(&hits, compare_hits);
    const char *module = profile_function_module(view->profile, body->function)->name;
    uint64_t sums[SERIES_MAX_SUMS];
    const struct placed_hit *end = hits.items + hits.count;
    for (const struct placed_hit *hit = hits.items, *next; hit < end; hit = next) {
        next = sum_run(view, hit, end, false, sums);
        if (!hit->own.line)
            continue;
        struct value source = listing_source(view, body->named.module, hit->own);
        if (source.kind == VALUE_TEXT)
            source.text += strspn(source.text, " ");
        VIEW_ROW(view, table, body->function, sums, text_value(module),
                 text_value(profile_text(view->profile, hit->own.function)),
                 listing_file(view, hit->own), listing_line(hit->own),
                 listing_place(view, hit->own), source);
    }
}

void bodies_add_hot_lines(const struct view *view, const struct body *bodies, size_t count)
{
    struct table *table = view_add_table(view, "lines", "Hottest Source Lines");
    TABLE_COLUMNS(table, {"module", "Module", .flags = COLUMN_DATA_ONLY}, {"function", "Function"},
                  {"file", "File", .flags = COLUMN_DATA_ONLY},
                  {"line", "Line", COLUMN_INTEGER, COLUMN_DATA_ONLY},
                  {"place", "Line", .flags = COLUMN_DISPLAY_ONLY},
                  {"source", "Source", .flags = COLUMN_CODE});
    for (size_t i = 0; i < count; i++)
        add_hot_lines(view, table, &bodies[i]);
    table->data_only = !table->rows.count;
    table_rank(table, (struct ranking){view->whole, &view->options->summary_cutoff,
                                       view->options->percent_columns});
}
