#include "analyze/symbols/dwarf/line_table.h"

#include "common/elf/cfi_entries.h"
#include "common/text/text.h"

#include <dwarf.h>

struct line_header {
    const struct dwarf_sections *sections;
    size_t offset_size;
    unsigned version, instruction_size, line_range, opcode_base;
    int line_base;
    const uint8_t *operand_counts; /* of the standard opcodes, from 1 */
};

struct field {
    uint64_t number;
    const char *text;
    const uint8_t *digest;
};

static struct field read_field(struct cursor *cursor, uint64_t form,
                               const struct line_header *header)
{
    switch (form) {
    case DW_FORM_string:
        return (struct field){.text = cursor_text(cursor)};
    case DW_FORM_strp:
    case DW_FORM_line_strp: {
        struct cursor strings =
            header->sections->of[form == DW_FORM_strp ? SECTION_STR : SECTION_LINE_STR];
        uint64_t offset = cursor_uint(cursor, header->offset_size);
        if (offset < cursor_left(&strings))
            return (struct field){.text = (const char *)strings.at + offset};
        break;
    }
    case DW_FORM_udata:
        return (struct field){cursor_varint(cursor)};
    case DW_FORM_data1:
        return (struct field){cursor_uint(cursor, 1)};
    case DW_FORM_data2:
        return (struct field){cursor_uint(cursor, 2)};
    case DW_FORM_data4:
        return (struct field){cursor_u32(cursor)};
    case DW_FORM_data8:
        return (struct field){cursor_u64(cursor)};
    case DW_FORM_data16:
        return (struct field){.digest = cursor_bytes(cursor, MD5_BYTES)};
    case DW_FORM_block:
        cursor_bytes(cursor, cursor_varint(cursor));
        return (struct field){};
    default:
        break;
    }
    cursor_fail(cursor);
    return (struct field){};
}

/* DWARF 5 lists folders and files alike: what fields an entry has, then the entries. */
static void read_described_entries(struct cursor *cursor, const struct line_header *header,
                                   line_files *entries)
{
    struct {
        uint64_t content, form;
    } fields[UINT8_MAX];
    size_t field_count = cursor_uint(cursor, 1);
    for (size_t i = 0; i < field_count; i++) {
        fields[i].content = cursor_varint(cursor);
        fields[i].form = cursor_varint(cursor);
    }
    for (uint64_t left = cursor_varint(cursor); left && field_count && !cursor->failed; left--) {
        struct line_file entry = {""};
        for (size_t i = 0; i < field_count; i++) {
            struct field field = read_field(cursor, fields[i].form, header);
            if (fields[i].content == DW_LNCT_path && field.text)
                entry.name = field.text;
            else if (fields[i].content == DW_LNCT_directory_index)
                entry.folder = field.number;
            else if (fields[i].content == DW_LNCT_MD5)
                entry.md5 = field.digest;
        }
        ARRAY_PUSH(entries, entry);
    }
}

/* Before DWARF 5, both lists count from 1 and end in an empty name. */
static void read_plain_entries(struct cursor *cursor, struct line_table *table,
                               const char *build_folder)
{
    ARRAY_PUSH(&table->folders, {build_folder ? build_folder : ""});
    for (const char *name; *(name = cursor_text(cursor));)
        ARRAY_PUSH(&table->folders, {name});
    ARRAY_PUSH(&table->files, {""});
    for (const char *name; *(name = cursor_text(cursor));) {
        ARRAY_PUSH(&table->files, {name, cursor_varint(cursor)});
        cursor_varint(cursor); /* its time and size, which no compiler fills in */
        cursor_varint(cursor);
    }
}

/* Leaves `unit` at the program. */
static bool read_header(struct cursor *unit, struct line_header *header, struct line_table *table,
                        const char *build_folder)
{
    header->version = cursor_uint(unit, 2);
    if (header->version >= 5)
        cursor_uint(unit, 2); /* the sizes of an address and a segment */
    struct cursor fields = cursor_slice(unit, cursor_uint(unit, header->offset_size));
    header->instruction_size = cursor_uint(&fields, 1);
    cursor_uint(&fields, header->version >= 4 ? 2 : 1); /* VLIW operations, and is_stmt */
    header->line_base = (int)cfi_signed(&fields, 1);
    header->line_range = cursor_uint(&fields, 1);
    header->opcode_base = cursor_uint(&fields, 1);
    header->operand_counts = cursor_bytes(&fields, header->opcode_base - UINT64_C(1));
    if (header->version >= 5) {
        read_described_entries(&fields, header, &table->folders);
        read_described_entries(&fields, header, &table->files);
    } else {
        read_plain_entries(&fields, table, build_folder);
    }
    return !fields.failed && header->version >= 2 && header->version <= 5 && header->line_range;
}

