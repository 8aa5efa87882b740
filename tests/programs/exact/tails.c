/* Tail calls: direct, mutual, and through a pointer. */
#include <stdio.h>

#define WHOLE __attribute__((noinline, noclone))

WHOLE int is_odd(unsigned number);
WHOLE int is_even(unsigned number);
WHOLE int through_pointer(unsigned number);

int is_even(unsigned number)
{
    return number ? is_odd(number - 1) : 1;
}

int is_odd(unsigned number)
{
    return number ? is_even(number - 1) : 0;
}

static int (*volatile pointer)(unsigned) = is_odd;

int through_pointer(unsigned number)
{
    return pointer(number);
}

int main(int count, __attribute__((unused)) char **arguments)
{
    printf("%d %d\n", is_even(99 + count), through_pointer(count - 1));
    return 0;
}
