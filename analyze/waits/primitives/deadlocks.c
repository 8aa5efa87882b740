/* Declared in waits.h. */
#include "analyze/waits/waits.h"

static void add_member(const struct view *view, struct table *table,
                       const struct deadlocked *member, size_t cycle)
{
    const struct profile_thread *threads = view->profile->threads.items;
    const char *kind = profile_text(view->profile, member->primitive.kind);
    const char *name = waits_primitive_name(view, member->primitive);
    const char *holder = waits_thread_label(view, member->holder);
    const char *const lines[] = {document_text(view->document, "%s@%s", kind, name),
                                 document_text(view->document, "held by %s", holder ? holder : "?"),
                                 document_text(view->document, "from %.3f s to %.3f s at least",
                                               (double)member->since_ns / NS_PER_SECOND,
                                               (double)member->until_ns / NS_PER_SECOND)};
    TABLE_ROW(table, integer_value(cycle), integer_value(threads[member->thread].tid),
              text_value(threads[member->thread].name), text_value(kind), text_value(name),
              integer_value(threads[member->holder].tid), seconds_value(member->since_ns),
              seconds_value(member->until_ns), table_list_value(table, lines, LENGTH_OF(lines)),
              waits_path_value(view, table, member->stack, view->options->frame_depth),
              waits_path_value(view, table, member->stack, 0))
        ->flags = ROW_STARTS_GROUP;
}

/* A cycle is shown whole if the filters keep any of its threads. */
void waits_add_deadlocks(const struct waits *waits, const struct view *view)
{
    struct table *table = document_add_table(view->document, "deadlocks",
                                             "Deadlock: These Threads Wait for Each Other");
    TABLE_COLUMNS(table, {"cycle", "Cycle", COLUMN_INTEGER}, {"tid", "TID"}, {"thread", "Thread"},
                  {"kind", "Kind", .flags = COLUMN_DATA_ONLY},
                  {"name", "Name", .flags = COLUMN_DATA_ONLY},
                  {"holder_tid", "Holder", .flags = COLUMN_DATA_ONLY},
                  {"since_seconds", "Since", COLUMN_SECONDS, COLUMN_DATA_ONLY},
                  {"until_seconds", "Until", COLUMN_SECONDS, COLUMN_DATA_ONLY},
                  {"wait", "Waits for", COLUMN_LIST, COLUMN_DISPLAY_ONLY},
                  {"labels", "Path, leaf first", COLUMN_LIST, COLUMN_DISPLAY_ONLY},
                  {"path", "Path", COLUMN_LIST, COLUMN_DATA_ONLY});
    AUTO_FREE bool *is_listed = NEW_N(bool, waits->deadlocked.count + 1);
    size_t cycles = 0;
    for (size_t first = 1; first <= waits->deadlocked.count; first++) {
        if (is_listed[first] ||
            !sums_find(&view->series->threads, waits->deadlocked.items[first - 1].thread))
            continue;
        cycles++;
        for (size_t at = first; at && !is_listed[at];) {
            const struct deadlocked *member = &waits->deadlocked.items[at - 1];
            add_member(view, table, member, cycles);
            is_listed[at] = true;
            at = map_get(&waits->deadlocked_positions, member->holder);
        }
    }
    table->data_only = !cycles;
}
