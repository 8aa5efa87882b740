/* A module's functions, and every way into their code that can be found without running it. */
#pragma once

#include "common/containers/map.h"
#include "common/containers/sorted.h"
#include "common/elf/symbols/elf_symbols.h"
#include "record/exact/cpu/cpu.h"

/* Why a function is not counted. */
enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_FRAGMENT, /* no function at all: a part that the compiler set aside */
    OBSTACLE_TOO_SHORT,
    OBSTACLE_JUMP_INTO_START,
    OBSTACLE_LOOP_TO_START,
    OBSTACLE_TABLE_TO_START,
    OBSTACLE_UNMOVABLE,
    OBSTACLE_DATA,
    OBSTACLE_NOT_CALLED,
    OBSTACLE_TEXT_RELOCATIONS,
    OBSTACLE_ODD_PROTECTION,
    OBSTACLE_GO,
    OBSTACLE_V8,
    OBSTACLE_TOO_LARGE,
    OBSTACLE_COUNT,
};

const char *obstacle_text(enum obstacle obstacle);

struct function {
    uint64_t start;
    const char *name; /* nullptr if it has none */
    uint32_t size;
    uint32_t parent; /* 1 + the function that jumps to this one, where it is a fragment */
    uint8_t obstacle;
    bool has_rules; /* for unwinding */
    bool has_indirect_jump;
    bool has_frame; /* set up before any jump, so that no loop can lead to the first instruction */
    bool meets_scratch;
    bool runs_on; /* past its end */
    bool holds_data;
    bool must_stay_patched;
};

enum mark {
    MARK_START = 1,   /* of an instruction */
    MARK_TARGET = 2,  /* of a direct jump */
    MARK_PINNED = 4,  /* reached in a way that cannot be redirected */
    MARK_CALLED = 8,  /* directly */
    MARK_DATA = 16,   /* read by an instruction */
    MARK_SPARE = 32,  /* padding that nothing runs */
    MARK_CLAIMED = 64 /* by a patch */
};

enum {
    SURVEY_MAX_CODE_BYTES = 1 << 30,
    SURVEY_START_BYTES = 64,
};

struct code_section {
    uint64_t start, end;
    const uint8_t *bytes;
};

struct survey {
    const struct elf_file *file;
    const struct patch_cpu *cpu;
    struct elf_symbols *symbols;
    ARRAY(struct code_section) sections; /* in order, without PLTs */
    ARRAY(struct function) functions;    /* in order, without overlaps */
    uint64_t code_start, code_size;
    uint8_t *marks; /* for each byte of that; nullptr until the code has been read */
    /*
     * Direct jumps between functions, or into a function's own first SURVEY_START_BYTES. `start` is
     * the target, by which they are sorted, and `value` the jump's offset from code_start.
     */
    ARRAY(struct span) jumps;
    struct map
        calls_of_self; /* jumps to a function's own start, just after its frame is taken down */
};

/* Finds the functions. The file must outlive the survey. */
void survey_init(struct survey *survey, const struct elf_file *file, const struct patch_cpu *cpu);
void survey_deinit(struct survey *survey);
/* Sets the marks and the jumps, and the obstacles that follow from them. */
void survey_read_code(struct survey *survey);

/* The function that covers an address, or nullptr. */
struct function *survey_function(const struct survey *survey, uint64_t address);
/* Whether it is the function itself, or one of its fragments. */
bool survey_is_part_of(const struct survey *survey, const struct function *part,
                       const struct function *whole);
/* Whether the jump at `source` to a function's first instruction is a loop, and no tail call. */
bool survey_is_loop(const struct survey *survey, uint64_t source, const struct function *function);
bool survey_decode(const struct survey *survey, uint64_t address, struct instruction *instruction);

static inline bool survey_holds(const struct survey *survey, uint64_t address)
{
    return address - survey->code_start < survey->code_size;
}

static inline uint8_t survey_marks(const struct survey *survey, uint64_t address)
{
    return survey_holds(survey, address) ? survey->marks[address - survey->code_start] : 0;
}

static inline void survey_mark(struct survey *survey, uint64_t address, uint8_t marks)
{
    if (survey_holds(survey, address))
        survey->marks[address - survey->code_start] |= marks;
}

static inline bool function_covers(const struct function *function, uint64_t address)
{
    return address - function->start < function->size;
}

/* The position of the first of the jumps to `address` or above. */
static inline size_t survey_first_jump(const struct survey *survey, uint64_t address)
{
    return PARTITION_POINT(survey->jumps.count, at, survey->jumps.items[at].start < address);
}

static inline uint64_t survey_jump_source(const struct survey *survey, const struct span *jump)
{
    return survey->code_start + jump->value;
}

/* The steps of survey_read_code that have a file of their own. */

/* An address that a function with an indirect jump computes. */
struct reference_list {
    ARRAY(struct span) spans; /* `value` is the function's position, by which they are in order */
};
void survey_read_tables(struct survey *survey, const struct reference_list *references);
void survey_find_fragments(struct survey *survey);
