#include "common/text/text.h"
#include "format/streams/late_names.h"
#include "tests/reports/fixtures.h"

static json_t *fprof(const char *options)
{
    return run_json("calrep fprof --format json %s", options);
}

static double run_number(json_t *report, const char *key)
{
    return number_at(json_object_get(report, "run"), key);
}

static uint32_t add_event(struct synthetic *trace, const char *measurement, const char *event)
{
    struct trace_stream stream = trace->tables.streams.items[trace->stream];
    stream.name = stream.measurement = trace_add_string(&trace->tables, measurement);
    stream.event = trace_add_string(&trace->tables, event);
    stream.unit = trace_add_string(&trace->tables, TRACE_UNIT_EVENTS);
    return trace->stream = trace_add_stream(&trace->tables, stream);
}

Test(fprof, text_is_as_expected)
{
    save_service_trace();
    assert_golden(
        "fprof.txt",
        run_ok("calrep fprof --thread all --table process_tree,processes,"
               "threads,modules,functions,thread_functions | sed \"/^Diagnostic/,\\$d\""));
    assert_golden("show.txt", run_ok("calrep show | sed '/^Files/,/^$/d; /^Diagnostic/,$d'"));
}

Test(fprof, sums_by_function_module_thread_and_process)
{
    save_service_trace();
    json_t *report = fprof("");
    cr_assert_str_eq(json_string_value(json_object_get(report, "report")), "fprof");
    assert_near(run_number(report, "samples"), 1000);
    assert_near(run_number(report, "lost"), 0);
    assert_near(function_number(report, "solve", "percent"), 35);
    assert_near(function_number(report, "parse", "cumulative_percent"), 65);
    assert_near(function_number(report, "memcpy", "seconds"), 0.2);
    cr_assert_str_eq(column_of(report, "modules", "module"), "app libc.so.6 libm.so.6");
    cr_assert_str_eq(column_of(report, "threads", "thread"), "worker server tool tool");
    assert_near(number_at(row_where(report, "processes", "process", "tool", nullptr), "instances"),
                2);
}

Test(fprof, percentages_follow_weights)
{
    struct synthetic *trace = synthetic_create(1);
    add_event(trace, "fprof", "cycles");
    synthetic_samples(trace, "main;heavy", 1);
    for (int i = 0; i < 9; i++)
        trace_writer_add(trace->writer, trace->stream,
                         (uint64_t[]){0, trace->thread, 0, synthetic_stack(trace, "start"), 1});
    synthetic_save(trace, "calrec.clt");
    cr_assert_gt(function_number(fprof(""), "heavy", "percent"), 99.9);
    assert_near(function_number(fprof("--sort-by samples"), "heavy", "percent"), 10);
    cr_assert_str_eq(column_of(fprof("--sort-by SAMPLES"), "functions", "function"), "start heavy");
}

Test(fprof, unlike_events_are_never_added)
{
    struct synthetic *trace = synthetic_create(1);
    add_event(trace, "fprof", "cpu_core/cycles");
    synthetic_samples(trace, "main;solve", 30);
    add_event(trace, "fprof", "cpu_atom/cycles");
    synthetic_samples(trace, "main;solve", 10);
    add_event(trace, "traps", "page-faults");
    synthetic_samples(trace, "main;touch", 5);
    synthetic_save(trace, "calrec.clt");
    json_t *report = fprof("");
    assert_near(run_number(report, "samples"), 45);
    cr_assert_str_eq(column_of(report, "functions", "event"), "cpu_core/cycles cpu_atom/cycles");
    assert_near(function_number(fprof("--event atom"), "solve", "samples"), 10);
    assert_near(function_number(fprof("--event traps"), "touch", "percent"), 100);
    assert_contains(run_ok("calrep fprof --event traps | tr -s ' '"), "Shown page-faults\n");
    assert_contains(run("calrep export").err, "cpu_atom/cycles, with --event");
    assert_report_refused("calrep fprof --event misses", "'misses'", "page-faults");
}

