/*
 * A moved instruction can fault. The program's handler then sees the instruction's own address,
 * since it may throw an exception from there, or know that address.
 */
#include "record/exact/agent/agent.h"

#include <ucontext.h>

#ifdef __x86_64__
#define PC_OF(context) ((context)->uc_mcontext.gregs[REG_RIP])
#else
#define PC_OF(context) ((context)->uc_mcontext.pc)
#endif

enum {
    FAULTS = 1 << SIGILL | 1 << SIGTRAP | 1 << SIGBUS | 1 << SIGFPE | 1 << SIGSEGV,
    QUERY_WORDS = 3,    /* libgcc and libunwind put the address first, and LLVM's third */
    QUERY_REACH = 1024, /* each keeps its query in the frame that makes the call */
};

/* nullptr unless `pc` is that of a copy. */
static const struct moved_instruction *moved_at(uint64_t pc, const struct agent_module **holder)
{
    for (uint32_t i = 0; i < agent.module_count; i++) {
        const struct agent_module *module = *holder = &agent.modules[i];
        uint64_t offset = pc - (uint64_t)module->stubs;
        if (!module->end || offset >= module->stubs_size)
            continue;
        size_t at = PARTITION_POINT(module->moved_count, each, module->moved[each].copy < offset);
        if (at < module->moved_count && module->moved[at].copy == offset)
            return &module->moved[at];
    }
    return nullptr;
}

[[gnu::noinline]] static void call_handler(int signal, siginfo_t *details, void *context)
{
    agent.handler_return = (uint64_t)__builtin_return_address(0);
    agent.fault_handlers[signal].handle(signal, details, context); /* by a jump */
}

bool faults_seeks_agent(uint64_t query)
{
    if (!agent.handler_return || query - (uint64_t)__builtin_frame_address(0) > QUERY_REACH)
        return false;
    for (int i = 0; i < QUERY_WORDS; i++)
        if (agent.handler_return - ((const uint64_t *)query)[i] <= 1)
            return true;
    return false;
}

/* The one frame of the agent that a handler can find above its own. */
static void handle_moved(int signal, siginfo_t *details, void *context)
{
    ucontext_t *interrupted = context;
    const struct agent_module *module;
    uint64_t pc = PC_OF(interrupted);
    const struct moved_instruction *moved = moved_at(pc, &module);
    uint64_t original = PC_OF(interrupted) = module->start + moved->original;
    if (details->si_code > 0 && (uint64_t)details->si_addr == pc)
        details->si_addr = (void *)original;
    call_handler(signal, details, context);
    /* The handler may try the instruction again, or skip to the next, which may have moved too. */
    uint64_t step = PC_OF(interrupted) - original;
    if (!step ||
        (moved + 1 < module->moved + module->moved_count &&
         step == moved[1].original - moved->original && step == moved[1].copy - moved->copy))
        PC_OF(interrupted) = pc + step;
}

/* Not inlined, so that on_fault ends in a jump. */
[[gnu::noinline]] static bool is_moved(const ucontext_t *interrupted)
{
    const struct agent_module *module;
    return moved_at(PC_OF(interrupted), &module);
}

static void on_fault(int signal, siginfo_t *details, void *context)
{
    (is_moved(context) ? handle_moved : agent.fault_handlers[signal].handle)(signal, details,
                                                                             context);
}

int faults_sigaction(int signal, const struct sigaction *wanted, struct sigaction *old,
                     int (*real)(int, const struct sigaction *, struct sigaction *))
{
    struct fault_handler before = agent.fault_handlers[signal];
    struct sigaction wrapped;
    if (wanted && wanted->sa_handler != SIG_DFL && wanted->sa_handler != SIG_IGN &&
        wanted->sa_sigaction != on_fault) {
        agent.fault_handlers[signal] =
            (struct fault_handler){wanted->sa_sigaction, wanted->sa_flags & SA_SIGINFO};
        wrapped = *wanted;
        wrapped.sa_sigaction = on_fault;
        wrapped.sa_flags |= SA_SIGINFO;
        wanted = &wrapped;
    }
    int result = real(signal, wanted, old);
    if (result == 0 && old && old->sa_sigaction == on_fault) {
        old->sa_sigaction = before.handle;
        old->sa_flags &= before.wants_details ? ~0 : ~SA_SIGINFO;
    }
    return result;
}

bool faults_include(int signal)
{
    return signal > 0 && signal <= SIGSEGV && FAULTS >> signal & 1;
}
