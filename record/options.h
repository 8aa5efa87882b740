/* calrec's command line. */
#pragma once

#include "record/collector.h"
#include "record/output/spool.h"
#include "record/plan.h"

enum scope {
    SCOPE_LAUNCH,
    SCOPE_ATTACH,
    SCOPE_SYSTEM,
};

struct record_options {
    char **command_line; /* main's argv */
    char **program; /* nullptr if there is none; with -p or -a it only sets how long to record */
    enum scope scope;
    u32_array pids, cpus;
    const char *cgroup, *process_names, *import_path;
    bool keeps_idle, own_threads_only, saves_arguments, checks_machine;
    bool is_quiet, shows_status;

    struct plan_request plan;
    struct spool_options spool;
    ARRAY(const char *) labels; /* KEY=VALUE */

    uint64_t duration_ns; /* UINT64_MAX for none */
    uint64_t delay_ns;
    bool starts_paused;
    int pause_signal, resume_signal, dump_signal; /* 0 for none */

    struct collectors collectors;
};

/* It prints and exits for --help, --version and an unknown option. */
[[nodiscard]] struct error *record_options_parse(struct record_options *options, int argc,
                                                 char **argv);
void record_options_deinit(struct record_options *options);

/* For an argp parser, a collector's too: prints an error, if there is one, and exits. */
error_t record_option_outcome(struct argp_state *state, struct error *error);
