// The columns that Python sends, as typed arrays.

/** @type {Record<string, {new (buffer: ArrayBuffer): Column, BYTES_PER_ELEMENT: number}>} */
export const COLUMN_TYPES = {
  uint8: Uint8Array,
  int8: Int8Array,
  int16: Int16Array,
  uint32: Uint32Array,
  float32: Float32Array,
  float64: Float64Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
};

let batches = 0;

/**
 * Fill in the columns that follow from the others. Those that the rule reads on every slider
 * move all become float64, so that its loop is compiled for one type.
 * @param {Data["kind"]} kind
 * @param {Record<string, any>} columns
 * @returns {Data}
 */
export function completeData(kind, columns) {
  const { actual, expected, flags } = columns;
  const size = flags.length;
  /** @type {(name: string, derive: (at: number) => number) => Float64Array} */
  const wide = (name, derive) => {
    if (columns[name]) return new Float64Array(columns[name]);
    const column = new Float64Array(size);
    for (let at = 0; at < size; at++) column[at] = derive(at);
    return column;
  };
  const magnitude = wide("magnitude", (at) => Math.abs(Number(expected[at])));
  return {
    ...columns,
    serial: ++batches,
    size,
    kind,
    actual,
    expected,
    flags,
    magnitude,
    difference: wide("difference", (at) => actual[at] - expected[at]),
    largerMagnitude: wide("largerMagnitude", (at) =>
      Math.max(Math.abs(Number(actual[at])), magnitude[at]),
    ),
    ulps: wide("ulps", () => NaN),
    uncertainty: columns.uncertainty && new Float64Array(columns.uncertainty),
    tieDistance: columns.tieDistance && new Float64Array(columns.tieDistance),
  };
}
