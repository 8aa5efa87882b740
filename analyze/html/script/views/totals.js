// The sortable tables of functions and of modules.

import { matcherOf } from "../data/session.js";
import { costlyKeys } from "../data/sums.js";
import { NONE } from "../data/tree.js";
import { costColumns, Grid, textCell } from "../widgets/grid.js";
import { amountsAt } from "../widgets/wording.js";

/**
 * @typedef {import("../widgets/wording.js").Amounts & {id: number}} Total
 * @import { Colours } from "../widgets/colours.js"
 */

/**
 * @param {string} title
 * @param {string} kind
 * @param {(id: number) => string} text
 * @param {(id: number) => HTMLElement} [swatch]
 * @returns {import("../widgets/grid.js").GridColumn<Total>}
 */
function nameColumn(title, kind, text, swatch) {
  return {
    key: title.toLowerCase(), title, kind,
    order: ({ id }) => text(id).toLowerCase(),
    cell: ({ id }) => textCell(text(id), swatch?.(id) ?? ""),
  };
}

/**
 * @param {import("../data/session.js").Session} session
 * @param {Grid<Total>} grid
 * @param {import("../data/measure.js").Costs} sums
 * @param {(id: number) => boolean} keeps
 * @param {{self: Set<number>, total: Set<number>}} real
 * @param {import("../widgets/grid.js").GridColumn<Total>[]} names
 */
function fillTotals(session, grid, sums, keeps, real, names) {
  const { search, module, sort } = session.view;
  session.remember(`table of ${grid.list.name}`, [sums, search, module, sort], () => {
    const totals = costlyKeys(sums)
      .filter(keeps)
      .sort((a, b) => sums.total[b] - sums.total[a])
      .map((id) => ({
        id,
        ...amountsAt(sums, id),
        real: { self: Number(real.self.has(id)), total: Number(real.total.has(id)) },
      }));
    const total = costColumns(session, "total").filter(({ key }) => key !== "total-samples");
    grid.fill([...costColumns(session, "self"), ...total, ...names], totals, sort);
  });
}

/**
 * @param {Colours} colours
 * @returns {import("./tabs.js").Tab}
 */
export function functionsTab(colours) {
  const { session } = colours;
  /** @type {Grid<Total>} */
  const grid = new Grid("functions", {
    moved: ({ id }) => session.adjust({ function: id }),
    opened: ({ id }) => session.go({ tab: "flame", function: id, focus: id, zoom: [] }),
    sorted: (sort) => session.adjust({ sort }),
  });
  const names = [
    nameColumn("Function", "wide", (fn) => session.nameOf(fn), (fn) => colours.functionSwatch(fn)),
    nameColumn("Module", "narrow", (fn) => session.moduleOf(fn).name),
  ];
  const draw = () => {
    const { matches, view, profile } = session;
    /** @param {number} fn */
    const keeps = (fn) =>
      matches?.[fn] !== 0 && (view.module === NONE || profile.functions[fn].module === view.module);
    fillTotals(session, grid, session.functionCosts, keeps, session.measure.real, names);
    grid.draw(grid.items.findIndex(({ id }) => id === view.function));
  };
  return { key: "functions", title: "Functions", element: grid.element, draw };
}

/**
 * @param {Colours} colours
 * @returns {import("./tabs.js").Tab}
 */
export function modulesTab(colours) {
  const { session } = colours;
  const { modules } = session.profile;
  /** @type {Grid<Total>} */
  const grid = new Grid("modules", {
    opened: ({ id }) => session.go({ tab: "functions", module: id, search: "" }),
    sorted: (sort) => session.adjust({ sort }),
  });
  const names = [
    nameColumn("Module", "wide", (id) => modules[id].name, (id) => colours.moduleSwatch(id)),
    ...(session.measure.isComparison ? [] : [nameColumn("Path", "wide", (id) => modules[id].path)]),
  ];
  const draw = () => {
    const matches = matcherOf(session.view.search);
    const real = { self: session.measure.real.modules, total: new Set() };
    fillTotals(session, grid, session.moduleCosts, (id) => matches(modules[id].name), real, names);
    grid.draw(Math.min(grid.list.cursor, grid.items.length - 1));
  };
  return { key: "modules", title: "Modules", element: grid.element, draw };
}
