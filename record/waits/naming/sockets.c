#include "record/waits/naming/sockets.h"

#include "common/clock.h"
#include "common/proc.h"
#include "common/text/text.h"
#include "record/waits/naming/unix_peers.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <netinet/tcp.h>
#include <sys/xattr.h>

#define UNIX "unix "
#define NAMELESS_UNIX UNIX "socket:["

enum {
    MAX_REMEMBERED = 1 << 18,
    CPU_PERCENT = 1,
    SAVED_CPU_MS = 20,
};

struct internet_socket {
    char local[33], remote[33]; /* in hexadecimal */
    unsigned local_port, remote_port, state;
    uint64_t inode;
};

static void remember(struct sockets *sockets, uint64_t inode, const char *name)
{
    map_put(&sockets->name_by_inode, inode, string_pool_add(&sockets->names, name));
}

/* The kernel prints each 32-bit word of an address as a number. */
static char *host_text(const char *hex)
{
    struct in6_addr address = {};
    size_t words = strlen(hex) / 8;
    for (size_t i = 0; i < words; i++) {
        char word[9] = "";
        address.s6_addr32[i] = strtoul(memcpy(word, hex + 8 * i, 8), nullptr, 16);
    }
    char text[INET6_ADDRSTRLEN] = "";
    if (IN6_IS_ADDR_UNSPECIFIED(&address))
        return text_copy("*");
    if (words > 1 && !IN6_IS_ADDR_V4MAPPED(&address))
        return text_format("[%s]", inet_ntop(AF_INET6, &address, text, sizeof text));
    return text_copy(inet_ntop(AF_INET, &address.s6_addr32[words > 1 ? 3 : 0], text, sizeof text));
}

static void parse_internet(struct sockets *sockets, const char *protocol, char *text)
{
    AUTO(map_deinit) struct map served_ports = {}; /* listeners come first in the table */
    for (char *line; (line = strsep(&text, "\n"));) {
        struct internet_socket is;
        if (sscanf(line, " %*u: %32[0-9A-F]:%x %32[0-9A-F]:%x %x %*s %*s %*s %*u %*u %" SCNu64,
                   is.local, &is.local_port, is.remote, &is.remote_port, &is.state, &is.inode) != 6)
            continue;
        if (is.state == TCP_LISTEN)
            map_put(&served_ports, is.local_port, 1);
        if (!is.inode || sockets_name(sockets, is.inode))
            continue;
        AUTO_FREE char *local = host_text(is.local);
        AUTO_FREE char *remote = host_text(is.remote);
        AUTO_FREE char *name =
            !is.remote_port ? text_format("%s on %s:%u", protocol, local, is.local_port)
            : map_get(&served_ports, is.local_port)
                ? text_format("%s %s:%u from %s", protocol, local, is.local_port, remote)
                : text_format("%s to %s:%u", protocol, remote, is.remote_port);
        remember(sockets, is.inode, name);
    }
}

static void parse_unix(struct sockets *sockets, char *text)
{
    for (char *line; (line = strsep(&text, "\n"));) {
        uint64_t inode;
        int path_at = 0;
        if (sscanf(line, "%*x: %*x %*x %*x %*x %*x %" SCNu64 " %n", &inode, &path_at) != 1 ||
            sockets_name(sockets, inode))
            continue;
        AUTO_FREE char *name = line[path_at] ? text_format(UNIX "%s", line + path_at)
                                             : text_format(NAMELESS_UNIX "%" PRIu64 "]", inode);
        remember(sockets, inode, name);
    }
}

/* A client's end has no path of its own, so it goes by its server's. */
static void name_unix_clients(struct sockets *sockets)
{
    AUTO_ARRAY unix_pair_array pairs = unix_peers_list();
    ARRAY_EACH (pair, &pairs) {
        const char *own = sockets_name(sockets, pair->inode);
        const char *server = sockets_name(sockets, pair->peer);
        if (!own || !server || !text_starts_with(own, NAMELESS_UNIX) ||
            text_starts_with(server, NAMELESS_UNIX))
            continue;
        AUTO_FREE char *name = text_format(UNIX "to %s", server + strlen(UNIX));
        remember(sockets, pair->inode, name);
    }
}

void sockets_parse(struct sockets *sockets, const char *table, char *text)
{
    if (text_equal(table, "unix"))
        parse_unix(sockets, text);
    else
        parse_internet(sockets, text_starts_with(table, "tcp") ? "tcp" : "udp", text);
}

void sockets_learn(struct sockets *sockets, uint32_t tid, const char *link, uint64_t inode,
                   char *protocol, size_t protocol_size)
{
    static const char *const tables[][2] = {{"tcp", "tcp"},   {"tcpv6", "tcp6"},
                                            {"udp", "udp"},   {"udpv6", "udp6"},
                                            {"unix", "unix"}, {"unix-stream", "unix"}};
    memset(protocol, 0, protocol_size);
    getxattr(link, "system.sockprotoname", protocol, protocol_size - 1);
    text_lower(protocol);
    uint64_t now = monotonic_ns();
    for (size_t i = 0; i < LENGTH_OF(tables) && now >= sockets->budget.paid_ns; i++) {
        if (!text_equal(protocol, tables[i][0]))
            continue;
        if (sockets->name_by_inode.count > MAX_REMEMBERED)
            sockets_deinit(sockets);
        cpu_budget_start(&sockets->budget);
        AUTO_FREE char *text = proc_read("/proc/%u/net/%s", tid, tables[i][1]);
        sockets_parse(sockets, tables[i][1], text);
        if (text_equal(tables[i][1], "unix"))
            name_unix_clients(sockets);
        cpu_budget_stop(&sockets->budget, now, CPU_PERCENT, SAVED_CPU_MS);
        if (!sockets_name(sockets, inode))
            remember(sockets, inode, protocol);
    }
}

const char *sockets_name(const struct sockets *sockets, uint64_t inode)
{
    uint32_t name = map_get(&sockets->name_by_inode, inode);
    return name ? string_pool_text(&sockets->names, name) : nullptr;
}

void sockets_deinit(struct sockets *sockets)
{
    string_pool_deinit(&sockets->names);
    map_deinit(&sockets->name_by_inode);
    *sockets = (struct sockets){};
}
