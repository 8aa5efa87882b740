import { readChanges, readColumn } from "./payload.js";
import { partitionPoint } from "./search.js";

/** @typedef {{thread: number, first: number, end: number, weight: number}} Track */

/** By enum wall_state. */
export const WALL_STATES = ["running", "waiting for a CPU", "blocked", "unknown"];

/** Short waits are sampled, which leaves holes of up to about this length between wall time's rows. */
const WALL_HOLE_NS = 2.5e8;
const PACE_ROWS = 2000;

/** A measure's samples, by thread and then time. Times are in nanoseconds. */
export class Rows {
  /**
   * @param {Uint8Array} numbers
   * @param {import("./payload.js").RowsEntry} entry
   * @param {boolean} weighsTime
   */
  constructor(numbers, entry, weighsTime) {
    this.grain = entry.grainNs;
    this.weighsTime = weighsTime;
    this.times = readChanges(numbers, entry.times);
    this.nodes = new Int32Array(readChanges(numbers, entry.nodes));
    this.weights = readChanges(numbers, entry.weights);
    this.counts = readColumn(numbers, entry.counts);
    this.states = entry.states && new Uint8Array(readColumn(numbers, entry.states));
    /** A row's least length. A sample of events has none, and gets the usual time between two. */
    this.shortest = this.grain;
    /** The weight per nanosecond that fills a thread's track. */
    this.fullRate = 1;
    this.start = Infinity;
    this.end = 0;
    /** No row lasts longer. */
    this.longest = 0;
    for (let row = 0; row < this.times.length; row++) this.times[row] *= this.grain;
    if (!weighsTime) this.estimatePace();
    /** @type {Track[]} Costliest first. */
    this.tracks = entry.tracks.map(({ thread, first }, i) =>
      this.survey({ thread, first, end: entry.tracks[i + 1]?.first ?? this.times.length, weight: 0 }),
    );
    this.tracks.sort((a, b) => b.weight - a.weight);
  }

  estimatePace() {
    const { times, weights } = this;
    const gaps = [];
    const rates = [];
    for (let row = 1; row < times.length; row += Math.ceil(times.length / PACE_ROWS)) {
      const gap = times[row] - times[row - 1];
      if (gap < 0) continue;
      gaps.push(gap);
      rates.push(weights[row] / Math.max(gap, this.grain));
    }
    /** @type {(values: number[], share: number) => number} */
    const quantile = (values, share) => values.sort((a, b) => a - b)[Math.floor(values.length * share)] ?? 0;
    this.shortest = Math.max(this.grain, quantile(gaps, 0.5));
    this.fullRate = quantile(rates, 0.9);
  }

  /** @param {Track} track */
  survey(track) {
    let { weight } = track;
    let { end, longest } = this;
    for (let row = track.first; row < track.end; row++) {
      weight += this.weights[row];
      longest = Math.max(longest, this.span(row));
      end = Math.max(end, this.times[row] + this.span(row));
    }
    Object.assign(this, { end, longest, start: Math.min(this.start, this.times[track.first]) });
    return { ...track, weight };
  }

  /**
   * The length of time that a row stands for.
   * @param {number} row
   */
  span(row) {
    return this.weighsTime ? Math.max(this.weights[row], this.shortest) : this.shortest;
  }

  /**
   * Where a row's picture ends. It reaches the next row where the gap is no pause: timers are late at times.
   * @param {Track} track
   * @param {number} row
   */
  drawnEnd(track, row) {
    const end = this.times[row] + this.span(row);
    const gap = row + 1 < track.end ? this.times[row + 1] - end : 0;
    return gap > 0 && gap < (this.states ? WALL_HOLE_NS : this.span(row) / 2) ? end + gap : end;
  }

  /**
   * The row that is drawn at a time, or up to `slack` before it; -1 if none is.
   * @param {Track} track
   * @param {number} time
   * @param {number} slack
   */
  rowAt(track, time, slack) {
    const earliest = this.states ? this.seek(track, time - slack - this.longest - WALL_HOLE_NS) : Infinity;
    // A long wait can have short rows inside it.
    for (let row = this.seek(track, time) - 1; row >= track.first; row--) {
      if (this.drawnEnd(track, row) > time - slack) return row;
      if (row <= earliest) break;
    }
    return -1;
  }

  /**
   * The track's first row at or after a time.
   * @param {Track} track
   * @param {number} time
   */
  seek(track, time) {
    return partitionPoint(track.first, track.end, (row) => this.times[row] < time);
  }

  /**
   * Whether the thread was off the CPU.
   * @param {number} row
   */
  isWaiting(row) {
    const state = this.states?.[row];
    return state === 1 || state === 2;
  }

  /**
   * How much of a row falls in a range. A sample is an instant; a stretch of wall time is not.
   * @param {number} row
   * @param {number} from
   * @param {number} to
   */
  shareIn(row, from, to) {
    const time = this.times[row];
    if (!this.states) return time >= from && time < to ? 1 : 0;
    const span = this.span(row);
    return Math.max(0, Math.min(to, time + span) - Math.max(from, time)) / span;
  }
}
