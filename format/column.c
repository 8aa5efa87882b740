/* The coding of a column of values, by type. */
#include "format/layout.h"

enum {
    MAX_VARINT_BYTES = 10,
    BLOCK_BYTES = 64,
    /* New entries are used at about the time they are added, so they lie near the highest. */
    NEAR_HIGHEST = 31,
};

static uint64_t zigzag(uint64_t difference)
{
    return difference << 1 ^ -(difference >> 63);
}

static uint64_t unzigzag(uint64_t code)
{
    return code >> 1 ^ -(code & 1);
}

static uint8_t *put_varint(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

void column_put_varint(byte_array *out, uint64_t value)
{
    column_encode(out, TRACE_TYPE_NUMBER, &value, 1, 1);
}

void column_encode(byte_array *out, int type, const uint64_t *values, size_t count, size_t stride)
{
    ARRAY_RESERVE(out, out->count + count * MAX_VARINT_BYTES);
    uint8_t *at = out->items + out->count;
    uint64_t base = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = values[i * stride], code = value;
        if (type == TRACE_TYPE_TIME)
            value /= NS_PER_US;
        if (type == TRACE_TYPE_TIME || type == TRACE_TYPE_DELTA) {
            code = zigzag(value - base);
            base = value;
        } else if (type != TRACE_TYPE_NUMBER) {
            code = value + NEAR_HIGHEST >= base ? zigzag(value - base) << 1 | 1 : value << 1;
            base = MAX(base, value);
        }
        at = put_varint(at, code);
    }
    out->count = at - out->items;
}

static const uint64_t TOP_BITS = 0x8080808080808080;

static uint64_t word_at(const uint8_t *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* A bit for each byte of the block that ends a varint. */
static uint64_t varint_ends(const uint8_t *block)
{
    uint64_t ends = 0;
    for (int i = 0; i < BLOCK_BYTES; i += 8)
        ends |= (~word_at(block + i) & TOP_BITS) * 0x0002040810204081 >> 56 << i;
    return ends;
}

/*
 * The sizes of a column's varints are too random to branch on, so a block's are found all at once.
 * Stops at one of more than 4 bytes. Gives the count of values.
 */
static size_t decode_block(struct cursor *in, uint64_t *values)
{
    const uint8_t *block = in->at;
    uint64_t ends = varint_ends(block);
    size_t count = 0, start = 0;
    if (ends == UINT64_MAX) {
        for (; count < BLOCK_BYTES; count++)
            values[count] = block[count];
        in->at += BLOCK_BYTES;
        return count;
    }
    for (; ends; ends &= ends - 1) {
        size_t end = __builtin_ctzll(ends) + 1;
        if (end - start > 4)
            break;
        uint32_t word = word_at(block + start);
        word &= (1ULL << 8 * (end - start)) - 1;
        word = (word & 0x007f007f) | (word & 0x7f007f00) >> 1;
        values[count++] = (word & 0xffff) | word >> 16 << 14;
        start = end;
    }
    in->at += start;
    return count;
}

static void decode_varints(struct cursor *in, uint64_t *values, size_t count)
{
    struct cursor local = *in; /* stays in registers */
    for (size_t i = 0; i < count;) {
        if (count - i > BLOCK_BYTES && cursor_left(&local) >= BLOCK_BYTES + sizeof(uint64_t))
            i += decode_block(&local, values + i);
        values[i++] = cursor_varint(&local);
    }
    *in = local;
}

uint64_t column_decode(struct cursor *in, int type, uint64_t *values, size_t count)
{
    decode_varints(in, values, count);
    uint64_t base = 0;
    if (type == TRACE_TYPE_TIME || type == TRACE_TYPE_DELTA) {
        uint64_t scale = type == TRACE_TYPE_TIME ? NS_PER_US : 1;
        for (size_t i = 0; i < count; i++) {
            base += unzigzag(values[i]);
            values[i] = base * scale;
        }
    } else if (type != TRACE_TYPE_NUMBER) {
        for (size_t i = 0; i < count; i++) {
            values[i] = values[i] & 1 ? base + unzigzag(values[i] >> 1) : values[i] >> 1;
            base = MAX(base, values[i]);
        }
    }
    return base;
}
