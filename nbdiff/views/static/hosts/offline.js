// Unpacking one pair of a report.

import { completeData } from "../sources/data.js";
import { reportSource, wholeSource } from "../sources/sources.js";
import { inflateJson, unpack } from "./unpack.js";

/**
 * Replace the names of columns, at any depth, with their values.
 * @type {(named: any, columns: Record<string, Column>) => any}
 */
function withColumns(named, columns) {
  if (typeof named === "string") return [...columns[named]];
  if (Array.isArray(named)) return named.map((part) => withColumns(part, columns));
  const parts = Object.entries(named).map(([key, part]) => [key, withColumns(part, columns)]);
  return Object.fromEntries(parts);
}

/** @type {(payload: Payload, themes: Scene["themes"]) => Promise<LoadedPair>} */
export async function unpackPair(payload, themes) {
  const { scene, state } = await inflateJson(payload.head);
  scene.themes = themes;
  const columns = await unpack(payload.columns);
  const data = completeData(scene.kind, columns);
  const excerpt = payload.excerpt && (await inflateJson(payload.excerpt));
  const source = excerpt
    ? reportSource(scene, data, excerpt, withColumns(excerpt.panelCounts, columns))
    : wholeSource(scene, data);
  return { controls: state.controls, scene, source };
}
