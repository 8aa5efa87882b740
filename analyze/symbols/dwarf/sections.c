#include "analyze/symbols/dwarf/sections.h"

#include "common/background.h"
#include "common/elf/debug_section.h"
#include "common/text/text.h"

#include <fcntl.h>
/* Rows of one width, so that they also serve as an ELF string table. */
static const char section_names[SECTION_COUNT][24] = {
    ".debug_info", ".debug_abbrev", ".debug_str",      ".debug_str_offsets", ".debug_line_str",
    ".debug_addr", ".debug_ranges", ".debug_rnglists", ".debug_line",        ".debug_cu_index",
};

/* A dwz file may hold strings alone. */
bool dwarf_sections_are_in(const struct elf_file *file)
{
    static const char *const names[] = {".debug_info", ".zdebug_info", ".debug_str"};
    GElf_Shdr header;
    for (size_t i = 0; i < LENGTH_OF(names); i++)
        if (elf_file_section(file, names[i], &header))
            return header.sh_type != SHT_NOBITS;
    return false;
}

struct expansion {
    const struct debug_section *found;
    struct dwarf_sections *sections;
    int first, end;
    struct error *error;
};

/* Gives a `struct error *`. */
static struct error *expand_sections(const struct expansion *work)
{
    for (int i = work->first; i < work->end; i++) {
        const struct debug_section *section = &work->found[i];
        const void *bytes = section->stored;
        if (section->compression && section->size) {
            void *expanded = malloc(section->size);
            bytes = work->sections->expanded[i] = expanded;
            if (!expanded)
                return error_new(ERROR_LIMIT, "%s does not fit in memory", section_names[i]);
            TRY(debug_section_expand(section, expanded));
        }
        work->sections->of[i] = cursor_over(bytes, section->size);
    }
    return nullptr;
}

static void expand_on_the_side(void *context)
{
    struct expansion *work = context;
    work->error = expand_sections(work);
}

/* So that no string in the section can run past its end. */
static void end_at_last_nul(struct cursor *section)
{
    while (section->end > section->at && section->end[-1])
        section->end--;
}

struct error *dwarf_sections_read(struct dwarf_sections *sections, const struct elf_file *file,
                                  const char *suffix)
{
    struct debug_section found[SECTION_COUNT];
    *sections = (struct dwarf_sections){};
    for (int i = 0; i < SECTION_COUNT; i++) {
        AUTO_FREE char *name =
            text_format("%s%s", section_names[i], i == SECTION_CU_INDEX ? "" : suffix);
        TRY(debug_section_find(file, name, &found[i]));
        found[i].name = section_names[i];
    }
    /* .debug_info is about as large as all the others together. */
    struct expansion info = {found, sections, SECTION_INFO, SECTION_INFO + 1};
    struct expansion others = {found, sections, SECTION_INFO + 1, SECTION_COUNT};
    struct background background;
    background_start(&background, found[SECTION_INFO].compression && found[SECTION_INFO].size > MIB,
                     expand_on_the_side, &others);
    struct error *error = expand_sections(&info);
    background_wait(&background);
    end_at_last_nul(&sections->of[SECTION_STR]);
    end_at_last_nul(&sections->of[SECTION_LINE_STR]);
    return error_first(error, others.error);
}

void dwarf_sections_deinit(struct dwarf_sections *sections)
{
    for (int i = 0; i < SECTION_COUNT; i++)
        free(sections->expanded[i]);
    *sections = (struct dwarf_sections){};
}

static void add_section(Elf *elf, uint32_t type, uint32_t name, struct cursor bytes)
{
    /* Where it cannot allocate the header, elf_newscn still gives a section, half made. */
    elf_errno();
    Elf_Scn *section = elf_newscn(elf);
    if (elf_errno())
        out_of_memory();
    gelf_update_shdr(
        section, &(GElf_Shdr){.sh_name = name, .sh_type = type, .sh_size = cursor_left(&bytes)});
    Elf_Data *data = memory_checked(elf_newdata(section));
    data->d_buf = (void *)bytes.at;
    data->d_size = cursor_left(&bytes);
}

/* An ELF file under construction, which is never written: its sections point at our bytes. */
Dwarf *dwarf_sections_open(const struct dwarf_sections *sections)
{
    AUTO_CLOSE int unused_fd = open("/", O_PATH | O_CLOEXEC);
    Elf *elf = elf_begin(unused_fd, ELF_C_WRITE, nullptr);
    if (!elf)
        return nullptr;
    elf_cntl(elf, ELF_C_FDDONE);
    Elf64_Ehdr *header = memory_checked(elf64_newehdr(elf));
    header->e_ident[EI_CLASS] = ELFCLASS64;
    header->e_ident[EI_DATA] = ELFDATA2LSB;
    header->e_shstrndx = 1;
    add_section(elf, SHT_STRTAB, sizeof section_names - 1,
                cursor_over(section_names, sizeof section_names));
    for (int i = 0; i < SECTION_CU_INDEX; i++)
        if (cursor_left(&sections->of[i]))
            add_section(elf, SHT_PROGBITS, i * sizeof *section_names, sections->of[i]);
    if (!cursor_left(&sections->of[SECTION_LINE])) /* libdw refuses a file of strings alone */
        add_section(elf, SHT_PROGBITS, SECTION_LINE * sizeof *section_names, cursor_over("", 1));
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, nullptr);
    if (dwarf)
        dwarf_new_oom_handler(dwarf, (Dwarf_OOM)out_of_memory);
    else
        elf_end(elf);
    return dwarf;
}

void dwarf_sections_close(Dwarf *dwarf)
{
    Elf *elf = dwarf_getelf(dwarf);
    dwarf_end(dwarf);
    elf_end(elf);
}
