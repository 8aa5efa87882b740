/* Messages with descriptors, as both calrec and the agent build and read them. */
#pragma once

#include "record/exact/protocol.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

enum {
    CHANNEL_MAX_FILES = 2
};

union channel_control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(CHANNEL_MAX_FILES * sizeof(int))];
};

static inline socklen_t channel_address(const struct agent_keys *keys, struct sockaddr_un *address)
{
    address->sun_family = AF_UNIX;
    address->sun_path[0] = 0;
    memcpy(address->sun_path + 1, keys->socket, sizeof keys->socket);
    return offsetof(struct sockaddr_un, sun_path) + 1 + sizeof keys->socket;
}

static inline void channel_attach(struct msghdr *message, union channel_control *control,
                                  const int *files, size_t count)
{
    *control = (union channel_control){.bytes = {}};
    control->header.cmsg_len = CMSG_LEN(count * sizeof *files);
    control->header.cmsg_level = SOL_SOCKET;
    control->header.cmsg_type = SCM_RIGHTS;
    memcpy(control->bytes + CMSG_LEN(0), files, count * sizeof *files);
    message->msg_control = control;
    message->msg_controllen = count ? CMSG_SPACE(count * sizeof *files) : 0;
}

/* The descriptor at a position in a message that has been received, or -1. */
static inline int channel_file(const struct msghdr *message, size_t position)
{
    const union channel_control *control = message->msg_control;
    int file = -1;
    if (message->msg_controllen >= sizeof control->header &&
        control->header.cmsg_type == SCM_RIGHTS &&
        control->header.cmsg_len >= CMSG_LEN((position + 1) * sizeof file))
        memcpy(&file, control->bytes + CMSG_LEN(position * sizeof file), sizeof file);
    return file;
}
