/* Samples summed by the data that they touched: by variable or region, and by line or page. */
#pragma once

#include "analyze/reports/view.h"

enum {
    DATA_LINE_BITS = 6,
    DATA_PAGE_BITS = 12,
};

struct data_block {
    uint64_t address, object;
    uint32_t pid;
};

struct data_objects {
    unsigned block_bits; /* the size of a line or a page */
    struct sums objects, blocks;
    ARRAY(struct data_block) block_places; /* by row of `blocks` */
};

/* The columns of one batch; all nullptr if it has no data addresses. */
struct data_columns {
    const uint64_t *address, *variable, *region, *thread;
};

struct data_columns data_columns_of(const struct trace_batch *batch);
/* `values` are the sums of one sample of `series`. */
void data_objects_add(struct data_objects *data, const struct series *series,
                      struct data_columns columns, size_t row, const uint64_t *values);
/* "data", and the blocks under the given key. Nothing if no sample had an address. */
void data_objects_add_tables(const struct data_objects *data, const struct view *view,
                             const char *block_key, const char *block_title);
void data_objects_deinit(struct data_objects *data);
