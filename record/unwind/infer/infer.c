#include "record/unwind/infer/infer.h"

#include "record/unwind/infer/path.h"

enum {
    MAX_INSTRUCTIONS = 8192, /* for one row */
    MAX_WAITING_PATHS = 64,
    MAX_STRAIGHT_RUN = 64,
    MAX_PROLOGUE_DISTANCE_BYTES = 1024,
    REMEMBERED_INSTRUCTIONS = 32768,
};

/* Neighbouring addresses lead through the same code. The bytes are the key, as code may change. */
struct remembered {
    uint64_t address;
    uint8_t bytes[16];
    struct instruction instruction;
};

/* Of a frame's size at the goal, over all paths. */
struct measurement {
    bool has_arrived, varies;
    int32_t size;
};

struct inferrer {
    struct measurement *measurement; /* nullptr unless one is being taken */
    struct decoder decoder;
    ARRAY(struct remembered) remembered; /* in the order of decoding, which paths mostly repeat */
    struct map remembered_at;            /* positions in it, from 1 */
    uint32_t last;                       /* likewise */
    size_t budget;                       /* of instructions */
    struct map visited;
    enum inferred prologue; /* what one that lies ahead, before any call, has shown */
    struct cfi_row prologue_row;
    /* A call may never return, so the paths that go on after one are tried last. */
    ARRAY(struct path) after_branch, after_call;
};

struct inferrer *inferrer_create()
{
    return NEW(struct inferrer);
}

void inferrer_destroy(struct inferrer *inferrer)
{
    if (!inferrer)
        return;
    decoder_deinit(&inferrer->decoder);
    map_deinit(&inferrer->visited);
    free(inferrer->remembered.items);
    map_deinit(&inferrer->remembered_at);
    free(inferrer->after_branch.items);
    free(inferrer->after_call.items);
    free(inferrer);
}

static struct remembered *slot_of(struct inferrer *inferrer, uint64_t address)
{
    if (inferrer->last < inferrer->remembered.count &&
        inferrer->remembered.items[inferrer->last].address == address)
        return &inferrer->remembered.items[inferrer->last++];
    if (inferrer->remembered.count == REMEMBERED_INSTRUCTIONS) {
        inferrer->remembered.count = 0;
        map_clear(&inferrer->remembered_at);
    }
    uint32_t *position = map_entry(&inferrer->remembered_at, address);
    if (!*position) {
        ARRAY_PUSH(&inferrer->remembered, {address});
        *position = inferrer->remembered.count;
    }
    inferrer->last = *position;
    return &inferrer->remembered.items[*position - 1];
}

/* nullptr where the code ends or is not understood. The result lasts until the next call. */
static const struct instruction *decode(struct inferrer *inferrer, const struct cpu *cpu,
                                        const struct code *code, uint64_t address)
{
    struct remembered *slot = slot_of(inferrer, address);
    struct instruction *instruction = &slot->instruction;
    if (instruction->size &&
        code_matches(code, address, (struct code_pattern){slot->bytes, instruction->size}))
        return instruction;
    if (!cpu->decode(&inferrer->decoder, code, address, instruction)) {
        instruction->size = 0;
        return nullptr;
    }
    memcpy(slot->bytes, code_at(code, address, 1), instruction->size);
    return instruction;
}

/* Where arguments are pushed, only the push of a register that the caller wants back counts. */
static bool opens_frame(const struct cpu *cpu, const struct instruction *instruction)
{
    if (!instruction->move_count)
        return false;
    const struct move *first = instruction->moves, *last = first + instruction->move_count - 1;
    return last->kind == MOVE_ADD && last->data == cpu->sp && last->base == cpu->sp &&
           last->offset < 0 &&
           (cpu->link != NO_REGISTER ||
            (first->kind == MOVE_STORE && (cpu_kept_mask(cpu) & register_bit(first->data))));
}

/* A landing pad, or the signing of the return address, may come first. */
static bool starts_prologue(struct inferrer *inferrer, const struct inference *inference,
                            uint64_t address)
{
    const struct cpu *cpu = inference->cpu;
    const struct instruction *next = decode(inferrer, cpu, &inference->code, address);
    if (next && next->flow == FLOW_NEXT && !next->move_count && !next->clobbered)
        next = decode(inferrer, cpu, &inference->code, address + next->size);
    return next && opens_frame(cpu, next);
}

