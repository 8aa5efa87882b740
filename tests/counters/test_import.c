/* Recordings that perf makes here, whole and damaged. */
#include "common/proc.h"
#include "record/import/import.h"
#include "record/import/perf/perf_file.h"
#include "tests/counters/support.h"

#include <fcntl.h>

/*
 * On a busy machine perf keeps only its first ringful, which must not be spent in the exec. New
 * kernels refuse an ordinary user who asks for kernel frames, even of user samples.
 */
#define PERF_RECORD "perf record -q --no-bpf-event -e cpu-clock:u --user-callchains -F 2000 "

static void begin()
{
    need_program("perf");
    need_perf_events();
    setenv("HOME", scratch_path("."), 1);
    build_program("nested", "counters/nested.c", "-Wl,--build-id");
}

TestSuite(import, .init = begin);

static double percent_in(const char *pattern)
{
    return folded_percent(run_ok("calrep export --format folded --offline"), pattern);
}

static double imported_samples()
{
    return number_at(json_object_get(run_json("calrep show --format json"), "run"), "samples");
}

static void check_import(const char *command, const char *file)
{
    run_ok("%s", command);
    assert_between(percent_in("^_start;.*main;outer;inner"), 80, 100);
    double expected = atof(run_ok("perf script -i %s -G -F tid 2>/dev/null | wc -l", file));
    cr_assert_eq(imported_samples(), expected, "%s", command);
}

Test(import, unwinds_and_names_a_file_plain_or_compressed)
{
    run_ok(PERF_RECORD "-N --call-graph dwarf -o plain.data ./nested");
    check_import("calrec --import plain.data", "plain.data");
    run_ok(PERF_RECORD "-N -B -z --call-graph dwarf,32768 -o 'é z.data' ./nested");
    check_import("calrec --import 'é z.data'", "'é z.data'");
}

Test(import, reads_a_pipe_as_perf_writes_it)
{
    check_import(PERF_RECORD
                 "--call-graph dwarf -o - ./nested | tee piped.data | calrec --import -",
                 "piped.data");
}

Test(import, reads_the_folder_of_a_threaded_recording)
{
    if (run(PERF_RECORD "-N -B --threads --call-graph dwarf -o folder ./nested").status != 0)
        cr_skip_test("this perf has no --threads");
    check_import("calrec --import folder", "folder");
}

Test(import, takes_no_name_from_another_build)
{
    run_ok(PERF_RECORD "--call-graph dwarf -o cached.data ./nested");
    run_ok(PERF_RECORD "-N -B --call-graph dwarf -o bare.data ./nested; sleep 0.02");
    build_program("other", "counters/nested.c", "-DRENAMED -Wl,--build-id");
    run_ok("cp other copy; mv copy nested; calrec --import cached.data");
    assert_between(percent_in("main;outer;inner"), 80, 100);
    run_ok("rm -r .debug; calrec --import cached.data");
    cr_assert_eq(percent_in("inner|renamed"), 0);
    run_ok("calrec --import bare.data");
    cr_assert_eq(percent_in("inner|renamed"), 0);
}

Test(import, names_kernel_frames_of_this_boot)
{
    need_root();
    run_ok("perf record -q --no-bpf-event -e cpu-clock -F 2000 "
           "-N -g dd if=/dev/zero of=/dev/null bs=1M count=1500 2>&1; calrec --import perf.data");
    if (!atoi(run_ok("grep -c ' vfs_read$' /proc/kallsyms || true")))
        cr_skip_test("this kernel shows no symbols");
    assert_between(percent_in("vfs_read"), 50, 100);
}

Test(import, names_jit_code_from_a_map_of_the_recordings_time)
{
    build_program("generated", "counters/generated.c", "");
    int pid = atoi(run_ok(PERF_RECORD "-N -B ./generated"));
    run_ok("calrec --import perf.data");
    double named = percent_in("generated_loop");
    run_ok("touch -d '+1 hour' /tmp/perf-%d.map; calrec --import perf.data; rm /tmp/perf-%d.map",
           pid, pid);
    assert_between(named, 50, 100);
    cr_assert_eq(percent_in("generated_loop"), 0);
}

