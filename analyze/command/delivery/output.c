#include "analyze/command/delivery/output.h"

#include "common/files/staged.h"
#include "common/text/text.h"
#include "format/reader.h"

#include <fcntl.h>
#include <signal.h>

enum {
    /* An export can have gigabytes, and stdio's own buffer has 4 KiB. */
    BUFFER_BYTES = 128 * KIB,
};

static struct error *stage(struct output *output, mode_t mode)
{
    int fd;
    TRY(staged_open(output->path, mode, &fd));
    output->file = memory_checked(fdopen(fd, "w"));
    return nullptr;
}

static struct error *open_path(struct output *output, const char *path, mode_t mode)
{
    *output = (struct output){.name = path};
    struct stat status;
    if (stat(path, &status)) {
        mode_t mask = umask(0);
        umask(mask);
        output->path = text_copy(path);
        return stage(output, mode & ~mask);
    }
    if (path_names_stream(path))
        output->file = fopen(path, "ae");
    else if (access(path, W_OK) == 0 && (output->path = realpath(path, nullptr)))
        return stage(output, status.st_mode & mode);
    return output->file ? nullptr : error_os(errno, "cannot write %s", path);
}

struct error *output_open(struct output *output, const char *path, mode_t mode)
{
    if (path && !text_equal(path, "-")) {
        TRY(open_path(output, path, mode));
    } else {
        *output = (struct output){fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "w"),
                                  "standard output"};
        if (!output->file)
            return error_os(errno, "cannot write %s", output->name);
    }
    output->buffer = memory_resize(nullptr, BUFFER_BYTES, 1);
    setvbuf(output->file, output->buffer, _IOFBF, BUFFER_BYTES);
    return nullptr;
}

void output_open_pager(struct output *output)
{
    /* As git has it: leave at once if all fits, pass colours, and keep the text on the screen. */
    setenv("LESS", "FRX", false);
    const char *pager = getenv("PAGER");
    *output = (struct output){stdout, "standard output"};
    if (pager && !*pager)
        return;
    /* NOLINTNEXTLINE(bugprone-command-processor): PAGER is a shell command */
    FILE *pipe = popen(pager ? pager : "command -v less >/dev/null && exec less || exec cat", "we");
    if (!pipe)
        return;
    *output = (struct output){pipe, "the pager", .is_pager = true};
    /* The terminal is the pager's until it leaves, which it may do before it has read all. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGINT, SIG_IGN);
}

struct error *output_commit(struct output *output)
{
    FILE *file = TAKE(output->file);
    if (output->is_pager) {
        int status = pclose(file);
        if (WIFEXITED(status) && WEXITSTATUS(status) >= 126)
            return error_new(ERROR_USAGE, "cannot run the pager; set PAGER, or use --no-pager");
        return nullptr;
    }
    struct error *error = nullptr;
    if (fflush(file) || ferror(file))
        error = error_os(errno ? errno : EIO, "cannot write %s", output->name);
    else if (output->path)
        error = staged_replace(fileno(file), output->path);
    if (file != stdout && fclose(file) && !error)
        error = error_os(errno, "cannot write %s", output->name);
    return error;
}

void output_deinit(struct output *output)
{
    if (output->file && output->file != stdout)
        (output->is_pager ? pclose : fclose)(output->file);
    free(output->path);
    free(output->buffer);
}

struct error *output_spare_trace(const char *path)
{
    if (!path || !trace_is_at(path))
        return nullptr;
    return error_new(ERROR_USAGE,
                     "-o: %s is a trace, and the report would replace it; name another file", path);
}
