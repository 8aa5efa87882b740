#include "analyze/compare/trend/points.h"

#include "common/text/text.h"

struct place {
    struct placed_run run;
    uint64_t start, point_start;
    uint32_t point; /* numbered as first met */
};

static bool points_are_by_label(const char *by)
{
    return strcasecmp(by, "time") != 0 && strcasecmp(by, "trace") != 0;
}

/* Such as "17", "v2.10" or "build-9". A commit's hash is not one. */
static bool is_version(const char *text)
{
    size_t hexadecimal = strspn(text, "0123456789abcdef");
    bool is_hash = hexadecimal >= 7 && !text[hexadecimal] && text[strspn(text, "0123456789")];
    return !is_hash && strpbrk(text, "0123456789");
}

static int compare_by_time(const void *first, const void *second)
{
    const struct place *a = first, *b = second;
    if (a->point_start != b->point_start)
        return COMPARE(a->point_start, b->point_start);
    if (a->point != b->point)
        return COMPARE(a->point, b->point);
    return a->start != b->start ? COMPARE(a->start, b->start)
                                : COMPARE(a->run.position, b->run.position);
}

static int compare_by_version(const void *first, const void *second)
{
    int order = strverscmp(((const struct place *)first)->run.point,
                           ((const struct place *)second)->run.point);
    return order ? order : compare_by_time(first, second);
}

typedef ARRAY(struct place) place_array;

static struct error *group_by_label(const struct runs *runs, const char *key, place_array *places)
{
    AUTO_FREE char *fact = text_format(FACT_LABEL_PREFIX "%s", key);
    AUTO(map_deinit) struct map first_with_value = {};
    bool are_versions = true;
    ARRAY_EACH (place, places) {
        const struct compared_run *run = &runs->list.items[place->run.position];
        /* Pooled texts are equal when their addresses are. */
        if (!(place->run.point = run_fact(runs, run, fact)))
            return error_new(
                ERROR_MISSING,
                "--by: %s has no label '%s'; use time, trace, or a key of calrec --label",
                run_path(runs, run), key);
        uint32_t *first = map_entry(&first_with_value, (uintptr_t)place->run.point);
        *first = *first ? *first : place->run.position + 1;
        place->point = *first - 1;
        struct place *leader = &places->items[place->point];
        leader->point_start = MIN(leader->point_start, place->start);
        are_versions &= is_version(place->run.point);
    }
    ARRAY_EACH (place, places)
        place->point_start = places->items[place->point].point_start;
    ARRAY_SORT(places, are_versions ? compare_by_version : compare_by_time);
    return nullptr;
}

/* The runs of a merged trace are told apart by their number in it. */
static const char *name_of_run(const struct runs *runs, uint32_t position, size_t *ordinal,
                               struct document *document)
{
    const struct compared_run *run = &runs->list.items[position];
    *ordinal = position && run[-1].trace == run->trace ? *ordinal + 1 : 1;
    bool is_alone =
        *ordinal == 1 && (position + 1 == runs->list.count || run[1].trace != run->trace);
    return is_alone ? document_text(document, "%s", run_path(runs, run))
                    : document_text(document, "%s#%zu", run_path(runs, run), *ordinal);
}

struct error *points_place(const struct runs *runs, const char *by, struct document *document,
                           placed_array *placed)
{
    AUTO_ARRAY place_array places = {};
    size_t ordinal = 0;
    for (uint32_t position = 0; position < runs->list.count; position++) {
        uint64_t start = run_start(runs, &runs->list.items[position]);
        ARRAY_PUSH(
            &places,
            {{position, name_of_run(runs, position, &ordinal, document)}, start, start, position});
    }
    if (points_are_by_label(by))
        TRY(group_by_label(runs, by, &places));
    else if (strcasecmp(by, "time") == 0)
        ARRAY_SORT(&places, compare_by_time);
    for (size_t i = 0; i < places.count; i++) {
        places.items[i].run.starts_point = !i || places.items[i].point != places.items[i - 1].point;
        ARRAY_PUSH(placed, places.items[i].run);
    }
    return nullptr;
}
