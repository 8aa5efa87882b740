#include "record/pipeline/code/jit_code.h"

#include "common/clock.h"
#include "common/proc.h"
#include "common/text/text.h"
#include "format/streams/late_names.h"
#include "record/names/jit_map.h"
#include "record/pipeline/code/mapped_file.h"

#include <fcntl.h>

enum {
    LOOK_AGAIN_MS = 20,
    /* A process's start and a file's time are both known only to a clock tick. */
    CLOCK_SLACK_MS = 50,
    /* Users have a JVM write its map just after they have recorded it. */
    LATE_MAP_SECONDS = 60,
    MAX_UNNAMED = 1 << 18,
};

struct jit_code {
    uint64_t serial, salt;
    int folder;       /* the process's /tmp, which outlives it */
    uint32_t own_pid; /* as it knows it */
    uid_t owner;
    uint64_t born_ns; /* since 1970 */
    uint64_t gone_ns; /* likewise; 0 while it may live */

    struct jit_map *map;
    int map_fd; /* belongs to `map` */
    off_t known_size;
    uint64_t looked_ns, change_ns; /* `change_ns` is when unread lines were written, or 0 */
    bool has_changed;
    /*
     * CPUs are read in turn, so samples from before the last lines that were read can still come.
     */
    uint64_t last_lines_ns, earlier_salt;
    struct map unnamed; /* a set of addresses */
};

static void locate(struct jit_code *jit, uint32_t pid, uint32_t tid)
{
    struct proc_stat stat;
    AUTO_FREE char *status = proc_read("/proc/%u/status", tid);
    AUTO_FREE char *folder = text_format("/proc/%u/root/tmp", tid);
    if (!status || !proc_stat_read(pid, &stat))
        return;
    jit->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    jit->born_ns = clock_ns(CLOCK_REALTIME) - (clock_ns(CLOCK_BOOTTIME) - stat.start_ns);
    jit->owner = proc_last_number(status, "Uid");
    jit->own_pid = proc_field(status, "NStgid") ? proc_last_number(status, "NStgid") : pid;
}

/* Of a process that has ended, only a map in our own /tmp and under our own ids can be found. */
static void locate_ended(struct jit_code *jit, uint32_t pid, uint64_t born_ns)
{
    close_at_exit(&jit->folder);
    jit->folder = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
    jit->own_pid = pid;
    jit->owner = geteuid();
    jit->born_ns = born_ns;
}

/* A process that is older than the recording is the recorded one, and may still be writing. */
static void locate_imported(struct jit_code *jit, const struct modules *modules, uint32_t pid)
{
    uint64_t recorded_ns = timespec_ns(modules->recorded_at);
    locate(jit, pid, pid);
    if (jit->folder >= 0 && jit->born_ns < recorded_ns)
        return;
    locate_ended(jit, pid, modules->jit_maps_since_ns);
    jit->gone_ns = recorded_ns + LATE_MAP_SECONDS * NS_PER_SECOND;
}

struct jit_code *jit_code_create(struct modules *modules, uint64_t serial, uint32_t pid,
                                 uint32_t tid, uint64_t start_ns)
{
    struct jit_code *jit = NEW(struct jit_code);
    *jit = (struct jit_code){serial, modules_new_salt(modules), .folder = -1};
    if (modules->is_live)
        locate(jit, pid, tid);
    else if (modules->jit_maps_since_ns)
        locate_imported(jit, modules, pid);
    /* A brief process can end before its first sample is read. */
    if (modules->is_live && jit->folder < 0 && start_ns)
        locate_ended(jit, pid, clock_ns(CLOCK_REALTIME) - (monotonic_ns() - start_ns));
    return jit;
}

void jit_code_destroy(struct jit_code *jit)
{
    if (!jit)
        return;
    if (jit->map)
        jit_map_destroy(jit->map);
    close_at_exit(&jit->folder);
    map_deinit(&jit->unnamed);
    free(jit);
}

/* Not a link to another user's file, and not left by an earlier process with the same id. */
static bool is_own_map(const struct stat *status, const void *context)
{
    const struct jit_code *jit = context;
    return status->st_uid == jit->owner && status->st_nlink == 1 &&
           (!jit->gone_ns || timespec_ns(status->st_mtim) <= jit->gone_ns) &&
           timespec_ns(status->st_mtim) + CLOCK_SLACK_MS * NS_PER_MS >= jit->born_ns;
}

