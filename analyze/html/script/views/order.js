// One thread's stacks from left to right in time.

import { NS_PER_SECOND } from "../data/session.js";
import { Chart } from "../widgets/chart.js";
import { element } from "../widgets/dom.js";
import { duration } from "../widgets/wording.js";

/**
 * @import { Session } from "../data/session.js"
 * @typedef {{from: number, to: number}} Span In nanoseconds.
 * @typedef {import("../widgets/chart.js").Box<Span>} OrderBox
 */

/** @param {Session} session */
function orderedSpan(session) {
  return session.view.range.length ? session.filter : session.window;
}

/**
 * The costliest of the chosen threads.
 * @param {Session} session
 */
function orderedTrack({ measure, view }) {
  return measure.rows?.tracks.find(({ thread }) => !view.threads.length || view.threads.includes(thread));
}

/**
 * @param {Session} session
 * @param {number} width
 * @param {number} levelCount
 */
function layOutOrder(session, width, levelCount) {
  const { tree, measure } = session;
  const { rows } = measure;
  const track = orderedTrack(session);
  /** @type {OrderBox[][]} */
  const levels = [];
  if (!rows || !track) return levels;
  const { from, to } = orderedSpan(session);
  const step = (to - from) / width;
  /** @type {OrderBox[]} */
  const open = [];
  for (let x = 0; x < width; x++) {
    const time = from + x * step;
    const row = rows.rowAt(track, time + step, step);
    const isShown = row >= 0 && (measure.aspect !== "waiting" || rows.isWaiting(row));
    const stack = [];
    for (let node = isShown ? tree.bearer[rows.nodes[row]] : 0; node; node = tree.parent[node]) stack.push(node);
    stack.reverse().length = Math.min(stack.length, levelCount);
    stack.forEach((node, depth) => {
      if (open[depth]?.fn !== tree.fn[node]) {
        const isInlined = Boolean(tree.isInlined[node]);
        open.length = depth;
        open.push({ left: x, right: x, depth, fn: tree.fn[node], isInlined, item: { from: time, to: time } });
        (levels[depth] ??= []).push(open[depth]);
      }
      open[depth].right = x + 1;
      open[depth].item.to = time + step;
    });
    open.length = stack.length;
  }
  return levels;
}

/**
 * With Ctrl, which a pinch also sends, the wheel zooms about the pointer. Sideways, it moves.
 * @param {Session} session
 * @param {WheelEvent} event
 * @param {number} width
 */
function takeWheel(session, event, width) {
  const sideways = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
  if (!event.ctrlKey && !event.shiftKey && Math.abs(sideways) <= Math.abs(event.deltaY)) return;
  event.preventDefault();
  const whole = session.window;
  const { from, to } = orderedSpan(session);
  const factor = event.ctrlKey ? Math.exp(Math.max(-30, Math.min(30, event.deltaY)) / 100) : 1;
  const length = (to - from) * factor;
  const shift = ((to - from - length) * event.offsetX + (event.ctrlKey ? 0 : sideways * length)) / width;
  const start = Math.max(whole.from, Math.min(whole.to - length, from + shift));
  session.adjust({ range: length < whole.to - whole.from ? session.rangeOf(start, start + length) : [] });
}

/**
 * @param {import("../widgets/colours.js").Colours} colours
 * @returns {import("./tabs.js").Tab}
 */
export function orderTab(colours) {
  const { session } = colours;
  /** @param {Span} span */
  const spanText = ({ from, to }) =>
    `${duration((to - from) / NS_PER_SECOND)}, from ${duration(from / NS_PER_SECOND)}`;
  /** @type {Chart<Span>} */
  const chart = new Chart("Time order", colours, {
    inputs: () => [session.measure, session.tree, orderedTrack(session), spanText(orderedSpan(session)),
      String(session.view.range)],
    layOut: (width, levelCount) => layOutOrder(session, width, levelCount),
    colour: ({ fn, isInlined }) => colours.ofFunction(fn, isInlined),
    amounts: ({ item }) => element("div", "", `About ${spanText(item)}`),
    opened: ({ item }) => session.go({ range: session.rangeOf(item.from, item.to) }),
  });
  chart.canvas.addEventListener("wheel", (event) => takeWheel(session, event, chart.canvas.clientWidth), {
    passive: false,
  });
  const caption = element("p", "caption");
  const draw = () => {
    const track = orderedTrack(session);
    const isOneOfSeveral = session.view.threads.length !== 1 && session.measure.rows?.tracks.length !== 1;
    caption.textContent = track
      ? `${session.threadName(track.thread)}: ${spanText(orderedSpan(session))}.` +
        (isOneOfSeveral ? " Click another thread in the timeline to see its stacks." : "")
      : "";
    chart.draw();
  };
  return { key: "order", title: "Time order", element: element("div", "", caption, chart.element), draw };
}
