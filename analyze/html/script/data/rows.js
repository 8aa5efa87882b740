import { readChanges, readColumn } from "./payload.js";

/** @typedef {{thread: number, first: number, end: number, weight: number}} Track */

/** By enum wall_state. */
export const WALL_STATES = ["running", "waiting for a CPU", "blocked", "unknown"];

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
    this.nodes = Int32Array.from(readChanges(numbers, entry.nodes));
    this.weights = readChanges(numbers, entry.weights);
    this.counts = readColumn(numbers, entry.counts);
    this.states = entry.states && Uint8Array.from(readColumn(numbers, entry.states));
    this.start = Infinity;
    this.end = 0;
    /** No row lasts longer. */
    this.longest = 0;
    /** @type {Track[]} Costliest first. */
    this.tracks = entry.tracks.map(({ thread, first }, i) =>
      this.survey({ thread, first, end: entry.tracks[i + 1]?.first ?? this.times.length, weight: 0 }),
    );
    this.tracks.sort((a, b) => b.weight - a.weight);
  }

  /** @param {Track} track */
  survey(track) {
    let { weight } = track;
    let { end, longest } = this;
    for (let row = track.first; row < track.end; row++) {
      this.times[row] *= this.grain;
      weight += this.weights[row];
      longest = Math.max(longest, this.span(row));
      end = Math.max(end, this.times[row] + this.span(row));
    }
    Object.assign(this, { end, longest, start: Math.min(this.start, this.times[track.first]) });
    return { ...track, weight };
  }

  /**
   * How long a row is drawn.
   * @param {number} row
   */
  span(row) {
    return this.weighsTime ? Math.max(this.weights[row], this.grain) : this.grain;
  }

  /**
   * The track's first row at or after a time.
   * @param {Track} track
   * @param {number} time
   */
  seek(track, time) {
    let [low, high] = [track.first, track.end];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.times[middle] < time) low = middle + 1;
      else high = middle;
    }
    return low;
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
