// What changed since the baseline, in the totals and by function.

/** @type {Column<Change>[]} */
const CHANGE_COLUMNS = [
  { title: "Before", kind: "number", cell: ([, before]) => formatCount(before) },
  { title: "After", kind: "number", cell: ([, , after]) => formatCount(after) },
  { title: "Change", kind: "number", cell: (row) => inTrendColor(row, formatChange(row)) },
  { title: "%", kind: "number", cell: (row) => inTrendColor(row, formatGrowth(row)) },
];

/** @param {Route} route */
function differences(route) {
  if (!page.diff) {
    return [card("No baseline", "Write this page with --baseline to see what changed.")];
  }
  const { event, totals, rows } = page.diff;
  /** @type {Column<Change>} */
  const events = { title: "Event", kind: "name", cell: ([name]) => name };
  /** @type {Column<Change>} */
  const functions = { title: "Function", kind: "name", cell: ([name]) => nameLink(route, name) };

  const changes =
    rows.length > 0
      ? table([functions, ...CHANGE_COLUMNS], rows)
      : faint("No function has changed.");
  return [
    card("Totals", table([events, ...CHANGE_COLUMNS], totals)),
    card(`Largest changes in self ${event}`, changes),
  ];
}

/** @param {Change} row */
function increase([, before, after]) {
  return big(after) - big(before);
}

/** @param {Change} row */
function plusSign(row) {
  return increase(row) > 0n ? "+" : "";
}

/** @param {Change} row */
function formatChange(row) {
  return plusSign(row) + formatCount(increase(row));
}

/** @param {Change} row */
function formatGrowth(row) {
  const [, before, after] = row;
  if (before === null) return "new";
  if (after === null) return "gone";
  if (big(before) === 0n) return "";
  // A cost is negative in a profile that is itself a difference, as `cg_diff` writes.
  const size = big(before) < 0n ? -big(before) : big(before);
  return plusSign(row) + formatPercent(percentOf(increase(row), size));
}

/**
 * @param {Change} row
 * @param {string} text
 */
function inTrendColor(row, text) {
  if (increase(row) === 0n) return faint(text);
  return element("span", { class: increase(row) > 0n ? "bad" : "good" }, text);
}
