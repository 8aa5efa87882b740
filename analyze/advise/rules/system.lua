-- What the program asks of the kernel and the loader.

local SYSTEM_CALL_ENTRY = {
    "^entry_SYSCALL", "^entry_SYSRET", "^do_syscall_64$", "^x64_sys_call$", "^syscall_e",
    "^syscall_return", "^el0_svc", "^el0t_64_sync", "^invoke_syscall", "^fdget", "^__fget",
    "^vfs_read$", "^vfs_write$", "^ksys_read$", "^ksys_write$", "^rw_verify_area$",
}
local IO_CALLS = {
    "^_*p?read[v64]*$", "^_*p?write[v64]*$", "^__libc_p?read", "^__libc_p?write",
    "^_*send[tomsg]*$", "^_*recv[fromsg]*$", "^_*lseek", "^_*[lf]?stat[atx64]*$",
}
local FAULT_HANDLERS = { "^asm_exc_page_fault$", "^el0_da$", "^el0_ia$" }
local TASK_CHANGES = {
    "^kernel_clone$", "^_do_fork$", "^do_exit$", "^bprm_execve$", "^__do_execve_file",
}

---The share of CPU time that the kernel took, by its own accounting.
---@param header table<string, any>
---@return number
local function system_percent(header)
    local system = header.system_seconds or 0
    return system > 0 and 100 * system / (system + header.user_seconds) or 0
end

---Large transfers spend their time moving data; small ones, getting in and out of the kernel.
---@param run Run
---@return Advice?
function rule_small_system_calls(run)
    local calls = run.under(IO_CALLS)
    local overhead = run.within(IO_CALLS).percent + run.within(SYSTEM_CALL_ENTRY).percent
    local percent = calls.percent
    if run.header.kernel_sampled == false then
        percent = system_percent(run.header)
        percent = percent + (100 - percent) * calls.percent / 100
    end
    if not run.surely_over(calls.percent, 15) or percent < 25 or overhead < 0.3 * calls.percent then
        return
    end
    return {
        index = 0.9 * percent,
        class = "io",
        description = ("Small system calls take about %.0f%% of the CPU time."):format(percent),
        evidence = ("%s. %.0f%% of the samples are only entering and leaving the kernel."):format(
            calls.evidence, overhead),
        improvement = "Read and write through a buffer of some 64 KiB, flush less often, or gather "
            .. "pieces with writev or sendmmsg.",
        measurement = run.command("--system-usage"),
        explanation = "A system call has a fixed cost of 100 ns or more, whatever its size.",
    }
end

---@param run Run
---@return Advice?
function rule_page_fault_storm(run)
    local header = run.header
    local faults, seconds = header.minor_faults or 0, header.cpu_seconds or 0
    local cost = run.under(FAULT_HANDLERS)
    local percent = header.kernel_sampled and run.cpu_samples > 0 and cost.percent
        or system_percent(header)
    -- The faults of many short processes are the price of starting them.
    local starts = 0
    for _, row in ipairs(run.rows("scgprof", "processes")) do starts = starts + row.instances end
    if faults < 20000 or faults < 1000 * starts then return end
    if faults < 50000 * seconds or percent < 20 then return end
    return {
        index = (cost.percent > 0 and 1 or 0.8) * percent,
        class = "memory",
        description = ("Page faults take %s%.0f%% of the CPU time."):format(
            cost.percent > 0 and "" or "up to ", percent),
        evidence = ("%d minor faults in %.2f s of CPU time%s."):format(faults, seconds,
            cost.percent > 0 and ": " .. cost.evidence or ""),
        improvement = "Keep large buffers instead of freeing and allocating them again, or raise "
            .. "M_MMAP_THRESHOLD and M_TRIM_THRESHOLD. For memory that is really new, use "
            .. "MAP_POPULATE or huge pages.",
        measurement = run.command("-m traps"),
        explanation = "The first touch of each 4 KiB page enters the kernel, which clears it. "
            .. "malloc hands large blocks straight back, so their next use faults again.",
    }
end

---@param run Run
---@return Advice?
function rule_paging(run)
    local faults, seconds = run.header.major_faults or 0, run.header.real_seconds or 0
    if faults < 1000 or faults < 200 * seconds then return end
    return {
        index = math.min(80, 20 + faults / seconds / 50),
        class = "io",
        description = "The program often waits for pages to be read from disk.",
        evidence = ("%d major faults in %.1f s."):format(faults, seconds),
        improvement = "If memory or a cgroup's limit is short, raise it or use less. For a mapped "
            .. "file, read ahead with madvise(MADV_WILLNEED), or in order.",
        measurement = run.command("-m cstack,traps"),
    }
end

---@param run Run
---@return Advice?
function rule_dynamic_linking(run)
    local percent = 0
    for _, row in ipairs(run.cpu_rows("modules")) do
        if row.module:find("^ld%-") then percent = percent + row.percent end
    end
    -- The loader's start is the root of its stacks, with its page faults and mappings under it.
    local start = 0
    for _, row in ipairs(run.cpu_rows("top_down")) do
        if row.depth == 0 and run.matches(row.module, { "^ld%-" }) then
            start = start + row.percent
        end
    end
    local cost = {
        percent = math.max(percent, start),
        evidence = ("%.1f%% of the samples are in the loader's own code"):format(percent),
    }
    return run.advise_on_share(cost, {
        threshold = 15, base = 5, weight = 0.95, class = "system",
        description = "Loading shared libraries takes %.0f%% of the sampled time.",
        improvement = "Start the program less often. Link it statically, or with -Wl,--as-needed, "
            .. "and build its libraries with -fvisibility=hidden and -Wl,-Bsymbolic.",
        measurement = run.command("-m traps"),
        explanation = "Each start maps every library and looks up its symbols again. "
            .. "LD_DEBUG=statistics counts them.",
    })
end

---@param run Run
---@return Advice?
function rule_task_churn(run)
    return run.advise_on_share(run.under(TASK_CHANGES), {
        threshold = 15, weight = 0.7, class = "system",
        description = "Starting and ending threads or processes takes %.0f%% of the CPU time.",
        improvement = "Keep a pool of workers, or give each process a batch of work. In a large "
            .. "process, use posix_spawn instead of fork.",
        measurement = run.command("--system-usage"),
    })
end
