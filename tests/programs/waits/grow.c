/* Makes 3,000 getppid calls and 7 that fail, writes 1 MB, then touches 40 MB in two steps. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

char *blocks[2];

int main(void)
{
    static const char zeros[10000];
    int sink = open("/dev/null", O_WRONLY);
    for (int i = 0; i < 3000; i++)
        syscall(SYS_getppid);
    for (int i = 0; i < 7; i++)
        syscall(SYS_fchdir, -1);
    for (int i = 0; i < 2; i++) {
        usleep(150000);
        memset(blocks[i] = malloc(20 << 20), 1, 20 << 20);
    }
    usleep(300000);
    for (int i = 0; i < 100; i++)
        if (write(sink, zeros, sizeof zeros) < 0)
            return 1;
}
