#include "record/exact/patch/plan.h"

#include "common/text/text.h"

static const char *const HOOKED_NAMES[HOOK_COUNT] = {
    [HOOK_EXECVE] = "execve",
    [HOOK_EXECVEAT] = "execveat",
    [HOOK_FEXECVE] = "fexecve",
    [HOOK_SIGACTION] = "sigaction",
    [HOOK_LIST_MODULES] = "dl_iterate_phdr",
    [HOOK_MPROTECT] = "mprotect",
    [HOOK_PRCTL] = "prctl",
    [HOOK_PTHREAD_CREATE] = "pthread_create",
};

/* Those of DT_FLAGS. */
static uint64_t dynamic_flags(const struct elf_file *file, const GElf_Phdr *header)
{
    Elf_Data *data =
        elf_getdata_rawchunk(file->elf, (int64_t)header->p_offset, header->p_filesz, ELF_T_DYN);
    GElf_Dyn entry;
    uint64_t flags = 0;
    for (int at = 0; gelf_getdyn(data, at, &entry) && entry.d_tag != DT_NULL; at++)
        flags |= entry.d_tag == DT_FLAGS     ? entry.d_un.d_val
                 : entry.d_tag == DT_TEXTREL ? DF_TEXTREL
                                             : 0;
    return flags;
}

static struct loading loading_of(const struct elf_file *file)
{
    GElf_Phdr header, dynamic = {}, tls = {};
    for (int i = 0; gelf_getphdr(file->elf, i, &header); i++) {
        if (header.p_type == PT_DYNAMIC)
            dynamic = header;
        else if (header.p_type == PT_TLS)
            tls = header;
    }
    uint64_t flags = dynamic_flags(file, &dynamic);
    /* Linkers for Arm do not set the flag. */
    bool is_static = flags & DF_STATIC_TLS || file->header.e_machine == EM_AARCH64;
    return (struct loading){dynamic.p_vaddr, is_static ? tls.p_memsz + tls.p_align : 0,
                            flags & DF_TEXTREL};
}

static bool is_in_ranges(const struct patch_plan *plan, const struct code_section *section)
{
    ARRAY_EACH (range, &plan->ranges)
        if (range->start <= section->start && section->end <= range->end)
            return true;
    return false;
}

static enum obstacle obstacle_of_module(const struct patch_plan *plan, uint32_t max_sites)
{
    const struct survey *survey = &plan->survey;
    if (survey->code_size > SURVEY_MAX_CODE_BYTES || plan->ranges.count > AGENT_MAX_CODE_RANGES ||
        (plan->counting && survey->functions.count > max_sites))
        return OBSTACLE_TOO_LARGE;
    ARRAY_EACH (section, &survey->sections)
        if (!is_in_ranges(plan, section))
            return OBSTACLE_ODD_PROTECTION;
    if (plan->loading.has_text_relocations)
        return OBSTACLE_TEXT_RELOCATIONS;
    if (elf_file_section(survey->file, ".go.buildinfo", nullptr))
        return OBSTACLE_GO;
    return OBSTACLE_NONE;
}

/* 1 + an enum agent_hook, or 0. */
static uint8_t hook_of(const struct function *function, uint32_t hooks)
{
    for (int hook = 0; hooks && function->name && hook < HOOK_COUNT; hook++)
        if (hooks >> hook & 1 && text_equal(function->name, HOOKED_NAMES[hook]))
            return hook + 1;
    return 0;
}

static void plan_entry(struct patch_plan *plan, struct function *function, uint32_t hooks)
{
    uint8_t hook = hook_of(function, hooks);
    if (function->obstacle == OBSTACLE_TABLE_TO_START && plan->counting < COUNTING_CALLS)
        function->obstacle = OBSTACLE_NONE;
    if (!function->has_rules && function->name && text_starts_with(function->name, "Builtins_")) {
        function->obstacle = OBSTACLE_V8;
        function->holds_data = true; /* so that none of its jumps is patched either */
    }
    if (function->obstacle || (!plan->counting && !hook))
        return;
    size_t first = plan->detours.count;
    function->obstacle = patch_detour_entry(plan, function);
    if (hook && !function->obstacle) {
        plan->detours.items[first].hook = hook;
        plan->hooked |= 1u << (hook - 1);
        function->must_stay_patched = true;
    }
}

/* Short functions go first: they need the padding after them, which others would take. */
static void plan_entries(struct patch_plan *plan, uint32_t hooks)
{
    for (int is_short = 1; is_short >= 0; is_short--)
        ARRAY_EACH (function, &plan->survey.functions)
            if ((function->size < plan->survey.cpu->jump_size) == is_short)
                plan_entry(plan, function, hooks);
}

static void plan_tail_calls(struct patch_plan *plan, uint32_t max_sites)
{
    const struct survey *survey = &plan->survey;
    ARRAY_EACH (jump, &survey->jumps) {
        if (!(survey_marks(survey, jump->start) & MARK_PINNED))
            continue;
        const struct function *callee = survey_function(survey, jump->start);
        uint64_t source = survey_jump_source(survey, jump);
        if (!callee || callee->start != jump->start || callee->obstacle ||
            survey_is_loop(survey, source, callee) || plan->site_count >= max_sites ||
            (plan->hooked && callee->must_stay_patched) || !patch_detour_jump(plan, source))
            continue;
        ARRAY_PUSH(&plan->tail_calls, {source, callee - survey->functions.items});
        map_put(&plan->tail_call_at, source, plan->tail_calls.count);
        plan->site_count++;
    }
}

struct patch_plan *patch_plan_create(const struct elf_file *file, struct patch_request request)
{
    const struct patch_cpu *cpu =
        file->header.e_machine == EM_X86_64 ? &patch_cpu_x86_64 : &patch_cpu_aarch64;
    struct patch_plan *plan = NEW(struct patch_plan);
    plan->counting = request.counting;
    plan->loading = loading_of(file);
    survey_init(&plan->survey, file, cpu);
    ARRAY_EACH (segment, &file->segments)
        if ((segment->p_flags & (PF_R | PF_W | PF_X)) == (PF_R | PF_X))
            ARRAY_PUSH(&plan->ranges, {segment->p_vaddr, segment->p_vaddr + segment->p_memsz});
    if (!request.counting && !request.hooks)
        return plan;
    plan->obstacle = obstacle_of_module(plan, request.max_sites);
    if (plan->obstacle) {
        ARRAY_EACH (function, &plan->survey.functions)
            function->obstacle = plan->obstacle;
        return plan;
    }
    survey_read_code(&plan->survey);
    plan->site_count = request.counting ? plan->survey.functions.count : 0;
    plan_entries(plan, request.hooks);
    if (plan->counting == COUNTING_ARCS)
        plan_tail_calls(plan, request.max_sites);
    free(TAKE(plan->survey.marks));
    ARRAY_FREE(&plan->survey.jumps);
    if (plan->detours.count)
        patch_lay_out_stubs(plan);
    return plan;
}

void patch_plan_destroy(struct patch_plan *plan)
{
    if (!plan)
        return;
    survey_deinit(&plan->survey);
    free(plan->ranges.items);
    free(plan->detours.items);
    free(plan->tail_calls.items);
    map_deinit(&plan->tail_call_at);
    map_deinit(&plan->copy_at);
    free(plan->count_offsets.items);
    free(plan->pieces.items);
    free(plan->moved.items);
    free(plan);
}
