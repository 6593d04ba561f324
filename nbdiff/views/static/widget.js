// The notebook's way in: asks the kernel for the data, and mounts the explorer.

import { COLUMN_TYPES, completeData } from "./data.js";
import { button, make } from "./dom.js";
import { mountExplorer } from "./explorer.js";
import { kernelSource } from "./kernel.js";
import { bindSettings, readSettings } from "./settings.js";
import { wholeSource } from "./sources.js";

/** @typedef {Model & {send(message: object): void}} WidgetModel */

/** @type {(model: WidgetModel, request: object) => Promise<{reply: any, columns: Record<string, Column>}>} */
function ask(model, request) {
  const id = Math.random(); // a reply goes to every view, in every browser tab
  return new Promise((resolve, reject) => {
    /** @type {(reply: any, views: DataView<ArrayBuffer>[]) => void} */
    const listen = (reply, views) => {
      if (reply.id !== id) return;
      model.off("msg:custom", listen);
      if (reply.error) return reject(new Error(reply.error));
      // Copied, because a typed array must start on a multiple of its element size.
      const columns = views.map(({ buffer, byteOffset, byteLength }, k) => {
        const [name, dtype] = reply.columns[k];
        return [name, new COLUMN_TYPES[dtype](buffer.slice(byteOffset, byteOffset + byteLength))];
      });
      resolve({ reply, columns: Object.fromEntries(columns) });
    };
    model.on("msg:custom", listen);
    model.send({ ...request, id });
  });
}

/** @type {(content: ArrayBuffer, name: string) => void} */
function download(content, name) {
  const href = URL.createObjectURL(new Blob([content], { type: "text/html" }));
  make("a", "", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @type {(model: WidgetModel, el: HTMLElement) => Promise<ReturnType<typeof mountExplorer>>} */
async function open(model, el) {
  const { reply, columns } = await ask(model, { type: "load" });
  const { scene } = reply;
  const source = reply.whole
    ? wholeSource(scene, completeData(scene.kind, columns))
    : await kernelSource((request) => ask(model, request), scene, readSettings(model));
  source.diagnose = async (settings) =>
    (await ask(model, { type: "diagnosis", settings })).reply.diagnosis;
  const exporter = button("Export", "Download this explorer as one HTML file", async () => {
    const { settings, view } = explorer.inspection;
    exporter.disabled = true;
    try {
      const page = await ask(model, { type: "export", settings, view });
      download(/** @type {ArrayBuffer} */ (page.columns.page.buffer), "nbdiff-report.html");
    } catch (error) {
      explorer.notify(
        `The export failed (${error}). If the kernel has restarted, run this cell again.`,
      );
    }
    exporter.disabled = false;
  });
  // The picture in the next output is for when this view is gone, and the style goes with it.
  const hidden = `.${CSS.escape(model.get("still_class"))} { display: none; }`;
  el.replaceChildren(make("style", "", {}, hidden));
  const explorer = mountExplorer(el, model, scene, source, [exporter]);
  return explorer;
}

export default () => {
  /** @type {Set<ReturnType<typeof mountExplorer>>} */
  const views = new Set();
  return {
    /** @param {{model: WidgetModel}} context */
    initialize({ model }) {
      bindSettings(
        model,
        (message) => {
          for (const view of views) view.notify(message);
        },
        // The kernel takes messages in turn, and a move also sends those of three widgets.
        (next) => {
          for (const view of views) view.fetch(next);
        },
      );
    },
    /** @param {{model: WidgetModel, el: HTMLElement}} context */
    render({ model, el }) {
      const waiting = make(
        "div",
        "waiting",
        {},
        "Waiting for the kernel. If it has restarted, run this cell again.",
      );
      el.append(waiting);
      const opened = open(model, el);
      opened.then(
        (view) => views.add(view),
        (error) => el.replaceChildren(make("div", "notice", {}, `nbdiff could not open. ${error}`)),
      );
      return () => opened.then((view) => views.delete(view) && view.dispose());
    },
  };
};
