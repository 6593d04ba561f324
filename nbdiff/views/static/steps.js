// The selected element's error against the step size of its finite difference.

import { chart, chartPanel, dotPath, keyLine, linePath, pinAt } from "./chart.js";
import { make } from "./dom.js";
import { Inspection } from "./inspection.js";
import { logScale } from "./logscale.js";
import { lastResult } from "./memo.js";
import { indexText } from "./text.js";

const REGIMES = {
  "round-off": "round-off-dots",
  truncation: "truncation-dots",
  "kink or pole": "kink-dots",
};

/** @param {Inspection} inspection */
export function stepsPanel(inspection) {
  const { scene, source } = inspection;
  const plot = chart("distance from the backward value", "step", "The error at each step size");
  const [which, words, ring] = [make("b", ""), make("p", ""), make("div", "ring")];
  plot.area.append(ring);
  const keys = Object.entries(REGIMES).map(([regime, name]) => keyLine(name, regime));
  keys.push(keyLine("one-ulp", "uncertainty"), keyLine("ring", "step used"));
  const hint = make("p", "muted", {}, "Click another element on the map to see its steps.");
  const side = make("div", "chart-side", {}, which, ...keys, words, hint);
  const { element, warn } = chartPanel("beside", plot.element, side);

  /** @param {StepCurve} curve */
  function show({ rungs, used, words: finding }) {
    const across = logScale(rungs.map(({ step }) => step));
    const up = logScale(rungs.flatMap(({ error, bound }) => [error, bound]));
    /** @type {(rung: StepCurve["rungs"][0], key?: "error" | "bound") => number[]} */
    const point = (rung, key = "error") => [across.place(rung.step), up.place(rung[key])];
    /** @type {Shape[]} */
    const dots = Object.entries(REGIMES).map(([regime, name]) => [
      name,
      dotPath(rungs.filter((rung) => rung.regime === regime).map((rung) => point(rung))),
    ]);
    plot.draw([["one-ulp", linePath(rungs.map((rung) => point(rung, "bound")))], ...dots]);
    plot.label(across.ticks, up.ticks);
    const chosen = rungs.find(({ step }) => step === used);
    ring.hidden = !chosen;
    if (chosen) pinAt(ring, point(chosen)[0], point(chosen)[1]);
    words.textContent = finding;
  }

  /** @param {number} position */
  async function load(position) {
    const curves = scene.curves ?? {};
    which.textContent = indexText(position, scene);
    show(curves[position] ?? { rungs: [], used: null, words: "" });
    if (curves[position]) return warn();
    if (!source.curve)
      return warn("A report has the steps of the worst and the unchecked elements only.");
    warn("The kernel is trying each step…");
    try {
      curves[position] = await source.curve(position);
      if (position === inspection.focus) load(position);
    } catch (error) {
      warn(String(error));
    }
  }
  const ifChanged = lastResult();
  return { element, update: () => ifChanged(inspection.focus, () => load(inspection.focus)) };
}
