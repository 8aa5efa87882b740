/* Reports of traces with given counts and samples, against answers that were worked out by hand. */
#include "format/streams/counters.h"
#include "tests/counters/support.h"
#include "tests/support/synthetic.h"

#include <linux/perf_event.h>
#include <math.h>

#define assert_near(value, expected) assert_between(value, (expected) - 1e-3, (expected) + 1e-3)

static struct synthetic *trace_of(const char *measurement, const char *sets)
{
    struct synthetic *trace = synthetic_create(1);
    synthetic_fact(trace, FACT_MEASUREMENTS, measurement);
    synthetic_fact(trace, FACT_EVENT_SETS, sets);
    return trace;
}

/* One second's reading, from "EVENT=COUNT" or "EVENT=COUNT@PERCENT_OF_THE_TIME". */
static void add_counts(struct synthetic *trace, const char *pmu, const char *family,
                       const char *list)
{
    struct trace_tables *tables = &trace->tables;
    char event[80];
    double count, percent;
    for (int size; sscanf(list, " %79[^=]=%lf%n", event, &count, &size) == 2; list += size) {
        char *end = (char *)list + size;
        percent = *end == '@' ? strtod(end + 1, &end) : 100;
        size = (int)(end - list);
        trace_writer_add(
            trace->writer, trace_add_records(tables, trace->run, TRACE_COUNTS),
            (uint64_t[]){trace->now_ns + NS_PER_SECOND, NS_PER_SECOND,
                         trace_add_string(tables, event), trace_add_string(tables, pmu),
                         trace_add_string(tables, family), trace_add_string(tables, "all"),
                         (uint64_t)count, NS_PER_SECOND, (uint64_t)(percent * 1e7)});
    }
}

static json_t *report_of(struct synthetic *trace, const char *report)
{
    synthetic_save(trace, "calrec.clt");
    return run_json("calrep %s --format json", report);
}

/* From "METRIC=VALUE", where a value of "-" must be unavailable. */
static void check_metrics(json_t *report, const char *list)
{
    char metric[80], value[20];
    for (int size; sscanf(list, " %79[^=]=%19s%n", metric, value, &size) == 2; list += size) {
        json_t *found = json_object_get(find_row(report, "metrics", "metric", metric), "value");
        if (text_equal(value, "-"))
            cr_expect(json_is_null(found), "%s", metric);
        else
            cr_expect(json_is_number(found) && fabs(json_number_value(found) - atof(value)) < 1e-3,
                      "%s is %g, not %s", metric, json_number_value(found), value);
    }
}

