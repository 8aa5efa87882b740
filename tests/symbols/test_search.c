/* Finding the debug files of a stripped binary, and refusing those of other builds. */
#include "common/text/text.h"
#include "format/streams/late_names.h"
#include "tests/support/subject.h"
#include "tests/support/synthetic.h"

#define CHAIN "step inlined.c:8 < mix inlined.c:15 < hot inlined.c:21"

/* Leaves app stripped, with its debug file as kept/debug and the whole binary as kept/whole. */
static struct subject *stripped(const char *flags, enum trace_module_kind kind)
{
    run_ok(COPY_SYMBOL_PROGRAMS "gcc -O2 -g -Wl,--build-id %s inlined.c other.c -o app", flags);
    struct subject *subject = subject_create("app", kind);
    run_ok("mkdir -p kept && cp app kept/whole && objcopy --only-keep-debug app kept/debug && "
           "strip app");
    return subject;
}

static bool is_found(struct subject *subject, const char *search_path)
{
    bool has_lines = strstr(subject_describe(subject, search_path), CHAIN);
    cr_assert_eq(has_lines, !*subject->gap, "%s", subject->gap);
    return has_lines;
}

Test(search, by_build_id_under_any_name)
{
    struct subject *subject = stripped("", TRACE_MODULE_FILE);
    cr_assert_not(is_found(subject, nullptr));
    assert_contains(subject->gap, "app lacks some function names, source lines");
    assert_contains(subject->gap, run_ok("readelf -n app | awk '/Build ID/ { printf $3 }'"));
    run_ok("rm app && mkdir -p 'débug files/a/b' && cp kept/debug 'débug files/a/b/x'");
    cr_assert(is_found(subject, "débug files"));
    cr_assert(is_found(subject, "kept/whole"));
    cr_assert_not(is_found(subject, "absent"));
    assert_contains(subject->warnings, "--module-search-path: cannot read");
}

Test(search, by_debug_link_with_and_without_a_build_id)
{
    const char *const flags[] = {"-Wl,--build-id", "-Wl,--build-id=none"};
    for (size_t i = 0; i < LENGTH_OF(flags); i++) {
        struct subject *subject = stripped(flags[i], TRACE_MODULE_FILE);
        run_ok("cp kept/debug app.dbg && objcopy --add-gnu-debuglink=app.dbg app");
        cr_assert(is_found(subject, nullptr));
        run_ok("mkdir -p .debug far && mv app.dbg .debug");
        cr_assert(is_found(subject, nullptr));
        run_ok("mv .debug/app.dbg far");
        cr_assert(is_found(subject, "far"));
        run_ok(
            "gcc -O1 -g %s inlined.c other.c -o new && objcopy --only-keep-debug new far/app.dbg",
            flags[i]);
        cr_assert_not(is_found(subject, "far"));
    }
}

Test(search, another_build_is_never_used)
{
    const char *const flags[] = {"-Wl,--build-id", "-Wl,--build-id=none"};
    for (size_t i = 0; i < LENGTH_OF(flags); i++) {
        struct subject *subject = stripped(flags[i], TRACE_MODULE_FILE);
        run_ok("sed -i s/1009/1013/ inlined.c && gcc -O2 -g %s inlined.c other.c -o app", flags[i]);
        cr_assert_null(strstr(subject_describe(subject, nullptr), "hot"));
        assert_contains(subject->gap, "app is of another build");
        cr_assert(is_found(subject, "kept"));
    }
}

Test(search, a_debug_file_that_nothing_ties_to_the_binary_is_not_used)
{
    struct subject *subject = stripped("-Wl,--build-id=none", TRACE_MODULE_FILE);
    run_ok("mv kept/debug app.debug");
    cr_assert_not(is_found(subject, nullptr));
    assert_contains(subject->gap, "app.debug cannot be checked, with no build-id");
}

