/* The little of a C library that the agent needs. Compilers emit calls to the first four. */
#include "record/exact/agent/agent.h"

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
void *memcpy(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((volatile char *)to)[i] = ((const char *)from)[i];
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((volatile char *)to)[i] = (char)byte;
    return to;
}

int memcmp(const void *a, const void *b, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (((const uint8_t *)a)[i] != ((const uint8_t *)b)[i])
            return ((const uint8_t *)a)[i] - ((const uint8_t *)b)[i];
    return 0;
}

size_t strlen(const char *text)
{
    size_t size = 0;
    while (((const volatile char *)text)[size])
        size++;
    return size;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

const char *text_after(const char *text, const char *prefix)
{
    while (*prefix)
        if (*text++ != *prefix++)
            return nullptr;
    return text;
}

uint64_t text_to_number(const char *text)
{
    uint64_t number = 0;
    for (; *text >= '0' && *text <= '9'; text++)
        number = number * 10 + (*text - '0');
    return number;
}

char *text_put(char *to, const char *text)
{
    size_t size = strlen(text);
    return (char *)memcpy(to, text, size + 1) + size;
}

char *text_put_number(char *to, uint64_t number)
{
    if (number >= 10)
        to = text_put_number(to, number / 10);
    return text_put(to, (char[]){(char)('0' + number % 10), 0});
}
