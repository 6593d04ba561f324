// The report's way in: unpacks the page's own data, and stands in for the model and the controls.

import { COLUMN_TYPES, completeData } from "./data.js";
import { button, make, menu } from "./dom.js";
import { mountExplorer } from "./explorer.js";
import { assign, bindSettings } from "./settings.js";
import { reportSource, wholeSource } from "./sources.js";

/** @type {(state: Record<string, unknown>) => Model} */
function localModel(state) {
  const events = new EventTarget();
  return {
    get: (key) => state[key],
    set(key, value) {
      if (state[key] === value) return;
      state[key] = value;
      events.dispatchEvent(new Event(`change:${key}`));
    },
    save_changes() {},
    on: (event, callback) => events.addEventListener(event, callback),
    off: (event, callback) => events.removeEventListener(event, callback),
  };
}

/** @param {string} base64 */
async function inflate(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  const stream = new Response(bytes).body?.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/**
 * Undo `_pack` of views/report.py.
 * @param {{name: string, dtype: string, xor: boolean, data: string}[]} packed
 */
export async function unpack(packed) {
  /** @type {Record<string, Column>} */
  const columns = {};
  for (const { name, dtype, xor, data } of packed) {
    const shuffled = await inflate(data);
    const width = COLUMN_TYPES[dtype].BYTES_PER_ELEMENT;
    const count = shuffled.length / width;
    const bytes = new Uint8Array(
      xor ? columns.actual.buffer.slice(0) : new ArrayBuffer(count * width),
    );
    for (let byte = 0; byte < width; byte++) {
      for (let at = 0; at < count; at++) bytes[at * width + byte] ^= shuffled[byte * count + at];
    }
    columns[name] = new COLUMN_TYPES[dtype](/** @type {ArrayBuffer} */ (bytes.buffer));
  }
  return columns;
}

/** @type {(model: Model, key: string, control: HTMLInputElement | HTMLSelectElement) => void} */
function follow(model, key, control) {
  const show = () => {
    control.value = String(model.get(key));
  };
  model.on(`change:${key}`, show);
  show();
}

/** @param {Model} model */
function controlPanel(model) {
  /** @type {Controls} */
  const { sliders, presets, initial } = model.get("controls");
  const rows = sliders.map(({ key, title, stops, enabled }) => {
    const common = { title, disabled: !enabled };
    const box = make("input", "", { type: "text", spellcheck: false, ...common });
    const max = String(stops.length - 1);
    const track = make("input", "", { type: "range", max, ariaLabel: title, ...common });
    box.onchange = () => model.set(`${key}_text`, box.value);
    track.oninput = () => model.set(`${key}_stop`, Number(track.value));
    follow(model, `${key}_text`, box);
    follow(model, `${key}_stop`, track);
    model.on(`change:${key}_text`, () => track.setAttribute("aria-valuetext", box.value));
    track.setAttribute("aria-valuetext", box.value);
    const label = make("label", "", {}, make("span", "", {}, key), box);
    return make("div", `control-${key}`, {}, label, track);
  });
  const preset = menu(
    "preset",
    presets.map(({ name }, index) => [index, name]),
    (index) => model.set("preset_index", Number(index)),
  );
  follow(model, "preset_index", preset);
  const reset = button("Reset", "Return to the first settings", () => assign(model, initial));
  const label = make("label", "", {}, make("span", "", {}, "preset"), preset);
  return make("div", "controls", {}, ...rows, make("div", "", {}, label, reset));
}

/** @type {(host: HTMLElement, page: any) => Promise<void>} */
export async function startReport(host, { scene, state, columns, excerpt, tallies }) {
  const data = completeData(scene.kind, await unpack(columns));
  const source = excerpt ? reportSource(scene, data, excerpt, tallies) : wholeSource(scene, data);
  const model = localModel(state);
  bindSettings(model, (message) => explorer.notify(message));
  host.append(controlPanel(model));
  const explorer = mountExplorer(host, model, scene, source, []);
}
