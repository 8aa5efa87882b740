/*
 * The things that a trace stores once and refers to by number. The writer and the reader work on
 * the same structure: adding an entry that is already there gives its old number, so reading many
 * traces into one set of tables merges them.
 *
 * Number 0 of every table is a zeroed entry that means "none". Entries never change, and refer
 * only to entries added before them. Fields marked "string" are numbers in `strings`.
 */
#pragma once

#include "common/containers/string_pool.h"

enum {
    TRACE_MAX_STACK_DEPTH = 16384,
    TRACE_MAX_STRING_BYTES = 1 << 20, /* longer strings are cut when added */
};

/* One execution of calrec. A merged trace has several. */
struct trace_run {
    uint64_t id; /* random */
};

enum trace_module_kind {
    TRACE_MODULE_FILE,      /* addresses are link-time addresses */
    TRACE_MODULE_UNREAD,    /* a file that calrec could not read: addresses are file offsets */
    TRACE_MODULE_VDSO,      /* link-time addresses */
    TRACE_MODULE_KERNEL,    /* the kernel, a kernel module or BPF: offsets from its base */
    TRACE_MODULE_ANONYMOUS, /* JIT code, or no known mapping: run-time addresses */
    TRACE_MODULE_TRUNCATED, /* the root of an unfinished stack: an enum trace_truncation */
    TRACE_MODULE_KINDS,
};

struct trace_module {
    uint64_t content_hash; /* elf_file_content_hash, where there is no build-id */
    uint32_t kind;
    uint32_t path;     /* string; in brackets where there is no file, as in "[kernel]" */
    uint32_t build_id; /* string, in lower-case hexadecimal */
    uint32_t machine;  /* ELF's e_machine */
};

/* A function or a variable. With no bounds known, start and size are 0. */
struct trace_symbol {
    uint64_t start, size;
    uint32_t module;
    uint32_t name; /* string, as the linker has it; 0 if there is none */
};

/* An address inside an instruction or a variable. For a caller: the return address minus 1. */
struct trace_frame {
    uint64_t offset; /* from the symbol's start */
    uint32_t symbol;
    uint32_t zero; /* entries are compared as bytes, so they have no padding */
};

/* A stack is its leaf frame on top of a shorter stack. Stack 0 is empty. */
struct trace_stack {
    uint32_t caller; /* stack */
    uint32_t frame;
};

enum trace_origin {
    TRACE_ORIGIN_LAUNCH,
    TRACE_ORIGIN_ATTACH,
    TRACE_ORIGIN_FORK,
    TRACE_ORIGIN_EXEC,
    TRACE_ORIGINS,
};

/* One program in one process: an exec starts another entry, whose parent is the one before. */
struct trace_process {
    uint64_t serial;        /* from 1; identifies it within its run */
    uint64_t parent_serial; /* 0 if unknown */
    uint64_t start_ns;
    uint32_t run;
    uint32_t pid;
    uint32_t parent_pid;
    uint32_t origin;
    uint32_t name; /* string: the program's base name */
    uint32_t path; /* string; 0 if unknown */
};

/* A thread under one name. Entries with one process and serial are one thread, renamed. */
struct trace_thread {
    uint64_t serial;
    uint64_t start_ns;
    uint32_t process;
    uint32_t tid;
    uint32_t name; /* string */
    uint32_t zero;
};

/* A series of rows with the same columns: see format/streams.h. */
struct trace_stream {
    uint64_t period; /* of samples, in `unit`; 0 where the kernel steers it to a frequency */
    uint32_t run;
    uint32_t name;        /* string */
    uint32_t columns;     /* string: "name:type name:type ..." */
    uint32_t measurement; /* string; set for streams of samples, and only for those */
    uint32_t event;       /* string: what was sampled */
    uint32_t unit;        /* string: of a sample's weight, TRACE_UNIT_* */
};

enum trace_table {
    TRACE_STRINGS,
    TRACE_RUNS,
    TRACE_MODULES,
    TRACE_SYMBOLS,
    TRACE_FRAMES,
    TRACE_STACKS,
    TRACE_PROCESSES,
    TRACE_THREADS,
    TRACE_STREAMS,
    TRACE_TABLE_COUNT,
};

