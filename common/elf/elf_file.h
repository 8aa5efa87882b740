/* An untrusted ELF file, opened through libelf. "Address" means a link-time address. */
#pragma once

#include "common/cursor.h"
#include "common/error.h"

#include <gelf.h>

#ifdef __aarch64__
#define ELF_HOST_MACHINE EM_AARCH64
#else
#define ELF_HOST_MACHINE EM_X86_64
#endif

enum {
    BUILD_ID_MAX_BYTES = 64
};

struct build_id {
    uint8_t size; /* 0 where there is none */
    uint8_t bytes[BUILD_ID_MAX_BYTES];
};

struct elf_file {
    Elf *elf;
    GElf_Ehdr header;
    struct build_id build_id;
    ARRAY(GElf_Phdr) segments; /* PT_LOAD only */
    void *owned_image;
};

/* The file is mapped: the descriptor stays the caller's, who may close it at once. */
[[nodiscard]] struct error *elf_file_from_fd(int fd, struct elf_file **file);
/* Takes over `image`, which came from malloc, also on failure. */
[[nodiscard]] struct error *elf_file_from_image(void *image, size_t size, struct elf_file **file);
/* Refuses anything but a regular file, without waiting on it. */
[[nodiscard]] struct error *elf_file_open(const char *path, struct elf_file **file);
/* A copy of the one that the running kernel maps into 64-bit processes, or nullptr. */
struct elf_file *elf_file_own_vdso();
void elf_file_close(struct elf_file *file);
/* Leaves the pages that were read to the page cache. Pointers into the file stay good. */
void elf_file_release_pages(const struct elf_file *file);

/* "" where it is damaged. */
const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header);
/* nullptr where it is absent. `header` may be nullptr. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
/* As they are stored; empty where it is absent. */
struct cursor elf_file_section_bytes(const struct elf_file *file, const char *name);
/* The address at which a byte of the file is loaded. Code wins where segments share the byte. */
bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address);
/* The file's bytes from `address` to the end of its segment, or nullptr. */
const uint8_t *elf_file_bytes_at(const struct elf_file *file, uint64_t address, size_t *available);
/* Stands in for a build-id. It covers the code alone, so stripping keeps it. 0 without code. */
uint64_t elf_file_content_hash(const struct elf_file *file);
