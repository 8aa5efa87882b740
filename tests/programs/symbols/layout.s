/* Symbols as assembly leaves them. Each function has 16 bytes. It assembles for any CPU. */
    .text
    .globl sized, __sized, _sized_weak, bare, outer, last
    .weak _sized_weak
    .type sized, %function
    .type __sized, %function
    .type outer, %function
    .type inner, %function
    .type hidden, %function
sized:
__sized:
_sized_weak:
    .fill 4
label:
    .fill 4
    .size sized, 8
    .size __sized, 8
    .fill 8
bare:
    .fill 16
hidden:
    .cfi_startproc
    .fill 16
    .cfi_endproc
    .size hidden, 16
outer:
    .fill 4
inner:
    .fill 4
    .size inner, 4
    .fill 8
    .size outer, 16
last:
    .fill 16

    .data
    .globl counter
    .type counter, %object
counter:
    .fill 8
    .size counter, 8
