// The view, and its form in the address's fragment: only what differs from the first view.

import { NONE } from "./tree.js";

/** @typedef {ReturnType<typeof firstView>} View */

/** @param {boolean} inlines */
export function firstView(inlines) {
  return {
    tab: "",
    measure: 0,
    /** @type {number[]} From and to in seconds, or empty for the whole run. */
    range: [],
    /** @type {number[]} The same, for what the timeline shows. */
    window: [],
    /** @type {number[]} */
    threads: [],
    invert: false,
    inlines,
    search: "",
    function: NONE,
    focus: NONE,
    module: NONE,
    /** @type {number[]} The path of functions to the flame graph's widest box. */
    zoom: [],
    /** A column's key, after a minus for the reverse of its usual order. */
    sort: "",
    /** "source" or "assembly"; empty for whichever says more. */
    code: "",
    timeline: true,
    panel: true,
    theme: "",
  };
}

/**
 * @param {View} view
 * @param {View} first
 */
export function fragmentOf(view, first) {
  const parts = new URLSearchParams();
  for (const key of /** @type {(keyof View)[]} */ (Object.keys(first))) {
    if (String(view[key]) !== String(first[key])) parts.set(key, String(view[key]));
  }
  return "#" + parts.toString().replaceAll("%2C", ",");
}

/**
 * @param {string} text
 * @param {unknown} usual
 */
function parseLike(text, usual) {
  if (Array.isArray(usual)) return text.split(",").map(parseFloat).filter(Number.isFinite);
  if (typeof usual === "boolean") return text === "true";
  return typeof usual === "number" ? Number(text) : text;
}

/**
 * What does not fit this profile, as in an address meant for another, falls back to the first view.
 * @param {string} fragment
 * @param {View} first
 * @param {{measures: unknown[], functions: unknown[], modules: unknown[], threads: unknown[]}} lists
 * @returns {View}
 */
export function viewOf(fragment, first, lists) {
  const parts = new URLSearchParams(fragment.slice(1));
  const view = { ...first };
  for (const [key, usual] of Object.entries(first)) {
    const text = parts.get(key);
    if (text !== null) Object.assign(view, { [key]: parseLike(text, usual) });
  }
  if (!(view.measure in lists.measures)) view.measure = 0;
  if (!(view.function in lists.functions)) view.function = NONE;
  if (!(view.focus in lists.functions)) view.focus = NONE;
  if (!(view.module in lists.modules)) view.module = NONE;
  view.threads = view.threads.filter((thread) => thread in lists.threads);
  for (const span of [view.range, view.window]) {
    if (span.length && !(span.length === 2 && span[0] < span[1])) span.length = 0;
  }
  return view;
}
