#include "record/exact/service/service.h"

#include "common/text/text.h"
#include "record/exact/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>

static const uint8_t agent_image[] = {
#embed "agent/calrec-agent.so"
};

struct error *exact_memory_file(const char *name, const void *bytes, size_t size, int *fd)
{
    AUTO_CLOSE int file = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    int seals = F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | (bytes ? F_SEAL_WRITE : 0);
    if (file < 0 || ftruncate(file, (off_t)size) != 0 ||
        (bytes && write(file, bytes, size) != (ssize_t)size) ||
        fcntl(file, F_ADD_SEALS, seals) != 0)
        return error_new(ERROR_SYSTEM,
                         "cannot make a file of %zu KiB in memory for exact counts: %s; check "
                         "`ulimit -f` and free memory",
                         (size_t)(size / KIB), strerror(errno));
    *fd = TAKE_FD(file);
    return nullptr;
}

static unsigned choose_shard_bits()
{
    struct rlimit address_space;
    unsigned bits = 1;
    if (getrlimit(RLIMIT_AS, &address_space) == 0 && address_space.rlim_cur == RLIM_INFINITY)
        while (bits < MAX_SHARD_BITS && 1L << bits < sysconf(_SC_NPROCESSORS_CONF))
            bits++;
    return bits;
}

static struct error *make_shared_region(struct exact_service *service)
{
    service->shard_bits = choose_shard_bits();
    size_t size = shared_region_size(service->shard_bits);
    TRY(exact_memory_file("calrec-counters", nullptr, size, &service->shared_file));
    void *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, service->shared_file, 0);
    if (memory == MAP_FAILED)
        return error_new(ERROR_SYSTEM, "cannot map the counters: %s; raise `ulimit -v`",
                         strerror(errno));
    service->shared = memory;
    service->shared->counting = service->counting;
    service->shared->shard_bits = service->shard_bits;
    return nullptr;
}

static struct error *open_socket(struct exact_service *service)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    uint8_t *keys = (uint8_t *)&service->keys;
    if (getrandom(keys, sizeof service->keys, 0) != sizeof service->keys)
        return error_os(errno, "cannot get random bytes");
    for (size_t i = 0; i < sizeof service->keys; i++)
        keys[i] = digits[keys[i] % (sizeof digits - 1)];
    struct sockaddr_un address;
    socklen_t size = channel_address(&service->keys, &address);
    service->socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    service->stop = eventfd(0, EFD_CLOEXEC);
    if (service->socket < 0 || service->stop < 0 ||
        bind(service->socket, (struct sockaddr *)&address, size) != 0)
        return error_os(errno, "cannot open a socket for the counting agent");
    return nullptr;
}

struct error *exact_service_init(struct exact_service *service, enum counting counting,
                                 const struct module_choice *choice)
{
    *service = (struct exact_service){
        .counting = counting,
        .choice = choice,
        .socket = -1,
        .stop = -1,
        .agent_file = -1,
        .shared_file = -1,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    TRY(exact_memory_file("calrec-agent", agent_image, sizeof agent_image, &service->agent_file));
    TRY(make_shared_region(service));
    return open_socket(service);
}

void exact_service_deinit(struct exact_service *service)
{
    exact_service_stop(service);
    ARRAY_EACH (each, &service->modules) {
        struct exact_module *module = *each;
        patch_plan_destroy(module->plan);
        unwind_table_destroy(module->is.unwind);
        elf_file_close(module->is.file);
        map_deinit(&module->is.symbol_numbers);
        free(module->is.path);
        free(module->name);
        free(module);
    }
    free(service->modules.items);
    map_deinit(&service->module_of_file);
    warnings_deinit(&service->gaps);
    if (service->shared)
        munmap(service->shared, shared_region_size(service->shard_bits));
    close_at_exit(&service->stop);
    close_at_exit(&service->agent_file);
    close_at_exit(&service->shared_file);
}

static void send_reply(int socket, struct agent_reply *reply, int file)
{
    union channel_control control;
    struct iovec part = {reply, sizeof *reply};
    struct msghdr message = {.msg_iov = &part, 1};
    channel_attach(&message, &control, &file, file >= 0);
    sendmsg(socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static void serve_request(struct exact_service *service)
{
    struct agent_request request;
    char path[AGENT_PATH_BYTES + 1] = "";
    union channel_control control;
    struct iovec parts[] = {{&request, sizeof request}, {path, AGENT_PATH_BYTES}};
    struct msghdr message = {.msg_iov = parts, LENGTH_OF(parts), &control, sizeof control};
    ssize_t size = recvmsg(service->socket, &message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
    if (size < 0)
        return;
    AUTO_CLOSE int reply_socket = channel_file(&message, 0);
    AUTO_CLOSE int file = channel_file(&message, 1);
    if ((size_t)size < sizeof request ||
        memcmp(request.key, service->keys.request, sizeof request.key) != 0)
        return;
    struct agent_reply reply = {};
    memcpy(reply.key, service->keys.reply, sizeof reply.key);
    AUTO_CLOSE int sent = exact_answer(service, &request, path, file, &reply);
    send_reply(reply_socket, &reply, sent);
}

static void *serve(void *context)
{
    struct exact_service *service = context;
    struct pollfd waits[] = {{service->stop, POLLIN}, {service->socket, POLLIN}};
    while (poll(waits, LENGTH_OF(waits), -1) < 0 || !waits[0].revents)
        serve_request(service);
    return nullptr;
}

struct error *exact_service_start(struct exact_service *service)
{
    int failure = pthread_create(&service->thread, nullptr, serve, service);
    service->is_running = !failure;
    return failure ? error_os(failure, "cannot start a thread for exact counts") : nullptr;
}

void exact_service_stop(struct exact_service *service)
{
    if (TAKE_LEAVING(service->is_running, false)) {
        eventfd_write(service->stop, 1);
        pthread_join(service->thread, nullptr);
    }
    close_at_exit(&(int){TAKE_FD(service->socket)});
}

struct exact_module *exact_service_module(struct exact_service *service, uint64_t number)
{
    pthread_mutex_lock(&service->lock);
    struct exact_module *module =
        number - 1 < service->modules.count ? service->modules.items[number - 1] : nullptr;
    pthread_mutex_unlock(&service->lock);
    return module;
}
