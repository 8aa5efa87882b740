#include "record/waits/naming/unix_peers.h"

#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

static void take_socket(const struct nlmsghdr *message, unix_pair_array *pairs)
{
    const struct unix_diag_msg *socket = NLMSG_DATA(message);
    int size = (int)NLMSG_PAYLOAD(message, sizeof *socket);
    for (const struct rtattr *at = (const void *)(socket + 1); RTA_OK(at, size);
         at = RTA_NEXT(at, size))
        if (at->rta_type == UNIX_DIAG_PEER)
            ARRAY_PUSH(pairs, {socket->udiag_ino, *(const uint32_t *)RTA_DATA(at)});
}

unix_pair_array unix_peers_list()
{
    struct {
        struct nlmsghdr header;
        struct unix_diag_req body;
    } request = {
        {sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP},
        {AF_UNIX, .udiag_states = 1 << TCP_ESTABLISHED, .udiag_show = UDIAG_SHOW_PEER},
    };
    unix_pair_array pairs = {};
    AUTO_CLOSE int kernel = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0 || send(kernel, &request, sizeof request, 0) < 0)
        return pairs;
    uint32_t answer[8 * KIB];
    for (ssize_t size; (size = recv(kernel, answer, sizeof answer, MSG_DONTWAIT)) > 0;)
        for (const struct nlmsghdr *at = (const void *)answer; NLMSG_OK(at, size);
             at = NLMSG_NEXT(at, size))
            if (at->nlmsg_type == SOCK_DIAG_BY_FAMILY)
                take_socket(at, &pairs);
    return pairs;
}
