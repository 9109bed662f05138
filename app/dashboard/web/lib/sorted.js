/**
 * The index of the last of `length` rising values that is at most `limit`, or -1.
 * @param {number} length
 * @param {(index: number) => number} valueAt
 * @param {number} limit
 */
export function lastAtMost(length, valueAt, limit) {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (valueAt(middle) <= limit) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}
