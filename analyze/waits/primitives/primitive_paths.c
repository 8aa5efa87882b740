/* Under each primitive, the call paths of its holders and its waiters. Declared in primitives.h. */
#include "analyze/waits/primitives/primitives.h"

#include "common/text/text.h"

enum {
    NAMED_THREADS = 3
};

/* Those who hold, or wait, in one state and on one path. */
struct party {
    uint32_t stack, state;
    uint64_t ns;
    uint32_t last_share; /* a position in `shares`, from 1 */
};

/* Few parties are shown, so only those have their shares summed by thread. */
struct share {
    uint32_t thread, previous;
    uint64_t ns;
};

struct parties {
    ARRAY(struct party) all;
    ARRAY(struct share) shares;
    struct map positions;
};

static void parties_deinit(struct parties *parties)
{
    free(parties->all.items);
    free(parties->shares.items);
    map_deinit(&parties->positions);
}

static void join_party(const struct primitives *primitives, struct parties *parties,
                       struct party is, uint32_t thread)
{
    uint32_t path = waits_path(primitives->waits, primitives->view->profile, is.stack);
    struct party *party = MAP_ITEM(&parties->positions, map_pair(path, is.state), &parties->all,
                                   {is.stack, is.state});
    party->ns += is.ns;
    ARRAY_PUSH(&parties->shares, {thread, party->last_share, is.ns});
    party->last_share = parties->shares.count;
}

static struct sums threads_of(const struct parties *parties, const struct party *party)
{
    AUTO_ARRAY ARRAY(struct share) backwards = {};
    for (uint32_t at = party->last_share; at; at = ARRAY_LAST(&backwards).previous)
        ARRAY_PUSH(&backwards, parties->shares.items[at - 1]);
    struct sums threads = {1};
    for (size_t i = backwards.count; i--;)
        sums_add(&threads, backwards.items[i].thread, &backwards.items[i].ns);
    return threads;
}

/* Which looks at a running holder had a sample beside them is chance, so those speak for all. */
static void spread_unsampled(struct parties *holders)
{
    uint32_t position = map_get(&holders->positions, map_pair(0, WALL_RUNNING));
    double sampled = 0;
    ARRAY_EACH (party, &holders->all)
        sampled += party->stack && party->state == WALL_RUNNING ? (double)party->ns : 0;
    if (!position || !sampled)
        return;
    double unsampled = (double)TAKE_LEAVING(holders->all.items[position - 1].ns, 0);
    ARRAY_EACH (party, &holders->all)
        if (party->state == WALL_RUNNING)
            party->ns += (uint64_t)MIN(unsampled * (double)party->ns / sampled, (double)INT64_MAX);
}

static int compare_parties(const void *first, const void *second)
{
    const struct party *a = first, *b = second;
    return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->stack, b->stack);
}

static struct value threads_value(const struct view *view, struct table *table,
                                  const struct sums *threads)
{
    AUTO_ARRAY text_array labels = {};
    uint64_t first = sums_heaviest(threads);
    if (first)
        ARRAY_PUSH(&labels, waits_thread_label(view, first));
    size_t limit = sums_count(threads) > NAMED_THREADS ? NAMED_THREADS - 1 : NAMED_THREADS;
    ARRAY_EACH (thread, &threads->keys)
        if (*thread && *thread != first && labels.count < limit)
            ARRAY_PUSH(&labels, waits_thread_label(view, *thread));
    if (sums_count(threads) > NAMED_THREADS)
        ARRAY_PUSH(&labels,
                   document_text(view->document, "and %zu more", sums_count(threads) - limit));
    return table_list_value(table, labels.items, labels.count);
}

