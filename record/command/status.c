#include "record/command/status.h"

#include "common/clock.h"
#include "common/text/text.h"

#include <inttypes.h>
#include <sys/ioctl.h>

enum {
    REDRAW_MS = 500
};

/* The line would garble the output of a program that has the terminal too. */
void status_init(struct status_line *status, const struct record_options *options)
{
    bool is_shared = options->program && !options->shows_status && isatty(STDOUT_FILENO);
    const char *terminal = getenv("TERM");
    *status = (struct status_line){
        .is_enabled = isatty(STDERR_FILENO) && !options->is_quiet && !is_shared &&
                      !(terminal && text_equal(terminal, "dumb")),
        .next_ns = monotonic_ns() + REDRAW_MS * NS_PER_MS,
    };
}

void status_erase(struct status_line *status)
{
    if (TAKE_LEAVING(status->is_drawn, false))
        fputs("\r\033[K", stderr);
}

static char *progress_text(const struct recording *recording, uint64_t elapsed_ns)
{
    double bytes = (double)recording->spool->destination.total_bytes;
    AUTO_FREE char *lost = recording->counts.lost_samples
                               ? text_format(" (%" PRIu64 " lost)", recording->counts.lost_samples)
                               : text_copy("");
    AUTO_FREE char *samples =
        recording->counts.samples || *lost
            ? text_format("%" PRIu64 " sample%s%s in ", recording->counts.samples,
                          recording->counts.samples == 1 ? "" : "s", lost)
            : text_copy("");
    return text_format("%s%.1f s, %.1f %s", samples, (double)elapsed_ns / NS_PER_SECOND,
                       bytes < MIB ? bytes / KIB : bytes / MIB, bytes < MIB ? "KiB" : "MiB");
}

void status_update(struct status_line *status, struct session *session)
{
    if (session->dumps.count ||
        session->warnings->printed < session->warnings->messages.strings.count)
        status_erase(status);
    print_warnings(session->warnings);
    ARRAY_EACH (path, &session->dumps) {
        if (!session->options->is_quiet)
            print_message("the flight recorder wrote %s", *path);
        free(*path);
    }
    session->dumps.count = 0;

    uint64_t now = monotonic_ns();
    if (!status->is_enabled || now < status->next_ns || tcgetpgrp(STDERR_FILENO) != getpgrp())
        return;
    status->next_ns = now + REDRAW_MS * NS_PER_MS;
    status->is_drawn = true;
    struct winsize window = {};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    AUTO_FREE char *progress =
        progress_text(&session->recording, recording_time(&session->recording, now));
    AUTO_FREE char *line =
        text_format("calrec: %s %s%s", session->probes.is_on ? "recording," : "paused,", progress,
                    session->options->program ? "" : "; Ctrl-C stops");
    fprintf(stderr, "\r%.*s\033[K", window.ws_col ? window.ws_col - 1 : 79, line);
}

void status_summarize(const struct recording *recording, uint64_t elapsed_ns, const char *report)
{
    const struct destination *destination = &recording->spool->destination;
    AUTO_FREE char *progress = progress_text(recording, elapsed_ns);
    AUTO_FREE char *stem = series_stem(destination->path);
    AUTO_FREE char *path =
        text_shell_word(destination->series.count > 1 ? stem : destination->current_path);
    if (destination->is_stream)
        print_message("%s to %s; next: calrep %s -", progress, destination->current_path, report);
    else if (destination->series.count > 1)
        print_message("%s, now in %zu files; next: calrep %s %s[0-9]*.clt", progress,
                      destination->series.count, report, path);
    else
        print_message("%s; next: calrep %s %s", progress, report, path);
}
