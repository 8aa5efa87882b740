#include "analyze/waits/waits.h"

static const struct metric metrics[] = {
    {{"samples", "Samples", COLUMN_INTEGER, COLUMN_DATA_ONLY}, SUM_SAMPLES},
    {{"samples_running", "Samples\nRunning", COLUMN_INTEGER, COLUMN_DATA_ONLY},
     WALL_SUM_RUNNING_SAMPLES},
    {{"samples_blocked", "Samples\nBlocked", COLUMN_INTEGER, COLUMN_DATA_ONLY},
     WALL_SUM_BLOCKED_SAMPLES},
    {{"seconds", "Seconds", COLUMN_SECONDS}, SUM_WEIGHT, .scale = 1e-9},
    {{"running_seconds", "Running", COLUMN_SECONDS}, WALL_SUM_RUNNING, .scale = 1e-9},
    {{"ready_seconds", "Waiting\nfor CPU", COLUMN_SECONDS, COLUMN_OPTIONAL},
     WALL_SUM_READY,
     .scale = 1e-9},
    {{"blocked_seconds", "Blocked", COLUMN_SECONDS}, WALL_SUM_BLOCKED, .scale = 1e-9},
    {{"wait_seconds", "On a\nPrimitive", COLUMN_SECONDS, COLUMN_OPTIONAL},
     WALL_SUM_WAITING,
     .scale = 1e-9},
    {{"unknown_seconds", "Unknown", COLUMN_SECONDS, COLUMN_DATA_ONLY},
     WALL_SUM_UNKNOWN,
     .scale = 1e-9},
};

static void make_series(struct waits *waits, struct analysis *analysis)
{
    struct series_type type = {CSTACK_NAME, CSTACK_NAME, CSTACK_EVENT, TRACE_UNIT_NANOSECONDS,
                               WALL_SUMS,   SUM_WEIGHT,  metrics,      LENGTH_OF(metrics)};
    waits->wall = series_create(analysis->profile, type);
    waits->event = analysis->options->event;
}

struct blocking_search {
    const struct waits *waits;
    struct blocking_key key;
};

static bool is_same_blocking(const void *context, uint32_t position)
{
    const struct blocking_search *search = context;
    return memcmp(&search->waits->blockings.items[position - 1].is, &search->key,
                  sizeof search->key) == 0;
}

static void add_blocking(struct waits *waits, const struct profile *profile, const uint64_t *row)
{
    struct blocking_search search = {
        waits,
        {profile_thread_of(profile, row[TRACE_SAMPLE_THREAD]),
         row[TRACE_SAMPLE_STACK],
         row[CSTACK_CALL],
         row[CSTACK_MEMBERS],
         {row[CSTACK_KIND], row[CSTACK_PRIMITIVE], row[CSTACK_VARIABLE]},
         profile_thread_of(profile, row[CSTACK_HOLDER]),
         row[CSTACK_HOLDER_STACK],
         MIN(row[CSTACK_HOLDER_STATE], WALL_UNKNOWN)}};
    uint32_t *position =
        map_intern(&waits->blocking_positions, hash_bytes(&search.key, sizeof search.key),
                   is_same_blocking, &search);
    if (!*position) {
        ARRAY_PUSH(&waits->blockings, {search.key});
        *position = waits->blockings.count;
    }
    waits->blockings.items[*position - 1].ns += row[TRACE_SAMPLE_WEIGHT];
}

static void take_share(struct waits *waits, const struct profile *profile, const uint64_t *row)
{
    enum wall_state state = MIN(row[CSTACK_STATE], WALL_UNKNOWN);
    uint64_t time_ns = row[TRACE_SAMPLE_TIME], weight = row[TRACE_SAMPLE_WEIGHT];
    uint32_t thread = row[TRACE_SAMPLE_THREAD], stack = row[TRACE_SAMPLE_STACK];
    uint64_t sums[WALL_SUMS] = {row[CSTACK_SAMPLES], weight};
    sums[WALL_SUM_RUNNING + state] = weight;
    sums[WALL_SUM_WAITING] = state == WALL_BLOCKED && row[CSTACK_KIND] ? weight : 0;
    sums[WALL_SUM_RUNNING_SAMPLES] = state == WALL_RUNNING ? sums[SUM_SAMPLES] : 0;
    sums[WALL_SUM_BLOCKED_SAMPLES] = state == WALL_BLOCKED ? sums[SUM_SAMPLES] : 0;
    if (!wall_parts_include(waits->event, state) ||
        !series_add(waits->wall, time_ns, thread, stack, sums))
        return;
    if (stack)
        map_put(&waits->last_stacks, profile_thread_of(profile, thread), stack);
    if (state == WALL_BLOCKED)
        add_blocking(waits, profile, row);
}

