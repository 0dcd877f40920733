// The page's building blocks. Text only ever becomes a text node, so it cannot become markup.

/** @typedef {Node | string | null | false} Child */

/**
 * @template T
 * @typedef {{title: string, kind: "number" | "name" | "text", cell: (row: T) => Child | Child[],
 *   key?: (row: T) => bigint | string}} Column
 */

const ROWS_AT_A_TIME = 200;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {...Child} children
 */
function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children) if (child) node.append(child);
  return node;
}

/** @param {string | null} text */
function faint(text) {
  return element("span", { class: "faint" }, text);
}

/**
 * @param {string} title
 * @param {...Child} children
 */
function card(title, ...children) {
  return element("section", { class: "card" }, title && element("h2", {}, title), ...children);
}

/** @param {HTMLElement} section */
function half(section) {
  section.classList.add("half");
  return section;
}

/** @param {[label: string, value: string, remark: string][]} items */
function figures(items) {
  const cards = items.map(([label, value, remark]) =>
    element("div", { class: "card" }, element("span", {}, label), element("strong", {}, value), element("span", {}, remark)),
  );
  return element("div", { class: "figures" }, ...cards);
}

/**
 * @param {Route} route
 * @param {Count | bigint | undefined} cost
 */
function share(route, cost, estimated = false) {
  const percent = percentOf(cost, page.totals[route.event]);
  const bar = element("i", { style: `--share: ${Math.max(0, Math.min(100, percent))}%` });
  return element("span", { class: "share" }, `${estimated ? "~" : ""}${percent.toFixed(1)}%`, bar);
}

/**
 * @param {Route} route
 * @param {number} id
 */
function functionLink(route, id) {
  const { name, origin } = page.functions[id];
  const dot = element("span", { class: `dot ${origin}`, title: origin, "aria-hidden": "true" });
  return element("a", { class: "function", href: address(route, `function/${id}`) }, dot, element("span", {}, name));
}

/**
 * A link, if the function has a page.
 * @param {Route} route
 * @param {string} name
 */
function nameLink(route, name) {
  const id = functionByName.get(name);
  return id === undefined ? name : functionLink(route, id);
}

/**
 * @param {Route} route
 * @param {string} label
 * @param {() => void} changed
 */
function searchBox(route, label, changed) {
  const input = element("input", { type: "search", placeholder: `${label}  ( / )`, "aria-label": label });
  input.value = route.query.get("q") ?? "";
  input.addEventListener("input", () => {
    remember(route, "q", input.value);
    changed();
  });
  return input;
}

/**
 * @template T
 * @param {Column<T>[]} columns
 * @param {T[]} rows
 * @param {(column: Column<T>) => HTMLElement} [head]
 */
function table(columns, rows, head = (column) => element("th", { class: column.kind === "number" ? "number" : "" }, column.title)) {
  const body = element("tbody", {});
  const more = element("button", { class: "more", type: "button" });
  const extend = () => {
    for (const row of rows.slice(body.rows.length, body.rows.length + ROWS_AT_A_TIME)) {
      body.append(element("tr", {}, ...columns.map(({ kind, cell }) => element("td", { class: kind }, ...[cell(row)].flat()))));
    }
    more.textContent = `Show more (${formatCount(rows.length - body.rows.length)} left)`;
    more.hidden = body.rows.length === rows.length;
  };
  more.addEventListener("click", extend);
  extend();
  return element("div", { class: "scroll" }, element("table", {}, element("thead", {}, element("tr", {}, ...columns.map(head))), body), more);
}

/**
 * A cost as a count and as a share of the run.
 * @template T
 * @param {Route} route
 * @param {string} title
 * @param {(row: T) => [cost: Count | bigint | undefined, estimated?: boolean]} cost
 * @returns {Column<T>[]}
 */
function costColumns(route, title, cost) {
  return [
    { title, kind: "number", cell: (row) => formatCount(...cost(row)), key: (row) => big(cost(row)[0]) },
    { title: "", kind: "number", cell: (row) => cost(row)[0] !== undefined && share(route, ...cost(row)) },
  ];
}
