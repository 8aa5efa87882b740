/*
 * The signals sent to calrec, and passing them on so that the program gets each once. One sent to a
 * whole process group or cgroup has reached the program already. Nothing in a signal says so, but a
 * witness, an idle child beside the program, then gets it too.
 */
#pragma once

#include "common/error.h"

#include <signal.h>

struct signals {
    int fd;
    pid_t witness;
    int witness_fd;
    uint64_t received_ns[NSIG]; /* of one that waits to be passed on; else 0 */
    /* Who sent it, and who last sent it to the witness: a pid plus 1, or 0. */
    uint32_t sender[NSIG], witnessed_sender[NSIG];
    unsigned repeats[NSIG]; /* real-time signals queue */
};

/* Blocks all signals but those of faults and of terminal access. */
[[nodiscard]] struct error *signals_init(struct signals *signals);
/* `command_line` is main's argv: the witness hides its copy, so that `pkill -f` passes it by. */
void signals_start_witness(struct signals *signals, char **command_line);
void signals_deinit(struct signals *signals);

/* The next signal for calrec to act on or pass on, or 0. */
int signals_next(struct signals *signals, pid_t program);
void signals_pass_on(struct signals *signals, int signal, uint64_t now_ns);
/* Sends those whose wait for the witness is over. Gives the time of the next, or UINT64_MAX. */
uint64_t signals_deliver(struct signals *signals, pid_t program, uint64_t now_ns);
/* Stops calrec as Ctrl-Z would, and returns when it is continued. */
void signals_suspend();
/* Whether it would have ended calrec, had it not been blocked. */
bool signal_terminates(int signal);
