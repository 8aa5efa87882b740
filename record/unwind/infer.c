#include "record/unwind/infer.h"

enum {
    MAX_INSTRUCTIONS = 2048,
    MAX_WAITING_PATHS = 64,
    MAX_STORES = 24,
    MAX_STRAIGHT_RUN = 64,
    MAX_PROLOGUE_DISTANCE_BYTES = 256,
    MAX_OFFSET = 1 << 30,
};

enum formula_kind {
    FORMULA_UNKNOWN,
    FORMULA_SUM,    /* a register's value at the start, plus the offset */
    FORMULA_LOADED, /* the word that was at such a sum at the start */
};

struct formula {
    uint8_t kind, base;
    int32_t offset;
};

struct path {
    uint64_t address;
    struct formula registers[REGISTER_COUNT];
    struct formula highest_call; /* the stack pointer at a call on the way */
    size_t store_count;
    struct store {
        struct formula place, value;
    } stores[MAX_STORES];
};

struct inferrer {
    struct decoder decoder;
    struct map visited;
    /* A call may never return, so the paths that go on after one are tried last. */
    ARRAY(struct path) after_branch, after_call;
};

struct inferrer *inferrer_create(void)
{
    return NEW(struct inferrer);
}

void inferrer_destroy(struct inferrer *inferrer)
{
    if (!inferrer)
        return;
    decoder_deinit(&inferrer->decoder);
    map_deinit(&inferrer->visited);
    free(inferrer->after_branch.items);
    free(inferrer->after_call.items);
    free(inferrer);
}

static bool same_base(struct formula a, struct formula b)
{
    return a.kind && b.kind && a.base == b.base;
}

static bool is_unchanged(struct formula formula, unsigned number)
{
    return formula.kind == FORMULA_SUM && formula.base == number && formula.offset == 0;
}

static struct formula value_of(const struct path *path, unsigned number)
{
    return number < REGISTER_COUNT ? path->registers[number] : (struct formula){0};
}

static struct formula plus(struct formula formula, int64_t amount)
{
    if (!amount)
        return formula;
    if (formula.kind != FORMULA_SUM || amount <= -MAX_OFFSET - formula.offset ||
        amount >= MAX_OFFSET - formula.offset)
        return (struct formula){0};
    formula.offset += amount;
    return formula;
}

static size_t find_store(const struct path *path, struct formula place)
{
    size_t at = 0;
    while (at < path->store_count && !(same_base(path->stores[at].place, place) &&
                                       path->stores[at].place.offset == place.offset))
        at++;
    return at;
}

static struct formula load(const struct path *path, struct formula place)
{
    if (place.kind != FORMULA_SUM)
        return (struct formula){0};
    size_t at = find_store(path, place);
    return at < path->store_count ? path->stores[at].value
                                  : (struct formula){FORMULA_LOADED, place.base, place.offset};
}

/* Saved registers are the first stores, so later ones can be dropped when there is no room. */
static void store(struct path *path, struct formula place, struct formula value)
{
    size_t at = find_store(path, place);
    if (place.kind != FORMULA_SUM || at == MAX_STORES)
        return;
    path->stores[at] = (struct store){place, value};
    path->store_count = MAX(path->store_count, at + 1);
}

static void clobber(struct path *path, uint32_t registers)
{
    for (; registers; registers &= registers - 1)
        path->registers[__builtin_ctz(registers)] = (struct formula){0};
}

static void apply(struct path *path, const struct instruction *instruction)
{
    for (size_t i = 0; i < instruction->move_count; i++) {
        const struct move *move = &instruction->moves[i];
        struct formula sum = plus(value_of(path, move->base), move->offset);
        if (move->kind == MOVE_STORE)
            store(path, sum, value_of(path, move->data));
        else if (move->data < REGISTER_COUNT)
            path->registers[move->data] = move->kind == MOVE_LOAD ? load(path, sum) : sum;
    }
    clobber(path, instruction->clobbered);
}

static void return_from_call(const struct cpu *cpu, struct path *path)
{
    struct formula sp = path->registers[cpu->sp];
    if (!path->highest_call.kind ||
        (same_base(sp, path->highest_call) && sp.offset > path->highest_call.offset))
        path->highest_call = sp;
    clobber(path, ~cpu_kept_mask(cpu));
}

