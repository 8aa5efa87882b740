// Each module has a hue, the same in every view. The costliest modules get the most distinct ones.

import { NONE } from "../data/tree.js";
import { element } from "./dom.js";

/** Hue and saturation. The last two are for the kernel and for what is not code. */
const TINTS = [
  [36, 88], [208, 72], [140, 46], [272, 56], [56, 70], [180, 48], [325, 56], [88, 46],
  [6, 72], [220, 6],
];
export const TINT_COUNT = TINTS.length;
const KERNEL_TINT = TINT_COUNT - 2;
const GREY_TINT = TINT_COUNT - 1;
/** By enum wall_state. */
export const STATE_TINTS = [2, 4, 1, GREY_TINT];

export class Colours {
  /** @param {import("../data/session.js").Session} session */
  constructor(session) {
    this.session = session;
    const { modules, functions } = session.profile;
    const [measure] = session.measures;
    const costs = new Float64Array(modules.length);
    if (measure) {
      const { fn } = measure.tree(true);
      measure.eachCost((node, cost) => node && (costs[functions[fn[node]].module] += cost));
    }
    this.moduleTints = Uint8Array.from(modules, ({ kind }) =>
      kind === "kernel" ? KERNEL_TINT : GREY_TINT,
    );
    [...modules.keys()]
      .filter((module) => modules[module].kind === "code")
      .sort((a, b) => costs[b] - costs[a])
      .forEach((module, rank) => {
        this.moduleTints[module] = rank && 1 + ((rank - 1) % (KERNEL_TINT - 1));
      });
    this.functionTints = Uint8Array.from(functions, ({ module }) => this.moduleTints[module]);
    this.isDark = false;
  }

  /**
   * A colour of the style sheet.
   * @param {string} name
   */
  named(name) {
    return getComputedStyle(document.body).getPropertyValue(`--${name}`);
  }

  /**
   * For areas without text.
   * @param {number} tint
   */
  solid(tint) {
    return `hsl(${TINTS[tint][0]} ${TINTS[tint][1]}% ${this.isDark ? 52 : 58}%)`;
  }

  /**
   * Neighbours differ a little, to be told apart.
   * @param {number} fn
   * @param {boolean} isInlined
   */
  ofFunction(fn, isInlined) {
    const [hue, saturation] = TINTS[fn === NONE ? GREY_TINT : this.functionTints[fn]];
    const chance = (Math.imul(fn, 0x9e3779b1) >>> 24) / 255 - 0.5;
    const strength = 1 - Number(isInlined) * 0.35;
    const lightness = this.isDark ? 33 * strength : 100 - 27 * strength;
    const vividness = this.isDark ? saturation * 0.72 : saturation;
    return `hsl(${hue + chance * 14} ${vividness}% ${lightness + chance * 7}%)`;
  }

  /**
   * Red for growth and blue for a fall, fully at a doubling or a halving.
   * @param {number} share The change beyond noise, over the larger side.
   */
  ofChange(share) {
    const strength = Math.sqrt(Math.min(1, 2 * Math.abs(share)));
    const lightness = this.isDark ? 25 + 16 * strength : 89 - 20 * strength;
    return `hsl(${share > 0 ? 5 : 212} ${85 * strength}% ${lightness}%)`;
  }

  /** @param {string} colour */
  swatch(colour) {
    const made = element("span", "swatch");
    made.style.background = colour;
    return made;
  }

  /** @param {number} module */
  moduleSwatch(module) {
    return this.swatch(this.solid(this.moduleTints[module]));
  }

  /** @param {number} fn */
  functionSwatch(fn) {
    return this.swatch(this.solid(fn === NONE ? GREY_TINT : this.functionTints[fn]));
  }
}
