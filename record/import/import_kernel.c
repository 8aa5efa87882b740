#include "record/import/import_kernel.h"

#include "common/containers/sorted.h"
#include "common/text/text.h"

#include <inttypes.h>

#define KERNEL_MAPPING "[kernel.kallsyms]"

enum {
    MOST_RANGES = 1 << 14
};

/* As the kernel names a module: "/lib/modules/.../snd-hda.ko.xz" is "[snd_hda]". */
static char *module_name(const char *path)
{
    if (*path == '[')
        return text_copy(path);
    const char *file = basename(path);
    char *name = text_format("[%.*s]", (int)strcspn(file, "."), file);
    for (char *at = name; (at = strchr(at, '-'));)
        *at = '_';
    return name;
}

void import_kernel_add_mapping(struct import_kernel *kernel, const struct task_event *mapping)
{
    if (kernel->ranges.count == MOST_RANGES)
        return;
    bool is_core = text_starts_with(mapping->name, KERNEL_MAPPING);
    struct build_id id = mapping->file.build_id;
    if (!id.size)
        id = perf_header_build_id(&kernel->file->header, is_core ? KERNEL_MAPPING : mapping->name);
    struct kernel_range range = {
        .start = mapping->start,
        .end = mapping->start + MIN(mapping->size, UINT64_MAX - mapping->start),
        .base = is_core && mapping->offset ? mapping->offset : mapping->start,
        .name = is_core ? text_copy("[kernel]") : module_name(mapping->name),
        .build_id = text_hex(id.bytes, id.size),
        .is_core = is_core,
    };
    if (is_core && !kernel->anchor) {
        kernel->anchor = text_copy(mapping->name + strlen(KERNEL_MAPPING));
        kernel->anchor_address = mapping->offset;
    }
    ARRAY_PUSH(&kernel->ranges, range);
    /* In order of start; perf lists them nearly so. */
    for (struct kernel_range *at = &ARRAY_LAST(&kernel->ranges);
         at > kernel->ranges.items && at[-1].start > range.start; at--) {
        at[0] = at[-1];
        at[-1] = range;
    }
}

/* 0 if the symbol is absent or addresses are hidden. */
static uint64_t address_in(const char *path, const char *symbol)
{
    AUTO_FCLOSE FILE *file = fopen(path, "re");
    uint64_t address;
    char name[64];
    while (file && fscanf(file, "%" SCNx64 " %*c %63s%*[^\n]", &address, name) == 2)
        if (text_equal(name, symbol))
            return address;
    return 0;
}

static bool is_running_build(const char *build_id)
{
    AUTO_FREE char *running = kernel_build_id("", "");
    return running && text_equal(running, build_id);
}

static void find_saved_symbols(struct import_kernel *kernel, const char *build_id)
{
    kernel->saved_path = text_format("%s/.build-id/%.2s/%s/kallsyms", kernel->build_id_folder,
                                     build_id, build_id + 2);
    uint64_t anchor = address_in(kernel->saved_path, kernel->anchor);
    kernel->shift = anchor - kernel->anchor_address;
    kernel->saved = anchor ? kallsyms_create_saved(kernel->saved_path) : nullptr;
}

/* Without a build-id, only a recording of this very boot is known to be of this kernel. */
static void find_symbols(struct import_kernel *kernel, const char *build_id)
{
    uint64_t anchor = address_in("/proc/kallsyms", kernel->anchor);
    kernel->shift = anchor - kernel->anchor_address;
    kernel->running = kernel_names_create();
    bool may_be_this_boot = !kernel->shift && perf_file_is_of_this_boot(kernel->file);
    kernel->is_same_build = anchor && (*build_id ? is_running_build(build_id) : may_be_this_boot);
    kernel->is_same_boot = kernel->is_same_build && may_be_this_boot;
    if (!kernel->is_same_build && *build_id && kernel->build_id_folder)
        find_saved_symbols(kernel, build_id);
}

static const struct kernel_range *core_of(const struct import_kernel *kernel)
{
    ARRAY_EACH (range, &kernel->ranges)
        if (range->is_core)
            return range;
    return nullptr;
}

/* An old perf lets the kernel's own range cover those of the modules. */
static const struct kernel_range *range_of(const struct import_kernel *kernel, uint64_t address)
{
    size_t low =
        PARTITION_POINT(kernel->ranges.count, at, kernel->ranges.items[at].start <= address);
    if (low && address < kernel->ranges.items[low - 1].end)
        return &kernel->ranges.items[low - 1];
    const struct kernel_range *core = core_of(kernel);
    return core && address >= core->start && address < core->end ? core : nullptr;
}

uint32_t import_kernel_frame(void *context, struct trace_tables *tables, uint64_t address)
{
    struct import_kernel *kernel = context;
    if (kernel->anchor_address && !kernel->running)
        find_symbols(kernel, core_of(kernel)->build_id);
    const struct kernel_range *range = range_of(kernel, address);
    if (kernel->is_same_boot || (kernel->is_same_build && range && range->is_core))
        return kernel_names_frame(kernel->running, tables, address + kernel->shift);

    struct trace_module module = {.kind = TRACE_MODULE_KERNEL, .machine = kernel->machine};
    module.path = trace_add_string(tables, range ? range->name : "[kernel]");
    module.build_id = trace_add_string(tables, range ? range->build_id : nullptr);
    struct trace_symbol symbol = {.module = trace_add_module(tables, module)};
    struct kernel_symbol found;
    if (kernel->saved && range && range->is_core &&
        kallsyms_find(kernel->saved, address + kernel->shift, &found) && !*found.module) {
        symbol.start = found.symbol.start - found.base;
        symbol.size = found.symbol.size;
        symbol.name = trace_add_string(tables, found.symbol.name);
        return trace_add_frame(tables, trace_add_symbol(tables, symbol),
                               address + kernel->shift - found.base);
    }
    return trace_add_frame(tables, trace_add_symbol(tables, symbol),
                           range && address >= range->base ? address - range->base : 0);
}

void import_kernel_deinit(struct import_kernel *kernel)
{
    ARRAY_EACH (range, &kernel->ranges) {
        free(range->name);
        free(range->build_id);
    }
    ARRAY_FREE(&kernel->ranges);
    free(TAKE(kernel->anchor));
    kernel_names_destroy(TAKE(kernel->running));
    kallsyms_destroy(TAKE(kernel->saved));
    free(TAKE(kernel->saved_path));
}
