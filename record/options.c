#include "record/options.h"

#include "common/text/parse.h"
#include "common/text/text.h"
#include "record/target/launch.h"

enum option_key {
    KEY_LABEL = 0x100,
    KEY_SAVE_ARGS,
    KEY_CPU,
    KEY_CGROUP,
    KEY_PROCESS,
    KEY_IDLE,
    KEY_OWN_THREADS,
    KEY_IMPORT,
    KEY_DELAY,
    KEY_PAUSED,
    KEY_PAUSE_SIGNAL,
    KEY_RESUME_SIGNAL,
    KEY_DUMP_SIGNAL,
    KEY_ROTATE,
    KEY_KEEP,
    KEY_MAX_SIZE,
    KEY_MIN_FREE,
    KEY_FLIGHT,
    KEY_STATUS,
    KEY_CHECK,
};

enum {
    SMALLEST_FILE_LIMIT = 32 * KIB
};

static const struct argp_option option_table[] = {
    {0, 0, 0, 0, "What to measure:", 1},
    {"measure", 'm', "NAME,...", 0,
     "Measurements (default fprof); `calrep info -r all` describes them"},
    {"frequency", 'F', "HZ", 0, "Samples per second of CPU time (default 997)"},
    {"sampling-spec", 's', "PERIOD[,VARIATION[,EVENT]]", 0, "Take a sample every PERIOD events"},
    {"events", 'e', "EVENT,...", 0, "Count these events over the whole run"},

    {0, 0, 0, 0, "Where to measure (default: the program, its threads and its children):", 2},
    {"pid", 'p', "PID,...", 0, "Attach to running processes"},
    {"all", 'a', 0, 0, "The whole system"},
    {"cpu", KEY_CPU, "LIST", 0, "All that runs on these CPUs, as in 0-3,8"},
    {"cgroup", KEY_CGROUP, "PATH", 0, "All that runs in this cgroup"},
    {"process", KEY_PROCESS, "PATTERN,...", 0, "Keep only processes with a matching name"},
    {"include-idle", KEY_IDLE, 0, 0, "Keep the samples of idle CPUs"},
    {"own-threads-only", KEY_OWN_THREADS, 0, 0,
     "Never use whole-CPU events, even if threads are too short-lived for their own"},
    {"import", KEY_IMPORT, "FILE", 0, "Convert a perf.data file instead"},

    {0, 0, 0, 0, "When to measure (a TIME is in seconds, or like 200ms, 10m, 2h):", 3},
    {"duration", 'd', "TIME", 0, "Then detach; the target runs on"},
    {"delay", KEY_DELAY, "TIME", 0, "Wait this long first"},
    {"paused", KEY_PAUSED, 0, 0, "Wait for the resume signal first"},
    {"pause-signal", KEY_PAUSE_SIGNAL, "SIGNAL", 0,
     "Pause on this signal (default USR1 with -p, -a or --paused)"},
    {"resume-signal", KEY_RESUME_SIGNAL, "SIGNAL", 0,
     "Resume on this signal (default USR2, likewise)"},

    {0, 0, 0, 0, "The trace (a SIZE is like 500K, 100M, 2G):", 4},
    {"output", 'o', "FILE", 0, "The trace (default calrec.clt); - is standard output"},
    {"label", KEY_LABEL, "KEY=VALUE", 0, "Keep this in the trace: a commit, a release"},
    {"save-args", KEY_SAVE_ARGS, 0, 0, "Keep the program's arguments in the trace"},
    {"rotate", KEY_ROTATE, "TIME|SIZE", 0,
     "Begin a new numbered file this often: 10min, 1h, 100MB"},
    {"keep", KEY_KEEP, "N", 0, "Keep only this run's newest N rotated files"},
    {"max-size", KEY_MAX_SIZE, "SIZE", 0, "Stop recording before this much is written"},
    {"min-free", KEY_MIN_FREE, "SIZE", 0,
     "Stop when the disk has only this much left (default 64M, or 5% if less)"},
    {"flight-recorder", KEY_FLIGHT, "TIME", 0,
     "Keep only the last TIME, in memory; write it on a signal and at the end"},
    {"dump-signal", KEY_DUMP_SIGNAL, "SIGNAL", 0, "The flight recorder's signal (default USR2)"},

    {0, 0, 0, 0, "Other:", -1},
    {"check", KEY_CHECK, 0, 0, "Say what this machine allows, and how to allow the rest"},
    {"status", KEY_STATUS, 0, 0, "Show the status line even if the program prints to the terminal"},
    {"quiet", 'q', 0, 0, "Print only warnings and errors"},
    {"version", 'V', 0, 0, "Print the version"},
    {},
};

