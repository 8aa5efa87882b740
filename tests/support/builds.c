/* Test programs are compiled once, and kept in the build folder until a source changes. */
#include "tests/support/support.h"

#include "common/clock.h"
#include "common/text/text.h"

#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

static uint64_t hash_of_source_dates()
{
    char *folders[] = {(char[]){"tests/programs"}, (char[]){"samples"}, (char[]){"record/regions"},
                       nullptr};
    FTS *walk = fts_open(folders, FTS_PHYSICAL | FTS_NOCHDIR, nullptr);
    uint64_t hash = 0;
    for (FTSENT *entry; (entry = fts_read(walk));)
        if (entry->fts_info == FTS_F)
            hash += hash_u64(timespec_ns(entry->fts_statp->st_mtim));
    fts_close(walk);
    return hash;
}

/* Covers the files of the scratch folder that are words of the command. */
static uint64_t hash_of_inputs(const char *output, const char *command)
{
    uint64_t hash = hash_bytes(command, strlen(command)) ^ hash_of_source_dates();
    for (char *rest = keep(text_copy(command)), *word; (word = strsep(&rest, " "));) {
        struct stat status;
        if (!text_equal(word, output) && stat(scratch_path(word), &status) == 0 &&
            S_ISREG(status.st_mode))
            hash = hash_u64(hash) ^ hash_bytes(read_file(word), status.st_size);
    }
    return hash;
}

/* The copy appears whole or not at all: other tests look for it at the same time. */
static bool copy_program(const char *from, const char *to)
{
    AUTO_CLOSE int in = open(from, O_RDONLY | O_CLOEXEC);
    if (in < 0)
        return false;
    AUTO_FREE char *partial = text_format("%s.%d", to, getpid());
    AUTO_CLOSE int out = open(partial, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0755);
    ssize_t sent;
    while ((sent = sendfile(out, in, nullptr, 64 * MIB)) > 0)
        continue;
    cr_assert(sent == 0 && rename(partial, to) == 0, "cannot write %s: %s", to, strerror(errno));
    return true;
}

void build_once(const char *output, const char *format, ...)
{
    const char *command = keep(TEXT_OF_ARGUMENTS(format)), *folder = build_path("test-programs");
    AUTO_FREE char *kept = text_format("%s/%016" PRIx64, folder, hash_of_inputs(output, command));
    if (copy_program(kept, scratch_path(output)))
        return;
    run_ok("%s", command);
    mkdir(folder, 0755);
    cr_assert(copy_program(scratch_path(output), kept), "`%s` made no %s", command, output);
}

void build_program(const char *output, const char *source, const char *flags)
{
    build_once(output,
               "%s -O2 -g -pthread -D_GNU_SOURCE -I\"$SRC\" -o '%s' \"$SRC/tests/programs/%s\" %s",
               text_ends_with(source, ".cc") ? "g++" : "gcc", output, source, flags);
}

void build_brief_sample(const char *output, const char *source, const char *flags)
{
    build_once(
        output,
        "file=\"$SRC/samples/%s\"; { echo \"#line 1 \\\"$file\\\"\"; "
        "sed -E 's/STEPS_PER_SHARE = [0-9]+/& \\/ 5/' \"$file\"; } | gcc -g %s -o '%s' -xc -",
        source, flags, output);
}
