// The first view of a suite: its verdict, and a row for each benchmark that leads to its own views.

/**
 * @typedef {object} Suite
 * @property {(TextBlock | TableBlock)[]} blocks
 * @property {(string | null)[]} benchmarks The label of each, or `null` if it has no views.
 */

/** @typedef {{kind: "heading" | "paragraph", text: string, style: string}} TextBlock */

/**
 * @typedef {object} TableBlock
 * @property {"table"} kind
 * @property {string | null} caption
 * @property {boolean} main Whether it is the table of the benchmarks.
 * @property {{title: string, kind: "number" | "name" | "remark"}[]} columns
 * @property {SuiteRow[]} rows
 */

/**
 * @typedef {object} SuiteRow
 * @property {[text: string, style: string, value: number | null][]} cells
 * @property {number | null} benchmark
 */

/** @type {Suite | null} */
const suite = readData("suite");

/**
 * The verdict and the table come first, however many limits are broken.
 * @param {Route} route
 * @param {Suite} shown
 */
function suiteView(route, { blocks }) {
  const place = blocks.findIndex((block) => block.kind === "table" && block.main);
  const isOpening = (/** @type {TextBlock | TableBlock} */ block, /** @type {number} */ index) =>
    index === place ||
    (block.kind !== "table" && index < place && (index < 2 || block.style === "warning"));
  const details = blocks.filter((block, index) => !isOpening(block, index));
  const render = (/** @type {TextBlock | TableBlock} */ block) => suiteBlock(route, block);
  return [
    ...blocks.filter(isOpening).map(render),
    details.length > 0 ? card("Details", ...details.map(render)) : null,
  ];
}

/**
 * @param {Route} route
 * @param {TextBlock | TableBlock} block
 */
function suiteBlock(route, block) {
  if (block.kind !== "table") {
    if (block.kind === "heading") return element("h1", { class: block.style }, block.text);
    return paragraph(block.text, block.style);
  }
  /** @type {Column<SuiteRow>[]} */
  const columns = block.columns.map(({ title, kind }, index) => ({
    title: title || "Outcome",
    kind,
    cell: (row) => suiteCell(row, index),
    key: ({ cells }) => (kind === "number" ? (cells[index][2] ?? -Infinity) : cells[index][0]),
  }));
  if (!block.main) {
    return element(
      "div",
      { class: "aside" },
      block.caption && element("h3", {}, block.caption),
      table(columns, block.rows),
    );
  }

  const sortable = new SortableTable(route, columns, null);
  const update = () =>
    sortable.show(block.rows.filter(({ cells }) => matchesSearch(route, cells[0][0])));
  update();
  const toolbar = element(
    "div",
    { class: "toolbar" },
    searchBox(route, "Search benchmarks", update),
  );
  return card(null, toolbar, sortable.holder);
}

/**
 * @param {SuiteRow} row
 * @param {number} column
 */
function suiteCell({ cells, benchmark }, column) {
  const [text, style] = cells[column];
  const label = benchmark === null ? null : suite?.benchmarks[benchmark];
  if (column > 0 || typeof label !== "string")
    return text && element("span", { class: style }, text);
  const href = formatAddress("", new URLSearchParams({ benchmark: label }));
  return element("a", { href, class: "benchmark" }, text);
}
