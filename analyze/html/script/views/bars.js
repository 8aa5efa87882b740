// The lines above and below the views: what is shown, what limits it, and the key to its colours.

import { WALL_STATES } from "../data/rows.js";
import { costlyKeys, sumBy } from "../data/sums.js";
import { NONE } from "../data/tree.js";
import { STATE_TINTS } from "../widgets/colours.js";
import { button, byId, element, refill, withAttributes } from "../widgets/dom.js";
import { costParts, counted, percent, shortName } from "../widgets/wording.js";

/**
 * @import { Session } from "../data/session.js"
 * @typedef {{text: string, undo: Partial<import("../data/address.js").View>}} Limit
 */

const LEGEND_MODULES = 6;

/**
 * What narrows the current tab, the first to undo last.
 * @param {Session} session
 * @param {import("./tabs.js").Tab} tab
 */
export function limitsOf(session, tab) {
  const { range, threads, focus, module, zoom } = session.view;
  /** @param {number} fn */
  const short = (fn) => shortName(session.nameOf(fn));
  /** @type {Limit[]} */
  const limits = [];
  if (threads.length) {
    const text = threads.length > 1 ? counted(threads.length, "thread") : session.threadName(threads[0]);
    limits.push({ text, undo: { threads: [] } });
  }
  if (range.length) limits.push({ text: `${range[0]}–${range[1]} s`, undo: { range: [], window: [] } });
  if (module !== NONE && tab.key === "functions") {
    limits.push({ text: session.profile.modules[module].name, undo: { module: NONE } });
  }
  if (focus !== NONE && tab.isTree) limits.push({ text: `Focus: ${short(focus)}`, undo: { focus: NONE, zoom: [] } });
  if (zoom.length && tab.key === "flame") {
    limits.push({ text: `Zoom: ${short(session.root.follow(zoom).fn)}`, undo: { zoom: [] } });
  }
  return limits;
}

/**
 * @param {Session} session
 * @param {import("./tabs.js").Tab} tab
 */
export function drawHeader(session, tab) {
  const { measures, view, costs } = session;
  const choices = measures.map(({ title }, measure) =>
    withAttributes(button("", () => session.go({ measure }), title), {
      title: `Widths and costs: ${title} (m)`,
      "aria-pressed": measure === view.measure,
    }),
  );
  refill(byId("measures"), measures.length > 1 ? choices : []);
  const parts = costParts(session, costs.total[0], costs.secondTotal[0]);
  byId("summary").textContent = session.measure.isComparison
    ? `${parts[2]} ${session.measure.unit} (${parts[1]})`
    : `${measures.length > 1 ? "" : `${session.measure.title}: `}${parts[1]}, ${parts[2]}`;
  refill(byId("filters"), limitsOf(session, tab).map(({ text, undo }) =>
    withAttributes(button("chip", () => session.go(undo), element("span", "", text), "×"), { title: `Undo: ${text}` }),
  ));
}

/**
 * What the samples miss, in a few words.
 * @param {Record<string, unknown>} run
 */
function qualityOf(run) {
  const samples = Number(run.samples) || 0;
  /** @type {(key: string, whole: number) => string[]} */
  const flaw = (key, whole) => (run[key] ? [`${percent(Number(run[key]), whole)}% ${key}`] : []);
  const flaws = [
    ...(run.whole === false ? ["incomplete trace"] : []),
    ...flaw("lost", samples + Number(run.lost)),
    ...(run.throttles ? ["throttled"] : []),
    ...flaw("truncated", samples),
    ...flaw("unnamed", samples),
  ];
  const isSerious = run.whole === false || Boolean(run.throttles) ||
    ["lost", "truncated", "unnamed"].some((key) => Number(run[key]) > samples / 100);
  if (run.kernel_sampled === false) flaws.push("kernel not sampled");
  return { text: flaws.join(", ") || (samples ? "Nothing lost" : ""), isSerious };
}

/**
 * The trace's quality, or a comparison's result. It leads to the tab that explains it.
 * @param {Session} session
 */
export function drawBadge(session) {
  const { run, documents } = session.profile;
  const main = documents[documents.length - 1];
  const result = main.heading.find(([label]) => label === "Result");
  const { text, isSerious } = result ? { text: result[1], isSerious: run.result === "regression" } : qualityOf(run);
  const badge = withAttributes(byId("quality"), { title: main.summary, class: isSerious ? "warning" : "" });
  badge.hidden = !text;
  badge.textContent = text;
  badge.addEventListener("click", () => session.go({ tab: main.name }));
}

/**
 * @param {import("../widgets/colours.js").Colours} colours
 * @returns {[HTMLElement, string][]}
 */
function legendOf(colours) {
  const { measure, moduleCosts: sums, profile } = colours.session;
  if (measure.isComparison) {
    /** @param {number} share */
    const swatch = (share) => colours.swatch(colours.ofChange(share));
    return [[swatch(1), "grew"], [swatch(-1), "shrank"], [swatch(0), "within noise"]];
  }
  return costlyKeys(sums)
    .sort((a, b) => sums.total[b] + sums.self[b] - sums.total[a] - sums.self[a])
    .slice(0, LEGEND_MODULES)
    .map((module) => [colours.moduleSwatch(module), profile.modules[module].name]);
}

/** @param {Session} session */
function matchesText(session) {
  const { matches, tree, costs } = session;
  if (!matches) return "";
  const count = costlyKeys(session.functionCosts).filter((fn) => matches[fn]).length;
  if (!count) return "No function matches";
  const sums = sumBy(tree, costs, 1, (node) => matches[tree.fn[node]] - 1);
  return `${counted(count, "function")}: ${costParts(session, sums.total[0], sums.secondTotal[0]).join(", ")}`;
}

/**
 * @param {import("../widgets/colours.js").Colours} colours
 * @param {import("./tabs.js").Tab} tab
 */
export function drawFooter(colours, tab) {
  const { session } = colours;
  byId("status").hidden = Boolean(tab.isFixed) && !limitsOf(session, tab).length;
  session.remember("footer", [session.costs, session.matches, colours.isDark, tab.isFixed], () => {
    if (tab.isFixed) {
      byId("legend").replaceChildren();
      byId("matches").textContent = "These tables are of the whole run: the range and the threads do not apply.";
      return;
    }
    const entries = legendOf(colours).map((entry) => element("span", "", ...entry));
    if (session.measure.rows?.states) {
      const states = WALL_STATES.slice(0, 3).map((state, i) =>
        element("span", "", colours.swatch(colours.solid(STATE_TINTS[i])), state));
      entries.unshift(element("b", "", "Timeline"), ...states, element("b", "", "Modules"));
    }
    byId("legend").replaceChildren(...entries);
    byId("matches").textContent = matchesText(session);
  });
}