Test(fprof, several_traces_are_merged)
{
    for (int i = 0; i < 2; i++) {
        struct synthetic *trace = synthetic_create(i + 1);
        synthetic_samples(trace, i ? "main;only_new" : "main;only_old", 10);
        synthetic_samples(trace, "main;solve", 40);
        synthetic_total(trace, TOTAL_LOST_SAMPLES, 3);
        synthetic_save(trace, i ? "b.clt" : "a é.clt");
    }
    json_t *report = fprof("- b.clt <'a é.clt'");
    assert_near(function_number(report, "solve", "samples"), 80);
    assert_near(run_number(report, "lost"), 6);
    assert_near(run_number(report, "runs"), 2);
}

/* `start` and `build_id` tell namesakes and builds apart. */
static void add_sample_in(struct synthetic *trace, const char *build_id, uint64_t start)
{
    struct trace_tables *tables = &trace->tables;
    struct trace_module module = {.path = trace_add_string(tables, "/nowhere/app")};
    module.build_id = trace_add_string(tables, build_id);
    struct trace_symbol symbol = {start, 16, trace_add_module(tables, module)};
    symbol.name = trace_add_string(tables, "helper");
    uint32_t frame = trace_add_frame(tables, trace_add_symbol(tables, symbol), start);
    trace_writer_add(trace->writer, trace->stream,
                     (uint64_t[]){0, trace->thread, 0, trace_add_stack(tables, 0, frame), 1});
}

Test(fprof, namesakes_stay_apart_but_builds_merge)
{
    struct synthetic *old = synthetic_create(1), *new = synthetic_create(2),
                     *twins = synthetic_create(3);
    add_sample_in(old, "aa", 0x100);
    add_sample_in(new, "bb", 0x200);
    add_sample_in(twins, "cc", 0x100);
    add_sample_in(twins, "cc", 0x200);
    synthetic_save(old, "old.clt");
    synthetic_save(new, "new.clt");
    synthetic_save(twins, "twins.clt");
    cr_assert_str_eq(column_of(fprof("twins.clt"), "functions", "address"), "0x100 0x200");
    cr_assert_str_eq(run_ok("calrep export twins.clt"), "helper 2\n");
    assert_near(function_number(fprof("old.clt new.clt"), "helper", "samples"), 2);
    assert_contains(run("calrep fprof old.clt new.clt").err, "different builds of /nowhere/app");
}

Test(fprof, header_accounts_for_what_is_missing)
{
    struct synthetic *trace = synthetic_create(1);
    synthetic_samples(trace, "main;solve", 400);
    synthetic_samples(trace, "[truncated];deep", 60);
    synthetic_samples(trace, "main;?1", 40);
    synthetic_fact(trace, FACT_KERNEL_SAMPLED, "no");
    synthetic_fact(trace, FACT_NOTE_PREFIX "rate", "The rate was lowered.");
    synthetic_total(trace, TOTAL_CPU_NS, 1000 * NS_PER_MS);
    synthetic_total(trace, TOTAL_SYSTEM_NS, 200 * NS_PER_MS);
    synthetic_total(trace, TOTAL_LOST_SAMPLES, 100);
    synthetic_total(trace, TOTAL_THROTTLES, 2);
    synthetic_total(trace, TOTAL_THROTTLED_NS, 50 * NS_PER_MS);
    synthetic_save(trace, "calrec.clt");
    json_t *report = fprof("");
    assert_near(run_number(report, "truncated"), 60);
    assert_near(run_number(report, "unnamed"), 40);
    assert_near(run_number(report, "unsampled_system_seconds"), 0.2);
    assert_near(run_number(report, "uncovered_seconds"), 0.15);
    assert_golden("header.txt", run_ok("calrep fprof | sed '/^$/,$d'"));
    assert_contains(run_ok("calrep fprof"), "The rate was lowered.");
}

