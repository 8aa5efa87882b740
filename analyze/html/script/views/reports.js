// The tabs whose tables calrep built: source, assembly and the other reports. They are of the whole
// run, whatever the timeline says.

import { NONE } from "../data/tree.js";
import { button, element, refill, withAttributes } from "../widgets/dom.js";
import { cellNumber, ReportTable } from "../widgets/table.js";

/** @typedef {import("../data/session.js").Session} Session */

/** More than this get a list of contents. */
const FEW_TABLES = 4;

/**
 * @param {Session} session
 * @returns {import("../widgets/table.js").Linker}
 */
function linkerOf(session) {
  const { functions } = session.profile;
  const byName = session.remember("names", [], () => {
    /** @type {Map<string, number>} */
    const numbers = new Map();
    // Which of two namesakes a table means is not known.
    functions.forEach(({ name }, fn) => numbers.set(name, numbers.has(name) ? NONE : fn));
    return numbers;
  });
  return (name) => {
    const fn = byName.get(name) ?? NONE;
    if (fn === NONE || !session.measures.length) return undefined;
    return () => session.go({ function: fn, panel: true });
  };
}

function sheet() {
  return withAttributes(element("div", "sheet"), { tabindex: 0 });
}

/**
 * @param {Session} session
 * @param {import("../data/payload.js").DocumentEntry} entry
 * @returns {import("./tabs.js").Tab}
 */
export function documentTab(session, entry) {
  const page = sheet();
  const draw = () => {
    if (page.childElementCount) return;
    const lines = entry.heading.flatMap(([label, text]) => [element("dt", "", label), element("dd", "", text)]);
    const tables = entry.tables.map((table) => new ReportTable(table, linkerOf(session)).element);
    const links = tables.map((table, i) => button("link", () => table.scrollIntoView(), entry.tables[i].title));
    page.append(
      element("p", "faint", `${entry.summary}.`),
      element("dl", "", ...lines),
      ...entry.notes.map((note) => element("p", "note", note)),
      element("div", "contents", ...(links.length > FEW_TABLES ? links : [])),
      ...tables,
    );
  };
  /** @type {Record<string, string>} */
  const titles = { run: "Run", advise: "Advice", diff: "Changes" };
  return { key: entry.name, title: titles[entry.name] ?? entry.name, element: page, isFixed: true, draw };
}

/**
 * Tints each line by its cost, and gives the costliest.
 * @param {ReportTable} table
 */
function heatLines({ entry, body }) {
  const cost = entry.columns.findIndex((column) => column.isNumber);
  const lines = [...body.rows].map((line, i) => ({ line, cost: cellNumber(entry.rows[i].cells[cost] ?? "") }));
  const hottest = lines.reduce((most, each) => (each.cost > most.cost ? each : most), lines[0]);
  for (const each of lines.filter((line) => line.cost > 0)) {
    each.line.classList.add("hot");
    each.line.style.setProperty("--heat", String(0.08 + (0.42 * each.cost) / hottest.cost));
  }
  return hottest?.line;
}

/**
 * @param {Session} session
 * @returns {import("./tabs.js").Tab}
 */
export function sourceTab(session) {
  const { listings } = session.profile;
  const page = sheet();
  const caption = element("div", "caption");
  const fill = () => {
    const chosen = session.view.function;
    const listing = chosen === NONE ? listings[0] : session.listingOf(chosen);
    if (!listing) {
      refill(caption, [element("span", "name", session.nameOf(chosen))]);
      page.replaceChildren(
        element("p", "note", "The page has no listing of this function. It has those of the functions with " +
          "the most self cost, where their files were at hand:"),
        ...listings.map((each) => element("div", "",
          button("link", () => session.go({ function: each.function }), session.nameOf(each.function)))),
      );
      return;
    }
    const showsAssembly = !listing.source.length || (session.view.assembly && listing.assembly.length > 0);
    const choices = ["Source", "Assembly"].map((title, i) => {
      const choice = button("", () => session.adjust({ assembly: i === 1 }), title);
      choice.disabled = ![listing.source, listing.assembly][i].length;
      return withAttributes(choice, { "aria-pressed": showsAssembly === (i === 1) });
    });
    const name = element("span", "name", session.nameOf(listing.function));
    refill(caption, [element("span", "choices", ...choices), name, session.measures[0].title]);
    const tables = (showsAssembly ? listing.assembly : listing.source).map(
      (table) => new ReportTable(table, linkerOf(session), Infinity),
    );
    page.replaceChildren(...tables.map((table) => table.element));
    page.scrollTop = 0;
    const [hottest] = tables.map(heatLines);
    const below = (hottest?.getBoundingClientRect().top ?? 0) - page.getBoundingClientRect().top;
    if (below > page.clientHeight * 0.8) page.scrollTop = below - page.clientHeight / 2;
  };
  page.classList.add("listing");
  return {
    key: "source", title: "Source", element: element("div", "", caption, page), isFixed: true,
    draw: () => session.remember("listing", [session.view.function, session.view.assembly], fill),
  };
}
