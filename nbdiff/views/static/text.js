// Numbers and verdicts in words, as views/text.py has them.

import { indexOf } from "./plane.js";
import { countMarked, Flag, Mark } from "./rule.js";

/** @param {number} number */
const scientific = (number) => number.toExponential().replace(/e([+-])(\d)$/, "e$10$2");

/**
 * The shortest text that reads back as this number, as Python writes it.
 * @param {number | bigint} number
 */
export function exactly(number) {
  if (typeof number === "bigint") return String(number);
  if (Number.isNaN(number)) return "nan";
  if (!Number.isFinite(number)) return number > 0 ? "inf" : "-inf";
  if (number === 0) return Object.is(number, -0) ? "-0" : "0";
  if (Math.abs(number) >= 1e-4 && Math.abs(number) < 1e16) return String(number);
  return scientific(number);
}

/** @type {(number: number, digits?: number) => string} */
export function roughly(number, digits = 4) {
  const rounded = Math.abs(number) < 1e308 ? Number(number.toPrecision(digits)) : number;
  const padded = Math.abs(number) >= 10 ** digits && rounded !== number; // it would look exact
  return padded ? scientific(rounded) : exactly(rounded);
}

export const counted = new Intl.NumberFormat("en-US").format;

/** @param {number} ulps */
export const stepsText = (ulps) => (ulps < 1e9 ? counted(ulps) : roughly(ulps));

/** @param {number} ratio */
export const ratioText = (ratio) =>
  roughly(ratio, 5) === "1" ? exactly(ratio) : roughly(ratio, 5);

/** @type {(position: number, shape: number[]) => string} */
export function indexText(position, shape) {
  return `(${indexOf(position, shape).join(", ")}${shape.length === 1 ? "," : ""})`;
}

/** @param {number} value */
function shortestFloat32(value) {
  for (let digits = 1; digits <= 9 && value; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}

/**
 * Both values of an element, to full precision.
 * @type {(scene: Scene, data: Data, at: number) => string[]}
 */
export function valueTexts(scene, data, at) {
  /** @type {(real: Column, imaginary: Numbers | undefined, masked: number) => string} */
  const text = (real, imaginary, masked) => {
    if (data.flags[at] & masked) return "masked";
    if (!imaginary)
      return exactly(scene.printsAsFloat32 ? shortestFloat32(Number(real[at])) : real[at]);
    return `${exactly(real[at])}${exactly(imaginary[at]).replace(/^(?!-)/, "+")}j`;
  };
  return [
    text(data.actual, data.actualImaginary, Flag.ACTUAL_MASKED),
    text(data.expected, data.expectedImaginary, Flag.EXPECTED_MASKED),
  ];
}

/** @type {(count: number, size: number) => string} */
function percent(count, size) {
  const share = (100 * count) / size;
  return count < size && share > 99.9 ? "over 99.9%" : `${roughly(share, share >= 10 ? 3 : 2)}%`;
}

/** @type {(scene: Scene, data: Data, settings: Settings, judgement: Judgement) => {passed: boolean, words: string}} */
export function verdict(scene, { size, uncertainty }, settings, judgement) {
  const count = countMarked(judgement, Mark.VIOLATION);
  const judged = size - countMarked(judgement, Mark.IGNORED);
  if (size && !judged) {
    return { passed: false, words: "every element is ignored, so nothing was tested" };
  }
  let limits = `rtol=${exactly(settings.rtol)}, atol=${exactly(settings.atol)}`;
  if (settings.ulp !== null) limits += `, ulp=${settings.ulp}`;
  if (settings.equal_nan && scene.hasNan) limits += ", equal_nan=True";
  if (uncertainty) limits += " plus uncertainty";
  const base = judged < size ? ` of the ${counted(judged)} judged` : "";
  if (scene.etol) limits += ` (etol=${exactly(scene.etol)}${base})`;
  if (judged < size) limits += `, with ${counted(size - judged)} ignored`;
  const share = count ? ` (${percent(count, size)})` : "";
  const elements = `${counted(size)} element${size === 1 ? "" : "s"}`;
  return {
    passed: count / Math.max(judged, 1) <= scene.etol,
    words: `${counted(count)} of ${elements}${share} ${count === 1 ? "exceeds" : "exceed"} ${limits}`,
  };
}

/** @type {(scene: Scene, data: Data, judgement: Judgement, at: number | undefined) => string} */
export function worstText(scene, data, judgement, at) {
  if (at === undefined) return "";
  const ratio = judgement.ratio[at];
  if (ratio === 0 && judgement.error[at] === 0) {
    return `no element differs${countMarked(judgement, Mark.IGNORED) ? " but for ignored ones" : ""}`;
  }
  const parts = valueTexts(scene, data, at).map((value, side) => `${scene.names[side]} ${value}`);
  if (Number.isFinite(data.ulps[at])) parts.push(`${stepsText(data.ulps[at])} ULP`);
  if (Number.isFinite(ratio)) parts.push(`${ratioText(ratio)}x the allowance`);
  return `worst ${indexText(at, scene.shape)}: ${parts.join(", ")}`;
}
