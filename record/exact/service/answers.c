/* What calrec says to each request of an agent. */
#include "common/text/text.h"
#include "record/exact/service/service.h"
#include "record/exact/service/snapshot.h"
#include "record/pipeline/code/mapped_file.h"

#include <fcntl.h>
#include <inttypes.h>

/* The kernel reports this name with each mapping of stubs: then come the module and its bias. */
#define STUBS_NAME "calrec-stubs-"

enum {
    MAX_GAPS = 20,       /* that are named */
    MEMORY_FRACTION = 4, /* of the machine's, for copies of files */
    USUAL_HOOKS = 1 << HOOK_SIGACTION | 1 << HOOK_LIST_MODULES | 1 << HOOK_EXECVE |
                  1 << HOOK_EXECVEAT | 1 << HOOK_FEXECVE,
    RESTORE_HOOKS = 1 << HOOK_MPROTECT | 1 << HOOK_PRCTL |
                    (ELF_HOST_MACHINE == EM_AARCH64 ? 1 << HOOK_PTHREAD_CREATE : 0),
};

const char *exact_failure_text(enum agent_failure failure)
{
    static const char *const texts[FAILURE_COUNT] = {
        [FAILURE_NONE] = "",
        [FAILURE_NO_ROOM] = "a process had no room for the stubs or the counters",
        [FAILURE_PROTECTED] = "a security policy forbids patching code",
        [FAILURE_CHANGED] = "the code in memory differs from the file, as under a debugger",
        [FAILURE_TOO_MANY_MODULES] = "a process has too many modules",
        [FAILURE_NO_PROC] = "runs where /proc is not mounted",
    };
    return texts[failure];
}

PRINTF_LIKE(2) static void note_gap(struct exact_service *service, const char *format, ...)
{
    AUTO_FREE char *text = TEXT_OF_ARGUMENTS(format);
    pthread_mutex_lock(&service->lock);
    bool has_room = string_pool_count(&service->gaps.messages) <= MAX_GAPS;
    warnings_add(&service->gaps, "%s",
                 has_room ? text : "more programs or modules are not counted");
    pthread_mutex_unlock(&service->lock);
}

static uint32_t hooks_wanted(const struct exact_service *service, const char *name)
{
    if (!admission_is_c_library(name))
        return 0;
    return USUAL_HOOKS | (service->counting == COUNTING_FIRST_CALLS ? RESTORE_HOOKS : 0);
}

static char *real_path(int file, const char *name)
{
    char target[PATH_MAX] = "";
    AUTO_FREE char *link = text_format("/proc/self/fd/%d", file);
    return mapped_path(readlink(link, target, sizeof target - 1) > 0 ? target : name);
}

static uint32_t add_module(struct exact_service *service, struct elf_file *file, char *path,
                           const char *name)
{
    struct patch_request request = {
        admission_counts(service->choice, name, path) ? service->counting : COUNTING_NOTHING,
        hooks_wanted(service, name),
        MAX_SITES - service->site_count,
    };
    struct exact_module *module = NEW(struct exact_module);
    *module = (struct exact_module){
        {TRACE_MODULE_FILE, path, file, unwind_table_create(file),
         .identity.build_id = file->build_id},
        text_copy(name),
        patch_plan_create(file, request),
        service->site_count,
    };
    module->is.symbols[SYMBOLS_OF_CODE] = module->plan->survey.symbols;
    service->site_count += module->plan->site_count;
    if (request.counting && module->plan->obstacle)
        note_gap(service, "%s is not counted: %s", path, obstacle_text(module->plan->obstacle));
    if (text_starts_with(basename(name), "libc.") && request.hooks &&
        !(module->plan->hooked & 1 << HOOK_EXECVE))
        note_gap(service,
                 "programs that the target starts are not counted: cannot patch execve in %s",
                 path);
    pthread_mutex_lock(&service->lock);
    ARRAY_PUSH(&service->modules, module);
    pthread_mutex_unlock(&service->lock);
    return service->modules.count;
}

/* A build and its tests can run ever new programs. */
static bool has_copied_enough(const struct exact_service *service)
{
    return service->copied_bytes / getpagesize() >
           (uint64_t)sysconf(_SC_PHYS_PAGES) / MEMORY_FRACTION;
}

/* 0 if the file is of no use, or there is no room for it. */
static uint32_t find_module(struct exact_service *service, int fd, const char *name)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return 0;
    const uint64_t identity[] = {status.st_dev, status.st_ino, status.st_size,
                                 status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    uint64_t key = hash_bytes(identity, sizeof identity);
    uint32_t number = map_get(&service->module_of_file, key);
    if (number || has_copied_enough(service))
        return number;
    struct elf_file *file = exact_snapshot(fd);
    if (!file || file->header.e_machine != ELF_HOST_MACHINE) {
        elf_file_close(file);
        return 0;
    }
    ARRAY_EACH (segment, &file->segments)
        service->copied_bytes += MIN(segment->p_filesz, (uint64_t)status.st_size);
    number = add_module(service, file, real_path(fd, name), name);
    map_put(&service->module_of_file, key, number);
    return number;
}

