#include "tests/unwind/stepper/space.h"

#include "common/text/text.h"

#include <inttypes.h>
#include <sys/uio.h>

size_t stepped_space_read(const struct stepped_space *space, uint64_t address, void *into,
                          size_t size)
{
    struct iovec local = {into, size}, remote = {(void *)address, size};
    ssize_t read = process_vm_readv(space->pid, &local, 1, &remote, 1, 0);
    return read < 0 ? 0 : read;
}

static void open_module(const struct stepped_space *space, struct stepped_mapping *mapping)
{
    if (text_equal(mapping->path, "[vdso]")) {
        size_t size = mapping->end - mapping->start;
        void *image = NEW_N(char, size);
        stepped_space_read(space, mapping->start, image, size);
        error_free(elf_file_from_image(image, size, &mapping->file));
    } else if (mapping->path[0] == '/') {
        error_free(elf_file_open(mapping->path, &mapping->file));
    }
    if (mapping->file)
        mapping->table = unwind_table_create(mapping->file);
}

static struct stepped_mapping *mapping_at(struct stepped_space *space, uint64_t address)
{
    ARRAY_EACH (mapping, &space->mappings)
        if (address >= mapping->start && address < mapping->end)
            return mapping;
    AUTO_FREE char *path = text_format("/proc/%d/maps", space->pid);
    AUTO_FCLOSE FILE *maps = fopen(path, "r");
    for (char line[PATH_MAX + 128], access[5]; maps && fgets(line, sizeof line, maps);) {
        struct stepped_mapping found = {};
        int path_at = 0;
        sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %n", &found.start, &found.end,
               access, &found.offset, &path_at);
        if (address < found.start || address >= found.end || access[2] != 'x')
            continue;
        line[strcspn(line, "\n")] = '\0';
        found.path = text_copy(line + path_at);
        open_module(space, &found);
        ARRAY_PUSH(&space->mappings, found);
        return &ARRAY_LAST(&space->mappings);
    }
    return nullptr;
}

struct code_site *stepped_space_site(void *context, uint64_t address)
{
    struct stepped_space *space = context;
    uint32_t position = map_get(&space->site_at, address);
    if (position)
        return space->sites.items[position - 1];
    const struct stepped_mapping *mapping = mapping_at(space, address);
    if (!mapping)
        return nullptr;
    struct code_site *site = NEW(struct code_site);
    *site = (struct code_site){.table = mapping->table, .frame = space->sites.count};
    if (mapping->file)
        elf_file_address_of(mapping->file, address - mapping->start + mapping->offset,
                            &site->address);
    ARRAY_PUSH(&space->sites, site);
    ARRAY_PUSH(&space->addresses, address);
    map_put(&space->site_at, address, space->sites.count);
    return site;
}

void stepped_space_print(struct stepped_space *space, uint64_t address)
{
    const struct code_site *site = stepped_space_site(space, address);
    if (site && site->table)
        fprintf(stderr, " %s+%#" PRIx64, basename(mapping_at(space, address)->path), site->address);
    else
        fprintf(stderr, " %#" PRIx64, address);
}

void stepped_space_deinit(struct stepped_space *space)
{
    ARRAY_EACH (mapping, &space->mappings) {
        unwind_table_destroy(mapping->table);
        elf_file_close(mapping->file);
        free(mapping->path);
    }
    ARRAY_EACH (site, &space->sites)
        free(*site);
    free(space->mappings.items);
    free(space->sites.items);
    free(space->addresses.items);
    map_deinit(&space->site_at);
}
