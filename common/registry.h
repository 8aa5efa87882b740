/*
 * Lists that the linker gathers, so that a report or a collector registers itself with one line in
 * its own file. The order of a list is not defined.
 */
#pragma once

#define REGISTER(list, object)                                                                     \
    static const typeof(object) *const registered_##object                                         \
        [[gnu::used, gnu::section("registry_" #list)]] = &(object)

/* Once in the file that walks the list. */
#define REGISTRY_DECLARE(list, type)                                                               \
    [[gnu::weak]] extern const type *const __start_registry_##list[];                              \
    [[gnu::weak]] extern const type *const __stop_registry_##list[]

/* `*entry` points at each registered object in turn. */
#define REGISTRY_EACH(entry, list)                                                                 \
    for (auto entry = &__start_registry_##list[0]; entry != __stop_registry_##list; entry++)