static struct error *parse_pids(const char *text, u32_array *pids)
{
    AUTO_FREE char *copy = text_copy(text);
    /* pidof parts them with spaces, and pgrep with lines. */
    for (char *rest = copy, *word; (word = strsep(&rest, ", \t\r\n"));) {
        uint64_t pid;
        if (!*word)
            continue;
        TRY(parse_integer("-p", word, 1, INT32_MAX, &pid));
        ARRAY_PUSH(pids, pid);
    }
    return pids->count ? nullptr
                       : error_new(ERROR_USAGE, "-p: the list is empty; give a process id");
}

static struct error *parse_cpus(const char *text, u32_array *cpus)
{
    cpus->count = 0;
    if (!text[strspn(text, "0123456789,-")])
        cpu_list_parse(text, cpus);
    if (!cpus->count)
        return error_new(ERROR_USAGE, "--cpu: '%s' is not a list of CPUs; write it like 0-3,8",
                         text);
    return nullptr;
}

static struct error *parse_signal(const char *option, const char *text, int *signal)
{
    static const struct {
        const char *name;
        int number;
    } known[] = {{"USR1", SIGUSR1}, {"USR2", SIGUSR2}, {"HUP", SIGHUP}, {"QUIT", SIGQUIT},
                 {"ALRM", SIGALRM}, {"URG", SIGURG},   {"PWR", SIGPWR}};
    const char *name = text + (strncasecmp(text, "SIG", 3) == 0 ? 3 : 0);
    char *end;
    long number = strtol(text, &end, 10);
    for (size_t i = 0; i < LENGTH_OF(known); i++) {
        if (strcasecmp(name, known[i].name) == 0 || (!*end && number == known[i].number)) {
            *signal = known[i].number;
            return nullptr;
        }
    }
    if (*end || number < SIGRTMIN || number > SIGRTMAX)
        return error_new(ERROR_USAGE,
                         "%s: '%s' cannot be used; choose from USR1, USR2, HUP, QUIT, ALRM, URG, "
                         "PWR, or %d to %d",
                         option, text, SIGRTMIN, SIGRTMAX);
    *signal = (int)number;
    return nullptr;
}

static struct error *parse_file_limit(const char *option, const char *text, uint64_t *bytes)
{
    TRY(parse_size(option, text, bytes));
    if (*bytes < SMALLEST_FILE_LIMIT)
        return error_new(ERROR_USAGE, "%s: %s is too small for a trace; give 32K or more", option,
                         text);
    return nullptr;
}

static struct error *parse_interval(const char *option, const char *text, uint64_t *ns)
{
    TRY(parse_duration(option, text, ns));
    if (*ns < 100 * NS_PER_MS)
        return error_new(ERROR_USAGE, "%s: %s is too short; give 100ms or more", option, text);
    return nullptr;
}

static struct error *parse_rotation(const char *text, struct spool_options *spool)
{
    const char *unit = text + strspn(text, "0123456789. ");
    if (strcasecmp(unit, "m") == 0)
        return error_new(ERROR_USAGE,
                         "--rotate: '%s' could be minutes or megabytes; end it in min or MB", text);
    if (*unit && (strchr("kKgGtT", *unit) || strpbrk(unit, "bB")))
        return parse_file_limit("--rotate", text, &spool->rotate_bytes);
    return parse_interval("--rotate", text, &spool->rotate_ns);
}

