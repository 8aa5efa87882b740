/*
 * When to look at which thread. Looks come in rounds, at random distances. A young thread is looked
 * at more often, since it may not live long. Where very many are idle, those are looked at less
 * often; and rounds move apart when they would take more than a set share of a CPU.
 */
#pragma once

#include "record/readings/cpu_budget.h"
#include "record/waits/watch.h"

struct pace {
    uint64_t interval_ns;
    unsigned cpu_percent;
    uint64_t next_ns; /* of the next round */

    uint64_t rounds, round_ns;
    uint64_t regular_ns; /* the next round for all that are neither young nor idle */
    struct cpu_budget budget;
    size_t idle_count, counted_idle;
    uint64_t longest_gap_ns, told_gap_ns;
};

/* An interval that the user chose may cost more. */
struct pace pace_of(uint64_t interval_ns, bool is_chosen);

void pace_begin_round(struct pace *pace, uint64_t now_ns);
/* After a look. */
void pace_schedule(struct pace *pace, struct watch *watch, uint64_t now_ns);
/* For every watch of a round, looked at or not. */
void pace_count(struct pace *pace, const struct watch *watch);
void pace_end_round(struct pace *pace);

uint64_t pace_first_look(const struct pace *pace, uint64_t birth_ns);
/* Brings the next round forward, as far as the cost allows. */
void pace_ask_by(struct pace *pace, uint64_t time_ns);
/* The longest time between looks, if that is far above both the interval and the last answer. */
uint64_t pace_news_of_gap(struct pace *pace);
