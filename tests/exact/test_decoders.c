/* Capstone judges the planner's decoders, and damaged files do not trip the planner. */
#include "record/exact/patch/plan.h"
#include "tests/support/support.h"

#include <capstone/capstone.h>
#include <inttypes.h>

static bool in_group(csh handle, const cs_insn *judged, unsigned group)
{
    return cs_insn_group(handle, judged, group);
}

static void compare_x86_64(csh handle, const cs_insn *judged, const struct instruction *ours)
{
    const cs_x86 *detail = &judged->detail->x86;
    bool is_direct = in_group(handle, judged, X86_GRP_BRANCH_RELATIVE) ||
                     (judged->id == X86_INS_CALL && detail->operands[0].type == X86_OP_IMM);
    uint64_t target = is_direct ? (uint64_t)detail->operands[0].imm : 0;
    for (int i = 0; i < detail->op_count; i++)
        if (detail->operands[i].type == X86_OP_MEM && detail->operands[i].mem.base == X86_REG_RIP)
            target = judged->address + judged->size + detail->operands[i].mem.disp;
    bool is_call = in_group(handle, judged, CS_GRP_CALL);
    bool stops = judged->id == X86_INS_JMP || in_group(handle, judged, CS_GRP_RET);
    if (target != (ours->reference == REFERENCE_CONSTANT ? 0 : ours->target) ||
        is_call != instruction_is_call(ours) || (stops && !instruction_stops(ours)))
        cr_assert_fail("%" PRIx64 ": %s %s", ours->address, judged->mnemonic, judged->op_str);
}

static void compare_aarch64([[maybe_unused]] csh handle, const cs_insn *judged,
                            const struct instruction *ours)
{
    const cs_arm64 *detail = &judged->detail->arm64;
    const cs_arm64_op *last = &detail->operands[MAX(detail->op_count, 1) - 1];
    unsigned id = judged->id;
    bool jumps = id == ARM64_INS_B || id == ARM64_INS_CBZ || id == ARM64_INS_CBNZ ||
                 id == ARM64_INS_TBZ || id == ARM64_INS_TBNZ;
    bool has_target = jumps || id == ARM64_INS_BL || id == ARM64_INS_ADR || id == ARM64_INS_ADRP ||
                      (id == ARM64_INS_LDR && detail->operands[1].type == ARM64_OP_IMM);
    if (ours->target != (has_target ? (uint64_t)last->imm : 0) ||
        jumps != instruction_is_jump(ours) ||
        (id == ARM64_INS_BL || id == ARM64_INS_BLR) != instruction_is_call(ours) ||
        (id == ARM64_INS_BR) != (ours->flow == FLOW_INDIRECT_JUMP))
        cr_assert_fail("%" PRIx64 ": %s %s", ours->address, judged->mnemonic, judged->op_str);
}

/* Capstone 4 lacks some newer instructions, of which only the size goes unchecked. */
static size_t compare_function(csh handle, cs_insn *judged, const struct survey *survey,
                               const struct function *function)
{
    size_t compared = 0;
    struct instruction ours;
    for (uint64_t address = function->start; function_covers(function, address);
         address += ours.size) {
        if (!survey_decode(survey, address, &ours))
            cr_assert_fail("%" PRIx64 " cannot be decoded", address);
        const uint8_t *bytes = ours.bytes;
        size_t left = ours.size;
        if (!cs_disasm_iter(handle, &bytes, &left, &(uint64_t){address}, judged))
            continue;
        if (left)
            cr_assert_fail("%" PRIx64 ": %s is shorter", address, judged->mnemonic);
        (survey->cpu == &patch_cpu_x86_64 ? compare_x86_64 : compare_aarch64)(handle, judged,
                                                                              &ours);
        compared++;
    }
    return compared;
}

static void compare_c_library(const char *triplet, const struct patch_cpu *cpu, cs_arch arch,
                              cs_mode mode)
{
    struct outcome found = run("realpath -ze /usr/{lib/%s,%s/lib}/libc.so.6", triplet, triplet);
    if (!*found.out)
        cr_skip_test("there is no C library for %s", triplet);
    struct elf_file *file;
    struct survey survey;
    csh handle;
    assert_no_error(elf_file_open(found.out, &file));
    survey_init(&survey, file, cpu);
    cr_assert_eq(cs_open(arch, mode, &handle), CS_ERR_OK);
    cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
    cs_insn *judged = cs_malloc(handle);
    size_t compared = 0;
    ARRAY_EACH (function, &survey.functions)
        if (function->start % 2 == 0) /* the rules of the signal trampoline start a byte early */
            compared += compare_function(handle, judged, &survey, function);
    cr_assert_gt(compared, 100000);
    cs_free(judged, 1);
    cs_close(&handle);
    survey_deinit(&survey);
    elf_file_close(file);
}

Test(exact_decoders, x86_64_agrees_with_capstone)
{
    compare_c_library("x86_64-linux-gnu", &patch_cpu_x86_64, CS_ARCH_X86, CS_MODE_64);
}

Test(exact_decoders, aarch64_agrees_with_capstone)
{
    compare_c_library("aarch64-linux-gnu", &patch_cpu_aarch64, CS_ARCH_ARM64, CS_MODE_ARM);
}

/* Whatever the bytes, patches stay inside the code and never overlap. */
static void check_plan(const struct elf_file *file, enum counting counting)
{
    struct patch_plan *plan =
        patch_plan_create(file, (struct patch_request){counting, 0, MAX_SITES});
    struct patch_image image = {};
    AUTO(map_deinit) struct map patched = {};
    if (plan->patch_count)
        patch_plan_assemble(
            plan, &(struct placement){.stubs = MIB, .links = &(struct stub_links){.shard_bits = 1}},
            &image);
    cr_assert(image.stubs.count == plan->stubs_size && image.patches.count == plan->patch_count);
    ARRAY_EACH (patch, &image.patches)
        for (uint64_t address = patch->address; address < patch->address + patch->size; address++) {
            if (!survey_holds(&plan->survey, address) || map_get(&patched, address))
                cr_assert_fail("a bad patch at %" PRIx64, address);
            map_put(&patched, address, 1);
        }
    free(image.stubs.items);
    free(image.patches.items);
    patch_plan_destroy(plan);
}

Test(exact_decoders, damaged_files_get_sound_plans)
{
    build_once(
        "awkward",
        "gcc -O2 -o awkward \"$SRC\"/tests/programs/exact/awkward.{c,S} -Wl,-z,noseparate-code");
    struct elf_file *whole, *damaged;
    assert_no_error(elf_file_open(scratch_path("awkward"), &whole));
    size_t size;
    const char *bytes = elf_rawfile(whole->elf, &size);
    uint64_t seed = 8;
    for (int round = 0; round < 1500; round++) {
        uint8_t *image = memcpy(NEW_N(uint8_t, size), bytes, size);
        for (int i = 0; i < round % 200; i++)
            image[next_random(&seed) % size] = next_random(&seed);
        error_free(elf_file_from_image(image, size, &damaged));
        if (damaged)
            check_plan(damaged, COUNTING_FIRST_CALLS + round % 3);
        elf_file_close(damaged);
    }
    elf_file_close(whole);
}