Test(fprof, cutoffs_follow_their_rule)
{
    struct synthetic *trace = synthetic_create(1);
    static const int samples[] = {5000, 3000, 1000, 600, 300, 90, 5, 5};
    for (size_t i = 0; i < LENGTH_OF(samples); i++)
        synthetic_samples(trace, (char[]){'a' + i, 0}, samples[i]);
    synthetic_save(trace, "calrec.clt");
    static const char *const cases[][2] = {
        {"", "a b c d e f g h"},
        {"--summary-cutoff 10,100,0", "a b"},
        {"--summary-cutoff 10", "a b c d e"},
        {"--summary-cutoff ,70,0", "a b"},
        {"--summary-cutoff 0,80,0", "a b c"},
        {"--summary-cutoff=50%,,7", "a b c d e f g"},
        {"--summary-cutoff 1,10,0 --percent-columns total", "a b c d e"},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++)
        cr_assert_str_eq(column_of(fprof(cases[i][0]), "functions", "function"), cases[i][1], "%s",
                         cases[i][0]);
    const char *footer = "[2 more rows with 0.10% left out by --summary-cutoff 0.1,100,5]";
    assert_contains(run_ok("calrep fprof"), footer);
    assert_contains(run_ok("calrep fprof --thread all --table thread_functions"), footer);
    assert_contains(run_ok("calrep fprof --format json --summary-cutoff 10"),
                    "3 more rows with 1.00%");
    cr_assert_null(
        strstr(run_ok("calrep fprof --percent-columns=total --table functions"), "Cumulat"));
    cr_assert_null(
        strstr(run_ok("calrep fprof --percent-columns cum --table functions"), "% Total"));
}

Test(fprof, threads_have_tables_of_their_own)
{
    save_service_trace();
    static const struct {
        const char *options, *table;
        double percent;
    } cases[] = {
        {"--thread all", "thread_functions", 43.75},
        {"--thread all --percent-sample=threads", "thread_functions", 87.5},
        {"--thread worker", "functions", 43.75},
        {"--thread 101 --percent-sample threads", "functions", 87.5},
        {"--group-by executable", "process_functions", 43.75},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        json_t *row =
            row_where(fprof(cases[i].options), cases[i].table, "function", "solve", nullptr);
        assert_near(number_at(row, "percent"), cases[i].percent);
        assert_near(number_at(row, "samples"), 350);
    }
    cr_assert_str_eq(column_of(fprof("--group-by none"), "processes", "process"),
                     "server tool tool");
    cr_assert_null(strstr(run_ok("calrep fprof --group-by module"), "Process Summary"));
}

Test(fprof, per_module_data_takes_an_optional_word)
{
    save_service_trace();
    static const char *const on[] = {"--per-module-data calrec.clt", "calrec.clt --per-module-data",
                                     "calrec.clt --per-module-data True", "--per-module-data=true"};
    for (size_t i = 0; i < LENGTH_OF(on); i++)
        assert_contains(run_ok("calrep fprof %s", on[i]), "Function Summary (libm.so.6)");
    assert_contains(run_ok("calrep fprof --per-module-data False calrec.clt"),
                    "Function Summary\n");
}

Test(fprof, excluded_modules_count_but_have_no_rows)
{
    save_service_trace();
    json_t *report = fprof("--module-exclude libc:libm.so.6");
    cr_assert_null(strstr(column_of(report, "functions", "module"), "lib"));
    assert_near(function_number(report, "solve", "percent"), 35);
    cr_assert_str_eq(column_of(fprof("--module-include libm"), "functions", "function"), "exp");
    cr_assert_str_eq(column_of(fprof("--module-include lib"), "functions", "function"), "");
    assert_contains(run_ok("calrep export --module-exclude libc"), "main;serve;[libc.so.6] 100\n");
}

