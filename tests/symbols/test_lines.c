/* Lines and inlined frames, judged by llvm-symbolizer and addr2line. */
#include "analyze/symbols/demangle.h"
#include "common/text/text.h"
#include "tests/support/subject.h"

#include <inttypes.h>

#define C_FILES "inlined.c other.c -o app"
#define CHAIN "step inlined.c:8 < mix inlined.c:15 < hot"
#define LLVM "llvm-symbolizer --output-style=GNU --no-demangle -a"

static struct subject *built_by(const char *command)
{
    if (strstr(command, "&&")) /* it makes several files */
        run_ok(COPY_SYMBOL_PROGRAMS "%s", command);
    else
        build_once("app", COPY_SYMBOL_PROGRAMS "%s", command);
    return subject_create("app", TRACE_MODULE_FILE);
}

/* From a judge's pairs of lines, up to the next address. The real function's name is left out. */
static char *judged_chain(char **rest)
{
    char *chain = text_copy("");
    strsep(rest, "\n");
    for (bool is_last = false; !is_last;) {
        AUTO_FREE char *before = chain, *name = demangle_name(strsep(rest, "\n"));
        char *place = basename(strsep(rest, "\n"));
        place[strcspn(place, " ")] = '\0'; /* the discriminator */
        is_last = !**rest || text_starts_with(*rest, "0x");
        chain = text_format("%s%s %s%s", before, is_last ? "" : name, place, is_last ? "" : " < ");
    }
    return chain;
}

static char *without_real_name(const char *line)
{
    const char *last = line;
    for (const char *next; (next = strstr(last, " < "));)
        last = next + 3;
    return text_format("%.*s%s", (int)(last - line), line, strrchr(line, ' '));
}

/* Gives how many addresses had a line, all of them as the judge has it. */
static size_t agreeing_lines(struct subject *subject, const char *judge, const char *file)
{
    FILE *list = fopen(scratch_path("addresses"), "w");
    ARRAY_EACH (address, &subject->addresses)
        fprintf(list, "0x%" PRIx64 "\n", *address);
    fclose(list);
    char *theirs = keep(text_copy(run_ok("%s -e %s <addresses", judge, file)));
    char *ours = keep(text_copy(subject_describe(subject, nullptr)));
    cr_assert_str_eq(subject->gap, "");
    size_t agreed = 0;
    ARRAY_EACH (address, &subject->addresses) {
        AUTO_FREE char *expected = judged_chain(&theirs),
                       *found = without_real_name(strsep(&ours, "\n"));
        if (text_equal(found, " :0") &&
            (text_ends_with(expected, ":0") || text_ends_with(expected, ":?")))
            continue;
        if (!text_equal(found, expected))
            cr_assert_fail("at %" PRIx64 ":\n%s\nbut the judge has\n%s", *address, found, expected);
        agreed++;
    }
    return agreed;
}

static void check_c_build(const char *command)
{
    need_program("llvm-symbolizer");
    struct subject *subject = built_by(command);
    cr_assert_gt(agreeing_lines(subject, LLVM, "app"), 150, "%s", command);
    assert_contains(subject_describe(subject, nullptr), CHAIN);
}

Test(lines, gcc_in_each_version_of_dwarf)
{
    check_c_build("gcc -O2 -gdwarf-5 " C_FILES);
    check_c_build("gcc -O2 -gdwarf-4 -no-pie " C_FILES);
    check_c_build("gcc -O2 -gdwarf-3 " C_FILES);
    check_c_build("gcc -O2 -g -gdwarf64 " C_FILES);
}

Test(lines, clang_which_writes_no_address_index)
{
    need_program("clang");
    check_c_build("clang -O2 -gdwarf-5 " C_FILES);
    check_c_build("clang -O2 -gdwarf-4 -c inlined.c && gcc -O2 -g inlined.o other.c -o app");
}

Test(lines, link_time_optimization)
{
    check_c_build("gcc -O2 -g -flto " C_FILES);
}

Test(lines, cplusplus_against_both_judges)
{
    need_program("llvm-symbolizer");
    struct subject *subject = built_by("g++ -O2 -g templates.cc -o app");
    cr_assert_gt(agreeing_lines(subject, LLVM, "app"), 1000);
    assert_contains(subject_describe(subject, nullptr), "shapes::median<long>(std::vector<long, ");
    subject = built_by("g++ -O2 -gdwarf-4 templates.cc -o app");
    cr_assert_gt(agreeing_lines(subject, "addr2line -afi", "app"), 1000);
}

Test(lines, rust_with_its_standard_library)
{
    need_program("llvm-symbolizer");
    need_program("rustc");
    struct subject *subject =
        built_by("rustc -O -g -Csymbol-mangling-version=v0 generic.rs -o app");
    cr_assert_gt(agreeing_lines(subject, LLVM, "app"), 2000);
    const char *all = subject_describe(subject, nullptr);
    cr_assert_null(strstr(all, "_RN"));
    cr_assert_null(strstr(all, "_ZN"));
}