static void look_at_map(struct jit_code *jit)
{
    struct stat status;
    jit->looked_ns = monotonic_ns();
    if (!jit->map && jit->folder >= 0) {
        AUTO_FREE char *name = text_format("perf-%u.map", jit->own_pid);
        jit->map_fd = open_regular_file(jit->folder, name, O_NOFOLLOW, &status, is_own_map, jit);
        jit->map = jit->map_fd < 0 ? nullptr : jit_map_create(jit->map_fd);
    }
    if (!jit->map || jit->change_ns || fstat(jit->map_fd, &status) != 0 ||
        status.st_size == jit->known_size)
        return;
    uint64_t age = minus_or_zero(clock_ns(CLOCK_REALTIME), timespec_ns(status.st_mtim));
    jit->change_ns = jit->known_size && age < jit->looked_ns ? jit->looked_ns - age : 1;
    jit->known_size = status.st_size;
}

static void read_map(struct jit_code *jit)
{
    if (!jit->change_ns)
        return;
    jit->last_lines_ns = TAKE_LEAVING(jit->change_ns, 0);
    jit->earlier_salt = jit->salt;
    jit->has_changed |= jit_map_update(jit->map);
}

/* Samples are read late, so new lines wait for the first sample that is not older than they are. */
uint64_t jit_code_salt(struct jit_code *jit, struct modules *modules, uint64_t time_ns)
{
    if (time_ns > jit->looked_ns + LOOK_AGAIN_MS * NS_PER_MS || !jit->looked_ns)
        look_at_map(jit);
    if (time_ns >= jit->change_ns)
        read_map(jit);
    if (TAKE_LEAVING(jit->has_changed, false))
        jit->salt = modules_new_salt(modules);
    return time_ns < jit->last_lines_ns ? jit->earlier_salt : jit->salt;
}

/* The same address is other code in another process, so each has a module of its own. */
static uint32_t module_of(const struct jit_code *jit, struct spool *spool, uint16_t machine)
{
    struct trace_module module = {hash_u64(spool->run_id + jit->serial), TRACE_MODULE_ANONYMOUS,
                                  trace_add_string(&spool->tables, "[jit]"), .machine = machine};
    return trace_add_module(&spool->tables, module);
}

static bool find(struct jit_code *jit, uint64_t address, uint64_t time_ns, struct symbol *symbol)
{
    return jit->map && (time_ns < jit->last_lines_ns ? jit_map_find_earlier
                                                     : jit_map_find)(jit->map, address, symbol);
}

uint32_t jit_code_frame(struct jit_code *jit, struct spool *spool, uint16_t machine,
                        uint64_t address, uint64_t time_ns)
{
    struct symbol symbol;
    if (!find(jit, address, time_ns, &symbol))
        read_map(jit);
    if (!find(jit, address, time_ns, &symbol)) {
        symbol = (struct symbol){};
        if (jit->folder >= 0 && jit->unnamed.count < MAX_UNNAMED)
            map_put(&jit->unnamed, address, 1);
    }
    struct trace_symbol entry = {symbol.start, symbol.size, module_of(jit, spool, machine)};
    entry.name = trace_add_string(&spool->tables, symbol.name);
    return trace_add_frame(&spool->tables, trace_add_symbol(&spool->tables, entry), address);
}

void jit_code_name_late(struct jit_code *jit, struct spool *spool, uint16_t machine)
{
    if (!jit || !jit->unnamed.count)
        return;
    look_at_map(jit);
    read_map(jit);
    AUTO(map_deinit) struct map written = {};
    AUTO(map_deinit) struct map unnamed = TAKE_LEAVING(jit->unnamed, (struct map){});
    for (size_t i = 0; i < unnamed.capacity; i++) {
        struct symbol symbol;
        uint64_t address = map_slot_key(&unnamed.slots[i]);
        if (!unnamed.slots[i].value)
            continue;
        if (!find(jit, address, UINT64_MAX, &symbol)) {
            map_put(&jit->unnamed, address, 1);
        } else if (!map_get(&written, symbol.start)) {
            map_put(&written, symbol.start, 1);
            uint64_t row[] = {module_of(jit, spool, machine), symbol.start, symbol.size, 0};
            row[LATE_NAME_TEXT] = trace_add_string(&spool->tables, symbol.name);
            spool_record(spool, TRACE_LATE_NAMES, row);
        }
    }
}