Test(search, file_offsets_of_a_module_that_was_not_read)
{
    struct subject *subject = stripped("-no-pie", TRACE_MODULE_UNREAD);
    assert_contains(subject_describe(subject, nullptr), "app+0x");
    cr_assert(is_found(subject, "kept/debug"));
    run_ok("rm app");
    cr_assert_not(is_found(subject, "kept/debug"));
    assert_contains(subject->gap, "its binary is needed");
}

Test(search, odd_files_at_the_recorded_path_are_not_waited_on)
{
    struct subject *subject = stripped("", TRACE_MODULE_FILE);
    const char *const makers[] = {"mkfifo app", "echo text >app", "head -c 2000 kept/whole >app"};
    for (size_t i = 0; i < LENGTH_OF(makers); i++) {
        run_ok("rm app && %s", makers[i]);
        cr_assert_not(is_found(subject, nullptr));
        cr_assert(is_found(subject, "kept"));
    }
}

Test(search, the_kernels_lines_count_from_stext)
{
    run_ok(COPY_SYMBOL_PROGRAMS
           "gcc -O2 -g -no-pie -Wl,--defsym=_stext=_init inlined.c other.c -o vmlinux");
    struct subject *subject = subject_create("vmlinux", TRACE_MODULE_KERNEL);
    struct trace_tables *tables = &subject->trace->tables;
    uint64_t base = strtoull(run_ok("nm vmlinux | grep ' _stext$'"), nullptr, 16);
    tables->modules.items[subject->module].path = trace_add_string(tables, "[kernel]");
    ARRAY_EACH (frame, &subject->frames)
        tables->frames.items[*frame].offset -= base;
    assert_contains(subject_describe(subject, "vmlinux"),
                    "mix inlined.c:15 < [kernel] inlined.c:21");
}

Test(search, late_names_apply_to_nameless_frames)
{
    struct subject subject = {synthetic_create(1)};
    struct trace_tables *tables = &subject.trace->tables;
    struct trace_module jit = {.kind = TRACE_MODULE_ANONYMOUS,
                               .path = trace_add_string(tables, "[jit]")};
    uint32_t module = trace_add_module(tables, jit);
    uint32_t nameless = trace_add_symbol(tables, (struct trace_symbol){.module = module});
    for (uint64_t address = 0x1000; address < 0x1030; address += 0x10)
        ARRAY_PUSH(&subject.frames, trace_add_frame(tables, nameless, address));
    keep(subject.frames.items);
    uint64_t rows[][LATE_NAME_COLUMN_COUNT] = {
        {module, 0x1000, 0x20, trace_add_string(tables, "old")},
        {module, 0x1010, 0x10, trace_add_string(tables, "new")}};
    for (size_t i = 0; i < LENGTH_OF(rows); i++)
        trace_writer_add(subject.trace->writer,
                         trace_add_records(tables, subject.trace->run, TRACE_LATE_NAMES), rows[i]);
    subject_save(&subject, "t.clt");
    cr_assert_str_eq(run_ok("calrep export --format folded t.clt | LC_ALL=C sort"),
                     "[jit] 1\nnew 1\nold 1\n");
    assert_contains(run_ok("calrep fprof t.clt"), "perf-PID.map");
}

/* Runs commands while a debuginfod, started here on a free port of this machine, serves kept/. */
static struct outcome with_server(const char *commands)
{
    return run(
        "port=$(python3 -c 'import socket; s = socket.socket(); s.bind((\"127.0.0.1\", 0));"
        "print(s.getsockname()[1])'); env -u DEBUGINFOD_URLS debuginfod -p $port -d db -F kept "
        ">log 2>&1 &"
        "server=$!; trap 'kill -9 $server' EXIT; unset http_proxy HTTP_PROXY all_proxy ALL_PROXY;"
        "export DEBUGINFOD_URLS=http://127.0.0.1:$port DEBUGINFOD_CACHE_PATH=$PWD/probe;"
        "for try in {1..300}; do rm -rf probe;"
        "debuginfod-find executable kept/whole >/dev/null 2>&1 && break; sleep 0.1; done;"
        "export DEBUGINFOD_CACHE_PATH=$PWD/cache; %s",
        commands);
}

