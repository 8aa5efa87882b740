#include "analyze/compare/show/count_tables.h"

#include "analyze/compare/show/change_table.h"
#include "analyze/compare/show/preface.h"
#include "common/text/text.h"

#include <math.h>

enum sighting {
    SEEN_COUNTED = 1,
    SEEN_UNAVAILABLE = 2,
};

struct counted_evidence {
    evidence_array rows;
    struct item_evidence total;
    double runs[SIDES];
    uint8_t (*seen)[SIDES]; /* by row: enum sighting flags */
};

bool count_table_is_on_both_sides(const struct comparison *comparison,
                                  const struct counted_table *table)
{
    const struct compared_run *runs = comparison->runs.list.items;
    return table->entries.count &&
           comparison_side(comparison, &runs[table->runs.items[0]]) == BASE &&
           comparison_side(comparison, &runs[ARRAY_LAST(&table->runs)]) == NEW;
}

static void add_cost(struct evidence *evidence, const struct counted_table *table, double count,
                     double factor)
{
    struct amount amount =
        amount_scaled((struct amount){count, counted_variance(table, count)}, factor);
    evidence_add(evidence, &amount, 1);
}

static void collect(struct counted_evidence *evidence, const struct comparison *comparison,
                    const struct counted_table *table, const struct basis *basis)
{
    AUTO_FREE double *amounts = NEW_N(double, counted_row_count(table));
    const struct counted_entry *entry = table->entries.items, *end = entry + table->entries.count;
    ARRAY_EACH (position, &table->runs) {
        const struct compared_run *run = &comparison->runs.list.items[*position];
        enum side side = comparison_side(comparison, run);
        const struct counted_entry *first = entry;
        double total = 0;
        for (; entry < end && entry->run == *position; entry++) {
            amounts[entry->row] += entry->amount;
            total += entry->amount;
        }
        double factor = basis_factor(basis, &comparison->runs, run, total);
        for (; first < entry; first++) {
            evidence->seen[first->row][side] |=
                first->is_unavailable ? SEEN_UNAVAILABLE : SEEN_COUNTED;
            if (amounts[first->row])
                add_cost(&evidence->rows.items[first->row].sides[side], table,
                         TAKE_LEAVING(amounts[first->row], 0), factor);
        }
        add_cost(&evidence->total.sides[side], table, total, factor);
        evidence->runs[side]++;
    }
}

static change_array judge_rows(const struct counted_table *table,
                               const struct counted_evidence *evidence, double chance)
{
    change_array changes = {};
    for (uint32_t row = 0; row < evidence->rows.count; row++) {
        const struct item_evidence *item = &evidence->rows.items[row];
        struct change change = verdict_judge_count(evidence->runs, item, counted_noise(table, row),
                                                   chance / (double)evidence->rows.count);
        /* What one side did not count has not gone. */
        for (enum side side = BASE; side < SIDES; side++)
            if (evidence->seen[row][side] == SEEN_UNAVAILABLE ||
                (!table->adds_up && !evidence->seen[row][side]))
                change = (struct change){};
        ARRAY_PUSH(&changes, change);
    }
    return changes;
}

static void describe_row(const void *context, uint32_t item, struct table *, struct value *values)
{
    const struct counted_table *counted = context;
    for (size_t i = 0; i < counted->identity.count; i++)
        values[i] = text_value(counted_names(counted, item)[i]);
}

static void add_table(const struct comparison *comparison, const struct counted_table *table,
                      const struct basis *basis, const change_array *changes, double total,
                      struct document *document)
{
    AUTO_ARRAY ARRAY(struct column) columns = {};
    ARRAY_EACH (column, &table->identity)
        ARRAY_PUSH(&columns, {column->key, column->title});
    bool is_taken = document_find_table(document, table->key);
    struct change_table layout = {
        is_taken ? document_text(document, "%s_by_%s", table->key, table->amount.key) : table->key,
        document_text(document, "%s: %s", table->title,
                      basis_unit(basis, counted_unit(table), document)),
        "row",
        basis_column_type(basis, table->amount.type == COLUMN_SECONDS, INFINITY),
        table->adds_up ? total : 0,
        .most_shown = 30,
        .most_noise = SIZE_MAX,
        .shows_all = comparison->options.shows_all,
        .is_main = !document->tables.count,
        .columns = columns.items,
        .column_count = columns.count,
        .describe = describe_row,
        .context = table,
    };
    const struct table *added = change_table_add(document, &layout, changes);
    if (!document_find_table(document, "functions") && !document->main_table)
        document->main_table = added->key;
}

struct error *count_table_add(const struct comparison *comparison,
                              const struct counted_table *table, double chance,
                              struct diff_outcome *outcome, struct document *document)
{
    struct basis_options options = comparison->options.basis;
    struct basis basis;
    options.normalize &= table->adds_up;
    TRY(basis_choose(&options, &comparison->runs, nullptr, &basis));
    AUTO_FREE uint8_t (*seen)[SIDES] = memory_zeroed(counted_row_count(table), sizeof *seen);
    struct counted_evidence evidence = {.seen = seen};
    ARRAY_EXTEND(&evidence.rows, counted_row_count(table));
    collect(&evidence, comparison, table, &basis);
    AUTO_ARRAY change_array changes = judge_rows(table, &evidence, chance);
    free(evidence.rows.items);

    double base_total = evidence.total.sides[BASE].cost / evidence.runs[BASE];
    double new_total = evidence.total.sides[NEW].cost / evidence.runs[NEW];
    preface_add_basis(&basis, table->title, counted_unit(table), document);
    add_table(comparison, table, &basis, &changes, base_total ? base_total : new_total, document);
    /* Reaching more functions is no regression, and seconds are already in the samples' total. */
    bool is_gated = table->amount.type != COLUMN_BOOLEAN && table->amount.type != COLUMN_SECONDS;
    for (uint32_t row = 0; row < changes.count; row++) {
        const char *name = counted_row_name(table, row);
        if (!is_gated)
            outcome->others += change_is_real(&changes.items[row]);
        else
            diff_outcome_weigh(outcome, &changes.items[row],
                               table->adds_up ? base_total : changes.items[row].cost[BASE], name,
                               table->adds_up ? table->amount.key : "count", document);
    }
    if (is_gated && table->adds_up && table->amount.flags & COLUMN_EXACT) {
        struct change total = verdict_judge_count(evidence.runs, &evidence.total, 0, chance);
        diff_outcome_weigh(outcome, &total, base_total, "the total", table->amount.key, document);
    }
    return nullptr;
}