Test(fprof, filters_choose_samples)
{
    save_service_trace();
    static const char *const cases[][2] = {
        {"--process 201", "main;report 50\n"},
        {"--process 'ser*' --focus memcpy", "main;serve;memcpy 100\n"},
        {"--thread worker", "run;solve 350\nrun;solve;exp 50\n"},
        {"--thread server", "main;serve;memcpy 100\nmain;serve;parse 300\n"},
        {"--time 250ms-0.35", "main;serve;memcpy 50\nmain;serve;parse 50\n"},
        {"--time 0.99-", "main;report 10\n"},
        {"--focus '^main$' --ignore serve --ignore mem", "main;report 50\n"},
        {"--process server --skip-functions 'serve|exp|mem'",
         "main 100\nmain;parse 300\nrun;solve 400\n"},
        {"--process 201 --skip-functions .", "[no stack] 50\n"},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++)
        cr_assert_str_eq(run_ok("calrep export %s", cases[i][0]), cases[i][1], "%s", cases[i][0]);
    assert_near(function_number(fprof("--skip-functions exp"), "solve", "samples"), 400);
    assert_contains(run("calrep fprof --thread nobody").err, "the filters leave none of the 1,000");
}

Test(fprof, a_name_matches_as_it_is_printed)
{
    struct synthetic *trace = synthetic_create(1);
    synthetic_samples(trace, "main;_ZN3BoxixEPi", 2);
    synthetic_samples(trace, "main;other", 1);
    synthetic_save(trace, "calrec.clt");
    cr_assert_str_eq(run_ok("calrep export --focus 'Box::operator[](int*)'"),
                     "main;Box::operator[](int*) 2\n");
}

Test(fprof, a_name_is_no_expression)
{
    static const char *const names[] = {
        "[truncated]",
        "main.(*T).Work",
        "app::run::{{closure}}",
        "call(void (*)(int))",
        "V::operator|(int)",
        "f(int) [clone .cold]",
        "run()",
        "<[T] as Sum>::add",
    };
    struct synthetic *trace = synthetic_create(1);
    for (size_t i = 0; i < LENGTH_OF(names); i++)
        synthetic_samples(trace, keep(text_format("%s;leaf", names[i])), i + 1);
    synthetic_samples(trace, "V::operator+(int);runner;fint one;<T as Sum>::add", 100);
    synthetic_save(trace, "calrec.clt");
    for (size_t i = 0; i < LENGTH_OF(names); i++)
        cr_assert_str_eq(run_ok("calrep export --focus '%s'", names[i]),
                         (char *)keep(text_format("%s;leaf %zu\n", names[i], i + 1)));
    cr_assert_str_eq(run_ok("calrep export --focus 'r[u]nn(er|ing)' | wc -l"), "1\n");
    cr_assert_str_eq(run_ok("calrep export --focus 'runner|nothing()' | wc -l"), "1\n");
    cr_assert_str_eq(run_ok("calrep export --focus 'my_operator|_x|runner' | wc -l"), "1\n");
    cr_assert_str_eq(run_ok("calrep export --focus 'V::operator|' | wc -l"), "1\n");
    static const char *const invalid[] = {"mem(cpy", "*leaf*", "leaf[z-a]"};
    for (size_t i = 0; i < LENGTH_OF(invalid); i++)
        assert_contains(run("calrep export --focus '%s'", invalid[i]).err, "cannot use");
    assert_contains(run("calrep diff --focus nothing calrec.clt calrec.clt").err, "leave none");
}

Test(fprof, an_excluded_module_is_one_frame_and_still_chooses_samples)
{
    struct synthetic *trace = synthetic_create(1);
    synthetic_samples(trace, "main;libc.so.6`malloc;libc.so.6`_int_malloc", 3);
    synthetic_samples(trace, "main;libc.so.6`qsort;libc.so.6`merge;compare", 2);
    synthetic_save(trace, "calrec.clt");
    cr_assert_str_eq(run_ok("calrep export --module-exclude libc --focus '^malloc'"),
                     "main;[libc.so.6] 3\n");
    cr_assert_str_eq(run_ok("calrep export --module-include app --ignore malloc"),
                     "main;[libc.so.6];compare 2\n");
    assert_contains(run("calrep fprof --format csv --module-include libcc").err, "leave no module");
}

