#include "record/target/signals.h"

#include "common/clock.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
    /* systemd signals the main process first, and the rest of the cgroup just after. */
    WITNESS_WAIT_MS = 50,
    ANSWER_WAIT_MS = 500,
};

struct testimony {
    uint32_t signal, sender;
};

struct error *signals_init(struct signals *signals)
{
    static const int untouched[] = {SIGSEGV, SIGBUS,  SIGFPE,  SIGILL, SIGTRAP,
                                    SIGSYS,  SIGTTOU, SIGTTIN, SIGCONT};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < LENGTH_OF(untouched); i++)
        sigdelset(&blocked, untouched[i]);
    *signals = (struct signals){.fd = signalfd(-1, &blocked, SFD_CLOEXEC | SFD_NONBLOCK),
                                .witness_fd = -1};
    if (signals->fd < 0)
        return error_os(errno, "cannot watch for signals");
    sigprocmask(SIG_BLOCK, &blocked, nullptr);
    return nullptr;
}

/* Signal 0 ends an answer. */
static void testify(uint32_t signal, uint32_t sender)
{
    send(1, &(struct testimony){signal, sender}, sizeof(struct testimony), MSG_DONTWAIT);
}

/* A signalfd reads the signals of whichever process reads it. */
[[noreturn]] static void be_witness(int signal_fd, int socket, char **command_line)
{
    prctl(PR_SET_NAME, "cal-witness");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (char **word = command_line; *word; word++)
        memset(*word, 0, strlen(*word));
    dup2(signal_fd, 0);
    dup2(socket, 1);
    closefrom(2);
    struct pollfd watched[] = {{0, POLLIN}, {1, POLLIN}};
    for (;;) {
        char question;
        poll(watched, LENGTH_OF(watched), -1);
        ssize_t asked = recv(1, &question, 1, 0);
        if (!asked)
            _exit(0);
        for (struct signalfd_siginfo got; read(0, &got, sizeof got) > 0;)
            testify(got.ssi_signo, got.ssi_pid);
        if (asked > 0)
            testify(0, 0);
    }
}

/* Waits for its answer: on a busy machine it may not have run since the signal came. */
static void hear_witness(struct signals *signals)
{
    struct pollfd witness = {signals->witness_fd, POLLIN};
    struct testimony seen = {.signal = send(witness.fd, "", 1, MSG_NOSIGNAL) == 1};
    while (seen.signal && poll(&witness, 1, ANSWER_WAIT_MS) > 0 &&
           recv(witness.fd, &seen, sizeof seen, 0) > 0)
        signals->witnessed_sender[seen.signal % NSIG] = seen.sender + 1;
}

/* Without a witness, every signal is passed on. */
void signals_start_witness(struct signals *signals, char **command_line)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) != 0)
        return;
    signals->witness = fork();
    if (signals->witness == 0)
        be_witness(signals->fd, ends[1], command_line);
    signals->witness_fd = ends[0];
    close(ends[1]);
}

void signals_deinit(struct signals *signals)
{
    if (signals->witness > 0 && waitpid(signals->witness, nullptr, WNOHANG) == 0) {
        kill(signals->witness, SIGKILL);
        waitpid(signals->witness, nullptr, 0);
    }
    if (signals->fd > 0) {
        close(signals->fd);
        close_at_exit(&signals->witness_fd);
    }
    *signals = (struct signals){};
}

int signals_next(struct signals *signals, pid_t program)
{
    for (struct signalfd_siginfo got; read(signals->fd, &got, sizeof got) > 0;) {
        /* calrec's own writes raise SIGPIPE and SIGXFSZ, and fail with an error as well. */
        bool is_own =
            got.ssi_pid == (uint32_t)getpid() || (program && got.ssi_pid == (uint32_t)program);
        if (got.ssi_signo != SIGCHLD && is_own)
            continue;
        signals->sender[got.ssi_signo] = got.ssi_pid + 1;
        return (int)got.ssi_signo;
    }
    return 0;
}

void signals_pass_on(struct signals *signals, int signal, uint64_t now_ns)
{
    if (!signals->received_ns[signal])
        signals->received_ns[signal] = now_ns;
    else if (signal >= SIGRTMIN)
        signals->repeats[signal]++;
}

uint64_t signals_deliver(struct signals *signals, pid_t program, uint64_t now_ns)
{
    uint64_t next_ns = UINT64_MAX;
    for (int signal = 1; signal < NSIG; signal++) {
        if (!signals->received_ns[signal])
            continue;
        uint64_t due_ns = signals->received_ns[signal] + WITNESS_WAIT_MS * NS_PER_MS;
        if (now_ns < due_ns) {
            next_ns = MIN(next_ns, due_ns);
            continue;
        }
        hear_witness(signals);
        bool has_arrived =
            TAKE_LEAVING(signals->witnessed_sender[signal], 0) == signals->sender[signal];
        /* A program that has left the group did not get what was sent to it. */
        if (!has_arrived || getpgid(program) != getpgrp())
            for (unsigned i = 0; i <= signals->repeats[signal]; i++)
                kill(program, signal);
        signals->received_ns[signal] = signals->repeats[signal] = 0;
    }
    return next_ns;
}

void signals_suspend()
{
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    raise(SIGTSTP);
    sigprocmask(SIG_UNBLOCK, &stop, nullptr);
    sigprocmask(SIG_BLOCK, &stop, nullptr);
}

bool signal_terminates(int signal)
{
    struct sigaction action;
    sigaction(signal, nullptr, &action);
    /* nohup is honoured; a script's background job ignores SIGINT unasked, and is stopped by it. */
    return signal != SIGCHLD && signal != SIGWINCH && signal != SIGURG &&
           (signal != SIGHUP || action.sa_handler != SIG_IGN);
}
