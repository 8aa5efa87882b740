#include "analyze/compare/trend/digests.h"

static void add_amount(struct digests *digests, uint32_t item, const struct amount *amount)
{
    ARRAY_EXTEND(&digests->sums, item + 1);
    if (!digests->sums.items[item].samples)
        ARRAY_PUSH(&digests->touched, item);
    amount_add(&digests->sums.items[item], amount);
}

static void finish_digest(struct digests *digests, const void *source, uint32_t run)
{
    size_t count = TAKE_LEAVING(digests->touched.count, 0);
    struct digest_entry *entries = NEW_N(struct digest_entry, count + 1);
    for (size_t i = 0; i < count; i++) {
        uint32_t item = digests->touched.items[i];
        struct amount sum = TAKE_LEAVING(digests->sums.items[item], (struct amount){});
        entries[i] = (struct digest_entry){sum.weight, (float)sum.variance, (float)sum.system,
                                           (float)sum.samples, item};
    }
    ARRAY_PUSH(&digests->list, {source, run, count, entries});
}

void digests_add_run(struct digests *digests, struct matching *matching, struct compared_run *run,
                     uint32_t position)
{
    matching_follow_programs(matching, run);
    matching_renumber(matching, run);
    ARRAY_EACH (part, &run->parts) {
        ARRAY_EACH (cell, &part->cells)
            add_amount(digests, matching->nodes.items[cell->stack].function, &cell->amount);
        finish_digest(digests, part->series, position);
        ARRAY_FREE(&part->cells);
    }
}

void digests_add_table(struct digests *digests, const struct counted_table *table)
{
    size_t at = 0;
    ARRAY_EACH (run, &table->runs) {
        for (; at < table->entries.count && table->entries.items[at].run == *run; at++) {
            const struct counted_entry *entry = &table->entries.items[at];
            add_amount(digests, entry->row,
                       &(struct amount){entry->amount, counted_variance(table, entry->amount),
                                        .samples = 1});
        }
        finish_digest(digests, table, *run);
    }
}

void digests_deinit(struct digests *digests)
{
    ARRAY_EACH (digest, &digests->list)
        free(digest->entries);
    free(digests->list.items);
    free(digests->sums.items);
    free(digests->touched.items);
}
