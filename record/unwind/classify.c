/*
 * Decides what an address in a file is: ordinary code, a root, a signal frame, or one of the places
 * where tables are missing or known to be wrong. Declared in rule.h.
 */
#include "record/unwind/rule.h"

enum {
    /* How far back from an address the instruction that gives it its meaning may lie. */
    LANDING_PAD_BYTES = 4,
    CLONE_REACH_BYTES = 28,
    CONTEXT_SWITCH_REACH_BYTES = 128,
};

/* A rule in the making. */
struct making {
    struct inferrer *inferrer;
    const struct cpu *cpu;
    struct unwind_table *table;
    struct rule *rule;
    uint64_t pc; /* the next instruction to run */
    bool has_row;
    struct table_row found;
};

static bool has_pattern_behind(const struct making *making, struct code_pattern pattern,
                               uint64_t reach)
{
    struct code code = unwind_table_code(making->table, making->pc);
    for (uint64_t distance = pattern.size; distance <= reach; distance++)
        if (code_matches(&code, making->pc - distance, pattern))
            return true;
    return false;
}

static const struct landmarks *landmarks_of(const struct making *making)
{
    struct unwind_table *table = making->table;
    if (table->landmarks.are_known)
        return &table->landmarks;
    table->landmarks.are_known = true;
    uint64_t entry = table->file->header.e_entry;
    struct code code = unwind_table_code(table, entry);
    /* Old linkers give a library its first function as the entry point. */
    struct straight_run run = infer_straight_run(making->inferrer, making->cpu, &code, entry);
    struct address_range described;
    if (entry && !unwind_table_function(table, entry, &described) && run.last_flow != FLOW_RETURN &&
        (run.calls || run.moves_stack))
        table->landmarks.entry_code = run.range;
    /* Of all stubs, only the header of a lazy PLT pushes and then jumps. */
    GElf_Shdr plt;
    if (elf_file_section(table->file, ".plt", &plt)) {
        code = unwind_table_code(table, plt.sh_addr);
        struct straight_run header =
            infer_straight_run(making->inferrer, making->cpu, &code, plt.sh_addr);
        table->landmarks.resolver_jump = header.moves_stack ? header.last : 0;
    }
    return &table->landmarks;
}

static bool infer_from_file(const struct making *making, uint64_t entry, struct rule *rule)
{
    struct inference inference = {making->cpu, unwind_table_code(making->table, making->pc),
                                  making->pc,  rule->role == ROLE_CALLER,
                                  entry,       landmarks_of(making)->resolver_jump};
    return rule_infer(making->inferrer, &inference, rule);
}

static bool is_in_signal_return(const struct making *making)
{
    const struct cpu *cpu = making->cpu;
    struct code code = unwind_table_code(making->table, making->pc);
    size_t first_size = cpu->signal_return.size - cpu->system_call.size;
    return code_matches(&code, making->pc, cpu->signal_return) ||
           code_matches(&code, making->pc - first_size, cpu->signal_return) ||
           (!making->has_row &&
            code_matches(&code, making->pc - cpu->signal_return.size, cpu->signal_return));
}

/* Whether the pc is what makecontext or its like gives a coroutine as its return address. */
static bool is_coroutine_exit(const struct making *making)
{
    struct code code = unwind_table_code(making->table, making->pc);
    struct code_pattern pattern = making->cpu->context_exit;
    struct table_row there;
    return code_matches(&code, making->pc, pattern) ||
           code_matches(&code, making->pc + LANDING_PAD_BYTES, pattern) ||
           (making->pc != making->table->file->header.e_entry &&
            unwind_table_row(making->table, making->pc, &there) && cfi_row_is_root(&there.row));
}

/* glibc's clone ends with the test of its result, and the new thread's root comes right after. */
static bool is_after_clone(const struct making *making)
{
    if (making->has_row && making->found.row.frame_offset)
        return false;
    /* Its first instructions may come before the rule that makes it a root. */
    uint64_t start = cfi_entries_next_start(making->table->entries[CFI_EH_FRAME], making->pc);
    struct table_row next;
    return start - making->pc <= CLONE_REACH_BYTES &&
           unwind_table_row(making->table, start + LANDING_PAD_BYTES, &next) &&
           cfi_row_is_root(&next.row) &&
           has_pattern_behind(making, making->cpu->system_call, CLONE_REACH_BYTES);
}

static bool is_after_context_switch(const struct making *making)
{
    return making->found.row.deepest_offset == WORD_BYTES &&
           making->pc - making->found.function.start > CONTEXT_SWITCH_REACH_BYTES &&
           has_pattern_behind(making, making->cpu->context_switch, CONTEXT_SWITCH_REACH_BYTES);
}

/* glibc's lazy binder for aarch64 leaves the PLT's push out of its frame. */
static bool returns_from_outside_frame(const struct making *making)
{
    const struct cfi_row *row = &making->found.row;
    struct table_row next;
    if (making->cpu->link != NO_REGISTER && making->pc == making->found.function.start &&
        unwind_table_row(making->table, making->pc + LANDING_PAD_BYTES, &next))
        row = &next.row;
    struct cfi_place returns = row->places[row->return_column];
    return !row->is_signal_frame && row->frame.kind == PLACE_IN_REGISTER &&
           row->frame.value == making->cpu->sp && returns.kind == PLACE_AT_OFFSET &&
           returns.value >= 0;
}

/* Up to version 14, clang describes an aarch64 frame at once after the prologue, and for good. */
static bool describes_only_body(const struct making *making)
{
    struct address_range function = making->found.function;
    struct table_row last;
    return making->cpu->link != NO_REGISTER && !making->found.is_go &&
           unwind_table_row(making->table, function.start + function.size - 1, &last) &&
           last.row.frame_offset && !last.row.has_had_epilogue && !cfi_row_is_root(&last.row);
}

