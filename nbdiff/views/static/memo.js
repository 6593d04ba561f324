// Skipping work whose inputs have not changed.

/**
 * Remember the last result, for as long as its key stays the same.
 * @returns {<T>(key: unknown, compute: () => T) => T}
 */
export function lastResult() {
  let lastKey = "";
  /** @type {any} */
  let result;
  return (key, compute) => {
    const text = JSON.stringify(key);
    if (text !== lastKey) [lastKey, result] = [text, compute()];
    return result;
  };
}
