/*
 * Protocol buffers that follow each other read as one, with their lists joined. So each sample and
 * location is packed as a profile of its own, and the whole is never in memory.
 */
#include "analyze/export/pprof.h"

#include "analyze/export/gzip.h"
#include "analyze/model/calls/stack_walks.h"
#include "analyze/model/functions.h"
#include "common/text/text.h"
#include "pprof.pb-c.h"

struct module_use {
    bool is_used, has_lines;
    uint64_t last_address;
};

struct writer {
    struct profile *profile;
    bool inlines;
    struct gzip gzip;
    struct string_pool texts;
    struct map function_ids; /* by function and file */
    uint32_t *location_ids;  /* by frame */
    uint32_t location_count;
    struct module_use *modules;
};

static void put(struct writer *writer, const Pprof__Profile *piece)
{
    pprof__profile__pack(piece, gzip_extend(&writer->gzip, pprof__profile__get_packed_size(piece)));
}

#define PUT_ITEM(writer, list, item)                                                               \
    do {                                                                                           \
        Pprof__Profile piece_ = PPROF__PROFILE__INIT;                                              \
        piece_.n_##list = 1;                                                                       \
        piece_.list = (typeof(item)[]){item};                                                      \
        put(writer, &piece_);                                                                      \
    } while (0)

static int64_t text_of(struct writer *writer, const char *text)
{
    AUTO_FREE char *printable = text_printable(text);
    return string_pool_add(&writer->texts, printable);
}

static uint64_t function_id(struct writer *writer, uint32_t function, uint32_t file)
{
    struct profile *profile = writer->profile;
    uint32_t *id = map_entry(&writer->function_ids, map_pair(function, file));
    if (*id)
        return *id;
    const struct profile_function *named = profile_function(profile, function);
    Pprof__Function message = PPROF__FUNCTION__INIT;
    message.id = *id = writer->function_ids.count;
    message.name = text_of(writer, named->name);
    message.file = text_of(writer, profile_text(profile, file));
    /* pprof shortens a name that equals its raw name, by rules of its own. */
    uint32_t raw = named->is_only_inlined || profile_module(profile, named->module)->is_excluded
                       ? 0
                       : symbolizer_function(profile->symbolizer, named->frame).raw_name;
    message.raw_name = text_of(writer, profile_text(profile, raw));
    PUT_ITEM(writer, functions, &message);
    return message.id;
}

/* The functions lack those that are skipped, and so are matched to the locations by name. */
static void put_location(struct writer *writer, uint32_t frame, uint64_t id)
{
    struct profile *profile = writer->profile;
    const uint32_t *functions = &(uint32_t){};
    size_t count = frame ? profile_frame_functions(profile, frame, writer->inlines, &functions) : 1;
    uint32_t module = trace_frame_symbol(&profile->tables, frame)->module;
    bool has_places = frame && writer->inlines &&
                      !profile_module(profile, profile_module_of(profile, module))->is_excluded;
    const struct source_location *found = nullptr;
    size_t place_count = has_places ? symbolizer_locations(profile->symbolizer, frame, &found) : 0;
    AUTO_ARRAY ARRAY(struct source_location) places = {};
    ARRAY_APPEND(&places, found, place_count);

    AUTO_FREE Pprof__Line *lines = NEW_N(Pprof__Line, count);
    AUTO_FREE Pprof__Line **pointers = NEW_N(Pprof__Line *, count);
    struct module_use *use = &writer->modules[module];
    for (size_t i = 0, at = 0; i < count; i++, at++) {
        uint32_t function = functions[count - 1 - i];
        while (at < place_count && profile_text(profile, places.items[at].function) !=
                                       profile_function(profile, function)->name)
            at++;
        struct source_location place =
            at < place_count ? places.items[at] : (struct source_location){};
        pprof__line__init(pointers[i] = &lines[i]);
        lines[i].function = function_id(writer, function, place.file);
        lines[i].line = place.line;
        use->has_lines |= place.line != 0;
    }
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = id;
    location.mapping = module;
    location.address = trace_frame_address(&profile->tables, frame);
    location.n_lines = count;
    location.lines = pointers;
    use->is_used = true;
    use->last_address = MAX(use->last_address, location.address);
    PUT_ITEM(writer, locations, &location);
}

static void add_location(struct writer *writer, uint32_t frame, u64_array *locations)
{
    uint32_t *id = &writer->location_ids[frame];
    if (!*id)
        put_location(writer, frame, *id = ++writer->location_count);
    ARRAY_PUSH(locations, *id);
}

static void label_thread(struct writer *writer, uint32_t thread, Pprof__Label labels[static 3])
{
    const struct profile *profile = writer->profile;
    AUTO_FREE char *tid = text_format("%u", profile->threads.items[thread].tid);
    const char *pairs[][2] = {
        {"process", profile_text(profile, profile_process_of(profile, thread)->name)},
        {"thread", profile->threads.items[thread].name},
        {"tid", tid},
    };
    for (size_t i = 0; i < LENGTH_OF(pairs); i++) {
        pprof__label__init(&labels[i]);
        labels[i].key = text_of(writer, pairs[i][0]);
        labels[i].value = text_of(writer, pairs[i][1]);
    }
}

