// A table whose headers sort it. The order is kept in the address.

/** @template Row */
class SortableTable {
  /**
   * @param {Route} route
   * @param {Column<Row>[]} columns
   * @param {Column<Row> | null} firstColumn With `null`, the rows start in their own order.
   */
  constructor(route, columns, firstColumn) {
    this.route = route;
    this.columns = columns;
    this.firstColumn = firstColumn;
    /** @type {Row[]} */
    this.rows = [];
    this.holder = element("div", {});
  }

  /** @param {Row[]} rows */
  show(rows) {
    this.rows = rows;
    const keyOf = this.sortColumn()?.key ?? (() => "");
    const direction = this.isAscending() ? 1 : -1;
    const keyed = rows.map((row) => ({ row, key: keyOf(row) }));
    keyed.sort((one, other) => direction * compare(one.key, other.key));
    const headers = this.columns.map((column) => this.header(column));
    const sorted = keyed.map(({ row }) => row);
    this.holder.replaceChildren(table(this.columns, sorted, { headers }));
  }

  /**
   * What the address calls a column. Several may have one title.
   * @param {Column<Row>} column
   */
  nameOf(column) {
    const place = this.columns.filter(({ title }) => title === column.title).indexOf(column);
    return place === 0 ? column.title : `${column.title} ${place + 1}`;
  }

  sortColumn() {
    const name = this.route.query.get("sort");
    return (
      this.columns.find((column) => column.key && this.nameOf(column) === name) ?? this.firstColumn
    );
  }

  /** Names start from A, and all else from the largest, until the order is reversed. */
  isAscending() {
    const isByName = this.sortColumn()?.kind === "name";
    return this.route.query.has("reverse") ? !isByName : isByName;
  }

  /** @param {Column<Row>} column */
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
   * @param {Column<Row>} column
   */
  sortBy(column) {
    const reverses = column === this.sortColumn() && !this.route.query.has("reverse");
    remember(this.route, "reverse", reverses ? "1" : "");
    remember(this.route, "sort", this.nameOf(column));
    this.show(this.rows);

    // The button that was pressed has been replaced, and a keyboard user would lose their place.
    const button = this.holder.querySelector("[aria-sort] button");
    if (button instanceof HTMLElement) button.focus();
  }
}
