/* The coding of a column of values, by type. */
#include "format/layout.h"

enum {
    MAX_VARINT_BYTES = 10,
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

void column_decode(struct cursor *in, int type, uint64_t *values, size_t count)
{
    struct cursor local = *in; /* stays in registers */
    for (size_t i = 0; i < count; i++)
        values[i] = cursor_varint(&local);
    *in = local;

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
}
