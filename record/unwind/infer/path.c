#include "record/unwind/infer/path.h"

enum {
    MAX_OFFSET = 1 << 29,
    RESULT_REGISTERS = 3,      /* the first two, on both CPUs */
    SAVED_SP = REGISTER_COUNT, /* as a base: the word that path.saved_sp describes */
    LOOSE_SP, /* as a base: the stack pointer after it has been moved by an unknown amount */
};

struct path path_from(const struct cpu *cpu, uint64_t address)
{
    struct path path = {cpu, address};
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        path.registers[number] = (struct formula){FORMULA_SUM, number};
    return path;
}

static bool same_base(struct formula a, struct formula b)
{
    return a.kind && b.kind && a.base == b.base;
}

static bool is_offset_from(struct formula formula, unsigned number)
{
    return formula.kind == FORMULA_SUM && formula.base == number;
}

static bool is_unchanged(struct formula formula, unsigned number)
{
    return is_offset_from(formula, number) && formula.offset == 0;
}

static struct formula value_of(const struct path *path, unsigned number)
{
    return number < REGISTER_COUNT ? path->registers[number] : (struct formula){};
}

static struct formula plus(struct formula formula, int64_t amount)
{
    if (!amount)
        return formula;
    if (formula.kind != FORMULA_SUM || amount <= -MAX_OFFSET - formula.offset ||
        amount >= MAX_OFFSET - formula.offset)
        return (struct formula){};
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
        return (struct formula){};
    size_t at = find_store(path, place);
    if (at < path->store_count)
        return path->stores[at].value;
    return place.base == LOOSE_SP ? (struct formula){}
                                  : (struct formula){FORMULA_LOADED, place.base, place.offset};
}

/* Saved registers are the first stores, so later ones can be dropped when there is no room. */
static void store(struct path *path, struct formula place, struct formula value)
{
    size_t at = find_store(path, place);
    if (place.kind != FORMULA_SUM || at == PATH_MAX_STORES)
        return;
    path->stores[at] = (struct path_store){place, value};
    path->store_count = MAX(path->store_count, at + 1);
}

static void clobber(struct path *path, uint32_t registers)
{
    for (; registers; registers &= registers - 1)
        path->registers[__builtin_ctz(registers)] = (struct formula){};
}

static void apply_move(struct path *path, const struct move *move)
{
    struct formula value = value_of(path, move->base);
    int64_t addend = move->offset;
    if (move->kind == MOVE_STORE) {
        store(path, plus(value, addend), value_of(path, move->data));
        return;
    }
    if (move->kind == MOVE_COPY) {
        store(path, plus(value_of(path, move->data), -WORD_BYTES), load(path, plus(value, addend)));
        return;
    }
    if (move->kind == MOVE_LOAD) {
        value = load(path, plus(value, addend));
        addend = 0;
    }
    if (move->data == path->cpu->sp && value.kind == FORMULA_LOADED && !path->saved_sp.kind) {
        path->saved_sp = value;
        value = (struct formula){FORMULA_SUM, SAVED_SP};
    }
    if (move->data < REGISTER_COUNT)
        path->registers[move->data] = plus(value, addend);
}

/* What is pushed from here on can still be found again. */
static void loosen_stack(struct path *path)
{
    size_t kept = 0;
    for (size_t i = 0; i < path->store_count; i++)
        if (path->stores[i].place.base != LOOSE_SP)
            path->stores[kept++] = path->stores[i];
    path->store_count = kept;
    path->registers[path->cpu->sp] = (struct formula){FORMULA_SUM, LOOSE_SP};
}

void path_apply(struct path *path, const struct instruction *instruction)
{
    for (size_t i = 0; i < instruction->move_count; i++)
        apply_move(path, &instruction->moves[i]);
    clobber(path, instruction->clobbered);
    if (!path->registers[path->cpu->sp].kind)
        loosen_stack(path);
}

void path_return_from_call(struct path *path)
{
    struct formula sp = path->registers[path->cpu->sp];
    if (!path->highest_call.kind ||
        (same_base(sp, path->highest_call) && sp.offset > path->highest_call.offset))
        path->highest_call = sp;
    path->has_called = true;
    /* Code that counts on any other register after a call knows that the callee leaves it alone. */
    clobber(path, RESULT_REGISTERS | register_bit(path->cpu->link));
}

bool path_has_moved_stack(const struct path *path)
{
    return !is_unchanged(path->registers[path->cpu->sp], path->cpu->sp);
}

bool path_has_left_stack(const struct path *path)
{
    return !is_offset_from(path->registers[path->cpu->sp], path->cpu->sp);
}

bool path_has_lost_stack(const struct path *path)
{
    return path->registers[path->cpu->sp].base == LOOSE_SP;
}

bool path_has_popped_record(const struct path *path)
{
    struct formula fp = path->registers[path->cpu->fp];
    return fp.kind == FORMULA_LOADED && fp.base == path->cpu->fp && fp.offset == 0;
}

bool path_has_made_record(const struct path *path)
{
    const struct cpu *cpu = path->cpu;
    struct formula fp = path->registers[cpu->fp];
    return (is_offset_from(fp, cpu->sp) || is_offset_from(fp, LOOSE_SP)) &&
           is_unchanged(load(path, fp), cpu->fp);
}

