/* Tables, judged by libdw, and tables that are huge or damaged. */
#include "record/unwind/table.h"
#include "tests/unwind/stepping.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

struct opened {
    struct elf_file *file;
    struct unwind_table *table;
};

static struct opened open_table(const char *path)
{
    struct opened opened;
    assert_no_error(elf_file_open(path, &opened.file));
    opened.table = unwind_table_create(opened.file);
    return opened;
}

static void close_table(const struct opened *opened)
{
    unwind_table_destroy(opened->table);
    elf_file_close(opened->file);
}

static uint64_t random_address(struct unwind_table *table, uint64_t *seed)
{
    size_t count = unwind_table_function_count(table);
    struct address_range range = unwind_table_function_at(table, next_random(seed) % MAX(count, 1));
    return range.start + next_random(seed) % MAX(range.size, 1);
}

static bool agrees_with_libdw(const struct cfi_row *row, Dwarf_Frame *frame)
{
    Dwarf_Op room[3], *operations;
    size_t count;
    dwarf_frame_cfa(frame, &operations, &count);
    bool is_plain = count == 1 && operations->atom == DW_OP_bregx;
    if (is_plain != (row->frame.kind == PLACE_IN_REGISTER) ||
        (is_plain && ((int)operations->number != row->frame.value ||
                      (int)operations->number2 != row->frame_offset)))
        return false;
    for (int column = 0; column < REGISTER_COUNT; column++) {
        dwarf_frame_register(frame, column, room, &operations, &count);
        bool is_at_offset = count && operations == room && room[0].atom == DW_OP_call_frame_cfa &&
                            room[count - 1].atom != DW_OP_stack_value;
        if (is_at_offset != (row->places[column].kind == PLACE_AT_OFFSET) ||
            (is_at_offset && (count > 1 ? (int)room[1].number : 0) != row->places[column].value))
            return false;
    }
    return true;
}

static void assert_rows_are_libdws(const char *path, int addresses)
{
    AUTO(close_table) struct opened opened = open_table(path);
    Dwarf_CFI *judge = dwarf_getcfi_elf(opened.file->elf);
    uint64_t seed = 1, disagreement = 0;
    for (int turn = 0; turn < addresses && !disagreement; turn++) {
        uint64_t address = random_address(opened.table, &seed);
        AUTO_FREE Dwarf_Frame *frame = nullptr;
        struct table_row found;
        if (dwarf_cfi_addrframe(judge, address, &frame) != 0 ||
            !unwind_table_row(opened.table, address, &found) ||
            !agrees_with_libdw(&found.row, frame))
            disagreement = address | UINT64_C(1) << 63;
    }
    dwarf_cfi_end(judge);
    cr_assert_eq(disagreement, 0, "%s at %#x", path, (unsigned)disagreement);
}

Test(unwind_tables, rows_equal_libdws)
{
    assert_rows_are_libdws(run_ok("printf %%s $(gcc -print-file-name=libc.so.6)"), 30000);
    assert_rows_are_libdws(run_ok("printf %%s $(g++ -print-prog-name=cc1plus)"), 30000);
}

Test(unwind_tables, a_function_with_half_a_million_rows)
{
    build_once(
        "long.so",
        "printf '%%s\\n' .cfi_startproc '.rept 500000' nop '.cfi_adjust_cfa_offset 8' .endr nop "
        ".cfi_endproc | gcc -shared -nostdlib -x assembler - -o long.so");
    AUTO(close_table) struct opened opened = open_table(scratch_path("long.so"));
    struct address_range function = unwind_table_function_at(opened.table, 0);
    uint64_t seed = 1, nop_size = function.size / 500001, right = 0;
    /* From the start each time, this would take minutes. */
    for (int turn = 0; turn < 20000; turn++) {
        uint64_t offset = next_random(&seed) % function.size;
        struct table_row found;
        right += unwind_table_row(opened.table, function.start + offset, &found) &&
                 (uint64_t)found.row.frame_offset ==
                     cpu_pushed_by_call(opened.table->cpu) + offset / nop_size * 8;
    }
    cr_assert_eq(right, 20000);
}

