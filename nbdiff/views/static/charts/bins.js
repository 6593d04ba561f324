// Counts the judged elements into the bins that Python chose. It repeats analysis/distributions.py.

import { Mark } from "../generated/constants.js";
import { NO_ERROR } from "../rule/rule.js";

/** @type {WeakMap<Axis, Int16Array>} */
const BINNED = new WeakMap(); // no slider moves an element to another bin

/** @type {(axis: Axis) => (value: number) => number} How far a value lies from low to high. */
export function shareOf({ low, high, log }) {
  const scale = log ? Math.log2 : (/** @type {number} */ value) => value / 2;
  const [start, span] = [scale(low), scale(high) - scale(low)];
  return (value) => (scale(value) - start) / span;
}

/** @param {number} value The logarithm of one just under a power of 2 may round up to it. */
function binadeOf(value) {
  const power = Math.floor(Math.log2(value));
  return 2 ** power > value ? power - 1 : power;
}

/** @type {(axis: Axis, data: Data) => Int16Array} Negative where there is no such measure. */
function binsOf(axis, data) {
  const known = BINNED.get(axis);
  if (known) return known;
  const { magnitude, difference, ulps, tieDistance } = data;
  const columns = { magnitude, absolute: difference, signed: difference, ulp: ulps };
  const values = { ...columns, tie: tieDistance }[axis.measure] ?? [];
  const { count, log, low, high } = axis;
  const isByBinade = log && low === 1 && high === 2 ** count;
  const [share, bins] = [shareOf(axis), new Int16Array(data.size)];
  for (let at = 0; at < bins.length; at++) {
    const value = log ? Math.abs(values[at]) : values[at];
    const along = isByBinade ? binadeOf(value) : Math.floor(share(value) * count + 1e-9);
    const bin = Math.max(0, Math.min(count - 1, along));
    bins[at] = Number.isNaN(bin) ? -1 : log ? (value === 0 ? 0 : bin + 1) : bin;
  }
  BINNED.set(axis, bins);
  return bins;
}

/** @param {Axis} axis */
export const binCount = ({ count, log }) => count + Number(log);

/**
 * The finite pairs that pass, then those that violate, in the bins of one axis or two.
 * @type {(axes: Axis[], data: Data, judgement: Judgement) => number[]}
 */
export function countInBins([outer, inner], data, { marks }) {
  const [rows, columns] = [binsOf(outer, data), inner && binsOf(inner, data)];
  const width = inner ? binCount(inner) : 1;
  const size = binCount(outer) * width;
  const counts = new Uint32Array(2 * size);
  const { flags } = data;
  const { IGNORED, VIOLATION } = Mark;
  for (let at = 0; at < rows.length; at++) {
    if (marks[at] & IGNORED || flags[at] & NO_ERROR || rows[at] < 0) continue;
    counts[(marks[at] & VIOLATION) * size + rows[at] * width + (columns ? columns[at] : 0)]++;
  }
  return [...counts];
}
