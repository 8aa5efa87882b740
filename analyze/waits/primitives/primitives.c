#include "analyze/waits/primitives/primitives.h"

#include "common/text/text.h"

static int compare_primitives(const void *first, const void *second)
{
    const struct primitive *a = first, *b = second;
    return a->ns != b->ns ? COMPARE(b->ns, a->ns) : strcmp(a->name, b->name);
}

static void group_blockings(struct primitives *primitives)
{
    const struct view *view = primitives->view;
    const struct profile *profile = view->profile;
    AUTO(string_pool_deinit) struct string_pool identities = {};
    ARRAY_EACH (entry, &primitives->blockings) {
        const struct blocking *blocking = *entry;
        if (!blocking->is.primitive.kind)
            continue;
        struct primitive found = {
            profile_text(profile, blocking->is.primitive.kind),
            waits_primitive_name(view, blocking->is.primitive),
            profile_text(profile, profile_process_of(profile, blocking->is.thread)->name)};
        /* Pooled texts are equal where their addresses are. */
        uint32_t number =
            string_pool_add_bytes(&identities, &found, offsetof(struct primitive, ns));
        if (number > primitives->all.count)
            ARRAY_PUSH(&primitives->all, found);
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): numbers start at 1 */
        primitives->all.items[number - 1].ns += blocking->ns;
        ARRAY_PUSH(&primitives->all.items[number - 1].blockings, blocking);
    }
    ARRAY_SORT(&primitives->all, compare_primitives);
}

/* In a thread's tables, as --percent-sample says. */
static uint64_t blocked_whole(const struct waits *waits, const struct view *view)
{
    const struct profile_thread *threads = view->profile->threads.items;
    const struct sums *own = &view->series->threads;
    if (view->options->percent_of_threads)
        return view->series->total[WALL_SUM_BLOCKED];
    AUTO(sums_deinit) struct sums processes = {1};
    ARRAY_EACH (thread, &own->keys)
        sums_row(&processes, threads[*thread].process);
    uint64_t whole = 0;
    ARRAY_EACH (process, &processes.keys) {
        const uint64_t *blocked_ns = sums_find(&waits->blocked_by_process, *process);
        whole += blocked_ns ? *blocked_ns : 0;
    }
    return whole;
}

static void index_paths(struct primitives *primitives)
{
    AUTO(sums_deinit) struct sums by_path = {1};
    AUTO(sums_deinit) struct sums heaviest = {1};
    for (size_t rank = 0; rank < primitives->all.count; rank++)
        ARRAY_EACH (blocking, &primitives->all.items[rank].blockings) {
            uint32_t path =
                waits_path(primitives->waits, primitives->view->profile, (*blocking)->is.stack);
            sums_add(&by_path, map_pair(path, rank + 1), &(*blocking)->ns);
        }
    for (size_t i = 0; i < sums_count(&by_path); i++) {
        uint32_t path = by_path.keys.items[i] >> 32;
        size_t row = sums_row(&heaviest, path);
        if (map_get(&primitives->main_by_path, path))
            map_put(&primitives->shared_paths, path, 1);
        if (*sums_at(&by_path, i) >= *sums_at(&heaviest, row)) {
            *sums_at(&heaviest, row) = *sums_at(&by_path, i);
            map_put(&primitives->main_by_path, path, (uint32_t)by_path.keys.items[i]);
        }
    }
}

void primitives_init(struct primitives *primitives, struct waits *waits, const struct view *view,
                     const struct cutoff *cutoff)
{
    *primitives = (struct primitives){waits, view, cutoff, waits_of_view(waits, view),
                                      .blocked_ns = blocked_whole(waits, view)};
    group_blockings(primitives);
    index_paths(primitives);
    double before = 0;
    ARRAY_EACH (primitive, &primitives->all) {
        double percent = value_number(percent_value(primitive->ns, primitives->blocked_ns));
        if (!cutoff_keeps(cutoff, primitives->shown, percent, before))
            break;
        primitives->shown++;
        before += percent;
    }
}

void primitives_deinit(struct primitives *primitives)
{
    ARRAY_EACH (primitive, &primitives->all)
        free(primitive->blockings.items);
    free(primitives->all.items);
    free(primitives->blockings.items);
    map_deinit(&primitives->main_by_path);
    map_deinit(&primitives->shared_paths);
}

uint64_t sums_heaviest(const struct sums *sums)
{
    size_t best = 0;
    for (size_t i = 1; i < sums_count(sums); i++)
        best = *sums_at(sums, i) > *sums_at(sums, best) ? i : best;
    return sums_count(sums) ? sums->keys.items[best] : 0;
}

