// A track for each thread. Dragging keeps a range of time, and a click on a name keeps a thread.

import { WALL_STATES } from "../data/rows.js";
import { NS_PER_SECOND } from "../data/session.js";
import { byId, dispatchKey, element, hideTooltip, inputById, showTooltip, withAttributes } from "../widgets/dom.js";
import { textCell } from "../widgets/grid.js";
import { RowList } from "../widgets/list.js";
import { counted, duration, shortName, wordedCost } from "../widgets/wording.js";
import { drawRuler, drawTrack, markedNodes } from "./tracks.js";

/** @import { Track } from "../data/rows.js" */

/** In pixels: how near an edge of the range a drag takes hold of it, and the shortest drag. */
const GRIP = 4;
const TRACKS_IN_SIGHT = 5.5;
const TOOLTIP_FRAMES = 10;

export class Timeline {
  /** @param {import("../widgets/colours.js").Colours} colours */
  constructor(colours) {
    this.colours = colours;
    this.session = colours.session;
    this.element = byId("timeline");
    this.ruler = /** @type {HTMLCanvasElement} */ (byId("ticks"));
    this.list = new RowList("threads", {
      row: (index) => this.row(index),
      opened: (index) => this.chooseThreads(index, false),
    });
    /** @type {{anchor: number, startX: number, hasMoved: boolean} | undefined} */
    this.drag = undefined;
    byId("tracks").append(this.list.element);
    this.listenToPointer();
    this.listenToControls();
    new ResizeObserver(() => this.draw()).observe(this.ruler);
  }

  /** The tracks of each row. With several threads, the first row is all of them. */
  get lanes() {
    const tracks = this.session.measure.rows?.tracks ?? [];
    return this.session.remember("lanes", [tracks], () => [
      ...(tracks.length > 1 ? [tracks] : []),
      ...tracks.map((track) => [track]),
    ]);
  }

  listenToPointer() {
    const { element: area, session } = this;
    area.addEventListener("pointerdown", (event) => {
      if (event.button || !this.isOverTime(event)) return;
      const anchor = this.oppositeEdge(event) ?? this.timeAt(event);
      this.drag = { anchor, startX: event.clientX, hasMoved: false };
      area.setPointerCapture(event.pointerId);
    });
    area.addEventListener("pointermove", (event) => (this.drag ? this.dragTo(event) : this.hover(event)));
    area.addEventListener("pointerleave", hideTooltip);
    area.addEventListener("lostpointercapture", () => {
      session.go(this.drag?.hasMoved ? {} : { range: [] });
      this.drag = undefined;
      hideTooltip();
    });
    this.list.rows.addEventListener("click", (event) => {
      const index = this.list.indexAt(event);
      if (index < 0 || this.isOverTime(event)) return;
      this.list.cursor = index;
      this.chooseThreads(index, event.ctrlKey || event.metaKey || event.shiftKey);
    });
  }

  listenToControls() {
    const { session, list } = this;
    list.element.addEventListener("keydown", (event) =>
      dispatchKey(event, { " ": () => this.chooseThreads(Math.max(0, list.cursor), true) }),
    );
    byId("magnify").addEventListener("click", () => this.magnify());
    const fields = [inputById("from"), inputById("to")];
    for (const field of fields) {
      field.addEventListener("change", () => {
        const [from, to] = fields.map(({ value }) => parseFloat(value.replace(",", ".")));
        const range = [from || 0, Number.isFinite(to) ? to : Math.ceil(session.window.to / 1e6) / 1e3];
        const isValid = range[0] < range[1] && fields.some(({ value }) => value.trim());
        const grain = session.measure.rows?.grain ?? 1;
        /** @param {number} seconds */
        const onGrain = (seconds) => (Math.round((seconds * NS_PER_SECOND) / grain) * grain) / NS_PER_SECOND;
        session.go({ range: isValid ? range.map(onGrain) : [] });
      });
    }
  }

  get canMagnify() {
    const { range, window } = this.session.view;
    return range.length > 0 && String(range) !== String(window);
  }

  magnify() {
    this.session.go({ window: this.canMagnify ? this.session.view.range : [] });
  }

  /** @param {MouseEvent} event */
  isOverTime({ clientX }) {
    const { left, right } = this.ruler.getBoundingClientRect();
    return clientX >= left && clientX < right - 12 * Number(this.list.count > TRACKS_IN_SIGHT);
  }

  /** @param {MouseEvent} event */
  timeAt({ clientX }) {
    const { left, width } = this.ruler.getBoundingClientRect();
    const { from, to } = this.session.window;
    return from + (to - from) * Math.max(0, Math.min(1, (clientX - left) / width));
  }

  /** @param {number} time */
  clientXOf(time) {
    const { left, width } = this.ruler.getBoundingClientRect();
    const { from, to } = this.session.window;
    return left + width * Math.max(0, Math.min(1, (time - from) / (to - from)));
  }

  /**
   * If the pointer is on one edge of the range: the time of the other.
   * @param {MouseEvent} event
   */
  oppositeEdge({ clientX }) {
    const { from, to } = this.session.filter;
    if (!this.canMagnify) return undefined;
    if (Math.abs(clientX - this.clientXOf(from)) <= GRIP) return to;
    return Math.abs(clientX - this.clientXOf(to)) <= GRIP ? from : undefined;
  }

