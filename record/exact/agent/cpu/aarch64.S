#ifdef __aarch64__
    .text
    .globl system_call, slow_path_entry
    .hidden system_call, slow_path_entry

system_call:
    .cfi_startproc
    mov x8, x6
    svc #0
    ret
    .cfi_endproc

.macro each_pair operation
    \operation x3, x4, [sp, #0]
    \operation x5, x6, [sp, #16]
    \operation x7, x8, [sp, #32]
    \operation x9, x10, [sp, #48]
    \operation x11, x12, [sp, #64]
    \operation x13, x14, [sp, #80]
    \operation x15, x16, [sp, #96]
    \operation x17, x18, [sp, #112]
    \operation x2, x30, [sp, #128]
.endm

/* The stub has saved x0 to x2. The agent is built to leave the vector registers alone. */
slow_path_entry:
    sub sp, sp, #144
    mrs x2, nzcv
    each_pair stp
    bl agent_slow_path
    each_pair ldp
    msr nzcv, x2
    add sp, sp, #144
    ret
#endif

    .section .note.GNU-stack, "", %progbits
