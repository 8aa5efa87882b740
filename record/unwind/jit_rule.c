/* Rules for JIT code, from its bytes in the running process. Declared in walk.h. */
#include "record/unwind/walk.h"

#include <sys/uio.h>

enum {
    CODE_PAGE_BYTES = 4096,
    CODE_PAGES = 8,
    EPILOGUE_BYTES = 24,
};

/* As much as is mapped. The size is at most that of CODE_PAGES pages, from a page's start. */
static struct code read_live_code(const struct walk *walk, uint64_t start, uint8_t *bytes,
                                  size_t size)
{
    /* A page at a time, as a read stops at the first piece that is not wholly mapped. */
    struct iovec local = {bytes, size}, pieces[CODE_PAGES];
    size_t count = 0;
    for (size_t done = 0; done < size; done += pieces[count++].iov_len)
        pieces[count] =
            (struct iovec){(void *)(start + done),
                           MIN(size - done, CODE_PAGE_BYTES - (start + done) % CODE_PAGE_BYTES)};
    pid_t pid = walk->input->pid;
    ssize_t got = pid ? process_vm_readv(pid, &local, 1, pieces, count, 0) : 0;
    return (struct code){bytes, start, MAX(got, 0)};
}

void walk_infer_jit_rule(const struct walk *walk, struct rule *rule)
{
    uint8_t bytes[CODE_PAGES * CODE_PAGE_BYTES];
    uint64_t pc = walk->registers.pc;
    struct inference inference = {
        walk->cpu, read_live_code(walk, pc & -(uint64_t)CODE_PAGE_BYTES, bytes, sizeof bytes), pc,
        walk->role == ROLE_CALLER, .may_await_frame = walk->role == ROLE_INTERRUPTED};
    rule_infer(walk->inferrer, &inference, rule);
    rule->jit_kind = rule->kind + 1;
    rule->kind = RULE_FRAME_POINTER;
    rule->is_glanced_at = true;
}

void walk_glance_at_jit_code(const struct walk *walk, struct rule *rule)
{
    uint8_t bytes[EPILOGUE_BYTES];
    struct code code = read_live_code(walk, walk->registers.pc, bytes, sizeof bytes);
    rule->is_glanced_at = true;
    if (infer_straight_run(walk->inferrer, walk->cpu, &code, code.address).last_flow == FLOW_RETURN)
        walk_infer_jit_rule(walk, rule);
}
