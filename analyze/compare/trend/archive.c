#include "analyze/compare/trend/archive.h"

#include "analyze/compare/show/preface.h"
#include "analyze/compare/trend/trend_tables.h"
#include "analyze/reports/header.h"
#include "common/text/text.h"

enum {
    FEWEST_FOLLOWED = 50
};

struct row_of_run {
    bool is_present;
    uint32_t row; /* of the history */
    double factor;
};

struct candidate {
    uint32_t item;
    double peak, sum;
};

struct making {
    const struct archive *archive;
    struct trend_subject subject;
    const void *source;
    struct basis basis;
    struct row_of_run *rows; /* by the run's position */
    ARRAY(struct candidate) followed;
    ARRAY(struct trend_point) points;
    struct history history;
};

static void find_runs(struct making *making)
{
    const struct runs *runs = &making->archive->runs;
    ARRAY_EACH (digest, &making->archive->digests.list) {
        if (digest->source != making->subject.table)
            continue;
        double total = 0;
        for (size_t i = 0; i < digest->count; i++)
            total += digest->entries[i].weight;
        double factor = basis_factor(&making->basis, runs, &runs->list.items[digest->run], total);
        making->rows[digest->run] = (struct row_of_run){true, .factor = factor};
    }
    ARRAY_EACH (run, &runs->list) {
        const struct run_part *part = run_part_of(run, making->subject.series);
        if (part)
            making->rows[run - runs->list.items] = (struct row_of_run){
                true, .factor = basis_sample_factor(&making->basis, runs, run, part)};
    }
}

static void place_runs(struct making *making, struct document *document)
{
    const struct runs *runs = &making->archive->runs;
    struct history *history = &making->history;
    bool starts_point = false;
    ARRAY_EACH (placed, &making->archive->placed) {
        const struct compared_run *run = &runs->list.items[placed->position];
        starts_point |= placed->starts_point;
        if (!making->rows[placed->position].is_present)
            continue;
        if (TAKE_LEAVING(starts_point, false)) {
            ARRAY_PUSH(&history->point_starts, history->run_count);
            ARRAY_PUSH(&making->points, {placed->point, run_path(runs, run),
                                         header_date(run_start(runs, run), document)});
        }
        making->rows[placed->position].row = history->run_count++;
        ARRAY_PUSH(&history->preemption_rates, run_preemption_rate(run));
    }
    ARRAY_PUSH(&history->point_starts, history->run_count);
}

static struct amount amount_of(const struct making *making, const struct digest *digest,
                               size_t entry)
{
    struct amount amount = digest_amount(&digest->entries[entry]);
    return amount_scaled(basis_amount(&making->basis, &amount), making->rows[digest->run].factor);
}

static int compare_peaks(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;
    return a->peak != b->peak ? COMPARE(b->peak, a->peak) : COMPARE(a->item, b->item);
}

static int compare_sums(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;
    return a->sum != b->sum ? COMPARE(b->sum, a->sum) : compare_peaks(a, b);
}

/* By their peaks, so that a function which is costly only in the last run is followed too. */
static void choose_items(struct making *making)
{
    auto followed = &making->followed;
    ARRAY_EACH (digest, &making->archive->digests.list)
        for (size_t i = 0; digest->source == making->source && i < digest->count; i++) {
            uint32_t item = digest->entries[i].item;
            double cost = amount_of(making, digest, i).weight;
            ARRAY_EXTEND(followed, item + 1);
            struct candidate *known = &followed->items[item];
            *known = (struct candidate){item, MAX(known->peak, cost), known->sum + cost};
        }
    ARRAY_SORT(followed, compare_peaks);
    followed->count = MIN(followed->count, MAX(making->archive->top, FEWEST_FOLLOWED));
    while (followed->count && !ARRAY_LAST(followed).peak)
        followed->count--;
    ARRAY_SORT(followed, compare_sums);
}

