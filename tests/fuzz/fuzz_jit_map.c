/* The map is written in two steps, as a JIT appends to it. */
#include "record/names/jit_map.h"
#include "tests/fuzz/fuzz.h"

static void look_up(struct jit_map *map, uint64_t address)
{
    struct symbol symbol;
    if (jit_map_find(map, address, &symbol) &&
        (address - symbol.start >= symbol.size || strchr(symbol.name, '\n')))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = fuzz_file(data, size / 2);
    struct jit_map *map = jit_map_create(fd);
    for (int step = 0; step < 2; step++) {
        jit_map_update(map);
        for (unsigned shift = 0; shift < 64; shift++) {
            look_up(map, UINT64_C(1) << shift);
            look_up(map, UINT64_MAX >> shift);
        }
        if (pwrite(fd, data, size, 0) != (ssize_t)size)
            abort();
    }
    jit_map_destroy(map);
    return 0;
}
