#include "record/pipeline/code/modules.h"

#include "common/clock.h"
#include "common/proc.h"
#include "common/text/text.h"
#include "record/pipeline/code/mapped_file.h"

#include <fcntl.h>

enum {
    /* A build runs the same compiler again and again. */
    KEEP_UNUSED_SECONDS = 10,
    MAPPED_PAGES_BYTES = 32 * MIB,
    MS_BETWEEN_PAGE_CHECKS = 100,
};

uint64_t modules_new_salt(struct modules *modules)
{
    return hash_u64(hash_u64(++modules->serial));
}

static void module_destroy(struct module *module)
{
    for (size_t kind = 0; kind < LENGTH_OF(module->symbols); kind++)
        if (module->symbols[kind])
            elf_symbols_destroy(module->symbols[kind]);
    if (module->unwind)
        unwind_table_destroy(module->unwind);
    elf_file_close(module->file);
    map_deinit(&module->symbol_numbers);
    free(module->path);
    free(module);
}

/* Closes `fd`. False if it is open but no ELF file. */
static bool read_elf(int fd, struct elf_file **file)
{
    *file = nullptr;
    if (fd < 0)
        return true;
    struct error *error = elf_file_from_fd(fd, file);
    bool is_elf = !error || error->kind != ERROR_UNSUPPORTED;
    error_free(error);
    close(fd);
    return is_elf;
}

static struct elf_file *if_same_build(struct elf_file *file, const struct build_id *wanted)
{
    if (file && file->build_id.size == wanted->size &&
        memcmp(file->build_id.bytes, wanted->bytes, wanted->size) == 0)
        return file;
    elf_file_close(file);
    return nullptr;
}

static struct elf_file *open_by_build_id(const char *path, const struct build_id *wanted)
{
    struct elf_file *file;
    error_free(elf_file_open(path, &file));
    return if_same_build(file, wanted);
}

static struct elf_file *find_imported(const struct modules *modules, struct module *module)
{
    const struct build_id *id = &module->identity.build_id;
    struct elf_file *file = nullptr;
    if (!id->size) {
        read_elf(open_regular_file(AT_FDCWD, module->path, 0, &module->status, is_identified_file,
                                   &module->identity),
                 &file);
        if (timespec_ns(module->status.st_ctim) > timespec_ns(modules->recorded_at))
            elf_file_close(TAKE(file));
        return file;
    }
    file = *module->path == '[' ? if_same_build(elf_file_own_vdso(), id)
                                : open_by_build_id(module->path, id);
    if (file || !modules->build_id_folder)
        return file;
    AUTO_FREE char *hex = text_hex(id->bytes, id->size);
    AUTO_FREE char *cached = text_format("%s/.build-id/%.2s/%s/%s", modules->build_id_folder, hex,
                                         hex + 2, *module->path == '[' ? "vdso" : "elf");
    return open_by_build_id(cached, id);
}

/* False for code in a file that is no ELF file, as some JITs make it. */
static bool load(const struct modules *modules, struct module *module,
                 const struct task_event *mapping, uint32_t parent_pid)
{
    bool is_vdso = text_equal(module->path, "[vdso]");
    module->is_own_code = modules->is_live && text_starts_with(module->path, OWN_CODE_PREFIX);
    if (module->is_own_code)
        return true;
    if (!modules->is_live)
        module->file = find_imported(modules, module);
    else if (is_vdso) /* every 64-bit process on this kernel has the same one as we do */
        module->file = mapping->start > UINT32_MAX ? elf_file_own_vdso() : nullptr;
    else if (!read_elf(mapped_file_open(mapping, module->path, parent_pid, &module->status),
                       &module->file))
        return false;
    if (!module->file) {
        module->kind = TRACE_MODULE_UNREAD;
        return !text_starts_with(module->path, "/memfd:");
    }
    module->kind = is_vdso ? TRACE_MODULE_VDSO : TRACE_MODULE_FILE;
    module->identity.build_id = module->file->build_id;
    module->unwind = unwind_table_create(module->file);
    return true;
}

