/*
 * What a page holds: a JSON description, and columns of numbers that it refers to. Both are written
 * deflated and in base64, so no name ever stands in the markup. script/data/payload.js reads them,
 * and its types say what the description has.
 */
#pragma once

#include "common/containers/array.h"

#include <jansson.h>

struct page {
    json_t *description;
    byte_array numbers;
};

void page_init(struct page *page);
void page_deinit(struct page *page);
/* Both take the value over. */
void page_set(struct page *page, const char *key, json_t *value);
void page_append(struct page *page, const char *key, json_t *value);
/* Gives what the description needs to refer to the column. The values stay below 2^53. */
json_t *page_add_column(struct page *page, const u64_array *values);
void page_write(const struct page *page, FILE *out);

/* For a column whose values are near their neighbours: small changes of either sign stay small. */
static inline uint64_t page_change(uint64_t from, uint64_t to)
{
    return to >= from ? 2 * (to - from) : 2 * (from - to) - 1;
}
