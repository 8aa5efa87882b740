#include "record/counters/sample_detail.h"

#include "common/catalogue/data_source.h"
#include "common/text/text.h"
#include "format/streams/counters.h"

bool sample_has_data_address(const struct perf_event_attr *attr)
{
    return attr->sample_type & PERF_SAMPLE_ADDR;
}

bool sample_has_latency(const struct perf_event_attr *attr)
{
    return attr->sample_type & (PERF_SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT) &&
           attr->sample_type & PERF_SAMPLE_DATA_SRC;
}

bool sample_is_no_miss(const struct perf_event_attr *attr, const struct sample *sample)
{
    return sample_has_latency(attr) && data_level_of(sample->data_source) <= DATA_L1;
}

static bool is_kernel_address(const struct site_view *view, uint64_t address)
{
    uint16_t machine = view->sites->modules->machine;
    return machine == EM_386 || machine == EM_ARM ? address >= 0xc0000000 : address >> 63;
}

static bool holds_stack_pointer(const struct site_view *view, const struct sample *sample,
                                const struct mapping *mapping)
{
    uint16_t machine = view->sites->modules->machine;
    if (sample->register_abi != PERF_SAMPLE_REGS_ABI_64 || !registers_perf_mask(machine))
        return false;
    struct registers registers;
    registers_from_perf(&registers, machine, sample->register_mask, sample->registers);
    return registers_sp(&registers) - mapping->start < mapping->end - mapping->start;
}

/* The kernel calls it [heap] only from its second growth. It begins within 1 GiB of the program. */
static bool is_first_heap(const struct process *process, const struct mapping *mapping)
{
    const struct mapping *lowest = process->code.current.items;
    if (!process->code.current.count || !lowest->module || !lowest->module->file ||
        !lowest->module->file->segments.count || !process->path ||
        !text_equal(lowest->module->path, process->path))
        return false;
    const GElf_Phdr *last = &ARRAY_LAST(&lowest->module->file->segments);
    return mapping->end - (lowest->bias + last->p_vaddr + last->p_memsz) <=
           1025 * MIB + (mapping->end - mapping->start);
}

static const char *region_of(const struct site_view *view, const struct sample *sample)
{
    if (is_kernel_address(view, sample->data_address))
        return "[kernel]";
    const struct process *process = view->thread->process;
    const struct mapping *mapping =
        address_space_find(&process->data, sample->data_address, sample->time_ns);
    if (!mapping)
        mapping = address_space_find(&process->code, sample->data_address, sample->time_ns);
    if (!mapping)
        return "[unknown]";
    if (mapping->module && !text_starts_with(mapping->module->path, "//"))
        return mapping->module->path;
    if (is_first_heap(process, mapping))
        return "[heap]";
    /* To the kernel, the stack of any thread but the first is anonymous memory. */
    return holds_stack_pointer(view, sample, mapping) ? "[stack]" : "[anonymous]";
}

static uint64_t *fill_data(const struct sample_detail *detail, const struct site_view *view,
                           const struct sample *sample, uint64_t *row)
{
    uint64_t address = sample->data_address;
    uint32_t variable =
        address ? recording_variable(detail->recording, view->thread->process, address) : 0;
    *row++ = address;
    *row++ = variable;
    *row++ = variable ? 0
                      : trace_add_string(&detail->recording->spool->tables,
                                         address ? region_of(view, sample) : "[unknown]");
    return row;
}

/* An inherited counter has a value for each thread, under one id. */
static uint64_t count_since_last(struct sample_detail *detail, uint64_t id,
                                 const struct sample *sample, uint64_t count)
{
    uint64_t key = hash_u64(id) + (detail->attr.inherit ? sample->tid : 0);
    uint64_t *kept = MAP_ITEM(&detail->last_count_of, key, &detail->last_counts, 0);
    uint64_t last = TAKE_LEAVING(*kept, count);
    return count >= last ? count - last : count;
}