static size_t patches_offset(const struct patch_plan *plan)
{
    return roundup(plan->stubs_size, alignof(struct code_patch));
}

static void describe_plan(const struct patch_plan *plan, struct agent_reply *reply)
{
    reply->range_count = MIN(plan->ranges.count, AGENT_MAX_CODE_RANGES);
    for (uint32_t i = 0; i < reply->range_count; i++)
        reply->ranges[i] = plan->ranges.items[i];
    reply->static_tls_size = plan->loading.static_tls_size;
    reply->reach = plan->survey.cpu->reach;
    reply->patches_at = patches_offset(plan);
    reply->patch_count = plan->patch_count;
    reply->moved_at = reply->patches_at + plan->patch_count * sizeof(struct code_patch);
    reply->moved_count = plan->moved.count;
    reply->stubs_size = reply->moved_at + plan->moved.count * sizeof(struct moved_instruction);
}

static void answer_plan(struct exact_service *service, const struct agent_request *request,
                        const char *name, int file, struct agent_reply *reply)
{
    uint32_t number = find_module(service, file, name);
    const struct exact_module *module = exact_service_module(service, number);
    if (!module || module->plan->loading.dynamic != request->dynamic) {
        note_gap(
            service, "%s is not counted: %s", name,
            !module && has_copied_enough(service)
                ? "the run's programs fill a quarter of the machine's memory; count fewer at a time"
                : "its file cannot be read, or has been replaced");
        return;
    }
    reply->module = number;
    describe_plan(module->plan, reply);
}

static int answer_stubs(struct exact_service *service, const struct agent_request *request,
                        struct agent_reply *reply)
{
    const struct exact_module *module = exact_service_module(service, request->module);
    if (!module || !module->plan->patch_count || request->links.shard_bits != service->shard_bits ||
        request->links.shard_shift > SHARD_SIZE_BITS)
        return -1;
    struct placement placement = {request->bias, request->stubs, module->first_site,
                                  &request->links};
    struct patch_image image;
    int file = -1;
    if (patch_plan_assemble(module->plan, &placement, &image)) {
        ARRAY_EXTEND(&image.stubs, patches_offset(module->plan));
        ARRAY_APPEND(&image.stubs, image.patches.items,
                     image.patches.count * sizeof(struct code_patch));
        ARRAY_APPEND(&image.stubs, module->plan->moved.items,
                     module->plan->moved.count * sizeof(struct moved_instruction));
        AUTO_FREE char *name =
            text_format(STUBS_NAME "%" PRIx32 "-%" PRIx64, request->module, request->bias);
        error_free(exact_memory_file(name, image.stubs.items, image.stubs.count, &file));
        describe_plan(module->plan, reply);
    }
    free(image.stubs.items);
    free(image.patches.items);
    return file;
}

bool exact_service_explain(void *service, const char *name, uint64_t offset, uint64_t *stands_for)
{
    if (!text_starts_with(name, "/memfd:" STUBS_NAME))
        return true;
    char *rest;
    const struct exact_module *module =
        exact_service_module(service, strtoull(name + strlen("/memfd:" STUBS_NAME), &rest, 16));
    const struct stub_piece *piece =
        module && *rest ? patch_plan_piece(module->plan, offset) : nullptr;
    if (piece && piece->address)
        *stands_for = piece->address + strtoull(rest + 1, nullptr, 16);
    return !piece || piece->is_overhead;
}

static int answer_exec(struct exact_service *service, const struct agent_request *request,
                       const char *name, int file)
{
    const char *obstacle = request->failure
                               ? exact_failure_text(request->failure)
                               : admission_obstacle(file, request->user, request->group);
    if (!obstacle)
        return fcntl(service->agent_file, F_DUPFD_CLOEXEC, 0);
    service->programs_refused++;
    note_gap(service, "%s %s, so neither it nor what it starts is counted", name, obstacle);
    return -1;
}

static void answer_failure(struct exact_service *service, const struct agent_request *request,
                           const char *name)
{
    struct exact_module *module = exact_service_module(service, request->module);
    if (module)
        __atomic_store_n(&module->failure, request->failure, __ATOMIC_RELAXED);
    note_gap(service, "%s %s: %s", module ? module->is.path : name,
             !module || module->plan->counting ? "is not counted"
                                               : "cannot take the agent into other programs",
             exact_failure_text(request->failure));
}

int exact_answer(struct exact_service *service, const struct agent_request *request,
                 const char *path, int file, struct agent_reply *reply)
{
    if (request->failure >= FAILURE_COUNT)
        return -1;
    switch (request->kind) {
    case REQUEST_JOIN:
        service->programs_entered++;
        return fcntl(service->shared_file, F_DUPFD_CLOEXEC, 0);
    case REQUEST_PLAN:
        answer_plan(service, request, path, file, reply);
        return -1;
    case REQUEST_STUBS:
        return answer_stubs(service, request, reply);
    case REQUEST_EXEC:
        return answer_exec(service, request, path, file);
    default:
        answer_failure(service, request, path);
        return -1;
    }
}
