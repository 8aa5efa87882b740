/* Frames as x86-64 assembly makes them in x264, OpenSSL and V8. */
void odd_frames(void);

__asm__(".text\n"
        "helper:\n"
        "    ret\n"

        /* The frame is kept across a call in a register that any callee may change. */
        "realigned:\n"
        "    mov %rsp, %rcx\n"
        "    and $-32, %rsp\n"
        "    sub $96, %rsp\n"
        "    call helper\n"
        "    mov %rcx, %rsp\n"
        "    ret\n"

        "realigned_with_rules:\n"
        "    .cfi_startproc\n"
        "    mov %rsp, %rax\n"
        "    .cfi_def_cfa_register %rax\n"
        "    and $-32, %rsp\n"
        "    sub $96, %rsp\n"
        "    call helper\n"
        "    mov %rax, %rsp\n"
        "    .cfi_def_cfa_register %rsp\n"
        "    ret\n"
        "    .cfi_endproc\n"

        /* A register is loaded from far up in the caller's frame. */
        "reloads:\n"
        "    mov 2056(%rsp), %rbx\n"
        "    ret\n"

        /* As many arguments are popped as %rsi says. */
        "pops_arguments:\n"
        "    nop\n"
        "    push %rbp\n"
        "    mov %rsp, %rbp\n"
        "    lea 16(%rbp,%rsi,8), %r8\n"
        "    leave\n"
        "    pop %rcx\n"
        "    mov %r8, %rsp\n"
        "    push %rcx\n"
        "    ret\n"

        "odd_frames:\n"
        "    push %rbp\n"
        "    mov %rsp, %rbp\n"
        "    push %rbx\n"
        "    sub $2056, %rsp\n"
        "    call realigned\n"
        "    call realigned_with_rules\n"
        "    call reloads\n"
        "    mov $1, %esi\n"
        "    push %rsi\n"
        "    call pops_arguments\n"
        "    mov -8(%rbp), %rbx\n"
        "    leave\n"
        "    ret\n");

int main(void)
{
    for (int turn = 0; turn < 25; turn++)
        odd_frames();
    return 0;
}
