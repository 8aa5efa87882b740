#include "analyze/symbols/carried.h"

#include "format/streams/late_names.h"
#include "format/streams/packed.h"

enum {
    MAX_INLINE_DEPTH = 1024
};

void carried_deinit(struct carried *carried)
{
    ARRAY_EACH (module, &carried->modules) {
        overlay_deinit(&module->functions);
        overlay_deinit(&module->statements);
        map_deinit(&module->code);
        map_deinit(&module->producers);
    }
    free(carried->modules.items);
    free(carried->locations.items);
    map_deinit(&carried->location_numbers);
}

struct carried_module *carried_module(struct carried *carried, uint32_t module)
{
    ARRAY_EXTEND(&carried->modules, module + 1);
    return &carried->modules.items[module];
}

static uint64_t location_key(uint32_t frame, uint64_t depth, bool partial)
{
    return map_pair(frame, 2 * depth + partial);
}

/* Each takes the values of one row, in the order of the stream's columns. */
static void take_name(struct carried *carried, const uint64_t *row)
{
    overlay_add(&carried_module(carried, row[LATE_NAME_MODULE])->functions,
                (struct span){row[LATE_NAME_START], MIN(row[LATE_NAME_SIZE], UINT32_MAX),
                              row[LATE_NAME_TEXT]});
}

static void take_line(struct carried *carried, const uint64_t *row)
{
    uint64_t key =
        location_key(row[PACKED_LINE_FRAME], row[PACKED_LINE_DEPTH], row[PACKED_LINE_PARTIAL]);
    *MAP_ITEM(&carried->location_numbers, key, &carried->locations, {}) = (struct source_location){
        row[PACKED_LINE_FUNCTION], row[PACKED_LINE_FILE], row[PACKED_LINE_NUMBER]};
}

static void take_statement(struct carried *carried, const uint64_t *row)
{
    overlay_add(&carried_module(carried, row[PACKED_STATEMENT_MODULE])->statements,
                (struct span){row[PACKED_STATEMENT_START],
                              MIN(row[PACKED_STATEMENT_SIZE], UINT32_MAX),
                              carried->locations.count});
    ARRAY_PUSH(&carried->locations, {0, row[PACKED_STATEMENT_FILE], row[PACKED_STATEMENT_LINE]});
}

static void take_code(struct carried *carried, const uint64_t *row)
{
    if (row[PACKED_CODE_BYTES])
        map_put(&carried_module(carried, row[PACKED_CODE_MODULE])->code, row[PACKED_CODE_START],
                row[PACKED_CODE_BYTES]);
}

static void take_producer(struct carried *carried, const uint64_t *row)
{
    if (row[PACKED_PRODUCER_TEXT])
        map_put(&carried_module(carried, row[PACKED_PRODUCER_MODULE])->producers,
                row[PACKED_PRODUCER_START], row[PACKED_PRODUCER_TEXT]);
}

void carried_take_batch(struct carried *carried, const struct trace_tables *tables,
                        const struct trace_batch *batch)
{
    void (*take)(struct carried *, const uint64_t *) =
        trace_batch_is(tables, batch, TRACE_LATE_NAMES)          ? take_name
        : trace_batch_is(tables, batch, TRACE_PACKED_LINES)      ? take_line
        : trace_batch_is(tables, batch, TRACE_PACKED_STATEMENTS) ? take_statement
        : trace_batch_is(tables, batch, TRACE_PACKED_PRODUCERS)  ? take_producer
        : trace_batch_is(tables, batch, TRACE_PACKED_CODE)       ? take_code
                                                                 : nullptr;
    uint64_t values[TRACE_MAX_COLUMNS] = {};
    for (size_t row = 0; take && row < batch->rows; row++) {
        for (size_t i = 0; i < batch->schema.count; i++)
            values[i] = batch->columns[i][row];
        take(carried, values);
    }
}

bool carried_locations(const struct carried *carried, uint32_t frame, bool partial,
                       source_locations *chain)
{
    size_t first = chain->count;
    for (uint32_t depth = 0, number;
         depth < MAX_INLINE_DEPTH &&
         (number = map_get(&carried->location_numbers, location_key(frame, depth, partial)));
         depth++) {
        ARRAY_PUSH(chain, carried->locations.items[number - 1]);
        if (!ARRAY_LAST(chain).function)
            return true;
    }
    chain->count = first;
    return false;
}
