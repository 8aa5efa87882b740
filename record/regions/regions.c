/* Serves the requests of calrec_regions.h. */
#include "record/regions/calrec_regions.h"

#include "common/proc.h"
#include "common/text/parse.h"
#include "common/text/text.h"
#include "record/session.h"

enum region_mode {
    MODE_NONE,
    MODE_PROGRAM,
    MODE_THREAD,
    MODE_RUM_SUM
};

/* A program that switches without pause must not keep the recorder from its other work. */
enum {
    KEY_USER_REGIONS = 0x200,
    REQUESTS_PER_TICK = 64
};

struct regions {
    int mode;
    int fd;
    bool was_asked;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    static const char *const modes[] = {"default", "program", "thread", "rum-sum", nullptr};
    struct regions *regions = state->input;
    if (key != KEY_USER_REGIONS)
        return ARGP_ERR_UNKNOWN;
    return record_option_outcome(state,
                                 parse_choice("--user-regions", value, modes, &regions->mode));
}

static const struct argp_option options[] = {
    {"user-regions", KEY_USER_REGIONS, "program|thread", 0,
     "Measure only between the calls of calrec_regions.h: all of the program, or the threads that "
     "call",
     3},
    {},
};
static const struct argp parser = {options, parse_option};

static bool is_wanted(const void *state, const struct session *)
{
    return ((const struct regions *)state)->mode != MODE_NONE;
}

static struct error *prepare(void *state, struct session *session)
{
    struct regions *regions = state;
    if (session->options->scope != SCOPE_LAUNCH || session->options->delay_ns)
        return error_new(
            ERROR_USAGE,
            "--user-regions needs a program that calrec launches; leave out -p, -a and --delay");
    struct sockaddr_un address = {AF_UNIX};
    socklen_t size = sizeof address;
    regions->fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (regions->fd < 0 ||
        setsockopt(regions->fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) != 0 ||
        bind(regions->fd, (struct sockaddr *)&address, sizeof address.sun_family) != 0 ||
        getsockname(regions->fd, (struct sockaddr *)&address, &size) != 0)
        return error_os(errno, "--user-regions: cannot make a socket");
    ARRAY_PUSH(&session->launch.added_environment,
               text_format(CALREC_REGIONS_VARIABLE "=%s", address.sun_path + 1));
    session_watch(session, regions->fd);
    session->probes.is_on = false;
    session->recording.needs_regions = regions->mode != MODE_PROGRAM;
    spool_note(&session->spool, "regions", "Only the program's user regions were measured.");
    return nullptr;
}

/* The thread gives its id as its own pid namespace has it. */
static struct thread *find_caller(const struct tasks *tasks, uint32_t pid, uint32_t own_tid)
{
    struct thread *thread = tasks_find(tasks, own_tid, UINT64_MAX);
    if (thread && thread->process->pid == pid)
        return thread;
    AUTO_ARRAY u32_array tids = {};
    proc_list(&tids, "/proc/%u/task", pid);
    ARRAY_EACH (tid, &tids) {
        AUTO_FREE char *status = proc_read("/proc/%u/status", *tid);
        if (proc_last_number(status, "NSpid") == own_tid)
            return tasks_find(tasks, *tid, UINT64_MAX);
    }
    return nullptr;
}

static bool any_thread_is_inside(const struct tasks *tasks)
{
    ARRAY_EACH (slot, &tasks->threads.slots) {
        const struct thread *thread = slot->task;
        if (thread->is_in_region && !thread->end_ns)
            return true;
    }
    return false;
}

static void serve(struct regions *regions, struct session *session, uint32_t pid,
                  struct calrec_region_request request)
{
    struct tasks *tasks = &session->recording.tasks;
    /* The caller waits, so its samples up to here are all on one side of the switch. */
    drain_rings(&session->drain);
    struct thread *thread =
        tasks_process(tasks, pid) ? find_caller(tasks, pid, request.thread) : nullptr;
    if (!thread) /* anyone can send to the socket */
        return;
    regions->was_asked = true;
    thread->is_in_region = request.enable;
    session_switch(session, request.enable ||
                                (regions->mode != MODE_PROGRAM && any_thread_is_inside(tasks)));
}

static struct error *tick(void *state, struct session *session, [[maybe_unused]] uint64_t now_ns)
{
    struct regions *regions = state;
    for (int i = 0; i < REQUESTS_PER_TICK; i++) {
        struct calrec_region_request request;
        struct sockaddr_un sender;
        union {
            struct cmsghdr header;
            char bytes[CMSG_SPACE(sizeof(struct ucred))];
        } control = {};
        struct msghdr message = {&sender, sizeof sender, &(struct iovec){&request, sizeof request},
                                 1,       &control,      sizeof control};
        ssize_t size = recvmsg(regions->fd, &message, 0);
        if (size < 0)
            break;
        struct ucred credentials;
        memcpy(&credentials, control.bytes + CMSG_LEN(0), sizeof credentials);
        if (size == sizeof request && control.header.cmsg_type == SCM_CREDENTIALS)
            serve(regions, session, credentials.pid, request);
        sendto(regions->fd, "", 1, MSG_NOSIGNAL, (struct sockaddr *)&sender, message.msg_namelen);
    }
    return nullptr;
}

/* The socket closes now, so that a program that runs on does not wait for answers. */
static void finish(void *state, struct session *session, [[maybe_unused]] uint64_t now_ns)
{
    struct regions *regions = state;
    close(TAKE_FD(regions->fd));
    if (!regions->was_asked)
        warnings_add(session->warnings, "the program never called CALIPER_PMU_ENABLE(), so nothing "
                                        "was measured; leave out --user-regions");
}

static const struct collector regions_collector = {
    .state_size = sizeof(struct regions),
    .argp = &parser,
    .is_wanted = is_wanted,
    .prepare = prepare,
    .tick = tick,
    .finish = finish,
};
REGISTER(collectors, regions_collector);
