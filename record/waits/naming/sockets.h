/*
 * Names sockets by their addresses, from /proc/PID/net. The port that a client was given is left
 * out, so that all connections to one service are one primitive.
 */
#pragma once

#include "common/containers/string_pool.h"
#include "record/readings/cpu_budget.h"

struct sockets {
    struct string_pool names;
    struct map name_by_inode;
    struct cpu_budget budget; /* the tables can be huge, so they are not read for each new socket */
};

/* `link` is the descriptor's path in /proc. Gives the protocol, in `protocol`, in any case. */
void sockets_learn(struct sockets *sockets, uint32_t tid, const char *link, uint64_t inode,
                   char *protocol, size_t protocol_size);
/* nullptr if it is not known. Valid until the next sockets_learn. */
const char *sockets_name(const struct sockets *sockets, uint64_t inode);
/* Takes in the text of one table: tcp, tcp6, udp, udp6 or unix. It changes the text. */
void sockets_parse(struct sockets *sockets, const char *table, char *text);
void sockets_deinit(struct sockets *sockets);
