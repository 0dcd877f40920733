// The table of all functions, which can be searched and sorted. Its rows are function ids.

/** @param {Route} route */
function functionList(route) {
  return [new FunctionList(route).card];
}

class FunctionList {
  /** @param {Route} route */
  constructor(route) {
    this.route = route;
    this.columns = functionColumns(route);
    this.tableHolder = element("div", {});
    this.count = faint("");

    const search = searchBox(route, "Search functions", () => this.update());
    const toolbar = element("div", { class: "toolbar" }, search, this.count);
    this.card = card(null, toolbar, this.tableHolder);
    this.update();
  }

  /** Makes the table anew. The search box stays, and so keeps the focus. */
  update() {
    const ids = this.sortedMatches();
    const headers = this.columns.map((column) => this.header(column));
    this.tableHolder.replaceChildren(table(this.columns, ids, { headers }));
    const all = formatCount(page.functions.length);
    let text = `${formatCount(ids.length)} of ${all} functions`;
    const dropped = page.functionCount - page.functions.length;
    if (dropped > 0) text += `; ${formatCount(dropped)} cheaper ones are left out of this page`;
    this.count.textContent = text;
  }

  sortColumn() {
    const title = this.route.query.get("sort");
    const [, selfColumn] = this.columns;
    return this.columns.find((column) => column.key && column.title === title) ?? selfColumn;
  }

  /** Names start from A, and numbers from the largest, until the order is reversed. */
  isAscending() {
    const isByName = this.sortColumn().kind === "name";
    return this.route.query.has("reverse") ? !isByName : isByName;
  }

  sortedMatches() {
    const column = this.sortColumn();
    const rows = [];
    for (const [id, fn] of page.functions.entries()) {
      if (matchesSearch(this.route, fn)) rows.push({ id, key: column.key?.(id) ?? "" });
    }
    const direction = this.isAscending() ? 1 : -1;
    rows.sort((one, other) => direction * compare(one.key, other.key));
    return rows.map((row) => row.id);
  }

  /** @param {Column<number>} column */
  header(column) {
    if (!column.key) return headerCell(column.kind, null);

    const button = element("button", { type: "button" }, column.title);
    button.addEventListener("click", () => this.sortBy(column));
    const cell = headerCell(column.kind, button);
    if (column === this.sortColumn()) {
      cell.setAttribute("aria-sort", this.isAscending() ? "ascending" : "descending");
    }
    return cell;
  }

  /**
   * Choosing the same column again reverses the order.
   * @param {Column<number>} column
   */
  sortBy(column) {
    const reverses = column === this.sortColumn() && !this.route.query.has("reverse");
    remember(this.route, "reverse", reverses ? "1" : "");
    remember(this.route, "sort", column.title);
    this.update();

    // The button that was pressed has been replaced, and a keyboard user would lose their place.
    const button = this.tableHolder.querySelector("[aria-sort] button");
    if (button instanceof HTMLElement) button.focus();
  }
}

/** @param {Route} route */
function functionColumns(route) {
  const { functions } = page;
  /** @type {Column<number>} */
  const names = {
    title: "Function",
    kind: "name",
    cell: (id) => [functionLink(route, id), faint(systemLibrary(functions[id]))],
    key: (id) => functions[id].label,
  };
  /** @type {Column<number>[]} */
  const own = costColumns(route, "Self", (id) => selfCost(route, id));
  if (!page.hasCalls) return [names, ...own];

  /** @type {Column<number>[]} */
  const inclusive = costColumns(
    route,
    "Inclusive",
    (id) => functions[id].inclusive?.[route.event],
    (id) => functions[id].estimated,
  );
  if (!page.hasCallCounts) return [names, ...own, ...inclusive];

  /** @type {Column<number>} */
  const calls = {
    title: "Calls",
    kind: "number",
    cell: (id) => formatCount(functions[id].calls),
    key: (id) => big(functions[id].calls),
  };
  return [names, ...own, ...inclusive, calls];
}

/** @param {Fn} fn */
function systemLibrary(fn) {
  return fn.origin === "system" ? fn.object : null;
}
