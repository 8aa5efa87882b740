// A list of costs, with a row of titles.

import { button, element, refill, withAttributes, withBar } from "./dom.js";
import { RowList } from "./list.js";
import { bareCost, changeClass, grouped, percent, signed } from "./wording.js";

/**
 * @import { Amounts } from "./wording.js"
 * @import { Session } from "../data/session.js"
 */
/**
 * @template Item
 * @typedef {object} GridColumn
 * @property {string} key
 * @property {string} title
 * @property {string} kind A class of the style sheet.
 * @property {(item: Item) => HTMLElement} cell
 * @property {(item: Item) => number | string} [order] Numbers sort downwards, texts upwards.
 */

/**
 * The columns for self or for total cost.
 * @param {Session} session
 * @param {"self" | "total"} key
 * @returns {GridColumn<Amounts>[]}
 */
export function costColumns({ measure, costs }, key) {
  const [name, secondKey] = /** @type {const} */ ({
    self: ["Self", "secondSelf"],
    total: ["Total", "secondTotal"],
  })[key];
  const whole = costs.total[0];
  /** @type {(suffix: string, title: string, order: (item: Amounts) => number,
   *          cell: (value: number, item: Amounts) => HTMLElement) => GridColumn<Amounts>} */
  const column = (suffix, title, order, cell) => ({
    key: key + suffix, title, kind: "number", order, cell: (item) => cell(order(item), item),
  });
  /** @param {number} cost */
  const plain = (cost) => element("span", cost ? "" : "faint", bareCost(measure, cost));
  if (measure.isComparison) {
    /** @param {Amounts} item */
    const sides = (item) => measure.sides(item[key], item[secondKey]);
    return [
      column("", `${name} Δ`, (item) => sides(item).change, (change, item) =>
        element("span", changeClass(change, Boolean(item.real?.[key])), signed(change, bareCost(measure, change)))),
      column("-base", "Base", (item) => sides(item).base, plain),
      column("-new", "New", (item) => sides(item).next, plain),
    ];
  }
  return [
    column("", `${name} %`, (item) => item[key], (cost) =>
      withBar(element("span", cost ? "" : "faint", percent(cost, whole)), cost / whole)),
    column("-cost", measure.unit === "seconds" ? "Seconds" : "Events", (item) => item[key], plain),
    column("-samples", "Samples", (item) => item[secondKey], (count) =>
      element("span", "faint", grouped(count))),
  ];
}

/**
 * @param {string} text
 * @param {(Node | string)[]} before
 */
export function textCell(text, ...before) {
  return withAttributes(element("span", "", ...before, text), { title: text });
}

/** @template Item */
export class Grid {
  /**
   * @param {string} name
   * @param {{moved?: (item: Item) => void, opened: (item: Item) => void,
   *          sorted?: (sort: string) => void}} actions
   */
  constructor(name, actions) {
    this.actions = actions;
    /** @type {Item[]} */
    this.items = [];
    /** @type {GridColumn<Item>[]} */
    this.columns = [];
    this.list = new RowList(name, {
      row: (index) => this.row(this.items[index]),
      moved: (index) => actions.moved?.(this.items[index]),
      opened: (index) => actions.opened(this.items[index]),
    });
    this.titles = withAttributes(element("div", "titles"), { role: "row" });
    this.element = this.list.element;
    this.element.prepend(this.titles);
    this.list.rows.addEventListener("click", (event) => {
      const index = this.list.indexAt(event);
      if (index < 0) return;
      const isOnHandle = /** @type {Element} */ (event.target).classList.contains("handle");
      this.list.moveTo(index);
      if (event.detail === 2 || isOnHandle) actions.opened(this.items[index]);
    });
  }

  /** @param {Item} item */
  row(item) {
    const cells = this.columns.map((column) => {
      const cell = withAttributes(column.cell(item), { role: "gridcell" });
      cell.classList.add(column.kind);
      return cell;
    });
    return element("div", "row", ...cells);
  }

  /**
   * @param {GridColumn<Item>[]} columns
   * @param {Item[]} items
   * @param {string} sort A column's key, after a minus for the reverse order.
   */
  fill(columns, items, sort = "") {
    const isReversed = sort.startsWith("-");
    const sorted = columns.find(({ key }) => key === sort.replace(/^-/, "")) ?? columns[0];
    this.columns = columns;
    this.items = this.actions.sorted ? sortedBy(items, sorted, isReversed) : items;
    this.list.count = items.length;
    this.list.rows.classList.toggle("empty", !items.length);
    refill(this.titles, columns.map((column) => this.title(column, column === sorted, isReversed)));
  }

  /**
   * @param {GridColumn<Item>} column
   * @param {boolean} isSorted
   * @param {boolean} isReversed
   */
  title({ key, title, kind }, isSorted, isReversed) {
    const { sorted } = this.actions;
    const cell = withAttributes(element("span", kind, title), { role: "columnheader" });
    if (!sorted) return cell;
    cell.replaceChildren(button("", () => sorted(isSorted && !isReversed ? `-${key}` : key), title));
    const order = (kind === "number") === isReversed ? "ascending" : "descending";
    return isSorted ? withAttributes(cell, { "aria-sort": order }) : cell;
  }

  /** @param {number} cursor */
  draw(cursor) {
    const hasMoved = cursor !== this.list.cursor;
    this.list.cursor = cursor;
    if (hasMoved && cursor >= 0) this.list.reveal();
    this.list.draw();
  }
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {GridColumn<Item>} column
 * @param {boolean} isReversed
 */
function sortedBy(items, column, isReversed) {
  const direction = (column.kind === "number") === isReversed ? 1 : -1;
  return items
    .map((item) => ({ item, key: column.order?.(item) ?? 0 }))
    .sort((a, b) => direction * (Number(a.key > b.key) - Number(a.key < b.key)))
    .map(({ item }) => item);
}
