/*
 * Usage: stepper [-b STEPS] [-l] [-p] [-s BYTES] PROGRAM [ARG...]
 * Single-steps a program, and compares at every instruction the unwound stack with the true one,
 * which it knows from watching calls, returns and signals. Prints the tally as JSON.
 *   -b  for a long program: step its first thread in bursts, and judge the frames made in each
 *   -l  begin at the loader's first instruction, not the program's
 *   -p  give the unwinder only the pc and the stack pointer, as for a blocked thread
 *   -s  cut the snapshot to BYTES, and supply a frame-pointer chain as the kernel does
 * Usage: stepper -d PID
 * Prints the unwound stack of a stopped process, for other tools to judge.
 */
#include "common/text/text.h"
#include "tests/unwind/stepper/judge.h"

#include <err.h>
#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

enum {
    PAUSE_BETWEEN_BURSTS_US = 5000,
};

#if defined(__x86_64__)
#define HOST EM_X86_64
#define BREAKPOINT 0xcc
#define PC(state) (state).rip
#define DWARF_ORDER(s)                                                                             \
    s.rax, s.rdx, s.rcx, s.rbx, s.rsi, s.rdi, s.rbp, s.rsp, s.r8, s.r9, s.r10, s.r11, s.r12,       \
        s.r13, s.r14, s.r15
#else
#define HOST EM_AARCH64
#define BREAKPOINT 0xd4200000
#define PC(state) (state).pc
#endif

struct stepper {
    struct judge judge;
    size_t burst_steps;
    ARRAY(struct thread) threads;
};

void out_of_memory()
{
    abort();
}

static void transfer_state(int request, pid_t tid, struct user_regs_struct *state)
{
    struct iovec buffer = {state, sizeof *state};
    if (ptrace(request, tid, NT_PRSTATUS, &buffer) != 0 && errno != ESRCH)
        err(2, "registers");
}

static struct registers registers_of(pid_t tid)
{
    struct user_regs_struct state = {};
    transfer_state(PTRACE_GETREGSET, tid, &state);
#if defined(__x86_64__)
    return (struct registers){HOST, UINT16_MAX, PC(state), {DWARF_ORDER(state)}};
#else
    struct registers registers;
    registers_from_perf(&registers, HOST, registers_perf_mask(HOST), &state);
    return registers;
#endif
}

[[maybe_unused]] static uint64_t word_at(const struct stepper *stepper, uint64_t address)
{
    uint64_t word = 0;
    stepped_space_read(&stepper->judge.space, address, &word, sizeof word);
    return word;
}

static void check(struct stepper *stepper, struct thread *thread)
{
    struct registers now = registers_of(thread->tid);
    if (now.pc) /* or else the process is ending */
        judge_step(&stepper->judge, thread, now);
}

static struct thread *thread_of(struct stepper *stepper, pid_t tid)
{
    ARRAY_EACH (thread, &stepper->threads)
        if (thread->tid == tid)
            return thread;
    ARRAY_PUSH(&stepper->threads, {tid});
    return &ARRAY_LAST(&stepper->threads);
}

static void run_to_entry(pid_t pid)
{
    AUTO_FREE char *path = text_format("/proc/%d/auxv", pid);
    AUTO_FCLOSE FILE *vector = fopen(path, "r");
    Elf64_auxv_t item = {};
    while (item.a_type != AT_ENTRY)
        if (!vector || fread(&item, sizeof item, 1, vector) != 1)
            errx(2, "no entry point");
    uint64_t entry = item.a_un.a_val, original = ptrace(PTRACE_PEEKTEXT, pid, entry, 0);
    ptrace(PTRACE_POKETEXT, pid, entry, (uint64_t)BREAKPOINT);
    ptrace(PTRACE_CONT, pid, 0, 0);
    waitpid(pid, nullptr, 0);
    ptrace(PTRACE_POKETEXT, pid, entry, original);
    struct user_regs_struct state;
    transfer_state(PTRACE_GETREGSET, pid, &state);
    PC(state) = entry;
    transfer_state(PTRACE_SETREGSET, pid, &state);
}

static pid_t launch(char **arguments, long options)
{
    pid_t pid = fork();
    if (pid == 0) {
        ptrace(PTRACE_TRACEME, 0, 0, 0);
        execve(arguments[0], arguments, (char *[]){nullptr});
        err(127, "%s", arguments[0]);
    }
    waitpid(pid, nullptr, 0);
    if (ptrace(PTRACE_SETOPTIONS, pid, 0, options | PTRACE_O_EXITKILL) != 0)
        err(2, "ptrace");
    return pid;
}

/*
 * A step between an exclusive load and its store makes the store fail for ever, so it is done here.
 */