/* On aarch64, the entry of glibc's _start also covers a jump to main, which is called. */
static bool is_stub_after_start(const struct making *making)
{
    if (making->cpu->link == NO_REGISTER || !cfi_row_is_root(&making->found.row) ||
        making->found.function.start != making->table->file->header.e_entry)
        return false;
    struct code code = unwind_table_code(making->table, making->pc);
    struct straight_run run = infer_straight_run(making->inferrer, making->cpu, &code, making->pc);
    return !run.calls && run.last_flow == FLOW_JUMP;
}

static enum rule_kind kind_by_table(const struct making *making)
{
    const struct cfi_row *row = &making->found.row;
    bool is_interrupted = making->rule->role == ROLE_INTERRUPTED;
    if (is_interrupted && is_after_context_switch(making))
        return RULE_NONE;
    /* A landing pad comes before the rule that makes _start a root. */
    struct table_row next;
    if (making->pc == making->table->file->header.e_entry &&
        unwind_table_row(making->table, making->pc + LANDING_PAD_BYTES, &next) &&
        cfi_row_is_root(&next.row))
        return RULE_ROOT;
    if (returns_from_outside_frame(making) && infer_from_file(making, 0, making->rule))
        return making->rule->kind;
    if (is_interrupted && describes_only_body(making) &&
        infer_from_file(making, making->found.function.start, making->rule))
        return making->rule->kind;
    if (is_interrupted && is_stub_after_start(making)) {
        struct cfi_row frameless = cfi_row_of_frame(making->cpu, making->cpu->sp, 0);
        return rule_from_row(making->cpu, &frameless, making->rule);
    }
    enum rule_kind kind = rule_from_row(making->cpu, row, making->rule);
    if (kind != RULE_ROOT && making->found.switches_stack)
        return row->has_frame_record ? RULE_RECORD : RULE_FRAMELESS_SWITCH;
    return kind;
}

static enum rule_kind kind_by_code(const struct making *making)
{
    struct code code = unwind_table_code(making->table, making->pc);
    uint64_t address = making->pc - (making->rule->role == ROLE_CALLER);
    if (code_matches(&code, making->pc, making->cpu->thread_exit) ||
        address_range_covers(landmarks_of(making)->entry_code, address))
        return RULE_ROOT;
    return infer_from_file(making, 0, making->rule) ? making->rule->kind : RULE_FRAME_POINTER;
}

static enum rule_kind kind_in_file(struct making *making, struct code_site *site)
{
    struct rule *rule = making->rule;
    const struct table_row *found = &making->found;
    bool is_ordinary = making->has_row && !found->row.is_signal_frame &&
                       address_range_covers(found->function, making->pc) &&
                       (rule->role == ROLE_INTERRUPTED ||
                        found->row.places[found->row.return_column].kind != PLACE_SAME);
    if (!is_ordinary && is_in_signal_return(making)) {
        rule->is_planted = rule->role == ROLE_CALLER;
        return RULE_SIGNAL_RETURN;
    }
    bool is_signal_frame = making->has_row && found->row.is_signal_frame;
    if (!is_ordinary && !is_signal_frame && rule->role == ROLE_CALLER &&
        rule_call_kind(site) == CALL_NONE) {
        rule->is_planted = true;
        return is_coroutine_exit(making) ? RULE_ROOT : RULE_NOT_A_CALLER;
    }
    enum rule_kind kind = making->has_row ? kind_by_table(making) : kind_by_code(making);
    if (kind == RULE_COMPACT && rule->role == ROLE_INTERRUPTED && is_after_clone(making))
        return RULE_AFTER_CLONE;
    return kind;
}

void rule_make(struct inferrer *inferrer, const struct cpu *cpu, struct code_site *site,
               enum rule_role role)
{
    struct rule *rule = (struct rule *)site->rule;
    *rule = (struct rule){.role = role, .kind = RULE_FRAME_POINTER};
    if (site->is_unread_file || (site->table && site->table->cpu != cpu)) {
        rule->kind = RULE_UNREAD;
    } else if (site->table) {
        struct making making = {inferrer, cpu, site->table, rule,
                                site->address + (role == ROLE_CALLER)};
        making.has_row = unwind_table_row(site->table, site->address, &making.found);
        rule->kind = kind_in_file(&making, site);
    }
}

static enum call_kind find_call_kind(struct unwind_table *table, uint64_t return_address)
{
    struct code code = unwind_table_code(table, return_address - 1);
    uint64_t target;
    if (!table->cpu->follows_call(&code, return_address, &target))
        return CALL_NONE;
    return target ? CALL_DIRECT : CALL_INDIRECT;
}

enum call_kind rule_call_kind(struct code_site *site)
{
    struct rule *rule = (struct rule *)site->rule;
    if (rule->call == CALL_UNCHECKED)
        rule->call = find_call_kind(site->table, site->address + 1);
    return rule->call;
}

uint32_t rule_frame_size(struct inferrer *inferrer, const struct code_site *site)
{
    struct unwind_table *table = site->table;
    uint32_t *known = map_entry(&table->frame_size_at, site->address);
    if (*known)
        return *known - 1;
    *known = 1;
    struct table_row found;
    if (!unwind_table_row(table, site->address, &found))
        return 0;
    /* A call that never returns may be the function's last instruction, and is reached all the
     * same. */
    bool is_caller = ((const struct rule *)site->rule)->role == ROLE_CALLER;
    struct inference inference = {table->cpu, unwind_table_code(table, site->address),
                                  site->address + is_caller, .entry = found.function.start};
    int32_t size;
    if (inference.entry && infer_frame_size(inferrer, &inference, &size) && size > 0)
        *known += size;
    return *known - 1;
}
