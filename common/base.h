/* Attributes and small macros that every file uses. */
#pragma once

#include <stdckdint.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h> /* MIN, MAX */

#define PRINTF_LIKE(format_at) [[gnu::format(printf, format_at, (format_at) + 1)]]
/* Calls release(&variable) when the variable leaves its scope. */
#define AUTO(release) [[gnu::cleanup(release)]]

#define LENGTH_OF(array) (sizeof(array) / sizeof((array)[0]))
/* -1, 0 or 1, for sorting. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

constexpr uint64_t KIB = 1024;
constexpr uint64_t MIB = 1024 * KIB;
constexpr uint64_t NS_PER_US = 1000;
constexpr uint64_t NS_PER_MS = 1000000;
constexpr uint64_t NS_PER_SECOND = 1000000000;

/* A difference that stops at 0 instead of wrapping. */
static inline uint64_t minus_or_zero(uint64_t amount, uint64_t taken)
{
    return amount - MIN(amount, taken);
}
