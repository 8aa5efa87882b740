// Drawing the timeline: the ruler, and each track's cost over time, stacked by module or by state.

import { NS_PER_SECOND } from "../data/session.js";
import { NONE } from "../data/tree.js";
import { STATE_TINTS, TINT_COUNT } from "../widgets/colours.js";
import { blankCanvas } from "../widgets/dom.js";

/**
 * @import { Colours } from "../widgets/colours.js"
 * @import { Track } from "../data/rows.js"
 */

/** Layer 0, at the bottom, is what the search found or the chosen function. The tints follow. */
const LAYER_COUNT = 1 + TINT_COUNT;
/** Of the height, so that a lone sample shows. */
const LOWEST_COLUMN = 0.1;

/**
 * By node: whether its stack has what the search found, or else the chosen function.
 * @param {import("../data/session.js").Session} session
 */
export function markedNodes(session) {
  const { matches, tree, view } = session;
  return session.remember("marked", [tree, matches ?? view.function], () => {
    if (matches || view.function === NONE) return matches && tree.under(matches);
    const chosen = new Uint8Array(session.profile.functions.length);
    chosen[view.function] = 1;
    return tree.under(chosen);
  });
}

/**
 * Adds a track's weight per nanosecond to each layer of each column.
 * @param {Colours} colours
 * @param {Track} track
 * @param {Float64Array} layers
 */
function addLayers({ session, functionTints }, track, layers) {
  const { bearer, fn } = session.tree;
  const rows = /** @type {import("../data/rows.js").Rows} */ (session.measure.rows);
  const { from, to } = session.window;
  const marked = markedNodes(session);
  const columns = layers.length / LAYER_COUNT;
  const columnsPerNs = columns / (to - from);
  const end = rows.seek(track, to);
  for (let row = Math.max(track.first, rows.seek(track, from - rows.longest) - 1); row < end; row++) {
    const node = bearer[rows.nodes[row]];
    const tint = rows.states ? STATE_TINTS[rows.states[row]] : functionTints[fn[node]];
    const layer = marked?.[node] ? 0 : 1 + tint;
    const left = (rows.times[row] - from) * columnsPerNs;
    const length = rows.drawnEnd(track, row) - rows.times[row];
    const right = left + length * columnsPerNs;
    const density = rows.weights[row] / (rows.states ? rows.span(row) : length);
    for (let x = Math.max(0, Math.floor(left)); x < right && x < columns; x++) {
      layers[x * LAYER_COUNT + layer] += density * (Math.min(right, x + 1) - Math.max(left, x));
    }
  }
}

/** @param {Float64Array} layers */
function columnSums(layers) {
  const sums = new Float64Array(layers.length / LAYER_COUNT);
  for (let i = 0; i < layers.length; i++) sums[Math.floor(i / LAYER_COUNT)] += layers[i];
  return sums;
}

/**
 * @param {Colours} colours
 * @param {Track[]} tracks
 * @param {number} columns
 */
function layersOf(colours, tracks, columns) {
  const layers = new Float64Array(columns * LAYER_COUNT);
  if (!colours.session.measure.rows?.states) {
    for (const track of tracks) addLayers(colours, track, layers);
    return layers;
  }
  // Rows of wall time can overlap, but a thread is only ever one thread.
  const own = new Float64Array(layers.length);
  for (const track of tracks) {
    addLayers(colours, track, own.fill(0));
    const sums = columnSums(own);
    for (let i = 0; i < own.length; i++) layers[i] += own[i] / Math.max(1, sums[Math.floor(i / LAYER_COUNT)]);
  }
  return layers;
}

/**
 * Threads share one scale; the track of all of them reaches the top at its own peak.
 * @param {HTMLCanvasElement} canvas
 * @param {Colours} colours
 * @param {Track[]} tracks
 * @param {{width: number, height: number}} size
 */
export function drawTrack(canvas, colours, tracks, { width, height }) {
  const { session } = colours;
  const columns = Math.ceil(width / 2);
  const layers = layersOf(colours, tracks, columns);
  const sums = columnSums(layers);
  const top = tracks.length === 1 ? session.measure.rows?.fullRate ?? 1 : Math.max(...sums);
  const context = blankCanvas(canvas, 0, height);
  canvas.width = columns;
  const bottoms = new Float64Array(columns).fill(canvas.height);
  for (let layer = 0; layer < LAYER_COUNT; layer++) {
    context.fillStyle = layer ? colours.solid(layer - 1) : colours.named(session.matches ? "match-solid" : "accent");
    context.globalAlpha = layer && markedNodes(session) ? 0.3 : 1;
    for (let x = 0; x < columns; x++) {
      const filled = Math.max(LOWEST_COLUMN, Math.min(1, sums[x] / top));
      const size = (canvas.height * filled * layers[x * LAYER_COUNT + layer]) / sums[x];
      if (size) context.fillRect(x, (bottoms[x] -= size), 1, size);
    }
  }
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Colours} colours
 */
export function drawRuler(canvas, colours) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const [from, to] = Object.values(colours.session.window).map((ns) => ns / NS_PER_SECOND);
  const context = blankCanvas(canvas, width, height);
  const least = ((to - from) * 80) / Math.max(width, 80);
  const power = Math.floor(Math.log10(least));
  const step = [1, 2, 5].map((digit) => digit * 10 ** power).find((each) => each >= least) ?? 10 ** (power + 1);
  const decimals = Math.min(9, Math.max(0, -Math.floor(Math.log10(step) + 1e-9)));
  const first = Math.ceil(from / step);
  context.fillStyle = colours.named("faint");
  for (let i = 0; i <= width / 80; i++) {
    const seconds = (first + i) * step;
    const x = Math.round(((seconds - from) / (to - from)) * width);
    context.fillRect(x, height - 9, 1, 9);
    if (x < width - 40) context.fillText(`${seconds.toFixed(decimals)} s`, x + 4, height / 2 + 2);
  }
}
