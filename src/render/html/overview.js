// The first view: the totals, and the costliest lines, functions and crates.

const OVERVIEW_LINES = 8;
const OVERVIEW_FUNCTIONS = 10;
const OVERVIEW_CRATES = 9;

/** @param {Route} route */
function overview(route) {
  return [
    figures(page.headline),
    hintCard(route),
    adviceCard(route),
    hotLinesCard(route),
    costliestFunctionsCard(route),
    cratesCard(route),
    metadataCard(),
    leftOutCard(),
  ];
}

/** @param {Route} route */
function hintCard(route) {
  const { hint } = page.events[route.event];
  return hint ? paragraph(`Hint: ${hint}`, "warning") : null;
}

/** @param {Route} route */
function hotLinesCard(route) {
  const lines = costliest(page.hotLines, (line) => line.costs[route.event]);
  if (lines.length === 0) return null;

  /** @type {Column<HotLine>} */
  const names = { title: "Line", kind: "name", cell: (line) => hotLineCell(route, line) };
  /** @type {Column<HotLine>[]} */
  const costs = costColumns(
    route,
    eventName(route),
    (line) => line.costs[route.event],
    (line) => line.estimated,
  );
  return card(
    "Hottest lines of your code, with the library code that they call",
    table([names, ...costs], lines.slice(0, OVERVIEW_LINES)),
  );
}

/**
 * @param {Route} route
 * @param {HotLine} line
 */
function hotLineCell(route, { file, line, label, text, remark }) {
  const link = lineLink(route, file, line);
  const source = text ? element("code", {}, text) : null;
  return [
    link,
    " ",
    element("span", { class: "faint" }, labelLink(route, label)),
    tag(remark),
    source,
  ];
}

/** @param {Route} route */
function costliestFunctionsCard(route) {
  const ids = costliest([...page.functions.keys()], (id) => selfCost(route, id));
  /** @type {Column<number>} */
  const names = { title: "Function", kind: "name", cell: (id) => functionLink(route, id) };
  /** @type {Column<number>[]} */
  const costs = costColumns(route, `Self ${eventName(route)}`, (id) => selfCost(route, id));
  const rows = ids.slice(0, OVERVIEW_FUNCTIONS);
  return halfCard("Costliest functions", table([names, ...costs], rows));
}

/** @typedef {{name: string, cost: bigint}} CrateCost */

/** @param {Route} route */
function cratesCard(route) {
  const all = page.crates.map(([name, costs]) => ({ name, cost: big(costs[route.event]) }));
  const crates = costliest(all, (crate) => crate.cost);
  const rest = crates.splice(OVERVIEW_CRATES);
  if (rest.length > 0) {
    const cost = rest.reduce((sum, crate) => sum + crate.cost, 0n);
    crates.push({ name: `${rest.length} more`, cost });
  }

  /** @type {Column<CrateCost>[]} */
  const costs = costColumns(route, `Self ${eventName(route)}`, (crate) => crate.cost);
  /** @type {Column<CrateCost>} */
  const names = { title: "Crate or library", kind: "name", cell: (crate) => crate.name };
  return halfCard("Cost by crate", table([names, ...costs], crates));
}

function metadataCard() {
  const list = element("dl", {});
  for (const [key, value] of Object.entries(page.meta)) {
    if (value !== "") list.append(element("dt", {}, key), element("dd", {}, value));
  }
  return list.hasChildNodes() ? card("This run", list) : null;
}

function leftOutCard() {
  if (page.leftOut.length === 0) return null;
  return card("Left out of this page", ...page.leftOut.map((text) => paragraph(text)));
}
