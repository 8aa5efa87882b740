#include "analyze/details/disassembly.h"

#include "common/files/loaded.h"
#include "common/text/text.h"

#include <capstone/capstone.h>
#include <elf.h>

static bool is_among(const char *set, unsigned byte)
{
    return byte && strchr(set, (int)byte);
}

static void skip_x86_operands(struct cursor *code, unsigned map, unsigned opcode)
{
    unsigned modrm = cursor_uint(code, 1), mod = modrm >> 6, base = modrm & 7;
    if (mod != 3 && base == 4)
        base = cursor_uint(code, 1) & 7;
    cursor_bytes(code, mod == 1 ? 1 : mod == 2 || (mod == 0 && base == 5) ? 4 : 0);
    cursor_bytes(code,
                 map == 3 || (map == 1 && is_among("\x70\x71\x72\x73\xc2\xc4\xc5\xc6", opcode)));
}

/*
 * New x86 instructions all lie in the opcode maps behind EVEX, VEX or 0F, where the length follows
 * from the encoding alone. 0 for any other instruction.
 */
static size_t x86_extension_size(struct cursor code, bool *is_vector)
{
    const uint8_t *start = code.at;
    unsigned byte, map = 1, prefixes = 0;
    do
        byte = cursor_uint(&code, 1);
    while (++prefixes < 15 &&
           (is_among("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3", byte) || byte >> 4 == 4));
    *is_vector = byte == 0x62 || byte == 0xc4 || byte == 0xc5;
    if (byte == 0x62)
        map = cursor_uint(&code, 3) & 7;
    else if (byte == 0xc4)
        map = cursor_uint(&code, 2) & 31;
    else if (byte == 0xc5)
        cursor_uint(&code, 1);
    else if (byte != 0x0f)
        return 0;
    unsigned opcode = cursor_uint(&code, 1);
    if (byte == 0x0f && (opcode == 0x38 || opcode == 0x3a)) {
        map = opcode == 0x38 ? 2 : 3;
        opcode = cursor_uint(&code, 1);
    }
    if (map != 1 || opcode != 0x77) /* vzeroupper */
        skip_x86_operands(&code, map, opcode);
    return code.failed ? 0 : (size_t)(code.at - start);
}

static uint64_t direct_target(const cs_insn *decoded, bool is_x86)
{
    const cs_detail *detail = decoded->detail;
    if (!memchr(detail->groups, CS_GRP_JUMP, detail->groups_count) &&
        !memchr(detail->groups, CS_GRP_CALL, detail->groups_count) &&
        !memchr(detail->groups, CS_GRP_BRANCH_RELATIVE, detail->groups_count))
        return 0;
    if (is_x86)
        return detail->x86.op_count && detail->x86.operands->type == X86_OP_IMM
                   ? detail->x86.operands->imm
                   : 0;
    const cs_arm64 *arm = &detail->arm64;
    const cs_arm64_op *last = arm->op_count ? &arm->operands[arm->op_count - 1] : nullptr;
    return last && last->type == ARM64_OP_IMM ? last->imm : 0;
}

static char *as_bytes(const uint8_t *bytes, size_t size)
{
    char *text = text_copy(".byte");
    for (size_t i = 0; i < size; i++)
        text_append(&text, i ? "," : "   ", "0x%02x", bytes[i]);
    return text;
}

struct decoder {
    void *library; /* never closed, so that it is loaded once */
    csh capstone;
    cs_insn *decoded;
    typeof(cs_disasm_iter) *next;
    bool is_x86;
};

/*
 * Relocating Capstone's tables takes most of a small report's time, so it is loaded on first use.
 */
static bool decoder_init(struct decoder *decoder, bool is_x86, struct warnings *warnings)
{
    AUTO_FREE char *name = text_format("libcapstone.so.%d", CS_API_MAJOR);
    void *library = dlopen(name, RTLD_LAZY);
    *decoder = (struct decoder){library, .is_x86 = is_x86};
    if (!library ||
        LOADED(library, cs_open)(is_x86 ? CS_ARCH_X86 : CS_ARCH_ARM64,
                                 is_x86 ? CS_MODE_64 : CS_MODE_ARM, &decoder->capstone)) {
        warnings_add(warnings, "cannot use %s, so instructions are left out; install Capstone",
                     name);
        return false;
    }
    LOADED(library, cs_option)(decoder->capstone, CS_OPT_DETAIL, CS_OPT_ON);
    if (is_x86)
        LOADED(library, cs_option)(decoder->capstone, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
    decoder->decoded = memory_checked(LOADED(library, cs_malloc)(decoder->capstone));
    decoder->next = LOADED(library, cs_disasm_iter);
    return true;
}

static void decoder_deinit(struct decoder *decoder)
{
    LOADED(decoder->library, cs_free)(decoder->decoded, 1);
    LOADED(decoder->library, cs_close)(&decoder->capstone);
}

static struct instruction decode(const struct decoder *decoder, struct cursor code,
                                 uint64_t address, struct string_pool *texts)
{
    struct instruction instruction = {address};
    cs_insn *decoded = decoder->decoded;
    bool is_vector = false;
    size_t own_size =
        decoder->is_x86 ? x86_extension_size(code, &is_vector) : MIN(4, cursor_left(&code));
    const uint8_t *at = code.at;
    size_t left = cursor_left(&code);
    /* Capstone 4 also takes some AVX-512 instructions for others of another length. */
    bool is_known = decoder->next(decoder->capstone, &at, &left, &address, decoded) &&
                    (!is_vector || decoded->size == own_size);
    instruction.size = is_known ? decoded->size : MAX(own_size, 1);
    instruction.target = is_known ? direct_target(decoded, decoder->is_x86) : 0;
    AUTO_FREE char *text = !is_known ? as_bytes(code.at, instruction.size)
                           : *decoded->op_str
                               ? text_format("%-7s %s", decoded->mnemonic, decoded->op_str)
                               : text_copy(decoded->mnemonic);
    instruction.text = string_pool_text(texts, string_pool_add(texts, text));
    return instruction;
}

struct disassembly disassemble(uint32_t machine, struct cursor code, uint64_t address,
                               struct warnings *warnings)
{
    struct disassembly disassembly = {};
    struct decoder decoder;
    if (!cursor_left(&code) || (machine != EM_X86_64 && machine != EM_AARCH64) ||
        !decoder_init(&decoder, machine == EM_X86_64, warnings))
        return disassembly;
    while (cursor_left(&code)) {
        struct instruction next = decode(&decoder, code, address, &disassembly.texts);
        ARRAY_PUSH(&disassembly.instructions, next);
        cursor_bytes(&code, next.size);
        address += next.size;
    }
    decoder_deinit(&decoder);
    return disassembly;
}

void disassembly_deinit(struct disassembly *disassembly)
{
    free(disassembly->instructions.items);
    string_pool_deinit(&disassembly->texts);
}
