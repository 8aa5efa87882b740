// Sums over a tree. What occurs several times in one stack counts once, as in the text reports.

import { emptyCosts } from "./measure.js";

/**
 * @import { Tree } from "./tree.js"
 * @import { Costs } from "./measure.js"
 */

/**
 * @param {Tree} tree
 * @param {Costs} costs
 * @param {number} size
 * @param {(node: number) => number} keyOf Negative to leave the node out.
 */
export function sumBy(tree, costs, size, keyOf) {
  const sums = emptyCosts(size);
  const coveredUntil = new Int32Array(size);
  for (let node = 1; node < tree.size; node++) {
    if (!costs.total[node] && !costs.secondTotal[node]) {
      node = tree.end[node] - 1;
      continue;
    }
    const key = keyOf(node);
    if (key < 0) continue;
    sums.self[key] += costs.self[node];
    sums.secondSelf[key] += costs.secondSelf[node];
    if (node < coveredUntil[key]) continue;
    coveredUntil[key] = tree.end[node];
    sums.total[key] += costs.total[node];
    sums.secondTotal[key] += costs.secondTotal[node];
  }
  return sums;
}

/**
 * The keys that have a cost.
 * @param {Costs} sums
 */
export function costlyKeys(sums) {
  return Array.from(sums.total.keys()).filter((key) => sums.total[key] || sums.secondTotal[key]);
}

/**
 * The cost of each call to and from a function, by the function at the other end.
 * @param {Tree} tree
 * @param {Costs} costs
 * @param {number} functionCount
 * @param {number} chosen
 */
export function neighboursOf(tree, costs, functionCount, chosen) {
  const { fn, parent } = tree;
  return {
    callers: sumBy(tree, costs, functionCount, (node) =>
      fn[node] === chosen ? fn[parent[node]] : -1,
    ),
    callees: sumBy(tree, costs, functionCount, (node) =>
      fn[parent[node]] === chosen ? fn[node] : -1,
    ),
  };
}
