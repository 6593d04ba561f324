// The shapes of what Python sends (views/scene.py, views/controls.py), for the JSDoc annotations.

type Numbers = Uint8Array | Int8Array | Int16Array | Float32Array | Float64Array;
type Column = Numbers | BigInt64Array | BigUint64Array;
type Rgb = number[];

interface Data {
  size: number;
  kind: "float" | "integer" | "complex";
  actual: Column;
  expected: Column;
  actualImaginary?: Numbers;
  expectedImaginary?: Numbers;
  flags: Uint8Array;
  difference: Float64Array;
  magnitude: Float64Array;
  largerMagnitude: Float64Array;
  ulps: Float64Array;
  uncertainty?: Float64Array;
  tieDistance?: Float64Array;
}

interface Settings {
  rtol: number;
  atol: number;
  ulp: number | null;
  near_zero: number;
  boundary: number;
  ignore: string[];
  equal_nan: boolean;
}

interface Judgement {
  ratio: Float64Array;
  /** Orders equal ratios; negative for ignored elements. */
  error: Float64Array;
  marks: Uint8Array;
  /** How many elements have each combination of marks. */
  histogram: Uint32Array;
}

interface Band {
  label: string;
  ramp: string;
  low: number;
  high: number;
  log: boolean;
  ticks: string[];
}

interface Metric {
  key: string;
  label: string;
  bands: Band[];
  pools_by_ratio: boolean;
}

interface Highlight {
  key: string;
  mark: number;
  label: string;
  hint: string;
  glyph: string;
  tint: number;
  ignore: string | null;
}

interface Theme {
  paper: Rgb;
  colours: Record<string, Rgb>;
  ramps: Record<string, Rgb[]>;
}

interface Plane {
  shape: number[];
  rows: number | null;
  columns: number | null;
  height: number;
  width: number;
  at: (number | null)[];
}

/** A rectangle of the plane, in elements. */
interface Region {
  top: number;
  left: number;
  height: number;
  width: number;
}

interface View {
  metric: string;
  plane: Plane;
  window: Region | null;
  shown: string[];
  /** The position of the element that was clicked. */
  chosen?: number;
}

interface Scene {
  shape: number[];
  kind: Data["kind"];
  names: string[];
  subject: string;
  hasNan: boolean;
  printsAsFloat32: boolean;
  etol: number;
  metrics: Metric[];
  highlights: Highlight[];
  glyphCell: number;
  rare: number;
  themes: { light: Theme; dark: Theme };
  view: View;
}

/** How a region is cut into cells. */
interface Grid {
  region: Region;
  binHeight: number;
  binWidth: number;
  rows: number;
  columns: number;
  /** The cell of each element; negative if it is not on show. */
  cellOf: Int32Array;
}

interface Cells {
  position: Int32Array;
  marks: Uint8Array;
}

/** A part of the explorer. `update` brings it in line with the current state. */
interface Panel {
  element: HTMLElement;
  update(): void;
}

interface Slider {
  key: string;
  title: string;
  stops: (number | null)[];
  enabled: boolean;
}

interface Controls {
  sliders: Slider[];
  presets: { name: string; values: Partial<Settings> }[];
  initial: Settings;
}

/** The part of anywidget's model that the explorer uses. The report has a stand-in. */
interface Model {
  get(key: string): any;
  set(key: string, value: unknown): void;
  save_changes(): void;
  on(event: string, callback: (...args: any[]) => void): void;
  off(event: string, callback: (...args: any[]) => void): void;
}
