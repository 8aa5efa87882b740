/* Hot lines, annotated source and disassembly. */
#include "analyze/details/disassembly.h"
#include "common/elf/symbols/elf_symbols.h"
#include "common/text/text.h"
#include "tests/support/subject.h"

/* t.clt has one sample on each byte of code. Gives those whose description contains `part`. */
static double record_bytes(const char *compiler, const char *part)
{
    run_ok(COPY_SYMBOL_PROGRAMS "%s -O2 -g inlined.c other.c -o app", compiler);
    struct subject *subject = subject_create("app", TRACE_MODULE_FILE);
    double count = 0;
    for (const char *at = subject_describe(subject, nullptr); (at = strstr(at, part)); at++)
        count++;
    subject_save(subject, "t.clt");
    return count;
}

static json_t *row_with(json_t *report, const char *table, const char *column, const char *part)
{
    size_t i;
    json_t *row;
    json_array_foreach(json_object_get(json_object_get(report, "tables"), table), i, row)
    {
        const char *text = json_string_value(json_object_get(row, column));
        if (text && strstr(text, part))
            return row;
    }
    cr_assert_fail("no row of %s has '%s'", table, part);
    return nullptr;
}

Test(details, samples_reach_their_lines)
{
    double in_step = record_bytes("gcc", "step inlined.c:8 <"),
           in_call = record_bytes("gcc", "hot inlined.c:21\n");
    json_t *report = run_json("calrep fprof --format json t.clt");
    json_t *line = row_with(report, "lines", "source", "/* divides */");
    cr_assert(in_step > 0 && number_at(line, "samples") == in_step && number_at(line, "line") == 8);
    cr_assert_str_eq(json_string_value(json_object_get(line, "function")), "hot");
    cr_assert_eq(number_at(row_with(report, "statements", "source", "/* calls mix */"), "samples"),
                 in_call);
    report = run_json("calrep fprof --inlines --format json t.clt");
    cr_assert_eq(number_at(row_with(report, "lines", "function", "step"), "samples"), in_step);
    cr_assert_eq(number_at(row_with(report, "statements", "inlined", "step"), "samples"), in_step);
}

Test(details, levels_and_context)
{
    record_bytes("gcc", "hot");
    const char *heading = "unsigned long hot(";
    assert_contains(run_ok("calrep fprof t.clt"), heading);
    assert_contains(run_ok("calrep fprof --context-lines ALL t.clt"), heading);
    cr_assert_null(strstr(run_ok("calrep fprof --context-lines 0 t.clt"), heading));
    cr_assert_null(strstr(run_ok("calrep fprof t.clt"), "instructions of"));
    cr_assert_null(strstr(run_ok("calrep fprof -r none t.clt"), "inlined.c"));
    cr_assert_null(strstr(run_ok("calrep fprof -ri t.clt"), "source of"));
    const char *all = run_ok("calrep fprof --report-details all t.clt");
    assert_contains(all, " <other>\n");
    assert_contains(all, "> state = mix(state);");
    assert_contains(run("calrep fprof -r lines t.clt").err, "statement");
    assert_contains(run("calrep fprof --source-path-map x t.clt").err, "OLD=NEW");
}

Test(details, a_changed_source_file_costs_only_its_text)
{
    need_program("clang");
    const char *const compilers[] = {"gcc", "clang -gdwarf-5"};
    for (size_t i = 0; i < LENGTH_OF(compilers); i++) {
        record_bytes(compilers[i], "hot");
        run_ok("mkdir -p 'old tree' && sed 's/$/\\r/' other.c >'old tree/other.c' && cp inlined.c "
               "'old tree' &&"
               "sed -i '1i /* new */' inlined.c && touch -d '2 seconds' inlined.c");
        struct outcome outcome = run("calrep fprof t.clt");
        assert_contains(outcome.err, "inlined.c has changed since app was built");
        assert_contains(outcome.out, "inlined.c:8");
        cr_assert(outcome.status == 0 && !strstr(outcome.out, "divides"));
        const char *mapped =
            run_ok("calrep fprof --source-path-map \"/x=/y:$PWD/=old tree\" t.clt");
        assert_contains(mapped, "/* divides */");
        cr_assert_null(strstr(mapped, "\\x0d"));
    }
    run_ok("cp 'old tree/inlined.c' . && touch -d '2 seconds' inlined.c");
    assert_contains(run_ok("calrep fprof t.clt"), "/* divides */");
}