/* Of the rows that repeat a thread's deadlock, the latest holds. */
static void take_deadlocked(struct waits *waits, const struct profile *profile, const uint64_t *row)
{
    const struct filter_options *filter = &profile->options.filter;
    struct deadlocked member = {
        profile_thread_of(profile, row[DEADLOCK_THREAD]),
        row[DEADLOCK_STACK],
        profile_thread_of(profile, row[DEADLOCK_HOLDER]),
        {row[DEADLOCK_KIND], row[DEADLOCK_PRIMITIVE], row[DEADLOCK_VARIABLE]},
        row[DEADLOCK_SINCE],
        row[DEADLOCK_TIME]};
    if (member.until_ns < filter->from_ns || (filter->to_ns && member.since_ns > filter->to_ns))
        return;
    struct deadlocked *known =
        MAP_ITEM(&waits->deadlocked_positions, member.thread, &waits->deadlocked, member);
    if (member.until_ns > known->until_ns)
        *known = member;
}

void waits_take_batch(struct waits *waits, struct analysis *analysis,
                      const struct trace_batch *batch)
{
    const struct profile *profile = analysis->profile;
    const struct series *stream = profile_series_of(profile, batch->stream);
    bool is_wall = stream && trace_batch_is(&profile->tables, batch, TRACE_CSTACK);
    if (!is_wall && !trace_batch_is(&profile->tables, batch, TRACE_DEADLOCKS))
        return;
    if (!waits->wall)
        make_series(waits, analysis);
    if (is_wall)
        waits->wall->period = stream->period;
    wall_parts_take_batch(&waits->parts, analysis, batch);
    uint64_t row[TRACE_MAX_COLUMNS] = {};
    for (size_t at = 0; at < batch->rows; at++) {
        if (is_wall) {
            wall_row_read(profile, batch, at, row);
            take_share(waits, profile, row);
        } else {
            trace_batch_row(batch, at, row);
            take_deadlocked(waits, profile, row);
        }
    }
}

/* A counting sort, which also tells where each thread's begin. */
static void sort_by_thread(struct waits *waits, size_t thread_count)
{
    size_t count = waits->blockings.count;
    ARRAY_EXTEND(&waits->first_blockings, thread_count + 2);
    uint32_t *next =
        waits->first_blockings.items + 1; /* each ends up where the next thread's begin */
    ARRAY_EACH (blocking, &waits->blockings)
        next[blocking->is.thread + 1]++;
    for (size_t thread = 0; thread < thread_count; thread++)
        next[thread + 1] += next[thread];
    AUTO_FREE struct blocking *unsorted = TAKE(waits->blockings.items);
    waits->blockings.capacity = 0;
    ARRAY_RESERVE(&waits->blockings, count);
    for (size_t i = 0; i < count; i++)
        waits->blockings.items[next[unsorted[i].is.thread]++] = unsorted[i];
}

static void add_blocked_time(struct waits *waits, const struct sums *by_thread)
{
    const struct profile_thread *threads = waits->wall->profile->threads.items;
    for (size_t i = 0; i < sums_count(by_thread); i++)
        sums_add(&waits->blocked_by_process, threads[by_thread->keys.items[i]].process,
                 &sums_at(by_thread, i)[WALL_SUM_BLOCKED]);
}

void waits_finish(struct waits *waits, struct analysis *analysis)
{
    if (!waits->wall)
        make_series(waits, analysis);
    if (waits->first_blockings.count)
        return;
    map_deinit(&waits->blocking_positions);
    sort_by_thread(waits, analysis->profile->threads.count);
    waits->blocked_by_process.width = 1;
    add_blocked_time(waits, &waits->wall->threads);
    add_blocked_time(waits, &waits->wall->other_threads);
}

void waits_deinit(struct waits *waits)
{
    free(waits->blockings.items);
    free(waits->first_blockings.items);
    free(waits->deadlocked.items);
    free(waits->path_of_stack.items);
    map_deinit(&waits->blocking_positions);
    map_deinit(&waits->deadlocked_positions);
    map_deinit(&waits->path_by_step);
    map_deinit(&waits->last_stacks);
    sums_deinit(&waits->blocked_by_process);
}

blocking_array waits_of_view(const struct waits *waits, const struct view *view)
{
    const uint32_t *first = waits->first_blockings.items;
    blocking_array found = {};
    ARRAY_EACH (thread, &view->series->threads.keys)
        for (size_t i = first[*thread]; i < first[*thread + 1]; i++)
            ARRAY_PUSH(&found, &waits->blockings.items[i]);
    return found;
}
