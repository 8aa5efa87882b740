#include "analyze/command/report.h"
#include "tests/support/support.h"

Test(manual, the_walk_through_runs_and_shows_what_it_says)
{
    need_perf_events();
    const char *shown = run_ok("ln -s \"$SRC/samples\" . && sed -n '/^```sh/,/^```$/{/^```/!p}' "
                               "\"$SRC/docs/walkthrough.md\" | sed 's|/tmp/|./|g' | bash -e");
    assert_contains(shown, "One function, find,");
    assert_contains(shown, "1,500,000");
    json_t *before = find_row(run_json("calrep fprof --format json before.clt"), "functions",
                              "function", "find");
    assert_between(number_at(before, "percent"), 70, 100);
    cr_assert_eq(run("calrep diff --fail-above 50 after.clt before.clt").status, 1);
    run_ok("test -s before.html");
}

Test(manual, links_lead_to_pages)
{
    cr_assert_str_eq(run_ok("cd \"$SRC\" && for page in README.md $(find docs -name \\*.md); do "
                            "for link in $(grep -o '](\\([^)#]*\\)' $page | cut -c3-); do "
                            "test -e $(dirname $page)/$link || echo $page: $link; done; done"),
                     "");
}

Test(manual, every_report_is_offered_and_has_each_option_once)
{
    const char *offered = run_ok("source \"$SRC/docs/shell/completion.bash\"; COMP_WORDS=(calrep "
                                 "'') COMP_CWORD=1; _calrep calrep; echo \"${COMPREPLY[@]}\"");
    AUTO_ARRAY report_array reports = report_list();
    ARRAY_EACH (report, &reports) {
        const char *name = (*report)->name;
        assert_contains(offered, name);
        cr_assert_str_eq(run_ok("calrep %s --help | grep -oE '^ {2,6}(-., )?--[a-z-]+' | tr -s ', "
                                "' '\\n' | grep . | sort | uniq -d",
                                name),
                         "", "%s", name);
    }
}