static struct error *parse_label(const char *text, struct record_options *options)
{
    if (*text == '=' || !strchr(text, '='))
        return error_new(ERROR_USAGE, "--label: '%s' is not valid; write it like release=1.2",
                         text);
    ARRAY_PUSH(&options->labels, text);
    return nullptr;
}

/* Options whose value needs no checking. */
static bool store_option(struct record_options *options, int key, const char *value)
{
    const struct {
        int key;
        const char **text;
        bool *flag;
    } plain[] = {
        {'m', &options->plan.measurements},
        {'s', &options->plan.sampling_spec},
        {'e', &options->plan.counted_events},
        {'o', &options->spool.path},
        {KEY_CGROUP, &options->cgroup},
        {KEY_PROCESS, &options->process_names},
        {KEY_IMPORT, &options->import_path},
        {'a', .flag = &options->plan.whole_system},
        {'q', .flag = &options->is_quiet},
        {KEY_IDLE, .flag = &options->keeps_idle},
        {KEY_OWN_THREADS, .flag = &options->own_threads_only},
        {KEY_PAUSED, .flag = &options->starts_paused},
        {KEY_SAVE_ARGS, .flag = &options->saves_arguments},
        {KEY_STATUS, .flag = &options->shows_status},
        {KEY_CHECK, .flag = &options->checks_machine},
    };
    for (size_t i = 0; i < LENGTH_OF(plain); i++) {
        if (plain[i].key != key)
            continue;
        if (plain[i].text)
            *plain[i].text = value;
        if (plain[i].flag)
            *plain[i].flag = true;
        return true;
    }
    return false;
}

static struct error *parse_value(struct record_options *options, int key, const char *value)
{
    switch (key) {
    case 'F':
        return parse_integer("-F", value, 1, 1000000, &options->plan.frequency);
    case 'p':
        return parse_pids(value, &options->pids);
    case 'd':
        return parse_duration("-d", value, &options->duration_ns);
    case KEY_CPU:
        return parse_cpus(value, &options->cpus);
    case KEY_LABEL:
        return parse_label(value, options);
    case KEY_DELAY:
        return parse_duration("--delay", value, &options->delay_ns);
    case KEY_PAUSE_SIGNAL:
        return parse_signal("--pause-signal", value, &options->pause_signal);
    case KEY_RESUME_SIGNAL:
        return parse_signal("--resume-signal", value, &options->resume_signal);
    case KEY_DUMP_SIGNAL:
        return parse_signal("--dump-signal", value, &options->dump_signal);
    case KEY_ROTATE:
        return parse_rotation(value, &options->spool);
    case KEY_KEEP:
        return parse_integer("--keep", value, 1, 1000000, &options->spool.keep_files);
    case KEY_MAX_SIZE:
        return parse_file_limit("--max-size", value, &options->spool.max_bytes);
    case KEY_MIN_FREE:
        return parse_size("--min-free", value, &options->spool.min_free_bytes);
    default:
        return parse_interval("--flight-recorder", value, &options->spool.flight_ns);
    }
}

error_t record_option_outcome(struct argp_state *state, struct error *error)
{
    if (!error)
        return 0;
    print_message("%s", error->message);
    error_free(error);
    if (!(state->flags & ARGP_NO_EXIT))
        exit(EXIT_OWN_FAILURE);
    return EINVAL;
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct record_options *options = state->input;
    if (key == ARGP_KEY_INIT) {
        collectors_give_inputs(&options->collectors, state->child_inputs);
    } else if (key == ARGP_KEY_ARG) { /* the rest is the program's */
        options->program = &state->argv[state->next - 1];
        state->next = state->argc;
    } else if (key == 'V') {
        puts("calrec " VERSION);
        exit(EXIT_SUCCESS);
    } else if (key >= ARGP_KEY_END) {
        return ARGP_ERR_UNKNOWN;
    } else if (!store_option(options, key, value)) {
        return record_option_outcome(state, parse_value(options, key, value));
    }
    return 0;
}

