#include "record/exact/service/snapshot.h"

#include "common/text/text.h"

static bool is_left_out(Elf *elf, const GElf_Shdr *section)
{
    size_t names;
    const char *name =
        elf_getshdrstrndx(elf, &names) == 0 ? elf_strptr(elf, names, section->sh_name) : nullptr;
    return name && !(section->sh_flags & SHF_ALLOC) && text_starts_with(name, ".debug_") &&
           !text_equal(name, ".debug_frame");
}

static bool read_range(int fd, char *image, size_t start, size_t end)
{
    for (ssize_t size; start < end; start += size)
        if ((size = pread(fd, image + start, end - start, (off_t)start)) <= 0)
            return false;
    return true;
}

/* Pages of the image that are never written take no memory. */
struct elf_file *exact_snapshot(int fd)
{
    struct elf_file *file;
    error_free(elf_file_from_fd(fd, &file));
    size_t size, done = 0;
    if (!file || !elf_rawfile(file->elf, &size)) {
        elf_file_close(file);
        return nullptr;
    }
    AUTO_FREE char *image = NEW_N(char, size);
    bool is_whole = true;
    GElf_Shdr header;
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header) || !is_left_out(file->elf, &header) ||
            header.sh_offset < done || header.sh_offset > size)
            continue;
        is_whole &= read_range(fd, image, done, header.sh_offset);
        done = header.sh_offset + MIN(header.sh_size, size - header.sh_offset);
    }
    elf_file_close(TAKE(file));
    if (is_whole && read_range(fd, image, done, size))
        error_free(elf_file_from_image(TAKE(image), size, &file));
    return file;
}