Test(lines, the_c_library_from_its_compressed_debug_package)
{
    need_program("llvm-symbolizer");
    const char *libc = run_ok("realpath -z $(gcc -print-file-name=libc.so.6)");
    struct subject *subject = subject_create(libc, TRACE_MODULE_FILE);
    subject_describe(subject, nullptr);
    if (strstr(subject->gap, "no debug file"))
        cr_skip_test("the C library's debug package is not installed");
    cr_assert_gt(agreeing_lines(subject, LLVM, libc), 2000);
}

Test(lines, discarded_functions_lend_no_lines)
{
    const char *command =
        "gcc -O2 -g -DWITH_DISCARDED -ffunction-sections -Wl,--gc-sections " C_FILES;
    const char *all = subject_describe(built_by(command), nullptr);
    assert_contains(all, CHAIN);
    cr_assert_null(strstr(all, "other.c:28"));
    cr_assert_null(strstr(all, "other.c:29"));
}

/* The same program, with the same code, must give the same answers after the change. */
static void check_unchanged(const char *build, const char *change)
{
    struct subject *subject = built_by(build);
    const char *before = subject_describe(subject, nullptr);
    run_ok("%s", change);
    cr_assert_str_eq(subject_describe(subject, nullptr), before, "%s", change);
    cr_assert_str_eq(subject->gap, "");
}

Test(lines, compressed_sections)
{
    check_unchanged("gcc -O2 -g " C_FILES, "objcopy --compress-debug-sections=zlib app");
    check_unchanged("gcc -O2 -g " C_FILES, "objcopy --compress-debug-sections=zlib-gnu app");
    if (!strstr(run_ok("objcopy --help"), "zstd"))
        cr_skip_test("objcopy cannot write zstd");
    check_unchanged("gcc -O2 -g " C_FILES, "objcopy --compress-debug-sections=zstd app");
}

static void check_split(const char *compiler, const char *packer)
{
    struct subject *whole = built_by(keep(text_format("%s -O2 " C_FILES, compiler)));
    const char *expected = subject_describe(whole, nullptr);
    struct subject *subject = built_by(keep(text_format(
        "%s -O2 -gsplit-dwarf -c inlined.c other.c && gcc inlined.o other.o -o app", compiler)));
    cr_assert_str_eq(subject_describe(subject, nullptr), expected, "%s", compiler);
    run_ok("mkdir -p moved && mv *.dwo moved");
    const char *bare = subject_describe(subject, nullptr);
    assert_contains(subject->gap, ".dwo files");
    assert_contains(bare, "inlined.c:8");
    cr_assert_str_eq(subject_describe(subject, "moved"), expected, "%s", compiler);
    if (!packer)
        return;
    need_program(packer);
    run_ok("%s -o app.dwp moved/*.dwo", packer);
    cr_assert_str_eq(subject_describe(subject, nullptr), expected, "%s with %s", compiler, packer);
    run_ok("rm app.dwp");
}

Test(lines, split_dwarf_of_gcc)
{
    check_split("gcc -gdwarf-4", "dwp");
    check_split("gcc -gdwarf-5", nullptr); /* neither dwp nor llvm-dwp can pack it */
}

Test(lines, split_dwarf_of_clang)
{
    need_program("clang");
    check_split("clang -gdwarf-4", "llvm-dwp");
    check_split("clang -gdwarf-5", "llvm-dwp");
}

Test(lines, a_dwz_file_that_is_moved_or_replaced)
{
    need_program("dwz");
    struct subject *subject = built_by("gcc -O2 -g " C_FILES " && cp app twin");
    const char *expected = subject_describe(subject, nullptr);
    run_ok("dwz -m common.debug app twin");
    cr_assert_str_eq(subject_describe(subject, nullptr), expected);
    run_ok("mkdir moved && mv common.debug moved/any-name && cp twin common.debug");
    const char *bare = subject_describe(subject, nullptr);
    assert_contains(subject->gap, "dwz file");
    assert_contains(bare, "\nhot inlined.c:21\n");
    cr_assert_str_eq(subject_describe(subject, "moved"), expected);
}

Test(lines, a_cut_line_table_costs_only_the_lines)
{
    struct subject *subject = built_by("gcc -O2 -g " C_FILES);
    run_ok("objcopy --dump-section .debug_line=lines app && truncate -s 150 lines &&"
           "objcopy --update-section .debug_line=lines app");
    assert_contains(subject_describe(subject, nullptr), "step :0 < mix :0 < hot :0");
    assert_contains(subject->warnings, "app has damaged debug information");
}

Test(lines, random_damage_is_survived)
{
    struct subject *subject = built_by("gcc -O2 -g -Wl,--build-id " C_FILES);
    static uint8_t whole[1 << 17], damaged[sizeof whole];
    AUTO_FCLOSE FILE *file = fopen(scratch_path("app"), "r");
    size_t size = fread(whole, 1, sizeof whole, file), named = 0;
    const uint8_t *comment = memmem(whole, size, "GCC: ", 5); /* the debug sections follow it */
    size_t first = comment - whole;
    uint64_t seed = 3;
    for (int round = 0; round < 400; round++) {
        memcpy(damaged, whole, size);
        for (int i = 0; i < 12; i++)
            damaged[first + next_random(&seed) % (size - first)] = next_random(&seed);
        write_file("app", damaged, size);
        named += strstr(subject_describe(subject, nullptr), "hot ") != nullptr;
    }
    cr_assert_gt(named, 300);
}
