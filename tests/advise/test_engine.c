#include "tests/support/recorded.h"
#include "tests/support/synthetic.h"

static void save_trace()
{
    struct synthetic *trace = synthetic_create(1);
    synthetic_fact(trace, FACT_PROGRAM, "./it's \x1b[2J");
    synthetic_fact(trace, FACT_ARGUMENTS, "-c 'a; b' $(unquoted)");
    synthetic_samples(trace, "main;solve", 600);
    synthetic_samples(trace, "main;libc.so.6`malloc", 400);
    synthetic_save(trace, "calrec.clt");
}

static struct outcome with_rules(const char *rules, const char *options)
{
    save_trace();
    write_file("my rules.lua", rules, strlen(rules));
    return run("calrep advise --rule-files 'my rules.lua' %s", options);
}

Test(advise, advice_is_ranked_and_its_parts_can_be_chosen)
{
    save_trace();
    const char *text = run_ok("calrep advise");
    cr_assert_lt(strstr(text, "Allocating"), strstr(text, "One function"));
    assert_contains(text, "Next: calrec -o next.clt -m cgprof './it'\\''s \\x1b[2J' ARG...\n");
    cr_assert(!strstr(text, "Why:") &&
              strstr(run_ok("calrep advise --advice-details all"), "Why:"));
    cr_assert_null(strstr(run_ok("calrep advise --advice-details desc,meas"), "Try:"));
    cr_assert_null(strstr(run_ok("calrep advise --advice-classes CPU,io"), "Allocating"));
    assert_contains(run_ok("calrep advise --advice-cutoff 30"), "1 more left out");
    assert_refused(2, "calrep advise --advice-classes disk", "general, cpu, memory, io, system");
    assert_refused(2, "calrep advise --rule-files absent.lua", "absent.lua");
}

Test(advise, the_manuals_rule_works_also_as_windows_saves_it)
{
    struct synthetic *trace = synthetic_create(1);
    synthetic_samples(trace, "main;serve;log_debug;libc.so.6`snprintf", 300);
    synthetic_samples(trace, "main;serve", 700);
    synthetic_save(trace, "calrec.clt");
    run_ok("{ printf '\\xef\\xbb\\xbf'; sed -n '/^```lua/,/^```$/{/^```/!p}' "
           "\"$SRC/docs/advisor.md\" | sed 's/$/\\r/'; } >team.lua");
    json_t *report = run_json("calrep advise --rule-files none,team.lua --format json");
    assert_contains(json_string_value(
                        json_object_get(find_row(report, "advice", "rule", "logging"), "evidence")),
                    "log_debug 30.0%");
    cr_assert_null(find_row(report, "advice", "rule", "dominant_function"));
}

Test(advise, a_rule_replaces_the_built_in_one_of_its_name)
{
    cr_assert_null(strstr(with_rules("function rule_allocator_churn() end", "").out, "Allocating"));
}

Test(advise, a_faulty_rule_is_named_with_its_line_and_the_others_run)
{
    static const char *const cases[][2] = {
        {"function rule_bad(run)\n\n  return run.nothing.here\nend", "my rules.lua:3:"},
        {"\nfunction rule_bad(", "my rules.lua:2:"},
        {"\nfunction rule_bad() return {index = 5} end", "rule_bad (my rules.lua:2)"},
        {"function rule_bad() return {index = 5, description = 'x', class = 'disk'} end",
         "choose from general"},
        {"function rule_bad() while true do pcall(function() while true do end end) end end",
         "runs too long"},
        {"function rule_bad() return ('x'):rep(1 << 30) end", "not enough memory"},
        {"function rule_bad(run) return run.rows('pack', 'x') end", "name fprof"},
        {"string.format = nil; table.insert = nil; function bad() end", "it has no rule"},
        {"\033Lua", "binary chunk"},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        struct outcome outcome = with_rules(cases[i][0], "");
        assert_contains(outcome.err, cases[i][1]);
        assert_contains(outcome.out, "Allocating");
    }
}

Test(advise, a_rule_cannot_reach_files_or_processes)
{
    struct outcome outcome =
        with_rules("function rule_look() return {index = 99, description = 'found ' .. tostring(io "
                   "or os or package or require or debug or load or loadfile or dofile)} end",
                   "");
    assert_contains(outcome.out, "found nil");
}

static void assert_ranks_first(const char *recording, const char *problem, const char *rule)
{
    json_t *report = run_json("calrec -o t.clt %s %s >&2 && calrep advise --format json t.clt",
                              recording, problem);
    json_t *rows = json_object_get(json_object_get(report, "tables"), "advice");
    const char *first = json_string_value(json_object_get(json_array_get(rows, 0), "rule"));
    cr_assert(first && strstr(rule, first), "%s ranks first for %s", first, problem);
}

Test(advise, planted_problems_rank_first)
{
    need_perf_events();
    build_once("problems", "g++ -O2 -g -pthread -o problems \"$SRC/samples/problems.cc\"");
    const char *const problems[] = {"allocator_churn", "exceptions", "spinning", "dynamic_linking"};
    for (size_t i = 0; i < LENGTH_OF(problems); i++)
        assert_ranks_first("-F 4999 ./problems", problems[i], problems[i]);
    assert_ranks_first("./problems", "copying", "copying nameless_string_routines");
    assert_ranks_first("-m overview ./problems", "lock_contention", "lock_contention");
}

Test(advise, an_unoptimized_build_ranks_first_and_an_optimized_one_is_left_alone)
{
    need_perf_events();
    build_brief_sample("slow", "shares.c", "-O0");
    build_brief_sample("quick", "shares.c", "-O2");
    assert_ranks_first("-F 4999", "./slow", "unoptimized_build");
    cr_assert_null(
        strstr(run_ok("calrec -F 4999 ./quick && calrep advise"), "without optimization"));
}

Test(advise, lists_of_rule_files_are_taken_as_people_type_them)
{
    save_trace();
    run_ok("echo \"function rule_own() return {index = 99, description = 'Found.'} end\" | tee "
           "own.lua >'a, b:c.lua'");
    static const char *const lists[] = {"'none, own.lua '", "'a, b:c.lua'", "none,~/own.lua"};
    for (size_t i = 0; i < LENGTH_OF(lists); i++)
        assert_contains(run_ok("HOME=$PWD calrep advise --rule-files=%s", lists[i]), "Found.");
}
