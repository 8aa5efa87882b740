/* --memory-usage: each process's resident memory over time. */
#include "record/readings/readings.h"

#include "common/clock.h"
#include "common/proc.h"
#include "common/text/parse.h"
#include "common/text/text.h"
#include "format/streams/usage.h"

#include <ctype.h>
#include <glob.h>

#define OPTION "--memory-usage"

enum {
    KEY_MEMORY_USAGE = 0x100,
    SHORTEST_INTERVAL_MS = 10,
};

struct footprint {
    uint64_t serial; /* of the process */
    uint64_t round;
    uint64_t latest[MEMORY_USAGE_COLUMN_COUNT], written[MEMORY_USAGE_COLUMN_COUNT];
};

struct memory_usage {
    bool wanted[MEMORY_MOMENTS];
    struct reading_timer timer;
    ARRAY(struct footprint) footprints;
    struct map positions; /* by serial, from 1 */
    uint64_t round;
    bool has_written_nodes;
};

static struct error *parse_part(struct memory_usage *usage, const char *part)
{
    static const char *const words[] = {"begin", "timed", "end", "exit", "all", nullptr};
    int word = MEMORY_TIMED;
    if (isdigit(*part) || *part == '.')
        TRY(parse_duration(OPTION, part, &usage->timer.interval_ns));
    else
        TRY(parse_choice(OPTION, part, words, &word));
    if (usage->timer.interval_ns < SHORTEST_INTERVAL_MS * NS_PER_MS)
        return error_new(ERROR_USAGE, OPTION ": '%s' is too short; give %dms or more", part,
                         SHORTEST_INTERVAL_MS);
    for (int moment = 0; moment < MEMORY_MOMENTS; moment++)
        usage->wanted[moment] |=
            moment == MIN(word, MEMORY_AT_END) || text_equal(words[word], "all");
    return nullptr;
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    if (key != KEY_MEMORY_USAGE)
        return ARGP_ERR_UNKNOWN;
    struct memory_usage *usage = state->input;
    *usage = (struct memory_usage){.timer = {NS_PER_SECOND}};
    AUTO(name_array_free) name_array parts = names_split(value, ":,");
    struct error *error = parts.count ? nullptr : parse_part(usage, "all");
    ARRAY_EACH (part, &parts)
        error = error_first(error, parse_part(usage, *part));
    return record_option_outcome(state, error);
}

static bool is_wanted(const void *state, const struct session *)
{
    return ((const struct memory_usage *)state)->timer.interval_ns;
}

static struct error *prepare(void *, struct session *session)
{
    return readings_prepare(session, OPTION);
}

static void write_node(struct spool *spool, unsigned node, char *cpus, const char *meminfo)
{
    const char *total = meminfo ? strstr(meminfo, "MemTotal:") : nullptr;
    const char *unused = meminfo ? strstr(meminfo, "MemFree:") : nullptr;
    if (!total || !unused)
        return;
    spool_record(spool, TRACE_MEMORY_NODES,
                 (uint64_t[MEMORY_NODE_COLUMN_COUNT]){
                     node, trace_add_string(&spool->tables, strsep(&cpus, "\n")),
                     proc_number(total, "MemTotal"), proc_number(unused, "MemFree")});
}

/* A kernel without NUMA lists no node. */
static void write_nodes(struct spool *spool)
{
    glob_t nodes = {};
    glob("/sys/devices/system/node/node[0-9]*", 0, nullptr, &nodes);
    for (size_t i = 0; i < MAX(nodes.gl_pathc, 1); i++) {
        const char *node = nodes.gl_pathc ? nodes.gl_pathv[i] : nullptr;
        AUTO_FREE char *cpus =
            node ? proc_read("%s/cpulist", node) : proc_read("/sys/devices/system/cpu/online");
        AUTO_FREE char *meminfo = proc_read("%s/meminfo", node ? node : "/proc");
        write_node(spool, node ? strtoul(basename(node) + strlen("node"), nullptr, 10) : 0, cpus,
                   meminfo);
    }
    globfree(&nodes);
}

static bool read_sizes(uint32_t tid, uint64_t *row)
{
    AUTO_FREE char *text = proc_read("/proc/%u/smaps_rollup", tid);
    if (!proc_number(text, "Rss"))
        return false;
    row[MEMORY_USAGE_RESIDENT] = proc_number(text, "Rss");
    row[MEMORY_USAGE_SHARED] =
        proc_number(text, "Shared_Clean") + proc_number(text, "Shared_Dirty");
    row[MEMORY_USAGE_PRIVATE] =
        proc_number(text, "Private_Clean") + proc_number(text, "Private_Dirty");
    row[MEMORY_USAGE_WEIGHTED] = proc_number(text, "Pss");
    row[MEMORY_USAGE_SWAPPED] = proc_number(text, "Swap");
    return true;
}

