import { NONE } from "../data/tree.js";
import { blankCanvas, byId, dispatchKey, element, hideTooltip, showTooltip, withAttributes } from "./dom.js";
import { shorterNames } from "./wording.js";

const BOX_HEIGHT = 19;
/** Laid out below the visible ones, so that there is always room to scroll to. */
const SPARE_LEVELS = 40;

/**
 * @template Item
 * @typedef {object} Box
 * @property {number} left
 * @property {number} right
 * @property {number} depth
 * @property {number} fn
 * @property {boolean} isInlined
 * @property {boolean} [isAbove] It only leads to the zoomed box, and is not to scale.
 * @property {Item} item
 */
/**
 * @template Item
 * @typedef {object} ChartSource
 * @property {() => unknown[]} inputs The layout holds while these stay the same.
 * @property {(width: number, levels: number) => Box<Item>[][]} layOut By depth, from left to right.
 * @property {(box: Box<Item>) => string} colour
 * @property {(box: Box<Item>) => HTMLElement} amounts
 * @property {(box: Box<Item>) => void} opened
 */

/**
 * Boxes of functions in levels, on a canvas: the flame graph and the time order.
 * @template Item
 */
export class Chart {
  /**
   * @param {string} name
   * @param {import("./colours.js").Colours} colours
   * @param {ChartSource<Item>} source
   */
  constructor(name, colours, source) {
    this.name = name;
    this.colours = colours;
    this.session = colours.session;
    this.source = source;
    /** @type {Box<Item>[][]} */
    this.levels = [];
    /** @type {Box<Item> | undefined} */
    this.cursor = undefined;
    /** @type {Map<number, {text: string, width: number}[]>} */
    this.labels = new Map();
    this.canvas = element("canvas");
    this.extent = element("div", "", this.canvas);
    this.element = element("div", "chart", this.extent);
    withAttributes(this.element, { tabindex: 0, role: "application", "aria-label": name });
    this.listen();
  }

  listen() {
    const { canvas, element: scroller } = this;
    scroller.addEventListener("scroll", () => {
      hideTooltip();
      this.draw();
    });
    scroller.addEventListener("keydown", (event) => this.takeKey(event));
    canvas.addEventListener("mouseleave", hideTooltip);
    canvas.addEventListener("mousemove", (event) => {
      const box = this.boxAt(event);
      canvas.style.cursor = box ? "pointer" : "";
      showTooltip(event, box ? this.describe(box) : []);
    });
    canvas.addEventListener("click", (event) => {
      const box = this.boxAt(event);
      if (box && event.detail === 2) this.open(box);
      else this.choose(box);
    });
    new ResizeObserver(() => this.draw()).observe(scroller);
  }

  /** @param {MouseEvent} event */
  boxAt({ offsetX: x, offsetY: y }) {
    const level = this.levels[Math.floor((y + this.element.scrollTop) / BOX_HEIGHT)];
    return level?.find((box) => box.left <= x && x < Math.max(box.right, box.left + 1));
  }

  /** @param {Box<Item>} box */
  describe(box) {
    const { session, colours } = this;
    const name = element("div", "name", session.nameOf(box.fn));
    if (box.fn === NONE) return [name, this.source.amounts(box)];
    const place = session.moduleOf(box.fn).name + (box.isInlined ? ", inlined" : "");
    return [name, element("div", "faint", colours.functionSwatch(box.fn), place), this.source.amounts(box)];
  }

  /** @param {Box<Item> | undefined} box */
  choose(box) {
    this.cursor = box;
    this.session.adjust({ function: box?.fn ?? NONE });
  }

  /** @param {Box<Item>} box */
  open(box) {
    hideTooltip();
    this.source.opened(box);
  }

  /** @param {KeyboardEvent} event */
  takeKey(event) {
    const { cursor, levels } = this;
    /** @param {(from: Box<Item>) => Box<Item> | undefined} step */
    const move = (step) => () => this.moveTo(cursor ? step(cursor) : levels[0]?.[0]);
    /** @type {(from: Box<Item>, by: number) => Box<Item> | undefined} */
    const beside = (from, by) => levels[from.depth][levels[from.depth].indexOf(from) + by];
    /** @type {(from: Box<Item>, by: number) => Box<Item> | undefined} */
    const widestAt = (from, by) =>
      levels[from.depth + by]
        ?.filter((box) => box.left < from.right - 0.01 && box.right > from.left + 0.01)
        .sort((a, b) => b.right - b.left - (a.right - a.left))[0];
    dispatchKey(event, {
      ArrowLeft: move((from) => beside(from, -1)),
      ArrowRight: move((from) => beside(from, 1)),
      ArrowUp: move((from) => widestAt(from, -1)),
      ArrowDown: move((from) => widestAt(from, 1)),
      Enter: () => cursor && this.open(cursor),
    });
  }

  /** @param {Box<Item> | undefined} box */
  moveTo(box) {
    if (!box) return;
    this.scrollTo(box.depth);
    this.choose(box);
    byId("spoken").replaceChildren(...this.describe(box));
  }

