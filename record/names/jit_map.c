#include "record/names/jit_map.h"

#include "common/containers/overlay.h"

#include <ctype.h>

enum {
    MAX_LINE_BYTES = 16 * KIB,
    MAX_LINES = 4 << 20,
    MAX_READ_BYTES = 512 * MIB,
    TAIL_BYTES = 64,
    GRANULE_BITS = 6,
    MAX_GRANULES_CHECKED = 1024,
};

struct jit_map {
    int fd;
    struct overlay code;  /* values are names */
    size_t earlier_lines; /* before the last update */
    struct string_pool names;
    struct map asked_granules;
    uint64_t offset, bytes_read;
    bool is_in_long_line;
    /* The bytes just before `offset`, by which a file that was written anew is noticed. */
    char tail[TAIL_BYTES];
    size_t tail_size;
};

struct jit_map *jit_map_create(int fd)
{
    struct jit_map *map = NEW(struct jit_map);
    map->fd = fd;
    return map;
}

void jit_map_destroy(struct jit_map *map)
{
    if (!map)
        return;
    close(map->fd);
    overlay_deinit(&map->code);
    string_pool_deinit(&map->names);
    map_deinit(&map->asked_granules);
    free(map);
}

static bool was_asked_about(const struct jit_map *map, struct span span)
{
    uint64_t first = span.start >> GRANULE_BITS,
             last = (span.start + span.size - 1) >> GRANULE_BITS;
    if (last - first > MAX_GRANULES_CHECKED)
        return map->asked_granules.count;
    for (uint64_t granule = first; granule <= last; granule++)
        if (map_get(&map->asked_granules, granule))
            return true;
    return false;
}

static bool take_number(char **text, uint64_t *value)
{
    char *start = *text + strspn(*text, " \t");
    *value = strtoull(start, text, 16);
    return isxdigit((unsigned char)*start) && isblank((unsigned char)**text);
}

/* Says whether the line replaces another, or covers an address that was asked about. */
static bool add_line(struct jit_map *map, char *line)
{
    uint64_t start, size;
    if (!take_number(&line, &start) || !take_number(&line, &size) || !size || size > UINT32_MAX ||
        start + size < start || map->code.spans.count >= MAX_LINES)
        return false;
    const char *name = line + strspn(line, " \t");
    struct span span = {start, size, string_pool_add_bytes(&map->names, name, strcspn(name, "\r"))};
    if (!span.value)
        return false;
    bool replaces = overlay_find_among(&map->code, map->earlier_lines, start);
    overlay_add(&map->code, span);
    return replaces || was_asked_about(map, span);
}

static void consume(struct jit_map *map, const char *bytes, size_t size)
{
    map->offset += size;
    map->bytes_read += size;
    map->tail_size = MIN(size, TAIL_BYTES);
    memcpy(map->tail, bytes + size - map->tail_size, map->tail_size);
}

static void restart_if_rewritten(struct jit_map *map)
{
    char tail[TAIL_BYTES];
    ssize_t size = pread(map->fd, tail, map->tail_size, (off_t)(map->offset - map->tail_size));
    if (size == (ssize_t)map->tail_size && memcmp(tail, map->tail, map->tail_size) == 0)
        return;
    map->offset = map->tail_size = 0;
    map->is_in_long_line = false;
}

bool jit_map_update(struct jit_map *map)
{
    bool changed = false;
    char buffer[MAX_LINE_BYTES];
    restart_if_rewritten(map);
    map->earlier_lines = map->code.spans.count;
    while (map->bytes_read < MAX_READ_BYTES) {
        ssize_t size = pread(map->fd, buffer, sizeof buffer, (off_t)map->offset);
        const char *last_end = size > 0 ? memrchr(buffer, '\n', size) : nullptr;
        if (!last_end && size != sizeof buffer)
            break;
        consume(map, buffer, last_end ? last_end + 1 - buffer : size);
        map->is_in_long_line |= !last_end;
        for (char *line = buffer, *end; last_end && line <= last_end; line = end + 1) {
            end = rawmemchr(line, '\n');
            *end = '\0';
            if (!TAKE_LEAVING(map->is_in_long_line, false))
                changed |= add_line(map, line);
        }
    }
    return changed;
}

static bool describe(const struct jit_map *map, const struct span *span, struct symbol *symbol)
{
    if (span)
        *symbol =
            (struct symbol){string_pool_text(&map->names, span->value), span->start, span->size};
    return span;
}

bool jit_map_find(struct jit_map *map, uint64_t address, struct symbol *symbol)
{
    map_put(&map->asked_granules, address >> GRANULE_BITS, true);
    return describe(map, overlay_find(&map->code, address), symbol);
}

bool jit_map_find_earlier(struct jit_map *map, uint64_t address, struct symbol *symbol)
{
    bool is_found = jit_map_find(map, address, symbol);
    describe(map, overlay_find_among(&map->code, map->earlier_lines, address), symbol);
    return is_found;
}
