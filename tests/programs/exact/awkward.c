/* Calls the functions of awkward.S, each a known number of times, and prints what they give. */
#include <stdio.h>

#define CALL(times, function, argument)                                                            \
    do {                                                                                           \
        long function(long);                                                                       \
        long sum = 0;                                                                              \
        for (long i = 0; i < (times); i++)                                                         \
            sum = sum * 31 % 1000003 + function(argument);                                         \
        printf("%s %ld\n", #function, sum);                                                        \
    } while (0)

int main(void)
{
    CALL(11, loops_to_start, 5);
    CALL(12, loops_from_afar, 7);
    CALL(13, loops_into_start, 9);
    CALL(14, starts_with_call, i);
    CALL(15, starts_with_load, i);
    CALL(16, starts_with_branch, i % 2);
    CALL(17, keeps_flags, i);
    CALL(18, keeps_registers, i);
    CALL(19, only_jumps, i);
    CALL(20, falls_through, i);
    CALL(21, has_cold_part, 4);
    CALL(31, has_two_parts, 4);
    CALL(32, opens_frame_late, 2);
    CALL(22, table_to_start, 3);
    CALL(23, calls_itself_last, 2);
    CALL(24, reads_table_in_text, i % 4);
#ifdef __x86_64__
    CALL(25, short_without_padding, i);
    CALL(26, calls_one_byte, i);
    CALL(27, holds_data, i);
    CALL(28, starts_with_indirect_call, i);
#endif
    return 0;
}