static void add_primitive_row(const struct view *view, struct table *table,
                              const struct primitive *primitive)
{
    AUTO(sums_deinit) struct sums waiters = {1};
    AUTO(sums_deinit) struct sums holders = {1};
    AUTO(sums_deinit) struct sums members = {1};
    ARRAY_EACH (entry, &primitive->blockings) {
        const struct blocking *blocking = *entry;
        sums_add(&waiters, blocking->is.thread, &blocking->ns);
        if (blocking->is.holder)
            sums_add(&holders, blocking->is.holder, &blocking->ns);
        if (blocking->is.members)
            sums_add(&members, blocking->is.members, &blocking->ns);
    }
    uint32_t holder = sums_heaviest(&holders), set = sums_heaviest(&members);
    const char *holder_label = waits_thread_label(view, holder);
    const char *set_text = set ? profile_text(view->profile, set) : nullptr;
    const char *remark =
        set ? document_text(view->document, ": %s", set_text)
        : sums_count(&holders) > 1
            ? document_text(view->document, ", held by %zu threads in turn", sums_count(&holders))
        : holder ? document_text(view->document, ", held by %s", holder_label)
                 : "";
    if (text_equal(primitive->kind, "join") && holder)
        remark = document_text(view->document, "@%s", view->profile->threads.items[holder].name);
    TABLE_ROW(table, seconds_value(primitive->ns), integer_value(sums_count(&waiters)),
              text_value(primitive->program), text_value(primitive->kind),
              text_value(primitive->name),
              text_value(document_text(view->document, "%s%s", primitive->name, remark)),
              text_value(set_text), text_value(holder_label),
              holder ? integer_value(view->profile->threads.items[holder].tid) : BLANK_VALUE)
        ->cost = (double)primitive->ns;
}

static struct ranking ranking_of(const struct primitives *primitives)
{
    return (struct ranking){(double)primitives->blocked_ns, primitives->cutoff,
                            primitives->view->options->percent_columns};
}

static void add_primitives(const struct primitives *primitives)
{
    const struct view *view = primitives->view;
    bool has_programs = false;
    ARRAY_EACH (primitive, &primitives->all)
        has_programs |= primitive->program != primitives->all.items->program;
    struct table *table =
        document_add_table(view->document, "primitives", "Blocking Primitives Summary");
    TABLE_COLUMNS(table, {"wait_seconds", "Seconds\nWaited", COLUMN_SECONDS, COLUMN_COMPARED},
                  {"waiters", "Waiting\nThreads", COLUMN_INTEGER},
                  {"process", "Process", .flags = has_programs ? 0 : COLUMN_DATA_ONLY},
                  {"kind", "Kind", .flags = COLUMN_IDENTITY | COLUMN_WHOLE},
                  {"name", "Name", .flags = COLUMN_IDENTITY | COLUMN_DATA_ONLY},
                  {"label", "Name", .flags = COLUMN_DISPLAY_ONLY},
                  {"members", "Members", .flags = COLUMN_DATA_ONLY},
                  {"holder", "Holder", .flags = COLUMN_DATA_ONLY},
                  {"holder_tid", "Holder's TID", .flags = COLUMN_DATA_ONLY});
    ARRAY_EACH (primitive, &primitives->all)
        add_primitive_row(view, table, primitive);
    table_rank(table, ranking_of(primitives));
    table->data_only = !primitives->all.count;
    table_add_note(table, "[percentages are of the blocked time, %.3f s]",
                   (double)primitives->blocked_ns / NS_PER_SECOND);
}

static void add_calls(const struct primitives *primitives)
{
    const struct view *view = primitives->view;
    AUTO(sums_deinit) struct sums calls = {1};
    ARRAY_EACH (blocking, &primitives->blockings)
        sums_add(&calls, (*blocking)->is.call, &(*blocking)->ns);
    struct table *table =
        document_add_table(view->document, "blocking_calls", "Blocked Time by System Call");
    TABLE_COLUMNS(table, {"blocked_seconds", "Seconds", COLUMN_SECONDS}, {"call", "Call"});
    for (size_t i = 0; i < sums_count(&calls); i++) {
        uint32_t call = calls.keys.items[i];
        TABLE_ROW(table, seconds_value(*sums_at(&calls, i)),
                  text_value(call ? profile_text(view->profile, call) : "[not seen]"))
            ->cost = (double)*sums_at(&calls, i);
    }
    table_rank(table, ranking_of(primitives));
    table->data_only = !sums_count(&calls);
}

void primitives_add_summaries(const struct primitives *primitives)
{
    add_primitives(primitives);
    add_calls(primitives);
}

void primitives_tag_paths(const struct primitives *primitives, struct table *table)
{
    const struct view *view = primitives->view;
    int labels = table_find_column(table, "labels");
    size_t column = table_add_column(
        table, (struct column){"primitive", "Primitive", .flags = COLUMN_DATA_ONLY});
    for (size_t row = 0; row < table->rows.count; row++) {
        uint32_t path = waits_path(primitives->waits, view->profile,
                                   series_cell_stack(view->series, table->rows.items[row].id));
        uint32_t rank = map_get(&primitives->main_by_path, path);
        if (!rank)
            continue;
        const struct primitive *primitive = &primitives->all.items[rank - 1];
        const char *tag = document_text(view->document, "%s@%s", primitive->kind, primitive->name);
        AUTO_ARRAY text_array lines = {};
        ARRAY_PUSH(&lines,
                   document_text(view->document, "{ %s%s }", tag,
                                 map_get(&primitives->shared_paths, path) ? ", and others" : ""));
        struct value list = table_get(table, row, labels);
        for (const char *line = list.text; list.count--; line += strlen(line) + 1)
            ARRAY_PUSH(&lines, line);
        table_set(table, row, labels, table_list_value(table, lines.items, lines.count));
        table_set(table, row, column, text_value(tag));
    }
}