static struct error *conflict(const char *one, const char *other)
{
    return error_new(ERROR_USAGE, "%s cannot be combined with %s; leave one out", one, other);
}

static struct error *check_combination(const struct record_options *options)
{
    const struct spool_options *spool = &options->spool;
    bool rotates = spool->rotate_ns || spool->rotate_bytes;
    bool has_target = options->program || options->scope != SCOPE_LAUNCH;
    if (options->pids.count && options->plan.whole_system)
        return conflict("-p", "-a, --cpu or --cgroup");
    if (options->import_path && has_target)
        return conflict("--import", "a program, -p or -a");
    if (!has_target && !options->import_path && !options->checks_machine)
        return error_new(ERROR_USAGE,
                         "nothing to record; name a program, -p PID or -a (see calrec --help)");
    if (spool->flight_ns && (rotates || spool->max_bytes))
        return conflict("--flight-recorder", "--rotate or --max-size");
    if (options->starts_paused && options->delay_ns)
        return conflict("--paused", "--delay");
    if (spool->keep_files && !rotates)
        return error_new(ERROR_USAGE, "--keep is for rotated files; add --rotate");
    if (options->dump_signal && !spool->flight_ns)
        return error_new(ERROR_USAGE,
                         "--dump-signal is the flight recorder's; add --flight-recorder");
    return nullptr;
}

/* A launched program has uses of its own for USR1 and USR2, so they are taken only on request. */
static void choose_signals(struct record_options *options)
{
    if (!options->program || options->starts_paused || options->pause_signal ||
        options->resume_signal) {
        options->pause_signal = options->pause_signal ? options->pause_signal : SIGUSR1;
        options->resume_signal = options->resume_signal ? options->resume_signal : SIGUSR2;
    }
    if (options->spool.flight_ns && !options->dump_signal)
        options->dump_signal = SIGUSR2;
}

struct error *record_options_parse(struct record_options *options, int argc, char **argv)
{
    *options = (struct record_options){
        .command_line = argv,
        .spool = {.path = "calrec.clt", .min_free_bytes = UINT64_MAX},
        .duration_ns = UINT64_MAX,
    };
    collectors_init(&options->collectors);
    const struct argp parser = {
        option_table,
        parse_option,
        "[--] PROGRAM [ARG...]\n-p PID[,PID...]\n-a\n--import perf.data",
        "Records where a program spends its time, with whole stacks, into a small trace for "
        "calrep.\v"
        "Examples:\n"
        "  calrec -o run.clt ./app --its-option    then: calrep fprof run.clt\n"
        "  calrec -p 1234 -d 30                    half a minute of a running server\n"
        "  calrec -m cstack ./app                  where threads wait, and on what\n"
        "  calrec -a --rotate 1h --keep 24         the whole system, for days\n\n"
        "The exit status is the program's (128 + signal), 0 after a detach, 125 if calrec fails, "
        "126 if the program cannot be run and 127 if it is not found.",
        options->collectors.parsers.items,
    };
    argp_err_exit_status = EXIT_OWN_FAILURE;
    if (argp_parse(&parser, argc, argv, ARGP_IN_ORDER, nullptr, options) != 0)
        out_of_memory(); /* on any other fault it exits */
    options->plan.whole_system |= options->cpus.count || options->cgroup;
    options->scope = options->plan.whole_system ? SCOPE_SYSTEM
                     : options->pids.count      ? SCOPE_ATTACH
                                                : SCOPE_LAUNCH;
    options->spool.effort = options->import_path ? TRACE_EFFORT_ARCHIVE : TRACE_EFFORT_RECORDING;
    choose_signals(options);
    return check_combination(options);
}

void record_options_deinit(struct record_options *options)
{
    collectors_deinit(&options->collectors);
    free(options->pids.items);
    free(options->cpus.items);
    free(options->labels.items);
}
