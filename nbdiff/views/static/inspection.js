// The state of one explorer, and what follows from it. The panels read it and change it.

import { clamp } from "./dom.js";
import { severities } from "./measures.js";
import { lastResult } from "./memo.js";
import { indexOf, makeGrid, placeOf, pool, wholePlane } from "./plane.js";
import { classify, emptyJudgement, weigh } from "./rule.js";
import { readSettings } from "./settings.js";
import { worstPositions } from "./worst.js";

const WORST_ROWS = 10;
const CLOSE_UP = { height: 20, width: 32 }; // elements on show after going to one

export class Inspection {
  #caches = {
    classes: lastResult(),
    judged: lastResult(),
    severities: lastResult(),
    grid: lastResult(),
    cells: lastResult(),
  };
  #buffers;

  /**
   * @param {Model} model
   * @param {Scene} scene
   * @param {Data} data
   * @param {() => void} changed
   */
  constructor(model, scene, data, changed) {
    this.model = model;
    this.scene = scene;
    this.data = data;
    this.changed = changed;
    this.view = scene.view;
    this.theme = scene.themes.light;
    this.#buffers = emptyJudgement(data.size);
  }

  get settings() {
    return readSettings(this.model);
  }

  /** The settings but for the tolerance. */
  get #classes() {
    const { rtol, atol, ulp, ...others } = this.settings;
    return others;
  }

  get #judged() {
    return this.#caches.judged(this.settings, () => {
      const judgement = this.#buffers;
      this.#caches.classes(this.#classes, () => classify(this.data, this.#classes, judgement));
      weigh(this.data, this.settings, judgement);
      const ranked = worstPositions(judgement, WORST_ROWS);
      return { judgement, worst: ranked.filter((at, rank) => !rank || judgement.error[at] > 0) };
    });
  }

  get judgement() {
    return this.#judged.judgement;
  }

  get worst() {
    return this.#judged.worst;
  }

  /** @returns {number | undefined} The element that was clicked, or else the worst. */
  get selected() {
    return this.view.chosen ?? this.worst[0];
  }

  get metric() {
    return this.scene.metrics.find(({ key }) => key === this.view.metric) ?? this.scene.metrics[0];
  }

  get region() {
    return this.view.window ?? wholePlane(this.view.plane);
  }

  /** @type {(mostRows: number, mostColumns: number) => {grid: Grid, cells: Cells}} */
  pooled(mostRows, mostColumns) {
    const { region, metric, judgement } = this;
    const layout = [this.view.plane, region, mostRows, mostColumns];
    const grid = this.#caches.grid(layout, () =>
      makeGrid(this.view.plane, region, mostRows, mostColumns),
    );
    const ranks = this.#caches.severities([metric.key, this.#classes], () =>
      severities(this.data, judgement, metric),
    );
    const key = [layout, metric.key, this.settings];
    return { grid, cells: this.#caches.cells(key, () => pool(grid, judgement, ranks)) };
  }

  /** @param {Partial<View>} changes */
  show(changes) {
    this.view = { ...this.view, ...changes };
    this.changed();
  }

  /** @param {Region} wanted Any rectangle; it is rounded and moved to fit the plane. */
  showRegion(wanted) {
    const { plane } = this.view;
    const height = clamp(Math.round(wanted.height), 1, plane.height);
    const width = clamp(Math.round(wanted.width), 1, plane.width);
    const top = clamp(Math.round(wanted.top), 0, plane.height - height);
    const left = clamp(Math.round(wanted.left), 0, plane.width - width);
    this.show({ window: { top, left, height, width } });
  }

  /**
   * Zoom in by a factor, about a point given as fractions of the map. By default that is the
   * selected element, if it is on show.
   * @type {(factor: number, about?: number[]) => void}
   */
  zoom(factor, about = this.#focus()) {
    const { region } = this;
    const { plane } = this.view;
    // Both axes shrink alike down to a few elements; a short axis waits there for the long one.
    const scale = Math.min(region.height / plane.height, region.width / plane.width) / factor;
    /** @type {(now: number, whole: number) => number} */
    const resized = (now, whole) => {
      const round = factor > 1 ? Math.floor : Math.ceil;
      const length = clamp(round(whole * scale), Math.min(whole, 4), whole);
      return factor > 1 ? Math.min(length, now) : Math.max(length, now);
    };
    const [height, width] = [
      resized(region.height, plane.height),
      resized(region.width, plane.width),
    ];
    const top = region.top + about[0] * (region.height - height);
    this.showRegion({ top, left: region.left + about[1] * (region.width - width), height, width });
  }

  #focus() {
    const { top, left, height, width } = this.region;
    const [row, column] = placeOf(this.view.plane, this.selected ?? 0);
    const about = [(row + 0.5 - top) / height, (column + 0.5 - left) / width];
    return about.every((share) => share >= 0 && share <= 1) ? about : [0.5, 0.5];
  }

  /** @param {number} position The element to slice at, zoom to and select. */
  goTo(position) {
    const { plane } = this.view;
    const at = indexOf(position, plane.shape).map((index, axis) =>
      axis === plane.rows || axis === plane.columns ? null : index,
    );
    this.show({ plane: { ...plane, at }, chosen: position });
    const [row, column] = placeOf(plane, position);
    const { height, width } = CLOSE_UP;
    this.showRegion({ top: row - height / 2, left: column - width / 2, height, width });
  }
}
