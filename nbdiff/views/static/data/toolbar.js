// Choosing what the Data tab shows: the kind of view, its axes, the slice, and the zoom.

import { Inspection } from "../explorer/inspection.js";
import { indexOf } from "../map/plane.js";
import { button, clamp, make, menu, onKeys } from "../shared/dom.js";
import { lastResult } from "../shared/memo.js";
import { flipSides, overlayOf } from "./pictures.js";
import { dataFacts, familyOf, showCloseUp, sliceThrough, wantedView, zoomData } from "./view.js";

const KIND_NAMES = {
  signal: "curves",
  matrix: "matrices",
  image: "images",
  inputs: "error against input",
};

/** @type {(label: string, ...controls: HTMLElement[]) => HTMLElement} */
const labelled = (label, ...controls) =>
  make("span", "field", {}, make("span", "muted", {}, label), ...controls);

/** @type {(inspection: Inspection, view: ArrayView) => void} Show all of the selected slice. */
function openView(inspection, view) {
  const index = indexOf(inspection.focus, inspection.scene.shape);
  inspection.show({ data: sliceThrough({ ...view, window: null }, index) });
}

/** @type {(inspection: Inspection) => Panel} */
function kindMenu(inspection) {
  const { views } = dataFacts(inspection.scene);
  const choices = views.map(
    ({ kind }, k) => /** @type {[number, string]} */ ([k, KIND_NAMES[kind]]),
  );
  const select = menu("show as", choices, (k) => openView(inspection, views[Number(k)]));
  const element = Object.assign(labelled("show", select), { hidden: views.length < 2 });
  const update = () => {
    select.selectedIndex = views.findIndex(({ kind }) => kind === wantedView(inspection).kind);
  };
  return { element, update };
}

/** @type {(inspection: Inspection, side: "rows" | "columns", axes: number[]) => Panel} */
function dataAxisMenu(inspection, side, axes) {
  const { scene } = inspection;
  const other = side === "rows" ? "columns" : "rows";
  /** @type {[number, string][]} */
  const choices = axes.map((axis) => [axis, `${scene.axes[axis].title} (${scene.shape[axis]})`]);
  const label = side === "rows" ? "vertical" : "horizontal";
  const select = menu(label, choices, (value) => {
    const view = wantedView(inspection);
    const swapped = view[other] === Number(value) ? view[side] : view[other];
    openView(inspection, { ...view, [side]: Number(value), [other]: swapped });
  });
  const element = labelled(label, select);
  function update() {
    const view = wantedView(inspection);
    const isOneCurve = view.kind === "signal" && view.rows === null && axes.length > 1;
    element.hidden = !(view.kind === "matrix" ? axes.length > 2 : isOneCurve && side === "columns");
    select.value = String(view[side]);
  }
  return { element, update };
}

/** @type {(inspection: Inspection, axis: number) => Panel} It moves the selection to that slice. */
function sliceBox(inspection, axis) {
  const { shape } = inspection.scene;
  const { title, labels } = inspection.scene.axes[axis];
  const max = String(shape[axis] - 1);
  const ariaLabel = `slice of ${title}`;
  const box = make("input", "index", {
    type: "number",
    min: "0",
    max,
    ariaLabel,
    onchange: commit,
  });
  function commit() {
    const slice = clamp(Math.round(Number(box.value)), 0, shape[axis] - 1);
    box.value = String(slice);
    const view = wantedView(inspection);
    const at = view.at.with(axis, slice);
    const index = indexOf(inspection.focus, shape).map((own, k) => at[k] ?? own);
    const chosen = index.reduce((position, own, k) => position * shape[k] + own, 0);
    inspection.show({ data: { ...view, at }, chosen, followed: chosen });
  }
  onKeys(box, { Enter: commit }); // in JupyterLab, Enter fires no change event
  const label = make("span", "");
  const element = labelled(title, box, label);
  const ifChanged = lastResult();
  function update() {
    const slice = wantedView(inspection).at[axis];
    element.hidden = slice === null;
    // Only when it has changed, or a reply from the kernel would wipe out what is being typed.
    ifChanged(slice, () => {
      box.value = String(slice ?? 0);
      label.textContent = labels?.[slice ?? -1] ?? "";
    });
  }
  return { element, update };
}

/** @type {(inspection: Inspection) => Panel} */
function overlayButtons(inspection) {
  /** @type {(mode: Overlay["mode"], split: number) => () => void} */
  const set = (mode, split) => () => inspection.show({ overlay: { mode, split } });
  const buttons = {
    side: button("Side by side", "Show the two sides beside each other", set("side", 1)),
    flip: button("Flip", "Show the other side in the same place (F)", () => flipSides(inspection)),
    swipe: button("Swipe", "Show one side left of a line, and one right of it", set("swipe", 0.5)),
  };
  const element = make("span", "modes", {}, ...Object.values(buttons));
  function update() {
    element.hidden = familyOf(wantedView(inspection)) !== "pictures";
    for (const [mode, each] of Object.entries(buttons)) {
      each.ariaPressed = String(mode === overlayOf(inspection).mode);
    }
  }
  return { element, update };
}

/** @type {(inspection: Inspection) => Panel} */
export function dataToolbar(inspection) {
  const { shape } = inspection.scene;
  const axes = [...shape.keys()].filter((axis) => shape[axis] > 1);
  const parts = [
    kindMenu(inspection),
    overlayButtons(inspection),
    dataAxisMenu(inspection, "rows", axes),
    dataAxisMenu(inspection, "columns", axes),
    ...axes.map((axis) => sliceBox(inspection, axis)),
  ];
  /** @type {(label: string, ariaLabel: string, key: string, way: number) => HTMLElement} */
  const step = (label, ariaLabel, key, way) =>
    Object.assign(
      button(label, `${ariaLabel} (${key})`, () => inspection.goToViolation(way)),
      { ariaLabel },
    );
  const showAll = () => inspection.show({ data: { ...wantedView(inspection), window: null } });
  const zoom = [
    step("‹", "Previous violation", "P", -1),
    step("›", "Next violation", "N", 1),
    button("−", "Zoom out", () => zoomData(inspection, 1 / 2)),
    button("+", "Zoom in", () => zoomData(inspection, 2)),
    button("Close-up", "Zoom in on the selected element (Enter)", () => showCloseUp(inspection)),
    button("All", "Zoom out to the whole", showAll),
  ];
  const fields = make("div", "fields", {}, ...parts.map((part) => part.element));
  const update = () => {
    for (const part of parts) part.update();
  };
  return { element: make("div", "toolbar", {}, fields, make("span", "zoom", {}, ...zoom)), update };
}