Test(fprof, lists_may_have_spaces_and_come_in_parts)
{
    save_service_trace();
    cr_assert_str_eq(run_ok("calrep export --thread 'server, worker'"),
                     run_ok("calrep export --thread server --thread worker"));
    cr_assert_eq(
        json_object_size(json_object_get(fprof("--table modules --table functions"), "tables")), 2);
    assert_contains(run("calrep fprof --time 0-0.1 --time 0.3-0.4").err, "a second range");
}

Test(fprof, samples_that_two_traces_share_are_pointed_out)
{
    save_service_trace();
    struct synthetic *other = synthetic_create(99);
    synthetic_samples(other, "main", 5);
    synthetic_save(other, "other.clt");
    run_ok("calrep merge -o all.clt other.clt calrec.clt");
    assert_contains(run("calrep fprof all.clt calrec.clt 2>&1").out, "calrec.clt repeats samples");
    cr_assert_null(strstr(run_ok("calrep fprof other.clt calrec.clt 2>&1"), "repeats"));
}

Test(fprof, coverage_adds_up_the_clocks_of_unlike_measurements)
{
    static const char *const measurements[] = {"cgprof", "fprof"};
    for (size_t i = 0; i < LENGTH_OF(measurements); i++) {
        struct synthetic *trace = synthetic_create(i + 1);
        struct trace_stream *stream = &trace->tables.streams.items[trace->stream];
        stream->name = stream->measurement = trace_add_string(&trace->tables, measurements[i]);
        synthetic_samples(trace, "main", 100);
        synthetic_total(trace, TOTAL_CPU_NS, 100 * NS_PER_MS);
        synthetic_save(trace, measurements[i]);
    }
    const char *text = run_ok("calrep fprof cgprof fprof | tr -s ' '");
    assert_contains(text, "0.200 s of 0.200 s of CPU time");
    assert_contains(text, "Shown cpu-clock of fprof\n");
}

Test(fprof, patterns_match_names_that_come_after_the_samples)
{
    struct synthetic *trace = synthetic_create(1);
    struct trace_tables *tables = &trace->tables;
    struct trace_module jit = {.kind = TRACE_MODULE_ANONYMOUS,
                               .path = trace_add_string(tables, "[jit]")};
    uint32_t module = trace_add_module(tables, jit);
    uint32_t frame = trace_add_frame(
        tables, trace_add_symbol(tables, (struct trace_symbol){.module = module}), 0x1010);
    trace_writer_add(trace->writer, trace->stream,
                     (uint64_t[]){0, trace->thread, 0, trace_add_stack(tables, 0, frame), 1});
    synthetic_samples(trace, "main", 1);
    assert_no_error(trace_writer_flush(trace->writer));
    trace_writer_add(trace->writer, trace_add_records(tables, trace->run, TRACE_LATE_NAMES),
                     (uint64_t[]){module, 0x1000, 0x100, trace_add_string(tables, "compiled")});
    synthetic_save(trace, "calrec.clt");
    cr_assert_str_eq(run_ok("calrep export --focus compiled"), "compiled 1\n");
    cr_assert_str_eq(run_ok("cat calrec.clt | calrep export --focus compiled -"), "compiled 1\n");
}

Test(fprof, processes_stand_in_the_tree_as_they_were_born)
{
    struct synthetic *trace = synthetic_create(1);
    synthetic_thread(trace, "younger", 300, "younger", 300);
    synthetic_samples(trace, "main", 1);
    synthetic_thread(trace, "older", 200, "older", 200);
    synthetic_samples(trace, "main", 1);
    synthetic_save(trace, "calrec.clt");
    assert_contains(column_of(fprof(""), "process_tree", "process"), "older younger");
}

Test(fprof, process_tree_of_a_real_shell)
{
    need_perf_events();
    run_ok("calrec sh -c 'env true; /bin/echo; exit 0'");
    json_t *report = fprof("");
    cr_assert_str_eq(column_of(report, "process_tree", "origin"),
                     "launch fork+exec exec fork+exec");
    assert_near(number_at(row_where(report, "process_tree", "process", "true", nullptr), "depth"),
                2);
}
