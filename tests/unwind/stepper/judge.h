/* Knows a stepped thread's true stack from its calls, returns and signals, and tallies ours. */
#pragma once

#include "record/unwind/cpu/cpu.h"
#include "tests/unwind/stepper/space.h"

enum {
    MAX_FRAMES = 1024,
    MAX_SNAPSHOT_BYTES = 65528,
};

/* A frame is over when the thread is at this pc with this stack pointer. */
struct true_frame {
    uint64_t pc, sp;
    uint64_t shown;
};

struct thread {
    pid_t tid;
    bool has_begun, enters_handler;
    struct registers last;
    uint64_t last_top_word;
    size_t depth;
    struct true_frame frames[MAX_FRAMES];
};

struct judge {
    const struct cpu *cpu;
    struct stepped_space space;
    struct unwinder *unwinder;
    size_t snapshot_size;
    bool hides_registers;
    bool has_missed_calls; /* so only the frames made since stepping began can be judged */
    size_t whole, truncated, wrong, joined;
};

/* Call it at every instruction. It prints the first stacks that are not whole. */
void judge_step(struct judge *judge, struct thread *thread, struct registers now);
