#include "record/waits/naming/primitive.h"

#include "common/text/text.h"
#include "record/readings/syscall_names.h"

#include <inttypes.h>
#include <sys/syscall.h>

void primitive_set(const struct waiter *waiter, struct wait *wait, const char *kind,
                   const char *name, ...)
{
    struct trace_tables *tables = &waiter->recording->spool->tables;
    AUTO_FREE char *text = TEXT_OF_ARGUMENTS(name);
    wait->kind = trace_add_string(tables, kind);
    wait->primitive = trace_add_string(tables, text);
}

/* A 32-bit program numbers its calls in another way. */
static bool is_native(const struct process *process)
{
    ARRAY_EACH (mapping, &process->code.current)
        if (mapping->module && mapping->module->kind == TRACE_MODULE_FILE)
            return mapping->module->file->header.e_machine == ELF_HOST_MACHINE;
    return true;
}

static void identify_by_call(const struct waiter *waiter, struct wait *wait,
                             struct holding *holding)
{
    int first = (int)waiter->call->arguments[0];
    switch (waiter->call->number) {
    case SYS_futex:
        futex_identify(waiter, wait, holding);
        break;
        /* clang-format off */
    case SYS_read: case SYS_readv: case SYS_pread64: case SYS_preadv: case SYS_preadv2:
    case SYS_write: case SYS_writev: case SYS_pwrite64: case SYS_pwritev: case SYS_pwritev2:
    case SYS_recvfrom: case SYS_recvmsg: case SYS_recvmmsg: case SYS_accept: case SYS_accept4:
    case SYS_sendto: case SYS_sendmsg: case SYS_sendmmsg: case SYS_connect: case SYS_sendfile:
    case SYS_fsync: case SYS_fdatasync: case SYS_sync_file_range: case SYS_syncfs:
    case SYS_fallocate: case SYS_ftruncate: case SYS_readahead: case SYS_getdents64:
    case SYS_flock: case SYS_fcntl: case SYS_ioctl: case SYS_lseek: case SYS_fstat:
    case SYS_vmsplice: case SYS_mq_timedreceive: case SYS_mq_timedsend:
        /* clang-format on */
        descriptor_identify(waiter, wait);
        break;
#ifdef SYS_poll
    case SYS_poll:
#endif
    case SYS_ppoll:
        poll_identify(waiter, wait);
        break;
#ifdef SYS_select
    case SYS_select:
#endif
    case SYS_pselect6:
        select_identify(waiter, wait);
        break;
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
#ifdef SYS_epoll_pwait2
    case SYS_epoll_pwait2:
#endif
    case SYS_epoll_pwait:
        epoll_identify(waiter, wait);
        break;
    case SYS_io_uring_enter:
        primitive_set(waiter, wait, KIND_POLL_SET, "io_uring fd %d", first);
        break;
    case SYS_semop:
    case SYS_semtimedop:
        primitive_set(waiter, wait, KIND_SEMAPHORE, "System V id %d", first);
        break;
    case SYS_msgrcv:
    case SYS_msgsnd:
        primitive_set(waiter, wait, KIND_MESSAGE_QUEUE, "System V id %d", first);
        break;
    default:
        break;
    }
}

void primitive_identify(const struct waiter *waiter, struct wait *wait, struct holding *holding)
{
    struct trace_tables *tables = &waiter->recording->spool->tables;
    int64_t number = waiter->call->number;
    const char *name = is_native(waiter->process) ? syscall_name(number) : nullptr;
    if (number < 0) {
        char letter = glance_state_letter(waiter->glance);
        wait->call =
            trace_add_string(tables, letter == 'T' || letter == 't' ? "stopped" : "page fault");
    } else if (name) {
        wait->call = trace_add_string(tables, name);
        identify_by_call(waiter, wait, holding);
    } else {
        AUTO_FREE char *text = text_format("system call %" PRId64, number);
        wait->call = trace_add_string(tables, text);
    }
}

void namer_forget(struct namer *namer)
{
    map_deinit(&namer->epoll_members);
}

void namer_deinit(struct namer *namer)
{
    namer_forget(namer);
    sockets_deinit(&namer->sockets);
}
