/* Functions of the C library that come here first. The real one runs too, and sets errno. */
#include "record/exact/agent/agent.h"

#include <linux/prctl.h>

typedef long library_function(long, long, long, long, long);

/* Not inlined, so that each hook can end in a jump and leave no frame of its own. */
[[gnu::noinline]] static void follow_exec(long directory, long path, long arguments,
                                          long environment, long flags)
{
    environment_exec(&(struct exec){(int)directory, (const char *)path, (char **)arguments,
                                    (char **)environment, (int)flags});
}

static long hook_execve(long a, long b, long c, long d, long e, library_function *real)
{
    follow_exec(AT_FDCWD, a, b, c, 0);
    return real(a, b, c, d, e);
}

static long hook_execveat(long a, long b, long c, long d, long e, library_function *real)
{
    follow_exec(a, b, c, d, e);
    return real(a, b, c, d, e);
}

static long hook_fexecve(long a, long b, long c, long d, long e, library_function *real)
{
    follow_exec(a, (long)"", b, c, AT_EMPTY_PATH);
    return real(a, b, c, d, e);
}

static int hook_sigaction(int signal, const struct sigaction *wanted, struct sigaction *old,
                          [[maybe_unused]] long d, [[maybe_unused]] long e,
                          int (*real)(int, const struct sigaction *, struct sigaction *))
{
    return faults_include(signal) ? faults_sigaction(signal, wanted, old, real)
                                  : real(signal, wanted, old);
}

/*
 * dl_iterate_phdr lists the namespace of the code that it returns to, and the agent has one of its
 * own. So the first call lists the agent, and the second, a jump, lists the program.
 */
static long hook_list_modules(long callback, long query, long c, long d, long e,
                              library_function *real)
{
    long found = faults_seeks_agent(query) ? (int)real(callback, query, c, d, e) : 0;
    return found ? found : real(callback, query, c, d, e);
}

static void stop_restoring()
{
    __atomic_store_n(&agent.may_restore, false, __ATOMIC_SEQ_CST);
}

/* Restoring leaves a page read-only, which the program may not expect from here on. */
static long hook_mprotect(long start, long size, long c, long d, long e, library_function *real)
{
    for (uint32_t i = 0; agent.may_restore && i < agent.module_count; i++) {
        const struct agent_module *module = &agent.modules[i];
        if ((uint64_t)start < module->end &&
            (uint64_t)start + size > (module->start & -agent.page_size))
            stop_restoring();
    }
    return real(start, size, c, d, e);
}

/* One of these comes before a seccomp filter, which may kill for a call of mprotect. */
static long hook_prctl(long option, long b, long c, long d, long e, library_function *real)
{
    if ((int)option == PR_SET_SECCOMP || (int)option == PR_SET_NO_NEW_PRIVS)
        stop_restoring();
    return real(option, b, c, d, e);
}

/* Arm does not define what happens to a thread that runs an instruction while it is restored. */
static long hook_pthread_create(long a, long b, long c, long d, long e, library_function *real)
{
    stop_restoring();
    return real(a, b, c, d, e);
}

void hooks_link(struct stub_links *links)
{
    links->hooks[HOOK_EXECVE] = (uint64_t)hook_execve;
    links->hooks[HOOK_EXECVEAT] = (uint64_t)hook_execveat;
    links->hooks[HOOK_FEXECVE] = (uint64_t)hook_fexecve;
    links->hooks[HOOK_SIGACTION] = (uint64_t)hook_sigaction;
    links->hooks[HOOK_LIST_MODULES] = (uint64_t)hook_list_modules;
    links->hooks[HOOK_MPROTECT] = (uint64_t)hook_mprotect;
    links->hooks[HOOK_PRCTL] = (uint64_t)hook_prctl;
    links->hooks[HOOK_PTHREAD_CREATE] = (uint64_t)hook_pthread_create;
}
