import { firstView, fragmentOf, viewOf } from "./address.js";
import { rootGroup } from "./groups.js";
import { readMeasures } from "./measure.js";
import { sumBy } from "./sums.js";
import { NONE } from "./tree.js";

export const NS_PER_SECOND = 1e9;
/** Browsers stop heeding a page that changes its address as often as a key repeats. */
const ADDRESS_DELAY_MS = 150;

/**
 * Plain text in any letter case, as names are full of brackets and stars; or /a pattern/.
 * @param {string} search
 * @returns {(name: string) => boolean}
 */
export function matcherOf(search) {
  const source = /^\/(.+)\/$/.exec(search.trim())?.[1];
  const text = search.trim().toLowerCase();
  if (!source) return (name) => name.toLowerCase().includes(text);
  try {
    const pattern = new RegExp(source);
    return (name) => pattern.test(name);
  } catch {
    return () => false; // The pattern is still being typed.
  }
}

/** The profile, the view of it, and what follows from the two. */
export class Session {
  /**
   * @param {import("./payload.js").Description} profile
   * @param {Uint8Array} numbers
   */
  constructor(profile, numbers) {
    this.profile = profile;
    this.measures = readMeasures(profile, numbers);
    this.first = firstView(Boolean(profile.inlines));
    this.view = this.addressedView();
    /** @type {Map<string, {inputs: unknown[], value: unknown}>} */
    this.remembered = new Map();
    this.onChange = () => {};
    this.knownAddress = location.hash;
    this.pendingAddress = 0;
    addEventListener("hashchange", () => {
      if (location.hash === this.knownAddress) return;
      this.knownAddress = location.hash;
      this.preview(this.addressedView());
    });
  }

  addressedView() {
    return viewOf(location.hash, this.first, { ...this.profile, measures: this.measures });
  }

  /**
   * Changes the view but not the address, as during a drag.
   * @param {Partial<import("./address.js").View>} changes
   */
  preview(changes) {
    this.view = { ...this.view, ...changes };
    this.onChange();
  }

  /**
   * A step that Back undoes.
   * @param {Partial<import("./address.js").View>} changes
   */
  go(changes) {
    if (this.pendingAddress) this.replaceAddress();
    this.preview(changes);
    location.hash = fragmentOf(this.view, this.first);
    this.knownAddress = location.hash;
  }

  /**
   * A step too small for the history.
   * @param {Partial<import("./address.js").View>} changes
   */
  adjust(changes) {
    this.preview(changes);
    this.pendingAddress ||= setTimeout(() => this.replaceAddress(), ADDRESS_DELAY_MS);
  }

  replaceAddress() {
    clearTimeout(this.pendingAddress);
    this.pendingAddress = 0;
    location.replace(fragmentOf(this.view, this.first));
    this.knownAddress = location.hash;
  }

  /**
   * Calls `make` again only when an input has changed.
   * @template T
   * @param {string} name
   * @param {unknown[]} inputs
   * @param {() => T} make
   */
  remember(name, inputs, make) {
    let known = this.remembered.get(name);
    if (!known || known.inputs.some((input, i) => input !== inputs[i])) {
      this.remembered.set(name, (known = { inputs, value: make() }));
    }
    return /** @type {T} */ (known.value);
  }

  get measure() {
    return this.measures[this.view.measure];
  }

  get tree() {
    return this.measure.tree(this.view.inlines);
  }

  get isDark() {
    const { theme } = this.view;
    return theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  }

  /** @returns {import("./measure.js").Filter} */
  get filter() {
    const [from = -Infinity, to = Infinity] = this.view.range.map((seconds) =>
      Math.round(seconds * NS_PER_SECOND),
    );
    return { from, to, threads: this.view.threads };
  }

  /** What the timeline shows, in nanoseconds. */
  get window() {
    const { start = 0, end = 1 } = this.measure.rows ?? {};
    // A run's first moments belong to it, but not what --time or a flight recorder left out.
    const [from = start < end / 10 ? 0 : start, to = end] = this.view.window.map(
      (seconds) => seconds * NS_PER_SECOND,
    );
    return { from, to };
  }

  /**
   * A range for the view, rounded to about a thousandth of its length, and to the samples' grain.
   * @param {number} from In nanoseconds.
   * @param {number} to
   */
  rangeOf(from, to) {
    const grain = this.measure.rows?.grain ?? 1;
    const step = Math.max(grain, 10 ** Math.floor(Math.log10((to - from) / 200)));
    const first = Math.max(0, Math.round(from / step));
    const last = Math.max(first + 1, Math.round(to / step));
    return [first, last].map((steps) => (steps * step) / NS_PER_SECOND);
  }

  /** By node, within the range and the threads. */
  get costs() {
    const { measure, tree, view } = this;
    return this.remember("costs", [measure, tree, String(view.range), String(view.threads)], () =>
      measure.costs(tree, this.filter),
    );
  }

  get functionCosts() {
    const { tree, costs } = this;
    return this.remember("functions", [costs], () =>
      sumBy(tree, costs, this.profile.functions.length, (node) => tree.fn[node]),
    );
  }

  get moduleCosts() {
    const { tree, costs } = this;
    const { functions, modules } = this.profile;
    return this.remember("modules", [costs], () =>
      sumBy(tree, costs, modules.length, (node) => functions[tree.fn[node]].module),
    );
  }

  get root() {
    const { invert, focus } = this.view;
    return this.remember("root", [this.costs, invert, focus], () =>
      rootGroup(this.tree, this.costs, invert, focus),
    );
  }

  /** By function: 1 where the search finds it. Undefined without a search. */
  get matches() {
    const { search } = this.view;
    return this.remember("matches", [search], () => {
      if (!search.trim()) return undefined;
      const matches = matcherOf(search);
      return Uint8Array.from(this.profile.functions, ({ name }) => Number(matches(name)));
    });
  }

  /**
   * The function's own listing, or else one that has it inlined.
   * @param {number} chosen
   */
  listingOf(chosen) {
    const { listings } = this.profile;
    const own = listings.find((listing) => listing.function === chosen);
    if (own || !this.view.inlines) return own;
    const { fn, parent, isInlined } = this.tree;
    const holders = new Set();
    for (let node = fn.indexOf(chosen); node > 0; node = fn.indexOf(chosen, node + 1)) {
      let holder = node;
      while (isInlined[holder]) holder = parent[holder];
      holders.add(fn[holder]);
    }
    return listings.find((listing) => holders.has(listing.function));
  }

  /** @param {number} fn */
  nameOf(fn) {
    return fn === NONE ? "All" : this.profile.functions[fn].name;
  }

  /** @param {number} fn */
  moduleOf(fn) {
    return this.profile.modules[this.profile.functions[fn].module];
  }

  /** @param {number} thread */
  threadName(thread) {
    const { threads } = this.profile;
    const { name, tid, process } = threads[thread];
    if (process.startsWith(name)) return `${process} ${tid}`;
    const programs = this.remember("programs", [], () => new Set(threads.slice(1).map((each) => each.process)));
    return programs.size === 1 ? `${name} ${tid}` : `${process}: ${name} ${tid}`;
  }
}
