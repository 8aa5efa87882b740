# The Go runtime's table for one function: a seed for the fuzzer, to which a Go program is too large.
    .text
    .fill 64, 1, 0x90
    .section .go.buildinfo, "a"
    .byte 0
    .section .gopclntab, "a"
    .balign 8
header:
    .long 0xfffffff1
    .byte 0, 0, 1, 8
    .quad 1, 0, 0x1b9 # functions, files, the text's address
    .quad names - header, values - header, values - header, values - header, index - header
names:
    .asciz "main.main"
values:
    .byte 0, 2, 4, 48, 59, 47, 1, 0 # the frame has 0 bytes, then 24, then 0
    .balign 4
index:
    .long 0, function - index, 64, 0
function:
    .long 0, 0, 0, 0, 1
    .fill 24
    .section .note.GNU-stack
