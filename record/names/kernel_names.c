#include "record/names/kernel_names.h"

#include "common/cursor.h"
#include "common/text/text.h"
#include "record/names/kallsyms.h"

#include <fcntl.h>

struct module_identity {
    char *path, *build_id;
};

struct kernel_names {
    char *root;
    struct kallsyms *kallsyms;
    struct string_pool modules;
    ARRAY(struct module_identity) identities; /* by number in `modules` */
};

struct kernel_names *kernel_names_create_under(const char *folder)
{
    struct kernel_names *names = NEW(struct kernel_names);
    names->root = text_copy(folder);
    names->kallsyms = kallsyms_create(names->root);
    return names;
}

struct kernel_names *kernel_names_create()
{
    return kernel_names_create_under("");
}

void kernel_names_destroy(struct kernel_names *names)
{
    if (!names)
        return;
    kallsyms_destroy(names->kallsyms);
    string_pool_deinit(&names->modules);
    ARRAY_EACH (identity, &names->identities) {
        free(identity->path);
        free(identity->build_id);
    }
    free(names->identities.items);
    free(names->root);
    free(names);
}

void kernel_names_read_ahead(struct kernel_names *names)
{
    kallsyms_read_ahead(names->kallsyms);
}

/* The files hold bare ELF notes. */
char *kernel_build_id(const char *root, const char *module)
{
    AUTO_FREE char *path =
        *module ? text_format("%s/sys/module/%s/notes/.note.gnu.build-id", root, module)
                : text_format("%s/sys/kernel/notes", root);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    uint8_t bytes[4096];
    ssize_t size = fd < 0 ? 0 : read(fd, bytes, sizeof bytes);
    for (struct cursor notes = cursor_over(bytes, MAX(size, 0)); cursor_left(&notes);) {
        uint64_t owner_size = cursor_u32(&notes), value_size = cursor_u32(&notes);
        uint32_t type = cursor_u32(&notes);
        const void *owner = cursor_bytes(&notes, roundup(owner_size, 4));
        const void *value = cursor_bytes(&notes, roundup(value_size, 4));
        if (!notes.failed && type == NT_GNU_BUILD_ID && owner_size == sizeof ELF_NOTE_GNU &&
            memcmp(owner, ELF_NOTE_GNU, owner_size) == 0)
            return text_hex(value, value_size);
    }
    return nullptr;
}

static uint32_t add_module(struct kernel_names *names, struct trace_tables *tables,
                           const char *name)
{
    uint32_t number = string_pool_add(&names->modules, name);
    ARRAY_EXTEND(&names->identities, number + 1);
    struct module_identity *identity = &names->identities.items[number];
    if (!identity->path) {
        identity->path = text_format("[%s]", *name ? name : "kernel");
        identity->build_id = kernel_build_id(names->root, name);
    }
    struct trace_module module = {.kind = TRACE_MODULE_KERNEL, .machine = ELF_HOST_MACHINE};
    module.path = trace_add_string(tables, identity->path);
    module.build_id = trace_add_string(tables, identity->build_id);
    return trace_add_module(tables, module);
}

uint32_t kernel_names_frame(struct kernel_names *names, struct trace_tables *tables,
                            uint64_t address)
{
    struct kernel_symbol found;
    if (!kallsyms_find(names->kallsyms, address, &found))
        found = (struct kernel_symbol){{nullptr, address, 0}, "", address};
    struct trace_symbol symbol = {found.symbol.start - found.base, found.symbol.size};
    symbol.module = add_module(names, tables, found.module);
    symbol.name = trace_add_string(tables, found.symbol.name);
    return trace_add_frame(tables, trace_add_symbol(tables, symbol), address - found.base);
}
