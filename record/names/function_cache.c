#include "record/names/function_cache.h"

#include "common/cursor.h"
#include "common/files/staged.h"
#include "common/proc.h"
#include "common/text/text.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>

/* The spans and the names follow it. */
struct file_header {
    char key[112]; /* the release that wrote it, and the boot */
    uint64_t count, names_size;
};

struct function_cache {
    char *folder, *path;
    struct file_header wanted;
    void *mapped;
    size_t mapped_size;
};

/* sudo may keep another user's HOME, where root must neither trust nor leave a file. */
static bool is_own(const char *path)
{
    struct stat status;
    return path && *path == '/' && stat(path, &status) == 0 && status.st_uid == geteuid();
}

static char *cache_folder()
{
    const char *chosen = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    if (chosen && *chosen)
        return is_own(chosen) ? text_copy(chosen) : nullptr;
    return is_own(home) ? text_format("%s/.cache", home) : nullptr;
}

struct function_cache *function_cache_open(const char *root)
{
    AUTO_FREE char *boot = proc_read("%s/proc/sys/kernel/random/boot_id", root);
    char *folder = boot && *boot ? cache_folder() : nullptr;
    if (!folder)
        return nullptr;
    struct function_cache *cache = NEW(struct function_cache);
    cache->folder = folder;
    cache->path = text_format("%s/calrec-kernel-functions", folder);
    snprintf(cache->wanted.key, sizeof cache->wanted.key, "calrec " VERSION " %s", boot);
    return cache;
}

void function_cache_close(struct function_cache *cache)
{
    if (!cache)
        return;
    if (cache->mapped)
        munmap(cache->mapped, cache->mapped_size);
    free(cache->folder);
    free(cache->path);
    free(cache);
}

static bool map_file(struct function_cache *cache)
{
    AUTO_CLOSE int fd = open(cache->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_uid != geteuid() || status.st_mode & (S_IWGRP | S_IWOTH))
        return false;
    void *mapped = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (mapped == MAP_FAILED)
        return false;
    cache->mapped = mapped;
    cache->mapped_size = status.st_size;
    return true;
}

bool function_cache_load(struct function_cache *cache, struct kernel_functions *functions)
{
    if (!map_file(cache))
        return false;
    struct cursor in = cursor_over(cache->mapped, cache->mapped_size);
    const struct file_header *header = cursor_bytes(&in, sizeof *header);
    if (!header || memcmp(header->key, cache->wanted.key, sizeof header->key) != 0)
        return false;
    struct kernel_functions found = {.count = header->count, .names_size = header->names_size};
    found.spans = cursor_items(&in, found.count, sizeof *found.spans);
    found.names = cursor_bytes(&in, found.names_size);
    if (in.failed || !found.names_size || found.names[found.names_size - 1])
        return false;
    *functions = found;
    return true;
}

/* Writing past the limit would raise SIGXFSZ. */
static bool may_write(size_t size)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur;
}

void function_cache_save(const struct function_cache *cache,
                         const struct kernel_functions *functions)
{
    struct file_header header = cache->wanted;
    header.count = functions->count;
    header.names_size = functions->names_size;
    const struct iovec parts[] = {
        {&header, sizeof header},
        {(void *)functions->spans, functions->count * sizeof *functions->spans},
        {(void *)functions->names, functions->names_size},
    };
    size_t size = parts[0].iov_len + parts[1].iov_len + parts[2].iov_len;
    mkdir(cache->folder, S_IRWXU);
    if (!is_own(cache->folder) || !may_write(size))
        return;
    AUTO_CLOSE int fd = -1;
    error_free(staged_open(cache->path, S_IRUSR | S_IWUSR, &fd));
    if (fd >= 0 && writev(fd, parts, LENGTH_OF(parts)) == (ssize_t)size)
        error_free(staged_replace(fd, cache->path));
}
