// The shapes of what Python sends (views/scene.py, views/controls.py), for the JSDoc annotations.

type Numbers =
  Uint8Array | Int8Array | Int16Array | Uint16Array | Uint32Array | Float32Array | Float64Array;
type Column = Numbers | BigInt64Array | BigUint64Array;
/** For each element or cell, the bits of the highlights that it is in. */
type Marks = Uint8Array | Uint16Array | Uint32Array;
type Rgb = number[];

/** The elements that the browser holds. */
interface Data {
  /** Differs for each batch of elements, so that caches can key on it. */
  serial: number;
  size: number;
  /** Each element's position, in rising order; left out if all elements are here. */
  positions?: Numbers;
  [shared: `shared${number}`]: Marks | undefined;
  /** The marks of the highlights that Python finds, since no slider changes them. */
  sentMarks?: Numbers;
  unrounded?: Column;
  inputs?: Numbers;
  /** Why each element of a numerical gradient was not checked: a place in `Scene.reasons`. */
  reasons?: Uint8Array;
  kind: "float" | "integer" | "complex";
  actual: Column;
  expected: Column;
  actualImaginary?: Numbers;
  expectedImaginary?: Numbers;
  /** What float64 leaves out of large integers that share their array with floats. */
  actualRemainder?: Numbers;
  expectedRemainder?: Numbers;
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
  marks: Marks;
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
  has_ignore_switch: boolean;
  /** What that switch adds to `ignore`; null disables it. */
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
  panel: string;
  metric: string;
  plane: Plane;
  window: Region | null;
  shown: string[];
  /** The position of the element that was clicked. */
  chosen?: number;
  /** The elements of the finding that was chosen. */
  filter?: ElementFilter;
  /** What the Data tab shows; null if there is no such tab. */
  data: ArrayView | null;
  overlay?: Overlay;
  /** The value of `chosen` that the Data tab last brought into view. */
  followed?: number;
}

interface Axis {
  measure: string;
  low: number;
  high: number;
  count: number;
  log: boolean;
  label: string;
  ticks: [number, string][];
  start: number;
}

interface BitLayout {
  name: string;
  widths: number[];
  min_exponent: number;
  largest: number;
  has_infinity: boolean;
  has_zero: boolean;
  has_negative_zero: boolean;
}

interface BitRow {
  words: string;
  bits: string;
  widths: number[];
  differing: number[];
}

/** Both sides as arguments for NumPy and for PyTorch. */
interface PeerArrays {
  NumPy: string[];
  PyTorch: string[];
  mixedTypes: boolean;
}

/** From views/panels/code.py. The code for an array is the user's own, or a gap. */
interface CodeFacts {
  sides: string[];
  options: string[];
  /** The options that stand for this atol. */
  within: { atol: number; options: string[] } | null;
  unrounded: string | null;
  /** The user's variables that no longer hold what was compared. */
  rebound: string[];
  arrays: PeerArrays;
  /** The same, with float32 widened too. */
  wideArrays: PeerArrays;
  peersLack: string[];
  numpyCountsUlps: boolean;
}

/** Some of the elements that differ (diagnosis/findings.py). */
interface ElementFilter {
  marks: number;
  boxes: [number, number[][]][][];
  positions: number[];
  magnitudes: [number, number | null];
  least_error: number;
  least_relative: number;
  stuck: [number, number[]] | null;
  diagonal: number[];
}

interface Diagnosis {
  settings: Settings;
  findings: { verdict: string; cause: string; evidence: string; filter: ElementFilter }[];
  suggestion: { options: Record<string, any> | null; code: string; reason: string } | null;
}

