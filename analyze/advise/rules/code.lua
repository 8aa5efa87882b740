-- What the program's own code spends CPU time on. An index is the share at stake, times a weight
-- for how likely the advice is to win it back.

local ALLOCATORS = {
    "^malloc$", "^calloc$", "^realloc$", "^c?free$", "^aligned_alloc$", "^posix_memalign$",
    "^__libc_malloc$", "^__libc_calloc$", "^__libc_realloc$", "^__libc_free$",
    "^operator new", "^operator delete", "^__rust_%a*alloc", "^[jt][ec]_%a*alloc$", "^mi_malloc",
    "^runtime%.mallocgc$",
}
local COPIERS = {
    "^_*mem[cp]+y", "^_*memmove", "^_*memset", "^_*bzero", "^_*st[rp]n?cpy", "^runtime%.memmove$",
}
local SCANNERS = {
    "^_*strn?len", "^_*strn?cmp", "^_*strn?casecmp", "^_*strr?chr", "^_*strstr", "^_*strc?spn",
    "^_*strn?cat", "^_*memr?chr", "^_*memcmp", "^_*rawmemchr", "^_*wcslen",
}
local THROWERS = {
    "^__cxa_throw$", "^__cxa_rethrow$", "^_Unwind_RaiseException$", "^_Unwind_Resume",
}

---glibc picks its string routines at load time, and without its debug file they have no names.
---They are its only nameless code that a program calls directly and that calls nothing.
---@param run Run
---@param row Row
---@return boolean
local function is_nameless_string_routine(run, row)
    local caller = run.callers(row)[1]
    return row["function"]:find("^libc%.so%.6%+0x") ~= nil and row.inclusive_percent ~= nil
        and row.percent > 0.8 * row.inclusive_percent
        and caller ~= nil and caller.module ~= nil and caller.module ~= row.module
end

---@param run Run
---@return Advice?
function rule_dominant_function(run)
    local top = run.functions()[1]
    if not top or run.is_system(top) or not run.surely_over(top.percent, 40) then return end
    local is_jit = top.module == "[jit]"
    return {
        index = 0.3 * top.percent,
        class = "cpu",
        description = ("One function, %s, takes most of the CPU time."):format(run.name(top)),
        evidence = ("%.1f%% of the samples are in its own code, in %s."):format(top.percent,
            top.module),
        improvement = "Call it less often, or give it a better algorithm, before tuning its "
            .. "instructions."
            .. (is_jit and "" or " `calrep fprof --report-details all` shows its hottest lines."),
        measurement = run.command(not is_jit and "-m cgprof" or nil),
        explanation = "Nothing else in the program can gain as much. Exact call counts tell one "
            .. "slow call from many quick ones.",
    }
end

---@param run Run
---@return Advice?
function rule_allocator_churn(run)
    return run.advise_on_share(run.under(ALLOCATORS), {
        threshold = 15, base = 10, weight = 0.9, class = "memory",
        description = "Allocating and freeing memory takes %.0f%% of the CPU time.",
        improvement = "Reuse buffers across iterations, reserve containers' capacity, and keep "
            .. "short-lived objects on the stack or in an arena. Failing that, try jemalloc or "
            .. "mimalloc.",
        measurement = run.command("-m cgprof"),
        explanation = "An allocation costs tens of nanoseconds, and scatters data over the caches.",
    })
end

---@param run Run
---@return Advice?
function rule_copying(run)
    return run.advise_on_share(run.within(COPIERS), {
        threshold = 20, weight = 0.8, class = "memory",
        description = "Copying and clearing memory takes %.0f%% of the CPU time.",
        improvement = "Pass pointers, views or moves instead of copies. Do not shift an array to "
            .. "drop its first item, and do not clear what is overwritten next.",
        measurement = run.command("-m cgprof"),
        explanation = "These routines run at the speed of memory, so only fewer bytes help.",
    })
end

---@param run Run
---@return Advice?
function rule_string_scanning(run)
    return run.advise_on_share(run.within(SCANNERS), {
        threshold = 15, weight = 0.9, class = "cpu",
        description = "Scanning and comparing strings takes %.0f%% of the CPU time.",
        improvement = "Keep lengths instead of measuring again, append at a remembered end instead "
            .. "of with strcat, and look names up in a hash table instead of comparing each.",
        measurement = run.command("-m cgprof"),
        explanation = "A scan inside a loop over the same string makes the loop quadratic.",
    })
end

---@param run Run
---@return Advice?
function rule_nameless_string_routines(run)
    local cost = run.within(function(row) return is_nameless_string_routine(run, row) end)
    return run.advise_on_share(cost, {
        threshold = 20, weight = 0.7, class = "memory",
        description = "What look like memcpy, strlen or their kin take %.0f%% of the CPU time.",
        improvement = "Copy and scan fewer bytes in those callers. The C library's debug file "
            .. "(libc6-dbg) names the routines.",
        measurement = run.command("-m cgprof"),
    })
end

---@param run Run
---@return Advice?
function rule_exceptions(run)
    return run.advise_on_share(run.under(THROWERS), {
        threshold = 5, base = 15, weight = 0.85, class = "cpu",
        description = "Throwing exceptions takes %.0f%% of the CPU time.",
        improvement = "Return a status, std::optional or std::expected for failures that are "
            .. "routine, and keep exceptions for those that are rare.",
        measurement = run.command("-m cgprof"),
        explanation = "A throw reads unwind tables for each frame, twice: microseconds each time.",
    })
end

---@param run Run
---@return Advice?
function rule_unoptimized_build(run)
    local percent, first = 0, nil
    for _, row in ipairs(run.cpu_samples > 0 and run.rows("fprof", "optimization") or {}) do
        if row.optimized == false then percent, first = percent + row.percent, first or row end
    end
    if not first or not run.surely_over(percent, 15) then return end
    return {
        index = 60 + 0.4 * percent,
        class = "general",
        description = ("%s was built without optimization."):format(first.module),
        evidence = ("At least %.0f%% of the samples are in such code, as in %s (%s)."):format(
            percent, run.name(first), first.evidence),
        improvement = "Build with -O2 -g (CMake: RelWithDebInfo; Cargo: --release) before reading "
            .. "anything else into this profile.",
        measurement = run.command(),
        explanation = "Unoptimized code is often several times slower, and in other places.",
    }
end
