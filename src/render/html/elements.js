// The page's building blocks. Text only ever becomes a text node, so it cannot become markup.

/** @typedef {Node | string | null} Child Nothing is added for `null` or an empty string. */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {...Child} children
 */
function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    node.setAttribute(name, value);
  }
  for (const child of children) {
    if (child) node.append(child);
  }
  return node;
}

/** @param {Child} text */
function faint(text) {
  return element("span", { class: "faint" }, text);
}

/**
 * Words as the terminal's reports have them, where backticks mark code.
 * @param {string} text
 */
function prose(text) {
  const pieces = text.split(/`([^`]+)`/);
  const children = pieces.map((piece, index) => (index % 2 ? element("code", {}, piece) : piece));
  return element("span", { class: "prose" }, ...children);
}

/** @param {string} text */
function paragraph(text, classes = "") {
  return element("p", { class: classes }, prose(text));
}

/**
 * @param {Child} title
 * @param {...Child} children
 */
function card(title, ...children) {
  const heading = title ? element("h2", {}, title) : null;
  return element("section", { class: "card" }, heading, ...children);
}

/**
 * A card that shares its row with another, where the window is wide enough.
 * @param {string} title
 * @param {Child} content
 */
function halfCard(title, content) {
  const section = card(title, content);
  section.classList.add("half");
  return section;
}

/**
 * A row of large numbers.
 * @param {Figure[]} items
 */
function figures(items) {
  return element("div", { class: "figures" }, ...items.map(figure));
}

/** @param {Figure} item */
function figure([label, value, remark, change = null]) {
  return element(
    "div",
    { class: "card" },
    element("span", {}, label),
    element("strong", {}, value),
    element("span", {}, remark),
    change,
  );
}

/**
 * A cost as a percentage of the run, with a bar.
 * @param {Route} route
 * @param {Count | bigint} cost
 */
function share(route, cost, estimated = false) {
  const percent = percentOf(cost, page.totals[route.event]);
  const bar = element("i", { style: `--share: ${clamp(percent, 0, 100)}%` });
  return element("span", { class: "share" }, formatPercent(percent, estimated), bar);
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

/**
 * @param {Route} route
 * @param {number} id
 */
function functionLink(route, id) {
  const { key, name, label, origin } = page.functions[id];
  const dot = element("span", { class: `dot ${origin}`, title: origin, "aria-hidden": "true" });
  const href = address(route, pathTo("function", key));
  return element("a", { class: "function", href, title: name }, dot, element("span", {}, label));
}

/**
 * A link if the function has a page, and otherwise its label.
 * @param {Route} route
 * @param {string} label
 */
function labelLink(route, label) {
  const id = functionByLabel.get(label);
  return id === undefined ? label : functionLink(route, id);
}

/** @param {string} text */
function tag(text) {
  return text ? element("span", { class: "tag" }, text) : null;
}
