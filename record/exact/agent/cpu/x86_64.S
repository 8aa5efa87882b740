#ifdef __x86_64__
    .text
    .globl system_call, slow_path_entry
    .hidden system_call, slow_path_entry

system_call:
    .cfi_startproc
    mov 8(%rsp), %rax
    mov %rcx, %r10
    syscall
    ret
    .cfi_endproc

/* Arguments in rax and rcx. The agent is built to leave the vector registers alone. */
slow_path_entry:
    .irp register, rdx, rsi, rdi, r8, r9, r10, r11, rbp
    push %\register
    .endr
    mov %rsp, %rbp
    and $-16, %rsp
    mov %rax, %rdi
    mov %rcx, %rsi
    call agent_slow_path
    mov %rbp, %rsp
    .irp register, rbp, r11, r10, r9, r8, rdi, rsi, rdx
    pop %\register
    .endr
    ret
#endif

    .section .note.GNU-stack, "", %progbits
