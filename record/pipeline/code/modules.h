/* The files that the target has mapped. Each is opened on arrival, and shared by all processes. */
#pragma once

#include "common/background.h"
#include "common/elf/symbols/elf_symbols.h"
#include "record/kernel/decode.h"
#include "record/output/spool.h"
#include "record/unwind/unwind.h"

#include <sys/stat.h>

/* How the name of code that calrec has put into the target begins. */
#define OWN_CODE_PREFIX "/memfd:calrec-"

struct module {
    enum trace_module_kind kind;
    char *path;
    struct elf_file *file;       /* nullptr unless the kind is FILE or VDSO */
    struct unwind_table *unwind; /* likewise */
    uint64_t salt;               /* sets its addresses apart from other modules' in a cache */

    bool is_own_code; /* its addresses are file offsets */

    struct file_identity identity;
    struct stat status;
    uint64_t key;
    uint64_t content_hash; /* 0 until it is needed */
    size_t users;
    uint64_t unused_since_ns;
    struct elf_symbols *symbols[2]; /* by enum symbol_kind, read on first use */
    struct trace_id id;
    struct map symbol_numbers; /* in the trace, by kind and place; valid as long as `id` */
};

struct modules {
    uint16_t machine; /* of the recording */
    bool is_live;
    /*
     * For an import: a file is used if its build-id is the recorded one, at its path or in this
     * folder's .build-id tree; or, with none recorded, if it has the recorded inode and has not
     * changed since `recorded_at`.
     */
    const char *build_id_folder;
    struct timespec recorded_at;
    /* For an import from this boot: a JIT's map counts if written since then (from 1970). Or 0. */
    uint64_t jit_maps_since_ns;

    ARRAY(struct module *) all;
    struct map by_key;               /* positions in `all`, from 1 */
    ARRAY(struct module *) unwanted; /* those that `closing` is to destroy */
    struct background closing;
    uint64_t serial;
    uint64_t next_page_check_ns;
    uint64_t other_file_bytes; /* what stayed resident when their pages were last released */
};

/*
 * Held for the caller. nullptr for code that no ELF file backs. A mapping that is not of code gives
 * a module that has only its path.
 */
struct module *modules_acquire(struct modules *modules, const struct task_event *mapping,
                               uint32_t parent_pid);
void module_hold(struct module *module);
void module_release(struct module *module);
/* Closes files that nothing has mapped for a while, so that deleted ones free their space. */
void modules_collect(struct modules *modules, uint64_t now_ns);
/* One look-up can map 2 MiB of a file, which would count as calrec's memory until it is closed. */
void modules_limit_pages(struct modules *modules, uint64_t now_ns);
void modules_deinit(struct modules *modules);
uint64_t modules_new_salt(struct modules *modules);

/* What to take from a run-time address in this mapping to get the trace's address. */
uint64_t module_bias(const struct module *module, const struct task_event *mapping);
/* The trace's symbol for the function or variable that covers one of its addresses. */
uint32_t module_symbol(struct module *module, struct spool *spool, uint16_t machine,
                       enum symbol_kind kind, uint64_t address);
/* The trace's frame for that address. */
uint32_t module_frame(struct module *module, struct spool *spool, uint16_t machine,
                      enum symbol_kind kind, uint64_t address);
