/* The words for what a module lacks. */
#include "analyze/symbols/module.h"

#include "common/text/text.h"

static void add_words(char **text, const char *separator, const char *words)
{
    AUTO_FREE char *before = *text;
    *text = before ? text_format("%s%s%s", before, separator, words) : text_copy(words);
}

static char *cause_of(const struct debug_module *module)
{
    const struct module_files *files = &module->files;
    if (files->unreadable)
        return text_copy(files->unreadable);
    if (files->other_build && module->kind <= TRACE_MODULE_UNREAD)
        return text_format("%s is of another build (its %s differs)", files->other_build,
                           *files->build_id ? "build-id" : "content");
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
    AUTO_FREE char *lacked = NULL;
    if (module->lacks & LACKS_NAMES)
        add_words(&lacked, ", ", "some function names");
    if (module->lacks & LACKS_LINES)
        add_words(&lacked, ", ", "source lines");
    if (module->lacks & LACKS_CODE)
        add_words(&lacked, ", ", "instructions");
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
    return NULL;
}

static void describe_gap(struct debug_module *module)
{
    if (module->lacks & LACKS_NAMES && nameless_gap(module)) {
        module->gap = text_copy(nameless_gap(module));
        return;
    }
    if (module->lacks & (LACKS_NAMES | LACKS_LINES | LACKS_CODE))
        module->gap = missing_file_gap(module);
    if (module->lacks & DEBUG_DAMAGED)
        add_words(&module->gap, ". It ",
                  "lacks lines or inlined frames: its debug file is damaged; replace it");
    if (module->lacks & DEBUG_LACKS_SPLIT_UNIT)
        add_words(&module->gap, ". It ",
                  "lacks inlined frames: its .dwo files or its .dwp package were not found; give "
                  "their folder with --module-search-path");
    if (module->lacks & DEBUG_LACKS_DWZ_FILE)
        add_words(&module->gap, ". It ",
                  "lacks inlined frames: the dwz file that its .gnu_debugaltlink names was not "
                  "found; give its folder with --module-search-path");
    if (!module->gap && module->files.opened.count && !module_files_are_checked(&module->files))
        module->gap = text_format("has no build-id in the trace, so %s was taken on trust",
                                  module->files.opened.items[0]->path);
}

const char *debug_module_gap(struct debug_module *module)
{
    free(TAKE(module->gap));
    if (module->kind < TRACE_MODULE_TRUNCATED && *module->files.path)
        describe_gap(module);
    AUTO_FREE char *words = module->gap;
    module->gap = words ? text_format("%s %s", basename(module->files.path), words) : NULL;
    return module->gap;
}
