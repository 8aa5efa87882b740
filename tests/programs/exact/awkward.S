/* Functions that are hard to patch. Each takes and gives a long. */
.macro function name
    .globl \name
    .type \name, %function
\name:
    .cfi_startproc
.endm
.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm
.macro spaced name
    .p2align 4
    function \name
.endm

    .text
#ifdef __x86_64__
spaced loops_to_start
    dec %rdi
    jnz loops_to_start
    lea 40(%rdi), %rax
    ret
end loops_to_start

spaced loops_from_afar
    .rept 25
    add $1, %rdx
    .endr
    dec %edi
    jnz loops_from_afar
    lea 41(%rdi), %rax
    ret
end loops_from_afar

spaced loops_into_start
    xor %eax, %eax
1:  add %rdi, %rax
    .rept 20
    add $1, %rax
    .endr
    dec %edi
    jnz 1b
    ret
end loops_into_start

spaced return_address
    mov (%rsp), %rax
    lea loops_to_start(%rip), %rcx
    sub %rcx, %rax
    ret
end return_address

spaced starts_with_call
    call return_address
    add %rdi, %rax
    ret
end starts_with_call

spaced starts_with_indirect_call
    lea return_address(%rip), %rsi
    jmp calls_rsi
end starts_with_indirect_call

spaced calls_rsi
    push %rbx
    call *%rsi
    pop %rbx
    ret
end calls_rsi

spaced starts_with_load
    imul $3, constant(%rip), %rax
    add %rdi, %rax
    ret
end starts_with_load

spaced starts_with_branch
    test %edi, %edi
    jz 1f
    mov $7, %edi
1:  mov %rdi, %rax
    ret
end starts_with_branch

spaced takes_flags
    pushf
    pop %rax
    and $0x8d5, %eax
    ret
end takes_flags

spaced keeps_flags
    shl $60, %rdi
    add %rdi, %rdi
    call takes_flags
    ret
end keeps_flags

spaced touches_nothing
    ret
end touches_nothing

spaced keeps_registers
    .irp register, rax, rcx, rdx, rsi, r8, r9, r10, r11
    lea 3(%rdi, %rdi), %rdi
    mov %rdi, %\register
    .endr
    call touches_nothing
    .irp register, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    add %\register, %rax
    .endr
    ret
end keeps_registers

spaced only_jumps
    jmp jumped_to
end only_jumps

spaced falls_through
    add $5, %rdi
    add $5, %rdi
end falls_through
function jumped_to
    lea 100(%rdi), %rax
    ret
end jumped_to

spaced has_cold_part
    sub $1, %rdi
    jnz has_cold_part.cold
    mov $44, %eax
    ret
end has_cold_part

spaced has_cold_part.cold
    inc %rdx
    inc %rdx
    jmp has_cold_part
end has_cold_part.cold

spaced has_two_parts
    sub $1, %rdi
    jnz has_two_parts.warm
    mov $47, %eax
    ret
end has_two_parts

spaced has_two_parts.warm
    inc %rdx
    inc %rdx
    jmp has_two_parts.cold
end has_two_parts.warm

spaced has_two_parts.cold
    inc %rdx
    inc %rdx
    jmp has_two_parts
end has_two_parts.cold

spaced table_to_start
.Lstart:
    dec %rdi
    setz %al
    movzbl %al, %eax
    lea cases(%rip), %rcx
    movslq (%rcx, %rax, 4), %rax
    add %rcx, %rax
    jmp *%rax
.Lout:
    mov $45, %eax
    ret
end table_to_start

spaced calls_itself_last
    push %rbx
    lea -1(%rdi), %rdi
    pop %rbx
    test %rdi, %rdi
    js 1f
    jmp calls_itself_last
1:  mov $46, %eax
    ret
end calls_itself_last

spaced opens_frame_late
    test %rdi, %rdi
    jz 1f
    push %rbx
    lea -1(%rdi), %rbx
    mov %rbx, %rax
    pop %rbx
    mov %rax, %rdi
    jmp opens_frame_late
1:  mov $48, %eax
    ret
end opens_frame_late

spaced reads_table_in_text
    lea table_in_text(%rip), %rax
    movzbl (%rax, %rdi), %eax
    ret
end reads_table_in_text
table_in_text:
    .byte 1, 2, 3, 4, 5, 6, 7, 8

spaced short_without_padding
    mov %edi, %eax
    ret
end short_without_padding
function one_byte
    ret
