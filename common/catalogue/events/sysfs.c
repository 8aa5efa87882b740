#include "common/catalogue/events/sysfs.h"

#include "common/proc.h"
#include "common/text/text.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <sys/syscall.h>

#define TRACEFS "/sys/kernel/tracing"

static char *read_event(const struct machine *machine, const char *pmu, const char *name)
{
    AUTO_FREE char *lower = text_lower(text_copy(name));
    return machine_read(machine, MACHINE_PMUS "/%s/events/%s", pmu, lower);
}

bool sysfs_has_event(const struct machine *machine, const char *pmu, const char *name)
{
    AUTO_FREE char *terms = read_event(machine, pmu, name);
    return terms;
}

static __u64 *config_word(struct perf_event_attr *attr, const char *name)
{
    return text_equal(name, "config")    ? &attr->config
           : text_equal(name, "config1") ? &attr->config1
           : text_equal(name, "config2") ? &attr->config2
                                         : nullptr;
}

/* Spreads the value over bits given as in "config:0-7,32-35". */
static bool set_field(struct perf_event_attr *attr, char *format, uint64_t value)
{
    __u64 *word = config_word(attr, strsep(&format, ":"));
    AUTO_ARRAY u32_array bits = {};
    cpu_list_parse(format ? format : "0-63", &bits);
    for (size_t i = 0; word && i < bits.count && bits.items[i] < 64; i++, value >>= 1)
        *word = (*word & ~(UINT64_C(1) << bits.items[i])) | (value & 1) << bits.items[i];
    return word && !value;
}

static struct error *apply_terms(const struct machine *machine, const char *pmu, const char *terms,
                                 bool may_name_events, struct perf_event_attr *attr)
{
    AUTO(name_array_free) name_array list = names_split(terms, ",");
    ARRAY_EACH (term, &list) {
        char *text = *term, *end = nullptr;
        const char *name = strsep(&text, "=");
        AUTO_FREE char *event = may_name_events && !text ? read_event(machine, pmu, name) : nullptr;
        if (event) {
            TRY(apply_terms(machine, pmu, event, false, attr));
            continue;
        }
        AUTO_FREE char *format =
            config_word(attr, name)
                ? text_copy(name)
                : machine_read(machine, MACHINE_PMUS "/%s/format/%s", pmu, name);
        if (!format)
            return error_new(ERROR_MISSING, "the PMU %s has no '%s'; see " MACHINE_PMUS "/%s", pmu,
                             name, pmu);
        uint64_t value = text ? strtoull(text, &end, 0) : 1;
        if ((text && (end == text || *end)) || !set_field(attr, format, value))
            return error_new(ERROR_USAGE,
                             "'%s' does not fit the field %s of the PMU %s; see " MACHINE_PMUS
                             "/%s/format",
                             text ? text : "1", name, pmu, pmu);
    }
    return nullptr;
}

struct error *sysfs_encode(const struct machine *machine, const char *pmu, const char *terms,
                           struct perf_event_attr *attr)
{
    AUTO_FREE char *type = machine_read(machine, MACHINE_PMUS "/%s/type", pmu);
    if (!type)
        return error_new(ERROR_MISSING, "this machine has no PMU '%s'; see " MACHINE_PMUS, pmu);
    AUTO_FREE char *shared_by = machine_read(machine, MACHINE_PMUS "/%s/cpumask", pmu);
    if (shared_by && !text_starts_with(pmu, "ibs_"))
        return error_new(ERROR_UNSUPPORTED,
                         "the PMU %s counts for a whole socket, not for programs; use a core's "
                         "event, or -m cpu:memory for bandwidth",
                         pmu);
    attr->type = (uint32_t)strtoul(type, nullptr, 10);
    return apply_terms(machine, pmu, terms, true, attr);
}

/* Containers seldom have it mounted. Root can have a mount that is attached nowhere. */
static int open_tracefs(const struct machine *machine)
{
    static const char *const places[] = {TRACEFS, "/sys/kernel/debug/tracing"};
    for (size_t i = 0; i < LENGTH_OF(places); i++) {
        AUTO_FREE char *path = text_format("%s%s", machine->root, places[i]);
        AUTO_CLOSE int mounted = open(path, O_PATH | O_CLOEXEC);
        if (faccessat(mounted, "events", X_OK, 0) == 0)
            return TAKE_FD(mounted);
    }
    AUTO_CLOSE int context =
        *machine->root ? -1 : (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
    if (context < 0 ||
        syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) != 0)
        return -1;
    return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
}

struct error *sysfs_encode_tracepoint(const struct machine *machine, const char *name,
                                      struct perf_event_attr *attr)
{
    const char *colon = strchr(name, ':');
    AUTO_CLOSE int tracefs = colon ? open_tracefs(machine) : -1;
    AUTO_FREE char *id = tracefs < 0 ? nullptr
                                     : proc_read("/proc/self/fd/%d/events/%.*s/%s/id", tracefs,
                                                 (int)(colon - name), name, colon + 1);
    if (id) {
        attr->type = PERF_TYPE_TRACEPOINT;
        attr->config = strtoull(id, nullptr, 10);
        return nullptr;
    }
    return error_new(ERROR_MISSING,
                     "no event or readable tracepoint is called '%s'; see `calrep info all`, or "
                     "for tracepoints run as root, in a container with " TRACEFS " mounted",
                     name);
}
