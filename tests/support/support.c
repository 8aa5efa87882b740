#include "tests/support/support.h"

#include "common/text/text.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <libgen.h>
#include <linux/perf_event.h>
#include <regex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define SANITIZER_REPORT ".sanitizer"

/* The state of the one test that this process runs. */
static struct {
    const char *scratch;
    ARRAY(void *) memory;
    ARRAY(json_t *) documents;
} test;

void out_of_memory()
{
    abort();
}

void *keep(void *memory)
{
    ARRAY_PUSH(&test.memory, memory);
    return memory;
}

static int remove_entry(const char *path, const struct stat *, [[maybe_unused]] int type,
                        struct FTW *)
{
    remove(path);
    return 0;
}

static void remove_scratch()
{
    if (!getenv("KEEP_SCRATCH"))
        nftw(test.scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

const char *scratch_path(const char *name)
{
    if (!test.scratch) {
        test.scratch = mkdtemp(keep(text_copy("/tmp/caltest.XXXXXX")));
        cr_assert(test.scratch && chmod(test.scratch, 0777) == 0);
        atexit(remove_scratch);
    }
    return keep(text_format("%s/%s", test.scratch, name));
}

/* Tests start at the top of the source tree. */
const char *source_path(const char *name)
{
    return keep(text_format("%s/%s", (char *)keep(getcwd(nullptr, 0)), name));
}

const char *build_path(const char *name)
{
    return keep(text_format("%s/%s", dirname(keep(realpath("/proc/self/exe", nullptr))), name));
}

static const char *contents_of(int fd)
{
    size_t size = lseek(fd, 0, SEEK_END);
    char *text = keep(NEW_N(char, size + 1));
    cr_assert_eq(pread(fd, text, size, 0), (ssize_t)size);
    return text;
}

const char *read_file(const char *name)
{
    AUTO_CLOSE int fd = open(scratch_path(name), O_RDONLY | O_CLOEXEC);
    cr_assert_geq(fd, 0, "there is no %s", name);
    return contents_of(fd);
}

bool has_file(const char *name)
{
    return access(scratch_path(name), F_OK) == 0;
}

/* Many commands drop a tool's status or its messages, so a sanitizer reports in a file. */
static void assert_no_sanitizer_report(const char *command, const char *errors)
{
    glob_t reports;
    if (glob(scratch_path(SANITIZER_REPORT ".*"), 0, nullptr, &reports) == 0)
        errors = read_file(basename(reports.gl_pathv[0]));
    else if (!strstr(errors, ": runtime error: ")) /* GCC's UBSan has no such file beside ASan */
        return;
    cr_assert_fail("a sanitizer reports on `%s`:\n%.8000s", command, errors);
}

[[noreturn]] static void become_shell(const char *command, const char *folder, int out, int err)
{
    /* An ordinary user's PATH may lack chroot's folder. */
    setenv("PATH", text_format("%s/bin:%s:%s:/usr/sbin", folder, build_path("."), getenv("PATH")),
           1);
    setenv("ASAN_OPTIONS",
           text_format("verify_asan_link_order=0:log_path=%s", scratch_path(SANITIZER_REPORT)), 1);
    setenv("SRC", source_path("."), 1);
    unsetenv("DEBUGINFOD_URLS");
    unsetenv("BXFI_MAP"); /* Criterion's mark of a worker */
    unsetenv("MAKEFLAGS");
    if (chdir(folder) == 0 && dup2(open("/dev/null", O_RDONLY), 0) == 0 && dup2(out, 1) == 1 &&
        dup2(err, 2) == 2) {
        closefrom(3);
        execlp("timeout", "timeout", "-s", "KILL", "120", "bash", "-o", "pipefail", "-c", command,
               nullptr);
    }
    _exit(127);
}

struct outcome run(const char *format, ...)
{
    const char *command = keep(TEXT_OF_ARGUMENTS(format)), *folder = scratch_path(".");
    AUTO_CLOSE int out = open(folder, O_TMPFILE | O_RDWR | O_APPEND, 0666);
    AUTO_CLOSE int err = open(folder, O_TMPFILE | O_RDWR | O_APPEND, 0666);
    pid_t shell = fork();
    if (shell == 0)
        become_shell(command, folder, out, err);
    int status;
    cr_assert_eq(waitpid(shell, &status, 0), shell);
    struct outcome outcome = {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                              contents_of(out), contents_of(err)};
    assert_no_sanitizer_report(command, outcome.err);
    return outcome;
}

const char *run_ok(const char *format, ...)
{
    const char *command = keep(TEXT_OF_ARGUMENTS(format));
    struct outcome outcome = run("%s", command);
    cr_assert_eq(outcome.status, 0, "`%s` ended with %d:\n%.4000s", command, outcome.status,
                 *outcome.err ? outcome.err : outcome.out);
    return outcome.out;
}

json_t *run_json(const char *format, ...)
{
    const char *command = keep(TEXT_OF_ARGUMENTS(format));
    json_error_t error;
    json_t *document = json_loads(run_ok("%s", command), 0, &error);
    cr_assert_not_null(document, "`%s` gave no JSON: %s", command, error.text);
    ARRAY_PUSH(&test.documents, document);
    return document;
}

void write_file(const char *name, const void *bytes, size_t size)
{
    AUTO_CLOSE int fd = open(scratch_path(name), O_WRONLY | O_CREAT | O_TRUNC, 0644);
    cr_assert_eq(write(fd, bytes, size), (ssize_t)size);
}

void need_program(const char *name)
{
    if (run("command -v '%s'", name).status != 0)
        cr_skip_test("%s is not installed", name);
}

void need_root()
{
    if (geteuid() != 0)
        cr_skip_test("it needs root");
}

void need_perf_events()
{
    struct perf_event_attr attr = {.size = sizeof attr,
                                   .type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_DUMMY,
                                   .exclude_kernel = 1};
    AUTO_CLOSE int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
    if (fd < 0)
        cr_skip_test("perf_event_open is refused here: %s", strerror(errno));
}

const char *as_ordinary_user()
{
    need_perf_events();
    if (geteuid() != 0)
        return "";
    if (strtol(run_ok("cat /proc/sys/kernel/perf_event_paranoid"), nullptr, 10) > 2)
        cr_skip_test("kernel.perf_event_paranoid is above 2");
    /* The build may lie in a private folder. Each test is another user, with its own allowance. */
    run_ok(
        "[ -d bin ] || { mkdir bin && cp \"$(command -v calrec)\" \"$(command -v calrep)\" bin; }");
    int user = 50000 + getpid() % 10000;
    return keep(text_format("setpriv --reuid %d --regid %d --clear-groups ", user, user));
}

json_t *find_row(json_t *report, const char *table, const char *column, const char *value)
{
    json_t *rows = json_object_get(json_object_get(report, "tables"), table);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *text = json_string_value(json_object_get(json_array_get(rows, i), column));
        if (text && text_equal(text, value))
            return json_array_get(rows, i);
    }
    return nullptr;
}

double number_at(json_t *object, const char *key)
{
    json_t *number = json_object_get(object, key);
    cr_assert(json_is_number(number), "no number '%s' in %.2000s", key,
              object ? (char *)keep(json_dumps(object, 0)) : "a row that is missing");
    return json_number_value(number);
}

double folded_percent(const char *folded, const char *pattern)
{
    regex_t expression;
    cr_assert_eq(regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB), 0);
    double matching = 0, all = 0;
    for (char *rest = keep(text_copy(folded)), *line; (line = strsep(&rest, "\n")) && *line;) {
        char *count = strrchr(line, ' ');
        cr_assert_not_null(count, "not a folded stack: %s", line);
        *count++ = '\0';
        all += strtod(count, nullptr);
        if (regexec(&expression, line, 0, nullptr, 0) == 0)
            matching += strtod(count, nullptr);
    }
    regfree(&expression);
    cr_assert_gt(all, 0, "there are no stacks");
    return 100 * matching / all;
}

uint64_t next_random(uint64_t *state)
{
    return hash_u64(hash_u64(++*state));
}