static void put_samples(struct writer *writer, const series_array *all, size_t position)
{
    const struct series *series = all->items[position];
    size_t count = series_cell_count(series);
    AUTO(stack_walks_deinit) struct stack_walks walks = {};
    AUTO_ARRAY u64_array locations = {};
    AUTO_FREE int64_t *values = NEW_N(int64_t, 2 * all->count);
    AUTO_FREE Pprof__Label(*labels)[3] =
        memory_zeroed(writer->profile->threads.count, sizeof *labels);
    for (size_t cell = 0; cell < count; cell++) {
        if (cell % STACK_WALKS == 0) {
            for (size_t i = 0; i < STACK_WALKS && cell + i < count; i++)
                walks.stacks[i] = series_cell_stack(series, cell + i);
            stack_walks_run(&walks, &writer->profile->tables, MIN(count - cell, STACK_WALKS));
        }
        uint32_t thread = series_cell_thread(series, cell);
        locations.count = 0;
        ARRAY_EACH (frame, &walks.frames[cell % STACK_WALKS])
            add_location(writer, *frame, &locations);
        values[2 * position] = (int64_t)series_cell_sums(series, cell)[SUM_SAMPLES];
        values[2 * position + 1] = (int64_t)series_cell_sums(series, cell)[series->is.cost];
        if (thread && !labels[thread][0].key)
            label_thread(writer, thread, labels[thread]);
        Pprof__Sample sample = PPROF__SAMPLE__INIT;
        sample.n_locations = locations.count;
        sample.locations = locations.items;
        sample.n_values = 2 * all->count;
        sample.values = values;
        sample.n_labels = thread ? LENGTH_OF(labels[thread]) : 0;
        sample.labels =
            (Pprof__Label *[]){&labels[thread][0], &labels[thread][1], &labels[thread][2]};
        PUT_ITEM(writer, samples, &sample);
    }
}

static void put_mappings(struct writer *writer, bool of_programs)
{
    const struct trace_tables *tables = &writer->profile->tables;
    AUTO(map_deinit) struct map programs = {};
    ARRAY_EACH (process, &tables->processes)
        map_put(&programs, process->path, true);
    for (uint32_t number = 1; number < tables->modules.count; number++) {
        const struct trace_module *module = &tables->modules.items[number];
        const struct module_use *use = &writer->modules[number];
        if (!use->is_used || map_get(&programs, module->path) != of_programs)
            continue;
        Pprof__Mapping mapping = PPROF__MAPPING__INIT;
        mapping.id = number;
        mapping.limit = use->last_address + 1;
        mapping.path = text_of(writer, trace_string(tables, module->path));
        mapping.build_id = text_of(writer, trace_string(tables, module->build_id));
        mapping.has_functions = true;
        mapping.has_files = mapping.has_lines = mapping.has_inlines = use->has_lines;
        PUT_ITEM(writer, mappings, &mapping);
    }
}

/* Fleet stores know CPU time as "cpu" and wall-clock time as "wall". */
static const char *weight_name(const struct series *series)
{
    if (!text_equal(series->is.unit, TRACE_UNIT_NANOSECONDS))
        return series->is.event;
    if (!series->is_of_stream)
        return series->is.name;
    return text_equal(series->is.name, "cstack") ? "wall" : "cpu";
}

static Pprof__Measure measure_of(struct writer *writer, const char *name, bool is_time)
{
    Pprof__Measure measure = PPROF__MEASURE__INIT;
    measure.name = text_of(writer, name);
    measure.unit = text_of(writer, is_time ? "nanoseconds" : "count");
    return measure;
}

static void put_measures(struct writer *writer, const series_array *all)
{
    for (size_t i = 0; i < all->count; i++) {
        const struct series *series = all->items[i];
        AUTO_FREE char *count_name =
            text_format("%s%ssamples", i ? weight_name(series) : "", i ? "_" : "");
        Pprof__Measure count = measure_of(writer, count_name, false);
        Pprof__Measure weight = measure_of(writer, weight_name(series),
                                           text_equal(series->is.unit, TRACE_UNIT_NANOSECONDS));
        PUT_ITEM(writer, measures, &count);
        PUT_ITEM(writer, measures, &weight);
        if (i)
            continue;
        const char *start = profile_fact(writer->profile, 0, FACT_START);
        uint64_t duration;
        profile_total(writer->profile, 0, TOTAL_REAL_NS, &duration);
        Pprof__Profile head = PPROF__PROFILE__INIT;
        head.start_ns = start ? strtoll(start, nullptr, 10) : 0;
        head.duration_ns = (int64_t)duration;
        head.period_measure = &weight;
        head.period =
            (int64_t)(series->total[series->is.cost] / MAX(series->total[SUM_SAMPLES], 1));
        head.default_measure = weight.name;
        put(writer, &head);
    }
}

static void put_texts(struct writer *writer, const struct document *document)
{
    ARRAY_EACH (line, &document->heading) {
        AUTO_FREE char *comment =
            text_format("%s%s %s", line->label, *line->label ? ":" : " ", line->text);
        PUT_ITEM(writer, comments, text_of(writer, comment));
    }
    for (uint32_t i = 0; i < string_pool_count(&writer->texts); i++)
        PUT_ITEM(writer, texts, (char *)string_pool_text(&writer->texts, i));
}

void pprof_write(const series_array *series, const struct document *document, bool inlines,
                 FILE *out)
{
    struct profile *profile = series->items[0]->profile;
    struct writer writer = {profile, inlines};
    writer.location_ids = NEW_N(uint32_t, profile->tables.frames.count);
    writer.modules = NEW_N(struct module_use, profile->tables.modules.count);
    gzip_start(&writer.gzip, out);
    put_measures(&writer, series);
    for (size_t i = 0; i < series->count; i++)
        put_samples(&writer, series, i);
    put_mappings(&writer, true);
    put_mappings(&writer, false);
    put_texts(&writer, document);
    gzip_finish(&writer.gzip);
    free(writer.location_ids);
    free(writer.modules);
    string_pool_deinit(&writer.texts);
    map_deinit(&writer.function_ids);
}
