#include "analyze/compare/gather/tally.h"

enum {
    FEWEST_BLOCKS = 8
};

/* An item during one run. */
struct running {
    struct amount sum;
    double in_block;      /* its weight in `block` */
    double before;        /* and in the block before that */
    double squared_steps; /* from each block to the next */
    uint32_t block;
};

struct ledger {
    struct running *items;
    u32_array touched;
};

struct tallying {
    struct tally *tally;
    struct matching *matching;
    struct compared_event *event;
    const struct run_part *part;
    struct ledger ledgers[BREAKDOWNS], total;
    bool *is_outermost;   /* by node: no caller is the same function */
    struct amount *below; /* by node, during one block */
    bool *is_listed;
    u32_array listed; /* callers first */
};

/* The last block is cut short, so no step leads into it. */
static void advance(struct running *item, uint32_t block, uint32_t whole_blocks)
{
    for (; item->block < block; item->block++) {
        if (item->block && item->block < whole_blocks)
            item->squared_steps += squared(item->in_block - item->before);
        item->before = TAKE_LEAVING(item->in_block, 0);
    }
}

static void enter(const struct tallying *tallying, struct ledger *ledger, uint32_t number,
                  uint32_t block, const struct amount *amount)
{
    struct running *item = &ledger->items[number];
    if (!item->sum.samples)
        ARRAY_PUSH(&ledger->touched, number);
    advance(item, block, tallying->part->whole_blocks);
    item->in_block += amount->weight;
    amount_add(&item->sum, amount);
}

static void list_with_callers(struct tallying *tallying, uint32_t node)
{
    u32_array *listed = &tallying->listed;
    size_t first = listed->count;
    for (; node && !tallying->is_listed[node];
         node = tallying->matching->nodes.items[node].parent) {
        tallying->is_listed[node] = true;
        ARRAY_PUSH(listed, node);
    }
    for (size_t last = listed->count; first + 1 < last; first++) {
        uint32_t callee = listed->items[first];
        listed->items[first] = listed->items[--last];
        listed->items[last] = callee;
    }
}

static void enter_cell(struct tallying *tallying, const struct run_cell *cell)
{
    struct amount amount = basis_amount(&tallying->event->basis, &cell->amount);
    if (!amount.samples)
        return;
    uint32_t node = cell->stack, block = cell->block;
    struct ledger *ledgers = tallying->ledgers;
    uint32_t function = tallying->matching->nodes.items[node].function;
    enter(tallying, &tallying->total, 0, block, &amount);
    enter(tallying, &ledgers[BY_FUNCTION], function, block, &amount);
    enter(tallying, &ledgers[BY_MODULE], cell->module, block, &amount);
    enter(tallying, &ledgers[BY_THREAD], cell->thread, block, &amount);
    enter(tallying, &ledgers[BY_PATH], tallying->event->path_of_node.items[node], block, &amount);
    amount_add(&tallying->below[node], &amount);
    list_with_callers(tallying, node);
}

static void enter_inclusive(struct tallying *tallying, uint32_t block)
{
    while (tallying->listed.count) {
        uint32_t number = tallying->listed.items[--tallying->listed.count];
        const struct matched_node *node = &tallying->matching->nodes.items[number];
        struct amount amount = TAKE_LEAVING(tallying->below[number], (struct amount){});
        tallying->is_listed[number] = false;
        amount_add(&tallying->below[node->parent], &amount);
        if (tallying->is_outermost[number])
            enter(tallying, &tallying->ledgers[BY_INCLUSIVE], node->function, block, &amount);
    }
}

/*
 * A window catches whatever work comes by, in bursts. Steps between neighbouring blocks measure
 * that, and unlike the blocks' plain variance they are not swollen by a slow trend.
 */
static double variance_within_run(struct running *item, uint32_t blocks)
{
    if (blocks < FEWEST_BLOCKS)
        return 0;
    advance(item, blocks, blocks);
    /* From so few blocks the estimate is rough, and a low one would raise false alarms. */
    const double caution = 1.5;
    return caution * item->squared_steps / (2 * (blocks - 1)) * (blocks + 0.5);
}

struct scaling {
    enum side side;
    double factor; /* the basis's */
    double to_mean_total;
};

