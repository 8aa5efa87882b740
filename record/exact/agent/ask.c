#include "record/exact/agent/agent.h"
#include "record/exact/channel.h"

static long transfer(long call, int socket, struct msghdr *message, int flags)
{
    long size;
    do
        size = system_call(socket, (long)message, flags, 0, 0, 0, call);
    while (size == -EINTR);
    return size;
}

/* Gives the socket on which the reply will come, or a negative number. */
static int send_request(struct agent_request *request, const char *path, int file)
{
    int pair[2];
    AUTO_DESCRIPTOR int sender = (int)SYSTEM(socket, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC);
    if (sender < 0 || SYSTEM(socketpair, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return -1;
    struct sockaddr_un address;
    struct iovec parts[] = {{request, sizeof *request},
                            {(char *)path, MIN(strlen(path), AGENT_PATH_BYTES)}};
    struct msghdr message = {&address, channel_address(&agent.keys, &address), parts, 2};
    union channel_control control;
    channel_attach(&message, &control, (int[]){pair[1], file}, file < 0 ? 1 : 2);
    long sent = transfer(SYS_sendmsg, sender, &message, MSG_NOSIGNAL);
    close_descriptor(&pair[1]);
    if (sent >= 0)
        return pair[0];
    close_descriptor(&pair[0]);
    return -1;
}

static bool receive_reply(int socket, struct agent_reply *reply, int *received)
{
    union channel_control control;
    struct iovec part = {reply, sizeof *reply};
    struct msghdr message = {.msg_iov = &part, 1, &control, sizeof control};
    long size = transfer(SYS_recvmsg, socket, &message, MSG_CMSG_CLOEXEC);
    int file = size > 0 ? channel_file(&message, 0) : -1;
    bool is_good = size == sizeof *reply && !(message.msg_flags & MSG_CTRUNC) &&
                   memcmp(reply->key, agent.keys.reply, sizeof reply->key) == 0;
    if (is_good && received)
        *received = file;
    else
        close_descriptor(&file);
    return is_good;
}

bool agent_ask(struct agent_request *request, const char *path, int file, struct agent_reply *reply,
               int *received)
{
    memcpy(request->key, agent.keys.request, sizeof request->key);
    AUTO_DESCRIPTOR int socket = send_request(request, path, file);
    if (socket >= 0 && receive_reply(socket, reply, received))
        return true;
    if (agent.shared && !__atomic_fetch_add(&agent.shared->unheard, 1, __ATOMIC_RELAXED))
        memcpy(agent.shared->first_unheard, path, MIN(strlen(path), AGENT_PATH_BYTES - 1));
    return false;
}