Test(counter_reports, the_cycle_breakdown_heads_fprof_on_each_vendors_cpu)
{
    static const char *const cases[][3] = {
        {"skylake",
         "cycles=1000 instructions=500 UOPS_RETIRED.RETIRE_SLOTS=900 "
         "IDQ_UOPS_NOT_DELIVERED.CORE=600 UOPS_ISSUED.ANY=1000 "
         "INT_MISC.RECOVERY_CYCLES=50 CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE=5 "
         "CPU_CLK_UNHALTED.REF_XCLK=10 "
         "CYCLE_ACTIVITY.STALLS_MEM_ANY=240 EXE_ACTIVITY.BOUND_ON_STORES=10 "
         "CYCLE_ACTIVITY.STALLS_TOTAL=400 "
         "EXE_ACTIVITY.1_PORTS_UTIL=60 EXE_ACTIVITY.2_PORTS_UTIL=100",
         "cpi=2 core_share=75 unstalled=30 front_end=20 flush=10 back_end=40 data_access=20 "
         "execution=20 fpu=-"},
        {"golden_cove",
         "cycles=1000 TOPDOWN.SLOTS=5000 UOPS_RETIRED.SLOTS=1000@50 "
         "IDQ_UOPS_NOT_DELIVERED.CORE=600 INT_MISC.UOP_DROPPING=100 "
         "TOPDOWN.BACKEND_BOUND_SLOTS=2000 TOPDOWN.MEMORY_BOUND_SLOTS=1500 ARITH.FPDIV_ACTIVE=30 "
         "CPU_CLK_UNHALTED.DISTRIBUTED=800",
         "unstalled=40 front_end=10 flush=10 data_access=30 execution=10 fpu=3 core_share=80 "
         "cpi=-"},
        {"zen4",
         "cycles=1000 EX_RET_OPS=1800 DE_SRC_OP_DISP.ALL=2100 "
         "DE_NO_DISPATCH_PER_SLOT.NO_OPS_FROM_FRONTEND=900 "
         "DE_NO_DISPATCH_PER_SLOT.BACKEND_STALLS=2400 DE_NO_DISPATCH_PER_SLOT.SMT_CONTENTION=600 "
         "EX_NO_RETIRE.LOAD_NOT_COMPLETE=300 EX_NO_RETIRE.NOT_COMPLETE=400 "
         "DE_DIS_DISPATCH_TOKEN_STALLS1.FP_SCH_RSRC_STALL=0@0",
         "unstalled=30 flush=5 front_end=15 data_access=30 execution=10 core_share=90 fpu=-"},
        {"zen3", "cycles=1000 instructions=3000",
         "ipc=3 unstalled=- front_end=- flush=- data_access=- core_share=-"},
        {"neoverse_v1",
         "cycles=1000 STALL_SLOT=4000 STALL_SLOT_FRONTEND=1600 STALL_SLOT_BACKEND=2400 "
         "OP_SPEC=4000 OP_RETIRED=3200 BR_MIS_PRED=10",
         "unstalled=40 front_end=16 flush=14 back_end=30 data_access=- core_share=100"},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        struct synthetic *trace = trace_of("fprof", "cpi stall");
        synthetic_fact(trace, FACT_SMT, "yes");
        synthetic_samples(trace, "main", 1);
        add_counts(trace, "cpu", cases[i][0], cases[i][1]);
        check_metrics(report_of(trace, "fprof"), cases[i][2]);
    }
    const char *text = run_ok("calrep fprof | tr -s ' '");
    assert_contains(text, "40.00 % of cycles higher Unstalled execution");
    assert_contains(text, "n/a % of cycles lower Held up in the FPU");
    cr_assert_lt(strstr(text, "Cycle breakdown"), strstr(text, "Function Summary"));
}

