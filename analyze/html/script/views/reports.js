// The tabs of the other reports. Their tables are of the whole run, whatever the timeline says.

import { NONE } from "../data/tree.js";
import { button, element, withAttributes } from "../widgets/dom.js";
import { ReportTable } from "../widgets/table.js";

/** @import { Session } from "../data/session.js" */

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

/**
 * @param {Session} session
 * @param {import("../data/payload.js").DocumentEntry} entry
 * @returns {import("./tabs.js").Tab}
 */
export function documentTab(session, entry) {
  const page = withAttributes(element("div", "sheet"), { tabindex: 0 });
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
