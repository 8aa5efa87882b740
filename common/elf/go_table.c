/* The layouts are those of pcHeader, functab and _func in Go's runtime package. */
#include "common/elf/go_table.h"

#include "common/containers/sorted.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

enum {
    POINTER_BYTES = 8,
    FLAG_TOP_FRAME = 1,
    FLAG_WRITES_SP = 2,
    MAX_FRAME_SIZE_CHANGES = 1 << 16,
};

struct [[gnu::packed]] go_index_item {
    uint32_t start, function;
};

struct [[gnu::packed]] go_header {
    uint32_t magic;
    uint16_t zero;
    uint8_t instruction_unit, pointer_size;
    uint64_t function_count, file_count, text_address;
    uint64_t names, units, files, values, functions; /* offsets */
};

static struct cursor from_offset(struct cursor cursor, uint64_t offset)
{
    cursor_bytes(&cursor, offset);
    return cursor;
}

static struct go_table read_table(struct cursor whole)
{
    struct cursor cursor = whole;
    const struct go_header *header = cursor_bytes(&cursor, sizeof *header);
    if (!header || (header->magic != MAGIC_1_18 && header->magic != MAGIC_1_20) || header->zero ||
        header->pointer_size != POINTER_BYTES || header->function_count > UINT32_MAX)
        return (struct go_table){};
    struct go_table table = {.text_address = header->text_address,
                             .instruction_unit = header->instruction_unit,
                             .has_start_lines = header->magic == MAGIC_1_20,
                             .names = from_offset(whole, header->names),
                             .values = from_offset(whole, header->values),
                             .functions = from_offset(whole, header->functions)};
    /* The names end with a zero, so each of them does. */
    size_t names_size = header->units - header->names;
    const char *names = cursor_bytes(&table.names, names_size);
    if (!names || !names_size || names[names_size - 1])
        return (struct go_table){};
    table.names = cursor_over(names, names_size);
    /* One more item holds the end of the last function. */
    cursor = table.functions;
    table.index = cursor_items(&cursor, header->function_count + 1, sizeof *table.index);
    table.count = table.index ? header->function_count : 0;
    return table;
}

static struct cursor section_bytes(const struct elf_file *file, const char *name)
{
    GElf_Shdr header;
    size_t available = 0;
    if (!elf_file_section(file, name, &header))
        return (struct cursor){};
    const uint8_t *bytes = elf_file_bytes_at(file, header.sh_addr, &available);
    return cursor_over(bytes, MIN(available, header.sh_size));
}

struct go_table go_table_of(const struct elf_file *file)
{
    struct go_table table = {};
    if (!elf_file_section(file, ".go.buildinfo", nullptr))
        return table;
    /* A system linker merges the table of a position-independent program into other data. */
    static const char *const homes[] = {".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"};
    for (size_t i = 0; i < LENGTH_OF(homes) && !table.count; i++)
        for (struct cursor rest = section_bytes(file, homes[i]); cursor_left(&rest) && !table.count;
             cursor_bytes(&rest, POINTER_BYTES))
            table = read_table(rest);
    if (!table.text_address) /* left to a relocation */
        table.count = 0;
    return table;
}

bool go_table_function_at(const struct go_table *table, size_t index, struct go_function *function)
{
    const struct go_index_item *item = &table->index[index];
    struct cursor fields = from_offset(table->functions, item->function);
    cursor_u32(&fields);
    struct cursor names = from_offset(table->names, cursor_u32(&fields));
    const char *name = cursor_bytes(&names, 1);
    cursor_u64(&fields);
    uint32_t frame_sizes = cursor_u32(&fields);
    cursor_bytes(&fields, table->has_start_lines ? 21 : 17);
    uint8_t flags = cursor_uint(&fields, 1);
    *function = (struct go_function){
        .name = name,
        .range = {table->text_address + item->start, item[1].start - item->start},
        .frame_sizes = from_offset(table->values, frame_sizes),
        .instruction_unit = table->instruction_unit,
        .is_top_frame = flags & FLAG_TOP_FRAME,
        .switches_stack = flags & FLAG_WRITES_SP};
    return !fields.failed && name && frame_sizes && item[1].start > item->start;
}

bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function)
{
    uint64_t offset = address - table->text_address;
    size_t next = PARTITION_POINT(table->count, at, table->index[at].start <= offset);
    return next && go_table_function_at(table, next - 1, function) &&
           address_range_covers(function->range, address);
}

/* The table has pairs: a zigzag change of the size, and the length of code that it holds for. */
bool go_function_frame_size(const struct go_function *function, uint64_t address, int32_t *size)
{
    struct cursor changes = function->frame_sizes;
    uint64_t value = -1, end = function->range.start;
    for (size_t done = 0; end <= address; done++) {
        uint64_t change = cursor_varint(&changes);
        if (!change || done == MAX_FRAME_SIZE_CHANGES)
            return false;
        value += change >> 1 ^ -(change & 1);
        end += cursor_varint(&changes) * function->instruction_unit;
    }
    *size = (int32_t)value;
    return value < 1 << 30;
}
