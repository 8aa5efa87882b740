import { readPayload } from "./data/payload.js";
import { Session } from "./data/session.js";
import { NONE } from "./data/tree.js";
import { drawBadge, drawFooter, drawHeader } from "./views/bars.js";
import { drawControls, listenToControls } from "./views/controls.js";
import { drawPanel } from "./views/panel.js";
import { Tabs } from "./views/tabs.js";
import { Timeline } from "./views/timeline.js";
import { Colours } from "./widgets/colours.js";
import { byId } from "./widgets/dom.js";

/**
 * @param {Colours} colours
 * @param {Tabs} tabs
 * @param {Timeline} timeline
 */
function drawPage(colours, tabs, timeline) {
  const { session } = colours;
  const { view, measure } = session;
  const tab = tabs.current;
  colours.isDark = session.isDark;
  document.documentElement.className = colours.isDark ? "dark" : "";
  const wantsPanel = !tab.isFixed || tab.key === "source" || view.function !== NONE;
  timeline.element.hidden = !view.timeline || !measure?.rows || Boolean(tab.isFixed);
  byId("panel").hidden = !measure || !view.panel || !wantsPanel;
  drawControls(session, tab);
  if (measure) {
    drawHeader(session, tab);
    drawFooter(colours, tab);
    if (!byId("panel").hidden) drawPanel(colours);
    timeline.draw();
  }
  tabs.draw();
}

async function openPage() {
  const { description, numbers } = await readPayload();
  const session = new Session(description, numbers);
  const colours = new Colours(session);
  const tabs = new Tabs(colours);
  const timeline = new Timeline(colours);
  document.title = `${description.title} – calrep`;
  byId("title").textContent = description.title;
  drawBadge(session);
  listenToControls(session, tabs, timeline);
  session.onChange = () => drawPage(colours, tabs, timeline);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", session.onChange);
  byId("notice").hidden = true;
  byId("app").hidden = false;
  session.onChange();
  tabs.focus();
  performance.mark("opened");
}

openPage().catch((error) => {
  byId("app").hidden = true;
  byId("notice").hidden = false;
  byId("notice").textContent =
    `This page cannot be opened (${error}). If it was cut short or changed on its way here, ` +
    "make it again with calrep; it needs a browser of 2023 or later.";
});
