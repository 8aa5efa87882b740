/*
 * The agent runs in the target, as an auditor of the dynamic loader (see rtld-audit(7)), which
 * shows it each module after mapping and before relocation. It decides nothing: it applies what
 * calrec sends. Whatever fails, the program goes on without counting.
 */
#pragma once

#include "common/containers/sorted.h"
#include "record/exact/agent/system.h"
#include "record/exact/protocol.h"

#include <link.h>
#include <signal.h>
#include <string.h>

#define OWN_PROGRAM "/proc/self/exe"

enum {
    AGENT_MAX_MODULES = 16384, /* loaded at one time */
    NUMBER_TEXT_BYTES = 21,
};

struct agent_module {
    uint64_t start, end; /* of its code, at run time; `end` is 0 in a free entry */
    uint64_t bias;
    void *stubs;
    size_t stubs_size;
    const struct moved_instruction *moved;
    size_t moved_count;
    uint32_t number; /* calrec's */
    bool is_closed;
};

struct agent {
    struct agent_keys keys;
    struct shared_region *shared;
    struct stub_links links;
    uint64_t page_size;

    char **arguments, **environment; /* as the program started */
    const char *exec_path;
    bool has_started; /* the libraries that it was linked with are loaded */
    uint64_t static_tls_needed, static_tls_added;

    bool may_restore; /* read by stubs */
    bool is_restoring;

    struct cached_arc **arc_cache; /* ARC_BUCKETS chains, then MAX_ARCS entries for them */
    uint64_t cached_arcs;

    struct fault_handler {
        void (*handle)(int signal, siginfo_t *details, void *context);
        bool wants_details;
    } fault_handlers[SIGSEGV + 1];
    uint64_t handler_return; /* where those return to the agent; 0 until one has had to */

    uint32_t module_count;
    struct agent_module modules[AGENT_MAX_MODULES];
};

/* The loader's callbacks, hooks and stubs carry no context, so this is the one global. */
[[gnu::visibility("hidden")]] extern struct agent agent;

/* The arguments of execveat. */
struct exec {
    int directory;
    const char *path;
    char *const *arguments, *const *environment;
    int flags;
};

/* False if calrec did not answer. `file` may be -1, and `received` nullptr. */
bool agent_ask(struct agent_request *request, const char *path, int file, struct agent_reply *reply,
               int *received);

/* Reads and removes what let the agent in. False if it is not there. */
bool environment_take_variables();
/* Does the exec with the agent's variables. Returns if that fails, or the agent cannot go along. */
void environment_exec(const struct exec *exec);
void environment_make_room_for_tls(uint64_t size);

void hooks_link(struct stub_links *links);

bool faults_include(int signal);
/*
 * Whether this argument of dl_iterate_phdr is an unwinder's, which has come to the agent's frame.
 */
bool faults_seeks_agent(uint64_t query);
int faults_sigaction(int signal, const struct sigaction *wanted, struct sigaction *old,
                     int (*real)(int, const struct sigaction *, struct sigaction *));

enum agent_failure patch_module(struct agent_module *module, const struct agent_reply *plan);
void patch_restore(uint64_t address, uint64_t bytes);

bool arcs_init();
uint64_t *arcs_counter(uint64_t return_address, uint32_t site);
void arcs_forget();

/* Called by slow_path_entry, which keeps the registers. */
uint64_t *agent_slow_path(uint64_t first, uint64_t second);

/* What follows `prefix` in `text`, or nullptr. */
const char *text_after(const char *text, const char *prefix);
uint64_t text_to_number(const char *text);
/* Each writes a NUL too, and returns its address. */
char *text_put(char *to, const char *text);
char *text_put_number(char *to, uint64_t number);
