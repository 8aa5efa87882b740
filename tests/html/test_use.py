"""Working the page by mouse, by keys and by address."""

from browser import CONTROL
from pages import BUILD, ODD_NAME, PageTest, number, page_of, recorded, report, run, scratch


class Use(PageTest):
    def test_zoom_and_back(self) -> None:
        self.open("#invert=true")
        first, last = self.tooltip(1, 0.01), self.tooltip(1, 0.8)
        self.assertNotEqual(first[0], last[0])
        self.browser.click(self.box(1, 0.01), times=2)
        self.assertEqual(self.tooltip(1, 0.99), first)
        self.assertEqual(self.text(".chip span"), f"Zoom: {first[0]}")
        self.browser.evaluate("history.back()")
        self.browser.wait_for("!document.querySelector('.chip')")
        self.assertEqual(self.tooltip(1, 0.8), last)

    def test_focus_joins_all_calls(self) -> None:
        self.open()
        self.choose("leaf")
        total = self.browser.texts("#panel .amounts span")[:4]
        self.click("#panel button", "Paths to it")
        name, amounts = self.tooltip(0, 0.5)
        self.assertEqual((name, amounts[:4]), ("leaf", total))
        self.assertEqual({self.tooltip(1, across)[0] for across in [0.2, 0.62, 0.88]}, {"descend", "parse", "help"})

    def test_search_paints_the_graph(self) -> None:
        self.open("#invert=true")
        found, other = self.box(1, 0.3), self.box(1, 0.6)
        before = self.colour_at(found)
        self.browser.press("/", *"LEA")
        self.assertNotEqual(self.colour_at(found), before)
        self.assertLess(self.colour_at(other)[3], self.colour_at(found)[3])
        for nothing in ["/(/", "[*"]:
            self.browser.press("Escape", "/", *nothing)
            self.assertEqual(self.text("#matches"), "No function matches")

    def test_sorting(self) -> None:
        self.open("#tab=functions&search=/^(main|leaf|parse|solve|help)$/")
        self.click(".titles button", "Function")
        self.assertEqual([row[-2] for row in self.rows()], ["help", "leaf", "main", "parse", "solve"])
        self.click(".titles button", "Function")
        self.assertEqual(self.rows()[0][-2], "solve")
        self.click(".titles button", "Total %")
        self.assertEqual([row[-2] for row in self.rows()], ["main", "leaf", "solve", "parse", "help"])

    def test_address_holds_the_view(self) -> None:
        self.open()
        self.click(".track span", "phases")
        self.browser.drag(self.browser.place("#ticks", across=0.02), self.browser.place("#ticks", across=0.6))
        self.browser.press("z", "i", "n", "d")
        self.browser.click(self.box(1, 0.01), times=2)
        self.browser.press("/", *"le&f=,#é")
        state = ("[app.innerText, document.querySelector('.track canvas').toDataURL(), search.value, "
                 "invert.checked, inlines.checked, ticks.toDataURL(), document.documentElement.className]")
        self.assertEqual(set(self.fragment()), {"threads", "range", "window", "invert", "inlines", "theme",
                                                "zoom", "function", "search"})
        before = self.tooltip(2, 0.9), self.browser.evaluate(state)
        self.open(self.browser.evaluate("location.hash"))
        self.assertEqual((self.tooltip(2, 0.9), self.browser.evaluate(state)), before)

    def test_an_address_of_another_page_does_no_harm(self) -> None:
        self.open()
        whole = self.text("#summary")
        self.open("#tab=__proto__&measure=9&function=1e9&focus=-4&module=x&threads=77,,a&zoom=5,0.5&range=3,1"
                  "&window=1&sort=-&theme=%ff&%")
        self.assertEqual(self.text("#summary"), whole)
        self.open("#range=1e5,1e300&window=1e-300,1e-299&focus=0&zoom=1")
        for tab in "123456":
            self.browser.press(tab, "ArrowDown", "Enter", "ArrowRight", "i", "f")
            self.assertIn(" 0 samples", self.text("#summary"))

    def test_flame_graph_by_keys(self) -> None:
        self.open()
        self.browser.press("i", "ArrowDown", "ArrowDown", "ArrowDown")
        self.assertEqual(self.text("#panel > .name"), "descend")
        self.browser.press("ArrowRight", "Enter")
        name = self.text("#spoken .name")
        self.assertIn(name, ["parse", "help"])
        self.assertEqual(self.text(".chip span"), f"Zoom: {name}")
        self.browser.press("ArrowUp")
        self.assertEqual(self.text("#panel > .name"), "leaf")
        self.browser.press("Escape", "Escape")
        self.assertEqual(self.fragment(), {"invert": "true"})

    def test_call_tree_by_keys(self) -> None:
        self.open()
        self.choose("parse")
        self.browser.press("3")
        self.assertIn("parse", self.text(".row.cursor"))
        self.browser.press("ArrowRight", "ArrowRight")
        self.assertEqual(self.text("#panel > .name"), "leaf")
        self.browser.press("Home", "ArrowLeft")
        self.assertEqual([row[0] for row in self.rows()], ["100.00"])
        self.browser.press("*")
        self.assertEqual(sum("descend" in row[-2] for row in self.all_rows()), 6)

    def test_timeline_by_keys(self) -> None:
        self.open()
        self.browser.evaluate("document.getElementById('from').focus()")
        self.browser.press(*"0,01", "Tab", *"9.5", "Tab", "Tab", "End", "Enter")
        self.assertEqual(self.fragment()["range"], "0.01,9.5")
        self.assertIn("aide", self.text(".chip"))

    def test_time_order(self) -> None:
        self.open("#tab=order&measure=1")
        self.click(".track span", "phases")
        depth = next(depth for across in [0.3, 0.2, 0.4] for depth in range(5)
                     if self.tooltip(depth, across)[0] == "main") + 1
        names = [self.tooltip(depth, step / 50)[0] for step in range(50)]
        self.assertEqual([name for name in dict.fromkeys(names) if name in ("parse", "solve", "nap")],
                         ["parse", "solve", "nap"])
        self.browser.wheel(self.box(0, 0.5), -100, CONTROL)
        self.browser.wait_for("location.hash.includes('range')")

    def test_samples_of_events(self) -> None:
        recorded()
        run(BUILD / "calrec", "-s", "1,0,page-faults", "-o", "faults.clt", "true")
        self.browser.open(page_of("html", "faults.clt"))
        samples = report("fprof", "faults.clt")["run"]["samples"]
        self.assertEqual(self.text("#summary"), f"page-faults: {samples} events, {samples} samples")
        self.browser.press("2")
        drawn = self.browser.evaluate("""(() => {
            const canvas = [...document.querySelectorAll(".chart canvas")].find((each) => each.offsetParent);
            const { data } = canvas.getContext("2d").getImageData(0, 2, canvas.width, 1);
            return data.filter((alpha, at) => at % 4 === 3 && alpha).length;
        })()""")
        self.assertGreater(drawn, 0)

    def test_names_stay_text(self) -> None:
        self.open("#inlines=true")
        self.assertTrue(any("<b>aide</b>&lt" in label for label in self.browser.texts(".track span")))
        self.browser.press("/", *"<img", "Enter")
        self.assertEqual(self.text("#panel > .name"), ODD_NAME)
        for tab in self.browser.texts("#tabs button"):
            self.click("#tabs button", tab)
            self.assertEqual(self.browser.evaluate("document.querySelectorAll('img, body script').length"), 0)
        self.click("#tabs button", "cstack")
        self.assertIn(ODD_NAME, self.browser.texts("td"))

    def test_policy_refuses_any_other_script(self) -> None:
        changed = scratch() / "changed.html"
        page = page_of("html", recorded()).read_text()
        changed.write_text(page + "<script>document.title = 'ran'; window.ran = true</script>")
        self.browser.open(changed)
        self.assertIsNone(self.browser.evaluate("window.ran"))
        self.assertIn("Content Security Policy", self.browser.problems.pop())

    def test_a_page_cut_short_says_so(self) -> None:
        cut = scratch() / "cut.html"
        cut.write_bytes(page_of("html", recorded()).read_bytes()[:-400])
        self.browser.open(cut)
        self.assertIn("make it again with calrep", self.text("#notice"))

    def test_light_and_dark(self) -> None:
        def lightness() -> tuple[int, int]:
            page = self.browser.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
            return int(page), max(self.colour_at(self.box(1, 0.5))[:3])

        self.open()
        light = lightness()
        self.browser.prefer("dark")
        self.addCleanup(self.browser.prefer, "light")
        self.browser.wait_for("document.documentElement.className")
        self.assertTrue(min(light) > 200 and max(lightness()) < 180, (light, lightness()))
        self.click("#theme")
        self.assertEqual(lightness(), light)

    def test_every_tab_fits_a_small_laptop(self) -> None:
        self.browser.resize(1024, 600)
        self.open("#range=0.01,0.3&threads=1&function=1&focus=1&search=a")
        for tab in self.browser.texts("#tabs button"):
            self.click("#tabs button", tab)
            edges = self.browser.each("header > *, nav > *, main > *", "e.getBoundingClientRect().right")
            self.assertLessEqual(max(edges), 1024, tab)
            self.assertGreater(self.browser.evaluate("views.clientHeight"), 300, tab)

    def test_other_reports_read_as_in_text(self) -> None:
        self.open("#tab=cstack")
        text = [line.split() for line in run(BUILD / "calrep", "cstack", recorded()).splitlines()]
        rows = self.browser.cells("[data-table=states] tbody tr")
        self.assertGreaterEqual(len(rows), 2)
        for row in rows:
            self.assertIn(" ".join(row).split(), text)
        self.click("[data-table=states] th button", "Seconds", times=2)
        seconds = [number(row[1]) for row in self.browser.cells("[data-table=states] tbody tr")]
        self.assertEqual(seconds, sorted(number(row[1]) for row in rows))
        self.click("#quality")
        self.assertIn("Quality", self.browser.texts(".sheet dt"))

    def test_an_inlined_function_leads_to_its_holder(self) -> None:
        self.open("#inlines=true")
        self.choose("polish")
        self.browser.press("s")
        self.assertEqual(self.text(".caption .name"), "solve")

    def test_hot_lines_come_in_order_of_cost(self) -> None:
        self.open()
        self.choose("leaf")
        self.browser.press("s")
        self.click(".caption button", "Assembly")
        costs = sorted((number(row[1]) for row in self.browser.cells(".listing tr.hot")), reverse=True)
        for cost in (costs * 2)[:4]:
            self.assertEqual(number(self.browser.cells(".listing tr.current")[0][1]), cost)
            self.browser.press("h")

    def test_advice(self) -> None:
        self.open("#tab=advise")
        self.assertEqual([number(row[0]) for row in self.browser.cells("[data-table=advice] tbody tr")],
                         [row["index"] for row in report("advise", recorded())["tables"]["advice"]])
        self.assertEqual(self.text("[role=tab][aria-selected=true]"), "Advice")

    def test_no_source(self) -> None:
        for option, has_source in [("--inlines", True), ("--no-source", False)]:
            self.browser.open(page_of("html", option, recorded()))
            for tab in self.browser.texts("#tabs button"):
                self.click("#tabs button", tab)
            self.assertEqual("SPIN_MS" in self.browser.evaluate("app.textContent"), has_source)

    def test_counts_without_samples(self) -> None:
        self.browser.open(page_of("html", recorded("fcount")))
        self.assertNotIn("Flame graph", self.browser.texts("#tabs button"))
        self.click("#tabs button", "fcount")
        self.assertTrue(any("6" in row and "descend" in row for row in self.browser.cells("tbody tr")))
        self.browser.press("/", "i", "m", "Escape", "d", "?", "Escape")
