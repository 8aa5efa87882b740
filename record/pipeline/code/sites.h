/*
 * The cache that makes unwinding cheap: for each address of each module, its unwind rule and its
 * frame in the trace, found with one look-up. Processes that map the same file share its entries.
 */
#pragma once

#include "record/pipeline/tasks.h"

/* One cache line. */
struct site_entry {
    struct code_site site;
    uint64_t salt;
    uint32_t next; /* the position of the site that was asked for after it, the last time */
};

struct sites {
    struct spool *spool;
    struct modules *modules;

    /* Optional: an import's own way to name a kernel address. */
    uint32_t (*kernel_frame)(void *context, struct trace_tables *tables, uint64_t address);
    void *kernel_context;
    /*
     * Optional: explains an offset in a mapping of OWN_CODE_PREFIX. It may give a run-time address
     * that the code stands for, and says whether time spent there is calrec's own overhead.
     */
    bool (*own_code)(void *context, const char *name, uint64_t offset, uint64_t *stands_for);
    void *own_code_context;

    ARRAY(struct site_entry) all; /* [0] is no site */
    struct map by_key;            /* positions in `all` */
    uint32_t last;                /* the position last asked for */
    uint32_t generation;
    struct kernel_names *kernel_names;
};

/* One thread at one moment. */
struct site_view {
    struct sites *sites;
    struct thread *thread;
    uint64_t time_ns;

    /* The mapping of the last look-up: a caller is mostly in the same one. */
    uint64_t start, size, bias, salt;
    struct module *module;
};

/* Sites found through it stay in place for as many look-ups as one stack can need. */
struct site_view sites_view(struct sites *sites, struct thread *thread, uint64_t time_ns);
/* The unwinder's find_site: `context` is a view. */
struct code_site *sites_find(void *context, uint64_t address);
/* Any user address; one in no mapping is in the module "[unknown]". */
uint32_t sites_user_frame(struct site_view *view, uint64_t address);
uint32_t sites_kernel_frame(struct site_view *view, uint64_t address);
/* Reads now what the first kernel frame would. */
void sites_read_kernel_names(struct sites *sites);
bool sites_is_overhead(struct site_view *view, uint64_t address);
size_t sites_memory(const struct sites *sites);
void sites_deinit(struct sites *sites);
