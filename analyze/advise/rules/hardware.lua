-- What the hardware counters say. These rules are silent on a trace without them.

---Where a measurement's samples fall, as the end of a sentence.
---@param run Run
---@param report string
---@return string
local function hottest(run, report)
    local top = run.rows(report, "functions", "percent", 5)[1]
    return top and ("; %.0f%% of the sampled misses are in %s."):format(top.percent, run.name(top))
        or "."
end

---@param run Run
---@return Advice?
function rule_cache_misses(run)
    local stalled, misses = run.metric("data_access"), run.metric("l3_mpki")
    local near = run.metric("l1d_mpki")
    local index, evidence
    if stalled and stalled >= 30 then
        index, evidence = stalled, ("%.0f%% of cycles are lost to data access"):format(stalled)
    elseif misses and misses >= 5 then
        index = math.min(75, 25 + 2 * misses)
        evidence = ("%.1f last-level cache misses in 1,000 instructions"):format(misses)
    elseif not stalled and near and near >= 60 then
        index = math.min(50, near / 3)
        evidence = ("%.0f L1 data cache misses in 1,000 instructions"):format(near)
    else
        return
    end
    return {
        index = index,
        class = "memory",
        description = "The CPU spends much of its time waiting for data.",
        evidence = evidence .. hottest(run, "dcache"),
        improvement = "Walk memory in order, keep what is used together side by side, prefer "
            .. "arrays to linked nodes, and work in blocks that fit the cache.",
        measurement = run.command("-m dcache"),
        explanation = "A load from memory takes as long as several hundred instructions.",
    }
end

---@param run Run
---@return Advice?
function rule_tlb_misses(run)
    local misses = run.metric("dtlb_l2_mpki") or run.metric("dtlb_mpki")
    if not misses or misses < 2 then return end
    return {
        index = math.min(80, 20 + 3 * misses),
        class = "memory",
        description = "Data is spread over more pages than the TLB holds.",
        evidence = ("%.1f data TLB misses in 1,000 instructions"):format(misses)
            .. hottest(run, "dtlb"),
        improvement = "Put large tables in huge pages, with madvise(MADV_HUGEPAGE) or "
            .. "GLIBC_TUNABLES=glibc.malloc.hugetlb=1.",
        measurement = run.command("-m dtlb"),
        explanation = "Each miss walks the page tables, in a virtual machine two sets of them.",
    }
end

---@param run Run
---@return Advice?
function rule_branch_misses(run)
    local flushed, misses = run.metric("flush"), run.metric("branch_mpki")
    if (flushed or 0) < 20 and (misses or 0) < 10 then return end
    local evidence = misses and ("%.1f mispredictions in 1,000 instructions"):format(misses)
        or ("%.0f%% of cycles are lost to pipeline flushes"):format(flushed)
    return {
        index = flushed or math.min(60, 1.5 * misses),
        class = "cpu",
        description = "The CPU often guesses a branch wrong.",
        evidence = evidence .. hottest(run, "branch"),
        improvement = "Sort or group the data that the branch depends on, replace it with "
            .. "arithmetic or a table, or build with profile feedback (-fprofile-use).",
        measurement = run.command("-m branch"),
        explanation = "Each wrong guess throws away 15 to 20 cycles of work.",
    }
end

---@param run Run
---@return Advice?
function rule_instruction_supply(run)
    local lost = run.metric("front_end")
    if not lost or lost < 35 then return end
    return {
        index = 0.6 * lost,
        class = "cpu",
        description = "The CPU often waits for instructions: the hot code is large or scattered.",
        evidence = ("%.0f%% of cycles are lost to the front end"):format(lost)
            .. hottest(run, "icache"),
        improvement = "Build with profile feedback and link-time optimization, or lay the code out "
            .. "with BOLT.",
        measurement = run.command("-m icache,itlb"),
    }
end
