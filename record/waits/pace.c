#include "record/waits/pace.h"

enum {
    DEFAULT_CPU_PERCENT = 5,
    CHOSEN_CPU_PERCENT = 33,
    SAVED_CPU_MS = 100, /* first looks read symbol tables, and must not hold up the next ones */
    YOUNGEST_GAP_US = 1000,
    LOOKS_PER_AGE = 8,
    IDLE_LOOKS_PER_SECOND = 1600,
    IDLE_AFTER_INTERVALS = 4,
    LONGEST_IDLE_GAP_MS = 1250,
};

struct pace pace_of(uint64_t interval_ns, bool is_chosen)
{
    return (struct pace){interval_ns, is_chosen ? CHOSEN_CPU_PERCENT : DEFAULT_CPU_PERCENT};
}

/* From a half to one and a half times the mean, so that no period of the target's is in step. */
static uint64_t varied(const struct pace *pace, uint64_t mean_ns)
{
    return mean_ns / 2 + hash_u64(pace->rounds) % 1024 * mean_ns / 1024;
}

void pace_begin_round(struct pace *pace, uint64_t now_ns)
{
    pace->rounds++;
    pace->round_ns = now_ns;
    cpu_budget_start(&pace->budget);
    pace->counted_idle = 0;
    if (now_ns >= pace->regular_ns)
        pace->regular_ns = now_ns + varied(pace, pace->interval_ns);
    pace->next_ns = pace->regular_ns;
}

void pace_schedule(struct pace *pace, struct watch *watch, uint64_t now_ns)
{
    uint64_t still_ns = watch->ledger.is_blocked ? now_ns - watch->blocked_since_ns : 0;
    uint64_t young_gap =
        MAX((now_ns - watch->begun_ns) / LOOKS_PER_AGE, YOUNGEST_GAP_US * NS_PER_US);
    uint64_t crowd_gap = pace->idle_count * NS_PER_SECOND / IDLE_LOOKS_PER_SECOND;
    uint64_t idle_gap = MIN(MIN(crowd_gap, still_ns), LONGEST_IDLE_GAP_MS * NS_PER_MS);
    watch->is_idle = watch->is_counted && still_ns > IDLE_AFTER_INTERVALS * pace->interval_ns;
    watch->due_ns = pace->regular_ns;
    if (watch->is_idle && idle_gap > pace->interval_ns) {
        watch->due_ns = pace->round_ns + varied(pace, idle_gap);
        pace->longest_gap_ns = MAX(pace->longest_gap_ns, idle_gap);
    } else if (!watch->is_idle && young_gap < pace->interval_ns) {
        watch->due_ns = MIN(watch->due_ns, pace->round_ns + varied(pace, young_gap));
    }
}

void pace_count(struct pace *pace, const struct watch *watch)
{
    pace->counted_idle += watch->is_idle;
    if (!watch->is_idle)
        pace->next_ns = MIN(pace->next_ns, watch->due_ns);
}

void pace_end_round(struct pace *pace)
{
    cpu_budget_stop(&pace->budget, pace->round_ns, pace->cpu_percent, SAVED_CPU_MS);
    pace->idle_count = pace->counted_idle;
    if (pace->budget.paid_ns <= pace->next_ns)
        return;
    pace->next_ns = pace->budget.paid_ns;
    pace->longest_gap_ns = MAX(pace->longest_gap_ns, pace->next_ns - pace->round_ns);
}

uint64_t pace_first_look(const struct pace *pace, uint64_t birth_ns)
{
    return birth_ns + varied(pace, MIN(YOUNGEST_GAP_US * NS_PER_US, pace->interval_ns));
}

void pace_ask_by(struct pace *pace, uint64_t time_ns)
{
    pace->next_ns = MIN(pace->next_ns, MAX(time_ns, pace->budget.paid_ns));
}

uint64_t pace_news_of_gap(struct pace *pace)
{
    bool is_news = pace->longest_gap_ns > 3 * pace->interval_ns &&
                   pace->longest_gap_ns > pace->told_gap_ns + pace->told_gap_ns / 4;
    return is_news ? pace->told_gap_ns = pace->longest_gap_ns : 0;
}
