/* Recordings from real hardware, with perf as the judge where it can read them. */
#include "tests/counters/support.h"

static const struct {
    const char *name;
    double samples;
    bool perf_reads_it;
} recordings[] = {
    {"quipper/perf.data.callgraph-3.8", 1768, true},
    {"quipper/perf.data.group_desc-4.14", 13, true},
    {"quipper/perf.data.armv7-3.4", 3893, true},
    {"quipper/perf.data.i686-3.4", 703, true},
    {"quipper/perf.data.branch-4.14", 13, true},
    {"quipper/perf.data.branch_stack_spec", 8, true},
    {"quipper/perf.data.weight_struct", 14, true},
    {"quipper/perf.data.hybrid_topology", 7, true},
    {"quipper/perf.data.ctx_switch_namespaces-4.14", 2, true},
    {"quipper/perf.data.lost_samples-4.4", 191, true},
    {"quipper/perf.data.piped.hw_and_sw-3.4", 4275, true},
    {"quipper/perf.data.piped.header_features_aligned-6.12", 9, true},
    {"simpleperf/aggregatable_perf1.data", 13452},
    {"simpleperf/perf_b.data", 150},
    {"simpleperf/perf_with_add_counter.data", 12},
    {"linux-perf-data/sleep.data", 7},
    {"linux-perf-data/sleep.compressed.data", 8},
    {"linux-perf-data/sleep.compressed2.data", 7},
    {"linux-perf-data/fibo.compressed2.pipe.data", 547},
};

static json_t *report_of(const char *name, const char *report)
{
    struct outcome import = run("calrec -q --import %s", reference_recording(name));
    cr_assert(import.status == 0 && !*import.err, "%s: %s", name, import.err);
    return run_json("calrep %s --offline --format json", report);
}

Test(import_reference, each_has_its_sample_count_as_a_file_and_down_a_pipe)
{
    for (size_t i = 0; i < LENGTH_OF(recordings); i++) {
        json_t *run = json_object_get(report_of(recordings[i].name, "show"), "run");
        cr_expect_eq(number_at(run, "samples"), recordings[i].samples, "%s", recordings[i].name);
        json_t *piped = run_json("cat %s | calrec -q --import - -o - | calrep show --format json -",
                                 reference_recording(recordings[i].name));
        cr_expect_eq(number_at(json_object_get(piped, "run"), "samples"), recordings[i].samples);
    }
    cr_assert_eq(
        number_at(json_object_get(report_of("quipper/perf.data.lost_samples-4.4", "show"), "run"),
                  "lost"),
        2);
}

/* A line of "EVENT MODULE SAMPLES WEIGHT" for each event and module. */
static const char *sums_by_perf(const char *name)
{
    /* perf calls a kernel sample unknown where the file has no mapping for it. */
    return run_ok("perf script -f -i %s -G -F misc,period,event,ip,dso 2>/dev/null | awk '{\n"
                  "  m = $NF; gsub(/[()]/, \"\", m); sub(/.*\\//, \"\", m); sub(/:$/, \"\", $3)\n"
                  "  if (sub(/\\.ko$/, \"\", m)) { gsub(/-/, \"_\", m); m = \"[\" m \"]\" }\n"
                  "  else if ($1 == \"K\" && m ~ /kallsyms|vmlinux|unknown/) m = \"[kernel]\"\n"
                  "  n[$3 \" \" m]++; p[$3 \" \" m] += $2 }\n"
                  "END { for (k in n) printf \"%%s %%d %%.0f\\n\", k, n[k], p[k] }' | sort",
                  reference_recording(name));
}

static void compare_modules(const char *name)
{
    report_of(name, "show");
    const char *theirs = sums_by_perf(name);
    cr_assert(*theirs, "%s", name);
    char event[200], module[200];
    double samples, weight;
    json_t *report = nullptr;
    const char *reported = "";
    for (int size;
         sscanf(theirs, "%199s %199s %lf %lf%n", event, module, &samples, &weight, &size) == 4;
         theirs += size) {
        if (!text_equal(reported, event))
            report = run_json("calrep fprof --offline --format json --event '%s'", event);
        reported = keep(text_copy(event));
        json_t *row = find_row(report, "modules", "module", module);
        cr_assert_not_null(row, "%s: %s of %s", name, module, event);
        cr_expect_eq(number_at(row, "samples"), samples, "%s: %s of %s", name, module, event);
        if (json_object_get(row, "events"))
            cr_expect_eq(number_at(row, "events"), weight, "%s: %s of %s", name, module, event);
    }
}

Test(import_reference, samples_and_weights_by_event_and_module_agree_with_perf)
{
    need_program("perf");
    for (size_t i = 0; i < LENGTH_OF(recordings); i++)
        if (recordings[i].perf_reads_it && !strstr(recordings[i].name, "weight"))
            compare_modules(recordings[i].name);
}