  /**
   * Scrolls so that a level is near the top, unless it is in the upper half already.
   * @param {number} depth
   */
  raise(depth) {
    const scroller = this.element;
    const top = depth * BOX_HEIGHT;
    if (top >= scroller.scrollTop && top < scroller.scrollTop + scroller.clientHeight / 2) return;
    const wanted = top < scroller.clientHeight / 2 ? 0 : top - 3 * BOX_HEIGHT;
    this.extent.style.height = `${wanted + scroller.clientHeight}px`;
    scroller.scrollTop = wanted;
  }

  layOut() {
    const { clientWidth: width, clientHeight: height, scrollTop } = this.element;
    const wanted = SPARE_LEVELS * (1 + Math.ceil((scrollTop + height) / BOX_HEIGHT / SPARE_LEVELS));
    const levels = this.session.remember(this.name, [...this.source.inputs(), width, wanted], () =>
      this.source.layOut(width, wanted),
    );
    const { cursor } = this;
    if (cursor && levels !== this.levels) {
      const middle = (cursor.left + cursor.right) / 2;
      const level = levels[cursor.depth] ?? [];
      this.cursor =
        level.find((box) => box.item === cursor.item) ??
        level.find((box) => box.fn === cursor.fn && box.left <= middle && middle <= box.right);
    }
    if (this.cursor?.fn !== this.session.view.function) this.cursor = undefined;
    this.levels = levels;
    this.extent.style.height = `${Math.max((levels.length + 1) * BOX_HEIGHT, scrollTop + height)}px`;
  }

  /** Scrolls to the widest box of a function that was chosen elsewhere, unless it is in sight. */
  revealChosen() {
    const fn = this.session.view.function;
    if (this.cursor || fn === NONE) return;
    const boxes = this.levels.flatMap((level) => level.filter((box) => box.fn === fn));
    const [widest] = boxes.sort((a, b) => b.right - b.left - (a.right - a.left));
    if (widest) this.scrollTo(widest.depth);
  }

  /** @param {number} depth */
  scrollTo(depth) {
    const scroller = this.element;
    const top = depth * BOX_HEIGHT;
    const lowest = top + 3 * BOX_HEIGHT - scroller.clientHeight;
    scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, lowest));
  }

  draw() {
    if (!this.element.offsetParent) return;
    this.layOut();
    this.session.remember(`${this.name}'s choice`, [this.session.view.function], () => this.revealChosen());
    const { clientWidth: width, clientHeight: height, scrollTop } = this.element;
    Object.assign(this.canvas.style, { width: `${width}px`, height: `${height}px` });
    const context = blankCanvas(this.canvas, width, height);
    const [text, faint, accent, match] = ["text", "faint", "accent", "match"].map((name) =>
      this.colours.named(name),
    );
    const inks = { text, faint, accent, match };
    if (!this.levels.length) {
      context.fillStyle = faint;
      context.fillText("No samples pass the filters.", 12, 20);
    }
    const first = Math.floor(scrollTop / BOX_HEIGHT);
    for (const level of this.levels.slice(first, first + 2 + height / BOX_HEIGHT)) {
      for (const box of level) this.drawBox(context, box, box.depth * BOX_HEIGHT - scrollTop, inks);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Box<Item>} box
   * @param {number} top
   * @param {Record<"text" | "faint" | "accent" | "match", string>} inks
   */
  drawBox(context, box, top, inks) {
    const { matches, view } = this.session;
    const isFound = Boolean(matches?.[box.fn]);
    const isDimmed = !isFound && (matches || box.isAbove);
    const room = box.right - box.left;
    const width = room > 3 ? room - 1 : Math.max(room, isFound ? 1 : 0);
    context.globalAlpha = isDimmed ? 0.4 : 1;
    context.fillStyle = isFound ? inks.match : this.source.colour(box);
    context.fillRect(box.left, top, width, BOX_HEIGHT - 1);
    context.globalAlpha = 1;
    if (box === this.cursor || (box.fn === view.function && box.fn !== NONE)) {
      const line = (context.lineWidth = box === this.cursor ? 2 : 1);
      context.strokeStyle = box === this.cursor ? inks.text : inks.accent;
      context.strokeRect(box.left + line / 2, top + line / 2, Math.max(0, width - line), BOX_HEIGHT - 1 - line);
    }
    if (width < 26) return;
    context.fillStyle = isDimmed ? inks.faint : inks.text;
    context.fillText(this.label(context, box.fn, width - 8), box.left + 4, top + BOX_HEIGHT / 2);
  }

  /**
   * The longest form of the name that fits, or else the start of the shortest.
   * @param {CanvasRenderingContext2D} context
   * @param {number} fn
   * @param {number} room
   */
  label(context, fn, room) {
    /** @param {string} text */
    const widthOf = (text) => context.measureText(text).width;
    const forms =
      this.labels.get(fn) ??
      shorterNames(this.session.nameOf(fn)).map((text) => ({ text, width: widthOf(text) }));
    this.labels.set(fn, forms);
    const fitting = forms.find(({ width }) => width <= room);
    if (fitting) return fitting.text;
    const { text, width } = forms[forms.length - 1];
    let length = Math.floor((text.length * room) / width);
    while (length > 0 && widthOf(`${text.slice(0, length)}…`) > room) length--;
    return length ? `${text.slice(0, length)}…` : "";
  }
}