Test(import, says_what_is_wrong_and_keeps_the_earlier_trace)
{
    run_ok(PERF_RECORD "-N -B ./nested; calrec --import perf.data; cp calrec.clt kept\n"
                       "head -c 50 perf.data >header; : >empty; mkdir folder\n"
                       "head -c $(($(od -An -tu8 -j48 -N8 perf.data) - 1001)) perf.data >cut\n"
                       "perf stat record -o counts -e task-clock true 2>&1");
    static const char *const cases[][2] = {
        {"absent", "No such file"},        {"nested", "not a perf recording"},
        {"empty", "not a perf recording"}, {"header", "its header is cut short"},
        {"folder", "it is a folder"},      {"counts", "perf stat report"},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        struct outcome import = run("calrec --import %s", cases[i][0]);
        cr_assert_eq(import.status, 125);
        assert_contains(import.err, cases[i][1]);
        cr_assert_eq(strchr(import.err, '\n')[1], 0);
    }
    run_ok("cmp kept calrec.clt");
    double whole = imported_samples();
    assert_contains(run_ok("calrec --import cut 2>&1"),
                    "cut: it is cut short; the part that is whole was imported");
    assert_between(imported_samples(), 1, whole - 1);
    assert_contains(run_ok("calrep fprof"), "The perf recording was incomplete");
}

static byte_array read_bytes(const char *path)
{
    AUTO_FCLOSE FILE *file = fopen(path, "re");
    byte_array bytes = {};
    ARRAY_RESERVE(&bytes, 1);
    for (int byte; (byte = getc(file)) != EOF;)
        ARRAY_PUSH(&bytes, (uint8_t)byte);
    return bytes;
}

/* -1 if it is refused. */
static double import_bytes(const uint8_t *bytes, size_t size, bool *has_warned)
{
    AUTO_FREE uint8_t *exact = memcpy(memory_resize(nullptr, size + 1, 1), bytes, size);
    struct record_options options = {.spool.path = "/dev/null"};
    AUTO(spool_deinit) struct spool spool;
    AUTO(recording_deinit) struct recording recording = {};
    AUTO(warnings_deinit) struct warnings warnings = {};
    AUTO(perf_file_deinit) struct perf_file file;
    assert_no_error(spool_init(&spool, &options.spool));
    struct error *error = perf_file_open_bytes(&file, exact, size);
    if (!error)
        error =
            import_file(&file, &options, &spool, &recording, &warnings, &(struct import_summary){});
    *has_warned = warnings.messages.strings.count;
    return warnings_take(&warnings, error) ? -1 : (double)recording.counts.samples;
}

Test(import_damage, a_cut_or_changed_byte_never_crashes_and_a_cut_is_told)
{
    static const char *const names[] = {
        "quipper/perf.data.branch-4.14",
        "quipper/perf.data.hybrid_topology",
        "simpleperf/perf_with_add_counter.data",
        "linux-perf-data/sleep.compressed.data",
        "linux-perf-data/sleep.compressed2.data",
        "quipper/perf.data.piped.header_features_aligned-6.12",
    };
    uint64_t seed = 7;
    for (size_t i = 0; i < LENGTH_OF(names); i++) {
        AUTO_ARRAY byte_array bytes = read_bytes(reference_recording(names[i]));
        bool has_warned;
        double whole = import_bytes(bytes.items, bytes.count, &has_warned);
        for (int round = 0; round < 100; round++) {
            double part = import_bytes(bytes.items, next_random(&seed) % bytes.count, &has_warned);
            /* A pipe that is cut between two records looks whole. */
            cr_assert(part <= whole && (part < 0 || has_warned || strstr(names[i], "pipe")), "%s",
                      names[i]);
            uint8_t *byte = &bytes.items[next_random(&seed) % (round % 2 ? bytes.count : 1000)];
            uint8_t original = TAKE_LEAVING(*byte, (uint8_t)next_random(&seed));
            cr_assert_leq(import_bytes(bytes.items, bytes.count, &has_warned), whole + 100);
            *byte = original;
        }
    }
}

Test(import, a_large_file_does_not_stay_in_memory)
{
    enum {
        ROUNDS = 2048,
        ROUND_BYTES = 65528
    };
    write_file("perf.data", "PERFILE2\20\0\0\0\0\0\0\0", 16);
    AUTO_CLOSE int fd = open(scratch_path("perf.data"), O_WRONLY);
    struct perf_event_header round = {PERF_TOOL_FINISHED_ROUND, .size = ROUND_BYTES};
    for (off_t i = 0; i < ROUNDS; i++)
        cr_assert_eq(pwrite(fd, &round, sizeof round, 16 + i * ROUND_BYTES), sizeof round);
    cr_assert_eq(ftruncate(fd, 16 + ROUNDS * ROUND_BYTES), 0);

    AUTO(perf_file_deinit) struct perf_file file;
    assert_no_error(perf_file_open(&file, scratch_path("perf.data")));
    uint64_t before_kib = proc_number(keep(proc_read("/proc/self/status")), "VmRSS");
    cr_assert_null(perf_file_next(&file));
    assert_no_error(file.damage);
    cr_assert_lt(proc_number(keep(proc_read("/proc/self/status")), "VmRSS"), before_kib + 32 * KIB);
}
