// The comparison rule: core/rule.py's twin. A test holds the two equal, element by element.

import { withinAllowance } from "./exact.js";

/** The bits of the flags column (views/scene.py). */
export const Flag = {
  NONFINITE: 1,
  NAN: 2,
  BOTH_NAN: 4,
  EQUAL_INFINITIES: 8,
  ACTUAL_MASKED: 16,
  EXPECTED_MASKED: 32,
  EXCLUDED: 64,
  ROUNDED: 128,
};
export const MASKED = Flag.ACTUAL_MASKED | Flag.EXPECTED_MASKED;
export const NO_ERROR = Flag.NONFINITE | MASKED;

export const Mark = {
  VIOLATION: 1,
  NEAR_ZERO: 2,
  BOUNDARY: 4,
  NEAR_TIE: 8,
  NONFINITE: 16,
  IGNORED: 32,
};

const CLOSE_CALL = 2 ** -48;
const TINY = 2 ** -1000;
const SHRINK = 2 ** -512;

/**
 * @param {number} size
 * @returns {Judgement}
 */
export function emptyJudgement(size) {
  return {
    ratio: new Float64Array(size),
    error: new Float64Array(size),
    marks: new Uint8Array(size),
    histogram: new Uint32Array(2 * Mark.IGNORED),
  };
}

/**
 * Judge every element, into buffers that are reused from one slider move to the next.
 * @param {Data} data
 * @param {Settings} settings
 * @param {Judgement} into
 */
export function judge(data, settings, into) {
  const { size, flags, difference, magnitude, largerMagnitude, ulps } = data;
  const { uncertainty, tieDistance } = data;
  const { rtol, atol, near_zero: nearZero, boundary, ignore } = settings;
  const ulp = data.kind === "complex" ? null : settings.ulp;
  const matching = Flag.EQUAL_INFINITIES | (settings.equal_nan ? Flag.BOTH_NAN : 0);
  const ignoredFlags = Flag.EXCLUDED | (ignore.includes("nan") ? Flag.NAN : 0);
  const ignoredMarks =
    (ignore.includes("near_zero") ? Mark.NEAR_ZERO : 0) |
    (ignore.includes("boundary") ? Mark.BOUNDARY : 0);
  const roughFrom = data.kind === "integer" && rtol ? 2 ** 53 : Infinity;
  const { histogram } = into;
  histogram.fill(0);

  for (let at = 0; at < size; at++) {
    const flag = flags[at];
    let error = Math.abs(difference[at]);
    let ratio = 0;
    let mark = 0;
    if (flag & NO_ERROR) {
      error = ratio = flag & matching ? 0 : Infinity;
      mark = flag & Flag.NONFINITE ? Mark.NONFINITE : 0;
    } else {
      const steps = ulps[at];
      if (error !== 0) {
        const allowance = magnitude[at] * rtol + atol + (uncertainty ? uncertainty[at] : 0);
        const overflowed = !(allowance < Infinity && error < Infinity);
        ratio = overflowed ? shrunkenRatio(data, at, settings) : error / allowance;
        if (overflowed || flag & Flag.ROUNDED || magnitude[at] >= roughFrom) {
          ratio = settled(ratio, data, at, settings);
        }
        if (ulp !== null) ratio = Math.min(ratio, steps === 0 ? 0 : steps / ulp);
      }
      // Products, not branches: on noisy data these are too random to predict.
      const onTie = tieDistance ? +(tieDistance[at] <= boundary) : 1;
      mark = +(largerMagnitude[at] <= nearZero) * Mark.NEAR_ZERO;
      mark |= (+(steps === 1) & onTie) * Mark.BOUNDARY;
      if (tieDistance) mark |= (+(steps === 0) & onTie) * Mark.NEAR_TIE;
    }
    if (flag & ignoredFlags || mark & ignoredMarks) {
      mark |= Mark.IGNORED;
      ratio = 0;
      error = -1;
    }
    mark |= +(ratio > 1) * Mark.VIOLATION;
    into.ratio[at] = ratio;
    into.error[at] = error;
    into.marks[at] = mark;
    histogram[mark]++;
  }
  return into;
}

/** @type {(data: Data, at: number, settings: Settings) => number} */
function shrunkenRatio(data, at, { rtol, atol }) {
  /** @param {Column | undefined} column */
  const shrunk = (column) => Number(column?.[at] ?? 0) * SHRINK;
  const [real, imaginary] = [shrunk(data.expected), shrunk(data.expectedImaginary)];
  const error = Number.isFinite(data.difference[at])
    ? Math.abs(shrunk(data.difference))
    : Math.hypot(shrunk(data.actual) - real, shrunk(data.actualImaginary) - imaginary);
  const allowance = Math.hypot(real, imaginary) * rtol + atol * SHRINK + shrunk(data.uncertainty);
  return error / allowance || 0;
}

/** @type {(ratio: number, data: Data, at: number, settings: Settings) => number} */
function settled(ratio, data, at, settings) {
  const magnitude = data.magnitude[at];
  const underflowed =
    data.kind === "complex" && (data.difference[at] < TINY || (magnitude > 0 && magnitude < TINY));
  if (!underflowed && !(Math.abs(ratio - 1) <= CLOSE_CALL)) return ratio;
  return withinAllowance(data, at, settings)
    ? Math.min(ratio, 1)
    : Math.max(ratio, 1 + Number.EPSILON);
}

/**
 * Count the elements that are in all of these classes.
 * @param {Judgement} judgement
 * @param {number} marks
 */
export function countMarked({ histogram }, marks) {
  return histogram.reduce((sum, count, found) => sum + ((found & marks) === marks ? count : 0), 0);
}

/**
 * The positions of the worst elements that are not ignored, worst first.
 * @param {Judgement} judgement
 * @param {number} count
 */
export function worstPositions({ ratio, error }, count) {
  /** @type {number[]} */
  const worst = [];
  let [ratioToBeat, errorToBeat] = [0, -1];
  // A floor from a sample: ratios that rise with the index would otherwise all enter the list.
  const step = Math.ceil(ratio.length / 1024);
  const probe = Float64Array.from({ length: ratio.length / step }, (_, k) => ratio[k * step]);
  if (probe.length >= count) ratioToBeat = probe.sort()[probe.length - count];
  for (let at = 0; at < ratio.length; at++) {
    if (ratio[at] < ratioToBeat || (ratio[at] === ratioToBeat && error[at] <= errorToBeat))
      continue;
    let place = Math.min(worst.length, count - 1);
    for (; place > 0; place--) {
      const other = worst[place - 1];
      if (ratio[other] > ratio[at] || (ratio[other] === ratio[at] && error[other] >= error[at]))
        break;
      worst[place] = other;
    }
    worst[place] = at;
    if (worst.length === count) {
      ratioToBeat = ratio[worst[count - 1]];
      errorToBeat = error[worst[count - 1]];
    }
  }
  return worst;
}
