-- How threads get in each other's way.

local LOCKS = { "pthread_mutex_lock", "pthread_mutex_unlock", "pthread_rwlock_" }
local SLOW_PATHS = { "lll_lock_wait", "lll_lock_wake", "^do_futex$" }
local SPINNERS = {
    "^_*pthread_spin_lock$", "^_*sched_yield$", "[Ss]pin_?[Ll]ock", "[Ss]pin_?[Ww]ait",
    "busy_?wait", "^gomp_.*barrier_wait", "__kmp_wait", "^s_lock$", "^runtime%.procyield$",
}

---@param run Run
---@return table<string, number>
local function seconds_by_state(run)
    local seconds = { running = 0, ready = 0, blocked = 0 }
    for _, row in ipairs(run.rows("cstack", "threads")) do
        for state, sum in pairs(seconds) do seconds[state] = sum + row[state .. "_seconds"] end
    end
    return seconds
end

---@param run Run
---@return Advice?
function rule_deadlock(run)
    local waits = {}
    for _, row in ipairs(run.rows("cstack", "deadlocks")) do
        if row.cycle == 1 then
            table.insert(waits, ("thread %s waits for %s %s, held by %s"):format(row.tid, row.kind,
                row.name, row.holder_tid))
        end
    end
    if #waits == 0 then return end
    return {
        index = 100,
        class = "system",
        description = "Threads wait for each other in a cycle: a deadlock.",
        evidence = table.concat(waits, "; ") .. ".",
        improvement = "Take these locks in one order everywhere. `calrep cstack` shows where each "
            .. "thread waits.",
        measurement = run.command("-m cstack"),
    }
end

local SHARE_LESS = "Hold the lock for less: do slow work and I/O outside it. Or give each thread, "
    .. "or each shard of the data, a lock of its own."

---Idle workers wait too, so a wait is weighed against the time that threads want to work.
---@param run Run
---@return Advice?
local function contention_in_waits(run)
    local waited, worst = 0, nil
    for _, row in ipairs(run.rows("cstack", "primitives")) do
        if row.kind == "mutex" or row.kind == "rwlock" then
            waited, worst = waited + row.wait_seconds, worst or row
        end
    end
    local running = seconds_by_state(run).running
    if not worst or waited < 0.05 or waited < 0.2 * running then return end
    return {
        index = 30 + 70 * waited / (waited + running),
        description = ("Threads wait for the %s %s."):format(worst.kind, worst.name),
        evidence = ("%d threads waited %.2f s for it, against %.2f s of running%s."):format(
            worst.waiters, worst.wait_seconds, running,
            worst.holder and "; it was held most by " .. worst.holder or ""),
    }
end

---@param run Run
---@return Advice?
local function contention_in_cpu_time(run)
    local is_contended = run.under(SLOW_PATHS).percent >= 3
        or (run.header.voluntary_switches or 0) > 2000 * (run.header.cpu_seconds or 1)
    if not is_contended then return end
    return run.advise_on_share(run.under(LOCKS), {
        threshold = 10, base = 10, weight = 0.8,
        description = "Contended locks take %.0f%% of the CPU time.",
    })
end

---@param run Run
---@return Advice?
function rule_lock_contention(run)
    local advice = contention_in_waits(run) or contention_in_cpu_time(run)
    if not advice then return end
    advice.class, advice.improvement = "system", SHARE_LESS
    advice.measurement = run.command("-m cstack")
    advice.explanation = "While one thread holds a lock, more threads or CPUs cannot help."
    return advice
end

---@param run Run
---@return Advice?
function rule_spinning(run)
    local cost = run.under(function(row)
        return row.module ~= "[kernel]" and run.matches(row["function"], SPINNERS)
    end)
    return run.advise_on_share(cost, {
        threshold = 10, base = 15, weight = 0.85, class = "cpu",
        description = "Threads spin while they wait, for %.0f%% of the CPU time.",
        improvement = "Block instead, on a mutex or a condition variable, or spin only briefly "
            .. "first. Run no more spinning threads than there are CPUs.",
        measurement = run.command("-m cstack"),
        explanation = "A spinning thread takes the CPU from the one that it waits for.",
    })
end

---Workers are the threads of one process that share a name, but for its main thread.
---@param run Run
---@return Row[]
local function busiest_pool(run)
    local pools, busiest = {}, { percent = 0 }
    for _, row in ipairs(run.cpu_rows("threads")) do
        if row.tid ~= row.pid then
            local name = row.pid .. row.thread:gsub("%d+", "")
            pools[name] = pools[name] or { percent = 0 }
            local pool = pools[name]
            table.insert(pool, row)
            pool.percent = pool.percent + row.percent
            if #pool > 1 and pool.percent > busiest.percent then busiest = pool end
        end
    end
    return busiest
end

---@param run Run
---@return Advice?
function rule_thread_imbalance(run)
    local pool = busiest_pool(run)
    if #pool < 2 or pool.percent < 50 then return end
    local share = 100 * pool[1].percent / pool.percent
    local fair = 100 / math.min(#pool, math.tointeger(tonumber(run.header.cpu_count)) or #pool)
    if not run.surely_over(share, math.max(1.5 * fair, 20)) then return end
    return {
        index = 20 + 0.9 * pool.percent * (1 - fair / share),
        class = "cpu",
        description = ("One of %d threads named %s does most of their work."):format(#pool,
            pool[1].thread),
        evidence = ("Thread %d has %.0f%% of their CPU time, and the next has %.0f%%."):format(
            pool[1].tid, share, 100 * pool[2].percent / pool.percent),
        improvement = "Cut the work into more pieces than threads, and let each thread take the "
            .. "next one when it is free. `calrep fprof --thread all` shows what each does.",
        measurement = run.command("-m cstack"),
        explanation = "A parallel phase lasts as long as its slowest thread.",
    }
end

---@param run Run
---@return Advice?
function rule_cpu_starvation(run)
    local seconds = seconds_by_state(run)
    if seconds.ready < 0.1 or seconds.ready < 0.5 * seconds.running then return end
    local percent = 100 * seconds.ready / (seconds.ready + seconds.running)
    return {
        index = 0.8 * percent,
        class = "system",
        description = "Threads are ready to run, but get no CPU.",
        evidence = ("They waited %.2f s for a CPU and ran for %.2f s; the machine has %s."):format(
            seconds.ready, seconds.running, run.header.cpu_count),
        improvement = "Check the CPU affinity and the cgroup's cpu.max, move other load away, or "
            .. "run no more busy threads than there are CPUs.",
        measurement = "calrec -o next.clt -a -d 10",
        explanation = "A whole-system recording shows who has the CPUs instead.",
    }
end

---@param run Run
---@return Advice?
function rule_mostly_waiting(run)
    local real, cpu = run.header.real_seconds or 0, run.header.cpu_seconds
    if not cpu or run.header.scope == "system" or real < 0.5 or cpu > 0.25 * real
        or #run.rows("cstack", "threads") > 0 then
        return
    end
    return {
        index = 20 * (1 - cpu / real),
        class = "general",
        description = "The program is mostly off the CPU, where this trace does not see it.",
        evidence = ("It used %.2f s of CPU time in %.2f s."):format(cpu, real),
        improvement = "Record wall-clock time, to learn what it waits for.",
        measurement = run.command("-m cstack"),
    }
end
