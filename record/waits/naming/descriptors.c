/* Pipes, sockets, files and sets of them. Declared in primitive.h. */
#include "record/waits/naming/primitive.h"

#include "common/text/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>

enum {
    NAMED_MEMBERS = 3,
    SEARCHED_MEMBERS = 1024,
};

struct descriptor {
    const char *kind;
    char name[PATH_MAX];
    uint64_t unnamed_socket;
};

static void describe_socket(const struct waiter *waiter, const char *link, uint64_t inode,
                            struct descriptor *is)
{
    struct sockets *sockets = &waiter->namer->sockets;
    is->kind = KIND_SOCKET;
    if (!sockets_name(sockets, inode))
        sockets_learn(sockets, waiter->glance->tid, link, inode, is->name, sizeof is->name);
    if (sockets_name(sockets, inode))
        snprintf(is->name, sizeof is->name, "%s", sockets_name(sockets, inode));
    else
        is->unnamed_socket = inode;
}

static bool is_fifo(const char *link)
{
    struct statx status; /* from the cache: the file's server may be what the target waits for */
    return statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_TYPE, &status) == 0 &&
           S_ISFIFO(status.stx_mode);
}

static void describe(const struct waiter *waiter, int fd, struct descriptor *is)
{
    char link[64], type[32];
    snprintf(link, sizeof link, "/proc/%u/fd/%d", waiter->glance->tid, fd);
    ssize_t size = readlink(link, is->name, sizeof is->name - 1);
    is->name[MAX(size, 0)] = '\0';
    is->kind = KIND_FILE;
    is->unnamed_socket = 0;
    if (size <= 0)
        snprintf(is->name, sizeof is->name, "closed fd %d", fd);
    else if (text_starts_with(is->name, "socket:["))
        describe_socket(waiter, link, strtoull(is->name + strlen("socket:["), nullptr, 10), is);
    else if (sscanf(is->name, "anon_inode:[%31[^]]", type) == 1 ||
             sscanf(is->name, "anon_inode:%31s", type) == 1)
        snprintf(is->name, sizeof is->name, "%s fd %d", type, fd);
    else if (text_starts_with(is->name, "pipe:[") || is_fifo(link))
        is->kind = KIND_PIPE;
}

void descriptor_identify(const struct waiter *waiter, struct wait *wait)
{
    struct descriptor is;
    describe(waiter, (int)waiter->call->arguments[0], &is);
    primitive_set(waiter, wait, is.kind, "%s", is.name);
    wait->socket = is.unnamed_socket;
}

/* The lowest descriptors are named: they are the ones that stay, such as a server's listeners. */
static uint32_t members_text(const struct waiter *waiter, u32_array *fds)
{
    AUTO(string_pool_deinit) struct string_pool seen = {};
    AUTO_FREE char *text = nullptr;
    size_t named = MIN(fds->count, NAMED_MEMBERS);
    for (size_t i = 0; i < named; i++) {
        for (size_t other = i + 1; other < fds->count; other++)
            if (fds->items[other] < fds->items[i])
                fds->items[i] = TAKE_LEAVING(fds->items[other], fds->items[i]);
        struct descriptor is;
        describe(waiter, (int)fds->items[i], &is);
        size_t known = string_pool_count(&seen);
        if (string_pool_add(&seen, is.name) >= known)
            text_append(&text, ", ", "%s", is.name);
    }
    if (fds->count > named)
        text_append(&text, " ", "and more");
    return trace_add_string(&waiter->recording->spool->tables, text);
}

/* With no descriptor, the call is a way to sleep. */
static void name_set(const struct waiter *waiter, struct wait *wait, u32_array *fds)
{
    if (!fds->count)
        return;
    wait->kind = trace_add_string(&waiter->recording->spool->tables, KIND_POLL_SET);
    wait->primitive = members_text(waiter, fds);
}

void poll_identify(const struct waiter *waiter, struct wait *wait)
{
    struct pollfd entries[SEARCHED_MEMBERS];
    const uint64_t *arguments = waiter->call->arguments;
    size_t size = glance_memory(waiter->glance, arguments[0], entries,
                                MIN((uint32_t)arguments[1], SEARCHED_MEMBERS) * sizeof *entries);
    AUTO_ARRAY u32_array fds = {};
    for (size_t i = 0; i < size / sizeof *entries; i++)
        if (entries[i].fd >= 0)
            ARRAY_PUSH(&fds, entries[i].fd);
    name_set(waiter, wait, &fds);
}

void select_identify(const struct waiter *waiter, struct wait *wait)
{
    const uint64_t *arguments = waiter->call->arguments;
    size_t count = MIN((uint32_t)arguments[0], SEARCHED_MEMBERS);
    uint8_t sets[3][SEARCHED_MEMBERS / CHAR_BIT] = {};
    for (size_t set = 0; set < LENGTH_OF(sets); set++)
        if (arguments[1 + set])
            glance_memory(waiter->glance, arguments[1 + set], sets[set], howmany(count, CHAR_BIT));
    AUTO_ARRAY u32_array fds = {};
    for (uint32_t fd = 0; fd < count; fd++)
        if (isset(sets[0], fd) || isset(sets[1], fd) || isset(sets[2], fd))
            ARRAY_PUSH(&fds, fd);
    name_set(waiter, wait, &fds);
}

static uint32_t read_epoll_members(const struct waiter *waiter, int fd)
{
    AUTO_FREE char *path = text_format("/proc/%u/fdinfo/%d", waiter->glance->tid, fd);
    AUTO_FCLOSE FILE *info = fopen(path, "re");
    AUTO_ARRAY u32_array fds = {};
    for (char line[256]; info && fgets(line, sizeof line, info);)
        if (text_starts_with(line, "tfd:"))
            ARRAY_PUSH(&fds, strtoul(line + strlen("tfd:"), nullptr, 10));
    return fds.count ? members_text(waiter, &fds)
                     : trace_add_string(&waiter->recording->spool->tables, "empty");
}

/* The members come and go, so they are no part of the name. */
void epoll_identify(const struct waiter *waiter, struct wait *wait)
{
    int fd = (int)waiter->call->arguments[0];
    struct map *known = &waiter->namer->epoll_members;
    uint64_t key = map_pair(waiter->process->pid, fd);
    primitive_set(waiter, wait, KIND_POLL_SET, "epoll fd %d", fd);
    if (!map_get(known, key))
        map_put(known, key, read_epoll_members(waiter, fd));
    wait->members = map_get(known, key);
}