/* The row at the start, if the path were to return now. */
static bool row_of_return(const struct cpu *cpu, const struct path *path, struct cfi_row *row)
{
    /*
     * A function that calls has a frame. Without one, the call did not return, and the path has run
     * on into the next function.
     */
    struct formula sp = path->registers[cpu->sp];
    if (sp.kind != FORMULA_SUM ||
        (same_base(sp, path->highest_call) && sp.offset <= path->highest_call.offset))
        return false;
    int32_t pushed = cpu_pushed_by_call(cpu);
    struct formula returns = pushed ? load(path, sp) : path->registers[cpu->link];
    *row = cfi_row_of_frame(cpu, sp.base, sp.offset + pushed);
    for (size_t i = 0; i <= cpu->kept.count; i++) {
        unsigned number = i < cpu->kept.count ? cpu->kept.numbers[i] : row->return_column;
        struct formula value = i < cpu->kept.count ? path->registers[number] : returns;
        if (value.kind == FORMULA_LOADED && value.base == sp.base)
            row->places[number] =
                (struct cfi_place){PLACE_AT_OFFSET, value.offset - row->frame_offset};
        else if (!is_unchanged(value, number))
            row->places[number].kind = PLACE_UNDEFINED;
    }
    return row->places[row->return_column].kind != PLACE_UNDEFINED;
}

/* Whether the frame pointer has been loaded from where it pointed. */
static bool has_popped_record(const struct cpu *cpu, const struct path *path)
{
    struct formula fp = path->registers[cpu->fp];
    return fp.kind == FORMULA_LOADED && fp.base == cpu->fp && fp.offset == 0;
}

static bool restores_saved_sp(const struct cpu *cpu, const struct path *path,
                              const struct instruction *instruction)
{
    const struct move *move = &instruction->moves[0];
    return instruction->move_count && move->kind == MOVE_ADD && move->data == cpu->sp &&
           move->offset == -WORD_BYTES && value_of(path, move->base).kind == FORMULA_LOADED;
}

static enum inferred leave(const struct cpu *cpu, const struct path *path, enum flow flow,
                           struct cfi_row *row)
{
    bool has_row = row_of_return(cpu, path, row);
    if (has_row && (flow != FLOW_INDIRECT || has_popped_record(cpu, path)))
        return INFERRED_ROW;
    if (has_popped_record(cpu, path))
        return INFERRED_RECORD;
    return has_row ? INFERRED_IF_TAIL_CALL : INFERRED_NOTHING;
}

