#include "analyze/symbols/demangle.h"
#include "common/elf/symbols/elf_symbols.h"
#include "common/text/text.h"
#include "tests/support/subject.h"

/* The names at `count` addresses, `stride` apart from the named symbol; "-" where there is none. */
static const char *names_from(const char *path, const char *first, size_t count, size_t stride,
                              enum symbol_kind kind)
{
    uint64_t start = strtoull(run_ok("nm -D %s | grep ' %s$'", path, first), nullptr, 16);
    struct elf_file *file;
    assert_no_error(elf_file_open(scratch_path(path), &file));
    struct elf_symbols *symbols = elf_symbols_create(file, kind);
    const char *names = "";
    for (size_t i = 0; i < count; i++) {
        struct symbol symbol = {"-"};
        elf_symbols_find(symbols, start + i * stride, &symbol);
        names = keep(text_format("%s%s%s", names, i ? " " : "", symbol.name));
    }
    elf_symbols_destroy(symbols);
    elf_file_close(file);
    return names;
}

#define BUILD_LAYOUT                                                                               \
    COPY_SYMBOL_PROGRAMS "gcc -shared -nostdlib -Wl,--eh-frame-hdr layout.s -o lib.so"

Test(elf_symbols, aliases_labels_nesting_and_missing_sizes)
{
    run_ok(BUILD_LAYOUT);
    cr_assert_str_eq(names_from("lib.so", "sized", 4, 4, SYMBOLS_OF_CODE), "sized sized - -");
    cr_assert_str_eq(names_from("lib.so", "outer", 4, 4, SYMBOLS_OF_CODE),
                     "outer inner outer outer");
    cr_assert_str_eq(names_from("lib.so", "bare", 5, 15, SYMBOLS_OF_CODE),
                     "bare bare hidden outer last");
    cr_assert_str_eq(names_from("lib.so", "last", 2, 16, SYMBOLS_OF_CODE), "last -");
    cr_assert_str_eq(names_from("lib.so", "counter", 3, 4, SYMBOLS_OF_DATA), "counter counter -");
    cr_assert_str_eq(names_from("lib.so", "counter", 1, 4, SYMBOLS_OF_CODE), "-");
}

Test(elf_symbols, a_stripped_function_gets_no_neighbours_name_until_mini_debug_info_has_its_own)
{
    run_ok(BUILD_LAYOUT " && objcopy --only-keep-debug lib.so mini && strip lib.so");
    cr_assert_str_eq(names_from("lib.so", "bare", 3, 16, SYMBOLS_OF_CODE), "- - outer");
    run_ok(
        "xz -0 mini && cp lib.so cut.so && objcopy --add-section .gnu_debugdata=mini.xz lib.so &&"
        "truncate -s 100 mini.xz && objcopy --add-section .gnu_debugdata=mini.xz cut.so");
    cr_assert_str_eq(names_from("lib.so", "bare", 3, 16, SYMBOLS_OF_CODE), "bare hidden outer");
    cr_assert_str_eq(names_from("cut.so", "bare", 3, 16, SYMBOLS_OF_CODE), "- - outer");
}

Test(elf_symbols, the_current_version_wins_and_loses_its_tag)
{
    run_ok("echo 'V1 {}; V2 {};' >versions && echo 'int impl(void) { return 1; }"
           "asm(\".symver impl, a@V1\"); asm(\".symver impl, now@@V2\");' |"
           "gcc -xc -shared -Wl,--version-script=versions - -o lib.so && strip lib.so -o bare.so");
    cr_assert_str_eq(names_from("lib.so", "impl", 1, 0, SYMBOLS_OF_CODE), "now");
    cr_assert_str_eq(names_from("bare.so", "impl", 1, 0, SYMBOLS_OF_CODE), "now");
}

/* The disassembler gives the stubs' addresses; the source gives the order of the calls. */
static void check_stubs(const char *build)
{
    static const char *const expected[] = {"lazy_one@plt", "lazy_two@plt", "address_taken@plt",
                                           "picked@plt"};
    build_once("lib.so",
               "%s -O1 -fPIC -shared -nostdlib \"$SRC/tests/programs/symbols/stubs.c\" -o lib.so",
               build);
    char *calls =
        (char *)run_ok("llvm-objdump -d --no-show-raw-insn --disassemble-symbols=call_all lib.so |"
                       "awk '$2 ~ /^(callq|bl)$/ { print $3 }'");
    struct elf_file *file;
    assert_no_error(elf_file_open(scratch_path("lib.so"), &file));
    struct elf_symbols *symbols = elf_symbols_create(file, SYMBOLS_OF_CODE);
    for (size_t i = 0; i < LENGTH_OF(expected); i++) {
        uint64_t stub = strtoull(calls, &calls, 16);
        struct symbol symbol = {"nothing"};
        elf_symbols_find(symbols, stub + 5, &symbol);
        cr_assert_str_eq(symbol.name, expected[i], "%s: %s for %s", build, symbol.name,
                         expected[i]);
        cr_assert_eq(symbol.start, stub, "%s", build);
    }
    elf_symbols_destroy(symbols);
    elf_file_close(file);
}