static void add_party_row(const struct primitives *primitives, struct table *table,
                          const struct parties *parties, const struct party *party,
                          const char *role)
{
    const struct view *view = primitives->view;
    AUTO(sums_deinit) struct sums threads = threads_of(parties, party);
    uint32_t thread = sums_heaviest(&threads);
    const struct profile_thread *first = &view->profile->threads.items[thread];
    const char *state = thread ? waits_state_name(party->state) : nullptr;
    const char *const role_lines[] = {role,
                                      document_text(view->document, "(%s)", state ? state : "")};
    const char *why_none = thread ? "[not sampled meanwhile]"
                                  : "[none: the lock was changing hands, or has no single owner]";
    TABLE_ROW(table, percent_value(party->ns, primitives->blocked_ns), seconds_value(party->ns),
              text_value(role), text_value(state),
              table_list_value(table, role_lines, state && text_equal(role, "holder") ? 2 : 1),
              threads_value(view, table, &threads),
              integer_value(thread ? sums_count(&threads) : 0),
              thread ? integer_value(first->tid) : BLANK_VALUE,
              text_value(thread ? first->name : nullptr),
              party->stack ? waits_path_value(view, table, party->stack, view->options->frame_depth)
                           : table_list_value(table, &why_none, 1),
              waits_path_value(view, table, party->stack, 0))
        ->flags = ROW_STARTS_GROUP;
}

static void add_parties(const struct primitives *primitives, struct table *table,
                        struct parties *parties, const char *role)
{
    ARRAY_SORT(&parties->all, compare_parties);
    double before = 0, left_out = 0;
    size_t shown = 0, cut = 0;
    ARRAY_EACH (party, &parties->all) {
        double percent = value_number(percent_value(party->ns, primitives->blocked_ns));
        if (!party->ns)
            break;
        if (!cut && cutoff_keeps(primitives->cutoff, shown++, percent, before)) {
            add_party_row(primitives, table, parties, party, role);
        } else {
            cut++;
            left_out += percent;
        }
        before += percent;
    }
    if (cut)
        table_add_note(table, "[%ss: %s]", role,
                       cutoff_note(primitives->cutoff, table->document, cut, left_out));
}

static void add_primitive(const struct primitives *primitives, const struct primitive *primitive)
{
    AUTO(parties_deinit) struct parties holders = {};
    AUTO(parties_deinit) struct parties waiters = {};
    bool has_holder = false;
    for (size_t i = 0; !has_holder && i < primitive->blockings.count; i++)
        has_holder = primitive->blockings.items[i]->is.holder;
    ARRAY_EACH (entry, &primitive->blockings) {
        const struct blocking_key *is = &(*entry)->is;
        join_party(primitives, &waiters, (struct party){is->stack, WALL_BLOCKED, (*entry)->ns},
                   is->thread);
        if (has_holder)
            join_party(primitives, &holders,
                       (struct party){is->holder_stack, is->holder ? is->holder_state : WALL_STATES,
                                      (*entry)->ns},
                       is->holder);
    }
    spread_unsampled(&holders);

    struct table *table =
        document_add_table(primitives->view->document, "primitive_paths",
                           "Blocking Primitive %s@%s", primitive->kind, primitive->name);
    table_add_scope(table, "kind", text_value(primitive->kind));
    table_add_scope(table, "name", text_value(primitive->name));
    table_add_scope(table, "program", text_value(primitive->program));
    TABLE_COLUMNS(table, {"percent", "% of\nBlocked", COLUMN_PERCENT},
                  {"wait_seconds", "Seconds\nWaited", COLUMN_SECONDS},
                  {"role", "Role", .flags = COLUMN_DATA_ONLY},
                  {"state", "State", .flags = COLUMN_DATA_ONLY},
                  {"role_label", "Role", COLUMN_LIST, COLUMN_DISPLAY_ONLY | COLUMN_WHOLE},
                  {"thread_labels", "Threads", COLUMN_LIST, COLUMN_DISPLAY_ONLY},
                  {"threads", "Threads", COLUMN_INTEGER, COLUMN_DATA_ONLY},
                  {"main_tid", "TID", .flags = COLUMN_DATA_ONLY},
                  {"main_thread", "Thread", .flags = COLUMN_DATA_ONLY},
                  {"labels", "Path, leaf first", COLUMN_LIST, COLUMN_DISPLAY_ONLY},
                  {"path", "Path", COLUMN_LIST, COLUMN_DATA_ONLY});
    add_parties(primitives, table, &holders, "holder");
    add_parties(primitives, table, &waiters, "waiter");
}

void primitives_add_details(const struct primitives *primitives)
{
    for (size_t rank = 0; rank < primitives->shown; rank++)
        add_primitive(primitives, &primitives->all.items[rank]);
}
