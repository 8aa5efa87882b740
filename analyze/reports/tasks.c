/* The tables of processes and threads. Declared in flat.h. */
#include "analyze/reports/flat.h"

struct process_node {
    uint32_t parent, first_child, next_sibling;
    uint32_t depth;
    double cost_under; /* with its descendants */
    uint32_t fork;     /* the entry before its exec, which shares its row */
    bool is_shown;
};

static void sum_by_process(const struct view *view, struct sums *processes)
{
    const struct sums *threads = &view->series->threads;
    processes->width = threads->width;
    for (size_t i = 0; i < sums_count(threads); i++)
        sums_add(processes, view->profile->threads.items[threads->keys.items[i]].process,
                 sums_at(threads, i));
}

static uint64_t process_key(uint32_t run, uint64_t serial)
{
    return hash_u64(serial) + run;
}

static int compare_births(const void *a, const void *b, void *context)
{
    const struct trace_process *processes = context;
    const struct trace_process *one = &processes[*(const uint32_t *)a],
                               *other = &processes[*(const uint32_t *)b];
    return one->run != other->run ? COMPARE(one->run, other->run)
                                  : COMPARE(one->serial, other->serial);
}

/* A parent has a lower serial than its child, which rules out loops. */
static struct process_node *link_processes(const struct trace_tables *tables)
{
    const struct trace_process *processes = tables->processes.items;
    struct process_node *nodes = NEW_N(struct process_node, tables->processes.count);
    AUTO(map_deinit) struct map by_serial = {};
    AUTO_ARRAY u32_array by_birth = {}; /* the table has them as they were first sampled */
    for (uint32_t at = 1; at < tables->processes.count; at++) {
        map_put(&by_serial, process_key(processes[at].run, processes[at].serial), at);
        ARRAY_PUSH(&by_birth, at);
    }
    if (by_birth.count)
        qsort_r(by_birth.items, by_birth.count, sizeof(uint32_t), compare_births,
                (void *)processes);
    for (size_t i = by_birth.count; i--;) {
        uint32_t at = by_birth.items[i];
        uint32_t parent =
            map_get(&by_serial, process_key(processes[at].run, processes[at].parent_serial));
        if (processes[parent].serial >= processes[at].serial)
            parent = 0;
        nodes[at].parent = parent;
        nodes[at].next_sibling = nodes[parent].first_child;
        nodes[parent].first_child = at;
    }
    return nodes;
}

/* A fork that does nothing but exec is one process to people. Its sums move to the exec. */
static void join_forks_to_execs(const struct trace_tables *tables, struct process_node *nodes,
                                struct sums *processes)
{
    const struct trace_process *entries = tables->processes.items;
    for (uint32_t parent = 0; parent < tables->processes.count; parent++)
        for (uint32_t *link = &nodes[parent].first_child; *link;
             link = &nodes[*link].next_sibling) {
            uint32_t fork = *link, exec = nodes[fork].first_child;
            if (entries[fork].origin != TRACE_ORIGIN_FORK || !exec || nodes[exec].next_sibling ||
                entries[exec].origin != TRACE_ORIGIN_EXEC)
                continue;
            nodes[exec].parent = parent;
            nodes[exec].next_sibling = nodes[fork].next_sibling;
            nodes[exec].fork = fork;
            nodes[fork].first_child = 0;
            *link = exec;
            if (!sums_find(processes, fork))
                continue;
            size_t to = sums_row(processes, exec), from = sums_row(processes, fork);
            sums_accumulate(sums_at(processes, to), sums_at(processes, from), processes->width);
            memset(sums_at(processes, from), 0, processes->width * sizeof(uint64_t));
        }
}

static u32_array in_tree_order(struct process_node *nodes)
{
    u32_array order = {};
    for (uint32_t at = nodes[0].first_child; at;) {
        ARRAY_PUSH(&order, at);
        nodes[at].depth = nodes[at].parent ? nodes[nodes[at].parent].depth + 1 : 0;
        if (nodes[at].first_child) {
            at = nodes[at].first_child;
            continue;
        }
        while (at && !nodes[at].next_sibling)
            at = nodes[at].parent;
        at = nodes[at].next_sibling;
    }
    return order;
}

