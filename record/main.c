#include "common/text/text.h"
#include "record/command/check.h"
#include "record/command/status.h"
#include "record/import/import.h"

#include <fcntl.h>
#include <sys/mman.h>

/* The trace is good up to its last chunk, and the target does not depend on us. */
void out_of_memory()
{
    static const char message[] =
        "calrec: out of memory; the trace ends here and the target runs on. Raise `ulimit -v`\n";
    flockfile(stderr); /* another thread holds it while it gives a trace its name */
    if (write(STDERR_FILENO, message, sizeof message - 1) < 0)
        _exit(EXIT_OWN_FAILURE);
    _exit(EXIT_OWN_FAILURE);
}

/* A file that we have mapped was cut short, as `cp` over it does. It then reads as zeros. */
static void on_bus_error(int number, siginfo_t *fault, void *)
{
    size_t page = getpagesize();
    void *start = (void *)((uintptr_t)fault->si_addr & -page);
    if (fault->si_code != BUS_ADRERR ||
        mmap(start, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
            MAP_FAILED) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

/* So that the trace cannot take a standard descriptor's number. The program finds them closed. */
static void fill_standard_descriptors()
{
    int fd;
    while ((fd = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        continue;
    close_at_exit(&fd);
}

static bool report(struct error *error, struct warnings *warnings)
{
    if (!error)
        print_warnings(warnings);
    else
        print_message("%s", error->message);
    error_free(error);
    return error;
}

static int record(struct record_options *options, struct warnings *warnings)
{
    struct status_line status;
    status_init(&status, options);
    AUTO(session_deinit) struct session session;
    session_init(&session, options, warnings);
    struct error *error = session_begin(&session);
    if (!session.has_begun) {
        report(error, warnings);
        return session.launch.status;
    }
    while (!error && !session.ending) {
        status_update(&status, &session);
        error = session_step(&session);
    }
    error = error_first(error, session_end(&session));
    status_update(&status, &session);
    status_erase(&status);
    bool has_failed = report(error, warnings);
    if (!has_failed && !options->is_quiet) {
        status_summarize(&session.recording, recording_time(&session.recording, session.ended_ns),
                         session.plan.measurements.items[0]);
        if (options->plan.counted_events && !options->plan.sampling_spec &&
            !options->plan.measurements)
            print_message("-e only counts; to sample an event, use -s PERIOD,,EVENT");
    }
    /* The end of a container's first process would kill the program. */
    if (!has_failed && text_equal(session.ending, ENDING_DETACHED) && getpid() != 1)
        return EXIT_SUCCESS;
    session_await_program(&session);
    int signal = session.launch.signal; /* a shell says so only of its own child */
    if (signal && signal != SIGINT && signal != SIGPIPE)
        print_message("%s was ended by signal %d (%s)", options->program[0], signal,
                      strsignal(signal));
    return has_failed ? EXIT_OWN_FAILURE : options->program ? session.launch.status : EXIT_SUCCESS;
}

static int import(const struct record_options *options, struct warnings *warnings)
{
    AUTO(spool_deinit) struct spool spool;
    AUTO(recording_deinit) struct recording recording = {};
    struct import_summary summary = {};
    struct error *error = spool_init(&spool, &options->spool);
    if (!error)
        error = import_run(options, &spool, &recording, warnings, &summary);
    if (report(error, warnings))
        return EXIT_OWN_FAILURE;
    if (!options->is_quiet)
        status_summarize(&recording, summary.elapsed_ns, summary.report);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    fill_standard_descriptors();
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO},
              nullptr);
    AUTO(warnings_deinit) struct warnings warnings = {};
    AUTO(record_options_deinit) struct record_options options;
    if (report(record_options_parse(&options, argc, argv), &warnings))
        return EXIT_OWN_FAILURE;
    if (options.checks_machine)
        return check_machine() ? EXIT_SUCCESS : EXIT_OWN_FAILURE;
    return options.import_path ? import(&options, &warnings) : record(&options, &warnings);
}
