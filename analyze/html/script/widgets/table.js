// A table that a report built.

import { button, element, withAttributes, withBar } from "./dom.js";
import { counted } from "./wording.js";

/**
 * @import { CellEntry, TableEntry } from "../data/payload.js"
 * @typedef {(name: string) => (() => void) | undefined} Linker What a click on a function does.
 */

/** More rows than this wait for a click, as tables are slow to lay out. */
const ROWS_AT_ONCE = 2000;

/** @param {CellEntry} cell */
export function cellText(cell) {
  return typeof cell === "string" ? cell : cell[0];
}

/** @param {CellEntry} cell */
export function cellNumber(cell) {
  return typeof cell === "string" ? 0 : cell[1];
}

/**
 * @param {import("../data/payload.js").ColumnEntry} column
 * @param {CellEntry} cell
 * @param {number} depth
 * @param {Linker} linker
 */
function tableCell(column, cell, depth, linker) {
  const text = cellText(cell);
  const act = column.key === "function" ? linker(text) : undefined;
  const made = element("td", column.isNumber ? "number" : "", act ? button("link", act, text) : text);
  if (column.isCode) made.classList.add("code");
  if (column.isIndented) made.style.paddingLeft = `${8 + 14 * Math.min(depth, 40)}px`;
  if (column.isPercent && !column.isSigned && !column.key.includes("cumul")) withBar(made, cellNumber(cell) / 100);
  return made;
}

export class ReportTable {
  /**
   * @param {TableEntry} entry
   * @param {Linker} linker
   * @param {number} limit
   */
  constructor(entry, linker, limit = ROWS_AT_ONCE) {
    this.entry = entry;
    this.linker = linker;
    this.rows = entry.rows;
    this.showsCut = false;
    this.limit = limit;
    this.body = element("tbody");
    this.more = button("link", () => this.showMore());
    // Rows that stand in an order of their own, as in a tree or a listing, must keep it.
    const isSortable =
      !entry.columns.some((column) => column.isCode || column.isIndented) &&
      !entry.rows.some((row) => row.marks.includes("starts-group"));
    this.titles = entry.columns.map(({ title, isNumber }, i) =>
      element("th", isNumber ? "number" : "", isSortable ? button("", () => this.sort(i), title) : title),
    );
    const table = element("table", "", element("thead", "", element("tr", "", ...this.titles)), this.body);
    const notes = [...entry.notes];
    if (entry.omitted) notes.push(`${counted(entry.omitted, "more row")} below the cutoff.`);
    this.element = element("section", "report", element("h2", "", entry.title));
    if (entry.rows.length) this.element.append(table, this.more);
    this.element.append(...notes.map((note) => element("p", "note", note)));
    this.element.dataset.table = entry.key;
    this.fill();
  }

  showMore() {
    if (this.rows.length > this.limit) this.limit += ROWS_AT_ONCE;
    this.showsCut = true;
    this.fill();
  }

  /** @param {number} position */
  sort(position) {
    const { isNumber } = this.entry.columns[position];
    const [usual, reverse] = isNumber ? ["descending", "ascending"] : ["ascending", "descending"];
    const order = this.titles[position].getAttribute("aria-sort") === usual ? reverse : usual;
    for (const title of this.titles) title.removeAttribute("aria-sort");
    withAttributes(this.titles[position], { "aria-sort": order });
    /** @type {(a: CellEntry, b: CellEntry) => number} */
    const compare = (a, b) =>
      isNumber ? cellNumber(a) - cellNumber(b) : cellText(a).localeCompare(cellText(b), "en", { numeric: true });
    const direction = order === "ascending" ? 1 : -1;
    this.rows = this.rows.toSorted((a, b) => direction * compare(a.cells[position], b.cells[position]));
    this.fill();
  }

  fill() {
    const { columns } = this.entry;
    const shown = this.rows
      .filter((row) => this.showsCut || !row.marks.includes("cut"))
      .slice(0, this.limit);
    this.body.replaceChildren(
      ...shown.map(({ cells, depth, marks }) =>
        element("tr", marks.join(" "), ...cells.map((cell, i) => tableCell(columns[i], cell, depth, this.linker))),
      ),
    );
    this.more.hidden = shown.length === this.rows.length;
    this.more.textContent = `Show more (${counted(this.rows.length - shown.length, "row")})`;
  }
}