static enum inferred leave(const struct path *path, enum flow flow, struct cfi_row *row)
{
    if (flow == FLOW_RETURN && path->cpu->link == NO_REGISTER && !path->has_called &&
        path_has_made_record(path))
        return path_row_without_record(path, row) ? INFERRED_FRAME_MAKER : INFERRED_NOTHING;
    bool has_row = path_row_at_start(path, row);
    /* The record is the surer guide: a callee may have popped its arguments. */
    if (path_has_popped_record(path) && !(has_row && row->frame.value == path->cpu->fp))
        return INFERRED_RECORD;
    /* A jump after loading the stack pointer is a throw. */
    if (!has_row || (row->is_frame_saved && flow == FLOW_INDIRECT))
        return INFERRED_NOTHING;
    if (path_has_called_without_frame(path))
        return flow == FLOW_INDIRECT ? INFERRED_NOTHING : INFERRED_IF_ALIGNED;
    return flow != FLOW_INDIRECT || path_has_popped_record(path) ? INFERRED_ROW
                                                                 : INFERRED_IF_TAIL_CALL;
}

/* For code whose return cannot be followed, as where it pops a varying number of arguments. */
static void note_prologue(struct inferrer *inferrer, const struct path *path)
{
    const struct cpu *cpu = path->cpu;
    if (inferrer->prologue || path->has_called || cpu->link != NO_REGISTER ||
        !path_has_made_record(path))
        return;
    inferrer->prologue = path_row_before_record(path, &inferrer->prologue_row)
                             ? INFERRED_IF_PROLOGUE
                             : INFERRED_NO_RECORD;
}

static enum inferred arrive(struct inferrer *inferrer, const struct path *path, struct cfi_row *row)
{
    struct measurement *measurement = inferrer->measurement;
    if (!measurement)
        return path_row_at_end(path, row) ? INFERRED_ROW : INFERRED_NOTHING;
    struct formula sp = path->registers[path->cpu->sp];
    measurement->has_arrived = true;
    measurement->varies |= path_has_left_stack(path);
    measurement->size = cpu_pushed_by_call(path->cpu) - sp.offset;
    return INFERRED_NOTHING;
}

/* A path that has lost the stack pointer must not keep out one that has not. */
static bool is_first_visit(struct inferrer *inferrer, const struct path *path)
{
    uint32_t *visited =
        map_entry(&inferrer->visited, path->address << 1 | path_has_lost_stack(path));
    return ++*visited == 1;
}

/* Runs one path, to the goal if there is one, and queues those that fork from it. */
static enum inferred follow(struct inferrer *inferrer, const struct inference *inference,
                            uint64_t goal, struct path *path, struct cfi_row *row)
{
    const struct cpu *cpu = inference->cpu;
    for (; inferrer->budget && is_first_visit(inferrer, path); inferrer->budget--) {
        /* A prologue after a call is the next function's. */
        bool has_run_out =
            goal && path->has_called && starts_prologue(inferrer, inference, path->address);
        const struct instruction *instruction =
            decode(inferrer, cpu, &inference->code, path->address);
        if (goal && path->address == goal &&
            (!has_run_out || inference->entry || inference->follows_call))
            return arrive(inferrer, path, row);
        if (!instruction || (has_run_out && !inferrer->measurement))
            break;
        path_apply(path, instruction);
        if (path->address == inference->resolver_jump)
            path_apply(path, &(struct instruction){
                                 .move_count = 1,
                                 .moves = {{MOVE_ADD, cpu->sp, cpu->sp, 2 * WORD_BYTES}}});
        if (!goal)
            note_prologue(inferrer, path);
        path->address += instruction->size;
        switch (instruction->flow) {
        case FLOW_NEXT:
            break;
        case FLOW_BRANCH:
            if (inferrer->after_branch.count < MAX_WAITING_PATHS) {
                ARRAY_PUSH(&inferrer->after_branch, *path);
                ARRAY_LAST(&inferrer->after_branch).address = instruction->target;
            }
            break;
        case FLOW_JUMP:
            path->address = instruction->target;
            break;
        case FLOW_CALL:
            if (inference->may_await_frame && !goal && !path->has_called &&
                !path_has_moved_stack(path))
                return INFERRED_NOTHING;
            path_return_from_call(path);
            if (inferrer->after_call.count < MAX_WAITING_PATHS)
                ARRAY_PUSH(&inferrer->after_call, *path);
            return INFERRED_NOTHING;
        case FLOW_TRAP:
            return INFERRED_NOTHING;
        default:
            return goal ? INFERRED_NOTHING : leave(path, instruction->flow, row);
        }
    }
    return INFERRED_NOTHING;
}

