// Zoom and search for the SVG flame graph. Boxes stand depth first, and sizes are in percent.
"use strict";
(() => {
    /**
     * @typedef {object} Box
     * @property {SVGElement} element
     * @property {string} name
     * @property {string} detail
     * @property {number} x
     * @property {number} y
     * @property {number} width
     */

    const NARROWEST_LABEL = 1;
    const statusLine = /** @type {Element} */ (document.getElementById("status"));
    const searchLink = /** @type {Element} */ (document.getElementById("search"));

    /** @type {(element: Element, name: string) => number} */
    const numberOf = (element, name) => parseFloat(element.getAttribute(name) ?? "0");

    /** @type {Box[]} */
    const boxes = Array.from(document.querySelectorAll("#boxes > svg"), (element) => {
        const [name, detail] = (element.firstChild?.textContent ?? "").split("\n");
        const [x, y, width] = ["x", "y", "width"].map((key) => numberOf(element, key));
        return { element: /** @type {SVGElement} */ (element), name, detail, x, y, width };
    });

    /** @type {(box: Box, x: number, width: number) => void} */
    function place({ element, name }, x, width) {
        element.style.display = "";
        element.setAttribute("x", `${x}%`);
        element.setAttribute("width", `${width}%`);
        if (element.lastChild) element.lastChild.textContent = width >= NARROWEST_LABEL ? name : "";
    }

    /** @type {(position: number) => void} */
    function zoom(position) {
        const target = boxes[position];
        const scale = 100 / target.width;
        for (const { element } of boxes) {
            element.style.display = "none";
            element.classList.remove("above");
        }
        place(target, 0, 100);
        for (let at = position + 1; at < boxes.length && boxes[at].y > target.y; at++) {
            place(boxes[at], (boxes[at].x - target.x) * scale, boxes[at].width * scale);
        }
        for (let at = position - 1, y = target.y; at >= 0; at--) {
            if (boxes[at].y >= y) continue;
            y = boxes[at].y;
            place(boxes[at], 0, 100);
            boxes[at].element.classList.add("above");
        }
    }

    /** @type {(text: string) => void} */
    function search(text) {
        let share = 0;
        let countedY = Infinity; // a match under another match is counted already
        for (const box of boxes) {
            const matches = text !== "" && box.name.toLowerCase().includes(text.toLowerCase());
            box.element.classList.toggle("match", matches);
            if (box.y <= countedY) countedY = matches ? box.y : Infinity;
            if (matches && box.y === countedY) share += box.width;
        }
        searchLink.textContent = text
            ? `"${text}": ${share.toFixed(2)}% (Esc resets)`
            : "Click a box to zoom. Search (/)";
    }

    const ask = () => search(prompt("Highlight the names that contain:") ?? "");
    boxes.forEach((box, position) => {
        box.element.addEventListener("click", () => zoom(position));
        box.element.addEventListener("mouseover", () => {
            statusLine.textContent = `${box.name}: ${box.detail}`;
        });
    });
    searchLink.addEventListener("click", ask);
    window.addEventListener("keydown", (event) => {
        if (event.key === "/") {
            event.preventDefault();
            ask();
        } else if (event.key === "Escape") {
            search("");
            zoom(0);
        }
    });
    search("");
})();
