#include "record/output/destination.h"

#include "common/files/staged.h"
#include "common/text/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/statvfs.h>

#define EXTENSION ".clt"

enum {
    STREAM_BACKLOG_BYTES = 16 * MIB
};

char *series_stem(const char *path)
{
    int size = (int)(strlen(path) - (text_ends_with(path, EXTENSION) ? strlen(EXTENSION) : 0));
    return text_format("%.*s.", size, path);
}

/* A series goes on from the highest number in the folder, so a restart overwrites nothing. */
static uint64_t first_free_number(const char *path)
{
    AUTO_FREE char *stem = series_stem(path);
    AUTO_FREE char *folder = text_copy(stem);
    const char *prefix = basename(stem);
    uint64_t highest = 0;
    DIR *listing = opendir(dirname(folder));
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        if (!text_starts_with(entry->d_name, prefix))
            continue;
        char *end;
        uint64_t number = strtoull(entry->d_name + strlen(prefix), &end, 10);
        if (text_equal(end, EXTENSION) && number < UINT32_MAX)
            highest = MAX(highest, number);
    }
    if (listing)
        closedir(listing);
    return highest + 1;
}

static struct error *stage(struct destination *destination, bool is_series)
{
    AUTO_FREE char *stem = series_stem(destination->path);
    free(destination->current_path);
    destination->current_path =
        is_series ? text_format("%s%06" PRIu64 EXTENSION, stem, destination->next_number++)
                  : text_copy(destination->path);
    TRY(staged_open(destination->current_path, S_IRUSR | S_IWUSR, &destination->fd));
    destination->is_staged = true;
    destination->file_bytes = 0;
    if (is_series)
        ARRAY_PUSH(&destination->series, text_copy(destination->current_path));
    return nullptr;
}

struct error *destination_init(struct destination *destination, const char *path, bool is_series)
{
    bool is_output = text_equal(path, "-");
    *destination = (struct destination){
        .path = path, .fd = -1, .is_stream = is_output || path_names_stream(path)};
    if (!*path)
        return error_new(ERROR_USAGE, "-o: the name is empty; name a file");
    if (!destination->is_stream) {
        destination->next_number = is_series ? first_free_number(path) : 0;
        return stage(destination, is_series);
    }
    destination->current_path = text_copy(is_output ? "standard output" : path);
    destination->fd = is_output ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)
                                : open(path, O_WRONLY | O_TRUNC | O_CLOEXEC | O_NOCTTY);
    if (destination->fd < 0)
        return error_os(errno, "cannot write to %s", destination->current_path);
    if (is_series || isatty(destination->fd))
        return error_new(ERROR_USAGE, "cannot write %s to %s; name a file with -o",
                         is_series ? "a series of traces" : "a trace to a terminal, that is",
                         destination->current_path);
    return nullptr;
}

void destination_deinit(struct destination *destination)
{
    if (!destination->path)
        return;
    close_at_exit(&destination->fd);
    ARRAY_EACH (path, &destination->series)
        free(*path);
    free(destination->series.items);
    free(destination->held.items);
    free(destination->current_path);
    *destination = (struct destination){};
}

static struct error *write_all(const struct destination *destination, const uint8_t *bytes,
                               size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(destination->fd, bytes + done, size - done));
        if (written < 0)
            return error_os(errno, "cannot write to %s", destination->current_path);
        done += written;
    }
    return nullptr;
}

/*
 * A pipe that polls as ready takes PIPE_BUF bytes without waiting. This waits only while more than
 * `backlog` bytes are held, and then lets a termination signal end calrec.
 */
static struct error *pump(struct destination *destination, size_t backlog)
{
    sigset_t blocked;
    sigprocmask(SIG_SETMASK, nullptr, &blocked);
    sigdelset(&blocked, SIGINT);
    sigdelset(&blocked, SIGTERM);
    byte_array *held = &destination->held;
    struct pollfd stream = {destination->fd, POLLOUT};
    struct error *error = nullptr;
    size_t done = 0;
    while (!error && done < held->count) {
        if (poll(&stream, 1, 0) > 0) {
            size_t size = MIN(held->count - done, PIPE_BUF);
            error = write_all(destination, held->items + done, size);
            done += size;
        } else if (held->count - done > backlog) {
            ppoll(&stream, 1, nullptr, &blocked);
        } else {
            break;
        }
    }
    if (done)
        memmove(held->items, held->items + done, held->count -= done);
    return error;
}

struct error *destination_pump(struct destination *destination)
{
    return destination->held.count ? pump(destination, STREAM_BACKLOG_BYTES) : nullptr;
}

struct error *destination_write(struct destination *destination, const void *bytes, size_t size)
{
    if (destination->is_stream)
        ARRAY_APPEND(&destination->held, bytes, size);
    TRY(destination->is_stream ? destination_pump(destination)
                               : write_all(destination, bytes, size));
    destination->file_bytes += size;
    destination->total_bytes += size;
    return nullptr;
}

static struct error *give_name(struct destination *destination)
{
    const char *path = destination->current_path;
    AUTO_FREE char *old = text_format("%s.old", path);
    if (rename(path, old) != 0 && errno != ENOENT)
        return error_os(errno, "cannot keep the earlier %s as %s", path, old);
    destination->is_staged = false;
    return staged_continue_as(&destination->fd, path);
}

/* out_of_memory waits for the lock, so no other thread ends calrec while the file is empty. */
struct error *destination_publish(struct destination *destination)
{
    if (!destination->is_staged)
        return nullptr;
    flockfile(stderr);
    struct error *error = give_name(destination);
    funlockfile(stderr);
    return error;
}

struct error *destination_close(struct destination *destination)
{
    if (destination->is_stream)
        TRY(pump(destination, 0));
    if (destination->fd >= 0 && close(TAKE_FD(destination->fd)) != 0)
        return error_os(errno, "cannot write to %s", destination->current_path);
    return nullptr;
}

struct error *destination_advance(struct destination *destination)
{
    TRY(destination_close(destination));
    return stage(destination, true);
}

void destination_prune(struct destination *destination, size_t keep)
{
    char **paths = destination->series.items;
    while (destination->series.count > keep) {
        unlink(paths[0]);
        free(paths[0]);
        memmove(paths, paths + 1, --destination->series.count * sizeof *paths);
    }
}

uint64_t destination_room(const struct destination *destination, uint64_t reserve)
{
    struct statvfs disk;
    if (destination->is_stream || fstatvfs(destination->fd, &disk) != 0 || !disk.f_blocks)
        return UINT64_MAX;
    if (reserve == UINT64_MAX)
        reserve = MIN(64 * MIB, disk.f_blocks * disk.f_frsize / 20);
    uint64_t available = disk.f_bavail * disk.f_frsize;
    return minus_or_zero(available, reserve);
}
