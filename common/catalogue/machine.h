/* The PMUs that the kernel shows in sysfs, and the family of each kind of core. */
#pragma once

#include "common/catalogue/family.h"
#include "common/error.h"
#include "common/text/name_array.h"

struct core_pmu {
    char *name;     /* in sysfs */
    uint32_t type;  /* for perf_event_attr */
    u32_array cpus; /* empty unless the machine has several kinds of core */
    const struct family *family;
};

struct machine {
    const char *root;             /* put before /sys and /proc: "" but in tests */
    ARRAY(struct core_pmu) cores; /* empty without a PMU; two or more on a hybrid CPU */
};

/*
 * A core's identity is "VENDOR-FAMILY-MODEL/PMU" on x86, as in "GenuineIntel-6-8F/cpu", and
 * "arm-IMPLEMENTER-PART-REVISION/PMU" on Arm, as in "arm-41-D0C-r3p1/armv8_pmuv3_0". `cpu` stands
 * in for the part before the slash; nullptr asks the hardware.
 */
void machine_init(struct machine *machine, const char *root, const char *cpu);
void machine_deinit(struct machine *machine);

#define MACHINE_PMUS "/sys/bus/event_source/devices"
/* The first line of a file under the root; nullptr if it cannot be read. */
PRINTF_LIKE(2) char *machine_read(const struct machine *machine, const char *format, ...);
/* A number in /proc/sys/kernel. */
long machine_sysctl(const struct machine *machine, const char *name, long otherwise);

/* The entries of a folder under the root, sorted. */
PRINTF_LIKE(2) name_array machine_list(const struct machine *machine, const char *format, ...);
/* From the kernel's form, as in "0-3,8". */
void cpu_list_parse(const char *text, u32_array *cpus);