end one_byte
function calls_one_byte
    mov %rdi, %rax
    xor %ecx, %ecx
    call one_byte
    ret
end calls_one_byte

spaced holds_data
    jmp 2f
1:  .long 0x12345678
2:  mov 1b(%rip), %eax
    ret
end holds_data

    .section .rodata
cases:
    .long .Lstart - cases, .Lout - cases

#else
spaced loops_to_start
    subs x0, x0, #1
    b.ne loops_to_start
    add x0, x0, #40
    ret
end loops_to_start

spaced loops_from_afar
    sub x0, x0, #1
    .rept 40
    add x1, x1, #1
    .endr
    tbz x0, #63, loops_from_afar
    ret
end loops_from_afar

spaced loops_into_start
    mov x1, #0
1:  add x1, x1, x0
    sub x0, x0, #1
    cbnz x0, 1b
    mov x0, x1
    ret
end loops_into_start

spaced return_address
    adr x1, loops_to_start
    sub x0, x30, x1
    ret
end return_address

spaced starts_with_call
    mov x9, x30
    b calls_first
end starts_with_call

spaced calls_first
    bl return_address
    ret x9
end calls_first

spaced starts_with_load
    ldr x1, 1f
    add x0, x0, x1
    b starts_with_page
1:  .quad 0x1234567890
end starts_with_load

spaced starts_with_page
    adrp x1, constant
    ldr x1, [x1, :lo12:constant]
    add x0, x0, x1
    ret
end starts_with_page

spaced starts_with_branch
    tbz x0, #0, 1f
    mov x0, #7
1:  ret
end starts_with_branch

spaced takes_flags
    mrs x0, nzcv
    ret
end takes_flags

spaced keeps_flags
    stp x29, x30, [sp, #-16]!
    lsl x0, x0, #60
    adds x0, x0, x0
    bl takes_flags
    ldp x29, x30, [sp], #16
    ret
end keeps_flags

spaced touches_nothing
    ret
end touches_nothing

spaced keeps_registers
    stp x29, x30, [sp, #-16]!
    .irp number, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18
    add x\number, x0, #\number
    .endr
    bl touches_nothing
    .irp number, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18
    add x0, x\number, x0, lsl #1
    .endr
    ldp x29, x30, [sp], #16
    ret
end keeps_registers

spaced only_jumps
    b jumped_to
end only_jumps

spaced falls_through
    add x0, x0, #10
end falls_through
function jumped_to
    add x0, x0, #100
    ret
end jumped_to

spaced has_cold_part
    subs x0, x0, #1
    b.ne has_cold_part.cold
    mov x0, #44
    ret
end has_cold_part

spaced has_cold_part.cold
    add x1, x1, #1
    b has_cold_part
end has_cold_part.cold

spaced has_two_parts
    subs x0, x0, #1
    b.ne has_two_parts.warm
    mov x0, #47
    ret
end has_two_parts

spaced has_two_parts.warm
    add x1, x1, #1
    b has_two_parts.cold
end has_two_parts.warm

spaced has_two_parts.cold
    add x1, x1, #1
    b has_two_parts
end has_two_parts.cold

spaced table_to_start
.Lstart:
    subs x0, x0, #1
    cset w1, eq
    adrp x2, cases
    add x2, x2, :lo12:cases
    ldrb w1, [x2, w1, uxtw]
    adr x2, .Lout
    add x1, x2, w1, sxtb #2
    br x1
.Lout:
    mov x0, #45
    ret
end table_to_start

spaced calls_itself_last
    stp x29, x30, [sp, #-16]!
    subs x0, x0, #1
    ldp x29, x30, [sp], #16
    b.mi 1f
    b calls_itself_last
1:  mov x0, #46
    ret
end calls_itself_last

spaced opens_frame_late
    cbz x0, 1f
    stp x29, x30, [sp, #-16]!
    sub x1, x0, #1
    ldp x29, x30, [sp], #16
    mov x0, x1
    b opens_frame_late
1:  mov x0, #48
    ret
end opens_frame_late

spaced reads_table_in_text
    adr x1, table_in_text
    ldrb w0, [x1, x0]
    ret
end reads_table_in_text
table_in_text:
    .byte 1, 2, 3, 4, 5, 6, 7, 8

    .section .rodata
cases:
    .byte (.Lstart - .Lout) / 4, 0
#endif

    .p2align 3
constant:
    .quad 123456789

    .section .note.GNU-stack, "", %progbits
