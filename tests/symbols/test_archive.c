/* calrep pack and calrep merge. */
#include "common/text/text.h"
#include "format/reader.h"
#include "format/streams/packed.h"
#include "tests/support/subject.h"

static void record_app(const char *flags)
{
    run_ok(COPY_SYMBOL_PROGRAMS "gcc -O2 -g %s inlined.c other.c -o app", flags);
    subject_save(subject_create("app", TRACE_MODULE_FILE), "t.clt");
}

Test(pack, the_report_outlives_the_binary_and_with_source_the_sources)
{
    record_app("");
    const char *lines = "calrep fprof --inlines t.clt 2>&1";
    const char *all = "calrep fprof --inlines -r all --context-lines all t.clt 2>&1";
    const char *expected_lines = run_ok("%s", lines), *expected_all = run_ok("%s", all);
    const char *focused = run_ok("calrep export --format folded --focus step t.clt");
    run_ok("calrep pack --strict t.clt && mv app away");
    cr_assert_str_eq(run_ok("%s", lines), expected_lines);
    cr_assert_str_eq(run_ok("calrep export --format folded --focus step t.clt"), focused);
    run_ok("calrep pack --strict --source --module-search-path away t.clt && rm away *.c");
    cr_assert_str_eq(run_ok("%s", all), expected_all);
    const char *contents = run_ok("calrep show t.clt | grep 'rows of'");
    cr_assert_str_eq(
        run_ok("calrep pack --strict --source t.clt && calrep show t.clt | grep 'rows of' | sort"),
        run_ok("sort <<<'%s' | grep .", contents));
    cr_assert_str_eq(run_ok("stat -c %%a t.clt"), "600\n");
}

Test(pack, strict_changes_nothing_and_a_later_pack_completes)
{
    record_app("-gsplit-dwarf");
    run_ok("mkdir away && mv *.dwo away && cp t.clt before");
    struct outcome outcome = run("calrep pack --strict t.clt");
    cr_assert_eq(outcome.status, 2);
    assert_contains(outcome.err, "app lacks inlined frames");
    run_ok("cmp t.clt before && test \"$(echo t.clt*)\" = t.clt && calrep pack t.clt");
    assert_contains(run_ok("mv app gone && calrep fprof t.clt && mv gone app"), "inlined.c:8");
    run_ok("calrep pack --strict --module-search-path away t.clt && rm -r app away");
    assert_contains(run_ok("calrep export --format folded t.clt"), "hot;mix;step ");
    cr_assert_eq(run("echo >>inlined.c; calrep pack --strict --source t.clt").status, 2);
}

Test(pack, a_trace_cannot_pull_a_readers_file_into_the_report)
{
    struct synthetic *trace = synthetic_create(1);
    struct trace_tables *tables = &trace->tables;
    synthetic_samples(trace, "main", 5);
    uint32_t frame = tables->stacks.items[synthetic_stack(trace, "main")].frame;
    uint64_t row[] = {frame, 0, 0, trace_add_string(tables, scratch_path("private")), 1, false};
    trace_writer_add(trace->writer, trace_add_records(tables, 0, TRACE_PACKED_LINES), row);
    synthetic_save(trace, "t.clt");
    const char *report = run_ok("echo secret >private && calrep fprof t.clt");
    assert_contains(report, "private:1");
    cr_assert_null(strstr(report, "secret"));
}

#define FUTURE_ROWS ((struct trace_stream_type){"future", "word:string where:stack"})

static void save_with_future_contents(uint64_t run_id, const char *stack, const char *name)
{
    struct synthetic *trace = synthetic_create(run_id);
    synthetic_samples(trace, stack, run_id);
    synthetic_samples(trace, "main;shared", 10);
    uint64_t row[] = {trace_add_string(&trace->tables, name), synthetic_stack(trace, stack)};
    trace_writer_add(trace->writer, trace_add_records(&trace->tables, trace->run, FUTURE_ROWS),
                     row);
    trace_writer_add_part(trace->writer, "later", name, strlen(name));
    synthetic_save(trace, name);
}

struct found {
    struct trace_tables tables;
    const char *rows, *parts;
};

