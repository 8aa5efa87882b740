#include "record/waits/rows.h"

enum {
    /* A sample this near to a look that saw its thread hold a lock shows what it did meanwhile. */
    HOLDER_SAMPLE_REACH_US = 200,
    MAX_ROWS_PER_WAIT = 16, /* a lock can have thousands of waiters */
};

struct writing {
    struct wall_rows *rows;
    struct watch *watch;
};

static void write_row(const struct writing *writing, uint64_t *row, uint64_t weight_ns)
{
    struct wall_rows *rows = writing->rows;
    struct recording *recording = rows->watches->recording;
    uint64_t *unsampled = &writing->watch->unsampled_ns[row[CSTACK_STATE]];
    *unsampled += weight_ns;
    row[TRACE_SAMPLE_WEIGHT] = weight_ns;
    row[CSTACK_SAMPLES] = *unsampled / rows->stream.period;
    *unsampled %= rows->stream.period;
    recording->counts.samples += row[CSTACK_SAMPLES];
    spool_row(recording->spool, recording_stream(recording, &rows->stream), row);
}

static void fill_wait(struct watches *watches, const struct wait *wait, uint64_t *row)
{
    const char *socket =
        wait->socket ? sockets_name(&watches->namer.sockets, wait->socket) : nullptr;
    row[CSTACK_CALL] = wait->call;
    row[CSTACK_KIND] = wait->kind;
    row[CSTACK_PRIMITIVE] =
        socket ? trace_add_string(&watches->recording->spool->tables, socket) : wait->primitive;
    row[CSTACK_VARIABLE] = wait->variable;
    row[CSTACK_MEMBERS] = wait->members;
    row[CSTACK_HOLDER] = wait->holder;
    row[CSTACK_HOLDER_STACK] = wait->holder_stack;
    row[CSTACK_HOLDER_STATE] = wait->holder_state;
}

/* A holder that runs has no stack to read, so the wait is split among its CPU samples. */
static void write_wait(const struct writing *writing, const struct share *share, uint64_t *row)
{
    struct watches *watches = writing->rows->watches;
    const struct stretch *stretch = share->stretch;
    const struct watch *holder = watches_find(watches, stretch->wait.holder_serial);
    fill_wait(watches, &stretch->wait, row);
    size_t first = 0, end = 0;
    if (holder && stretch->wait.holder_state == WALL_RUNNING) {
        uint64_t reach_ns = HOLDER_SAMPLE_REACH_US * NS_PER_US;
        first = ledger_samples_before(&holder->ledger, stretch->first_ns - reach_ns);
        end = ledger_samples_before(&holder->ledger, stretch->last_ns + reach_ns);
    }
    if (first >= end) {
        write_row(writing, row, share->weight_ns);
        return;
    }
    size_t count = MIN(end - first, (size_t)MAX_ROWS_PER_WAIT);
    struct splitter weight = {share->weight_ns, count};
    for (size_t i = 0; i < count; i++) {
        size_t at = first + (2 * i + 1) * (end - first) / (2 * count);
        uint64_t part = splitter_next(&weight, 1);
        row[CSTACK_HOLDER_STACK] = holder->ledger.samples.items[at].stack;
        write_row(writing, row, part);
        row[TRACE_SAMPLE_TIME] += part;
    }
}

static void write_share(void *context, const struct share *share)
{
    static const char *const blanks[] = {
        [BLANK_UNSAMPLED] = "[running, not sampled]",
        [BLANK_SYSTEM_TIME] = "[system time, or not sampled]",
        [BLANK_UNSEEN_WAIT] = "[blocked between looks]",
        [BLANK_UNSEEN_THREAD] = "[ended before the first look]",
    };
    const struct writing *writing = context;
    struct watches *watches = writing->rows->watches;
    uint64_t row[CSTACK_COLUMN_COUNT] = {
        recording_time(watches->recording, share->time_ns), writing->watch->trace_thread,
        share->cpu,
        share->blank ? watches_blank_stack(watches, blanks[share->blank]) : share->stack,
        [CSTACK_STATE] = share->state};
    if (share->stretch)
        write_wait(writing, share, row);
    else
        write_row(writing, row, share->weight_ns);
}

/* A thread that has ended got its number then, since the recording may have forgotten it. */
static bool number_thread(const struct watches *watches, struct watch *watch)
{
    struct thread *thread = watch_thread(watches, watch);
    if (thread)
        watch->trace_thread = recording_thread(watches->recording, thread);
    return thread || watch->has_ended;
}

static void settle(struct wall_rows *rows, struct watch *watch, bool is_last)
{
    if (!watch->is_counted || !number_thread(rows->watches, watch))
        return;
    if (!watch->has_ended)
        watch_count_switches(rows->watches, watch);
    ledger_settle(&watch->ledger, &(struct settlement){rows->sample_period_ns, rows->samples_kernel,
                                                       is_last || watch->has_ended, write_share,
                                                       &(struct writing){rows, watch}});
}

void wall_rows_settle(struct wall_rows *rows, struct watch *watch)
{
    ledger_sort_samples(&watch->ledger);
    settle(rows, watch, true);
    ledger_turn_page(&watch->ledger, true);
}

void wall_rows_settle_all(struct wall_rows *rows, bool is_last)
{
    struct watches *watches = rows->watches;
    ARRAY_EACH (watch, &watches->all)
        ledger_sort_samples(&(*watch)->ledger);
    ARRAY_EACH (watch, &watches->all)
        settle(rows, *watch, is_last);
    ARRAY_EACH (watch, &watches->all)
        ledger_turn_page(&(*watch)->ledger, is_last);
    watches_sweep(watches);
    namer_forget(&watches->namer);
}

static uint32_t latest_sample(const struct watch *watch)
{
    return watch && watch->ledger.samples.count ? ARRAY_LAST(&watch->ledger.samples).stack : 0;
}

void wall_rows_snapshot(struct wall_rows *rows)
{
    struct watches *watches = rows->watches;
    spool_fact(watches->recording->spool, FACT_CSTACK_SNAPSHOT, "yes");
    ARRAY_EACH (entry, &watches->all) {
        struct watch *watch = *entry;
        if (!watch->is_counted || watch->has_ended || !number_thread(watches, watch))
            continue;
        struct share share = {WALL_RUNNING, watch->ledger.looked_ns, rows->stream.period,
                              latest_sample(watch)};
        struct stretch stretch = {watch->wait};
        if (watch->ledger.is_blocked)
            share = (struct share){WALL_BLOCKED, share.time_ns, share.weight_ns, watch->wait.stack,
                                   .stretch = &stretch};
        else if (!share.stack)
            share.blank = rows->samples_kernel ? BLANK_UNSAMPLED : BLANK_SYSTEM_TIME;
        stretch.wait.holder_serial = 0; /* one row, not one for each of the holder's samples */
        write_share(&(struct writing){rows, watch}, &share);
    }
}
