#include "common/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <lzma.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    HASHED_SLICE_BYTES = 4 * MIB
};

static struct error *read_headers(struct elf_file *file)
{
    size_t count;
    if (!file->elf || elf_kind(file->elf) != ELF_K_ELF)
        return error_new(ERROR_UNSUPPORTED, "not an ELF file");
    if (!gelf_getehdr(file->elf, &file->header) || elf_getphdrnum(file->elf, &count) != 0)
        return error_new(ERROR_CORRUPT, "damaged ELF file (%s)", elf_errmsg(-1));
    GElf_Phdr segment;
    for (size_t i = 0; i < count && gelf_getphdr(file->elf, (int)i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            ARRAY_PUSH(&file->segments, segment);
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &id);
    if (size > 0 && size <= BUILD_ID_MAX_BYTES) {
        file->build_id.size = size;
        memcpy(file->build_id.bytes, id, size);
    }
    return nullptr;
}

static struct error *adopt(Elf *elf, void *owned_image, struct elf_file **file)
{
    *file = NEW(struct elf_file);
    (*file)->elf = elf;
    (*file)->owned_image = owned_image;
    struct error *error = read_headers(*file);
    if (error)
        elf_file_close(TAKE(*file));
    return error;
}

struct error *elf_file_from_fd(int fd, struct elf_file **file)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, nullptr);
    if (elf && elf_kind(elf) == ELF_K_ELF)
        elf_cntl(elf, ELF_C_FDREAD);
    return adopt(elf, nullptr, file);
}

struct error *elf_file_from_image(void *image, size_t size, struct elf_file **file)
{
    elf_version(EV_CURRENT);
    return adopt(elf_memory(image, size), image, file);
}

struct error *elf_file_open(const char *path, struct elf_file **file)
{
    struct stat status;
    *file = nullptr;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_new(ERROR_UNSUPPORTED, "%s: not a regular file", path);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return error_os(errno, "cannot open %s", path);
    return error_context(elf_file_from_fd(fd, file), "%s", path);
}

/* The section headers are the last thing in it. */
struct elf_file *elf_file_own_vdso()
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return nullptr;
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    struct elf_file *file;
    error_free(elf_file_from_image(memcpy(NEW_N(char, size), header, size), size, &file));
    return file;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    free(file->owned_image);
    free(file->segments.items);
    free(file);
}

/* Where libelf cannot map a file it reads it into the heap, which must keep its bytes. */
static bool is_mapped(const struct elf_file *file)
{
    return !file->owned_image && (uintptr_t)elf_rawfile(file->elf, nullptr) % getpagesize() == 0;
}

/* The whole pages within these bytes of the file. */
static void release_pages(const struct elf_file *file, const void *bytes, size_t size)
{
    uintptr_t page_mask = getpagesize() - 1;
    uintptr_t start = ((uintptr_t)bytes + page_mask) & ~page_mask;
    uintptr_t end = ((uintptr_t)bytes + size) & ~page_mask;
    if (start < end && is_mapped(file))
        madvise((void *)start, end - start, MADV_DONTNEED);
}

void elf_file_release_pages(const struct elf_file *file)
{
    size_t size = 0;
    const char *image = elf_rawfile(file->elf, &size);
    release_pages(file, image, size);
}

const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header)
{
    size_t names;
    const char *name = elf_getshdrstrndx(file->elf, &names) == 0
                           ? elf_strptr(file->elf, names, header->sh_name)
                           : nullptr;
    return name ? name : "";
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
    GElf_Shdr unwanted;
    if (!header)
        header = &unwanted;
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, header) && strcmp(elf_file_section_name(file, header), name) == 0)
            return section;
    return nullptr;
}

struct cursor elf_file_section_bytes(const struct elf_file *file, const char *name)
{
    const Elf_Data *data = elf_rawdata(elf_file_section(file, name, nullptr), nullptr);
    return data && data->d_buf ? cursor_over(data->d_buf, data->d_size) : (struct cursor){};
}

bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
    bool found = false;
    ARRAY_EACH (segment, &file->segments) {
        if (offset - segment->p_offset >= segment->p_filesz)
            continue;
        *address = offset - segment->p_offset + segment->p_vaddr;
        found = true;
        if (segment->p_flags & PF_X)
            break;
    }
    return found;
}

const uint8_t *elf_file_bytes_at(const struct elf_file *file, uint64_t address, size_t *available)
{
    size_t size;
    const uint8_t *image = (const uint8_t *)elf_rawfile(file->elf, &size);
    ARRAY_EACH (segment, &file->segments) {
        uint64_t into = address - segment->p_vaddr;
        if (image && into < segment->p_filesz && segment->p_offset < size &&
            into < size - segment->p_offset) {
            *available = MIN(segment->p_filesz, size - segment->p_offset) - into;
            return image + segment->p_offset + into;
        }
    }
    return nullptr;
}

/* In slices, so that the code of a large file is never resident all at once. */
static uint64_t add_to_hash(const struct elf_file *file, const uint8_t *bytes, size_t size,
                            uint64_t hash)
{
    for (size_t done = 0; done < size; done += HASHED_SLICE_BYTES) {
        size_t slice = MIN(size - done, (size_t)HASHED_SLICE_BYTES);
        hash = lzma_crc64(bytes + done, slice, hash);
        release_pages(file, bytes + done, slice);
    }
    return hash;
}

/* By sections: a code segment may hold the ELF header, which stripping changes. */
uint64_t elf_file_content_hash(const struct elf_file *file)
{
    size_t size = 0;
    const uint8_t *image = (const uint8_t *)elf_rawfile(file->elf, &size);
    uint64_t hash = 0;
    GElf_Shdr header;
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR) ||
            header.sh_type == SHT_NOBITS || header.sh_offset >= size)
            continue;
        hash = lzma_crc64((const uint8_t *)&header.sh_addr, sizeof header.sh_addr, hash);
        hash = add_to_hash(file, image + header.sh_offset,
                           MIN(header.sh_size, size - header.sh_offset), hash);
    }
    return hash;
}
