// The search field, the switches and the keys that work anywhere.

import { costlyKeys } from "../data/sums.js";
import { NONE } from "../data/tree.js";
import { byId, dispatchKey, inputById } from "../widgets/dom.js";
import { limitsOf } from "./bars.js";

/**
 * @import { Session } from "../data/session.js"
 * @import { Tabs } from "./tabs.js"
 */

/**
 * @param {Session} session
 * @param {number} by
 */
function stepThroughMatches(session, by) {
  const { matches, functionCosts: sums } = session;
  const found = costlyKeys(sums).filter((fn) => matches?.[fn]);
  found.sort((a, b) => sums.total[b] - sums.total[a]);
  const at = found.indexOf(session.view.function);
  if (found.length) session.adjust({ function: found[at < 0 ? 0 : (at + by + found.length) % found.length] });
}

/**
 * @param {Session} session
 * @param {Tabs} tabs
 */
function undoOne(session, tabs) {
  const { view } = session;
  const last = limitsOf(session, tabs.current).pop();
  if (last && view.zoom.length && tabs.current.key === "flame") session.go(last.undo);
  else if (view.search) session.go({ search: "" });
  else if (view.function !== NONE) session.go({ function: NONE });
  else session.go(last?.undo ?? { window: [] });
}

/**
 * @param {Session} session
 * @param {Tabs} tabs
 */
function listenToSearch(session, tabs) {
  const search = inputById("search");
  search.addEventListener("input", () => session.adjust({ search: search.value }));
  search.addEventListener("keydown", (event) =>
    dispatchKey(event, {
      Enter: () => stepThroughMatches(session, event.shiftKey ? -1 : 1),
      ArrowDown: () => tabs.focus(),
      Escape: () => {
        session.adjust({ search: "" });
        tabs.focus();
      },
    }),
  );
}

/**
 * @param {Session} session
 * @param {Tabs} tabs
 * @param {import("./timeline.js").Timeline} timeline
 * @returns {Record<string, () => void>}
 */
function profileKeys(session, tabs, timeline) {
  const { view } = session;
  return {
    "/": () => inputById("search").select(),
    Escape: () => undoOne(session, tabs),
    f: () => session.go({ tab: tabs.current.isTree ? view.tab : "", focus: view.function, zoom: [] }),
    s: () => session.profile.listings.length && session.go({ tab: "source" }),
    i: () => byId("invert").click(),
    n: () => byId("inlines").click(),
    m: () => session.go({ measure: (view.measure + 1) % session.measures.length }),
    z: () => timeline.magnify(),
    t: () => session.adjust({ timeline: !view.timeline }),
    p: () => session.adjust({ panel: !view.panel }),
  };
}

/**
 * @param {Session} session
 * @param {Tabs} tabs
 * @param {import("./timeline.js").Timeline} timeline
 */
export function listenToControls(session, tabs, timeline) {
  const help = /** @type {HTMLDialogElement} */ (byId("help"));
  const switchTheme = () => session.adjust({ theme: session.isDark ? "light" : "dark" });
  byId("help-button").addEventListener("click", () => help.showModal());
  byId("help-close").addEventListener("click", () => help.close());
  byId("theme").addEventListener("click", switchTheme);
  byId("invert").addEventListener("change", () => session.go({ invert: !session.view.invert, zoom: [] }));
  byId("inlines").addEventListener("change", () => session.go({ inlines: !session.view.inlines, zoom: [] }));
  listenToSearch(session, tabs);
  addEventListener("keydown", (event) => {
    const { target } = event;
    if (help.open || (target instanceof HTMLInputElement && target.type !== "checkbox")) return;
    // Names on a canvas and in rows out of sight are hidden from the browser's own search.
    if ((event.ctrlKey || event.metaKey) && event.key === "f" && !tabs.current.isFixed) {
      event.preventDefault();
      inputById("search").select();
    }
    /** @type {Record<string, () => void>} */
    const keys = { d: switchTheme, "?": () => help.showModal() };
    for (let digit = 1; digit <= 9; digit++) {
      keys[digit] = () => {
        tabs.choose(digit - 1);
        tabs.focus();
      };
    }
    dispatchKey(event, session.measure ? { ...keys, ...profileKeys(session, tabs, timeline) } : keys);
  });
}

/**
 * @param {Session} session
 * @param {import("./tabs.js").Tab} tab
 */
export function drawControls({ view, measure }, tab) {
  byId("tools").hidden = Boolean(tab.isFixed);
  byId("invert-label").hidden = !tab.isTree;
  byId("inlines-label").hidden = !measure?.hasInlines;
  inputById("invert").checked = view.invert;
  inputById("inlines").checked = view.inlines;
  if (inputById("search").value !== view.search) inputById("search").value = view.search;
}