static void fill_counters(struct sample_detail *detail, const struct sample *sample, uint64_t *row)
{
    uint64_t format = detail->attr.read_format;
    struct cursor in = sample->counter_values;
    bool is_group = format & PERF_FORMAT_GROUP;
    uint64_t first = cursor_u64(&in), count = is_group ? first : 1;
    uint64_t times = format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
    cursor_items(&in, (uint64_t)__builtin_popcountll(times), sizeof(uint64_t));
    memset(row, 0, 2 * detail->counter_count * sizeof *row);
    for (size_t i = 0; i < MIN(count, detail->counter_count); i++) {
        uint64_t value = is_group ? cursor_u64(&in) : first;
        uint64_t id =
            format & PERF_FORMAT_ID ? cursor_u64(&in) : map_pair(sample->cpu, (uint32_t)i);
        if (format & FORMAT_LOST)
            cursor_u64(&in);
        *row++ = trace_add_string(&detail->recording->spool->tables,
                                  detail->counter_name(detail->counter_context, i, id));
        *row++ = count_since_last(detail, id, sample, value);
    }
}

static uint32_t frame_at(struct site_view *view, uint64_t address)
{
    return (is_kernel_address(view, address) ? sites_kernel_frame : sites_user_frame)(view,
                                                                                      address);
}

/* The newest comes first. Only in an unfiltered stack does one branch follow from the next. */
static void write_branches(const struct sample_detail *detail, struct site_view *view,
                           const struct sample *sample, const uint64_t *sample_row)
{
    struct spool *spool = detail->recording->spool;
    uint32_t stream = trace_add_records(&spool->tables, spool->run, TRACE_BRANCHES);
    bool is_unfiltered = detail->attr.branch_sample_type & PERF_SAMPLE_BRANCH_ANY;
    for (size_t i = 0; i < sample->branch_count; i++) {
        const struct perf_branch_entry *branch = &sample->branches[i];
        if (!branch->from && !branch->to)
            continue;
        uint64_t start = is_unfiltered && i + 1 < sample->branch_count ? branch[1].to : 0;
        bool is_block = start && branch->from - start < 64 * KIB;
        uint64_t row[] = {
            sample_row[TRACE_SAMPLE_TIME],
            sample_row[TRACE_SAMPLE_THREAD],
            trace_add_stack(&spool->tables, 0, frame_at(view, branch->from)),
            frame_at(view, branch->to),
            is_block ? frame_at(view, start) : 0,
            branch->mispred     ? BRANCH_MISPREDICTED
            : branch->predicted ? BRANCH_PREDICTED
                                : BRANCH_OUTCOME_UNKNOWN,
            branch->cycles,
        };
        spool_row(spool, stream, row);
    }
}

static bool fill_row(void *context, struct site_view *view, const struct sample *sample,
                     uint64_t *row)
{
    struct sample_detail *detail = context;
    uint64_t *next = row + TRACE_SAMPLE_COLUMN_COUNT;
    if (sample_has_data_address(&detail->attr))
        next = fill_data(detail, view, sample, next);
    if (sample_has_latency(&detail->attr)) {
        *next++ = sample->latency;
        *next++ = sample->data_source;
    }
    if (detail->counter_count)
        fill_counters(detail, sample, next);
    /* With a call stack in it, a branch stack holds calls that have not returned. */
    if (sample->branch_count && !(detail->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
        write_branches(detail, view, sample, row);
    return true;
}

static char *columns_of(const struct sample_detail *detail)
{
    AUTO(name_array_free) name_array columns = {};
    if (sample_has_data_address(&detail->attr))
        name_array_add_once(&columns, SAMPLE_DATA_ADDRESS " " SAMPLE_VARIABLE " " SAMPLE_REGION);
    if (sample_has_latency(&detail->attr))
        name_array_add_once(&columns, SAMPLE_LATENCY " " SAMPLE_SOURCE);
    for (size_t i = 0; i < detail->counter_count; i++)
        ARRAY_PUSH(&columns, text_format(SAMPLE_COUNTER_NAME " " SAMPLE_COUNTER_VALUE, i, i));
    return name_array_join(&columns, " ");
}

void sample_detail_attach(struct sample_detail *detail, struct sample_stream *stream)
{
    detail->counter_count = MIN(detail->counter_count, SAMPLE_MAX_COUNTERS);
    if (!detail->columns)
        detail->columns = columns_of(detail);
    stream->extra_columns = *detail->columns ? detail->columns : nullptr;
    stream->fill_row = fill_row;
    stream->context = detail;
}

void sample_detail_deinit(struct sample_detail *detail)
{
    free(TAKE(detail->columns));
    map_deinit(&detail->last_count_of);
    ARRAY_FREE(&detail->last_counts);
}