struct trace_tables {
    struct string_pool strings;
    ARRAY(struct trace_run) runs;
    ARRAY(struct trace_module) modules;
    ARRAY(struct trace_symbol) symbols;
    ARRAY(struct trace_frame) frames;
    ARRAY(struct trace_stack) stacks;
    ARRAY(struct trace_process) processes;
    ARRAY(struct trace_thread) threads;
    ARRAY(struct trace_stream) streams;

    struct map index[TRACE_TABLE_COUNT];
    size_t indexed_stacks; /* a single trace is read without the cost of an index */
};

void trace_tables_init(struct trace_tables *tables);
void trace_tables_deinit(struct trace_tables *tables);
/* With entry 0. */
size_t trace_table_count(const struct trace_tables *tables, enum trace_table table);
size_t trace_tables_memory(const struct trace_tables *tables);

uint32_t trace_add_string(struct trace_tables *tables, const char *text);
uint32_t trace_add_bytes(struct trace_tables *tables, const void *bytes, size_t size);
uint32_t trace_add_run(struct trace_tables *tables, struct trace_run run);
uint32_t trace_add_module(struct trace_tables *tables, struct trace_module module);
uint32_t trace_add_symbol(struct trace_tables *tables, struct trace_symbol symbol);
uint32_t trace_add_frame(struct trace_tables *tables, uint32_t symbol, uint64_t address);
/* For a caller that remembers its frames: no look-up. A reader folds any repeats. */
uint32_t trace_append_frame(struct trace_tables *tables, uint32_t symbol, uint64_t address);
uint32_t trace_add_stack(struct trace_tables *tables, uint32_t caller, uint32_t frame);
uint32_t trace_add_process(struct trace_tables *tables, struct trace_process process);
uint32_t trace_add_thread(struct trace_tables *tables, struct trace_thread thread);
uint32_t trace_add_stream(struct trace_tables *tables, struct trace_stream stream);

static inline const char *trace_string(const struct trace_tables *tables, uint32_t string)
{
    return string_pool_text(&tables->strings, string);
}

static inline const struct trace_symbol *trace_frame_symbol(const struct trace_tables *tables,
                                                            uint32_t frame)
{
    return &tables->symbols.items[tables->frames.items[frame].symbol];
}

static inline const struct trace_module *trace_frame_module(const struct trace_tables *tables,
                                                            uint32_t frame)
{
    return &tables->modules.items[trace_frame_symbol(tables, frame)->module];
}

static inline uint64_t trace_frame_address(const struct trace_tables *tables, uint32_t frame)
{
    return trace_frame_symbol(tables, frame)->start + tables->frames.items[frame].offset;
}

/* Why a stack does not reach its root. The values are part of the format. */
enum trace_truncation {
    TRACE_STACK_WHOLE,
    TRACE_TRUNCATED_SNAPSHOT_END,
    TRACE_TRUNCATED_NO_RULE,
    TRACE_TRUNCATED_UNMAPPED,
    TRACE_TRUNCATED_BAD_FRAME,
    TRACE_TRUNCATED_NO_REGISTER,
    TRACE_TRUNCATED_UNREAD_MODULE,
    TRACE_TRUNCATED_NO_SNAPSHOT,
    TRACE_TRUNCATED_TOO_DEEP,
    TRACE_TRUNCATED_ABSENT_PAGE,
    TRACE_TRUNCATED_OTHER_CPU,
    TRACE_TRUNCATIONS,
};

/* The frame that stands at the root of a stack which was cut short. */
uint32_t trace_add_truncation(struct trace_tables *tables, enum trace_truncation reason);
/* TRACE_STACK_WHOLE for any other frame; TRACE_TRUNCATIONS for a later release's reason. */
enum trace_truncation trace_frame_truncation(const struct trace_tables *tables, uint32_t frame);
const char *trace_truncation_text(enum trace_truncation reason);
