#include "analyze/counters/model/data_objects.h"

#include "common/text/text.h"
#include "format/streams/counters.h"

struct data_columns data_columns_of(const struct trace_batch *batch)
{
    struct data_columns columns = {
        trace_batch_column(batch, SAMPLE_DATA_ADDRESS), trace_batch_column(batch, SAMPLE_VARIABLE),
        trace_batch_column(batch, SAMPLE_REGION), batch->columns[TRACE_SAMPLE_THREAD]};
    return columns.address && columns.variable && columns.region ? columns
                                                                 : (struct data_columns){};
}

void data_objects_add(struct data_objects *data, const struct series *series,
                      struct data_columns columns, size_t row, const uint64_t *values)
{
    if (!columns.address)
        return;
    const struct profile *profile = series->profile;
    uint64_t object = map_pair((uint32_t)columns.variable[row], (uint32_t)columns.region[row]);
    data->objects.width = data->blocks.width = series->is.width;
    sums_add(&data->objects, object, values);
    if (!columns.address[row])
        return;
    uint32_t process = profile->tables.threads.items[columns.thread[row]].process;
    uint64_t block = columns.address[row] >> data->block_bits;
    sums_add(&data->blocks, hash_u64(process) + block, values);
    if (data->block_places.count < sums_count(&data->blocks))
        ARRAY_PUSH(&data->block_places, {block << data->block_bits, object,
                                         profile->tables.processes.items[process].pid});
}

struct data_name {
    const char *kind, *name, *module;
};

static struct data_name name_object(const struct view *view, uint64_t object)
{
    struct profile *profile = view->profile;
    uint32_t frame = (uint32_t)(object >> 32);
    if (!frame) {
        const char *region = profile_text(profile, (uint32_t)object);
        return (struct data_name){*region == '/' ? "mapped file" : "region", region, ""};
    }
    struct named_function variable = symbolizer_function(profile->symbolizer, frame);
    const char *module = profile_module(profile, profile_module_of(profile, variable.module))->name;
    if (!variable.raw_name)
        return (struct data_name){"region", "[unnamed static data]", module};
    /* The recorder names variables. A debug file adds only functions, as where code is paged in. */
    bool is_variable = trace_frame_symbol(&profile->tables, frame)->name;
    return (struct data_name){is_variable ? "variable" : "code",
                              profile_text(profile, variable.name), module};
}

static void add_objects(const struct data_objects *data, const struct view *view)
{
    AUTO(string_pool_deinit) struct string_pool texts = {};
    AUTO(sums_deinit) struct sums pooled = {data->objects.width};
    AUTO_ARRAY ARRAY(struct data_name) names = {};
    for (size_t i = 0; i < sums_count(&data->objects); i++) {
        struct data_name name = name_object(view, data->objects.keys.items[i]);
        uint32_t module = string_pool_add(&texts, name.module);
        sums_add(&pooled, map_pair(module, string_pool_add(&texts, name.name)),
                 sums_at(&data->objects, i));
        if (names.count < sums_count(&pooled))
            ARRAY_PUSH(&names, name);
    }
    struct table *table = view_add_table(view, "data", "Data Summary");
    table->columns.items[SUM_WEIGHT].is.flags |= COLUMN_COMPARED;
    TABLE_COLUMNS(table, {"kind", "Kind"}, {"module", "Module", .flags = COLUMN_IDENTITY},
                  {"data", "Data", .flags = COLUMN_IDENTITY});
    for (size_t i = 0; i < names.count; i++)
        VIEW_ROW(view, table, i, sums_at(&pooled, i), text_value(names.items[i].kind),
                 text_value(*names.items[i].module ? names.items[i].module : nullptr),
                 text_value(names.items[i].name));
    view_rank(view, table, &view->options->summary_cutoff);
}

void data_objects_add_tables(const struct data_objects *data, const struct view *view,
                             const char *block_key, const char *block_title)
{
    if (!sums_count(&data->objects))
        return;
    add_objects(data, view);
    struct table *table = view_add_table(view, block_key, block_title);
    TABLE_COLUMNS(table, {"pid", "PID", COLUMN_INTEGER}, {"address", "Address", COLUMN_ADDRESS},
                  {"data", "Data"});
    for (size_t i = 0; i < data->block_places.count; i++) {
        const struct data_block *place = &data->block_places.items[i];
        VIEW_ROW(view, table, i, sums_at(&data->blocks, i), integer_value(place->pid),
                 integer_value((int64_t)place->address),
                 text_value(name_object(view, place->object).name));
    }
    view_rank(view, table, &view->options->detail_cutoff);
}

void data_objects_deinit(struct data_objects *data)
{
    sums_deinit(&data->objects);
    sums_deinit(&data->blocks);
    ARRAY_FREE(&data->block_places);
}
