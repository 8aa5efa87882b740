/* crowd SECONDS: has as many functions as a large compiler, calls none of them, and sleeps. */
#include <stdlib.h>
#include <unistd.h>

__asm__(".macro idle\n"
        ".type idle_function_with_a_name_as_long_as_in_cxx_\\@, %function\n"
        "idle_function_with_a_name_as_long_as_in_cxx_\\@: ret\n"
        ".size idle_function_with_a_name_as_long_as_in_cxx_\\@, 1\n"
        ".balign 8\n"
        ".endm\n"
        ".text\n"
        ".rept 200000\n"
        "idle\n"
        ".endr\n");

int main(int argc, char **argv)
{
    return argc < 2 || usleep((useconds_t)(strtod(argv[1], NULL) * 1e6));
}
