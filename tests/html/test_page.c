/* What can be checked without a browser. `make test-browser` does the rest. */
#include "tests/support/synthetic.h"

static void save_trace(const char *name, const char *stack, size_t samples)
{
    struct synthetic *trace = synthetic_create(samples);
    synthetic_fact(trace, FACT_PROGRAM, "/opt/</title>app");
    synthetic_samples(trace, stack, samples);
    synthetic_samples(trace, "main;other", 5);
    synthetic_save(trace, name);
}

static json_t *description_of(const char *page)
{
    need_program("python3");
    return run_json("sed -n 's/.*id=\"description\">\\(.*\\)<.script>/\\1/p' %s | base64 -d | "
                    "python3 -c 'import sys, zlib; "
                    "sys.stdout.buffer.write(zlib.decompress(sys.stdin.buffer.read()))'",
                    page);
}

static bool has_named(json_t *list, const char *name)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (strcmp(json_string_value(json_object_get(json_array_get(list, i), "name")), name) == 0)
            return true;
    return false;
}

Test(html, names_never_stand_in_the_markup)
{
    save_trace("a.clt", "main;</script><svg onload=evil>\xff\x1b", 10);
    run_ok("calrep html -o a.html a.clt");
    cr_assert_eq(run("grep -e 'onload=evil' -e '</title>app' a.html").status, 1);
    json_t *functions = json_object_get(description_of("a.html"), "functions");
    cr_assert(has_named(functions, "</script><svg onload=evil>\\xff\\x1b"));
}

Test(html, the_page_refers_to_nothing_outside_and_is_the_same_each_time)
{
    save_trace("a.clt", "main;solve", 10);
    run_ok("calrep html -o a.html a.clt && calrep html a.clt | cmp - a.html");
    assert_contains(run_ok("head a.html"), "content=\"default-src 'none'; style-src 'sha256-");
    cr_assert_eq(run("grep -E 'https?:|url\\(|(src|href)=|unsafe-' a.html").status, 1);
}

Test(html, the_policy_has_the_digests_of_the_script_and_the_styles)
{
    need_program("python3");
    save_trace("a.clt", "main;solve", 10);
    run_ok("calrep html a.clt | python3 -c '\n"
           "import base64, hashlib, re, sys\n"
           "page = sys.stdin.buffer.read()\n"
           "for tag, rest in [(b\"style\", b\"\"), (b\"script\", b\" type=.module.\")]:\n"
           "    text = re.search(b\"<%%s%%s>(.*?)</%%s>\" %% (tag, rest, tag), page, re.S)[1]\n"
           "    assert base64.b64encode(hashlib.sha256(text).digest()) in page'");
}

Test(html, filters_that_leave_nothing_still_give_the_run)
{
    save_trace("a.clt", "main;solve", 10);
    run_ok("calrep html --time 100- -o a.html a.clt");
    json_t *description = description_of("a.html");
    cr_assert_eq(json_array_size(json_object_get(description, "measures")), 0);
    cr_assert(has_named(json_object_get(description, "documents"), "run"));
}

Test(html, a_comparison_keeps_the_status_of_its_gate)
{
    save_trace("a.clt", "main;solve", 1000);
    save_trace("b.clt", "main;fresh", 3000);
    cr_assert_eq(run("calrep diff --fail-above 5 -o change.HTML a.clt b.clt").status, 1);
    json_t *description = description_of("change.HTML");
    cr_assert(has_named(json_object_get(description, "functions"), "solve"));
    cr_assert(has_named(json_object_get(description, "functions"), "fresh"));
    cr_assert(has_named(json_object_get(description, "documents"), "diff"));
}

Test(html, a_terminal_is_spared)
{
    need_program("script");
    save_trace("a.clt", "main;solve", 10);
    struct outcome outcome = run("script -qec 'calrep html a.clt' /dev/null");
    cr_assert_eq(outcome.status, 2);
    assert_contains(outcome.out, "write it to a file with -o");
}
