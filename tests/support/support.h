/*
 * What tests share. Each test runs in a process of its own, and its commands run in a scratch
 * folder of its own that any user may enter. Returned memory lives until the test ends.
 */
#pragma once

#include "common/error.h"

#include <criterion/criterion.h>
#include <jansson.h>

struct outcome {
    int status; /* 128 + signal where one ended it */
    const char *out, *err;
};

/*
 * Runs a bash command in the scratch folder, with this build's calrec and calrep on PATH and the
 * top of the source tree in $SRC. It is killed after two minutes. A sanitizer's report on any of
 * its processes fails the test.
 */
PRINTF_LIKE(1) struct outcome run(const char *format, ...);
/* Fails the test unless the status is 0. Gives the standard output. */
PRINTF_LIKE(1) const char *run_ok(const char *format, ...);
PRINTF_LIKE(1) json_t *run_json(const char *format, ...);

/*
 * Runs a command that makes the one file ./OUTPUT, or copies what it made earlier. It may read
 * tests/programs/, samples/, and the files of the scratch folder that it names as words.
 */
PRINTF_LIKE(2) void build_once(const char *output, const char *format, ...);
/* Builds tests/programs/SOURCE, with -O2 -g -pthread and then `flags`, as ./OUTPUT. */
void build_program(const char *output, const char *source, const char *flags);
/* Builds samples/SOURCE with a fifth of its STEPS_PER_SHARE. Record it with -F 4999. */
void build_brief_sample(const char *output, const char *source, const char *flags);

const char *build_path(const char *name);
const char *scratch_path(const char *name);
const char *source_path(const char *name);
void write_file(const char *name, const void *bytes, size_t size);
const char *read_file(const char *name);
bool has_file(const char *name);
/* Frees `memory` when the test ends. */
void *keep(void *memory);

/*
 * Begins a command that may take this much address space, and CPU time, which load cannot stretch.
 */
#ifdef __SANITIZE_ADDRESS__
#define WITHIN(mib, seconds) ""
#else
#define WITHIN(mib, seconds) "ulimit -v $((" #mib " * 1024)) -t " #seconds "; "
#endif

/* Each skips the test, with the reason, where the thing is absent. */
void need_program(const char *name);
void need_root();
/* Some recording is allowed: perf_event_open is not refused outright. */
void need_perf_events();
/* A prefix that runs a command as an ordinary user, who can reach the tools and the scratch. */
const char *as_ordinary_user();

/* The first row of report.tables[table] whose `column` is the text `value`, or nullptr. */
json_t *find_row(json_t *report, const char *table, const char *column, const char *value);
/* A member that must be a number. */
double number_at(json_t *object, const char *key);
/* The samples of the folded stacks that match an extended regular expression, in percent. */
double folded_percent(const char *folded, const char *pattern);

/* Seeded random numbers for property tests. */
uint64_t next_random(uint64_t *state);

#define assert_no_error(call)                                                                      \
    do {                                                                                           \
        struct error *unexpected_ = (call);                                                        \
        cr_assert_null(unexpected_, "%s", unexpected_ ? unexpected_->message : "");                \
    } while (0)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        const char *text_ = (text), *part_ = (part);                                               \
        cr_assert(strstr(text_, part_), "'%s' is not in:\n%.4000s", part_, text_);                 \
    } while (0)

#define assert_between(value, lowest, highest)                                                     \
    do {                                                                                           \
        double value_ = (value), lowest_ = (lowest), highest_ = (highest);                         \
        cr_assert(value_ >= lowest_ && value_ <= highest_, "%s is %g, outside %g to %g", #value,   \
                  value_, lowest_, highest_);                                                      \
    } while (0)
