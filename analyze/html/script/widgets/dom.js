// Texts reach the page only as text nodes and attribute values, never as markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * @template {Element} T
 * @param {T} target
 * @param {Record<string, string | number | boolean>} attributes
 */
export function withAttributes(target, attributes) {
  for (const [name, value] of Object.entries(attributes)) target.setAttribute(name, String(value));
  return target;
}

/**
 * @param {string} className
 * @param {() => void} act
 * @param {(Node | string)[]} children
 */
export function button(className, act, ...children) {
  const made = element("button", className, ...children);
  made.addEventListener("click", act);
  return made;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
export function inputById(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * Keeps the keyboard's place: on the button at the same position, else the first.
 * @param {HTMLElement} parent
 * @param {(Node | string)[]} children
 */
export function refill(parent, children) {
  const buttons = () => [...parent.querySelectorAll("button")];
  const focused = buttons().findIndex((each) => each === document.activeElement);
  parent.replaceChildren(...children);
  if (focused >= 0) (buttons()[focused] ?? buttons()[0])?.focus({ preventScroll: true });
}

/**
 * A bar behind the element's text.
 * @template {HTMLElement} T
 * @param {T} target
 * @param {number} share From 0 to 1.
 */
export function withBar(target, share) {
  target.classList.add("bar");
  target.style.setProperty("--share", `${Math.min(100, Math.abs(share) * 100 || 0)}%`);
  return target;
}

/**
 * Clears a canvas, and gives it the screen's own pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function blankCanvas(canvas, width, height) {
  canvas.width = Math.max(1, Math.round(width * devicePixelRatio));
  canvas.height = Math.max(1, Math.round(height * devicePixelRatio));
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `12px ${getComputedStyle(document.body).fontFamily}`;
  context.textBaseline = "middle";
  return context;
}

/**
 * Beside the pointer, within the window. With no content it hides.
 * @param {{clientX: number, clientY: number}} pointer
 * @param {(Node | string)[]} content
 */
export function showTooltip({ clientX, clientY }, content) {
  const tooltip = byId("tooltip");
  tooltip.hidden = !content.length;
  tooltip.replaceChildren(...content);
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const top = clientY + 16 + height > innerHeight ? clientY - height - 10 : clientY + 16;
  tooltip.style.left = `${Math.max(0, Math.min(clientX + 12, innerWidth - width - 8))}px`;
  tooltip.style.top = `${Math.max(0, top)}px`;
}

export function hideTooltip() {
  byId("tooltip").hidden = true;
}

/**
 * Runs the key's action, if it has one, in place of the browser's.
 * @param {KeyboardEvent} event
 * @param {Record<string, () => void>} actions
 */
export function dispatchKey(event, actions) {
  if (event.ctrlKey || event.metaKey || event.altKey || !actions[event.key]) return;
  event.preventDefault();
  event.stopPropagation();
  actions[event.key]();
}
