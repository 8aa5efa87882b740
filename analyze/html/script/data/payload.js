// Reads what page.c wrote.

/**
 * @typedef {{start: number, count: number}} Column
 * @typedef {{name: string, module: number}} FunctionEntry
 * @typedef {{name: string, path: string, kind: "code" | "kernel" | "other"}} ModuleEntry
 * @typedef {{name: string, tid: number, process: string, pid: number}} ThreadEntry
 * @typedef {{rises: Column, callees: Column, firsts: Column}} TreeEntry
 *
 * @typedef {object} RowsEntry Samples, by thread and then time.
 * @property {number} grainNs
 * @property {{thread: number, first: number}[]} tracks
 * @property {Column} times
 * @property {Column} nodes
 * @property {Column} weights
 * @property {Column} counts
 * @property {Column} [states] Only wall time has them.
 *
 * @typedef {object} MeasureEntry It has either rows or sides.
 * @property {string} title
 * @property {string} unit
 * @property {number} scale Units per step of weight.
 * @property {TreeEntry} tree
 * @property {RowsEntry} [rows]
 * @property {SidesEntry} [sides]
 *
 * @typedef {object} SidesEntry A comparison. A change is real where it is beyond noise.
 * @property {Column} base The self cost of each node.
 * @property {Column} next
 * @property {Column} isReal
 * @property {number[]} realSelf Functions.
 * @property {number[]} realTotal
 * @property {number[]} realModules
 *
 * @typedef {{key: string, title: string, isNumber: boolean, isPercent: boolean, isSigned: boolean,
 *            isCode: boolean, isIndented: boolean}} ColumnEntry
 * @typedef {string | [string, number]} CellEntry
 * @typedef {{cells: CellEntry[], depth: number, marks: string[]}} RowEntry
 * @typedef {{key: string, title: string, columns: ColumnEntry[], rows: RowEntry[],
 *            notes: string[], omitted: number}} TableEntry
 * @typedef {{name: string, summary: string, heading: [string, string][], tables: TableEntry[],
 *            notes: string[]}} DocumentEntry
 * @typedef {{function: number, source: TableEntry[], assembly: TableEntry[]}} ListingEntry
 *
 * @typedef {object} Description
 * @property {string} title
 * @property {boolean} [inlines] Whether the page opens with them.
 * @property {Record<string, unknown>} run As in the JSON reports.
 * @property {FunctionEntry[]} functions
 * @property {ModuleEntry[]} modules
 * @property {ThreadEntry[]} threads
 * @property {MeasureEntry[]} measures
 * @property {ListingEntry[]} listings
 * @property {DocumentEntry[]} documents
 */

/** @param {string} id */
async function inflateBlock(id) {
  const block = document.getElementById(id);
  const text = atob(block?.textContent ?? "");
  block?.remove();
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const packed = /** @type {ReadableStream} */ (new Response(bytes).body);
  const inflated = packed.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(inflated).arrayBuffer());
}

export async function readPayload() {
  const [text, numbers] = await Promise.all(["description", "numbers"].map(inflateBlock));
  /** @type {Description} */
  const description = JSON.parse(new TextDecoder().decode(text));
  return { description, numbers };
}

/**
 * @param {Uint8Array} numbers
 * @param {Column} column
 */
export function readColumn(numbers, column) {
  const values = new Float64Array(column.count);
  for (let i = 0, at = column.start; i < values.length; i++) {
    let byte = numbers[at++];
    let value = byte & 127;
    for (let factor = 128; byte > 127; factor *= 128) {
      byte = numbers[at++];
      value += (byte & 127) * factor;
    }
    values[i] = value;
  }
  return values;
}

/**
 * A column of page_change values.
 * @param {Uint8Array} numbers
 * @param {Column} column
 */
export function readChanges(numbers, column) {
  const values = readColumn(numbers, column);
  for (let i = 0, value = 0; i < values.length; i++) {
    value += values[i] & 1 ? -(values[i] + 1) / 2 : values[i] / 2;
    values[i] = value;
  }
  return values;
}
