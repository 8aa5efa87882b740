/*
 * Writes the stubs. No size depends on an address, so a first pass, for a made-up place, fixes the
 * layout for every process.
 */
#include "record/exact/patch/plan.h"

struct stub_writer {
    const struct patch_plan *plan;
    struct patch_plan *layout; /* the same plan, in the first pass only */
    const struct patch_cpu *cpu;
    struct assembler out;
    uint32_t first_site;
};

static void begin_piece(struct stub_writer *writer, uint64_t address, bool is_overhead)
{
    if (writer->layout)
        ARRAY_PUSH(&writer->layout->pieces, {address, writer->out.code.count, is_overhead});
}

static void note_copy(struct stub_writer *writer, uint64_t address)
{
    struct patch_plan *plan = writer->layout;
    if (!plan)
        return;
    map_put(&plan->copy_at, address, writer->out.code.count);
    ARRAY_PUSH(&plan->moved, {writer->out.code.count, address - plan->ranges.items[0].start});
}

static uint64_t copy_of(const struct stub_writer *writer, uint64_t address)
{
    uint32_t offset = map_get(&writer->plan->copy_at, address);
    return offset ? writer->out.start + offset : address;
}

static uint64_t count_of(const struct stub_writer *writer, size_t site)
{
    return writer->out.start + writer->plan->count_offsets.items[site];
}

/* Where a moved jump leads now. */
static uint64_t destination(const struct stub_writer *writer, const struct instruction *jump)
{
    const struct patch_plan *plan = writer->plan;
    const struct survey *survey = &plan->survey;
    if (!instruction_is_jump(jump))
        return jump->target;
    uint32_t tail_call = map_get(&plan->tail_call_at, jump->address);
    if (tail_call)
        return count_of(writer, survey->functions.count + tail_call - 1);
    const struct function *entered = survey_function(survey, jump->target);
    bool is_call = entered && entered->start == jump->target &&
                   !survey_is_loop(survey, jump->address, entered);
    return is_call ? jump->target : copy_of(writer, jump->target);
}

static void write_count(struct stub_writer *writer, size_t site, uint64_t entry, uint64_t restore)
{
    /* A stub that moves the stack pointer cannot be unwound by the function's rules. */
    begin_piece(writer, writer->cpu->entry_frame_size ? entry : 0, true);
    struct counting_site counted = {writer->plan->counting, writer->first_site + site, entry,
                                    restore};
    uint64_t begin = counted.counting ? writer->cpu->count(&writer->out, &counted)
                                      : assembler_here(&writer->out);
    if (writer->layout)
        writer->layout->count_offsets.items[site] = begin - writer->out.start;
}

static const uint8_t *original_bytes(const struct patch_plan *plan, uint64_t address)
{
    size_t available;
    return elf_file_bytes_at(plan->survey.file, address, &available);
}

static uint64_t bytes_to_restore(const struct stub_writer *writer, const struct detour *detour)
{
    const struct patch_plan *plan = writer->plan;
    if (plan->counting != COUNTING_FIRST_CALLS ||
        plan->survey.functions.items[detour->function - 1].must_stay_patched)
        return 0;
    uint64_t bytes = 0;
    uint64_t size = detour->island ? writer->cpu->short_jump_size : writer->cpu->jump_size;
    memcpy(&bytes, original_bytes(plan, detour->start), size);
    return bytes | size << RESTORE_SIZE_SHIFT;
}

static void write_detour(struct stub_writer *writer, const struct detour *detour)
{
    struct assembler *out = &writer->out;
    if (detour->function)
        write_count(writer, detour->function - 1, detour->start, bytes_to_restore(writer, detour));
    if (detour->hook)
        writer->cpu->hook(out, detour->hook - 1);
    uint64_t end = detour->start + detour->size;
    struct instruction moved = {};
    for (uint64_t address = detour->start; address < end; address += moved.size) {
        survey_decode(&writer->plan->survey, address, &moved);
        bool is_call = instruction_is_call(&moved);
        begin_piece(writer, is_call ? 0 : address, is_call);
        note_copy(writer, address);
        writer->cpu->move(out, &moved, destination(writer, &moved));
    }
    if (!instruction_stops(&moved) && !instruction_is_call(&moved)) {
        begin_piece(writer, end, true);
        writer->cpu->jump(out, end);
    }
}

static void write_stubs(struct stub_writer *writer)
{
    const struct patch_plan *plan = writer->plan;
    ARRAY_RESERVE(&writer->out.code, plan->stubs_size);
    ARRAY_APPEND(&writer->out.code, writer->out.links, sizeof *writer->out.links);
    ARRAY_EACH (detour, &plan->detours)
        write_detour(writer, detour);
    size_t site = plan->survey.functions.count;
    ARRAY_EACH (call, &plan->tail_calls) {
        uint64_t entry = plan->survey.functions.items[call->callee].start;
        write_count(writer, site++, entry, 0);
        writer->cpu->jump(&writer->out, copy_of(writer, entry));
    }
}

void patch_lay_out_stubs(struct patch_plan *plan)
{
    struct stub_links links = {.shard_bits = 1};
    struct stub_writer writer = {plan, plan, plan->survey.cpu, {.links = &links}};
    ARRAY_EXTEND(&plan->count_offsets, plan->survey.functions.count + plan->tail_calls.count);
    write_stubs(&writer);
    plan->stubs_size = writer.out.code.count;
    free(writer.out.code.items);
    ARRAY_EACH (detour, &plan->detours)
        plan->patch_count += detour->island ? 2 : 1;
}

static void add_patch(struct stub_writer *writer, struct patch_image *image, uint64_t address,
                      void (*jump)(struct assembler *, uint64_t), uint64_t target)
{
    struct code_patch patch = {address};
    /* Written in place: a jump never outgrows the patch, so the array is not reallocated. */
    struct assembler out = {{patch.after, 0, sizeof patch.after}, address};
    jump(&out, target);
    patch.size = out.code.count;
    memcpy(patch.before, original_bytes(writer->plan, address), patch.size);
    writer->out.out_of_reach |= out.out_of_reach;
    ARRAY_PUSH(&image->patches, patch);
}

bool patch_plan_assemble(const struct patch_plan *plan, const struct placement *placement,
                         struct patch_image *image)
{
    const struct patch_cpu *cpu = plan->survey.cpu;
    struct stub_writer writer = {
        .plan = plan,
        .cpu = cpu,
        .out = {.start = placement->stubs - placement->bias, placement->bias, placement->links},
        .first_site = placement->first_site,
    };
    write_stubs(&writer);
    *image = (struct patch_image){writer.out.code};
    ARRAY_EACH (detour, &plan->detours) {
        uint64_t stub = detour->function ? count_of(&writer, detour->function - 1)
                                         : copy_of(&writer, detour->start);
        add_patch(&writer, image, detour->island ? detour->island : detour->start, cpu->jump, stub);
        if (detour->island)
            add_patch(&writer, image, detour->start, cpu->short_jump, detour->island);
    }
    return !writer.out.out_of_reach;
}

const struct stub_piece *patch_plan_piece(const struct patch_plan *plan, uint64_t offset)
{
    size_t below = PARTITION_POINT(plan->pieces.count, at, plan->pieces.items[at].offset <= offset);
    return below ? &plan->pieces.items[below - 1] : nullptr;
}