Test(counter_reports, every_other_set_works_out)
{
    struct synthetic *trace = trace_of(
        "ecount",
        "cpi brpred brpath l1dcache l1icache l2cache l3cache memory dtlb itlb fp dspec kernel");
    add_counts(trace, "cpu", "icelake",
               "cycles=2e9 instructions=1e9 branches=2e8 branch-misses=1e7 "
               "BR_INST_RETIRED.COND=1.6e8 BR_MISP_RETIRED.COND=8e6 "
               "BR_INST_RETIRED.INDIRECT=1e7 BR_MISP_RETIRED.INDIRECT=1.5e6 "
               "BR_INST_RETIRED.NEAR_RETURN=2e7 BR_MISP_RETIRED.RET=5e5 "
               "BR_INST_RETIRED.NEAR_TAKEN=1.2e8 BR_MISP_RETIRED.NEAR_TAKEN=3e6 "
               "MEM_INST_RETIRED.ALL_LOADS=3e8 "
               "MEM_INST_RETIRED.ALL_STORES=1e8 MEM_LOAD_RETIRED.L1_MISS=3e7 "
               "MEM_LOAD_RETIRED.L2_MISS=6e6 MEM_LOAD_RETIRED.L3_MISS=3e6 "
               "CYCLE_ACTIVITY.STALLS_L1D_MISS=5e8 CYCLE_ACTIVITY.STALLS_L2_MISS=4e8 "
               "L2_LINES_OUT.NON_SILENT=2e6 LONGEST_LAT_CACHE.MISS=1e7 "
               "ICACHE_64B.IFTAG_HIT=9.8e7 ICACHE_64B.IFTAG_MISS=2e6 ICACHE_16B.IFDATA_STALL=6e7 "
               "ICACHE_64B.IFTAG_STALL=2e7 "
               "DTLB_LOAD_MISSES.STLB_HIT=1.2e7 DTLB_STORE_MISSES.STLB_HIT=4e6 "
               "DTLB_LOAD_MISSES.WALK_COMPLETED=3e6 "
               "DTLB_STORE_MISSES.WALK_COMPLETED=1e6 DTLB_LOAD_MISSES.WALK_ACTIVE=1e8 "
               "ITLB_MISSES.STLB_HIT=7.5e5 ITLB_MISSES.WALK_COMPLETED=2.5e5 "
               "FP_ARITH_INST_RETIRED.SCALAR=1e6 FP_ARITH_INST_RETIRED.128B_PACKED_DOUBLE=1e6 "
               "FP_ARITH_INST_RETIRED.4_FLOPS=1e6 "
               "FP_ARITH_INST_RETIRED.8_FLOPS=1e6 FP_ARITH_INST_RETIRED.512B_PACKED_SINGLE=1e6 "
               "ASSISTS.FP=1e4 ARITH.DIVIDER_ACTIVE=4e7 "
               "MACHINE_CLEARS.MEMORY_ORDERING=3e5");
    add_counts(trace, "", "",
               "page-faults=4e5 task-clock=5e8 minor-faults=39e4 major-faults=1e4 "
               "context-switches=70 cpu-migrations=3");
    check_metrics(
        report_of(trace, "ecount"),
        "mips=1000 mhz=2000 branch_count=2e8 predicted=95 mispredicted=5 wrong_path=4 "
        "wrong_target=1 branch_mpki=10 "
        "conditional_mispredicted=5 indirect_mispredicted=15 return_mispredicted=2.5 "
        "branch_density=200 conditional_share=80 "
        "indirect_share=5 return_share=10 taken_share=60 taken_mispredicted=2.5 "
        "not_taken_mispredicted=8.75 "
        "l1d_misses=3e7 l1d_missed=10 l1d_mpki=30 l1d_miss_stall=25 l1i_accesses=1e8 l1i_missed=2 "
        "l1i_mpki=2 l1i_miss_rate=2e6 l1i_stall=3 "
        "l2_missed=20 l2_mpki=6 l2_writeback_pki=2 l2_access_distance=33.333 l2_miss_stall=20 "
        "l3_missed=50 l3_mpki=3 memory_bandwidth=640 "
        "dtlb_references=4e8 dtlb_l2_misses=4e6 dtlb_l1_missed=5 dtlb_l2_missed=20 "
        "dtlb_walker_resolved=90 dtlb_served_by_tlb=99 "
        "dtlb_served_by_walker=0.9 dtlb_served_by_trap=0.1 dtlb_l1_mpki=20 dtlb_l2_mpki=4 "
        "dtlb_walk_cycles=5 stalled=- "
        "itlb_l1_missed=1 itlb_l2_missed=25 itlb_served_by_tlb=99.75 itlb_l1_mpki=1 "
        "itlb_l2_mpki=0.25 itlb_stall=1 "
        "fp_density=31 mflops=31 fp_assist_pki=0.01 divider=2 ordering_clear_pki=0.3 "
        "loads_failed=0.1 "
        "cpus_used=0.5 minor_fault_rate=39e4 major_fault_rate=1e4 switch_rate=70 migration_rate=3");
}

Test(counter_reports, ecount_scales_and_marks_counts_and_keeps_kinds_of_core_apart)
{
    struct synthetic *trace = trace_of("ecount", "");
    add_counts(trace, "cpu_core", "golden_cove", "cycles=1000 instructions=500@25 branches=0@0");
    add_counts(trace, "cpu_atom", "gracemont", "cycles=400 instructions=200");
    json_t *report = report_of(trace, "ecount"),
           *scaled = find_row(report, "counts", "event", "instructions");
    cr_assert(number_at(scaled, "count") == 2000 && number_at(scaled, "raw_count") == 500);
    cr_assert(json_is_true(json_object_get(scaled, "scaled")));
    cr_assert(
        json_is_null(json_object_get(find_row(report, "counts", "event", "branches"), "count")));
    const char *rows = run_ok("calrep ecount --format csv --table metrics | grep ,ipc,");
    assert_contains(rows, "cpu_core (golden_cove),ipc,2");
    assert_contains(rows, "cpu_atom (gracemont),ipc,0.5");
    assert_contains(run_ok("calrep ecount"), "a scaled count is an estimate");
}

