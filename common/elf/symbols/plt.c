#include "common/elf/symbols/plt.h"

#include "common/cursor.h"
#include "common/text/text.h"

void plt_deinit(struct plt *plt)
{
    free(plt->stubs.items);
    free(plt->targets.items);
    map_deinit(&plt->target_of_slot);
}

static bool skip_opcode(struct cursor *code, const char *opcode)
{
    size_t size = strlen(opcode);
    return cursor_left(code) >= size && memcmp(code->at, opcode, size) == 0 &&
           cursor_bytes(code, size);
}

#define X86_JUMP_THROUGH_SLOT "\xff\x25"

static struct plt_stub decode_x86_stub(const uint8_t *bytes, uint64_t start, uint32_t size)
{
    struct plt_stub stub = {.start = start, .size = size};
    struct cursor code = cursor_over(bytes, size);
    skip_opcode(&code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
    if (skip_opcode(&code, "\x41\xbb"))     /* mold's mov $index, %r11d */
        stub.relocation = cursor_u32(&code) + 1;
    skip_opcode(&code, "\xf2"); /* bnd */
    if (skip_opcode(&code, X86_JUMP_THROUGH_SLOT)) {
        int32_t distance = (int32_t)cursor_u32(&code);
        stub.slot = start + (code.at - bytes) + distance;
    } else if (skip_opcode(&code, "\x68")) { /* push $index: the lazy half, beside .plt.sec */
        stub.relocation = cursor_u32(&code) + 1;
    }
    return stub;
}

/* Stubs take 16 bytes, or 8 where they are just a jump. Not every linker fills in sh_entsize. */
static void add_x86_stubs(struct plt *plt, const uint8_t *bytes, size_t size, uint64_t address)
{
    for (size_t at = 0, stub_size; at + 8 <= size; at += stub_size) {
        bool is_short = at + 16 > size || memcmp(bytes + at + 8, X86_JUMP_THROUGH_SLOT, 2) == 0;
        stub_size = is_short && memcmp(bytes + at, X86_JUMP_THROUGH_SLOT, 2) == 0 ? 8 : 16;
        ARRAY_PUSH(&plt->stubs,
                   decode_x86_stub(bytes + at, address + at, MIN(stub_size, size - at)));
    }
}

static uint32_t word_at(const uint8_t *bytes, size_t at)
{
    uint32_t word;
    memcpy(&word, bytes + at, sizeof word);
    return word;
}

/* A stub is "[bti c;] adrp x16, PAGE; ldr x17, [x16, OFFSET]; ..." and lasts until the next. */
static void add_aarch64_stubs(struct plt *plt, const uint8_t *bytes, size_t size, uint64_t address)
{
    const uint32_t bti_c = 0xd503245f, push_x16_x30 = 0xa9bf7bf0;
    size_t first = plt->stubs.count;
    for (size_t at = 0; at + 8 <= size; at += 4) {
        uint32_t adrp = word_at(bytes, at), ldr = word_at(bytes, at + 4);
        if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
            continue;
        int64_t pages = (int32_t)((adrp >> 5 << 2 | (adrp >> 29 & 3)) << 11) >> 11;
        uint64_t slot =
            ((address + at) & ~UINT64_C(0xfff)) + pages * 4096 + (ldr >> 10 & 0xfff) * 8;
        size_t start = at;
        if (start && word_at(bytes, start - 4) == push_x16_x30) /* the table's header */
            start -= 4;
        if (start && word_at(bytes, start - 4) == bti_c)
            start -= 4;
        if (plt->stubs.count > first)
            ARRAY_LAST(&plt->stubs).size = address + start - ARRAY_LAST(&plt->stubs).start;
        ARRAY_PUSH(&plt->stubs, {.start = address + start, .slot = slot, .size = size - start});
    }
}

bool plt_add_section(struct plt *plt, const struct elf_file *file, Elf_Scn *section)
{
    GElf_Shdr header;
    const char *name = gelf_getshdr(section, &header) ? elf_file_section_name(file, &header) : "";
    if (!text_equal(name, ".plt") && !text_starts_with(name, ".plt.") && !text_equal(name, ".iplt"))
        return false;
    const Elf_Data *code = elf_rawdata(section, nullptr);
    if (!code || !code->d_buf || plt->stubs.count + code->d_size / 8 > PLT_MAX_STUBS)
        return true;
    if (plt->file->header.e_machine == EM_X86_64)
        add_x86_stubs(plt, code->d_buf, code->d_size, header.sh_addr);
    if (plt->file->header.e_machine == EM_AARCH64)
        add_aarch64_stubs(plt, code->d_buf, code->d_size, header.sh_addr);
    return true;
}

/* The types of the two CPUs do not clash. */
static struct plt_target relocation_target(Elf *elf, const GElf_Shdr *table, const GElf_Rela *entry)
{
    switch (GELF_R_TYPE(entry->r_info)) {
    case R_X86_64_IRELATIVE:
    case R_AARCH64_IRELATIVE:
        return (struct plt_target){.resolver = entry->r_addend};
    case R_X86_64_JUMP_SLOT:
    case R_X86_64_GLOB_DAT:
    case R_AARCH64_JUMP_SLOT:
    case R_AARCH64_GLOB_DAT:
        break;
    default:
        return (struct plt_target){};
    }
    Elf_Scn *symbols = elf_getscn(elf, table->sh_link);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!gelf_getshdr(symbols, &header) ||
        !gelf_getsym(elf_getdata(symbols, nullptr), (int)GELF_R_SYM(entry->r_info), &symbol))
        return (struct plt_target){};
    return (struct plt_target){.name = elf_strptr(elf, header.sh_link, symbol.st_name)};
}

static void read_relocations(struct plt *plt, const char *section_name)
{
    GElf_Shdr header;
    GElf_Rela entry;
    Elf_Data *entries = elf_getdata(elf_file_section(plt->file, section_name, &header), nullptr);
    for (int i = 0; gelf_getrela(entries, i, &entry); i++) {
        struct plt_target target = relocation_target(plt->file->elf, &header, &entry);
        if (!target.name && !target.resolver)
            continue;
        ARRAY_PUSH(&plt->targets, target);
        map_put(&plt->target_of_slot, entry.r_offset, plt->targets.count);
    }
}

static uint64_t slot_of(const struct plt *plt, const struct plt_stub *stub)
{
    if (stub->slot || !stub->relocation)
        return stub->slot;
    GElf_Rela entry;
    Elf_Data *entries = elf_getdata(elf_file_section(plt->file, ".rela.plt", nullptr), nullptr);
    return gelf_getrela(entries, (int)(stub->relocation - 1), &entry) ? entry.r_offset : 0;
}

struct plt_target plt_target_of(struct plt *plt, const struct plt_stub *stub)
{
    uint64_t slot = slot_of(plt, stub);
    if (!slot)
        return (struct plt_target){};
    if (!TAKE_LEAVING(plt->read_jump_slots, true))
        read_relocations(plt, ".rela.plt");
    /* This table can be a thousand times larger, and few stubs need it. */
    if (!map_get(&plt->target_of_slot, slot) && !TAKE_LEAVING(plt->read_other_slots, true))
        read_relocations(plt, ".rela.dyn");
    uint32_t number = map_get(&plt->target_of_slot, slot);
    return number ? plt->targets.items[number - 1] : (struct plt_target){};
}
