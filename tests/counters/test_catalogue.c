#include "common/catalogue/events/libpfm.h"
#include "common/catalogue/measurements.h"
#include "common/catalogue/metrics/formula.h"
#include "common/catalogue/metrics/metrics.h"
#include "common/text/text.h"
#include "tests/support/support.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#define FAMILIES_EACH(family)                                                                      \
    for (size_t index_ = 0; family_at(index_); index_++)                                           \
        for (const struct family *family = family_at(index_); family; family = nullptr)

Test(catalogue, knows_cores_by_their_identity)
{
    static const char *const cases[][2] = {
        {"GenuineIntel-6-55/cpu", "skylake"},
        {"GenuineIntel-6-6A/cpu", "icelake"},
        {"GenuineIntel-6-8F/cpu", "golden_cove"},
        {"GenuineIntel-6-97/cpu_core", "golden_cove"},
        {"GenuineIntel-6-97/cpu_atom", "gracemont"},
        {"GenuineIntel-6-BE/cpu", "gracemont"},
        {"GenuineIntel-6-AA/cpu_core", "redwood_cove"},
        {"GenuineIntel-6-AA/cpu_atom", "crestmont"},
        {"GenuineIntel-6-BD/cpu_atom", "skymont"},
        {"GenuineIntel-6-C5/cpu_lowpower", "crestmont"},
        {"GenuineIntel-6-3F/cpu", "generic"},
        {"AuthenticAMD-23-01/cpu", "generic"},
        {"AuthenticAMD-23-31/cpu", "zen2"},
        {"AuthenticAMD-25-01/cpu", "zen3"},
        {"AuthenticAMD-25-11/cpu", "zen4"},
        {"AuthenticAMD-26-02/cpu", "zen5"},
        {"AuthenticAMD-26-50/cpu", "generic"},
        {"arm-41-D0C-r3p1/armv8_pmuv3_0", "neoverse_n1"},
        {"arm-41-D49-r0p0/armv8_pmuv3_0", "neoverse_n2_r0p2"},
        {"arm-41-D49-r0p3/armv8_pmuv3_0", "neoverse_n2"},
        {"arm-41-D4F-r0p1/armv8_pmuv3_0", "neoverse_v2"},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++)
        cr_expect_str_eq(family_of_core(cases[i][0])->name, cases[i][1], "%s", cases[i][0]);
}

static double uneven_count(void *, const char *name)
{
    if (text_equal(name, "smt"))
        return 1;
    bool is_whole = strcasecmp(name, "cycles") == 0 || strcasestr(name, "branches") ||
                    text_equal(name, "BR_RETIRED");
    return (is_whole ? 1e6 : 1e3) + (double)(hash_bytes(name, strlen(name)) % 1000);
}

Test(catalogue, every_metric_is_in_a_set_and_has_a_formula_that_works_out)
{
    for (const struct derived_metric *metric = derived_metrics; metric->name; metric++) {
        size_t families = 0, sets = 0;
        FAMILIES_EACH(family)
        {
            AUTO(name_array_free) name_array events = {};
            if (!formula_events(family, metric->name, &events))
                continue;
            families++;
            cr_expect_gt(events.count, 0, "%s on %s", metric->name, family->name);
            cr_expect(isfinite(formula_value(family, metric->name, uneven_count, nullptr)),
                      "%s on %s", metric->name, family->name);
        }
        for (const struct event_set *set = event_sets; set->name; set++)
            sets += words_contain(set->metrics, metric->name);
        cr_expect(families && sets, "%s", metric->name);
    }
}

Test(catalogue, every_name_that_a_row_uses_exists)
{
    for (const struct event_set *set = event_sets; set->name; set++) {
        AUTO(name_array_free) name_array names = names_split(set->metrics, " ");
        ARRAY_EACH (name, &names)
            cr_expect(derived_metric_find(*name), "%s", *name);
    }
    for (const struct measurement *row = measurements; row < measurements + measurement_count;
         row++) {
        AUTO(name_array_free) name_array sets = names_split(row->sets, " ");
        ARRAY_EACH (name, &sets)
            cr_expect(event_set_find(*name), "%s", *name);
        AUTO_FREE char *list =
            text_format("%s %s", row->parts ? row->parts : "", row->nearest ? row->nearest : "");
        AUTO(name_array_free) name_array others = names_split(list, " ?");
        ARRAY_EACH (name, &others)
            cr_expect(measurement_find(*name), "%s", *name);
    }
    FAMILIES_EACH(family)
    for (const struct family *part = family; part; part = part->parent)
        for (const struct family_sampler *way = part->samplers; way && way->kind; way++)
            cr_expect(family_find_event(family, way->event), "%s on %s", way->event, family->name);
}