Test(counter_reports, cpu_has_mean_deviation_and_confidence_interval)
{
    struct synthetic *trace = trace_of("cpu", "cpi");
    synthetic_fact(trace, FACT_COUNT_INTERVAL, "1000000000");
    for (int i = 1; i <= 12; i++, trace->now_ns += NS_PER_SECOND)
        add_counts(trace, "cpu", "generic",
                   keep(text_format("cycles=%d instructions=100", 100 * i)));
    json_t *cpi = find_row(report_of(trace, "cpu"), "statistics", "metric", "cpi");
    assert_near(number_at(cpi, "mean"), 6.5);
    assert_near(number_at(cpi, "stdev"), 3.6056);
    assert_near(number_at(cpi, "ci90"), 1.7959 * 3.6056 / 3.4641); /* t for 11 degrees of freedom */
    cr_assert(number_at(cpi, "minimum") == 1 && number_at(cpi, "maximum") == 12);
    cpi = find_row(run_json("calrep cpu --cpu-aggregation 4 --format json"), "statistics", "metric",
                   "cpi");
    assert_near(number_at(cpi, "stdev"), 4);
    assert_near(number_at(cpi, "ci90"), 2.92 * 4 / 1.73205);
    assert_near(cell_of(run_json("calrep cpu --time 0.5-3.5 --format json"), "statistics", "metric",
                        "cpi", "mean"),
                2);
}

static void sample_event(struct synthetic *trace, const char *measurement, const char *columns)
{
    struct trace_tables *tables = &trace->tables;
    struct trace_stream stream = {100, trace->run};
    stream.name = stream.measurement = trace_add_string(tables, measurement);
    stream.columns =
        trace_add_string(tables, keep(text_format(TRACE_SAMPLE_COLUMNS "%s", columns)));
    stream.event = trace_add_string(tables, "some-event");
    stream.unit = trace_add_string(tables, TRACE_UNIT_EVENTS);
    trace->stream = trace_add_stream(tables, stream);
}

static void add_miss(struct synthetic *trace, const char *stack, const char *data, uint64_t latency,
                     uint64_t source)
{
    uint32_t variable =
        *data == '[' ? 0 : trace->tables.stacks.items[synthetic_stack(trace, data)].frame;
    uint32_t region = variable ? 0 : trace_add_string(&trace->tables, data);
    trace_writer_add(trace->writer, trace->stream,
                     (uint64_t[]){0, trace->thread, 0, synthetic_stack(trace, stack), 100,
                                  variable ? 0x1000 + latency % 64 : 0x9000, variable, region,
                                  latency, source});
}

Test(counter_reports, dcache_sums_latency_and_levels_by_code_and_data)
{
    const uint64_t load = PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, HIT);
    struct synthetic *trace = trace_of("dcache", "");
    sample_event(trace, "dcache",
                 " " SAMPLE_DATA_ADDRESS " " SAMPLE_VARIABLE " " SAMPLE_REGION " " SAMPLE_LATENCY
                 " " SAMPLE_SOURCE);
    for (int i = 0; i < 3; i++)
        add_miss(trace, "main;near", "[heap]", 14, load | PERF_MEM_S(LVL, L2));
    add_miss(trace, "main;far", "table", 300, load | PERF_MEM_S(LVLNUM, RAM));
    add_miss(trace, "main;far", "table", 100,
             load | PERF_MEM_S(LVLNUM, L3) | PERF_MEM_S(REMOTE, REMOTE) | PERF_MEM_S(SNOOP, HITM));
    json_t *report = report_of(trace, "dcache"),
           *far = json_array_get(table_of(report, "functions"), 0);
    cr_assert(number_at(far, "latency") == 400 && number_at(far, "average_latency") == 200 &&
              number_at(far, "misses") == 200);
    cr_assert(number_at(far, "memory_percent") == 50 &&
              number_at(far, "remote_cache_percent") == 50 &&
              number_at(far, "contended_percent") == 50);
    cr_assert_eq(cell_of(report, "data", "data", "table", "latency"), 400);
    cr_assert_eq(cell_of(report, "cache_lines", "address", "0x1000", "samples"), 2);
    cr_assert_eq(cell_of(report, "levels", "level", "L2", "percent"), 60);
    cr_assert_eq(cell_of(report, "latencies", "cycles", "8 to 14", "samples"), 3);
    report = run_json("calrep dcache --sort-by misses --ignore far --format json");
    cr_assert_eq(cell_of(report, "data", "data", "[heap]", "percent"), 100);
}

