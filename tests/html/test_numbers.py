"""The page's numbers against those of the text reports."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

from browser import CONTROL
from pages import BUILD, PageTest, number, page_of, program, recorded, report, run


def folded(trace: str, *options: str) -> list[tuple[list[str], int]]:
    lines = run(BUILD / "calrep", "export", "--no-inlines", *options, trace).splitlines()
    return [(line.rpartition(" ")[0].split(";"), int(line.split()[-1])) for line in lines]


def sampled_stacks(trace: str) -> list[list[tuple[str, str]]]:
    """Each frame's function and module, from the root. Folded stacks would join namesakes."""
    script = run(BUILD / "calrep", "export", "--format", "perf-script", "--no-inlines", trace)
    frame = re.compile(r"^\s+\w+ (.*?)(?:\+0x\w+)? \(([^()]*)\)$", re.MULTILINE)
    return [[(name, Path(path).name.replace(".kallsyms", "")) for name, path in frame.findall(sample)][::-1]
            for sample in script.split("\n\n") if sample]


class Numbers(PageTest):
    def assert_functions(self, judge: Any) -> None:
        """The table of functions is open, and the judge has inclusive costs."""
        expected: dict[tuple[str, str], list[Any]] = {}
        for row in judge["tables"]["functions"]:
            expected.setdefault((row["function"], row["module"]), []).append(row)
        rows = self.all_rows()
        self.assertGreaterEqual(len(rows), min(len(expected), 80))
        for *amounts, name, module in rows:
            keys = ["percent", "seconds", "samples", "inclusive_percent", "inclusive_seconds"]
            errors = [max(abs(number(text) - row[key]) / margin for text, key, margin in
                          zip(amounts, keys, [0.0051, 0.00051, 0.1, 0.0051, 0.00051]))
                      for row in expected[name, module]]
            self.assertLessEqual(min(errors), 1, f"{amounts} against {expected[name, module]}")

    def test_functions(self) -> None:
        self.open("#tab=functions")
        self.assert_functions(report("scgprof", recorded()))

    def test_inlined_functions(self) -> None:
        self.open("#tab=functions")
        self.assertNotIn("polish", [row[-2] for row in self.all_rows()])
        self.click("#inlines")
        self.assertIn("polish", [row[-2] for row in self.rows()])
        self.assert_functions(report("scgprof", "--inlines", recorded()))

    def test_modules(self) -> None:
        self.open("#tab=modules")
        self.assertEqual({row[-2]: number(row[2]) for row in self.rows() if number(row[2])},
                         {row["module"]: row["samples"]
                          for row in report("fprof", recorded())["tables"]["modules"]})
        self.click(".row", "phases", times=2)
        self.assertEqual({row[-1] for row in self.rows()}, {"phases"})

    def test_command_line_filters(self) -> None:
        options = ["--ignore", "parse", "--skip-functions", "descend", "--time", "0.02-"]
        self.browser.open(page_of("html", *options, recorded()), "#tab=functions")
        self.assert_functions(report("scgprof", *options, recorded()))

    def test_dragged_range(self) -> None:
        self.open("#tab=functions")
        whole = self.text("#summary")
        self.browser.drag(self.browser.place("#ticks", across=0.4), self.browser.place("#ticks", across=0.05))
        first = self.fragment()["range"].split(",")
        self.assertNotEqual(self.text("#summary"), whole)
        self.browser.drag(self.browser.place("#range", across=1), self.browser.place("#ticks", across=0.5))
        second = self.fragment()["range"].split(",")
        self.assertAlmostEqual(float(second[0]), float(first[0]), delta=0.01)
        self.assertGreater(float(second[1]), float(first[1]))
        self.assert_functions(report("scgprof", "--time", "-".join(second), recorded()))
        self.browser.click(self.browser.place("#ticks", across=0.9))
        self.assertEqual(self.text("#summary"), whole)

    def test_chosen_threads(self) -> None:
        self.open("#tab=functions")
        whole = self.text("#summary")
        self.click(".track span", "aide")
        tid = self.text(".chip span").split()[-1]
        self.assert_functions(report("scgprof", "--thread", tid, "--percent-sample=threads", recorded()))
        self.click(".track span", "phases", modifiers=CONTROL)
        self.assertEqual((self.text(".chip span"), self.text("#summary")), ("2 threads", whole))

    def test_callers_and_callees(self) -> None:
        stacks = folded(recorded())
        total = sum(count for _, count in stacks)
        arcs: Counter[tuple[str, str]] = Counter()
        for stack, count in stacks:
            arcs.update(dict.fromkeys(zip(stack, stack[1:]), count))
        self.open()
        for name in ["leaf", "descend"]:
            self.choose(name)
            for title, own in [("Callers", 1), ("Callees", 0)]:
                shown = self.browser.cells(f"[aria-label={title}] .neighbour")
                self.assertEqual({other: round(number(share) * total / 100) for share, other in shown},
                                 {arc[1 - own]: count for arc, count in arcs.items() if arc[own] == name})
        self.click("[aria-label=Callers] .neighbour", "solve")
        self.assertEqual(self.text("#panel > .name"), "solve")

    def test_flame_graph_both_ways(self) -> None:
        """At this rate the loader's `_start` has samples too, which are not the program's."""
        recorded()
        run(BUILD / "calrec", "-F", "10000", "-o", "fine.clt", program())
        self.browser.open(page_of("html", "fine.clt"))
        for direction in [1, -1]:
            stacks = [stack[::direction] for stack in sampled_stacks("fine.clt")]
            path: list[tuple[str, str]] = []
            while (tip := self.tooltip(len(path) + 1, 0.01))[0]:
                path.append((tip[0], self.text("#tooltip > .faint")))
                self.assertEqual(number(tip[1][3]), sum(stack[:len(path)] == path for stack in stacks), path)
            self.assertIn(("main", "phases"), path)
            self.browser.press("i")

    def test_search_counts_a_sample_once(self) -> None:
        self.open("#tab=functions")
        self.browser.press("/", *"/^(descend|leaf)$/")
        samples = sum(count for stack, count in folded(recorded()) if {"descend", "leaf"} & set(stack))
        self.assertRegex(self.text("#matches"), f"^2 functions: .*, {samples} samples$")
        self.assertEqual([row[-2] for row in self.rows()], ["leaf", "descend"])

    def test_source_and_assembly(self) -> None:
        judge = report("fprof", "-r", "all", recorded())["tables"]
        self.open()
        self.choose("leaf")
        self.click("#panel button", "Source")
        self.assertIn("/* the hot line */", self.text(".listing tr.hot"))
        for key, button in [("statements", "Source"), ("instructions", "Assembly")]:
            self.click(".caption button", button)
            self.assertEqual([number(row[1]) for row in self.browser.cells(".listing tr.hot")],
                             [row["samples"] for row in judge[key] if row["function"] == "leaf" and row["samples"]])

    def test_wall_time(self) -> None:
        self.open("#tab=functions")
        judge = report("cstack", recorded())
        self.click("#measures button", "Wall time")
        self.assert_functions(judge)
        self.click("#measures button", "Off CPU")
        waits = [row["seconds"] for row in judge["tables"]["states"] if row["state"].startswith(("wait", "blocked"))]
        self.assertAlmostEqual(sum(number(row[1]) for row in self.rows()), sum(waits), delta=0.02)

    def test_a_range_takes_its_part_of_a_long_wait(self) -> None:
        sleep = ["--event", "cstack", "--focus", "nanosleep", recorded()]
        script = run(BUILD / "calrep", "export", "--format", "perf-script", *sleep)
        start = min(map(float, re.findall(r" (\d+\.\d+): ", script)))
        self.browser.open(page_of("html", *sleep), f"#range={start + 0.11},{start + 0.15}")
        # A wait for a CPU may overlap the sleep.
        self.assertRegex(self.text("#summary"), r"^(39|[4-8]\d)(\.\d+)? ms")

    def test_millions_of_samples_stay_exact_on_a_coarser_clock(self) -> None:
        run(BUILD / "big_trace", "big.clt", "1600000", "40", "3")
        page = page_of("html", "big.clt")
        self.assertLess(page.stat().st_size, 1_000_000)
        self.browser.open(page, "#tab=functions")
        self.assertIn("1,600,000 samples", self.text("#summary"))
        self.browser.drag(self.browser.place("#ticks", across=0.31), self.browser.place("#ticks", across=0.33))
        self.assert_functions(report("scgprof", "--time", self.fragment()["range"].replace(",", "-"), "big.clt"))

    def test_comparison(self) -> None:
        sides = [recorded("fprof"), recorded("fprof", 400)]
        judge = {row["function"]: row for row in report("diff", *sides)["tables"]["functions"]}
        self.browser.open(page_of("diff", "--format", "html", *sides))
        self.assertIn("grew", self.text("#quality"))
        self.browser.press("i")
        self.assertEqual(self.tooltip(1, 0.3)[0], "leaf")
        red, _, blue, _ = self.colour_at(self.box(1, 0.3))
        self.assertGreater(red, blue + 50)
        self.assertEqual(len(set(self.colour_at(self.box(1, 0.87))[:3])), 1, "noise is grey")
        self.click("#tabs button", "Functions")
        for widths in ["New", "Base"]:
            self.click("#measures button", widths)
            change, base, new, *_, name, _ = self.rows()[0]
            self.assertEqual(name, "leaf")
            for text, key in [(change, "change"), (base, "base"), (new, "new")]:
                self.assertAlmostEqual(number(text), judge["leaf"][key], delta=0.00051)
        self.assertEqual(self.browser.cells(".row:has(> .worse:first-child)"), self.rows()[:1])
        self.click("#quality")
        self.assertIn("leaf", self.text("[data-table=functions] tbody tr:first-child"))