Test(import_reference, kernel_names_come_from_perfs_copy_for_that_build)
{
    const char *name = "quipper/perf.data.weight_struct";
    setenv("PERF_BUILDID_DIR", scratch_path("cache"), 1);
    /* Saved in another boot, so at another address. */
    run_ok("d=cache/.build-id/0b/7f5281230a13c88222293b37b4f4828a6744a4; mkdir -p $d\n"
           "printf 'ffffffff81%%s\\n' '000000 T _text' '000000 T _stext' '270d00 T named_by_copy' "
           "'270e00 T next' 'f00000 T _etext' >$d/kallsyms");
    cr_assert_eq(
        cell_of(report_of(name, "dcache"), "functions", "function", "named_by_copy", "latency"),
        225);
}

static double sum_of(json_t *table, const char *column)
{
    double sum = 0;
    for (size_t i = 0; i < json_array_size(table); i++)
        sum += json_number_value(json_object_get(json_array_get(table, i), column));
    return sum;
}

/* `program` is awk's, over lines of FROM TO OUTCOME _ _ CYCLES for the branches, newest first. */
static double of_perfs_branches(const char *name, const char *program)
{
    return strtod(
        run_ok("perf script -f -i %s -F brstack 2>/dev/null | sed 's/$/ END/' | tr -s ' ' '\\n' |"
               " awk -F/ '$1 != \"\" && $1 $2 != \"0x00x0\" %s END { print n + 0 }'",
               reference_recording(name), program),
        nullptr);
}

Test(import_reference, branches_agree_with_perf)
{
    need_program("perf");
    static const char *const names[] = {"quipper/perf.data.branch-4.14",
                                        "quipper/perf.data.branch_stack_spec"};
    for (size_t i = 0; i < LENGTH_OF(names); i++) {
        json_t *branches = table_of(report_of(names[i], "branch"), "branches");
        cr_expect_eq(sum_of(branches, "samples"),
                     of_perfs_branches(names[i], "&& $1 != \"END\" { n++ }"));
        cr_expect_eq(sum_of(branches, "mispredicts"),
                     of_perfs_branches(names[i], "&& $3 == \"M\" { n++ }"));
        cr_expect_eq(json_array_size(branches),
                     of_perfs_branches(names[i], "&& $1 != \"END\" && !seen[$1 $2]++ { n++ }"));
    }
    /* The oldest branch of a stack ends no known block. */
    cr_expect_eq(
        sum_of(table_of(report_of(names[0], "cycles"), "blocks"), "cycles"),
        of_perfs_branches(names[0],
                          "{ if ($1 != \"END\" && substr($2, 1, length($2) - 5) == page) n += last;"
                          "  last = $6; page = substr($1, 1, length($1) - 5) }"));
}

static double of_perfs_accesses(const char *name, const char *program)
{
    return strtod(
        run_ok(
            "perf script -f -i %s -F addr,data_src,weight 2>/dev/null | awk '%s END { print n }'",
            reference_recording(name), program),
        nullptr);
}

Test(import_reference, memory_accesses_agree_with_perf)
{
    need_program("perf");
    const char *name = "quipper/perf.data.weight_struct";
    json_t *report = report_of(name, "dcache");
    static const char *const levels[][2] = {
        {"L1", "L1"}, {"L1 fill buffer", "LFB"}, {"L2", "L2"}, {"L3", "L3"}};
    for (size_t i = 0; i < LENGTH_OF(levels); i++) {
        const char *count = keep(text_format("/LVL %s/ { n++ }", levels[i][1]));
        const char *latency = keep(text_format("/LVL %s/ { n += $NF }", levels[i][1]));
        cr_expect_eq(cell_of(report, "levels", "level", levels[i][0], "samples"),
                     of_perfs_accesses(name, count));
        cr_expect_eq(cell_of(report, "levels", "level", levels[i][0], "latency"),
                     of_perfs_accesses(name, latency));
    }
    cr_expect_eq(cell_of(report, "data", "data", "[kernel]", "samples"),
                 of_perfs_accesses(name, "/^ *ffff/ && !/LVL L1/ { n++ }"));
    cr_expect_eq(cell_of(report, "cache_lines", "address", "0x448253ad3300", "latency"), 240);
    cr_expect_eq(sum_of(table_of(report, "functions"), "samples"), 10);
}

Test(import_reference, counter_values_become_counts_since_the_sample_before)
{
    need_program("perf");
    const char *name = "simpleperf/perf_with_add_counter.data";
    json_t *samples = table_of(report_of(name, "pmu_trace"), "samples");
    cr_assert_eq(json_array_size(samples), 12);
    const char *last = run_ok(
        "perf report -f -D -i %s 2>/dev/null | grep -o 'value [0-9a-f]*' | tail -2 | cut -c7-",
        reference_recording(name));
    char *rest;
    cr_expect_eq(sum_of(samples, "cycles"), strtoull(last, &rest, 16));
    cr_expect_eq(sum_of(samples, "instructions"), strtoull(rest, nullptr, 16));
}
