import { button, byId, dispatchKey, withAttributes } from "../widgets/dom.js";
import { CallsTab } from "./calls.js";
import { flameTab } from "./flame.js";
import { orderTab } from "./order.js";
import { documentTab } from "./reports.js";
import { SourceTab } from "./source.js";
import { functionsTab, modulesTab } from "./totals.js";

/**
 * @typedef {object} Tab
 * @property {string} key
 * @property {string} title
 * @property {HTMLElement} element
 * @property {() => void} draw Called after each change of the view, while it is the current tab.
 * @property {boolean} [isTree] It can be inverted and focused.
 * @property {boolean} [isFixed] Neither the timeline nor the search changes it.
 */

/**
 * @param {import("../widgets/colours.js").Colours} colours
 * @returns {Tab[]}
 */
function tabsOf(colours) {
  const { session } = colours;
  const { measures, profile } = session;
  const documents = profile.documents.map((entry) => documentTab(session, entry));
  if (!measures.length) return documents;
  return [
    flameTab(colours),
    ...(measures[0].isComparison ? [] : [orderTab(colours)]),
    new CallsTab(colours),
    functionsTab(colours),
    modulesTab(colours),
    ...(profile.listings.length ? [new SourceTab(session)] : []),
    ...documents,
  ];
}

export class Tabs {
  /** @param {import("../widgets/colours.js").Colours} colours */
  constructor(colours) {
    this.session = colours.session;
    this.all = tabsOf(colours);
    this.buttons = this.all.map((tab, i) =>
      withAttributes(button("", () => this.choose(i), tab.title), { role: "tab", "data-tab": tab.key }),
    );
    byId("tabs").append(...this.buttons);
    byId("views").append(...this.all.map((tab) => tab.element));
    /** @param {number} by */
    const step = (by) => () => {
      const next = (this.all.indexOf(this.current) + by + this.all.length) % this.all.length;
      this.choose(next);
      this.buttons[next].focus();
    };
    byId("tabs").addEventListener("keydown", (event) =>
      dispatchKey(event, { ArrowLeft: step(-1), ArrowRight: step(1), ArrowDown: () => this.focus() }),
    );
  }

  get current() {
    return this.all.find(({ key }) => key === this.session.view.tab) ?? this.all[0];
  }

  /** @param {number} position */
  choose(position) {
    if (this.all[position]) this.session.go({ tab: position ? this.all[position].key : "" });
  }

  /** Sends the keyboard to the current tab's content. */
  focus() {
    const { element } = this.current;
    /** @type {HTMLElement | null} */
    const inner = element.tabIndex < 0 ? element.querySelector("[tabindex]") : element;
    inner?.focus({ preventScroll: true });
  }

  draw() {
    const { current } = this;
    const losesFocus = this.all.some((tab) => tab !== current && tab.element.contains(document.activeElement));
    this.all.forEach((tab, i) => {
      tab.element.hidden = tab !== current;
      withAttributes(this.buttons[i], { "aria-selected": tab === current, tabindex: tab === current ? 0 : -1 });
    });
    current.draw();
    if (losesFocus) this.focus();
  }
}
