// The chosen function's annotated source or assembly, for the whole run.

import { NONE } from "../data/tree.js";
import { button, dispatchKey, element, refill, withAttributes } from "../widgets/dom.js";
import { cellNumber, cellText, ReportTable } from "../widgets/table.js";

/** @import { TableEntry } from "../data/payload.js" */

/**
 * A listing's first column is the cost.
 * @param {import("../data/payload.js").RowEntry} row
 */
function lineCost({ cells }) {
  return cellNumber(cells[0]);
}

/**
 * Without its file, a source listing has a line's number in the last column but one, and nothing after.
 * @param {TableEntry} table
 */
function hasText({ rows }) {
  return rows.some((row) => cellNumber(row.cells[row.cells.length - 2]) && cellText(row.cells[row.cells.length - 1]));
}

export class SourceTab {
  /** @param {import("../data/session.js").Session} session */
  constructor(session) {
    this.key = "source";
    this.title = "Source";
    this.isFixed = true;
    this.session = session;
    /** @type {HTMLElement[]} Costliest first. */
    this.hotLines = [];
    this.current = -1;
    this.caption = element("div", "caption");
    this.sheet = withAttributes(element("div", "sheet listing"), { tabindex: 0 });
    this.element = element("div", "", this.caption, this.sheet);
    this.element.addEventListener("keydown", (event) => dispatchKey(event, { h: () => this.showNextHotLine() }));
  }

  showNextHotLine() {
    this.hotLines[this.current]?.classList.remove("current");
    this.current = (this.current + 1) % Math.max(1, this.hotLines.length);
    const line = this.hotLines[this.current];
    if (!line) return;
    line.classList.add("current");
    const below = line.getBoundingClientRect().top - this.sheet.getBoundingClientRect().top;
    this.sheet.scrollTop += below - this.sheet.clientHeight / 2;
  }

  /** @param {TableEntry[]} entries */
  showTables(entries) {
    const tables = entries.map((entry) => new ReportTable(entry, () => undefined, Infinity));
    const lines = tables
      .flatMap(({ entry, body }) => [...body.rows].map((line, i) => ({ line, cost: lineCost(entry.rows[i]) })))
      .filter(({ cost }) => cost > 0)
      .sort((a, b) => b.cost - a.cost);
    for (const { line, cost } of lines) {
      line.classList.add("hot");
      line.style.setProperty("--heat", String(0.08 + (0.42 * cost) / lines[0].cost));
    }
    this.sheet.replaceChildren(...tables.map((table) => table.element));
    this.hotLines = lines.map(({ line }) => line);
    this.current = -1;
    this.showNextHotLine();
  }

  /** @param {import("../data/payload.js").ListingEntry} listing */
  showListing(listing) {
    const { session } = this;
    const wanted = session.view.code || (listing.source.some(hasText) ? "source" : "assembly");
    const shown = !listing.source.length || (wanted === "assembly" && listing.assembly.length) ? "assembly" : "source";
    /** @type {(code: "source" | "assembly", title: string) => HTMLElement} */
    const choice = (code, title) => {
      const made = button("", () => session.adjust({ code }), title);
      made.disabled = !listing[code].length;
      return withAttributes(made, { "aria-pressed": code === shown });
    };
    refill(this.caption, [
      element("span", "choices", choice("source", "Source"), choice("assembly", "Assembly")),
      withAttributes(button("", () => this.showNextHotLine(), "Next hot line"), { title: "In order of cost (h)" }),
      element("span", "name", session.nameOf(listing.function)),
      session.measures[0].title,
    ]);
    this.showTables(listing[shown]);
  }

  showOthers() {
    const { session } = this;
    const links = session.profile.listings.map(({ function: fn }) =>
      element("div", "", button("link", () => session.go({ function: fn }), session.nameOf(fn))),
    );
    const note = "The page has no listing of this function. It has those of the functions with the most self cost, " +
      "where their files were at hand:";
    refill(this.caption, [element("span", "name", session.nameOf(session.view.function))]);
    this.sheet.replaceChildren(element("p", "note", note), ...links);
    this.sheet.scrollTop = 0;
  }

  draw() {
    const { session } = this;
    const { function: chosen, code, inlines } = session.view;
    session.remember("listing", [chosen, code, inlines], () => {
      const listing = chosen === NONE ? session.profile.listings[0] : session.listingOf(chosen);
      if (listing) this.showListing(listing);
      else this.showOthers();
    });
  }
}
