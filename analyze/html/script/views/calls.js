// The flame graph's tree as a table that folds.

import { NONE } from "../data/tree.js";
import { dispatchKey, element } from "../widgets/dom.js";
import { costColumns, Grid, textCell } from "../widgets/grid.js";

/** @import { Group } from "../data/groups.js" */

/** Rows deeper than this slide left as the cursor goes down, to stay in sight. */
const MOST_INDENTS = 22;
/** At first the costliest path is open, down to this share of the whole. */
const OPEN_SHARE = 0.1;

export class CallsTab {
  /** @param {import("../widgets/colours.js").Colours} colours */
  constructor(colours) {
    this.key = "calls";
    this.title = "Call tree";
    this.isTree = true;
    this.colours = colours;
    this.session = colours.session;
    /** @type {Set<Group>} */
    this.open = new Set();
    /** @type {Group | undefined} */
    this.root = undefined;
    /** @type {Group | undefined} */
    this.cursor = undefined;
    /** @type {Grid<Group>} */
    this.grid = new Grid("calls", {
      moved: (group) => this.choose(group),
      opened: (group) => this.toggle(group),
    });
    this.element = this.grid.element;
    this.element.addEventListener("keydown", (event) => this.takeKey(event));
  }

  /** @param {Group | undefined} group */
  choose(group) {
    if (!group) return;
    this.cursor = group;
    this.session.adjust({ function: group.fn });
  }

  /** @param {Group} group */
  toggle(group) {
    if (!this.open.delete(group)) this.open.add(group);
    this.draw();
  }

  /**
   * @param {Group} from
   * @param {number} least
   */
  openCostliest(from, least) {
    let at = from;
    for (; at.children.length && at.total >= least; at = at.children[0]) this.open.add(at);
    return at;
  }

  /** @param {KeyboardEvent} event */
  takeKey(event) {
    const { cursor, open } = this;
    if (!cursor) return;
    dispatchKey(event, {
      ArrowRight: () => (open.has(cursor) ? this.choose(cursor.children[0]) : this.toggle(cursor)),
      ArrowLeft: () =>
        open.has(cursor) && cursor.children.length ? this.toggle(cursor) : this.choose(cursor.parent),
      "*": () => this.choose(this.openCostliest(cursor, 0)),
    });
  }

  /**
   * Under a new range or thread, the same paths stay open.
   * @param {Group} root
   */
  replant(root) {
    const { root: old, open: wasOpen } = this;
    const isInverted = root.unfolding.isInverted;
    this.root = root;
    this.open = new Set([root]);
    if (!old?.total || old.fn !== root.fn || old.unfolding.isInverted !== isInverted ||
        old.unfolding.tree !== root.unfolding.tree) {
      if (!isInverted) this.openCostliest(root, root.total * OPEN_SHARE);
      this.cursor = undefined;
      return;
    }
    for (const pending = [[old, root]]; pending.length; ) {
      const [before, now] = pending.pop() ?? [];
      this.open.add(now);
      for (const child of before.children.filter((group) => wasOpen.has(group))) {
        const twin = now.children.find(({ fn }) => fn === child.fn);
        if (twin) pending.push([child, twin]);
      }
    }
    this.cursor &&= root.follow(this.cursor.path);
  }

  /**
   * Goes to a function that was chosen elsewhere.
   * @param {Group} root
   * @param {number} fn
   */
  reveal(root, fn) {
    if (this.cursor?.fn === fn) return;
    this.cursor = fn === NONE ? undefined : root.find(fn);
    for (let above = this.cursor?.parent; above; above = above.parent) this.open.add(above);
  }

  /** @param {Group} root */
  visibleGroups(root) {
    const groups = [];
    for (const pending = [root]; pending.length; ) {
      const group = /** @type {Group} */ (pending.pop());
      groups.push(group);
      if (!this.open.has(group)) continue;
      for (let i = group.children.length; i--; ) pending.push(group.children[i]);
    }
    return groups;
  }

  /** @param {Group} group */
  nameCell(group) {
    const { session, open } = this;
    const arrow = open.has(group) ? "▾" : "▸";
    const handle = element("span", "handle", group.children.length ? arrow : "");
    const slide = Math.max(0, (this.cursor?.depth ?? 0) - MOST_INDENTS);
    handle.style.marginLeft = `${10 * Math.max(0, group.depth - slide)}px`;
    const cell = textCell(session.nameOf(group.fn), handle, this.colours.functionSwatch(group.fn));
    if (group.isInlined) cell.append(element("span", "badge", "inlined"));
    cell.classList.toggle("found", Boolean(session.matches?.[group.fn]));
    return cell;
  }

  draw() {
    const { session } = this;
    const { root } = session;
    if (root !== this.root) this.replant(root);
    const chosen = session.view.function;
    session.remember("revealed call", [chosen, root.unfolding.isInverted, root.fn], () => this.reveal(root, chosen));
    const groups = this.visibleGroups(root);
    this.grid.fill(
      [
        ...costColumns(session, "total").filter(({ key }) => key !== "total-samples"),
        costColumns(session, "self")[0],
        { key: "function", title: "Function", kind: "wide", cell: (group) => this.nameCell(group) },
        {
          key: "module", title: "Module", kind: "narrow",
          cell: ({ fn }) => textCell(fn === NONE ? "" : session.moduleOf(fn).name),
        },
      ],
      groups,
    );
    this.grid.draw(this.cursor ? groups.indexOf(this.cursor) : -1);
  }
}
