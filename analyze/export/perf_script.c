#include "analyze/export/perf_script.h"

#include "analyze/model/calls/stack_walks.h"
#include "analyze/model/functions.h"
#include "common/text/text.h"

#include <inttypes.h>

enum {
    /* A row is about a second, and its samples a millisecond or more. */
    MOST_SAMPLES_OF_A_ROW = 4096,
    OUTPUT_BYTES = 256 * KIB,
};

void perf_script_take(script_sample_array *samples, struct profile *profile,
                      const struct trace_batch *batch)
{
    const uint64_t *const *columns = batch->columns;
    const uint64_t *counts = trace_batch_column(batch, SERIES_COUNT_COLUMN);
    for (size_t row = 0; profile_series_of(profile, batch->stream) && row < batch->rows; row++) {
        struct script_sample sample = {
            columns[TRACE_SAMPLE_TIME][row],
            columns[TRACE_SAMPLE_WEIGHT][row],
            batch->stream,
            columns[TRACE_SAMPLE_THREAD][row],
            columns[TRACE_SAMPLE_STACK][row],
            columns[TRACE_SAMPLE_CPU][row],
        };
        uint64_t count = counts ? MIN(counts[row], MOST_SAMPLES_OF_A_ROW) : 1;
        if (!count || !profile_keeps(profile, sample.time_ns, sample.thread, sample.stack))
            continue;
        /* Viewers count lines and ignore weights, so a stretch of time becomes its samples. */
        for (sample.weight /= count; count--; sample.time_ns += sample.weight)
            ARRAY_PUSH(samples, sample);
    }
}

/* Readers split at white space, and take a line that starts with # for a comment. */
static char *word_of(const char *text)
{
    char *word = text_printable(*text ? text : "unknown");
    for (char *at = word; *at; at++)
        if (*at == ' ' || (at == word && *at == '#'))
            *at = '_';
    return word;
}

static char *frame_lines(struct profile *profile, uint32_t frame, bool inlines)
{
    const struct trace_module *module = trace_frame_module(&profile->tables, frame);
    const char *path = profile_text(profile, module->path);
    AUTO_FREE char *place =
        word_of(module->kind == TRACE_MODULE_KERNEL ? "[kernel.kallsyms]" : path);
    uint64_t address = trace_frame_address(&profile->tables, frame);
    uint64_t offset = address - symbolizer_function(profile->symbolizer, frame).start;
    const uint32_t *functions;
    char *lines = text_copy("");
    for (size_t i = profile_frame_functions(profile, frame, inlines, &functions); i--;) {
        AUTO_FREE char *name = text_printable(profile_function(profile, functions[i])->name);
        /* Firefox Profiler drops a frame that starts as "(anonymous namespace)" does. */
        if (*name == '(' && strchr(name, ')')) {
            *strchr(name, ')') = '}';
            *name = '{';
        }
        /* Readers cut a last +0x..., so there must always be one, or "app+0x4f0" would lose its. */
        text_append(&lines, "", "\t%16" PRIx64 " %s+0x%" PRIx64 " (%s)\n", address, name, offset,
                    place);
    }
    return lines;
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(((const struct script_sample *)a)->time_ns,
                   ((const struct script_sample *)b)->time_ns);
}

/* Keeps the series' samples, on a clock that starts with the earliest run. */
static void put_in_order(script_sample_array *samples, const struct series *series)
{
    const struct profile *profile = series->profile;
    AUTO_FREE uint64_t *starts = NEW_N(uint64_t, profile->runs.count);
    uint64_t earliest = UINT64_MAX;
    for (uint32_t run = 1; run < profile->runs.count; run++) {
        const char *start = profile_fact(profile, run, FACT_START);
        starts[run] = start ? strtoull(start, nullptr, 10) : 0;
        earliest = starts[run] ? MIN(earliest, starts[run]) : earliest;
    }
    size_t kept = 0;
    bool is_sorted = true;
    ARRAY_EACH (sample, samples) {
        if (profile_series_of(profile, sample->stream) != series)
            continue;
        uint64_t start = starts[profile->tables.streams.items[sample->stream].run];
        sample->time_ns += start ? start - earliest : 0;
        is_sorted &= !kept || samples->items[kept - 1].time_ns <= sample->time_ns;
        samples->items[kept++] = *sample;
    }
    samples->count = kept;
    if (!is_sorted)
        ARRAY_SORT(samples, compare_times);
}

