#include "record/readings/syscall_names.h"

#include <asm/unistd.h>

const char *syscall_name(uint64_t number)
{
#define SYSCALL(name) [__NR_##name] = #name,
    static const char *const names[] = {
#include "syscall_list.h"
    };
    return number < LENGTH_OF(names) ? names[number] : nullptr;
}
