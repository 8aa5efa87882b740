/**
 * The first position from `low` up to `high` that is not before the point sought.
 * @param {number} low
 * @param {number} high
 * @param {(position: number) => boolean} isBefore
 */
export function partitionPoint(low, high, isBefore) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}
