// Numbers and names as people read them. Like the text reports, they do not follow the locale.

import { element } from "./dom.js";

/**
 * @import { Session } from "../data/session.js"
 * @import { Measure } from "../data/measure.js"
 * @typedef {{self: number, total: number, secondSelf: number, secondTotal: number,
 *            real?: {self: number, total: number}}} Amounts `real` is not 0 for a change beyond noise.
 */

/** @param {number} number */
export function grouped(number) {
  return String(Math.round(number) || 0).replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${grouped(count)} ${noun}${Math.round(count) === 1 ? "" : "s"}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  return (whole ? (100 * part) / whole : 0).toFixed(2);
}

/** @param {number} seconds */
export function duration(seconds) {
  const size = Math.abs(seconds);
  if (size >= 1 || !size) return `${seconds.toFixed(3)} s`;
  const [factor, unit] = size >= 1e-3 ? [1e3, "ms"] : [1e6, "µs"];
  return `${(seconds * factor).toFixed(1)} ${unit}`;
}

/**
 * For a column, whose title has the unit.
 * @param {Measure} measure
 * @param {number} cost
 */
export function bareCost(measure, cost) {
  const amount = cost * measure.scale;
  if (measure.unit === "events" || Math.abs(amount) >= 1e5) return grouped(amount);
  if (amount && Math.abs(amount) < 1e-6) return amount.toExponential(1);
  return amount.toFixed(amount && Math.abs(amount) < 0.0005 ? 6 : 3);
}

/**
 * @param {Measure} measure
 * @param {number} cost
 */
export function wordedCost(measure, cost) {
  if (measure.unit === "seconds") return duration(cost * measure.scale);
  // A comparison's basis makes units too long to repeat, so the header alone has them.
  return measure.isComparison ? bareCost(measure, cost) : `${bareCost(measure, cost)} ${measure.unit}`;
}

/**
 * @param {number} change
 * @param {string} text
 */
export function signed(change, text) {
  return change > 0 ? `+${text}` : text;
}

/**
 * @param {number} change
 * @param {boolean} isReal
 */
export function changeClass(change, isReal) {
  if (!change || !isReal) return "faint";
  return change > 0 ? "worse" : "better";
}

/**
 * The parts of a line about one cost.
 * @param {Session} session
 * @param {number} cost
 * @param {number} second
 */
export function costParts({ measure, costs }, cost, second) {
  if (!measure.isComparison) {
    const share = `${percent(cost, costs.total[0])}%`;
    return [share, wordedCost(measure, cost), counted(second, "sample")];
  }
  const { base, next, change } = measure.sides(cost, second);
  return [
    signed(change, wordedCost(measure, change)),
    base || !next ? signed(change, `${percent(change, base)}%`) : "new",
    `${bareCost(measure, base)} → ${bareCost(measure, next)}`,
  ];
}

/**
 * @param {Session} session
 * @param {Amounts} amounts
 */
export function amountsTable(session, { self, total, secondSelf, secondTotal }) {
  const lines = [
    ["Total", ...costParts(session, total, secondTotal)],
    ["Self", ...costParts(session, self, secondSelf)],
  ];
  const cells = lines.flatMap((line) => line.map((text) => element("span", "", text)));
  return element("div", "amounts", ...cells);
}

/**
 * @param {import("../data/measure.js").Costs} sums
 * @param {number} key
 * @returns {Amounts}
 */
export function amountsAt({ self, total, secondSelf, secondTotal }, key) {
  return {
    self: self[key],
    total: total[key],
    secondSelf: secondSelf[key],
    secondTotal: secondTotal[key],
  };
}

/**
 * Ever shorter forms of a name: whole; without arguments and template arguments; with one scope; with none.
 * @param {string} name
 */
export function shorterNames(name) {
  const offset = /\+(0x[0-9a-f]+)$/.exec(name)?.[1];
  if (offset) return [name, name, name, offset];
  let depth = 0;
  const bare = name.replace(/operator(?:\(\)|[<>=-]+)|->|\(anonymous namespace\)::|[^]/g, (part) => {
    if (part[0] === "(" && part.length > 1) return "";
    if (part === "<" || part === "(") depth++;
    else if (depth && (part === ">" || part === ")")) depth--;
    else if (!depth) return part;
    return "";
  });
  const plain = bare.replace(/ const\b/g, "").replace(/^::/, "") || name;
  const scopes = plain.split("::").filter(Boolean);
  return [name, plain, scopes.slice(-2).join("::") || plain, scopes.pop() ?? plain];
}

/**
 * For a narrow list.
 * @param {string} name
 */
export function shortName(name) {
  const [, plain, scoped] = shorterNames(name);
  return plain.length > 36 ? scoped : plain;
}
