#include "analyze/symbols/gaps.h"

#include "common/text/text.h"

enum {
    LACKS_A_FILE = LACKS_NAMES | LACKS_LINES | LACKS_CODE,
    MOST_SPELLED_OUT = 3,
};

static char *cause_of(const struct debug_module *module)
{
    const struct module_files *files = &module->files;
    if (files->unreadable)
        return text_copy(files->unreadable);
    if (files->other_build && module->kind <= TRACE_MODULE_UNREAD)
        return text_format("%s is of another build (its %s differs)", files->other_build,
                           *files->build_id ? "build-id" : "content");
    if (files->unchecked)
        return text_format("%s cannot be checked, with no build-id (link with -Wl,--build-id) and "
                           "no .gnu_debuglink",
                           files->unchecked);
    if (!module_files_are_checked(files) && !files->opened.count)
        return text_copy("the trace has no build-id to check a file against");
    if (!files->opened.count || module->lacks == LACKS_CODE)
        return text_copy(module->kind == TRACE_MODULE_KERNEL ? "no vmlinux was found"
                                                             : "its binary was not found");
    return text_copy(module->kind == TRACE_MODULE_UNREAD && !files->of[FILE_WITH_CODE]
                         ? "its binary is needed as well as its debug file"
                         : "no debug file was found");
}

static char *missing_file_gap(const struct debug_module *module)
{
    AUTO_FREE char *lacked = nullptr;
    if (module->lacks & LACKS_NAMES)
        text_append(&lacked, ", ", "some function names");
    if (module->lacks & LACKS_LINES)
        text_append(&lacked, ", ", "source lines");
    if (module->lacks & LACKS_CODE)
        text_append(&lacked, ", ", "instructions");
    AUTO_FREE char *cause = cause_of(module);
    if (!*module->files.build_id)
        return text_format("lacks %s: %s; give the folder of the unstripped binary with "
                           "--module-search-path",
                           lacked, cause);
    return text_format("lacks %s: %s; supply build-id %s by a debug package, --module-search-path "
                       "or DEBUGINFOD_URLS",
                       lacked, cause, module->files.build_id);
}

static const char *nameless_gap(const struct debug_module *module)
{
    if (module->kind == TRACE_MODULE_KERNEL)
        return "lacks function names: /proc/kallsyms did not give them; record as root, or where "
               "kernel.kptr_restrict allows it";
    if (module->kind == TRACE_MODULE_ANONYMOUS)
        return "lacks function names: its code is in no file; have the JIT compiler write "
               "/tmp/perf-PID.map, as `node --perf-basic-prof` does";
    return nullptr;
}

/*
 * Hardly any machine has the kernel's debug files, so only a listing of instructions asks for them.
 */
static bool is_expected(const struct debug_module *module)
{
    if (module->kind == TRACE_MODULE_KERNEL)
        return module->lacks == LACKS_LINES;
    return module->kind == TRACE_MODULE_VDSO && !(module->lacks & ~(LACKS_LINES | LACKS_NAMES));
}

static char *describe_gap(const struct debug_module *module)
{
    if (module->lacks & LACKS_NAMES && nameless_gap(module))
        return text_copy(nameless_gap(module));
    char *gap = module->lacks & LACKS_A_FILE ? missing_file_gap(module) : nullptr;
    if (module->lacks & DEBUG_DAMAGED)
        text_append(&gap, ". It ",
                    "lacks lines or inlined frames: its debug file is damaged; replace it");
    if (module->lacks & DEBUG_LACKS_SPLIT_UNIT)
        text_append(&gap, ". It ",
                    "lacks inlined frames: its .dwo files or its .dwp package were not found; give "
                    "their folder with --module-search-path");
    if (module->lacks & DEBUG_LACKS_DWZ_FILE)
        text_append(&gap, ". It ",
                    "lacks inlined frames: the dwz file that its .gnu_debugaltlink names was not "
                    "found; give its folder with --module-search-path");
    return gap ? gap
               : text_format("has no build-id in the trace, so %s was taken on trust",
                             module->files.opened.items[0]->path);
}

static bool has_gap(const struct debug_module *module)
{
    return module && module->kind < TRACE_MODULE_TRUNCATED && *module->files.path &&
           !debug_module_is_whole(module) && !is_expected(module);
}

char *gap_of_module(const struct debug_module *module)
{
    if (!has_gap(module))
        return nullptr;
    AUTO_FREE char *words = describe_gap(module);
    return text_format("%s %s", basename(module->files.path), words);
}

/* As most of a distribution's libraries do. Any other cause is news, and is always spelled out. */
static bool merely_lacks_files(const struct debug_module *module)
{
    return module->kind <= TRACE_MODULE_UNREAD && !(module->lacks & ~LACKS_A_FILE) &&
           module_files_are_checked(&module->files) && !module->files.other_build &&
           !module->files.unchecked && !module->files.unreadable;
}

static int compare_misses(const void *first, const void *second)
{
    const struct debug_module *a = *(const struct debug_module *const *)first;
    const struct debug_module *b = *(const struct debug_module *const *)second;
    return a->misses != b->misses ? COMPARE(b->misses, a->misses)
                                  : strcmp(a->files.path, b->files.path);
}

name_array gaps_of_modules(struct debug_module *const *modules, size_t count)
{
    name_array gaps = {};
    AUTO_ARRAY ARRAY(const struct debug_module *) usual = {};
    for (size_t i = 0; i < count; i++)
        if (has_gap(modules[i]) && merely_lacks_files(modules[i]))
            ARRAY_PUSH(&usual, modules[i]);
        else if (has_gap(modules[i]))
            ARRAY_PUSH(&gaps, gap_of_module(modules[i]));
    ARRAY_SORT(&usual, compare_misses);
    AUTO_FREE char *others = nullptr;
    for (size_t i = 0; i < usual.count; i++)
        if (i < MOST_SPELLED_OUT || usual.count == MOST_SPELLED_OUT + 1)
            ARRAY_PUSH(&gaps, gap_of_module(usual.items[i]));
        else
            text_append(&others, ", ", "%s", basename(usual.items[i]->files.path));
    if (others)
        ARRAY_PUSH(&gaps, text_format("More modules lack a file, and `calrep show` has their "
                                      "build-ids: %s",
                                      others));
    return gaps;
}
