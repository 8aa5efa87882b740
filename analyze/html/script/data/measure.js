import { readColumn } from "./payload.js";
import { Rows } from "./rows.js";
import { readTree } from "./tree.js";

/**
 * @typedef {object} Costs By node, function or module. A cost is in the measure's steps of weight.
 *   Each has a second amount beside it: the samples, or in a comparison the other side's cost.
 * @property {Float64Array} self
 * @property {Float64Array} total
 * @property {Float64Array} secondSelf
 * @property {Float64Array} secondTotal
 * @property {{self: Float64Array, total: Float64Array}} [real] By node: the changes beyond noise.
 *
 * @typedef {{from: number, to: number, threads: number[]}} Filter No threads means all.
 * @typedef {"all" | "waiting" | "next" | "base"} Aspect
 */

/**
 * @param {number} size
 * @returns {Costs}
 */
export function emptyCosts(size) {
  const zeros = () => new Float64Array(size);
  return { self: zeros(), total: zeros(), secondSelf: zeros(), secondTotal: zeros() };
}

/**
 * @template T
 * @param {() => T} make
 */
function once(make) {
  /** @type {T | undefined} */
  let made;
  return () => (made ??= make());
}

/**
 * Decodes on first use, so that measures which nobody looks at cost nothing.
 * @param {Uint8Array} numbers
 * @param {import("./payload.js").MeasureEntry} entry
 * @param {number} functionCount
 */
function decoderOf(numbers, entry, functionCount) {
  const { rows, sides } = entry;
  const full = once(() => readTree(numbers, entry.tree, functionCount));
  return {
    full,
    plain: once(() => full().withoutInlines()),
    rows: once(() => rows && new Rows(numbers, rows, entry.unit === "seconds")),
    sides: once(() => sides && [sides.base, sides.next, sides.isReal].map((each) => readColumn(numbers, each))),
  };
}

/** What the widths of a flame graph can stand for. */
export class Measure {
  /**
   * @param {import("./payload.js").MeasureEntry} entry
   * @param {ReturnType<typeof decoderOf>} decoder
   * @param {string} title
   * @param {Aspect} aspect
   */
  constructor(entry, decoder, title, aspect) {
    this.title = title;
    this.unit = entry.unit;
    this.scale = entry.scale;
    this.aspect = aspect;
    this.isComparison = Boolean(entry.sides);
    this.decoder = decoder;
    /** In a comparison: what changed beyond noise. */
    this.real = {
      self: new Set(entry.sides?.realSelf),
      total: new Set(entry.sides?.realTotal),
      modules: new Set(entry.sides?.realModules),
    };
  }

  get rows() {
    return this.decoder.rows();
  }

  get hasInlines() {
    return this.decoder.plain() !== this.decoder.full();
  }

  /** @param {boolean} inlines */
  tree(inlines) {
    return inlines ? this.decoder.full() : this.decoder.plain();
  }

  /**
   * @param {import("./tree.js").Tree} tree
   * @param {Filter} filter
   */
  costs(tree, filter) {
    const costs = emptyCosts(tree.size);
    if (this.rows) this.addRows(this.rows, tree.bearer, filter, costs);
    else this.addSides(tree, costs);
    tree.addUp(costs.self, costs.total);
    tree.addUp(costs.secondSelf, costs.secondTotal);
    return costs;
  }

  /** @param {(node: number, cost: number) => void} visit Gets all self costs, by the full tree's nodes. */
  eachCost(visit) {
    const { rows } = this;
    if (rows) rows.nodes.forEach((node, row) => visit(node, rows.weights[row]));
    else this.decoder.sides()?.[1].forEach((cost, node) => visit(node, cost));
  }

  /**
   * @param {Rows} rows
   * @param {Int32Array} bearer
   * @param {Filter} filter
   * @param {Costs} costs
   */
  addRows(rows, bearer, { from, to, threads }, { self, secondSelf }) {
    const onlyWaiting = this.aspect === "waiting";
    for (const track of rows.tracks) {
      if (threads.length && !threads.includes(track.thread)) continue;
      const end = rows.seek(track, to);
      for (let row = rows.seek(track, from - rows.longest); row < end; row++) {
        if (onlyWaiting && !rows.isWaiting(row)) continue;
        const share = rows.shareIn(row, from, to);
        const node = bearer[rows.nodes[row]];
        self[node] += share * rows.weights[row];
        secondSelf[node] += share * rows.counts[row];
      }
    }
  }

  /**
   * @param {import("./tree.js").Tree} tree A comparison has no inlined nodes, so this is its full tree.
   * @param {Costs} costs
   */
  addSides(tree, costs) {
    const [base, next, isReal] = this.decoder.sides() ?? [];
    costs.self.set(this.aspect === "base" ? base : next);
    costs.secondSelf.set(this.aspect === "base" ? next : base);
    const self = isReal.map((flag, node) => flag * (next[node] - base[node]));
    costs.real = { self, total: tree.addUp(self, new Float64Array(tree.size)) };
  }

  /**
   * In a comparison: a cost and its second amount, by their sides.
   * @param {number} cost
   * @param {number} second
   */
  sides(cost, second) {
    const [base, next] = this.aspect === "base" ? [cost, second] : [second, cost];
    return { base, next, change: next - base };
  }
}

/**
 * @param {import("./payload.js").Description} description
 * @param {Uint8Array} numbers
 */
export function readMeasures(description, numbers) {
  return description.measures.flatMap((entry) => {
    const decoder = decoderOf(numbers, entry, description.functions.length);
    /** @type {(title: string, aspect: Aspect) => Measure} */
    const measure = (title, aspect) => new Measure(entry, decoder, title, aspect);
    const event = description.measures.length > 1 ? ` ${entry.title}` : "";
    if (entry.sides) return [measure(`New${event}`, "next"), measure(`Base${event}`, "base")];
    const whole = measure(entry.title, "all");
    return entry.rows?.states ? [whole, measure("Off CPU", "waiting")] : [whole];
  });
}
