/* The names that the recorder takes from the kernel and from JIT compilers. */
#include "common/containers/overlay.h"
#include "common/text/text.h"
#include "record/names/jit_map.h"
#include "record/names/kernel_names.h"
#include "tests/support/support.h"

#include <fcntl.h>
#include <inttypes.h>

/* As "module name start+offset build-id", from tables that start afresh. */
static const char *kernel_frame(struct kernel_names *names, uint64_t address)
{
    struct trace_tables tables;
    trace_tables_init(&tables);
    uint32_t frame = kernel_names_frame(names, &tables, address);
    const struct trace_module *module = trace_frame_module(&tables, frame);
    const struct trace_symbol *symbol = trace_frame_symbol(&tables, frame);
    cr_assert_eq(module->kind, TRACE_MODULE_KERNEL);
    char *text =
        text_format("%s %s %" PRIx64 "+%" PRIx64 " %s", trace_string(&tables, module->path),
                    trace_string(&tables, symbol->name), symbol->start,
                    tables.frames.items[frame].offset, trace_string(&tables, module->build_id));
    trace_tables_deinit(&tables);
    return keep(text);
}

static void mock_kernel()
{
    static const char kallsyms[] = "0000000000000000 A fixed_percpu_data\n"
                                   "ffffffff9a000000 T startup\n"
                                   "ffffffff9a000000 T _stext\n"
                                   "ffffffff9a000100 T __pfx_schedule\n"
                                   "ffffffff9a000110 t __schedule_alias\n"
                                   "ffffffff9a000110 T schedule\n"
                                   "ffffffff9a000110 T __sched_text_start\n"
                                   "ffffffff9a000200 T _etext\n"
                                   "ffffffff9b000000 D jiffies\n"
                                   "ffffffffc0001080 t ext4_write\t[ext4]\n"
                                   "ffffffffc0001000 t ext4_read\t[ext4]\n"
                                   "ffffffffc0001800 d ext4_table\t[ext4]\n"
                                   "ffffffffc0100040 t bpf_prog_12ab_filter\t[bpf]\n";
    write_file("kallsyms", kallsyms, strlen(kallsyms));
    run_ok("mkdir -p proc sys/kernel sys/module/ext4/notes && mv kallsyms proc &&"
           "echo 'ext4 8192 1 - Live 0xffffffffc0001000' >proc/modules &&"
           "note() { printf '\\4\\0\\0\\0\\4\\0\\0\\0\\3\\0\\0\\0%%s\\0%%s' $1 $2; } &&"
           "{ note Xen nope; note GNU core; } >sys/kernel/notes &&"
           "note GNU ext4 >sys/module/ext4/notes/.note.gnu.build-id");
}

Test(kernel_names, names_the_kernel_modules_and_bpf_by_offset)
{
    mock_kernel();
    struct kernel_names *names = kernel_names_create_under(scratch_path("."));
    cr_assert_str_eq(kernel_frame(names, 0xffffffff9a000004), "[kernel] startup 0+4 636f7265");
    cr_assert_str_eq(kernel_frame(names, 0xffffffff9a0001ff), "[kernel] schedule 110+ef 636f7265");
    cr_assert_str_eq(kernel_frame(names, 0xffffffffc0001090), "[ext4] ext4_write 80+10 65787434");
    cr_assert_str_eq(kernel_frame(names, 0xffffffffc0100048), "[bpf] bpf_prog_12ab_filter 0+8 ");
    const uint64_t nameless[] = {0xffffffff9a000104, 0xffffffff9a000200, 0xffffffff9b000008,
                                 0xffffffffc0001808, 0xffffffffd0000000, 0x1000};
    for (size_t i = 0; i < LENGTH_OF(nameless); i++)
        cr_assert_str_eq(kernel_frame(names, nameless[i]), "[kernel]  0+0 636f7265");
    kernel_names_destroy(names);
}

Test(kernel_names, names_a_module_that_is_loaded_later)
{
    mock_kernel();
    struct kernel_names *names = kernel_names_create_under(scratch_path("."));
    cr_assert_str_eq(kernel_frame(names, 0xffffffffc0008010), "[kernel]  0+0 636f7265");
    run_ok("printf 'ffffffffc0008000 t xfs_log\\t[xfs]\\n' >>proc/kallsyms &&"
           "echo 'xfs 4096 0 - Live 0xffffffffc0008000 (E)' >>proc/modules");
    cr_assert_str_eq(kernel_frame(names, 0xffffffffc0008010), "[xfs] xfs_log 0+10 ");
    cr_assert_str_eq(kernel_frame(names, 0xffffffffc0009010), "[kernel]  0+0 636f7265");
    kernel_names_destroy(names);
}

Test(kernel_names, hidden_or_absent_symbols_give_no_address)
{
    const char *const changes[] = {"sed -i 's/^[0-9a-f]*/0000000000000000/'", "rm"};
    for (size_t i = 0; i < LENGTH_OF(changes); i++) {
        mock_kernel();
        run_ok("%s proc/kallsyms", changes[i]);
        struct kernel_names *names = kernel_names_create_under(scratch_path("."));
        cr_assert_str_eq(kernel_frame(names, 0xffffffff9a000120), "[kernel]  0+0 636f7265");
        kernel_names_destroy(names);
    }
}

static const char *frame_in_new_run(uint64_t address)
{
    struct kernel_names *names = kernel_names_create_under(scratch_path("."));
    const char *frame = kernel_frame(names, address);
    kernel_names_destroy(names);
    return frame;
}