static bool complete_exclusive_store([[maybe_unused]] const struct stepper *stepper,
                                     [[maybe_unused]] pid_t tid, [[maybe_unused]] uint64_t pc)
{
#if defined(__aarch64__)
    uint32_t word = word_at(stepper, pc), status = word >> 16 & 31, base = word >> 5 & 31;
    if ((word & 0x3fe07c00) != 0x08007c00)
        return false;
    struct user_regs_struct state;
    transfer_state(PTRACE_GETREGSET, tid, &state);
    uint64_t value = (word & 31) == 31 ? 0 : state.regs[word & 31];
    struct iovec local = {&value, 1 << (word >> 30)},
                 remote = {(void *)state.regs[base], local.iov_len};
    process_vm_writev(tid, &local, 1, &remote, 1, 0);
    state.regs[status] = 0;
    state.pc += sizeof word;
    transfer_state(PTRACE_SETREGSET, tid, &state);
    return true;
#else
    return false;
#endif
}

/* Gives the program's wait status. */
static int step_to_end(struct stepper *stepper)
{
    int status = W_STOPCODE(SIGTRAP);
    for (pid_t tid = stepper->judge.space.pid; tid > 0; tid = waitpid(-1, &status, __WALL)) {
        if (!WIFSTOPPED(status))
            continue;
        struct thread *thread = thread_of(stepper, tid);
        long signal = thread->has_begun && WSTOPSIG(status) != SIGTRAP ? WSTOPSIG(status) : 0;
        check(stepper, thread);
        if (complete_exclusive_store(stepper, tid, thread->last.pc))
            check(stepper, thread);
        thread->has_begun = true;
        thread->enters_handler = signal;
        ptrace(PTRACE_SINGLESTEP, tid, 0, signal);
    }
    return status;
}

/* For programs that get no signals. Gives the wait status. */
static int step_in_bursts(struct stepper *stepper)
{
    pid_t pid = stepper->judge.space.pid;
    stepper->judge.has_missed_calls = true;
    for (int status;;) {
        ptrace(PTRACE_CONT, pid, 0, 0);
        usleep(PAUSE_BETWEEN_BURSTS_US);
        tgkill(pid, pid, SIGSTOP);
        struct thread thread = {pid};
        for (size_t step = 0; step <= stepper->burst_steps; step++) {
            if (step)
                ptrace(PTRACE_SINGLESTEP, pid, 0, 0);
            if (waitpid(pid, &status, 0) != pid || !WIFSTOPPED(status))
                return status;
            check(stepper, &thread);
        }
    }
}

static void print_stack(struct stepper *stepper, pid_t pid)
{
    static uint8_t stack[16 * MAX_SNAPSHOT_BYTES];
    static uint32_t frames[TRACE_MAX_STACK_DEPTH];
    stepper->judge.space.pid = pid;
    if (ptrace(PTRACE_SEIZE, pid, 0, 0) != 0 || ptrace(PTRACE_INTERRUPT, pid, 0, 0) != 0)
        err(2, "ptrace");
    waitpid(pid, nullptr, __WALL);
    struct registers now = registers_of(pid);
    size_t size =
        stepped_space_read(&stepper->judge.space, registers_sp(&now), stack, sizeof stack);
    struct unwind_input input = {&now, stack, size, .find_site = stepped_space_site,
                                 &stepper->judge.space};
    size_t count = unwind_stack(stepper->judge.unwinder, &input, frames, LENGTH_OF(frames)).count;
    for (size_t i = 0; i < count; i++)
        printf("0x%016lx\n", stepper->judge.space.addresses.items[frames[i]] + (i > 0));
}

static int step_program(struct stepper *stepper, char **arguments, bool steps_loader)
{
    /* Both take turns, which is quickest on one CPU. */
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET(sched_getcpu(), &here);
    sched_setaffinity(0, sizeof here, &here);

    stepper->judge.space.pid = launch(arguments, stepper->burst_steps ? 0 : PTRACE_O_TRACECLONE);
    if (!steps_loader)
        run_to_entry(stepper->judge.space.pid);
    int status = stepper->burst_steps ? step_in_bursts(stepper) : step_to_end(stepper);
    printf("{\"whole\": %zu, \"truncated\": %zu, \"wrong\": %zu, \"past_snapshot\": %zu}\n",
           stepper->judge.whole, stepper->judge.truncated, stepper->judge.wrong,
           stepper->judge.joined);
    return status;
}

int main(int argc, char **argv)
{
    struct stepper stepper = {
        {cpu_of_machine(HOST), .unwinder = unwinder_create(), .snapshot_size = MAX_SNAPSHOT_BYTES}};
    bool steps_loader = false;
    int stopped = 0, status = 0;
    for (int option; (option = getopt(argc, argv, "+b:d:lps:")) != -1;) {
        if (option == 'b')
            stepper.burst_steps = strtoul(optarg, nullptr, 10);
        if (option == 'd')
            stopped = strtol(optarg, nullptr, 10);
        if (option == 's')
            stepper.judge.snapshot_size = MIN(strtoul(optarg, nullptr, 10), MAX_SNAPSHOT_BYTES);
        stepper.judge.hides_registers |= option == 'p';
        steps_loader |= option == 'l';
    }
    if (stopped)
        print_stack(&stepper, stopped);
    else
        status = step_program(&stepper, argv + optind, steps_loader);
    unwinder_destroy(stepper.judge.unwinder);
    stepped_space_deinit(&stepper.judge.space);
    free(stepper.threads.items);
    return status != 0;
}