Test(elf_symbols, plt_stubs_of_each_linker)
{
    need_program("llvm-objdump");
    need_program("ld.lld");
    need_program("mold");
    static const char *const linkers[] = {"bfd", "gold", "lld", "mold"};
    for (size_t i = 0; i < LENGTH_OF(linkers); i++) {
        check_stubs(keep(text_format("gcc -fuse-ld=%s -Wl,-z,lazy", linkers[i])));
        check_stubs(keep(text_format("gcc -fuse-ld=%s -Wl,-z,now", linkers[i])));
    }
    if (ELF_HOST_MACHINE == EM_X86_64) {
        check_stubs("gcc -fcf-protection -Wl,-z,ibtplt");
        check_stubs("gcc -fcf-protection -fuse-ld=lld -Wl,-z,force-ibt");
    }
}

Test(elf_symbols, plt_stubs_on_aarch64)
{
    need_program("clang");
    need_program("llvm-objdump");
    need_program("mold");
    need_program("aarch64-linux-gnu-ld");
    check_stubs("clang --target=aarch64-linux-gnu");
    check_stubs("clang --target=aarch64-linux-gnu -mbranch-protection=standard -Wl,-z,pac-plt");
    check_stubs("clang --target=aarch64-linux-gnu -fuse-ld=mold");
    check_stubs("clang --target=aarch64-linux-gnu -fuse-ld=lld");
    check_stubs("clang --target=aarch64-linux-gnu -fuse-ld=lld -mbranch-protection=standard");
}

Test(demangle, known_names)
{
    static const char *const pairs[][2] = {
        {"_ZN2ns3addEii", "ns::add(int, int)"},
        {"_Z3maxIiET_S0_S0_", "max<int>(int, int)"},
        {"_Znwm@plt", "operator new(unsigned long)@plt"},
        {"_Z1fv.cold", "f() [clone .cold]"},
        {"_ZL1fv.llvm.1234567", "f()"},
        {"parse.isra.0", "parse.isra.0"},
        {"parse.llvm.99.cold", "parse.cold"},
        {"_ZN4core3fmt5write17h0123456789abcdefE.llvm.42", "core::fmt::write"},
        {"_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE",
         "core::ptr::drop_in_place<u8>"},
        {"_RINvCs123_3app4spinhEB2_.llvm.7", "app::spin::<u8>"},
        {"_Z", "_Z"},
        {"_Run", "_Run"},
        {"main.(*T).Run", "main.(*T).Run"},
    };
    for (size_t i = 0; i < LENGTH_OF(pairs); i++)
        cr_expect_str_eq(keep(demangle_name(pairs[i][0])), pairs[i][1], "%s", pairs[i][0]);
}

static const char *repeated(const char *start, const char *part, size_t count, const char *end)
{
    ARRAY(char) text = {};
    ARRAY_APPEND(&text, start, strlen(start));
    while (count--)
        ARRAY_APPEND(&text, part, strlen(part));
    ARRAY_APPEND(&text, end, strlen(end) + 1);
    return keep(text.items);
}

Test(demangle, long_names_are_read_and_hostile_ones_are_bounded)
{
    cr_assert_str_eq(keep(demangle_name(repeated("_ZN", "9namespace", 300, "1fEv"))),
                     repeated("", "namespace::", 300, "f()"));
    cr_assert_str_eq(keep(demangle_name(repeated("_RINvC3app1f", "NtC3app4Wrap", 400, "E"))),
                     repeated("app::f::<", "app::Wrap, ", 399, "app::Wrap>"));
    const char *deep = repeated("_Z1f", "P", 16000, "i");
    cr_assert_str_eq(keep(demangle_name(deep)), deep);
    /* Each parameter is a pair of the one before. */
    const char *doubling = "_Z1f1pIiiE";
    for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
        doubling = keep(text_format("%sS_IS%c_S%c_E", doubling, *digit, *digit));
    const char *bounded = keep(demangle_name(doubling));
    cr_assert(text_starts_with(bounded, "f(p<int, int>, p<p<int, int>") && strlen(bounded) < 70000);
}