static void close_ledger(const struct tallying *tallying, struct ledger *ledger,
                         struct item_evidence *items, struct scaling scaling)
{
    ARRAY_EACH (number, &ledger->touched) {
        struct running item = TAKE_LEAVING(ledger->items[*number], (struct running){});
        /* Sampling decides who is charged, but hardly how much is charged in all. */
        if (ledger == &tallying->total)
            item.sum.variance *= MIN(1, 4 / item.sum.samples);
        double within = variance_within_run(&item, tallying->part->whole_blocks);
        item.sum.variance = MAX(item.sum.variance, within);
        struct amount amount = amount_scaled(item.sum, scaling.factor);
        evidence_add(&items[*number].sides[scaling.side], &amount, scaling.to_mean_total);
    }
    ledger->touched.count = 0;
}

static void add_run(struct tallying *tallying, struct scaling scaling)
{
    const struct run_part *part = tallying->part;
    ARRAY_EACH (cell, &part->cells) {
        enter_cell(tallying, cell);
        if (cell == &ARRAY_LAST(&part->cells) || cell[1].block != cell->block)
            enter_inclusive(tallying, cell->block);
    }
    double total = tallying->total.items[0].sum.weight * scaling.factor;
    scaling.to_mean_total = total ? tallying->event->conditions.total[scaling.side] / total : 1;
    close_ledger(tallying, &tallying->total, &tallying->tally->total, scaling);
    for (enum breakdown by = 0; by < BREAKDOWNS; by++)
        close_ledger(tallying, &tallying->ledgers[by], tallying->tally->items[by].items, scaling);
}

static bool *find_outermost(const struct matching *matching)
{
    bool *is_outermost = NEW_N(bool, matching->nodes.count);
    AUTO_FREE uint32_t *on_path = NEW_N(uint32_t, matching->functions.count);
    const struct matched_node *nodes = matching->nodes.items;
    for (uint32_t node = nodes[0].first_child; node;) {
        is_outermost[node] = !on_path[nodes[node].function]++;
        uint32_t next = nodes[node].first_child;
        for (; !next && node; node = nodes[node].parent) {
            on_path[nodes[node].function]--;
            next = nodes[node].next_sibling;
        }
        node = next;
    }
    return is_outermost;
}

static void number_paths(const struct comparison *comparison, struct compared_event *event)
{
    ARRAY_EXTEND(&event->path_of_node, comparison->matching.nodes.count);
    ARRAY_EXTEND(&event->path_nodes, 1);
    ARRAY_EACH (run, &comparison->runs.list) {
        const struct run_part *part = run_part_of(run, event->series);
        for (size_t i = 0; part && i < part->cells.count; i++) {
            uint32_t node = part->cells.items[i].stack;
            if (event->path_of_node.items[node])
                continue;
            event->path_of_node.items[node] = event->path_nodes.count;
            ARRAY_PUSH(&event->path_nodes, node);
        }
    }
}

void tally_init(struct tally *tally, struct comparison *comparison, struct compared_event *event)
{
    struct matching *matching = &comparison->matching;
    *tally = (struct tally){};
    number_paths(comparison, event);
    size_t counts[BREAKDOWNS] = {matching->functions.count, matching->functions.count,
                                 matching->modules.count, matching->threads.count,
                                 event->path_nodes.count};
    struct running total = {};
    AUTO_FREE bool *is_outermost = find_outermost(matching);
    AUTO_FREE bool *is_listed = NEW_N(bool, matching->nodes.count);
    AUTO_FREE struct amount *below = NEW_N(struct amount, matching->nodes.count);
    struct tallying tallying = {tally,        matching, event,    .total = {&total},
                                is_outermost, below,    is_listed};
    for (enum breakdown by = 0; by < BREAKDOWNS; by++) {
        ARRAY_EXTEND(&tally->items[by], counts[by]);
        tallying.ledgers[by].items = NEW_N(struct running, counts[by]);
    }
    ARRAY_EACH (run, &comparison->runs.list)
        if ((tallying.part = run_part_of(run, event->series)))
            add_run(&tallying,
                    (struct scaling){
                        comparison_side(comparison, run),
                        basis_sample_factor(&event->basis, &comparison->runs, run, tallying.part)});
    for (enum breakdown by = 0; by < BREAKDOWNS; by++) {
        free(tallying.ledgers[by].items);
        free(tallying.ledgers[by].touched.items);
    }
    free(tallying.total.touched.items);
    free(tallying.listed.items);
}

void tally_deinit(struct tally *tally)
{
    for (enum breakdown by = 0; by < BREAKDOWNS; by++)
        free(tally->items[by].items);
}