/* Afterwards only the cache knows the name "schedule". */
static void fill_cache()
{
    setenv("XDG_CACHE_HOME", scratch_path("."), 1);
    mock_kernel();
    run_ok("mkdir -p proc/sys/kernel/random && echo first >proc/sys/kernel/random/boot_id");
    cr_assert_str_eq(frame_in_new_run(0xffffffff9a000120), "[kernel] schedule 110+10 636f7265");
    run_ok("sed -i 's/ schedule$/ reread/' proc/kallsyms");
}

Test(kernel_names, the_cache_serves_one_boot_and_holds_no_address)
{
    fill_cache();
    cr_assert_str_eq(frame_in_new_run(0xffffffff9a000120), "[kernel] schedule 110+10 636f7265");
    cr_assert_str_eq(frame_in_new_run(0xffffffffc0001090), "[ext4] ext4_write 80+10 65787434");
    cr_assert_str_eq(run_ok("stat -c %%a calrec-kernel-functions"), "600\n");
    cr_assert_null(strstr(run_ok("od -An -v -tx4 calrec-kernel-functions"), "9a000"));
    run_ok("echo second >proc/sys/kernel/random/boot_id");
    cr_assert_str_eq(frame_in_new_run(0xffffffff9a000120), "[kernel] reread 110+10 636f7265");
    run_ok("sed -i 's/^[0-9a-f]*/0000000000000000/' proc/kallsyms");
    cr_assert_str_eq(frame_in_new_run(0x120), "[kernel]  0+0 636f7265");
}

Test(kernel_names, a_damaged_or_shared_cache_is_made_anew)
{
    const char *const changes[] = {"truncate -s -1", "truncate -s 0", "chmod 666"};
    for (size_t i = 0; i < LENGTH_OF(changes); i++) {
        fill_cache();
        run_ok("%s calrec-kernel-functions", changes[i]);
        cr_assert_str_eq(frame_in_new_run(0xffffffff9a000120), "[kernel] reread 110+10 636f7265");
        run_ok("rm calrec-kernel-functions");
    }
}

Test(kernel_names, names_the_running_kernel)
{
    uint64_t address = strtoull(run("grep -m1 ' T vfs_read$' /proc/kallsyms").out, nullptr, 16);
    if (!address)
        cr_skip_test("/proc/kallsyms hides its addresses from this user");
    struct kernel_names *names = kernel_names_create();
    assert_contains(kernel_frame(names, address + 8), "[kernel] vfs_read ");
    kernel_names_destroy(names);
}

static struct jit_map *empty_map()
{
    run_ok(": >perf.map");
    return jit_map_create(open(scratch_path("perf.map"), O_RDONLY));
}

static const char *jit_name(struct jit_map *map, uint64_t address)
{
    struct symbol symbol;
    return jit_map_find(map, address, &symbol) ? symbol.name : "none";
}

Test(jit_map, the_latest_line_wins_and_changes_are_told)
{
    struct jit_map *map = empty_map();
    run_ok("printf '1000 100 old\\n0x2000 0x10 JS:*f /a b.js:1\\r\\n\\n3000 10 par' >>perf.map");
    cr_assert_not(jit_map_update(map));
    cr_assert_str_eq(jit_name(map, 0x1010), "old");
    cr_assert_str_eq(jit_name(map, 0x200f), "JS:*f /a b.js:1");
    cr_assert_str_eq(jit_name(map, 0x2010), "none");
    run_ok("printf 'tial\\n' >>perf.map");
    cr_assert_not(jit_map_update(map));
    cr_assert_str_eq(jit_name(map, 0x3000), "partial");
    run_ok("printf '1008 10 new\\n' >>perf.map");
    cr_assert(jit_map_update(map));
    cr_assert_str_eq(jit_name(map, 0x1010), "new");
    run_ok("{ echo 1000 20 rewritten; seq -f '9%%g 1 filler' 1000 1100; } >perf.map");
    cr_assert(jit_map_update(map));
    cr_assert_str_eq(jit_name(map, 0x1010), "rewritten");
    jit_map_destroy(map);
}

Test(jit_map, bad_lines_cost_only_themselves)
{
    struct jit_map *map = empty_map();
    run_ok("{ printf 'junk\\n10\\n10 10\\n10 -1 a\\n10 0 b\\n\\0\\nffffffffffffffff 20 wraps\\n';"
           "printf '10 10 %%016378d10 10 tail\\n20 10 good\\n' 0; } >perf.map");
    jit_map_update(map);
    cr_assert_str_eq(jit_name(map, 0x10), "none");
    cr_assert_str_eq(jit_name(map, 0x20), "good");
    jit_map_destroy(map);
}

Test(overlay, agrees_with_painting_each_address)
{
    enum {
        SPACE = 1 << 16
    };
    uint32_t *painted = keep(NEW_N(uint32_t, 2 * SPACE));
    struct overlay overlay = {};
    uint64_t seed = 7;
    for (uint32_t value = 1; value < 2000; value++) {
        struct span span = {next_random(&seed) % SPACE, 0, value};
        span.size = 1 + next_random(&seed) % (1 << next_random(&seed) % 13);
        overlay_add(&overlay, span);
        for (uint32_t i = 0; i < span.size; i++)
            painted[span.start + i] = value;
    }
    size_t wrong = 0;
    for (uint64_t address = 0; address < 2 * SPACE; address++) {
        const struct span *span = overlay_find(&overlay, address);
        wrong += (span ? span->value : 0) != painted[address];
    }
    cr_assert_eq(wrong, 0);
    overlay_deinit(&overlay);
}