/* A misspelled event would only make its metrics unavailable, so it must show here. */
Test(catalogue, each_event_of_a_family_is_used_and_each_used_one_is_there)
{
    FAMILIES_EACH(family)
    {
        for (const struct derived_metric *metric = derived_metrics; metric->name; metric++) {
            const char *formula = family_find_formula(family, metric->name);
            AUTO(name_array_free) name_array words = names_split(formula, " (),");
            ARRAY_EACH (word, &words)
                if (isupper((unsigned char)**word) && !strchr(*word, '-'))
                    cr_expect(family_find_event(family, *word), "%s on %s", *word, family->name);
        }
        for (const struct family_event *event = family->events;
             family->parent && event && event->name; event++) {
            AUTO(name_array_free) name_array used = {};
            for (const struct derived_metric *metric = derived_metrics; metric->name; metric++)
                formula_events(family, metric->name, &used);
            for (const struct family *part = family; part; part = part->parent)
                for (const struct family_sampler *way = part->samplers; way && way->kind; way++)
                    name_array_add_once(&used, way->event);
            cr_expect(name_array_has(&used, event->name), "%s on %s", event->name, family->name);
        }
    }
}

/* The unit masks of all that libpfm4 has for an event number; -1 if it has nothing. */
static int libpfm_unit_masks(const char *model, const struct event_listing *listing,
                             uint64_t config)
{
    const uint64_t number_bits = 0xf000000ff;
    int masks = -1;
    ARRAY_EACH (event, &listing->events) {
        AUTO_FREE char *name = text_format("%s::%s", model, event->name);
        struct perf_event_attr attr = {};
        struct error *error = libpfm_encode(name, &attr);
        if (!error && (attr.config & number_bits) == (config & number_bits))
            masks = MAX(masks, 0) | (int)(attr.config >> 8 & 0xff);
        error_free(error);
    }
    return masks;
}

/*
 * By name where libpfm4 uses the vendor's; else it must know the number and each bit of the mask.
 */
static void check_with_libpfm(const char *model, const char *unknown_to_it)
{
    setenv("LIBPFM_FORCE_PMU", model, 1);
    AUTO(event_listing_deinit) struct event_listing listing = {};
    struct error *absent = libpfm_list(model, &listing);
    if (absent) {
        error_free(absent);
        cr_skip_test("this libpfm4 does not know %s", model);
    }
    const struct family *family = family_named(model);
    for (const struct family *part = family; part->parent; part = part->parent) {
        for (const struct family_event *event = part->events; event && event->name; event++) {
            if (family_find_event(family, event->name) != event ||
                words_contain(unknown_to_it, event->name))
                continue;
            AUTO_FREE char *name = text_format("%s::%s", model, event->name);
            struct perf_event_attr attr = {};
            struct error *error = libpfm_encode(name, &attr);
            /* Its encodings have the enable and interrupt bits set, which the kernel ignores. */
            uint64_t config = attr.config & ~UINT64_C(0x530000);
            if (!error) {
                cr_expect(config == event->config && attr.config1 == event->config1,
                          "%s is %" PRIx64 "/%" PRIx64, name, config, (uint64_t)attr.config1);
                continue;
            }
            error_free(error);
            int masks = libpfm_unit_masks(model, &listing, event->config);
            cr_expect(masks >= 0 && !(event->config >> 8 & 0xff & ~(unsigned)masks), "%s: %x", name,
                      masks);
        }
    }
}

Test(catalogue, encodes_as_libpfm_on_skylake)
{
    check_with_libpfm("skx", "");
}

Test(catalogue, encodes_as_libpfm_on_ice_lake)
{
    check_with_libpfm("icx", "BR_MISP_RETIRED.RET");
}

Test(catalogue, encodes_as_libpfm_on_sapphire_rapids)
{
    check_with_libpfm("spr", "");
}

Test(catalogue, encodes_as_libpfm_on_zen2)
{
    check_with_libpfm("amd64_fam17h_zen2", "EX_RET_COND_MISP L2_PF_MISS_L2_L3.ALL");
}

Test(catalogue, encodes_as_libpfm_on_zen3)
{
    check_with_libpfm("amd64_fam19h_zen3", "");
}

Test(catalogue, encodes_as_libpfm_on_zen4)
{
    check_with_libpfm("amd64_fam19h_zen4", "LS_DMND_FILLS_FROM_SYS.ALL");
}

Test(catalogue, agrees_with_the_definitions_that_the_vendors_publish)
{
    if (!getenv("LINUX_SOURCE"))
        cr_skip_test("set LINUX_SOURCE to the source of Linux 6.12 or later");
    need_program("python3");
    assert_contains(run_ok("python3 \"$SRC/tests/counters/check_vendors.py\" \"$LINUX_SOURCE\""),
                    " formulas agree");
}