bool path_has_called_without_frame(const struct path *path)
{
    struct formula sp = path->registers[path->cpu->sp];
    return same_base(sp, path->highest_call) && sp.offset <= path->highest_call.offset;
}

static bool is_in_register(struct formula formula)
{
    return formula.base < REGISTER_COUNT && is_unchanged(formula, formula.base);
}

/*
 * Code that adds or pops arguments takes the return address off the stack, and pushes it elsewhere.
 * The frame ends where that address was, then, and not where the return finds it.
 */
static struct formula place_of_return(const struct path *path, struct formula returns)
{
    unsigned base = path->cpu->sp;
    struct formula sp = path->registers[base], was = {FORMULA_SUM, base, -WORD_BYTES};
    if (returns.kind == FORMULA_LOADED && returns.base == base)
        was.offset = returns.offset;
    else if (!is_in_register(returns))
        return sp;
    return is_offset_from(sp, base) && sp.offset > was.offset ? sp : was;
}

bool path_row_at_start(const struct path *path, struct cfi_row *row)
{
    const struct cpu *cpu = path->cpu;
    struct formula sp = path->registers[cpu->sp];
    int32_t pushed = cpu_pushed_by_call(cpu);
    struct formula returns = pushed ? load(path, sp) : path->registers[cpu->link];
    if (pushed)
        sp = place_of_return(path, returns);
    if (sp.kind != FORMULA_SUM || sp.base == LOOSE_SP)
        return false;
    *row = cfi_row_of_frame(cpu, sp.base, sp.offset + pushed);
    for (size_t i = 0; i <= cpu->kept.count; i++) {
        unsigned number = i < cpu->kept.count ? cpu->kept.numbers[i] : row->return_column;
        struct formula value = i < cpu->kept.count ? path->registers[number] : returns;
        if (value.kind == FORMULA_LOADED && value.base == sp.base)
            row->places[number] =
                (struct cfi_place){PLACE_AT_OFFSET, value.offset - row->frame_offset};
        else if (pushed && i == cpu->kept.count && is_in_register(value))
            row->places[number] = (struct cfi_place){PLACE_IN_REGISTER, value.base};
        else if (!is_unchanged(value, number))
            row->places[number].kind = PLACE_UNDEFINED;
    }
    if (sp.base == SAVED_SP) {
        row->frame.value = path->saved_sp.base;
        row->saved_frame_addend = row->frame_offset;
        row->frame_offset = path->saved_sp.offset;
        row->is_frame_saved = true;
    }
    return row->places[row->return_column].kind != PLACE_UNDEFINED;
}

bool path_row_before_record(const struct path *path, struct cfi_row *row)
{
    const struct cpu *cpu = path->cpu;
    struct path undone = *path;
    undone.registers[cpu->sp] = plus(path->registers[cpu->fp], WORD_BYTES);
    undone.registers[cpu->fp] = load(path, path->registers[cpu->fp]);
    return path_row_at_start(&undone, row);
}

bool path_row_without_record(const struct path *path, struct cfi_row *row)
{
    const struct cpu *cpu = path->cpu;
    struct path moved = *path;
    store(&moved, path->registers[cpu->fp], load(path, path->registers[cpu->sp]));
    moved.registers[cpu->sp] = path->registers[cpu->fp];
    moved.registers[cpu->fp] = load(path, path->registers[cpu->fp]);
    return path_row_at_start(&moved, row);
}

bool path_row_at_end(const struct path *path, struct cfi_row *row)
{
    const struct cpu *cpu = path->cpu;
    unsigned base = path_has_left_stack(path) ? cpu->fp : cpu->sp;
    if (!is_offset_from(path->registers[base], cpu->sp))
        return false;
    int32_t pushed = cpu_pushed_by_call(cpu);
    *row = cfi_row_of_frame(cpu, base, pushed - path->registers[base].offset);
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        if (number != cpu->sp && !is_unchanged(path->registers[number], number))
            row->places[number].kind = PLACE_UNDEFINED;
    if (pushed)
        row->places[row->return_column] = (struct cfi_place){PLACE_AT_OFFSET, -pushed};
    for (size_t i = path->store_count; i--;) {
        const struct path_store *saved = &path->stores[i];
        bool is_popped = base == cpu->sp && saved->place.offset < path->registers[base].offset;
        if (saved->place.base != cpu->sp || saved->value.base == cpu->sp ||
            !is_unchanged(saved->value, saved->value.base) || is_popped)
            continue;
        row->places[saved->value.base] =
            (struct cfi_place){PLACE_AT_OFFSET, saved->place.offset - pushed};
        /* A frame pointer stays right where a callee pops its arguments, or a loop pushes. */
        struct formula fp = path->registers[cpu->fp];
        if (saved->value.base == cpu->fp && is_offset_from(fp, cpu->sp) &&
            fp.offset == saved->place.offset) {
            row->frame.value = cpu->fp;
            row->frame_offset = pushed - fp.offset;
        }
    }
    return row->places[row->return_column].kind != PLACE_UNDEFINED;
}
