-- Faults of the trace itself, which weaken all other advice.

---@param run Run
---@param count number?
---@return number
local function percent_of_samples(run, count)
    return run.header.samples > 0 and 100 * (count or 0) / run.header.samples or 0
end

---@param run Run
---@return Advice?
function rule_few_samples(run)
    local samples = run.header.samples
    if samples >= 100 or #(run.header.events or {}) == 0 then return end
    return {
        index = 30 - samples / 5,
        description = "The trace has too few samples to say much.",
        evidence = ("It has %d; a share is good to 3 points with 1,000."):format(samples),
        improvement = "Run a larger job, merge several runs, or sample faster.",
        measurement = run.command("-F 9973"),
    }
end

---@param run Run
---@return Advice?
function rule_lost_samples(run)
    local lost = run.header.lost or 0
    local percent = 100 * lost / math.max(lost + run.header.samples, 1)
    if percent < 2 then return end
    return {
        index = 20 + percent,
        description = ("The recorder fell behind and lost %.0f%% of the samples."):format(percent),
        evidence = ("%d were lost, and not evenly: busy phases look smaller."):format(lost),
        improvement = "Sample more slowly, raise `ulimit -l`, or record as root.",
        measurement = run.command("-F 199"),
    }
end

---@param run Run
---@return Advice?
function rule_truncated_stacks(run)
    local percent = percent_of_samples(run, run.header.truncated)
    if percent < 10 then return end
    local cause, most = "", 0
    for reason, count in pairs(run.header.truncated_by_reason) do
        if count > most then cause, most = reason, count end
    end
    return {
        index = 10 + 0.3 * percent,
        description = ("%.0f%% of the stacks are cut short, so callers' costs are too low."):format(
            percent),
        evidence = ("The commonest cause, in %d samples: %s."):format(most, cause),
        improvement = "Build with -fno-omit-frame-pointer, which carries a stack past the snapshot "
            .. "and through code without unwind tables. `calrec --check` gives the snapshot size.",
        measurement = run.command(),
    }
end

---@param run Run
---@return Advice?
function rule_unnamed_code(run)
    local percent = percent_of_samples(run, run.header.unnamed)
    if percent < 25 then return end
    local cost = run.within({ "%+0x%x+$", "^%[.*%]$" })
    return {
        index = 5 + 0.15 * percent,
        description = ("%.0f%% of the samples are in code without names."):format(percent),
        evidence = cost.percent > 0 and cost.evidence .. "." or nil,
        improvement = "Install the debug files, or point --module-search-path or DEBUGINFOD_URLS "
            .. "at them: this trace then gets the names. A JIT needs a perf map, as from "
            .. "node --perf-basic-prof.",
        measurement = run.command(),
    }
end

---@param run Run
---@return Advice?
function rule_unsampled_time(run)
    local header = run.header
    local short, in_kernel = header.uncovered_seconds or 0, header.unsampled_system_seconds or 0
    local missed, cpu = short + in_kernel, header.cpu_seconds or 0
    if run.cpu_samples == 0 or cpu < 0.2 or missed < 0.25 * cpu or (header.lost or 0) > 0 then
        return
    end
    return {
        index = 10 + 20 * missed / cpu,
        description = ("No sample covers %.0f%% of the CPU time."):format(100 * missed / cpu),
        evidence = ("%.2f s of %.2f s: %.2f s in the kernel, and %.2f s in very short threads.")
            :format(missed, cpu, in_kernel, short),
        improvement = "Record as root, or with CAP_PERFMON.",
        measurement = "sudo " .. run.command(),
    }
end
