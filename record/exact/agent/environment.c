/* The agent comes in through the environment, of which the program sees nothing. */
#include "record/exact/agent/agent.h"

#include <sys/stat.h>

#define TLS_TUNABLE "glibc.rtld.optional_static_tls="
#define TLS_VARIABLE "CALREC_TLS="

enum {
    MAX_ADDED_VARIABLES = 4,
    MAX_VARIABLES_ON_STACK = 1024,
    DEFAULT_OPTIONAL_TLS = 512,
    TLS_FOR_AN_AUDITOR = 288, /* what the loader reserves for the agent, which uses none */
};

static size_t count_variables(char *const *environment)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count;
}

static void read_auxiliary_vector(const ElfW(auxv_t) * entry)
{
    for (; entry->a_type != AT_NULL; entry++) {
        if (entry->a_type == AT_PAGESZ)
            agent.page_size = entry->a_un.a_val;
        else if (entry->a_type == AT_EXECFN)
            agent.exec_path = (const char *)entry->a_un.a_val;
    }
}

/*
 * Some runtimes find the auxiliary vector by walking past the environment, so the two places that
 * fall free become an entry of that, of the type that is ignored.
 */
static void remove_last_two(char **end)
{
    memset(end[-2], 0, strlen(end[-2]));
    memset(end[-1], 0, strlen(end[-1]));
    end[-2] = nullptr;
    end[-1] = (char *)AT_IGNORE;
}

bool environment_take_variables()
{
    size_t count = count_variables(agent.environment);
    char **end = agent.environment + count;
    if (count < 2)
        return false;
    const char *file = text_after(end[-2], AGENT_LOADER_VARIABLE "/proc/");
    const char *keys = text_after(end[-1], AGENT_KEYS_VARIABLE);
    if (!file || !keys || strlen(keys) != sizeof agent.keys)
        return false;
    const char *descriptor = file + strlen(file);
    while (descriptor[-1] != '/')
        descriptor--;
    SYSTEM(close, text_to_number(descriptor));
    memcpy(&agent.keys, keys, sizeof agent.keys);
    read_auxiliary_vector((const ElfW(auxv_t) *)(end + 1));
    remove_last_two(end);
    const char *tls = count >= 4 ? text_after(end[-3], TLS_VARIABLE) : nullptr;
    if (tls) {
        agent.static_tls_added = text_to_number(tls);
        remove_last_two(end - 2);
    }
    return true;
}

struct variables {
    char *items[MAX_ADDED_VARIABLES];
    size_t count;
};

/* Often in a child of vfork, on a small stack, where a mapping would stay with the parent. */
static void exec_with_added(const struct exec *exec, const struct variables *added)
{
    size_t count = count_variables(exec->environment);
    size_t size = (count + added->count + 1) * sizeof(char *);
    bool is_large = count > MAX_VARIABLES_ON_STACK;
    char **environment =
        is_large ? map_memory(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1)
                 : __builtin_alloca(size);
    if (!environment)
        return;
    for (size_t i = 0; i < count + added->count; i++)
        environment[i] = i < count ? exec->environment[i] : added->items[i - count];
    environment[count + added->count] = nullptr;
    if (exec->directory == AT_FDCWD && !exec->flags)
        SYSTEM(execve, exec->path, exec->arguments, environment);
    else
        SYSTEM(execveat, exec->directory, exec->path, exec->arguments, environment, exec->flags);
    if (is_large)
        SYSTEM(munmap, environment, size);
}

/* The agent's own file, or -1. */
static int ask_to_go_along(const struct exec *exec, struct agent_request *request)
{
    char own_path[sizeof AGENT_LOADER_PATH + NUMBER_TEXT_BYTES];
    const char *path = exec->path;
    if (exec->flags & AT_EMPTY_PATH && path && !*path) {
        text_put_number(text_put(own_path, AGENT_LOADER_PATH), (unsigned)exec->directory);
        path = own_path;
    }
    /* Most calls only search PATH. */
    if (SYSTEM(faccessat, exec->directory, path, X_OK) < 0)
        return -1;
    AUTO_DESCRIPTOR int file = open_to_read(exec->directory, path);
    struct agent_reply reply;
    int image = -1;
    /* Without /proc, the loader would print a complaint. */
    if (SYSTEM(faccessat, AT_FDCWD, AGENT_LOADER_PATH, F_OK) == -ENOENT)
        request->failure = FAILURE_NO_PROC;
    agent_ask(request, path, file, &reply, &image);
    return image;
}

