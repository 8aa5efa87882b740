/* A process's anonymous code, named by the /tmp/perf-PID.map that its JIT may write. */
#pragma once

#include "record/pipeline/code/modules.h"

struct jit_code;

/* `serial` is the process's; `tid` is any of its threads. */
struct jit_code *jit_code_create(struct modules *modules, uint64_t serial, uint32_t pid,
                                 uint32_t tid, uint64_t start_ns);
void jit_code_destroy(struct jit_code *jit);

/* As a module's salt, for a sample of that time. It changes when names may have changed. */
uint64_t jit_code_salt(struct jit_code *jit, struct modules *modules, uint64_t time_ns);
uint32_t jit_code_frame(struct jit_code *jit, struct spool *spool, uint16_t machine,
                        uint64_t address, uint64_t time_ns);
/* Writes the names that have appeared for frames that were written without one. */
void jit_code_name_late(struct jit_code *jit, struct spool *spool, uint16_t machine);
