// The side panel: the chosen function with its callers and callees, or else the costliest functions.

import { costlyKeys, neighboursOf } from "../data/sums.js";
import { NONE } from "../data/tree.js";
import { button, byId, element, refill, withAttributes, withBar } from "../widgets/dom.js";
import { amountsAt, amountsTable, changeClass, costParts, grouped, shortName } from "../widgets/wording.js";

/** @import { Colours } from "../widgets/colours.js" */

const PANEL_ROWS = 12;

/**
 * @param {Colours} colours
 * @param {string} title
 * @param {{functions: number[], costs: Float64Array, seconds: Float64Array, isSelf?: boolean}} list
 * @param {number} limit
 * @returns {HTMLElement}
 */
function functionList(colours, title, list, limit) {
  const { session } = colours;
  const { measure } = session;
  const { costs, seconds } = list;
  /** @param {number} fn */
  const amount = (fn) => (measure.isComparison ? measure.sides(costs[fn], seconds[fn]).change : costs[fn]);
  const functions = list.functions.filter((fn) => costs[fn] || seconds[fn]);
  functions.sort((a, b) => Math.abs(amount(b)) - Math.abs(amount(a)));
  const rows = functions.slice(0, limit).map((fn) => {
    const parts = costParts(session, costs[fn], seconds[fn]);
    const name = session.nameOf(fn);
    const number = element("span", "number", parts[0]);
    const real = list.isSelf ? measure.real.self : measure.real.total;
    if (measure.isComparison) number.classList.add("change", changeClass(amount(fn), real.has(fn)));
    const row = button("neighbour", () => session.go({ function: fn }),
      withBar(number, amount(fn) / amount(functions[0])),
      element("span", "wide", colours.functionSwatch(fn), shortName(name)));
    return withAttributes(row, { title: `${name}\n${session.moduleOf(fn).name}\n${parts.join(", ")}` });
  });
  const section = withAttributes(element("section", "", element("h2", "", title), ...rows), { "aria-label": title });
  if (!rows.length) section.append(element("p", "faint", "None"));
  if (functions.length > limit) {
    const showMore = () => refill(section, [...functionList(colours, title, list, limit * 4).childNodes]);
    section.append(button("link", showMore, `${grouped(functions.length - limit)} more`));
  }
  return section;
}

/**
 * @param {Colours} colours
 * @param {number} fn
 */
function aboutFunction(colours, fn) {
  const { session } = colours;
  const { tree, costs, profile } = session;
  const { callers, callees } = neighboursOf(tree, costs, profile.functions.length, fn);
  /** @type {(title: string, sums: import("../data/measure.js").Costs) => HTMLElement} */
  const calls = (title, sums) => {
    const list = { functions: costlyKeys(sums), costs: sums.total, seconds: sums.secondTotal };
    return functionList(colours, title, list, PANEL_ROWS);
  };
  /** @param {boolean} invert */
  const focus = (invert) => () =>
    session.go({ tab: session.view.tab === "calls" ? "calls" : "flame", focus: fn, invert, zoom: [] });
  const actions = [
    withAttributes(button("", focus(false), "Focus"), { title: "All its calls as one graph (f)" }),
    withAttributes(button("", focus(true), "Paths to it"), { title: "All its callers as one graph" }),
  ];
  if (session.listingOf(fn)) {
    actions.push(button("", () => session.go({ tab: "source" }), "Source"));
  }
  const close = button("close", () => session.go({ function: NONE }), "×");
  return [
    withAttributes(close, { "aria-label": "Choose no function" }),
    element("h2", "name", session.nameOf(fn)),
    withAttributes(element("p", "faint", colours.functionSwatch(fn), session.moduleOf(fn).name), {
      title: session.moduleOf(fn).path,
    }),
    amountsTable(session, amountsAt(session.functionCosts, fn)),
    element("div", "actions", ...actions),
    calls("Callers", callers),
    calls("Callees", callees),
  ];
}

/** @param {Colours} colours */
function aboutCostliest(colours) {
  const { functionCosts: sums, matches, measure } = colours.session;
  const functions = costlyKeys(sums).filter((fn) => matches?.[fn] !== 0);
  const usual = measure.isComparison ? "Largest changes in self cost" : "Most self cost";
  const list = matches
    ? { functions, costs: sums.total, seconds: sums.secondTotal }
    : { functions, costs: sums.self, seconds: sums.secondSelf, isSelf: true };
  return [functionList(colours, matches ? "Matches, by total cost" : usual, list, 3 * PANEL_ROWS)];
}

/** @param {Colours} colours */
export function drawPanel(colours) {
  const { session } = colours;
  const fn = session.view.function;
  session.remember("panel", [session.costs, fn, session.matches, colours.isDark], () => {
    refill(byId("panel"), fn === NONE ? aboutCostliest(colours) : aboutFunction(colours, fn));
    byId("panel").scrollTop = 0;
  });
}