/* Not by "self": a debugger that has started the program opens this path too. */
static void put_loader_variable(char *text, int image)
{
    char pid[NUMBER_TEXT_BYTES] = "self";
    long size = SYSTEM(readlinkat, AT_FDCWD, "/proc/self", pid, sizeof pid - 1);
    if (size > 0)
        pid[size] = '\0';
    text = text_put(text_put(text, AGENT_LOADER_VARIABLE "/proc/"), pid);
    text_put_number(text_put(text, "/fd/"), image);
}

static void exec_with_agent(const struct exec *exec, struct variables added)
{
    struct agent_request request = {.kind = REQUEST_EXEC, .user = SYSTEM(getuid), SYSTEM(getgid)};
    AUTO_DESCRIPTOR int image = ask_to_go_along(exec, &request);
    if (image < 0)
        return;
    char loader[sizeof AGENT_LOADER_VARIABLE AGENT_LOADER_PATH + 2 * NUMBER_TEXT_BYTES];
    char keys[sizeof AGENT_KEYS_VARIABLE + sizeof agent.keys] = {};
    put_loader_variable(loader, image);
    memcpy(text_put(keys, AGENT_KEYS_VARIABLE), &agent.keys, sizeof agent.keys);
    added.items[added.count++] = loader;
    added.items[added.count++] = keys;
    SYSTEM(fcntl, image, F_SETFD, 0);
    exec_with_added(exec, &added);
}

void environment_exec(const struct exec *exec)
{
    exec_with_agent(exec, (struct variables){});
}

static uint64_t users_optional_tls()
{
    for (char **variable = agent.environment; *variable; variable++)
        for (const char *at = text_after(*variable, "GLIBC_TUNABLES="); at && *at; at++)
            if (text_after(at, TLS_TUNABLE))
                return text_to_number(text_after(at, TLS_TUNABLE));
    return DEFAULT_OPTIONAL_TLS;
}

static bool is_this_program(const char *path)
{
    struct stat own, other;
    return path && SYSTEM(newfstatat, AT_FDCWD, OWN_PROGRAM, &own) == 0 &&
           SYSTEM(newfstatat, AT_FDCWD, path, &other) == 0 && own.st_dev == other.st_dev &&
           own.st_ino == other.st_ino;
}

/*
 * With an auditor, the loader fixes the size of static TLS before it has seen the libraries, and
 * then refuses those that need much, such as jemalloc. None of the program has run yet, so it can
 * start afresh, with that much more.
 */
void environment_make_room_for_tls(uint64_t size)
{
    agent.static_tls_needed += size;
    if (agent.static_tls_needed <= agent.static_tls_added + TLS_FOR_AN_AUDITOR)
        return;
    char tunable[sizeof "GLIBC_TUNABLES=" TLS_TUNABLE + NUMBER_TEXT_BYTES];
    char added[sizeof TLS_VARIABLE + NUMBER_TEXT_BYTES];
    text_put_number(text_put(tunable, "GLIBC_TUNABLES=" TLS_TUNABLE),
                    users_optional_tls() + agent.static_tls_needed);
    text_put_number(text_put(added, TLS_VARIABLE), agent.static_tls_needed);
    /* For a script, the first is the script and the second its interpreter. */
    const char *path = is_this_program(agent.exec_path)      ? agent.exec_path
                       : is_this_program(agent.arguments[0]) ? agent.arguments[0]
                                                             : OWN_PROGRAM;
    exec_with_agent(&(struct exec){AT_FDCWD, path, agent.arguments, agent.environment},
                    (struct variables){{tunable, added}, 2});
}
