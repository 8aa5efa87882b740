-- Makes the object that each rule is given. docs/advisor.md describes it.

---@alias Row table<string, any>

---@class Advice
---@field index number
---@field class string?
---@field description string
---@field evidence string?
---@field improvement string?
---@field measurement string?
---@field explanation string?

---@class Cost
---@field percent number of the CPU samples
---@field evidence string the costliest functions, and who calls them

---@class ShareAdvice: Advice
---@field threshold number
---@field base number?
---@field weight number

---@alias Rows fun(report: string, key: string, column: string?, minimum: number?): Row[]

---@type table<string, any>, Rows, fun(word: string): string
local header, rows, shell_word = ...

---@class Run
local run = { header = header, rows = rows }

local NOTABLE_PERCENT = 0.1
local LONGEST_NAME = 50
local SYSTEM_MODULES = {
    "^%[kernel", "^%[vdso", "^libc[.-]", "^libm[.-]", "^libpthread", "^ld%-", "^libstdc%+%+",
    "^libc%+%+", "^libgcc_s", "^libunwind",
}
local METRIC_REPORTS = { "scgprof", "dcache", "dtlb", "itlb", "icache", "branch", "ecount" }
local LIBRARY_CODE = { "^std::", "^%S+ std::", "^__gnu_cxx::", "^<?alloc::", "^<?core::", "@plt$" }

---@param text string?
---@param patterns string[]
---@return boolean
function run.matches(text, patterns)
    for _, pattern in ipairs(patterns) do
        if text and text:find(pattern) then return true end
    end
    return false
end

---Whether a row's function is the system's or a standard library's, which users do not change.
---@param row Row
---@return boolean
function run.is_system(row)
    return run.matches(row.module, SYSTEM_MODULES) or run.matches(row["function"], LIBRARY_CODE)
end

---A row's function, without its parameters and short enough for a sentence.
---@param row Row
---@return string
function run.name(row)
    local name = row["function"]:gsub("(.)%b()[ %a&]*$", "%1")
    if #name > LONGEST_NAME then name = name:gsub("%b<>", "<>") end
    return name
end

local cpu_event ---@type Row?
run.cpu_samples = 0
for _, event in ipairs(header.events or {}) do
    if run.matches(event.event:lower(), { "^cpu%-clock", "^task%-clock", "cycles" })
        and event.measurement ~= "cstack" and event.kept_samples > run.cpu_samples then
        cpu_event, run.cpu_samples = event, event.kept_samples
    end
end

local cache = {} ---@type table<string, Row[]>