static void fill_history(struct making *making)
{
    struct history *history = &making->history;
    AUTO(map_deinit) struct map column_of = {};
    history->item_count = HISTORY_FIRST_ITEM;
    ARRAY_EACH (candidate, &making->followed)
        map_put(&column_of, candidate->item, history->item_count++);
    history->amounts = NEW_N(struct amount, history->run_count * history->item_count);
    ARRAY_EACH (digest, &making->archive->digests.list)
        for (size_t i = 0; digest->source == making->source && i < digest->count; i++) {
            struct amount amount = amount_of(making, digest, i);
            struct amount *row = history_at(history, making->rows[digest->run].row, 0);
            uint32_t column = map_get(&column_of, digest->entries[i].item);
            amount_add(&row[column ? column : HISTORY_REST], &amount);
            amount_add(&row[HISTORY_TOTAL], &amount);
        }
}

static struct noise assumed_noise(const struct history *history, const char *event)
{
    struct amount all = {};
    for (size_t run = 0; run < history->run_count; run++)
        amount_add(&all, history_at(history, run, HISTORY_TOTAL));
    return noise_with_system(noise_of_event(event), all.system, all.weight);
}

static size_t add_tables(struct making *making, const char *unit, struct document *document)
{
    const struct matching *matching = &making->archive->matching;
    const struct counted_table *table = making->subject.table;
    struct history *history = &making->history;
    AUTO_FREE const char **names = NEW_N(const char *, history->item_count);
    AUTO_FREE const char **modules = NEW_N(const char *, history->item_count);
    AUTO_FREE double *count_noise = NEW_N(double, history->item_count);
    names[HISTORY_TOTAL] = "[total]";
    for (size_t i = HISTORY_FIRST_ITEM; i < history->item_count; i++) {
        uint32_t item = making->followed.items[i - HISTORY_FIRST_ITEM].item;
        names[i] = table ? counted_row_name(table, item) : matching->functions.items[item].name;
        if (table)
            count_noise[i] = counted_noise(table, item);
        else
            modules[i] = matching->modules.items[matching->functions.items[item].module];
    }
    history->count_noise = table ? count_noise : nullptr;
    history->has_total =
        making->basis.kind != BASIS_SHARES && (!table || table->amount.flags & COLUMN_EXACT);
    history->is_of_shares = making->basis.kind == BASIS_SHARES;
    struct trend_view view = {
        history,
        making->points.items,
        names,
        modules,
        basis_column_type(&making->basis, text_equal(unit, "seconds"),
                          history_cost(history, 0, HISTORY_TOTAL)),
        making->archive->top,
    };
    size_t steps = trend_tables_add(&view, document);
    history->count_noise = nullptr;
    return steps;
}

struct error *archive_add_trend(const struct archive *archive, struct trend_subject subject,
                                double chance, size_t *steps, struct document *document)
{
    const char *name = subject.series ? subject.series->is.event : subject.table->title;
    const char *unit =
        subject.series ? basis_series_unit(subject.series) : counted_unit(subject.table);
    struct basis_options options = archive->basis;
    options.normalize &= subject.series || subject.table->adds_up;
    AUTO_FREE struct row_of_run *rows = NEW_N(struct row_of_run, archive->runs.list.count);
    struct making making = {archive, subject,
                            subject.series ? (const void *)subject.series : subject.table,
                            .rows = rows, .history = {.chance = chance}};
    TRY(basis_choose(&options, &archive->runs, subject.series, &making.basis));
    preface_add_basis(&making.basis, name, unit, document);
    find_runs(&making);
    place_runs(&making, document);
    choose_items(&making);
    fill_history(&making);
    making.history.noise = assumed_noise(&making.history, name);
    if (making.points.count)
        *steps += add_tables(&making, unit, document);
    if (making.history.run_count < archive->runs.list.count)
        document_add_note(document,
                          "The trend of %s is of the %zu runs, out of %zu, that measured it.", name,
                          making.history.run_count, archive->runs.list.count);
    free(making.followed.items);
    free(making.points.items);
    free(making.history.amounts);
    free(making.history.preemption_rates.items);
    free(making.history.point_starts.items);
    return nullptr;
}

void archive_deinit(struct archive *archive)
{
    runs_deinit(&archive->runs);
    matching_deinit(&archive->matching);
    counted_tables_deinit(&archive->counts);
    digests_deinit(&archive->digests);
    free(archive->placed.items);
}
