#include "record/target/launch.h"

#include "common/proc.h"
#include "common/text/text.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

static void raise_limit(int resource, struct rlimit *original)
{
    getrlimit(resource, original);
    setrlimit(resource, &(struct rlimit){original->rlim_max, original->rlim_max});
}

void launch_init(struct launch *launch, char **arguments)
{
    *launch = (struct launch){.arguments = arguments, .gate = -1, .status = EXIT_OWN_FAILURE};
    sigprocmask(SIG_SETMASK, nullptr, &launch->original_mask);
    /* If SIGCHLD is ignored, the kernel discards the program's exit status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &launch->original_child_action);
    raise_limit(RLIMIT_NOFILE, &launch->original_files);
    raise_limit(RLIMIT_MEMLOCK, &launch->original_locked);
}

void launch_deinit(struct launch *launch)
{
    if (launch->gate >= 0) { /* it was never released, and ends when the gate closes */
        shutdown(launch->gate, SHUT_RDWR);
        close(launch->gate);
        waitpid(launch->pid, nullptr, 0);
    }
    name_array_free(&launch->added_environment);
    name_array_free(&launch->last_environment);
    free(launch->passed_fds.items);
    free(launch->path);
}

static struct error *cannot_run(struct launch *launch, int os_error)
{
    const char *cause = strerror(os_error), *cure = "check that it is a program for this machine";
    if (os_error == ENOENT && launch->path) {
        cause = "its interpreter or loader is missing";
        cure = "check its #! line, also for a CRLF line end";
    } else if (os_error == ENOENT) {
        cure = strchr(launch->arguments[0], '/') ? "check the path"
                                                 : "check the name and PATH, or write ./ before it";
    } else if (os_error == EACCES) {
        cure = "it must be a file that you may execute (chmod +x)";
    }
    launch->status = os_error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    return error_new(ERROR_SYSTEM, "cannot run %s: %s; %s", launch->arguments[0], cause, cure);
}

static int why_not_runnable(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, X_OK) != 0)
        return errno;
    return S_ISREG(status.st_mode) ? 0 : EACCES;
}

struct error *launch_find(struct launch *launch)
{
    const char *name = launch->arguments[0], *search = getenv("PATH");
    AUTO_FREE char *folders = text_copy(strchr(name, '/') ? "" : search ? search : "/bin:/usr/bin");
    int os_error = ENOENT;
    for (char *rest = folders, *folder; *name && (folder = strsep(&rest, ":"));) {
        AUTO_FREE char *path = strchr(name, '/')
                                   ? text_copy(name)
                                   : text_format("%s/%s", *folder ? folder : ".", name);
        int fault = why_not_runnable(path);
        if (!fault) {
            launch->path = TAKE(path);
            return nullptr;
        }
        /* A folder of PATH that we may not enter does not make the program exist. */
        if (strchr(name, '/') || access(path, F_OK) == 0)
            os_error = fault;
    }
    return cannot_run(launch, os_error);
}

[[noreturn]] static void become_program(const struct launch *launch, int gate, char **environment)
{
    char go;
    if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) != 1)
        _exit(EXIT_OWN_FAILURE);
    if (launch->output_to_errors)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    ARRAY_EACH (fd, &launch->passed_fds)
        fcntl(*fd, F_SETFD, 0);
    setrlimit(RLIMIT_NOFILE, &launch->original_files);
    setrlimit(RLIMIT_MEMLOCK, &launch->original_locked);
    sigaction(SIGCHLD, &launch->original_child_action, nullptr);
    sigprocmask(SIG_SETMASK, &launch->original_mask, nullptr);
    execvpe(launch->path, launch->arguments, environment);
    int os_error = errno;
    send(gate, &os_error, sizeof os_error, MSG_NOSIGNAL);
    _exit(EXIT_CANNOT_RUN);
}

struct error *launch_hold(struct launch *launch)
{
    AUTO_ARRAY ARRAY(char *) environment = {};
    for (char **entry = environ; entry && *entry; entry++)
        ARRAY_PUSH(&environment, *entry);
    ARRAY_APPEND(&environment, launch->added_environment.items, launch->added_environment.count);
    ARRAY_APPEND(&environment, launch->last_environment.items, launch->last_environment.count);
    ARRAY_PUSH(&environment, nullptr);

    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_os(errno, "cannot start %s", launch->arguments[0]);
    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    pid_t pid = fork();
    if (pid < 0)
        return error_new(ERROR_SYSTEM, "cannot start %s: %s; check `ulimit -u` and free memory",
                         launch->arguments[0], strerror(errno));
    if (pid == 0) {
        close(ours);
        become_program(launch, theirs, environment.items);
    }
    launch->pid = pid;
    launch->gate = TAKE_FD(ours);
    return nullptr;
}

/* A reader must see the end of a pipe when the program closes it, not when calrec ends. */
static void drop_inherited_descriptors()
{
    AUTO_ARRAY u32_array fds = {};
    AUTO_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    proc_list(&fds, "/proc/self/fd");
    ARRAY_EACH (fd, &fds)
        if (*fd != STDERR_FILENO && fcntl((int)*fd, F_GETFD) == 0)
            dup3(nothing, (int)*fd, O_CLOEXEC);
}

struct error *launch_release(struct launch *launch)
{
    AUTO_CLOSE int gate = TAKE_FD(launch->gate);
    int os_error;
    send(gate, "", 1, MSG_NOSIGNAL);
    if (TEMP_FAILURE_RETRY(read(gate, &os_error, sizeof os_error)) != sizeof os_error) {
        drop_inherited_descriptors();
        return nullptr;
    }
    waitpid(launch->pid, nullptr, 0);
    launch->has_ended = true;
    return cannot_run(launch, os_error);
}

bool launch_is_running(const struct launch *launch)
{
    return launch->pid && launch->gate < 0 && !launch->has_ended;
}

bool launch_was_suspended(const struct launch *launch)
{
    siginfo_t child = {};
    if (launch_is_running(launch))
        waitid(P_PID, launch->pid, &child, WSTOPPED | WNOHANG | WNOWAIT);
    /* A shell's `suspend` is a SIGSTOP, from a process group of its own. */
    return child.si_code == CLD_STOPPED &&
           (child.si_status != SIGSTOP ||
            (getpgid(launch->pid) != getpgrp() && isatty(STDERR_FILENO)));
}

/* It looks before it waits: a wait would also take the stop of a paused thread, and its signal. */
void launch_reap(struct launch *launch)
{
    while (launch_is_running(launch)) {
        siginfo_t child = {};
        waitid(getpid() == 1 ? P_ALL : P_PID, launch->pid, &child, WEXITED | WNOHANG | WNOWAIT);
        if (!child.si_pid || child.si_code == CLD_TRAPPED)
            return;
        bool is_program = child.si_pid == launch->pid;
        wait4(child.si_pid, nullptr, 0, is_program ? &launch->usage : nullptr);
        if (is_program) {
            launch->has_ended = true;
            launch->status = child.si_status + (child.si_code == CLD_EXITED ? 0 : 128);
            launch->signal = child.si_code == CLD_EXITED ? 0 : child.si_status;
        }
    }
}