---A table of scgprof, for the event that stands for CPU time; empty where there is none.
---@param key string
---@param column string?
---@return Row[]
function run.cpu_rows(key, column)
    if not cache[key] then
        cache[key] = {}
        for _, row in ipairs(cpu_event and rows("scgprof", key, column, NOTABLE_PERCENT) or {}) do
            if not row.event or row.event == cpu_event.event then table.insert(cache[key], row) end
        end
    end
    return table.move(cache[key], 1, #cache[key], 1, {})
end

---Those with a notable inclusive cost, by falling self cost.
---@return Row[]
function run.functions()
    return run.cpu_rows("functions", "inclusive_percent")
end

---@param row Row
---@return string
local function key_of(row)
    return (row.module or "") .. "\0" .. row["function"]
end

local callers ---@type table<string, Row[]>?

---Rows of the call graph, costliest first. Their percent is that of the call.
---@param row Row
---@return Row[]
function run.callers(row)
    if not callers then
        callers = {}
        local above = {}
        for _, line in ipairs(run.cpu_rows("call_graph")) do
            if line.role == "caller" then
                table.insert(above, 1, line)
            elseif line.role == "function" then
                callers[key_of(line)], above = above, {}
            end
        end
    end
    return callers[key_of(row)] or {}
end

---Follows the costliest caller up to the first that is the user's own.
---@param row Row
---@return string
local function blame(row)
    local caller = row
    for _ = 1, 20 do
        caller = run.callers(caller)[1]
        if not caller or not caller.module then return "" end
        if not run.is_system(caller) then return ", chiefly for " .. run.name(caller) end
    end
    return ""
end

---@param selector string[]|fun(row: Row): boolean?
---@return fun(row: Row): boolean?
local function chooser(selector)
    if type(selector) == "function" then return selector end
    return function(row) return run.matches(row["function"], selector) end
end

---@param chosen { row: Row, percent: number }[]
---@return Cost
local function cost_of(chosen)
    table.sort(chosen, function(a, b) return a.percent > b.percent end)
    local percent, named = 0, {}
    for rank, item in ipairs(chosen) do
        percent = percent + item.percent
        if rank == 1 or (rank <= 3 and item.percent >= 1) then
            named[rank] = ("%s %.1f%%%s"):format(run.name(item.row), item.percent, blame(item.row))
        end
    end
    return { percent = math.min(percent, 100), evidence = table.concat(named, "; ") }
end

---The cost of some functions with all that they call. Their calls of each other count once.
---@param selector string[]|fun(row: Row): boolean? patterns of names, or a test
---@return Cost
function run.under(selector)
    local is_chosen, chosen = chooser(selector), {}
    for _, row in ipairs(run.functions()) do
        -- A small function is not in the graph, and may be under a chosen one.
        if #run.callers(row) > 0 and is_chosen(row) then
            local percent = row.inclusive_percent
            for _, caller in ipairs(run.callers(row)) do
                if is_chosen(caller) and key_of(caller) ~= key_of(row) then
                    percent = percent - caller.percent
                end
            end
            table.insert(chosen, { row = row, percent = math.max(percent, 0) })
        end
    end
    return cost_of(chosen)
end

---The cost of some functions' own code.
---@param selector string[]|fun(row: Row): boolean?
---@return Cost
function run.within(selector)
    local is_chosen, chosen = chooser(selector), {}
    for _, row in ipairs(run.functions()) do
        if row.percent > 0 and is_chosen(row) then
            table.insert(chosen, { row = row, percent = row.percent })
        end
    end
    return cost_of(chosen)
end

---A derived figure of the hardware counters, as `calrep info -r` names it; nil if not measured.
---@param name string
---@return number?
function run.metric(name)
    for _, report in ipairs(METRIC_REPORTS) do
        for _, row in ipairs(rows(report, "metrics")) do
            if row.metric == name and row.value then return row.value end
        end
    end
    return nil
end

---Whether a share reaches a threshold by more than chance: two standard errors.
---@param percent number
---@param threshold number
---@return boolean
function run.surely_over(percent, threshold)
    local error = 2 * math.sqrt(math.max(percent * (100 - percent), 100) / run.cpu_samples)
    return run.cpu_samples >= 30 and percent - error >= threshold
end

---Completes the advice, if the cost is surely over its threshold. The index is base + weight x
---percent, and the description is a format for the percent.
---@param cost Cost
---@param advice ShareAdvice
---@return Advice?
function run.advise_on_share(cost, advice)
    if not run.surely_over(cost.percent, advice.threshold) then return end
    advice.index = (advice.base or 0) + advice.weight * cost.percent
    advice.description = advice.description:format(cost.percent)
    advice.evidence = cost.evidence .. "."
    return advice
end

---The calrec command that measures the same target with these options.
---@param options string?
---@return string
function run.command(options)
    local target = "-a -d 10"
    if header.scope == "attach" then
        local root = rows("scgprof", "process_tree")[1]
        target = "-d 10 -p " .. (root and root.pid or "PID")
    elseif header.scope ~= "system" then
        local program = header.scope == "launch" and header.program or "PROGRAM"
        -- Several programs' names come joined, and a trace is not trusted to hold a safe command.
        local is_one = not program:find(" / ", 1, true)
        local arguments = is_one and header.arguments
        if arguments and arguments:gsub("'[^']*'", ""):gsub("\\'", ""):find("[^%w _./+:,=@-]") then
            arguments = "ARG..."
        end
        target = (program:find("^%-") and "-- " or "")
            .. (is_one and shell_word(program) or "PROGRAM")
            .. (arguments and " " .. arguments or "")
    end
    return "calrec -o next.clt " .. (options and options .. " " or "") .. target
end

return run