/* `cp` over a program keeps its inode. One that could not be read deserves another try. */
static bool is_current(const struct module *module, const struct task_event *mapping,
                       uint32_t parent_pid)
{
    if (module->kind != TRACE_MODULE_FILE && module->kind != TRACE_MODULE_UNREAD)
        return true;
    struct stat now;
    if (stat(module->path, &now) != 0 || now.st_ino != module->status.st_ino ||
        now.st_dev != module->status.st_dev) {
        AUTO_CLOSE int fd = mapped_file_open(mapping, module->path, parent_pid, &now);
        if (fd < 0)
            return true;
    }
    return now.st_size == module->status.st_size &&
           timespec_ns(now.st_mtim) == timespec_ns(module->status.st_mtim);
}

static bool is_anonymous(const char *path)
{
    return (*path != '/' && !text_equal(path, "[vdso]")) || text_starts_with(path, "//") ||
           text_equal(path, "/dev/zero") || text_starts_with(path, "/anon_hugepage") ||
           text_starts_with(path, "/SYSV");
}

static uint64_t key_of(const struct task_event *mapping, const char *path)
{
    const struct file_identity *file = &mapping->file;
    uint64_t parts[] = {hash_bytes(path, strlen(path)),
                        mapping->is_code,
                        file->device,
                        file->inode,
                        hash_bytes(file->build_id.bytes, file->build_id.size),
                        *path == '[' && mapping->start > UINT32_MAX};
    return hash_bytes(parts, sizeof parts);
}

struct module *modules_acquire(struct modules *modules, const struct task_event *mapping,
                               uint32_t parent_pid)
{
    AUTO_FREE char *path = mapped_path(mapping->name);
    if (mapping->is_code && is_anonymous(path))
        return nullptr;
    uint64_t key = key_of(mapping, path);
    uint32_t known = map_get(&modules->by_key, key);
    struct module *module = known ? modules->all.items[known - 1] : nullptr;
    if (!module || (modules->is_live && !is_current(module, mapping, parent_pid))) {
        module = NEW(struct module);
        *module = (struct module){.kind = TRACE_MODULE_ANONYMOUS,
                                  .path = TAKE(path),
                                  .key = key,
                                  .salt = modules_new_salt(modules),
                                  .identity = mapping->file};
        if (mapping->is_code && !load(modules, module, mapping, parent_pid)) {
            module_destroy(module);
            return nullptr;
        }
        ARRAY_PUSH(&modules->all, module);
        map_put(&modules->by_key, key, modules->all.count);
    }
    module_hold(module);
    return module;
}

void module_hold(struct module *module)
{
    if (module) {
        module->users++;
        module->unused_since_ns = 0;
    }
}

void module_release(struct module *module)
{
    if (module)
        module->users--;
}

static void destroy_unwanted(void *context)
{
    struct modules *modules = context;
    while (modules->unwanted.count)
        module_destroy(modules->unwanted.items[--modules->unwanted.count]);
}

void modules_collect(struct modules *modules, uint64_t now_ns)
{
    if (background_is_busy(&modules->closing))
        return;
    size_t kept = 0;
    ARRAY_EACH (each, &modules->all) {
        struct module *module = *each;
        if (!module->users && !module->unused_since_ns)
            module->unused_since_ns = now_ns;
        if (module->users || now_ns - module->unused_since_ns < KEEP_UNUSED_SECONDS * NS_PER_SECOND)
            modules->all.items[kept++] = module;
        else
            ARRAY_PUSH(&modules->unwanted, module);
    }
    if (kept == modules->all.count)
        return;
    /* The last to unmap a deleted file waits for the disk to free it. */
    background_start(&modules->closing, modules->is_live, destroy_unwanted, modules);
    modules->all.count = kept;
    map_clear(&modules->by_key);
    for (size_t i = 0; i < kept; i++)
        map_put(&modules->by_key, modules->all.items[i]->key, i + 1);
}

static uint64_t resident_file_bytes()
{
    AUTO_FREE char *sizes = proc_read("/proc/self/statm");
    unsigned long shared_pages = 0;
    if (sizes && sscanf(sizes, "%*u %*u %lu", &shared_pages) != 1)
        return 0;
    return (uint64_t)shared_pages * getpagesize();
}