static int compare_costs(const void *a, const void *b, void *context)
{
    const struct view *view = ((const void **)context)[0];
    const struct sums *processes = ((const void **)context)[1];
    return COMPARE(sums_at(processes, *(const uint32_t *)b)[view->cost],
                   sums_at(processes, *(const uint32_t *)a)[view->cost]);
}

/*
 * People see the processes that pass the cutoff, and their ancestors. Gives the share of the rest.
 */
static double mark_shown(const struct view *view, const struct sums *processes,
                         struct process_node *nodes)
{
    AUTO_ARRAY u32_array ranked = {};
    for (size_t i = 0; i < sums_count(processes); i++)
        ARRAY_PUSH(&ranked, i);
    if (ranked.count)
        qsort_r(ranked.items, ranked.count, sizeof(uint32_t), compare_costs,
                (const void *[]){view, processes});
    double before = 0, left_out = 0;
    for (size_t rank = 0; rank < ranked.count; rank++) {
        double percent = view_percent(view, sums_at(processes, ranked.items[rank]));
        uint32_t at = processes->keys.items[ranked.items[rank]];
        if (cutoff_keeps(&view->options->process_cutoff, rank, percent, before))
            for (; at && !nodes[at].is_shown; at = nodes[at].parent)
                nodes[at].is_shown = true;
        else if (!nodes[at].is_shown)
            left_out += percent;
        before += percent;
    }
    return left_out;
}

static void add_tree_row(const struct view *view, struct table *table, const struct sums *processes,
                         const struct process_node *nodes, uint32_t at)
{
    static const char *const origins[TRACE_ORIGINS] = {"launch", "attach", "fork", "exec"};
    static const uint64_t none[SERIES_MAX_SUMS];
    const struct trace_process *process = &view->profile->tables.processes.items[at];
    const uint64_t *sums = sums_find(processes, at) ? sums_find(processes, at) : none;
    struct row *row =
        VIEW_ROW(view, table, at, sums, real_value(view_percent(view, sums)),
                 percent_value(nodes[at].cost_under, view->whole),
                 real_value((double)process->start_ns / 1e9), integer_value(process->pid),
                 integer_value(process->parent_pid), integer_value(nodes[at].depth),
                 text_value(nodes[at].fork                    ? "fork+exec"
                            : process->origin < TRACE_ORIGINS ? origins[process->origin]
                                                              : "unknown"),
                 text_value(profile_text(view->profile, process->name)),
                 text_value(process->path ? profile_text(view->profile, process->path) : nullptr));
    row->depth = MIN(nodes[at].depth, UINT16_MAX);
}

static void add_process_tree(const struct view *view)
{
    AUTO(sums_deinit) struct sums joined = {};
    const struct sums *processes = &joined;
    sum_by_process(view, &joined);
    AUTO_FREE struct process_node *nodes = link_processes(&view->profile->tables);
    join_forks_to_execs(&view->profile->tables, nodes, &joined);
    AUTO_ARRAY u32_array order = in_tree_order(nodes);
    for (size_t i = order.count; i--;) {
        struct process_node *node = &nodes[order.items[i]];
        const uint64_t *sums = sums_find(processes, order.items[i]);
        node->cost_under += sums ? (double)sums[view->cost] : 0;
        nodes[node->parent].cost_under += node->cost_under;
    }
    double left_out = mark_shown(view, processes, nodes);
    struct table *table = view_add_table(view, "process_tree", "Process Tree");
    TABLE_COLUMNS(table, {"percent", "% Total", COLUMN_PERCENT, COLUMN_LEADING},
                  {"inclusive_percent", "% With\nChildren", COLUMN_PERCENT, COLUMN_LEADING},
                  {"start_seconds", "Start", COLUMN_SECONDS}, {"pid", "PID"},
                  {"parent_pid", "Parent", .flags = COLUMN_DATA_ONLY},
                  {"depth", "Depth", COLUMN_INTEGER, COLUMN_DATA_ONLY}, {"origin", "Began by"},
                  {"process", "Process", .flags = COLUMN_INDENTED},
                  {"path", "Path", .flags = COLUMN_DATA_ONLY});
    ARRAY_EACH (at, &order) {
        add_tree_row(view, table, processes, nodes, *at);
        if (!nodes[*at].is_shown) {
            ARRAY_LAST(&table->rows).flags |= ROW_CUT;
            table->cut_rows++;
        }
    }
    const struct cutoff *cutoff = &view->options->process_cutoff;
    table->cut_everywhere = cutoff->given;
    table->cut_note = cutoff_note(cutoff, view->document, table->cut_rows, left_out);
    table->data_only = order.count < 2 || order.count == view->profile->runs.count - 1;
}