static struct error *note_rows(void *context, const struct trace_batch *batch)
{
    struct found *found = context;
    const struct trace_tables *tables = &found->tables;
    for (size_t row = 0; trace_batch_is(tables, batch, FUTURE_ROWS) && row < batch->rows; row++) {
        uint32_t leaf = tables->stacks.items[batch->columns[1][row]].frame;
        found->rows =
            keep(text_format("%s%s=%s ", found->rows, trace_string(tables, batch->columns[0][row]),
                             trace_string(tables, trace_frame_symbol(tables, leaf)->name)));
    }
    return nullptr;
}

static void note_part(void *context, const char *name, const void *bytes, size_t size)
{
    struct found *found = context;
    found->parts =
        keep(text_format("%s%s=%.*s ", found->parts, name, (int)size, (const char *)bytes));
}

Test(merge, keeps_samples_and_what_this_release_does_not_know)
{
    save_with_future_contents(1, "main;one", "a.clt");
    save_with_future_contents(2, "main;two", "b.clt");
    const char *expected = run_ok("calrep export --format folded a.clt b.clt");
    run_ok("calrep merge -o a.clt a.clt - <b.clt && calrep pack a.clt");
    cr_assert_str_eq(run_ok("calrep export --format folded a.clt"), expected);
    assert_contains(expected, "main;shared 20\n");
    struct found found = {.rows = "", .parts = ""};
    trace_tables_init(&found.tables);
    assert_no_error(trace_read(scratch_path("a.clt"), &found.tables,
                               &(struct trace_visitor){note_rows, note_part, nullptr, &found},
                               &(struct warnings){}, &(struct trace_health){}));
    cr_assert_str_eq(found.rows, "a.clt=one b.clt=two ");
    cr_assert_str_eq(found.parts, "later=a.clt later=b.clt ");
    trace_tables_deinit(&found.tables);
    assert_contains(run("calrep merge -o c.clt a.clt b.clt").err, "count twice");
}

Test(merge, a_failure_leaves_the_output_as_it_was)
{
    save_with_future_contents(1, "main;one", "a.clt");
    run_ok("cp a.clt out.clt && echo text >junk && { cat a.clt; head -c 40 a.clt; } >cut.clt && cp "
           "cut.clt cut.copy");
    const char *const failing[] = {
        "calrep merge -o out.clt a.clt junk",
        "calrep merge a.clt",
        "calrep merge -o /dev/full a.clt",
        "(ulimit -f 0; calrep merge -o out.clt a.clt)",
        "calrep pack cut.clt",
        "calrep pack - <a.clt",
    };
    for (size_t i = 0; i < LENGTH_OF(failing); i++)
        cr_assert_eq(run("%s", failing[i]).status, 2, "%s", failing[i]);
    run_ok("cmp a.clt out.clt && cmp cut.clt cut.copy && test \"$(echo *.clt*)\" = 'a.clt cut.clt "
           "out.clt'");
    assert_contains(run_ok("calrep merge -o out.clt cut.clt && calrep fprof out.clt"),
                    "samples are missing");
}

Test(merge, run_again_over_its_own_output_it_changes_nothing)
{
    save_with_future_contents(1, "main;one", "a.clt");
    save_with_future_contents(2, "main;two", "b.clt");
    run_ok("calrep merge -o all.clt *.clt && cp all.clt first");
    struct outcome again = run("calrep merge -o all.clt *.clt");
    cr_assert_eq(again.status, 2);
    assert_contains(again.err, "all.clt repeats samples");
    cr_assert_eq(run("calrep pack -o all.clt all.clt b.clt").status, 2);
    run_ok("cmp all.clt first");
}

Test(merge, the_files_of_a_rotated_run_are_no_copies)
{
    for (int part = 0; part < 2; part++) {
        struct synthetic *trace = synthetic_create(1);
        trace->now_ns += part * NS_PER_SECOND;
        synthetic_samples(trace, "main;serve", 600);
        synthetic_save(trace, part ? "2.clt" : "1.clt");
    }
    cr_assert_str_eq(
        run_ok("calrep merge -o 1.clt 1.clt 2.clt 2>&1 && calrep export 1.clt 2>/dev/null"),
        "main;serve 1200\n");
    cr_assert_eq(run("calrep merge -o 1.clt 1.clt 2.clt").status, 2);
}