interface Scene {
  diagnosis: Diagnosis;
  shape: number[];
  axes: { title: string; labels: string[] | null }[];
  size: number;
  hasUncertainty: boolean;
  reasons: string[];
  /** How the files were read, and what of them was not compared; a line each. */
  reading: string[];
  /** The verdict, if too few elements of a gradient could be checked. */
  inconclusive: string;
  /** The column that holds the values before rounding. */
  unrounded: "unrounded" | "actual" | "expected" | null;
  layouts: BitLayout[];
  /** `needs` is what the tab asks the kernel for, if the browser lacks some elements. */
  tabs: { key: string; title: string; needs: "counts" | "frontier" | "elements" | null }[];
  /** What each tab's `describe` in views/panels/ returned, by its key. */
  panels: Record<string, any>;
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
interface Layout {
  plane: Plane;
  region: Region;
  /** Rows and columns of the plane per cell. */
  bins: number[];
}

interface Grid extends Layout {
  rows: number;
  columns: number;
  /** The cell of each element; negative if it is not on show. */
  cellOf: Int32Array;
}

interface Cells {
  /** The index in `Data` of each cell's worst element; -1 if the cell is empty. */
  worst: Int32Array;
  marks: Marks;
  /** 1 where a cell holds an ignored element, and no violation. */
  striped: Uint8Array;
}

/** What Python found among all the elements (views/excerpt.py). */
interface Excerpt {
  settings: Settings;
  counts: Record<number, number>;
  layouts: Layout[];
  /** The views of the Data tab whose elements were added. */
  dataViews: { view: ArrayView; most: number[] }[];
}

interface ReportExcerpt extends Excerpt {
  most: number[];
  /** The frontier of the elements left out. */
  rest: number[][];
}

/** Counts over the whole array, as of `settings`. */
interface Totals {
  settings: Settings;
  count(marks: number): number;
  /** The true count may be higher. */
  atLeast?(marks: number): boolean;
  /** The count is scaled up from a sample. */
  isEstimate?(marks: number): boolean;
  /** Present until the kernel has counted at these settings. */
  pending?: { certainViolations: number };
}

/** Magnitudes and errors; null if no tolerance covers some element. */
type Hull = number[][] | null;

/** Answers for the whole array. `held` is the judgement of `data` under the settings. */
interface Source {
  readonly data: Data;
  /** The most rows and columns of cells, if the source decides them. */
  most?: number[];
  /** What the sliders cover, if not everything. */
  coverage?: string;
  /** Fetch whatever is out of date. */
  sync?(settings: Settings, view: View, done: () => void, complain: (why: string) => void): void;
  /** Left out where there is no kernel. */
  diagnose?(settings: Settings): Promise<Diagnosis>;
  naming?(): Promise<Partial<CodeFacts>>;
  curve?(position: number): Promise<StepCurve>;
  totals(settings: Settings, held: Judgement): Totals;
  /** It is partial if a cell's worst element may be one that is not held. */
  picture(
    wanted: Layout,
    settings: Settings,
    metric: string,
  ): { layout: Layout; shared?: Marks; stale?: boolean; partial?: boolean };
  dataView(wanted: ArrayView, settings: Settings): ShownView;
  panelCounts(
    panel: string,
    settings: Settings,
    held: Judgement,
  ): { counts?: any[]; caveat?: string };
  frontier(panel: string, settings: Settings, held: Judgement): { hull?: Hull; caveat?: string };
  nextViolation(
    from: number,
    direction: number,
    held: Judgement,
    settings: Settings,
  ): Promise<number | null>;
}

/** A class name, an outline and perhaps an opacity. */
type Shape = [string, string, number?];

interface Chart {
  element: HTMLElement;
  area: HTMLElement;
  /** Ticks are places and their texts. */
  label(below: [number, string][], beside: [number, string][]): void;
  draw(shapes: Shape[]): void;
}

/** A part of the explorer. `update` brings it in line with the current state. */
interface Panel {
  element: HTMLElement;
  update(): void;
}

/** What each module in panels/ exports. */
interface PanelModule {
  /** Called when the tab is first opened. */
  build(inspection: import("./explorer/inspection.js").Inspection): Panel;
  /** For a `CountingPanel`: what its `counts_as_json` returns, counted in the browser. */
  count?(scene: Scene, data: Data, judgement: Judgement): any[];
}

interface Slider {
  key: string;
  title: string;
  /** The first is null if the option can be off. */
  stops: (number | null)[];
  enabled: boolean;
  isWhole: boolean;
  /** The word for a first stop of null. */
  unset: string;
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

interface Signal {
  connect(slot: () => void): void;
  disconnect(slot: () => void): void;
}

type WidgetModel = Model & {
  send(message: object): void;
  /** Jupyter's has a kernel. Other hosts may have none, and nbconvert's page never does. */
  widget_manager?: {
    kernel?: { status: string; isDisposed: boolean; statusChanged?: Signal; disposed?: Signal };
  };
};

type Answer = { reply: any; columns: Record<string, Column> };
type Ask = (request: object) => Promise<Answer>;

/** An explorer that is on show. */
interface Explorer {
  inspection: import("./explorer/inspection.js").Inspection;
  notify(message: string): void;
  fetch(settings: Settings): void;
  dispose(): void;
}

/** All that an explorer needs of one pair, from a kernel or a report. */
interface LoadedPair {
  controls: Controls;
  scene: Scene;
  source: Source;
  /** Buttons that only this host offers. */
  actions?(explorer: () => Explorer): HTMLElement[];
}

/** `changes` gives the pair's current ones, to its first settings. */
type PairLoader = (at: number, changes: () => Partial<Settings>) => Promise<LoadedPair>;

/** What a report holds of one pair (views/payload.py). */
interface Payload {
  head: string;
  /** Only if the report has no room for every element. */
  excerpt?: string;
  columns: { name: string; dtype: string; xor: boolean; data: string }[];
}

/** A figure that JSON has no number for is "inf" or "-inf"; one that does not exist is null. */
type Figure = number | string | null;

/** One entry of a set (views/sets/table.py). */
interface EntryRow {
  name: string;
  verdict: string;
  cause: string | null;
  evidence: string;
  violations: number | null;
  size: number | null;
  max_ratio: Figure;
  relative_l2: Figure;
  sqnr_db: Figure;
  shape: number[] | null;
  dtypes: string[] | null;
  /** If the entries were not paired by name. */
  partner?: string | null;
  /** These three are for two models, where `relative_l2` is a layer's own error. */
  module?: string | null;
  noise?: Figure;
  inherited?: Figure;
  /** The settings that the pair was compared at: its tolerance, at least. */
  first?: Partial<Settings>;
  /** Words to follow the tolerance, such as " plus uncertainty". */
  further?: string;
  /** In an export, the changes to `first` at which the figures hold. */
  changes?: Partial<Settings>;
  atLeast?: boolean;
  /** Its verdict is "fail" until the kernel has diagnosed it. */
  isUndiagnosed?: boolean;
}

/** A row at the settings on show. */
interface ShownRow extends EntryRow {
  changes: Partial<Settings>;
  /** The changes to this pair alone, in words. */
  own: string;
  /** Its settings are not those that Python's figures hold at. */
  isMoved: boolean;
  /** It has yet to be judged at them. */
  isStale: boolean;
}

/** One pair, judged at other settings. `passed` is left out where that cannot be told. */
interface Recount {
  passed?: boolean;
  violations?: number;
  max_ratio?: Figure;
  atLeast?: boolean;
  problem?: string;
}

interface SetHost {
  load: PairLoader;
  /** Judge the first few of these pairs, each with these changes. */
  recount(wanted: [number, Partial<Settings>][]): Promise<Recount[]>;
  /** Diagnose the first few of these pairs. The caveat is empty until all have been. */
  diagnose?(wanted: number[]): Promise<{ outcomes: Partial<EntryRow>[]; caveat: string }>;
  actions?: HTMLElement[];
}

/** The entries of one module, from `start` up to `stop`. */
interface EntryGroup {
  name: string;
  start: number;
  stop: number;
  isOpen: boolean;
}

/** A line of the table: the entry `at`, or the head of a `group`. */
interface TableLine {
  at?: number;
  group?: EntryGroup;
  depth: number;
}

interface TableState {
  column: number;
  falling: boolean;
  search: string;
  kind: string;
}

interface Overview {
  themes: Scene["themes"];
  controls: Controls;
  /** In an export, what was on show. `state` is for the overview's model. */
  shown?: { state: object; table: TableState; view?: View };
  divergenceText: string;
  /** A warning of passes that prove little, or "". */
  looseness: string;
  /** How pairs were prepared, and what was not compared; a line each. */
  remarks: string[];
  caveat: string;
  /** No tolerance was given to compare_models, so each pair's follows from its noise. */
  isByNoise: boolean;
  /** For each side that has entries without a partner, a title and their names. */
  unpaired: [string, string[]][];
  /** Its place among the rows. */
  divergence: number | null;
  rows: EntryRow[];
}

/** A part of the overview, which marks the entry that is open. */
interface EntryView {
  element: HTMLElement;
  show(rows: ShownRow[]): void;
  mark(at: number | null): void;
}

/** One element's error at each step size (views/panels/steps.py). */
interface StepCurve {
  step_estimates: { step: number; error: number; bound: number; regime: string }[];
  used: number | null;
  words: string;
}

interface SweepFacts {
  themes: Scene["themes"];
  seeds: string[];
  /** By its place, the exception of each run that raised one. */
  raised: Record<number, string>;
  planned: number;
  rate: string;
}

/** The runs of a sweep (views/sweeps/widget.py). */
interface SweepColumns {
  /** These two are as each run was judged. */
  ratios: Float64Array;
  failed: Uint8Array;
  /** The runs that no tolerance changes. */
  fixed: Uint8Array;
  /** Where each run's rows of `deciding` end. A row is |expected|, error and uncertainty. */
  ends: Uint32Array;
  deciding: Float64Array;
}