Test(counter_reports, a_bare_miss_event_gives_misses_without_latency)
{
    static const char *const names[] = {"dcache", "dtlb", "icache", "itlb", "alat", "branch"};
    for (size_t i = 0; i < LENGTH_OF(names); i++) {
        struct synthetic *trace = trace_of(names[i], "");
        sample_event(trace, names[i], "");
        synthetic_samples(trace, "main;a", 3);
        synthetic_samples(trace, "main;b", 1);
        json_t *row = find_row(report_of(trace, names[i]), "functions", "function", "a");
        cr_assert_eq(number_at(row, "percent"), 75);
        cr_assert_eq(number_at(row, i == 5 ? "mispredicts" : "misses"), 300);
        cr_assert_null(json_object_get(row, "latency"));
        assert_contains(run("calrep traps").err, "calrec -m traps");
    }
}

Test(counter_reports, branch_stacks_give_outcomes_and_cycles_by_block)
{
    struct synthetic *trace = trace_of("branch,cycles", "");
    struct trace_tables *tables = &trace->tables;
    sample_event(trace, "cycles", "");
    synthetic_samples(trace, "loop", 1);
    uint32_t symbol =
        tables->frames.items[tables->stacks.items[synthetic_stack(trace, "loop")].frame].symbol;
    uint64_t start = tables->symbols.items[symbol].start;
    uint32_t top = trace_add_frame(tables, symbol, start);
    /* Of ten runs from the top, four leave at +4 and six at +8. */
    for (int i = 0; i < 10; i++)
        trace_writer_add(
            trace->writer, trace_add_records(tables, trace->run, TRACE_BRANCHES),
            (uint64_t[]){0, trace->thread,
                         trace_add_stack(tables, 0,
                                         trace_add_frame(tables, symbol, start + (i < 4 ? 4 : 8))),
                         top, top, i < 3 ? BRANCH_MISPREDICTED : BRANCH_PREDICTED, i < 4 ? 20 : 2});
    json_t *report = report_of(trace, "branch"),
           *early = json_array_get(table_of(report, "branches"), 0);
    cr_assert(number_at(early, "samples") == 4 && number_at(early, "not_taken") == 6 &&
              number_at(early, "mispredict_percent") == 75);
    cr_assert_eq(number_at(json_array_get(table_of(report, "branches"), 1), "not_taken"), 0);
    cr_assert_eq(cell_of(report, "functions", "function", "loop", "mispredict_percent"), 30);
    json_t *block = json_array_get(table_of(run_json("calrep cycles --format json"), "blocks"), 0);
    cr_assert(number_at(block, "cycles") == 80 && number_at(block, "cycles_per_run") == 20);
}

Test(counter_info, describes_counters_by_a_part_of_their_name)
{
    json_t *report = run_json("calrep info --pmu ICX --format json Walk_Completed faults");
    json_t *row = find_row(report, "counters", "name", "DTLB_LOAD_MISSES.WALK_COMPLETED");
    cr_assert_str_eq(json_string_value(json_object_get(row, "abbreviation")), "DLMWC");
    cr_assert_eq(json_object_size(row), 5);
    cr_assert(find_row(report, "counters", "name", "major-faults") &&
              !find_row(report, "counters", "name", "cycles"));
#ifdef __x86_64__
    assert_contains(run_ok("calrep info --pmu icx walk_completed_4k"), "Umask Descr");
    cr_assert_gt(
        json_array_size(table_of(run_json("calrep info --pmu spr --format json all"), "counters")),
        300);
#endif
    cr_assert_str_eq(
        run_ok("calrep info --pmu neoverse_v2 -d enc --format csv stall_slot_b | tr -d '\\r'"),
        "name,encoding\nSTALL_SLOT_BACKEND,config=0x3d\n");
    assert_contains(run("calrep info no-such-counter").err, "calrep info all");
    assert_contains(run("calrep info --pmu z80 all").err, "zen4");
    assert_contains(run("calrep info -d colour all").err, "abbreviation");
}

Test(counter_info, describes_reports_with_their_formulas)
{
    json_t *report = run_json("calrep info -r --pmu zen4 --format json TLB func_cov");
    cr_assert(find_row(report, "reports", "report", "dtlb") &&
              find_row(report, "reports", "report", "fcover"));
    cr_assert_str_eq(json_string_value(json_object_get(
                         find_row(report, "metrics", "metric", "dtlb_l2_mpki"), "formula")),
                     "1000 * dtlb_l2_misses / instructions, where dtlb_l2_misses = "
                     "LS_L1_D_TLB_MISS.ALL_L2_MISS");
    const char *text = run_ok("calrep info -r --pmu zen3 stall sysbus");
    assert_contains(text, "unavailable on this CPU");
    assert_contains(text, "Memory bandwidth");
}
