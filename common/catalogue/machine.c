#include "common/catalogue/machine.h"

#include "common/proc.h"
#include "common/text/text.h"

#include <ctype.h>
#include <dirent.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

enum {
    MAX_CPUS = 1 << 16
};

char *machine_read(const struct machine *machine, const char *format, ...)
{
    AUTO_FREE char *name = TEXT_OF_ARGUMENTS(format);
    char *text = proc_read("%s%s", machine->root, name);
    return strsep(&text, "\n");
}

long machine_sysctl(const struct machine *machine, const char *name, long otherwise)
{
    AUTO_FREE char *value = machine_read(machine, "/proc/sys/kernel/%s", name);
    return value ? strtol(value, nullptr, 10) : otherwise;
}

name_array machine_list(const struct machine *machine, const char *format, ...)
{
    AUTO_FREE char *name = TEXT_OF_ARGUMENTS(format);
    AUTO_FREE char *path = text_format("%s%s", machine->root, name);
    AUTO_FREE struct dirent **entries = nullptr;
    name_array names = {};
    int count = scandir(path, &entries, nullptr, alphasort);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.')
            ARRAY_PUSH(&names, text_copy(entries[i]->d_name));
        free(entries[i]);
    }
    return names;
}

void cpu_list_parse(const char *text, u32_array *cpus)
{
    for (char *end; isdigit((unsigned char)*text); text = end + (*end == ',')) {
        unsigned long first = strtoul(text, &end, 10);
        unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        for (unsigned long cpu = first; cpu <= last && cpu < MAX_CPUS; cpu++)
            ARRAY_PUSH(cpus, (uint32_t)cpu);
    }
}

#ifdef __x86_64__
static char *identify_cpu(const struct machine *, [[maybe_unused]] uint32_t cpu)
{
    unsigned vendor[3], signature, unused[3];
    __cpuid(0, signature, vendor[0], vendor[2], vendor[1]);
    __cpuid(1, signature, unused[0], unused[1], unused[2]);
    unsigned family = signature >> 8 & 0xf;
    unsigned model = (signature >> 4 & 0xf) | (signature >> 12 & 0xf0);
    return text_format("%.12s-%u-%02X", (const char *)vendor,
                       family == 0xf ? family + (signature >> 20 & 0xff) : family, model);
}
#else
static char *identify_cpu(const struct machine *machine, uint32_t cpu)
{
    AUTO_FREE char *text =
        machine_read(machine, "/sys/devices/system/cpu/cpu%u/regs/identification/midr_el1", cpu);
    unsigned long midr = text ? strtoul(text, nullptr, 16) : 0;
    return text_format("arm-%02lX-%03lX-r%lup%lu", midr >> 24 & 0xff, midr >> 4 & 0xfff,
                       midr >> 20 & 0xf, midr & 0xf);
}
#endif

/* A core's PMU is called "cpu" or has a list named "cpus"; other PMUs have a "cpumask". */
static void add_if_core(struct machine *machine, const char *name, const char *cpu)
{
    AUTO_FREE char *cpus = machine_read(machine, MACHINE_PMUS "/%s/cpus", name);
    if (cpus ? !*cpus : !text_equal(name, "cpu"))
        return;
    AUTO_FREE char *type = machine_read(machine, MACHINE_PMUS "/%s/type", name);
    if (!type)
        return;
    struct core_pmu core = {text_copy(name), (uint32_t)strtoul(type, nullptr, 10)};
    cpu_list_parse(cpus ? cpus : "", &core.cpus);
    AUTO_FREE char *found =
        cpu ? nullptr : identify_cpu(machine, core.cpus.count ? core.cpus.items[0] : 0);
    AUTO_FREE char *identity = text_format("%s/%s", cpu ? cpu : found, name);
    core.family = family_of_core(identity);
    ARRAY_PUSH(&machine->cores, core);
}

void machine_init(struct machine *machine, const char *root, const char *cpu)
{
    *machine = (struct machine){.root = root};
    AUTO(name_array_free) name_array names = machine_list(machine, MACHINE_PMUS);
    ARRAY_EACH (name, &names)
        add_if_core(machine, *name, cpu);
    if (machine->cores.count == 1)
        ARRAY_FREE(&machine->cores.items[0].cpus);
}

void machine_deinit(struct machine *machine)
{
    ARRAY_EACH (core, &machine->cores) {
        free(core->name);
        ARRAY_FREE(&core->cpus);
    }
    ARRAY_FREE(&machine->cores);
}
