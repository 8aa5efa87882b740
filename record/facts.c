#include "record/facts.h"

#include "common/proc.h"
#include "common/text/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/utsname.h>

void facts_of_options(struct spool *spool, const struct record_options *options)
{
    spool_fact(spool, FACT_RECORDER, "calrec " VERSION);
    ARRAY_EACH (label, &options->labels) {
        const char *value = strchr(*label, '=');
        AUTO_FREE char *key = text_format(FACT_LABEL_PREFIX "%.*s", (int)(value - *label), *label);
        spool_fact(spool, key, "%s", value + 1);
    }
}

/* Only its first lines are read: the kernel takes a while over each CPU. */
static void write_cpu_model(struct spool *spool)
{
    char text[1024] = "";
    AUTO_CLOSE int fd = open("/proc/cpuinfo", O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, text, sizeof text - 1) <= 0)
        return;
    const char *name = proc_field(text, "model name"), *maker = proc_field(text, "CPU implementer");
    const char *part = proc_field(text, "CPU part");
    if (name)
        spool_fact(spool, FACT_CPU_MODEL, "%.*s (family %" PRIu64 ", model %" PRIu64 ")",
                   (int)strcspn(name, "\n"), name, proc_number(text, "cpu family"),
                   proc_number(text, "model"));
    else if (maker && part)
        spool_fact(spool, FACT_CPU_MODEL, "Arm implementer %.4s, part %.5s", maker, part);
}

static void write_machine(struct spool *spool, size_t cpu_count)
{
    struct utsname system;
    uname(&system);
    spool_fact(spool, FACT_HOST, "%s", system.nodename);
    spool_fact(spool, FACT_KERNEL, "%s", system.release);
    spool_fact(spool, FACT_ARCHITECTURE, "%s", system.machine);
    spool_fact(spool, FACT_CPU_COUNT, "%zu", cpu_count);
    write_cpu_model(spool);
}

static void write_target(struct session *session)
{
    static const char *const scopes[] = {"launch", "attach", "system"};
    const struct record_options *options = session->options;
    AUTO_FREE char *program =
        options->scope == SCOPE_LAUNCH ? text_copy(options->program[0]) : nullptr;
    AUTO_FREE char *arguments = nullptr;
    ARRAY_EACH (pid, &session->roots) {
        struct proc_stat stat;
        if (proc_stat_read(*pid, &stat))
            text_append(&program, ", ", "%s", stat.name);
    }
    if (options->scope == SCOPE_SYSTEM)
        program = options->cgroup ? text_format("cgroup %s", options->cgroup)
                                  : text_copy(options->cpus.count ? "chosen CPUs" : "whole system");
    for (char **word = options->program; options->saves_arguments && word && word[1]; word++) {
        AUTO_FREE char *quoted = text_shell_word(word[1]);
        text_append(&arguments, " ", "%s", quoted);
    }
    if (options->scope == SCOPE_LAUNCH && options->program[1] && !arguments)
        arguments = text_copy(ARGUMENTS_NOT_SAVED);
    spool_fact(&session->spool, FACT_SCOPE, "%s", scopes[options->scope]);
    spool_fact(&session->spool, FACT_PROGRAM, "%s", program ? program : "");
    if (arguments)
        spool_fact(&session->spool, FACT_ARGUMENTS, "%s", arguments);
    if (options->process_names)
        spool_note(&session->spool, "processes", "Only processes named %s were kept.",
                   options->process_names);
}

void facts_of_session(struct session *session)
{
    struct spool *spool = &session->spool;
    const struct plan *plan = &session->plan;
    facts_of_options(spool, session->options);
    write_machine(spool, session->probes.cpus.count);
    write_target(session);
    AUTO_FREE char *measurements = name_array_join(&plan->measurements, ",");
    spool_fact(spool, FACT_MEASUREMENTS, "%s", measurements);
    if (plan->frequency)
        spool_fact(spool, FACT_FREQUENCY, "%" PRIu64, plan->frequency);
    bool has_kernel =
        plan->sampled.count ? !plan->sampled.items[0].attr.exclude_kernel : plan->kernel_allowed;
    spool_fact(spool, FACT_KERNEL_SAMPLED, "%s", has_kernel ? "yes" : "no");
    spool_fact(spool, FACT_SNAPSHOT_BYTES, "%u", session->snapshot_bytes);
}
