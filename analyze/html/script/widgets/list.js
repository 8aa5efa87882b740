import { dispatchKey, element, withAttributes } from "./dom.js";

/**
 * @typedef {object} ListSource
 * @property {(index: number) => HTMLElement} row
 * @property {(index: number) => void} [moved] The cursor has come to a row.
 * @property {(index: number) => void} opened By Enter or a double click.
 */

/** A scrolling list with a cursor. Only the rows in sight exist, so its length does not matter. */
export class RowList {
  /**
   * @param {string} name
   * @param {ListSource} source
   */
  constructor(name, source) {
    this.name = name;
    this.source = source;
    this.count = 0;
    this.cursor = -1;
    this.rowHeight = 24;
    this.rows = withAttributes(element("div", "rows"), { role: "rowgroup" });
    this.element = element("div", "list", this.rows);
    withAttributes(this.element, { tabindex: 0, role: "grid", "aria-label": name });
    this.element.addEventListener("scroll", () => this.draw());
    this.element.addEventListener("keydown", (event) => this.takeKey(event));
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  /** @param {MouseEvent} event */
  indexAt(event) {
    const index = Math.floor((event.clientY - this.rows.getBoundingClientRect().top) / this.rowHeight);
    return index < this.count ? index : -1;
  }

  /** @param {KeyboardEvent} event */
  takeKey(event) {
    if (event.target !== this.element || !this.count) return;
    const page = Math.floor(this.element.clientHeight / this.rowHeight) - 2;
    dispatchKey(event, {
      ArrowDown: () => this.moveTo(this.cursor + 1),
      ArrowUp: () => this.moveTo(this.cursor - 1),
      PageDown: () => this.moveTo(this.cursor + Math.max(1, page)),
      PageUp: () => this.moveTo(this.cursor - Math.max(1, page)),
      Home: () => this.moveTo(0),
      End: () => this.moveTo(this.count - 1),
      Enter: () => this.source.opened(Math.max(0, this.cursor)),
    });
  }

  /** @param {number} index */
  moveTo(index) {
    this.cursor = Math.max(0, Math.min(this.count - 1, index));
    this.reveal();
    this.draw();
    this.source.moved?.(this.cursor);
  }

  reveal() {
    const { element: scroller, rowHeight } = this;
    const top = this.cursor * rowHeight;
    this.rows.style.height = `${this.count * rowHeight}px`;
    const lowest = top + rowHeight + this.rows.offsetTop - scroller.clientHeight;
    scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, lowest));
  }

  draw() {
    const { element: scroller, rowHeight } = this;
    if (!scroller.offsetParent) return;
    this.rows.style.height = `${this.count * rowHeight}px`;
    const first = Math.floor(scroller.scrollTop / rowHeight);
    const end = Math.min(this.count, first + 2 + Math.ceil(scroller.clientHeight / rowHeight));
    const rows = [];
    for (let index = first; index < end; index++) {
      const row = this.source.row(index);
      withAttributes(row, { role: "row", id: `${this.name}-${index}`, "aria-rowindex": index + 1 });
      row.classList.toggle("cursor", index === this.cursor);
      Object.assign(row.style, { top: `${index * rowHeight}px`, height: `${rowHeight}px` });
      rows.push(row);
    }
    this.rows.replaceChildren(...rows);
    withAttributes(scroller, {
      "aria-rowcount": this.count,
      "aria-activedescendant": `${this.name}-${this.cursor}`,
    });
  }
}
