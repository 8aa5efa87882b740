import { Chart } from "../widgets/chart.js";
import { amountsTable } from "../widgets/wording.js";

/**
 * @import { Group } from "../data/groups.js"
 * @typedef {import("../widgets/chart.js").Box<Group>} FlameBox
 */

const NARROWEST_BOX = 0.4;

/**
 * @param {Group} group
 * @param {number} left
 * @param {number} right
 * @returns {FlameBox}
 */
function flameBox(group, left, right) {
  return { left, right, depth: group.depth, fn: group.fn, isInlined: group.isInlined, item: group };
}

/**
 * @param {Group} zoomed
 * @param {number} width
 * @param {number} levelCount
 */
function layOutFlame(zoomed, width, levelCount) {
  /** @type {FlameBox[][]} */
  const levels = [];
  if (!zoomed.total) return levels;
  for (let at = zoomed.parent; at; at = at.parent) {
    levels.push([{ ...flameBox(at, 0, width), isAbove: true }]);
  }
  levels.reverse();
  const scale = width / zoomed.total;
  for (let level = [flameBox(zoomed, 0, width)]; level.length; ) {
    if (levels.push(level) >= levelCount) break;
    const next = [];
    for (const box of level) {
      let { left } = box;
      for (const child of box.item.children) {
        if (child.total * scale < NARROWEST_BOX) break;
        next.push(flameBox(child, left, (left += child.total * scale)));
      }
    }
    level = next;
  }
  return levels;
}

/**
 * @param {import("../widgets/colours.js").Colours} colours
 * @returns {import("./tabs.js").Tab}
 */
export function flameTab(colours) {
  const { session } = colours;
  const zoomed = () => session.root.follow(session.view.zoom);
  /** @type {Chart<Group>} */
  const chart = new Chart("Flame graph", colours, {
    inputs: () => [zoomed()],
    layOut: (width, levelCount) => layOutFlame(zoomed(), width, levelCount),
    colour: ({ item, fn, isInlined }) =>
      session.measure.isComparison
        ? colours.ofChange(item.real.total / Math.max(item.total, item.secondTotal))
        : colours.ofFunction(fn, isInlined),
    amounts: ({ item }) => amountsTable(session, item),
    opened: ({ item }) => session.go({ zoom: item.path }),
  });
  const draw = () => {
    const { zoom, invert, focus } = session.view;
    session.remember("flame's place", [String(zoom), invert, focus], () => chart.raise(zoomed().depth));
    chart.draw();
  };
  return { key: "flame", title: "Flame graph", element: chart.element, isTree: true, draw };
}
