// The one view behind both the widget and the report. It knows nothing of where data comes from.

import { selectionPanel, worstTable } from "./details.js";
import { css, make } from "./dom.js";
import { heatmap } from "./heatmap.js";
import { Inspection } from "./inspection.js";
import { colourBar, legend } from "./legend.js";
import { countMarked, Mark } from "./rule.js";
import { SETTINGS } from "./settings.js";
import { verdict, worstText } from "./text.js";
import { toolbar } from "./toolbar.js";

/** @type {(inspection: Inspection, actions: HTMLElement[]) => Panel} */
function verdictLine(inspection, actions) {
  const { scene, data } = inspection;
  const [badge, count, worst] = [
    make("span", "badge"),
    make("div", "count"),
    make("div", "culprit"),
  ];
  const element = make(
    "div",
    "heading",
    {},
    make(
      "div",
      "verdict",
      { role: "status" },
      badge,
      count,
      make("span", "subject", {}, scene.subject),
      worst,
    ),
    ...actions,
  );
  function update() {
    const { passed, words } = verdict(scene, data, inspection.settings, inspection.judgement);
    badge.textContent = badge.dataset.word = passed ? "PASS" : "FAIL";
    count.textContent = count.title = words;
    worst.textContent = worst.title = worstText(
      scene,
      data,
      inspection.judgement,
      inspection.worst[0],
    );
  }
  return { element, update };
}

/**
 * Light text means a dark page, whichever host or theme made it so.
 * @param {HTMLElement} root
 */
function themeOf(root) {
  const [red, green, blue] = (getComputedStyle(root).color.match(/[\d.]+/g) ?? []).map(Number);
  return red + green + blue > 384 ? "dark" : "light";
}

/**
 * @param {HTMLElement} parent
 * @param {Model} model
 * @param {Scene} scene
 * @param {Data} data
 * @param {HTMLElement[]} actions Buttons that only this host offers.
 */
export function mountExplorer(parent, model, scene, data, actions) {
  let queued = false;
  // One paint for all the changes of one event, and still within its frame.
  function schedule() {
    if (!queued) queueMicrotask(update);
    queued = true;
  }
  const inspection = new Inspection(model, scene, data, schedule);
  const heading = verdictLine(inspection, actions);
  const notice = make("div", "notice", { role: "alert" });
  const root = make("div", "explorer", {}, heading.element, notice);
  const panels = [heading];
  if (data.size) {
    const parts = [toolbar, heatmap, colourBar, legend, selectionPanel, worstTable];
    panels.push(...parts.map((part) => part(inspection)));
    const [, tools, map, bar, classes, selection, worst] = panels.map((panel) => panel.element);
    const sides = [make("div", "main", {}, map, bar), make("div", "side", {}, classes, selection)];
    root.append(tools, make("div", "body", {}, ...sides), worst);
  }

  function update() {
    queued = false;
    for (const panel of panels) panel.update();
    root.dataset.violations = String(countMarked(inspection.judgement, Mark.VIOLATION));
  }

  function settingChanged() {
    notice.textContent = "";
    schedule();
  }
  for (const key of SETTINGS) model.on(`change:${key}`, settingChanged);
  // Notebook hosts mark a change of theme on the body; the report follows the system's.
  const systemTheme = matchMedia("(prefers-color-scheme: dark)");
  function themeChanged() {
    const theme = themeOf(root);
    if (theme === root.dataset.theme) return;
    root.dataset.theme = theme;
    inspection.theme = scene.themes[theme];
    for (const [key, colour] of Object.entries(inspection.theme.colours)) {
      root.style.setProperty(`--nbdiff-${key}`, css(colour));
    }
    schedule();
  }
  // Outside the document, as in a cell scrolled far away, there is no colour to go by.
  const attached = new ResizeObserver(themeChanged);
  attached.observe(root);
  const hostTheme = new MutationObserver(themeChanged);
  hostTheme.observe(document.body, { attributes: true });
  systemTheme.addEventListener("change", themeChanged);
  parent.append(root);
  themeChanged();
  update();

  return {
    inspection,
    /** @param {string} message */
    notify(message) {
      notice.textContent = message;
    },
    dispose() {
      attached.disconnect();
      hostTheme.disconnect();
      systemTheme.removeEventListener("change", themeChanged);
      for (const key of SETTINGS) model.off(`change:${key}`, settingChanged);
    },
  };
}