static char *thread_head(const struct profile *profile, uint32_t thread)
{
    AUTO_FREE char *name = word_of(profile->threads.items[thread].name);
    /* speedscope needs a name of two characters or more. */
    return text_format("%-2s %5u/%-5u", name, profile_process_of(profile, thread)->pid,
                       profile->threads.items[thread].tid);
}

/* A piece of the script's `texts`; empty until it is first needed. */
struct piece {
    size_t start, size;
};

struct script {
    struct profile *profile;
    bool inlines;
    char *event;
    ARRAY(char) texts, output;
    struct piece *of_frame, *of_thread;
    struct stack_walks walks;
};

static struct piece keep(struct script *script, char *text)
{
    struct piece piece = {script->texts.count, strlen(text)};
    ARRAY_APPEND(&script->texts, text, piece.size);
    free(text);
    return piece;
}

static void put(struct script *script, struct piece piece)
{
    ARRAY_APPEND(&script->output, script->texts.items + piece.start, piece.size);
}

static void put_sample(struct script *script, const struct script_sample *sample,
                       const u32_array *frames)
{
    uint32_t thread = profile_thread_of(script->profile, sample->thread);
    if (!script->of_thread[thread].size)
        script->of_thread[thread] = keep(script, thread_head(script->profile, thread));
    put(script, script->of_thread[thread]);
    char numbers[80];
    ARRAY_APPEND(&script->output, numbers,
                 sprintf(numbers, " [%03u] %5" PRIu64 ".%06" PRIu64 ": %10" PRIu64 " ", sample->cpu,
                         sample->time_ns / NS_PER_SECOND,
                         sample->time_ns % NS_PER_SECOND / NS_PER_US, sample->weight));
    ARRAY_APPEND(&script->output, script->event, strlen(script->event));
    ARRAY_APPEND(&script->output, ": \n", 3);
    ARRAY_EACH (frame, frames)
        put(script, script->of_frame[*frame]);
    ARRAY_PUSH(&script->output, '\n');
}

static void prepare_frames(struct script *script, const u32_array *frames)
{
    ARRAY_EACH (frame, frames) {
        struct piece *piece = &script->of_frame[*frame];
        if (!piece->size)
            *piece = keep(script, frame_lines(script->profile, *frame, script->inlines));
        __builtin_prefetch(script->texts.items + piece->start);
        __builtin_prefetch(script->texts.items + piece->start + piece->size);
    }
}

static void write_block(struct script *script, const struct script_sample *samples, size_t count,
                        FILE *out)
{
    for (size_t i = 0; i < count; i++)
        script->walks.stacks[i] = profile_shown_stack(script->profile, samples[i].stack);
    stack_walks_run(&script->walks, &script->profile->tables, count);
    for (size_t i = 0; i < count; i++)
        prepare_frames(script, &script->walks.frames[i]);
    for (size_t i = 0; i < count; i++) {
        put_sample(script, &samples[i], &script->walks.frames[i]);
        if (script->output.count >= OUTPUT_BYTES || i + 1 == count)
            fwrite(script->output.items, 1, TAKE_LEAVING(script->output.count, 0), out);
    }
}

void perf_script_write(script_sample_array *samples, const struct series *series, bool inlines,
                       FILE *out)
{
    struct profile *profile = series->profile;
    struct script script = {profile, inlines, word_of(series->is.event)};
    script.of_frame = NEW_N(struct piece, profile->tables.frames.count);
    script.of_thread = NEW_N(struct piece, profile->threads.count);
    put_in_order(samples, series);
    for (size_t first = 0; first < samples->count && !ferror(out); first += STACK_WALKS)
        write_block(&script, samples->items + first, MIN(samples->count - first, STACK_WALKS), out);
    free(script.event);
    free(script.texts.items);
    free(script.output.items);
    free(script.of_frame);
    free(script.of_thread);
    stack_walks_deinit(&script.walks);
}
