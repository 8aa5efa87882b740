#include "tests/unwind/stepper/judge.h"

#include <err.h>

enum {
    MAX_SHOWN = 12
};

static void push_frame(struct thread *thread, struct true_frame frame)
{
    if (thread->depth == MAX_FRAMES - 1)
        errx(2, "the program goes too deep");
    thread->frames[thread->depth++] = frame;
}

/* A call is told by its effect alone: it leaves the address after itself, and goes elsewhere. */
static void track(struct judge *judge, struct thread *thread, const struct registers *now,
                  uint64_t top_word)
{
    bool has_link = judge->cpu->link != NO_REGISTER;
    uint64_t sp = registers_sp(now), caller_sp = sp + (has_link ? 0 : WORD_BYTES);
    uint64_t returns = has_link ? now->value[judge->cpu->link] : top_word;
    const struct true_frame *top = &thread->frames[thread->depth ? thread->depth - 1 : 0];
    /* V8's functions pop their arguments too. */
    bool has_popped_pc =
        !has_link && now->pc == thread->last_top_word && sp > registers_sp(&thread->last);
    if (thread->enters_handler) {
        push_frame(thread, (struct true_frame){thread->last.pc, registers_sp(&thread->last),
                                               thread->last.pc});
        push_frame(thread, (struct true_frame){returns, caller_sp, returns});
    } else if (thread->depth && top->pc == now->pc && (top->sp == sp || has_popped_pc)) {
        thread->depth--;
    } else if (caller_sp == registers_sp(&thread->last) && now->pc != returns &&
               returns - thread->last.pc - 1 < (has_link ? 4 : 8) &&
               now->pc - thread->last.pc > (has_link ? 4 : 8)) {
        push_frame(thread, (struct true_frame){returns, caller_sp, returns - 1});
    }
    thread->enters_handler = false;
    thread->last = *now;
    thread->last_top_word = top_word;
}

static size_t walk_chain(const struct judge *judge, const struct registers *now, uint64_t *chain)
{
    size_t length = 0;
    chain[length++] = now->pc;
    for (uint64_t record[2] = {now->value[judge->cpu->fp]};
         length < MAX_FRAMES &&
         stepped_space_read(&judge->space, record[0], record, sizeof record) == sizeof record;)
        chain[length++] = record[1] & judge->cpu->address_mask;
    return length;
}

static uint64_t true_address(const struct thread *thread, size_t frame)
{
    return frame ? thread->frames[thread->depth - frame].shown : thread->last.pc;
}

static void show(struct judge *judge, const struct thread *thread, const char *verdict,
                 const uint32_t *frames, size_t count)
{
    fprintf(stderr, "%s\n  true:", verdict);
    for (size_t i = 0; i <= thread->depth; i++)
        stepped_space_print(&judge->space, true_address(thread, i));
    fprintf(stderr, "\n  got: ");
    for (size_t i = 0; i < count; i++)
        stepped_space_print(&judge->space, judge->space.addresses.items[frames[i]]);
    fprintf(stderr, "\n");
}

void judge_step(struct judge *judge, struct thread *thread, struct registers now)
{
    static uint8_t stack[MAX_SNAPSHOT_BYTES];
    size_t size =
        stepped_space_read(&judge->space, registers_sp(&now), stack, judge->snapshot_size);
    uint64_t top_word;
    memcpy(&top_word, stack, sizeof top_word);
    track(judge, thread, &now, top_word);

    if (judge->hides_registers)
        registers_from_pc_and_sp(&now, now.machine, now.pc, registers_sp(&now));
    uint64_t chain[MAX_FRAMES];
    bool is_cut = judge->snapshot_size < MAX_SNAPSHOT_BYTES;
    struct unwind_input input = {&now,
                                 stack,
                                 size,
                                 chain,
                                 is_cut ? walk_chain(judge, &now, chain) : 0,
                                 .find_site = stepped_space_site,
                                 &judge->space,
                                 thread->tid};
    uint32_t frames[MAX_FRAMES];
    struct unwind_result result = unwind_stack(judge->unwinder, &input, frames, MAX_FRAMES);
    enum trace_truncation ending = result.ending;
    size_t count = result.count, right = 0;
    while (right < count && right <= thread->depth &&
           judge->space.addresses.items[frames[right]] == true_address(thread, right))
        right++;
    bool knows_more = !judge->has_missed_calls || right <= thread->depth;
    bool is_wrong = (right < count && knows_more) || (!ending && count <= thread->depth);
    size_t *tally = is_wrong ? &judge->wrong : ending ? &judge->truncated : &judge->whole;
    if (++*tally <= MAX_SHOWN && (is_wrong || (ending && !is_cut)))
        show(judge, thread, is_wrong ? "WRONG" : trace_truncation_text(ending), frames, count);
    judge->joined += right > 1 && thread->frames[thread->depth - right + 1].sp >
                                      registers_sp(&now) + size + judge->snapshot_size;
}
