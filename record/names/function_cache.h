/*
 * Keeps the kernel's own functions from one run to the next in the same boot, in the user's cache
 * folder. The file holds offsets and no address, so it does not betray the kernel's place in
 * memory. A cache that cannot be read or written only costs time, so nothing here fails.
 */
#pragma once

#include "common/containers/sorted.h"

struct kernel_functions {
    const struct span *spans; /* in order, counted from _stext; values are offsets in `names` */
    size_t count;
    const char *names; /* its last byte is 0 */
    size_t names_size;
};

struct function_cache;

/* For the kernel whose proc/ is under `root`. nullptr where this user has no cache folder. */
struct function_cache *function_cache_open(const char *root);
void function_cache_close(struct function_cache *cache);

/* Valid until it is closed. A span's value may be damaged, and must be checked. */
bool function_cache_load(struct function_cache *cache, struct kernel_functions *functions);
void function_cache_save(const struct function_cache *cache,
                         const struct kernel_functions *functions);