struct pool {
    uint32_t first, instances;
};

static void add_processes(const struct view *view, const struct sums *processes)
{
    const struct trace_process *entries = view->profile->tables.processes.items;
    bool pools = view->options->group_by == GROUP_BY_EXECUTABLE;
    AUTO(sums_deinit) struct sums groups = {processes->width};
    AUTO_ARRAY ARRAY(struct pool) members = {};
    for (size_t i = 0; i < sums_count(processes); i++) {
        uint32_t process = processes->keys.items[i];
        size_t group = sums_row(&groups, pools ? entries[process].name : process);
        sums_accumulate(sums_at(&groups, group), sums_at(processes, i), groups.width);
        ARRAY_EXTEND(&members, group + 1);
        if (!members.items[group].instances++)
            members.items[group].first = process;
    }
    struct table *table = view_add_table(view, "processes", "Process Summary");
    TABLE_COLUMNS(table, {"instances", "Instances", COLUMN_INTEGER, pools ? 0 : COLUMN_DATA_ONLY},
                  {"pid", "PID"}, {"process", "Process"});
    for (size_t i = 0; i < members.count; i++) {
        const struct trace_process *first = &entries[members.items[i].first];
        VIEW_ROW(view, table, members.items[i].first, sums_at(&groups, i),
                 integer_value(members.items[i].instances),
                 members.items[i].instances == 1 ? integer_value(first->pid) : BLANK_VALUE,
                 text_value(profile_text(view->profile, first->name)));
    }
    view_rank(view, table, &view->options->process_cutoff);
    table->data_only = sums_count(processes) < 2;
}

static void add_threads(const struct view *view, size_t process_count)
{
    const struct sums *threads = &view->series->threads;
    unsigned if_several = process_count > 1 ? 0 : COLUMN_DATA_ONLY;
    struct table *table = view_add_table(view, "threads", "Thread Summary");
    TABLE_COLUMNS(table, {"tid", "TID"}, {"thread", "Thread"}, {"pid", "PID", .flags = if_several},
                  {"process", "Process", .flags = if_several});
    for (size_t i = 0; i < sums_count(threads); i++) {
        uint32_t number = threads->keys.items[i];
        const struct profile_thread *thread = &view->profile->threads.items[number];
        const struct trace_process *process = profile_process_of(view->profile, number);
        VIEW_ROW(view, table, number, sums_at(threads, i), integer_value(thread->tid),
                 text_value(thread->name), integer_value(process->pid),
                 text_value(profile_text(view->profile, process->name)));
    }
    view_rank(view, table, &view->options->process_cutoff);
    table->data_only = sums_count(threads) == process_count && !view->options->per_thread;
}

void flat_add_tasks(const struct view *view)
{
    AUTO(sums_deinit) struct sums processes = {};
    sum_by_process(view, &processes);
    if (view->options->group_by != GROUP_BY_MODULE) {
        add_process_tree(view);
        add_processes(view, &processes);
    }
    add_threads(view, sums_count(&processes));
}