static bool take_next_path(struct inferrer *inferrer, struct path *path)
{
    if (inferrer->after_branch.count) {
        *path = inferrer->after_branch.items[--inferrer->after_branch.count];
    } else if (inferrer->after_call.count) {
        *path = inferrer->after_call.items[0];
        memmove(inferrer->after_call.items, inferrer->after_call.items + 1,
                --inferrer->after_call.count * sizeof *path);
    } else {
        return false;
    }
    return true;
}

static enum inferred search(struct inferrer *inferrer, const struct inference *inference,
                            struct path path, uint64_t goal, struct cfi_row *row)
{
    map_deinit(&inferrer->visited);
    inferrer->after_branch.count = inferrer->after_call.count = 0;
    enum inferred best = INFERRED_NOTHING;
    do {
        struct cfi_row found;
        enum inferred outcome = follow(inferrer, inference, goal, &path, &found);
        if (outcome > best && outcome != INFERRED_RECORD)
            *row = found;
        best = MAX(best, outcome);
    } while (best < INFERRED_RECORD && take_next_path(inferrer, &path));
    return best;
}

/* For a function that never returns, such as the one from which musl calls main. */
static bool infer_from_prologue(struct inferrer *inferrer, const struct inference *inference,
                                struct cfi_row *row)
{
    const struct cpu *cpu = inference->cpu;
    inferrer->budget = MAX_INSTRUCTIONS;
    /* From afar, so that a prologue's first push is met before its others. */
    for (uint64_t distance = MAX_PROLOGUE_DISTANCE_BYTES + 1; distance--;) {
        uint64_t start = inference->address - distance;
        const struct instruction *first = decode(inferrer, cpu, &inference->code, start);
        if (first && opens_frame(cpu, first) &&
            search(inferrer, inference, path_from(cpu, start), inference->address, row))
            return true;
    }
    return false;
}

enum inferred infer_row(struct inferrer *inferrer, const struct inference *inference,
                        struct cfi_row *row)
{
    inferrer->budget = MAX_INSTRUCTIONS;
    if (inference->entry)
        return search(inferrer, inference, path_from(inference->cpu, inference->entry),
                      inference->address, row);
    struct path path = path_from(inference->cpu, inference->address);
    if (inference->follows_call)
        path_return_from_call(&path);
    inferrer->prologue = INFERRED_NOTHING;
    enum inferred best = search(inferrer, inference, path, 0, row);
    if (best < inferrer->prologue) {
        *row = inferrer->prologue_row;
        return inferrer->prologue;
    }
    return best < INFERRED_IF_TAIL_CALL && infer_from_prologue(inferrer, inference, row)
               ? INFERRED_ROW
               : best;
}

bool infer_frame_size(struct inferrer *inferrer, const struct inference *inference, int32_t *size)
{
    struct measurement measurement = {};
    struct cfi_row unused;
    inferrer->measurement = &measurement;
    infer_row(inferrer, inference, &unused);
    inferrer->measurement = nullptr;
    *size = measurement.size;
    return measurement.has_arrived && !measurement.varies && inferrer->budget;
}

struct straight_run infer_straight_run(struct inferrer *inferrer, const struct cpu *cpu,
                                       const struct code *code, uint64_t address)
{
    struct straight_run run = {.range.start = address};
    struct path path = path_from(cpu, address);
    uint64_t called = 0;
    for (size_t done = 0; done < MAX_STRAIGHT_RUN && address != called; done++) {
        const struct instruction *instruction = decode(inferrer, cpu, code, address);
        if (!instruction || (run.calls && opens_frame(cpu, instruction)))
            break;
        run.calls |= instruction->flow == FLOW_CALL;
        called = instruction->flow == FLOW_CALL ? instruction->target : called;
        run.last_flow = instruction->flow;
        path_apply(&path, instruction);
        run.moves_stack |= path_has_moved_stack(&path);
        run.last = address;
        address += instruction->size;
        if (instruction->flow != FLOW_NEXT && instruction->flow != FLOW_CALL)
            break;
    }
    run.range.size = address - run.range.start;
    return run;
}
