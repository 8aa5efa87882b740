#include "common/containers/array.h"

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    *capacity = MAX(wanted, *capacity + *capacity / 2 + 8);
    return memory_resize(items, *capacity, item_size);
}
