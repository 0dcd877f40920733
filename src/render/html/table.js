// Tables, made from a list of columns and a list of rows of any type.

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {"number" | "name" | "remark"} kind The CSS class of its cells.
 * @property {(row: Row) => Child | Child[]} cell
 * @property {(row: Row) => bigint | number | string} [key] What it sorts by, if it can be sorted.
 */

/** A browser takes seconds to lay out thousands of rows, so they are added on request. */
const ROWS_AT_A_TIME = 200;

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {object} [options]
 * @param {HTMLElement[]} [options.headers] One for each column, in place of the plain titles.
 * @param {number} [options.firstRows] How many rows show until the reader asks for more.
 */
function table(columns, rows, { headers, firstRows = ROWS_AT_A_TIME } = {}) {
  headers ??= columns.map((column) => headerCell(column.kind, column.title));
  const body = element("tbody", {});
  const more = element("button", { class: "more", type: "button" });
  const [{ title }] = columns;
  more.addEventListener("click", () => {
    const firstNew = body.rows.length;
    visit.rows[title] = firstNew + ROWS_AT_A_TIME;
    showRows(columns, rows.slice(0, visit.rows[title]), rows.length, body, more);
    // The button may be gone now, and is far below in any case.
    body.rows[firstNew].querySelector("a")?.focus({ preventScroll: true });
  });
  showRows(columns, rows.slice(0, visit.rows[title] ?? firstRows), rows.length, body, more);

  const style = `--figures: ${columns.filter(({ kind }) => kind === "number").length}`;
  const head = element("thead", {}, element("tr", {}, ...headers));
  return element(
    "div",
    { class: "scroll" },
    element("table", { class: "figures-below", style }, head, body),
    more,
  );
}

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows Those that the body has already are not added again.
 * @param {number} rowCount With the rows that are not shown.
 * @param {HTMLTableSectionElement} body
 * @param {HTMLButtonElement} button
 */
function showRows(columns, rows, rowCount, body, button) {
  for (const row of rows.slice(body.rows.length)) {
    const cells = columns.map((column) => bodyCell(column.kind, column.cell(row)));
    body.append(element("tr", {}, ...cells));
  }
  const left = rowCount - body.rows.length;
  button.textContent = `Show more (${formatCount(left)} left)`;
  button.hidden = left === 0;
}

/**
 * @param {string} kind
 * @param {Child} content
 */
function headerCell(kind, content) {
  return element("th", { class: kind === "name" ? "subject" : kind }, content);
}

/**
 * @param {string} classes
 * @param {Child | Child[]} content
 */
function bodyCell(classes, content) {
  const children = Array.isArray(content) ? content : [content];
  return element("td", { class: classes }, ...children);
}

/**
 * Two columns for a cost: its count, and its share of the run.
 * @template Row
 * @param {Route} route
 * @param {string} title
 * @param {(row: Row) => Count | bigint | undefined} costOf
 * @param {(row: Row) => boolean} [isEstimate]
 * @returns {Column<Row>[]}
 */
function costColumns(route, title, costOf, isEstimate = () => false) {
  return [
    {
      title,
      kind: "number",
      cell: (row) => formatCost(route.event, costOf(row), isEstimate(row)),
      key: (row) => big(costOf(row)),
    },
    {
      title: "",
      kind: "number",
      cell: (row) => {
        const cost = costOf(row);
        return cost === undefined ? null : share(route, cost, isEstimate(row));
      },
    },
  ];
}
