/* Finds the entry of .eh_frame or .debug_frame that covers an address. Damaged ones are absent. */
#pragma once

#include "common/cursor.h"
#include "common/elf/elf_file.h"

struct address_range {
    uint64_t start, size;
};

static inline bool address_range_covers(struct address_range range, uint64_t address)
{
    return address - range.start < range.size;
}

enum cfi_kind {
    CFI_EH_FRAME,
    CFI_DEBUG_FRAME,
    CFI_KINDS,
};

/* What entries have in common: a CIE. */
struct cfi_common {
    struct cursor program;
    uint64_t code_factor, data_factor, return_column;
    uint8_t address_encoding;
    bool has_augmentation, is_signal_frame;
};

/* One function, or a part of one: an FDE. */
struct cfi_entry {
    struct address_range range;
    struct cursor program;
    struct cfi_common common;
};

struct cfi_entries;

/* The file must outlive the result, which is empty where there is no such section. */
struct cfi_entries *cfi_entries_create(const struct elf_file *file, enum cfi_kind kind);
void cfi_entries_destroy(struct cfi_entries *entries);

bool cfi_entries_find(struct cfi_entries *entries, uint64_t address, struct cfi_entry *entry);
/* The start of the first entry that begins above the address, or UINT64_MAX. */
uint64_t cfi_entries_next_start(const struct cfi_entries *entries, uint64_t address);
size_t cfi_entries_count(const struct cfi_entries *entries);
bool cfi_entries_at(struct cfi_entries *entries, size_t index, struct cfi_entry *entry);

/* Signed LEB128, in two's complement. */
static inline uint64_t cfi_signed_varint(struct cursor *cursor)
{
    const uint8_t *start = cursor->at;
    uint64_t value = cursor_varint(cursor);
    size_t bits = 7 * (size_t)(cursor->at - start);
    return bits && bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits : value;
}

/* A signed number of 1 to 8 bytes, in two's complement. */
static inline uint64_t cfi_signed(struct cursor *cursor, size_t size)
{
    uint64_t sign = UINT64_C(1) << (8 * size - 1);
    return (cursor_uint(cursor, size) ^ sign) - sign;
}
