// The tree that the flame graph and the call tree show. It unfolds on demand, so inverting or
// focusing costs only as much as is on the screen.

import { partitionPoint } from "./search.js";
import { NONE } from "./tree.js";

/**
 * @typedef {object} Unfolding What the groups of one root share.
 * @property {import("./tree.js").Tree} tree
 * @property {import("./measure.js").Costs} costs
 * @property {boolean} isInverted
 * @property {Float64Array} carried What each origin adds to a group's total.
 * @property {Float64Array} secondCarried
 * @property {Float64Array} [realCarried]
 */

const LONGEST_SEARCH = 50000;

/** The tree's nodes that one path of functions leads to. */
export class Group {
  depth = 0;

  /**
   * @param {Unfolding} unfolding
   * @param {Group | undefined} parent
   * @param {number} fn
   */
  constructor(unfolding, parent, fn) {
    this.unfolding = unfolding;
    this.parent = parent;
    this.fn = fn;
    if (parent) this.depth = parent.depth + 1;
    this.isInlined = fn !== NONE;
    this.self = 0;
    this.total = 0;
    this.secondSelf = 0;
    this.secondTotal = 0;
    /** In a comparison: the part of the change that is beyond noise. */
    this.real = { self: 0, total: 0 };
    /** @type {number[]} Pairs: a node, and the node where the walk towards the callers began. */
    this.members = [];
    /** @type {Group[] | undefined} */
    this.unfolded = undefined;
  }

  /**
   * @param {number} node
   * @param {number} origin
   */
  add(node, origin) {
    const { tree, costs, carried, secondCarried, realCarried } = this.unfolding;
    this.members.push(node, origin);
    this.total += carried[origin];
    this.secondTotal += secondCarried[origin];
    if (realCarried) this.real.total += realCarried[origin];
    if (!tree.isInlined[node]) this.isInlined = false;
    if (node !== origin) return;
    this.self += costs.self[node];
    this.secondSelf += costs.secondSelf[node];
    if (costs.real) this.real.self += costs.real.self[node];
  }

  /** @param {(node: number, origin: number) => void} visit */
  eachStep(visit) {
    const { tree, isInverted } = this.unfolding;
    if (isInverted && this.fn === NONE) {
      for (let node = 1; node < tree.size; node++) visit(node, node);
      return;
    }
    for (let i = 0; i < this.members.length; i += 2) {
      const node = this.members[i];
      if (!isInverted) {
        for (let at = node + 1; at < tree.end[node]; at = tree.end[at]) visit(at, at);
      } else if (tree.parent[node]) {
        visit(tree.parent[node], this.members[i + 1]);
      }
    }
  }

  /** Costliest first. */
  get children() {
    if (this.unfolded) return this.unfolded;
    const { tree, carried, secondCarried } = this.unfolding;
    /** @type {Map<number, Group>} */
    const groups = new Map();
    this.eachStep((node, origin) => {
      if (!carried[origin] && !secondCarried[origin]) return;
      let group = groups.get(tree.fn[node]);
      if (!group) groups.set(tree.fn[node], (group = new Group(this.unfolding, this, tree.fn[node])));
      group.add(node, origin);
    });
    this.members = [];
    this.unfolded = [...groups.values()].sort((a, b) => b.total - a.total || a.fn - b.fn);
    return this.unfolded;
  }

  /** The functions that lead here from the root. */
  get path() {
    const path = [];
    for (let at = /** @type {Group} */ (this); at.parent; at = at.parent) path.push(at.fn);
    return path.reverse();
  }

  /**
   * The costliest group of a function, if a short search finds one.
   * @param {number} fn
   */
  find(fn) {
    /** @type {Group[]} Cheapest first. */
    const pending = [this];
    for (let steps = 0; steps < LONGEST_SEARCH && pending.length; steps++) {
      const group = /** @type {Group} */ (pending.pop());
      if (group.fn === fn) return group;
      for (const child of group.children) {
        pending.splice(partitionPoint(0, pending.length, (at) => pending[at].total <= child.total), 0, child);
      }
    }
    return undefined;
  }

  /**
   * As far as the path goes.
   * @param {number[]} path
   */
  follow(path) {
    let at = /** @type {Group} */ (this);
    for (const fn of path) {
      const child = at.children.find((group) => group.fn === fn);
      if (!child) break;
      at = child;
    }
    return at;
  }
}

/**
 * With a focus, the root is all the outermost calls of that function together.
 * @param {import("./tree.js").Tree} tree
 * @param {import("./measure.js").Costs} costs
 * @param {boolean} isInverted
 * @param {number} focus
 */
export function rootGroup(tree, costs, isInverted, focus) {
  const fromLeaves = isInverted && focus === NONE;
  const carried = fromLeaves ? costs.self : costs.total;
  const secondCarried = fromLeaves ? costs.secondSelf : costs.secondTotal;
  const realCarried = fromLeaves ? costs.real?.self : costs.real?.total;
  const root = new Group({ tree, costs, isInverted, carried, secondCarried, realCarried }, undefined, focus);
  for (let node = 0; node < tree.size; ) {
    const isFocus = tree.fn[node] === focus;
    if (isFocus) root.add(node, node);
    node = isFocus ? tree.end[node] : node + 1;
  }
  if (fromLeaves) {
    Object.assign(root, { total: costs.total[0], secondTotal: costs.secondTotal[0] });
    root.real.total = costs.real?.total[0] ?? 0;
  }
  return root;
}