/* Of rows at one address, the last describes the instruction. */
static inline void add_row(struct line_table *table, struct line_row row)
{
    if (table->rows.count > ARRAY_LAST(&table->first_rows) &&
        ARRAY_LAST(&table->rows).address == row.address)
        ARRAY_LAST(&table->rows) = row;
    else
        ARRAY_PUSH(&table->rows, row);
}

static void end_sequence(struct line_table *table, uint64_t end, uint64_t lowest_address)
{
    uint32_t first = ARRAY_LAST(&table->first_rows);
    uint64_t start = first < table->rows.count ? table->rows.items[first].address : end;
    if (start < lowest_address || start >= end || end - start > UINT32_MAX) {
        table->rows.count = first;
        return;
    }
    ARRAY_PUSH(&table->sequences, {start, end - start, table->sequences.count});
    ARRAY_PUSH(&table->first_rows, table->rows.count);
}

static void run_standard_opcode(struct cursor *program, unsigned opcode,
                                const struct line_header *header, struct line_row *row)
{
    switch (opcode) {
    case DW_LNS_advance_pc:
        row->address += cursor_varint(program) * header->instruction_size;
        break;
    case DW_LNS_advance_line:
        row->line += (uint32_t)cfi_signed_varint(program);
        break;
    case DW_LNS_set_file:
        row->file = cursor_varint(program);
        break;
    case DW_LNS_const_add_pc:
        row->address +=
            (UINT8_MAX - header->opcode_base) / header->line_range * header->instruction_size;
        break;
    case DW_LNS_fixed_advance_pc:
        row->address += cursor_uint(program, 2);
        break;
    default:
        for (unsigned left = header->operand_counts[opcode - 1]; left; left--)
            cursor_varint(program);
    }
}

static void run_program(struct cursor *program, const struct line_header *header,
                        struct line_table *table, uint64_t lowest_address)
{
    const struct line_row first_row = {0, 1, 1};
    struct line_row row = first_row;
    ARRAY_PUSH(&table->first_rows, 0);
    while (cursor_left(program)) {
        unsigned opcode = *program->at++;
        if (opcode >= header->opcode_base) {
            opcode -= header->opcode_base;
            row.address += opcode / header->line_range * header->instruction_size;
            row.line += header->line_base + opcode % header->line_range;
            add_row(table, row);
        } else if (opcode == DW_LNS_copy) {
            add_row(table, row);
        } else if (opcode) {
            run_standard_opcode(program, opcode, header, &row);
        } else {
            struct cursor extended = cursor_slice(program, cursor_varint(program));
            opcode = cursor_uint(&extended, 1);
            if (opcode == DW_LNE_set_address)
                row.address = cursor_uint(&extended, MIN(cursor_left(&extended), 8));
            if (opcode == DW_LNE_end_sequence) {
                end_sequence(table, row.address, lowest_address);
                row = first_row;
            }
        }
    }
}

bool line_table_read(struct line_table *table, const struct dwarf_sections *sections,
                     uint64_t offset, const char *build_folder, uint64_t lowest_address)
{
    *table = (struct line_table){};
    struct cursor section = sections->of[SECTION_LINE];
    cursor_bytes(&section, offset);
    uint64_t size = cursor_u32(&section);
    struct line_header header = {sections, size == UINT32_MAX ? 8 : 4};
    struct cursor unit = cursor_slice(&section, size == UINT32_MAX ? cursor_u64(&section) : size);
    if (read_header(&unit, &header, table, build_folder)) {
        run_program(&unit, &header, table, lowest_address);
        spans_sort(table->sequences.items, table->sequences.count);
        if (!unit.failed && ARRAY_LAST(&table->first_rows) == table->rows.count)
            return true;
    }
    line_table_deinit(table);
    return false;
}

void line_table_deinit(struct line_table *table)
{
    free(table->folders.items);
    free(table->files.items);
    free(table->rows.items);
    free(table->sequences.items);
    free(table->first_rows.items);
    *table = (struct line_table){};
}

const struct line_row *line_table_find(const struct line_table *table, uint64_t address)
{
    const struct span *sequence =
        spans_find(table->sequences.items, table->sequences.count, address);
    if (!sequence)
        return nullptr;
    const uint32_t *first = &table->first_rows.items[sequence->value];
    const struct line_row *rows = table->rows.items + *first;
    size_t below = PARTITION_POINT(first[1] - first[0], at, rows[at].address <= address);
    return below ? &rows[below - 1] : nullptr;
}

/* Takes over `path`. */
static char *under(const char *folder, char *path)
{
    if (*path == '/' || !*folder)
        return path;
    AUTO_FREE char *relative = path;
    return text_format("%s/%s", folder, relative + (text_starts_with(relative, "./") ? 2 : 0));
}

char *line_table_path(const struct line_table *table, const struct line_file *file)
{
    char *path = text_copy(file->name);
    if (file->folder && file->folder < table->folders.count)
        path = under(table->folders.items[file->folder].name, path);
    return table->folders.count ? under(table->folders.items[0].name, path) : path;
}
