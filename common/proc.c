#include "common/proc.h"

#include "common/text/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>

char *proc_read(const char *format, ...)
{
    enum {
        READ_BYTES = 4096
    };
    AUTO_FREE char *path = TEXT_OF_ARGUMENTS(format);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_ARRAY ARRAY(char) text = {};
    for (ssize_t got = 1; got; text.count += got) {
        ARRAY_RESERVE(&text, text.count + READ_BYTES + 1);
        got = fd < 0 ? -1 : read(fd, text.items + text.count, READ_BYTES);
        if (got < 0)
            return nullptr;
    }
    text.items[text.count] = '\0';
    return TAKE(text.items);
}

void proc_list(u32_array *ids, const char *format, ...)
{
    AUTO_FREE char *path = TEXT_OF_ARGUMENTS(format);
    DIR *folder = opendir(path);
    ids->count = 0;
    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));)
        if (*entry->d_name >= '0' && *entry->d_name <= '9')
            ARRAY_PUSH(ids, strtoul(entry->d_name, nullptr, 10));
    closedir(folder);
}

void proc_add_children(u32_array *pids, uint32_t pid, uint32_t tid)
{
    AUTO_FREE char *children = proc_read("/proc/%u/task/%u/children", pid, tid);
    for (char *at = children; at && *at >= '0' && *at <= '9'; at += *at == ' ')
        ARRAY_PUSH(pids, strtoul(at, &at, 10));
}

const char *proc_field(const char *text, const char *key)
{
    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (!text_starts_with(line, key))
            continue;
        const char *after = line + strlen(key) + strspn(line + strlen(key), " \t");
        if (*after == ':')
            return after + 1 + strspn(after + 1, " \t");
    }
    return nullptr;
}

uint64_t proc_number(const char *text, const char *key)
{
    const char *value = proc_field(text, key);
    return value ? strtoull(value, nullptr, 10) : 0;
}

uint64_t proc_last_number(const char *text, const char *key)
{
    uint64_t number = 0;
    for (char *at = (char *)proc_field(text, key); at && *at >= '0' && *at <= '9';
         at += strspn(at, " \t"))
        number = strtoull(at, &at, 10);
    return number;
}

uint64_t proc_ticks_ns(uint64_t ticks)
{
    return ticks * (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
}

bool proc_stat_read(uint32_t pid, struct proc_stat *stat)
{
    enum {
        PARENT = 4,
        FLAGS = 9,
        MINOR = 10,
        MAJOR = 12,
        USER = 14,
        SYSTEM = 15,
        THREADS = 20,
        START = 22
    };
    enum {
        PF_EXITING = 4
    };
    AUTO_FREE char *text = proc_read("/proc/%u/stat", pid);
    /* The name may itself hold brackets and spaces. */
    char *name = text ? strchr(text, '(') : nullptr, *at = name ? strrchr(name, ')') : nullptr;
    if (!at || strlen(at) < sizeof ") S")
        return false;
    *stat = (struct proc_stat){};
    snprintf(stat->name, sizeof stat->name, "%.*s", (int)(at - name - 1), name + 1);
    uint64_t fields[START + 1];
    at += strlen(") S");
    for (int i = PARENT; i <= START; i++)
        fields[i] = strtoull(at, &at, 10);
    stat->is_ending = fields[FLAGS] & PF_EXITING;
    stat->parent_pid = fields[PARENT];
    stat->thread_count = fields[THREADS];
    stat->minor_faults = fields[MINOR] + fields[MINOR + 1];
    stat->major_faults = fields[MAJOR] + fields[MAJOR + 1];
    stat->user_ns = proc_ticks_ns(fields[USER] + fields[USER + 2]);
    stat->system_ns = proc_ticks_ns(fields[SYSTEM] + fields[SYSTEM + 2]);
    stat->start_ns = proc_ticks_ns(fields[START]);
    return true;
}