  /** @param {PointerEvent} event */
  dragTo(event) {
    const { drag, session } = this;
    if (!drag || (!drag.hasMoved && Math.abs(event.clientX - drag.startX) < GRIP)) return;
    drag.hasMoved = true;
    const time = this.timeAt(event);
    session.preview({ range: session.rangeOf(Math.min(time, drag.anchor), Math.max(time, drag.anchor)) });
    showTooltip(event, [duration(session.view.range[1] - session.view.range[0])]);
  }

  /** @param {PointerEvent} event */
  hover(event) {
    const isOverTime = this.isOverTime(event);
    const overTime = this.oppositeEdge(event) === undefined ? "crosshair" : "ew-resize";
    this.element.style.cursor = isOverTime ? overTime : "";
    const time = this.timeAt(event);
    const lane = this.lanes[this.list.indexAt(event)];
    const stack = lane?.length === 1 ? this.stackAt(lane[0], time) : [];
    showTooltip(event, isOverTime ? [element("div", "faint", duration(time / NS_PER_SECOND)), ...stack] : []);
  }

  /**
   * The innermost frames of the sample under the pointer.
   * @param {Track} track
   * @param {number} time
   */
  stackAt(track, time) {
    const { session, colours } = this;
    const { tree, measure: { rows }, window } = session;
    const row = rows?.rowAt(track, time, (GRIP * (window.to - window.from)) / this.ruler.clientWidth) ?? -1;
    if (!rows || row < 0) return [];
    const lines = rows.states ? [element("div", "name", WALL_STATES[rows.states[row]])] : [];
    for (let node = tree.bearer[rows.nodes[row]]; node && lines.length < TOOLTIP_FRAMES; node = tree.parent[node]) {
      const name = session.nameOf(tree.fn[node]);
      lines.push(element("div", "wide", colours.functionSwatch(tree.fn[node]), shortName(name)));
    }
    return lines;
  }

  /**
   * @param {number} index
   * @param {boolean} adds
   */
  chooseThreads(index, adds) {
    const { threads } = this.session.view;
    const lane = this.lanes[index];
    const { thread } = lane[0];
    const others = threads.filter((each) => each !== thread);
    const isChosen = others.length < threads.length;
    if (lane.length > 1 || (isChosen && !others.length)) this.session.go({ threads: [] });
    else if (adds) this.session.go({ threads: isChosen ? others : [...others, thread] });
    else this.session.go({ threads: [thread] });
  }

  /** @param {number} index */
  row(index) {
    const { session, colours } = this;
    const { measure, view } = session;
    const lane = this.lanes[index];
    const size = { width: this.ruler.clientWidth, height: this.list.rowHeight - 3 };
    const inputs = [measure, markedNodes(session), String(view.window), size.width, colours.isDark];
    /** @type {Map<number, HTMLCanvasElement>} */
    const drawn = session.remember("tracks", inputs, () => new Map());
    const canvas = drawn.get(index) ?? element("canvas");
    if (!drawn.has(index) && size.width) drawTrack(canvas, colours, lane, size);
    drawn.set(index, canvas);
    canvas.style.width = `${size.width}px`;

    const name = lane.length > 1 ? `All ${counted(lane.length, "thread")}` : session.threadName(lane[0].thread);
    const label = withAttributes(textCell(name), { role: "gridcell" });
    label.title += `\n${wordedCost(measure, lane.reduce((sum, track) => sum + track.weight, 0))}`;
    const isChosen = lane.length === 1 && view.threads.includes(lane[0].thread);
    const row = element("div", view.threads.length && !isChosen ? "track left-out" : "track", label, canvas);
    return withAttributes(row, { "aria-selected": isChosen });
  }

  drawRange() {
    const { view, filter } = this.session;
    const band = byId("range");
    const [left, right] = [this.clientXOf(filter.from), this.clientXOf(filter.to)];
    band.hidden = !this.canMagnify;
    Object.assign(band.style, { left: `${left}px`, width: `${right - left}px` });
    Object.values(this.session.window).forEach((ns, i) => {
      const field = inputById(i ? "to" : "from");
      field.value = String(view.range[i] ?? "");
      field.placeholder = String(Number((ns / NS_PER_SECOND).toFixed(3)));
    });
    const magnify = /** @type {HTMLButtonElement} */ (byId("magnify"));
    magnify.disabled = !this.canMagnify && !view.window.length;
    magnify.textContent = this.canMagnify || magnify.disabled ? "Zoom" : "Whole";
  }

  draw() {
    if (!this.element.offsetParent) return;
    const { list, lanes } = this;
    list.count = lanes.length;
    list.rowHeight = lanes.length === 1 ? 48 : 25;
    this.session.remember("timeline's height", [lanes.length], () => {
      list.element.style.height = `${Math.min(lanes.length, TRACKS_IN_SIGHT) * list.rowHeight}px`;
      list.element.classList.toggle("resizable", lanes.length > TRACKS_IN_SIGHT);
    });
    drawRuler(this.ruler, this.colours);
    list.draw();
    this.drawRange();
  }
}
