// Building elements. Children are appended as nodes or text, never parsed, so names stay text.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} name The class, without its prefix.
 * @param {Record<string, unknown>} [properties]
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, name, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  if (name) element.className = `nbdiff-${name}`;
  element.append(...children);
  return element;
}

/** @type {(label: string, title: string, onclick: () => void) => HTMLButtonElement} */
export function button(label, title, onclick) {
  return make("button", "button", { type: "button", title, onclick }, label);
}

/**
 * @param {string} ariaLabel
 * @param {[string | number, string][]} choices Values and their labels.
 * @param {(value: string) => void} choose
 */
export function menu(ariaLabel, choices, choose) {
  const options = choices.map(([value, label]) => new Option(label, String(value)));
  const select = make(
    "select",
    "",
    { ariaLabel, onchange: () => choose(select.value) },
    ...options,
  );
  return select;
}

/** @type {(colour: Rgb) => string} */
export const css = (colour) => `rgb(${colour.join(" ")})`;

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