Test(details, unoptimized_builds_are_told_from_optimized_ones)
{
    need_program("clang");
    const char *const builds[] = {"gcc -g -O3 -O0", "gcc -g -O0 -Os", "gcc -g",
                                  "gcc -O2",        "clang -g",       "clang -g -O2"};
    for (size_t i = 0; i < LENGTH_OF(builds); i++) {
        build_once("app", COPY_SYMBOL_PROGRAMS "%s inlined.c other.c -o app", builds[i]);
        subject_save(subject_create("app", TRACE_MODULE_FILE), "t.clt");
        json_t *row = row_with(run_json("calrep fprof --format json t.clt"), "optimization",
                               "function", "hot");
        cr_assert_eq(json_is_true(json_object_get(row, "optimized")), i % 2, "%s", builds[i]);
        run_ok("calrep pack %s t.clt && rm app", i < 2 ? "" : "--source");
        cr_assert(json_equal(row, row_with(run_json("calrep fprof --format json t.clt"),
                                           "optimization", "function", "hot")),
                  "%s, packed", builds[i]);
    }
}

/* objdump judges where each instruction of the library's string functions starts. */
Test(details, avx512_stays_in_step)
{
    if (ELF_HOST_MACHINE != EM_X86_64)
        cr_skip_test("the C library here is not for x86-64");
    const char *libc = run_ok("realpath -z $(gcc -print-file-name=libc.so.6)");
    struct elf_file *file;
    GElf_Shdr text;
    assert_no_error(elf_file_open(libc, &file));
    elf_file_section(file, ".text", &text);
    char *starts =
        (char *)run_ok("objdump -d --no-show-raw-insn --start-address=%ju -j .text %s |"
                       "awk -F: '/^ +[0-9a-f]+:/ && seen { print $1 } /vzeroupper/ { seen = 1 }'",
                       (uintmax_t)(text.sh_addr + text.sh_size * 7 / 8), libc);
    uint64_t first = strtoull(starts, nullptr, 16);
    struct cursor code = elf_file_section_bytes(file, ".text");
    cursor_bytes(&code, first - text.sh_addr);
    struct disassembly all = disassemble(EM_X86_64, code, first, &(struct warnings){});
    size_t as_bytes = 0;
    ARRAY_EACH (instruction, &all.instructions) {
        if (strtoull(starts, &starts, 16) != instruction->address)
            cr_assert_fail("out of step after %s", instruction[-1].text);
        as_bytes += text_starts_with(instruction->text, ".byte   0x62,");
    }
    cr_assert_gt(all.instructions.count, 10000);
    cr_assert_lt(as_bytes, all.instructions.count / 4);
    disassembly_deinit(&all);
    elf_file_close(file);
}

Test(details, aarch64_instructions)
{
    static const uint32_t words[] = {0x8b010000, 0x94000004, 0xffffffff, 0xd65f03c0};
    struct disassembly code =
        disassemble(EM_AARCH64, cursor_over(words, sizeof words), 0x1000, &(struct warnings){});
    const struct instruction *all = code.instructions.items;
    cr_assert_eq(code.instructions.count, 4);
    cr_assert_str_eq(all[0].text, "add     x0, x0, x1");
    cr_assert_eq(all[1].target, 0x1014);
    cr_assert_str_eq(all[2].text, ".byte   0xff,0xff,0xff,0xff");
    cr_assert_str_eq(all[3].text, "ret");
    disassembly_deinit(&code);
}

Test(details, are_not_built_for_output_that_leaves_them_out)
{
    record_bytes("gcc", "hot");
    run_ok("rm app");
    assert_contains(run_ok("calrep fprof t.clt"), "source lines");
    cr_assert_null(
        strstr(run_ok("calrep fprof --table functions t.clt; calrep fprof --format csv t.clt 2>&1"),
               "source lines"));
    assert_contains(run("calrep fprof --table line t.clt").err, "lines,statements");
}

Test(details, line_numbers_have_no_commas)
{
    run_ok(COPY_SYMBOL_PROGRAMS
           "{ yes '' | head -1000; cat inlined.c; } >long.c && gcc -O2 -g long.c other.c -o app");
    subject_save(subject_create("app", TRACE_MODULE_FILE), "t.clt");
    run_ok("calrep fprof --table statements t.clt | grep ' 1021 .*calls mix'");
}