void modules_limit_pages(struct modules *modules, uint64_t now_ns)
{
    if (!modules->is_live || now_ns < modules->next_page_check_ns)
        return;
    modules->next_page_check_ns = now_ns + MS_BETWEEN_PAGE_CHECKS * NS_PER_MS;
    if (resident_file_bytes() < modules->other_file_bytes + MAPPED_PAGES_BYTES)
        return;
    ARRAY_EACH (module, &modules->all)
        if ((*module)->file)
            elf_file_release_pages((*module)->file);
    modules->other_file_bytes = resident_file_bytes();
}

void modules_deinit(struct modules *modules)
{
    background_wait(&modules->closing);
    ARRAY_FREE(&modules->unwanted);
    ARRAY_EACH (module, &modules->all)
        module_destroy(*module);
    ARRAY_FREE(&modules->all);
    map_deinit(&modules->by_key);
}

/* lld and mold pack segments into shared pages, so a mapping may begin in the segment before. */
uint64_t module_bias(const struct module *module, const struct task_event *mapping)
{
    if (!module || (module->kind == TRACE_MODULE_ANONYMOUS && !module->is_own_code))
        return 0;
    uint64_t offset = *module->path == '[' ? 0 : mapping->offset, bias = mapping->start - offset;
    if (!module->file)
        return bias;
    const GElf_Phdr *chosen = nullptr;
    ARRAY_EACH (segment, &module->file->segments)
        if (segment->p_offset < offset + mapping->size &&
            offset < segment->p_offset + segment->p_filesz &&
            (!chosen || (segment->p_flags & ~chosen->p_flags & PF_X)))
            chosen = segment;
    return chosen ? bias + chosen->p_offset - chosen->p_vaddr : bias;
}

/* Once, as it reads all of the code. */
static uint64_t content_hash(struct module *module)
{
    if (!module->content_hash)
        module->content_hash = elf_file_content_hash(module->file);
    return module->content_hash;
}

static uint32_t module_in_trace(struct module *module, struct spool *spool, uint16_t machine)
{
    if (spool_recall(spool, module->id))
        return module->id.number;
    map_deinit(&module->symbol_numbers);
    const struct build_id *id = &module->identity.build_id;
    AUTO_FREE char *hex = text_hex(id->bytes, id->size);
    struct trace_module entry = {
        .kind = module->kind, .machine = module->file ? module->file->header.e_machine : machine};
    entry.path = trace_add_string(&spool->tables, module->path);
    entry.build_id = trace_add_string(&spool->tables, hex);
    if (module->file && !id->size)
        entry.content_hash = content_hash(module);
    return spool_remember(spool, &module->id, trace_add_module(&spool->tables, entry));
}

uint32_t module_symbol(struct module *module, struct spool *spool, uint16_t machine,
                       enum symbol_kind kind, uint64_t address)
{
    struct trace_symbol entry = {.module = module_in_trace(module, spool, machine)};
    if (module->file && !module->symbols[kind])
        module->symbols[kind] = elf_symbols_create(module->file, kind);
    size_t place = module->file ? elf_symbols_place(module->symbols[kind], address) : 0;
    struct address_range range;
    if (!place) {
        if (module->file && kind == SYMBOLS_OF_CODE &&
            unwind_table_function(module->unwind, address, &range))
            entry = (struct trace_symbol){range.start, range.size, entry.module};
        return trace_add_symbol(&spool->tables, entry);
    }
    uint32_t *number = map_entry(&module->symbol_numbers, map_pair(kind, place));
    if (!*number) {
        struct symbol symbol = elf_symbols_at(module->symbols[kind], place - 1);
        entry = (struct trace_symbol){symbol.start, symbol.size, entry.module,
                                      trace_add_string(&spool->tables, symbol.name)};
        *number = trace_add_symbol(&spool->tables, entry);
    }
    return *number;
}

uint32_t module_frame(struct module *module, struct spool *spool, uint16_t machine,
                      enum symbol_kind kind, uint64_t address)
{
    return trace_add_frame(&spool->tables, module_symbol(module, spool, machine, kind, address),
                           address);
}
