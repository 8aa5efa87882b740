#include "record/exact/service/admission.h"

#include "common/elf/elf_file.h"
#include "common/text/name_list.h"
#include "common/text/text.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#define C_LIBRARY "libc.so.*,libpthread.so.*"
#define C_RUNTIME                                                                                  \
    C_LIBRARY ",ld-linux*.so.*,libm.so.*,libmvec.so.*,libdl.so.*,librt.so.*,libutil.so.*,"         \
              "libgcc_s.so.*"

enum {
    SCRIPT_LINE_BYTES = 256, /* the kernel's limits */
    MAX_INTERPRETERS = 4,
};

static bool gains_privilege(int fd, uid_t user, gid_t group)
{
    struct stat status;
    struct statvfs mount;
    if (fstat(fd, &status) != 0 || (fstatvfs(fd, &mount) == 0 && mount.f_flag & ST_NOSUID))
        return false;
    return (status.st_mode & S_ISUID && status.st_uid != user) ||
           (status.st_mode & S_ISGID && status.st_gid != group) ||
           (user && fgetxattr(fd, "security.capability", nullptr, 0) > 0);
}

static const char *obstacle_of_elf(const struct elf_file *file)
{
    if (file->header.e_machine != ELF_HOST_MACHINE || file->header.e_ident[EI_CLASS] != ELFCLASS64)
        return "is built for another CPU, or for 32 bits";
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(file->elf, i, &header); i++) {
        if (header.p_type != PT_INTERP)
            continue;
        const Elf_Data *name =
            elf_getdata_rawchunk(file->elf, (int64_t)header.p_offset, header.p_filesz, ELF_T_BYTE);
        bool is_glibc = name && memmem(name->d_buf, name->d_size, "ld-linux", strlen("ld-linux"));
        return is_glibc ? nullptr : "does not use glibc's loader";
    }
    return "is statically linked";
}

static const char *obstacle_at_depth(int fd, uid_t user, gid_t group, int depth)
{
    char line[SCRIPT_LINE_BYTES + 1] = "";
    if (fd < 0)
        return "cannot be read";
    if (pread(fd, line, SCRIPT_LINE_BYTES, 0) > 0 && text_starts_with(line, "#!")) {
        char *name = line + 2 + strspn(line + 2, " \t");
        name[strcspn(name, " \t\n")] = 0;
        AUTO_CLOSE int interpreter = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
        if (interpreter < 0 || depth == MAX_INTERPRETERS)
            return nullptr; /* the exec will fail */
        return obstacle_at_depth(interpreter, user, group, depth + 1)
                   ? "has an interpreter that is static, privileged or not built for glibc"
                   : nullptr;
    }
    /* The exec of any other file fails too, and a shell takes it over. */
    struct elf_file *file;
    error_free(elf_file_from_fd(fd, &file));
    const char *obstacle = !file ? nullptr
                           : gains_privilege(fd, user, group)
                               ? "is set-user-ID, set-group-ID or has capabilities"
                               : obstacle_of_elf(file);
    elf_file_close(file);
    return obstacle;
}

const char *admission_obstacle(int fd, uid_t user, gid_t group)
{
    return obstacle_at_depth(fd, user, group, 0);
}

bool admission_is_listed(const char *list, const char *name, const char *path)
{
    return name_list_matches(list, MODULE_LIST_SEPARATORS, name_matches_module, name) ||
           name_list_matches(list, MODULE_LIST_SEPARATORS, name_matches_module, path);
}

bool admission_counts(const struct module_choice *choice, const char *name, const char *path)
{
    ARRAY_EACH (list, &choice->excluded)
        if (admission_is_listed(*list, name, path))
            return false;
    ARRAY_EACH (list, &choice->included)
        if (admission_is_listed(*list, name, path))
            return true;
    return !choice->included.count && !admission_is_listed(C_RUNTIME, name, path);
}

bool admission_is_c_library(const char *name)
{
    return admission_is_listed(C_LIBRARY, name, name);
}