Test(search, through_debuginfod_unless_offline)
{
    need_program("debuginfod");
    subject_save(stripped("", TRACE_MODULE_FILE), "t.clt");
    struct synthetic *busier = synthetic_create(2);
    synthetic_samples(busier, "other`work", 100000);
    synthetic_save(busier, "busier.clt");
    struct outcome outcome = with_server(
        "rm app; calrep fprof --offline t.clt >offline && ! test -e cache &&"
        "calrep show t.clt >/dev/null && ! test -e cache &&"
        "calrep fprof --module-exclude app t.clt >/dev/null && ! test -e cache &&"
        "calrep fprof --summary-cutoff 50,100,1 t.clt busier.clt >/dev/null && ! test -e cache &&"
        "calrep fprof -r all t.clt && ls cache/*/ >fetched; kill -9 $server; wait; rm -r cache;"
        "calrep fprof t.clt 2>unreachable >/dev/null");
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    assert_contains(outcome.out, "/* calls mix */");
    assert_contains(outcome.out, "instructions of hot");
    assert_contains(run_ok("cat fetched"), "inlined.c");
    cr_assert_null(strstr(run_ok("cat offline"), "hot"));
    assert_contains(run_ok("cat unreachable"), "cannot use the servers in DEBUGINFOD_URLS");
}

Test(search, a_server_address_that_is_no_url_is_reported)
{
    need_program("debuginfod");
    subject_save(stripped("", TRACE_MODULE_FILE), "t.clt");
    assert_contains(
        run("DEBUGINFOD_URLS='http://[' DEBUGINFOD_CACHE_PATH=$PWD/cache calrep fprof t.clt").err,
        "cannot use the servers");
}

static void add_samples_in(struct synthetic *trace, const char *path, enum trace_module_kind kind,
                           size_t addresses)
{
    struct trace_tables *tables = &trace->tables;
    uint32_t module = trace_add_module(
        tables, (struct trace_module){.path = trace_add_string(tables, path),
                                      .build_id = trace_add_string(tables, "0123456789abcdef"),
                                      .kind = kind});
    uint32_t symbol =
        trace_add_symbol(tables, (struct trace_symbol){.module = module,
                                                       .name = trace_add_string(tables, "work"),
                                                       .start = 0x1000,
                                                       .size = 0x100});
    for (size_t i = 0; i < addresses; i++) {
        uint32_t stack = trace_add_stack(tables, 0, trace_add_frame(tables, symbol, 0x1000 + i));
        trace_writer_add(trace->writer, trace->stream,
                         (const uint64_t[]){i, trace->thread, 0, stack, NS_PER_MS});
    }
}

Test(search, notes_are_about_what_can_be_supplied_and_are_few)
{
    struct synthetic *trace = synthetic_create(1);
    add_samples_in(trace, "[kernel]", TRACE_MODULE_KERNEL, 9);
    add_samples_in(trace, "[vdso]", TRACE_MODULE_VDSO, 9);
    for (size_t i = 1; i <= 6; i++)
        add_samples_in(trace, keep(text_format("/absent/lib%zu.so", i)), TRACE_MODULE_FILE, i);
    synthetic_save(trace, "calrec.clt");
    cr_assert_str_eq(run_ok("calrep export 2>&1 >/dev/null | grep -o 'note: [^ ]*\\|ids: .*'"),
                     "note: lib6.so\nnote: lib5.so\nnote: lib4.so\nnote: More\nids: lib3.so, "
                     "lib2.so, lib1.so\n");
    assert_contains(run_ok("calrep fprof -r instruction"), "[kernel] lacks source lines, instr");
}
