// The relative error of each entry, in order.

import { chart, keyLine, linePath, pickBars, pinAt } from "./chart.js";
import { axisTicks, clamp, make } from "./dom.js";
import { errorText, figureValue } from "./entrytable.js";
import { exactly } from "./text.js";

const MARGIN = 0.06; // of the height
const EDGE_LANE = 0.12; // for errors of 0, or infinite ones, if there are any
const MOST_DECADES = 5; // that get a tick

/**
 * A logarithmic scale of whole decades, and its ticks.
 * @type {(errors: number[]) => {place(error: number): number, ticks: [number, string][]}}
 */
function errorScale(errors) {
  const powers = errors.map(Math.log10).filter(Number.isFinite);
  const low = Math.floor(powers.reduce((a, b) => Math.min(a, b), powers[0] ?? -1));
  const high = Math.max(low + 1, Math.ceil(powers.reduce((a, b) => Math.max(a, b), low)));
  const [zero, infinite] = [0, Infinity].map((value) => errors.includes(value));
  const [bottom, top] = [MARGIN + EDGE_LANE * +zero, 1 - MARGIN - EDGE_LANE * +infinite];
  /** @param {number} power */
  const atPower = (power) => bottom + ((top - bottom) * (power - low)) / (high - low);
  /** @type {[number, string][]} */
  const ticks = [];
  for (
    let power = high;
    power >= low && powers.length;
    power -= Math.ceil((high - low) / MOST_DECADES)
  )
    ticks.push([atPower(power), exactly(Number(`1e${power}`))]);
  if (zero) ticks.push([MARGIN, "0"]);
  if (infinite) ticks.push([1 - MARGIN, "inf"]);
  return { place: (error) => clamp(atPower(Math.log10(error)), MARGIN, 1 - MARGIN), ticks };
}

/** @type {(overview: Overview, choose: (at: number) => void) => EntryView} */
export function entryChart({ rows, divergence }, choose) {
  const errors = rows.map((row) => figureValue(row.relative_l2));
  const { place, ticks } = errorScale(errors);
  const points = errors.map((error, at) => [(at + 0.5) / rows.length, place(error)]);
  const plot = chart("relative L2 error", "", "The error of each entry. Enter opens one.");
  const verdicts = ["pass", "noise", "unsure", "defect"];
  /** @param {string[]} wanted */
  const chosen = (...wanted) => points.filter((_, at) => wanted.includes(rows[at].verdict));
  /** @type {(verdict: string) => Shape} */
  const dots = (verdict) => [
    `${verdict}-dots`,
    chosen(verdict)
      .map((point) => `M${point}h0`)
      .join(""),
  ];
  plot.draw([
    ["gridline", ticks.map(([height]) => `M0,${height}H1`).join("")],
    ["trace", linePath(chosen(...verdicts))],
    ...verdicts.map(dots),
  ]);
  plot.area.style.setProperty("--dot", rows.length > 120 ? "4px" : "7px");
  const numbers = axisTicks(1, rows.length, rows.length, 10);
  plot.label(
    numbers.map(([number, across]) => [across, String(number)]),
    ticks,
  );
  if (divergence !== null) {
    const [x, y] = points[divergence];
    const name = make("span", "", {}, rows[divergence].name);
    const ring = pinAt(make("div", "ring", {}, name), x, y);
    ring.dataset.flipped = String(x > 0.4);
    plot.area.append(ring);
  }
  const open = make("div", "open-entry", { hidden: true });
  plot.area.prepend(open);
  pickBars(
    plot,
    rows.map((_, at) => [at / rows.length, (at + 1) / rows.length]),
    {
      first: () => divergence ?? 0,
      describe(at) {
        const { name, verdict, relative_l2 } = rows[at];
        return `${name}: ${verdict}${relative_l2 === null ? "" : `, ${errorText(relative_l2)}`}`;
      },
      choose,
    },
  );
  const keys = verdicts.map((verdict) => keyLine(`${verdict}-dots`, verdict));
  if (divergence !== null) keys.push(keyLine("ring", "first divergence"));
  return {
    element: make("div", "entry-chart", {}, plot.element, make("div", "chart-key", {}, ...keys)),
    mark(at) {
      open.hidden = at === null;
      Object.assign(open.style, {
        left: `${(100 * (at ?? 0)) / rows.length}%`,
        width: `${100 / rows.length}%`,
      });
    },
  };
}