/* Runs one path to its end, and queues those that fork from it. */
static enum inferred follow(struct inferrer *inferrer, const struct inference *inference,
                            struct path *path, struct cfi_row *row)
{
    const struct cpu *cpu = inference->cpu;
    struct instruction instruction = {0};
    while (inferrer->visited.count < MAX_INSTRUCTIONS &&
           !map_get(&inferrer->visited, path->address) &&
           cpu->decode(&inferrer->decoder, &inference->code, path->address, &instruction)) {
        map_put(&inferrer->visited, path->address, 1);
        if (restores_saved_sp(cpu, path, &instruction))
            return INFERRED_REALIGNED;
        apply(path, &instruction);
        if (path->address == inference->resolver_jump)
            path->registers[cpu->sp] = plus(path->registers[cpu->sp], 2 * WORD_BYTES);
        path->address += instruction.size;
        switch (instruction.flow) {
        case FLOW_NEXT:
            break;
        case FLOW_BRANCH:
            if (inferrer->after_branch.count < MAX_WAITING_PATHS) {
                ARRAY_PUSH(&inferrer->after_branch, *path);
                ARRAY_LAST(&inferrer->after_branch).address = instruction.target;
            }
            break;
        case FLOW_JUMP:
            path->address = instruction.target;
            break;
        case FLOW_CALL:
            return_from_call(cpu, path);
            if (inferrer->after_call.count < MAX_WAITING_PATHS)
                ARRAY_PUSH(&inferrer->after_call, *path);
            return INFERRED_NOTHING;
        case FLOW_TRAP:
            return INFERRED_NOTHING;
        default:
            return leave(cpu, path, instruction.flow, row);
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

static struct path path_from(uint64_t address)
{
    struct path path = {address};
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        path.registers[number] = (struct formula){FORMULA_SUM, number};
    return path;
}

/* Whether it stores, just below the stack pointer, a register that the caller wants back. */
static bool opens_frame(const struct cpu *cpu, const struct instruction *instruction)
{
    const struct move *move = &instruction->moves[0];
    uint32_t saved = cpu_kept_mask(cpu) | register_bit(cpu->link);
    return instruction->move_count > 1 && move->kind == MOVE_STORE && move->base == cpu->sp &&
           move->offset < 0 && (saved & register_bit(move->data));
}

/* Whether a prologue begins at the path's address, and runs straight on to the one asked about. */
static bool run_prologue(struct inferrer *inferrer, const struct inference *inference,
                         struct path *path)
{
    const struct cpu *cpu = inference->cpu;
    struct instruction instruction;
    for (bool is_first = true, has_called = false;; is_first = false) {
        if (!cpu->decode(&inferrer->decoder, &inference->code, path->address, &instruction) ||
            (opens_frame(cpu, &instruction) ? has_called : is_first))
            return !is_first && path->address == inference->address;
        if (path->address >= inference->address || instruction.flow >= FLOW_JUMP)
            return path->address == inference->address;
        apply(path, &instruction);
        if (instruction.flow == FLOW_CALL)
            clobber(path, ~cpu_kept_mask(cpu));
        has_called |= instruction.flow == FLOW_CALL;
        path->address += instruction.size;
    }
}

static bool row_of_prologue(const struct cpu *cpu, const struct path *path, struct cfi_row *row)
{
    struct formula fp = path->registers[cpu->fp];
    unsigned base = fp.kind == FORMULA_SUM && fp.base == cpu->sp ? cpu->fp : cpu->sp;
    if (path->registers[base].kind != FORMULA_SUM || path->registers[base].base != cpu->sp)
        return false;
    int32_t pushed = cpu_pushed_by_call(cpu);
    *row = cfi_row_of_frame(cpu, base, pushed - path->registers[base].offset);
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        if (number != cpu->sp && !is_unchanged(path->registers[number], number))
            row->places[number].kind = PLACE_UNDEFINED;
    if (pushed)
        row->places[row->return_column] = (struct cfi_place){PLACE_AT_OFFSET, -pushed};
    for (size_t i = path->store_count; i--;) {
        const struct store *saved = &path->stores[i];
        if (saved->place.base == cpu->sp && saved->value.base != cpu->sp &&
            is_unchanged(saved->value, saved->value.base))
            row->places[saved->value.base] =
                (struct cfi_place){PLACE_AT_OFFSET, saved->place.offset - pushed};
    }
    return row->places[row->return_column].kind != PLACE_UNDEFINED;
}

/* For a function that never returns, such as the one from which musl calls main. */
static bool infer_from_prologue(struct inferrer *inferrer, const struct inference *inference,
                                struct cfi_row *row)
{
    for (uint64_t distance = MAX_PROLOGUE_DISTANCE_BYTES + 1; distance--;) {
        struct path path = path_from(inference->address - distance);
        if (run_prologue(inferrer, inference, &path))
            return row_of_prologue(inference->cpu, &path, row);
    }
    return false;
}

enum inferred infer_row(struct inferrer *inferrer, const struct inference *inference,
                        struct cfi_row *row)
{
    map_clear(&inferrer->visited);
    inferrer->after_branch.count = inferrer->after_call.count = 0;
    struct path path = path_from(inference->address);
    if (inference->follows_call)
        return_from_call(inference->cpu, &path);
    enum inferred best = INFERRED_NOTHING;
    do {
        struct cfi_row found = {0};
        enum inferred outcome = follow(inferrer, inference, &path, &found);
        if (outcome > best) {
            *row = found;
            best = outcome;
        }
    } while (best < INFERRED_RECORD && take_next_path(inferrer, &path));
    if (!best && infer_from_prologue(inferrer, inference, row))
        return INFERRED_ROW;
    return best;
}

struct straight_run infer_straight_run(struct inferrer *inferrer, const struct cpu *cpu,
                                       const struct code *code, uint64_t address)
{
    struct straight_run run = {.range.start = address};
    struct path path = path_from(address);
    struct instruction instruction = {0};
    for (size_t done = 0; done < MAX_STRAIGHT_RUN && instruction.flow < FLOW_JUMP &&
                          cpu->decode(&inferrer->decoder, code, address, &instruction);
         done++) {
        apply(&path, &instruction);
        run.moves_stack |= !is_unchanged(path.registers[cpu->sp], cpu->sp);
        /* The first instruction may be a landing pad. */
        run.starts_by_loading_stack |=
            done < 2 && instruction.move_count == 1 &&
            !same_base(path.registers[cpu->sp], (struct formula){FORMULA_SUM, cpu->sp});
        run.last = address;
        address += instruction.size;
    }
    run.range.size = address - run.range.start;
    return run;
}
