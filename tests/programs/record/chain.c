/* main > a > b > spin, with a large constant that moves the code away from the file's start. */
#include "tests/programs/spin.h"

__attribute__((used)) const char padding[4 << 20] = {1};

KEEP void spin(void)
{
    SPIN_MS(40);
}
KEEP void b(void)
{
    spin();
}
KEEP void a(void)
{
    b();
}
KEEP int main(void)
{
    a();
    return 0;
}
