#include "analyze/compare/pieces.h"

/* Positions in the list of runs. A piece that has gone is left zeroed, with run 0. */
typedef u32_array family;

static int compare_sizes(const void *first, const void *second, void *runs)
{
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    const struct compared_run *list = runs;
    int order = COMPARE(list[b].segments.count, list[a].segments.count);
    return order ? order : COMPARE(a, b);
}

/* 1 + the position of an earlier piece that it shares something with; else 0, and it is noted. */
static uint32_t claim(struct map *owners, const struct compared_run *piece, uint32_t position)
{
    /* Without numbered segments, only a whole copy can be told. */
    uint64_t span[] = {piece->first_ns, piece->last_ns, piece->real_ns};
    uint64_t whole = hash_bytes(span, sizeof span);
    uint32_t owner = piece->segments.count ? 0 : map_get(owners, whole);
    ARRAY_EACH (segment, &piece->segments)
        owner = owner ? owner : map_get(owners, *segment);
    if (owner)
        return owner;
    map_put(owners, whole, position + 1);
    ARRAY_EACH (segment, &piece->segments)
        map_put(owners, *segment, position + 1);
    return 0;
}

/* A copy would understate the runs' spread, or double a run. The larger pieces stay. */
static void drop_repeats(struct runs *runs, const family *pieces)
{
    AUTO(map_deinit) struct map owners = {};
    AUTO_ARRAY family by_size = {};
    ARRAY_APPEND(&by_size, pieces->items, pieces->count);
    qsort_r(by_size.items, by_size.count, sizeof *by_size.items, compare_sizes, runs->list.items);
    ARRAY_EACH (position, &by_size) {
        struct compared_run *piece = &runs->list.items[*position];
        for (size_t i = 1; i < piece->segments.count; i++)
            if (piece->segments.items[i] == piece->segments.items[i - 1])
                warnings_add(runs->profile->warnings,
                             "%s holds a part of a run twice; merge its traces again, each once",
                             run_path(runs, piece));
        uint32_t owner = claim(&owners, piece, *position);
        if (!owner)
            continue;
        warnings_add(runs->profile->warnings,
                     "a run in %s is a copy of one in %s, or overlaps it, and is left out",
                     run_path(runs, piece), run_path(runs, &runs->list.items[owner - 1]));
        run_deinit(piece);
        *piece = (struct compared_run){};
    }
}

/* Whether together they are all of a program's work. */
static bool make_a_whole(const struct runs *runs, const family *pieces)
{
    uint32_t count = 0, highest = 0;
    const struct compared_run *last = nullptr;
    ARRAY_EACH (position, pieces) {
        const struct compared_run *piece = &runs->list.items[*position];
        count += piece->segments.count;
        highest = MAX(highest, piece->segments.count ? ARRAY_LAST(&piece->segments) : 0);
        last = piece->has_ending ? piece : last;
    }
    return last && count == highest && !run_is_window_by_nature(runs, last);
}

/* A short window, such as a last file, would pass for a run of its own with all its noise. */
static void join(struct runs *runs, const family *pieces, bool joins_all)
{
    double longest = 0;
    ARRAY_EACH (position, pieces)
        longest = MAX(longest, runs->list.items[*position].seconds);
    struct compared_run *before = nullptr;
    ARRAY_EACH (position, pieces) {
        struct compared_run *piece = &runs->list.items[*position];
        if (!piece->run)
            continue;
        if (before && (joins_all || MIN(before->seconds, piece->seconds) <= longest / 2)) {
            runs_join(runs, before, piece);
            *piece = (struct compared_run){};
        } else {
            before = piece;
        }
    }
}

/* Counts are read file by file, so those of several runs in one cannot be shared out. */
static bool shares_a_file(const struct runs *runs, const family *pieces,
                          const uint32_t *runs_of_trace)
{
    ARRAY_EACH (position, pieces)
        if (runs->list.items[*position].run && runs_of_trace[runs->list.items[*position].trace] > 1)
            return true;
    return false;
}

void pieces_settle(struct comparison *comparison)
{
    struct runs *runs = &comparison->runs;
    AUTO(map_deinit) struct map positions = {};
    AUTO_FREE uint32_t *runs_of_trace = NEW_N(uint32_t, runs->profile->traces.count);
    AUTO_ARRAY ARRAY(family) families = {};
    ARRAY_EACH (run, &runs->list) {
        family *pieces = MAP_ITEM(&positions, map_pair(comparison_side(comparison, run), run->run),
                                  &families, {});
        ARRAY_PUSH(pieces, run - runs->list.items);
        runs_of_trace[run->trace]++;
    }
    ARRAY_EACH (pieces, &families) {
        drop_repeats(runs, pieces);
        /* A label speaks of the whole run. */
        if (!shares_a_file(runs, pieces, runs_of_trace))
            join(runs, pieces, comparison->options.basis.per || make_a_whole(runs, pieces));
        free(pieces->items);
    }
    size_t kept = 0;
    ARRAY_EACH (run, &runs->list)
        if (run->run)
            runs->list.items[kept++] = *run;
    runs->list.count = kept;
}