static void write_moment(const struct memory_usage *usage, struct session *session,
                         struct footprint *footprint, enum memory_moment moment)
{
    if (!usage->wanted[moment] || !footprint->latest[MEMORY_USAGE_THREAD])
        return;
    footprint->latest[MEMORY_USAGE_MOMENT] = moment;
    memcpy(footprint->written, footprint->latest, sizeof footprint->written);
    spool_record(&session->spool, TRACE_MEMORY_USAGE, footprint->latest);
}

/* Readings come more often than the interval at first: then a doubling makes a row, too. */
static bool is_news(const struct memory_usage *usage, const struct footprint *footprint)
{
    const uint64_t *now = footprint->latest, *before = footprint->written;
    uint64_t since_ns = now[MEMORY_USAGE_TIME] - before[MEMORY_USAGE_TIME];
    uint64_t larger = MAX(now[MEMORY_USAGE_RESIDENT], before[MEMORY_USAGE_RESIDENT]);
    uint64_t smaller = MIN(now[MEMORY_USAGE_RESIDENT], before[MEMORY_USAGE_RESIDENT]);
    bool has_leapt = larger >= 2 * smaller;
    /* The weighted size moves whenever any program starts. */
    return (larger != smaller || now[MEMORY_USAGE_PRIVATE] != before[MEMORY_USAGE_PRIVATE]) &&
           (has_leapt || since_ns >= usage->timer.interval_ns - usage->timer.interval_ns / 16);
}

static void read_process(struct memory_usage *usage, struct session *session, struct thread *thread)
{
    uint64_t serial = thread->process->serial;
    struct footprint *footprint = MAP_ITEM(&usage->positions, serial, &usage->footprints, {serial});
    bool is_first = !footprint->latest[MEMORY_USAGE_RESIDENT];
    if (TAKE_LEAVING(footprint->round, usage->round) == usage->round ||
        !read_sizes(thread->tid, footprint->latest))
        return;
    footprint->latest[MEMORY_USAGE_TIME] = recording_time(&session->recording, monotonic_ns());
    footprint->latest[MEMORY_USAGE_THREAD] = recording_thread(&session->recording, thread);
    if (is_first && usage->wanted[MEMORY_AT_BEGIN])
        write_moment(usage, session, footprint, MEMORY_AT_BEGIN);
    else if (is_news(usage, footprint))
        write_moment(usage, session, footprint, MEMORY_TIMED);
}

static void end_those_missed(struct memory_usage *usage, struct session *session)
{
    size_t kept = 0;
    map_clear(&usage->positions);
    ARRAY_EACH (footprint, &usage->footprints) {
        if (footprint->round != usage->round) {
            write_moment(usage, session, footprint, MEMORY_AT_END);
            continue;
        }
        usage->footprints.items[kept++] = *footprint;
        map_put(&usage->positions, footprint->serial, kept);
    }
    usage->footprints.count = kept;
}

static void read_all(struct memory_usage *usage, struct session *session)
{
    usage->round++;
    ARRAY_EACH (slot, &session->recording.tasks.threads.slots)
        if (readings_want(session, slot->task))
            read_process(usage, session, slot->task);
    end_those_missed(usage, session);
}

static struct error *tick(void *state, struct session *session, uint64_t now_ns)
{
    struct memory_usage *usage = state;
    if (!TAKE_LEAVING(usage->has_written_nodes, true))
        write_nodes(&session->spool);
    if (reading_timer_is_due(&usage->timer, session, now_ns)) {
        read_all(usage, session);
        reading_timer_rest(&usage->timer, session, now_ns);
    }
    return nullptr;
}

/* The next segment starts from a row of its own. */
static void checkpoint(void *state, struct session *, bool ends_segment)
{
    struct memory_usage *usage = state;
    if (!ends_segment)
        return;
    ARRAY_EACH (footprint, &usage->footprints) {
        footprint->latest[MEMORY_USAGE_THREAD] = 0;
        memset(footprint->written, 0, sizeof footprint->written);
    }
    usage->timer.next_ns = 0;
    usage->has_written_nodes = false;
}

static void finish(void *state, struct session *session, [[maybe_unused]] uint64_t now_ns)
{
    struct memory_usage *usage = state;
    if (session->probes.is_on)
        read_all(usage, session);
    usage->round++;
    end_those_missed(usage, session);
}

static void deinit(void *state)
{
    struct memory_usage *usage = state;
    free(usage->footprints.items);
    map_deinit(&usage->positions);
}

static const struct argp_option options[] = {
    {"memory-usage", KEY_MEMORY_USAGE, "WHEN", OPTION_ARG_OPTIONAL,
     "Resident, shared, private and weighted memory: all, or any of begin:timed:end:INTERVAL "
     "(default all:1s)",
     1},
    {},
};

static const struct collector memory_usage_collector = {
    .state_size = sizeof(struct memory_usage),
    .argp = &(const struct argp){options, parse_option},
    .is_wanted = is_wanted,
    .prepare = prepare,
    .tick = tick,
    .checkpoint = checkpoint,
    .finish = finish,
    .deinit = deinit,
};
REGISTER(collectors, memory_usage_collector);