Test(unwind_tables, functions_are_those_of_the_symbol_table)
{
    build_tour("tour", "gcc", "-static -Wl,--no-eh-frame-hdr");
    AUTO(close_table) struct opened opened = open_table(scratch_path("tour"));
    char *rest;
    uint64_t start = strtoull(run_ok("nm -S tour | grep ' saves_registers$'"), &rest, 16);
    struct address_range range;
    cr_assert(unwind_table_function(opened.table, start + 5, &range));
    cr_assert(range.start == start && range.size == strtoull(rest, nullptr, 16));
    start = strtoull(run_ok("nm tour | grep ' bare_assembly$'"), nullptr, 16);
    cr_assert_not(unwind_table_function(opened.table, start, &range));
}

struct random_space {
    struct unwind_table *table;
    struct code_site sites[512];
    size_t used;
};

static struct code_site *random_site(void *context, uint64_t address)
{
    struct random_space *space = context;
    cr_assert_lt(space->used, LENGTH_OF(space->sites));
    if (address >> 24)
        return nullptr;
    space->sites[space->used] =
        (struct code_site){.table = address % 7 ? space->table : nullptr, .address = address};
    return &space->sites[space->used++];
}

static size_t unwind_random_stacks(const struct elf_file *file, uint64_t *seed)
{
    struct random_space space = {unwind_table_create(file)};
    struct unwinder *unwinder = unwinder_create();
    size_t frames_seen = 0;
    for (int turn = 0; turn < 8; turn++) {
        uint64_t stack[32], base = UINT64_C(1) << 40;
        struct registers registers = {file->header.e_machine, UINT32_MAX,
                                      random_address(space.table, seed)};
        for (size_t i = 0; i < LENGTH_OF(stack); i++) {
            registers.value[i] = base + next_random(seed) % 16 * 8;
            stack[i] =
                next_random(seed) % 3 ? random_address(space.table, seed) : registers.value[i];
        }
        struct unwind_input input = {&registers, (const uint8_t *)stack,   sizeof stack, stack,
                                     4,          .find_site = random_site, &space};
        uint32_t frames[16];
        space.used = 0;
        struct unwind_result result = unwind_stack(unwinder, &input, frames, LENGTH_OF(frames));
        cr_assert_lt(result.ending, TRACE_TRUNCATIONS);
        cr_assert_leq(result.count, LENGTH_OF(frames));
        frames_seen += result.count;
    }
    unwinder_destroy(unwinder);
    unwind_table_destroy(space.table);
    return frames_seen;
}

/* Damages the tables and the code, and reads them as either CPU's. */
static void unwind_damaged_copies(const char *path)
{
    static const char *const targets[] = {".eh_frame", ".eh_frame_hdr", ".debug_frame", ".text",
                                          ".plt"};
    AUTO(close_table) struct opened whole = open_table(scratch_path(path));
    size_t size, frames_seen = 0;
    const char *original = elf_rawfile(whole.file->elf, &size);
    for (uint64_t seed = 1, turn = 0; turn < 150; turn++) {
        uint8_t *image = memcpy(NEW_N(char, size), original, size);
        GElf_Shdr section;
        for (int damage = 0; damage < 12; damage++)
            if (elf_file_section(whole.file, targets[next_random(&seed) % LENGTH_OF(targets)],
                                 &section))
                image[section.sh_offset + next_random(&seed) % section.sh_size] =
                    next_random(&seed);
        ((Elf64_Ehdr *)image)->e_machine = turn % 2 ? EM_X86_64 : EM_AARCH64;
        struct elf_file *file;
        assert_no_error(elf_file_from_image(image, size, &file));
        frames_seen += unwind_random_stacks(file, &seed);
        elf_file_close(file);
    }
    cr_assert_gt(frames_seen, 1000);
}

Test(unwind_tables, damage_ends_a_stack_and_nothing_else)
{
    build_tour("plain", "gcc", "");
    unwind_damaged_copies("plain");
    build_tour("debug", "gcc", "-fno-asynchronous-unwind-tables -fno-unwind-tables");
    unwind_damaged_copies("debug");
}
