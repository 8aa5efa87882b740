import { readColumn } from "./payload.js";

export const NONE = -1;

/**
 * Calls, depth first. Node 0 is the root, and the nodes under `node` run up to `end[node]`.
 * Siblings may share a function.
 */
export class Tree {
  /** @param {number} size */
  constructor(size) {
    this.size = size;
    this.parent = new Int32Array(size);
    this.end = new Int32Array(size);
    this.fn = new Int32Array(size).fill(NONE);
    this.isInlined = new Uint8Array(size);
    /** For each node of the page's full tree, the node here that bears its cost. */
    this.bearer = new Int32Array(0);
  }

  findEnds() {
    const { parent, end } = this;
    for (let node = this.size - 1; node >= 0; node--) {
      end[node] = Math.max(end[node], node + 1);
      end[parent[node]] = Math.max(end[parent[node]], end[node]);
    }
    return this;
  }

  /**
   * @param {Float64Array} self
   * @param {Float64Array} total Is filled in.
   */
  addUp(self, total) {
    total.set(self);
    for (let node = this.size - 1; node > 0; node--) total[this.parent[node]] += total[node];
    return total;
  }

  withoutInlines() {
    if (!this.isInlined.includes(1)) return this;
    const inlined = this.isInlined.reduce((sum, flag) => sum + flag, 0);
    const plain = new Tree(this.size - inlined);
    const bearer = (plain.bearer = new Int32Array(this.size));
    for (let node = 1, added = 1; node < this.size; node++) {
      bearer[node] = bearer[this.parent[node]];
      if (this.isInlined[node]) continue;
      plain.parent[added] = bearer[node];
      plain.fn[added] = this.fn[node];
      bearer[node] = added++;
    }
    return plain.findEnds();
  }

  /**
   * Marks the nodes that have one of the functions on their stack.
   * @param {Uint8Array} functions
   */
  under(functions) {
    const marks = new Uint8Array(this.size);
    for (let node = 1; node < this.size; node++) {
      marks[node] = marks[this.parent[node]] | functions[this.fn[node]];
    }
    return marks;
  }
}

/**
 * Undoes tree.c.
 * @param {Uint8Array} numbers
 * @param {import("./payload.js").TreeEntry} entry
 * @param {number} functionCount
 */
export function readTree(numbers, entry, functionCount) {
  const rises = readColumn(numbers, entry.rises);
  const ranks = readColumn(numbers, entry.callees);
  const firsts = readColumn(numbers, entry.firsts);
  /** @type {number[][]} */
  const calleesOf = Array.from({ length: functionCount + 1 }, () => []);
  const tree = new Tree(rises.length + 1);
  tree.bearer = new Int32Array(tree.size);
  for (let node = 1, taken = 0; node < tree.size; node++) {
    let parent = node - 1;
    for (let rise = rises[node - 1]; rise > 0; rise--) parent = tree.parent[parent];
    const callees = calleesOf[tree.fn[parent] + 1];
    const rank = ranks[node - 1] || callees.push(firsts[taken++] | 0);
    tree.parent[node] = parent;
    tree.fn[node] = callees[rank - 1] >> 1;
    tree.isInlined[node] = callees[rank - 1] & 1;
    tree.bearer[node] = node;
  }
  return tree.findEnds();
}
