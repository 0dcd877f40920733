// What changed since the baseline, in the totals and by function.

/** The page holds this many of each event's largest changes. */
const MOST_CHANGES = 300;

/** @typedef {{label: Child, event: number, sides: Sides}} Change */

/** @type {Column<Change>[]} */
const CHANGE_COLUMNS = [
  { title: "Before", kind: "number", cell: (row) => formatSide(row, row.sides.before) },
  { title: "After", kind: "number", cell: (row) => formatSide(row, row.sides.after) },
  { title: "Change", kind: "number", cell: (row) => inTrendColor(row, formatChange(row)) },
  { title: "%", kind: "number", cell: (row) => inTrendColor(row, formatGrowth(row)) },
];

/** @param {Route} route */
function differences(route) {
  if (!page.diff) {
    return [card("No baseline", "Write this page with --baseline to see what changed.")];
  }
  const { baseline, totals } = page.diff;
  const rows = page.events
    .map((event, index) => ({ label: spellEvent(event), event: index, sides: totals }))
    .filter((row) => totals.before[row.event] !== null);
  return [
    card(`Totals against ${baseline}`, changesTable("Event", rows)),
    changedFunctionsCard(route, page.diff),
  ];
}

/**
 * @param {Route} route
 * @param {Changes} diff
 */
function changedFunctionsCard(route, { totals, own, inclusive }) {
  const isInclusive = route.query.get("cost") === "inclusive" && inclusive !== null;
  const title = `Largest changes in ${isInclusive ? "inclusive" : "self"} ${eventName(route)}`;
  if (totals.before[route.event] === null) {
    return card(title, faint("The baseline does not have this event."));
  }

  const { rows, counts } = isInclusive ? inclusive : own;
  const all = rows.map((sides) => ({
    label: labelLink(route, sides.label),
    event: route.event,
    sides,
  }));
  const largest = costliest(all, (row) => magnitude(increase(row))).slice(0, MOST_CHANGES);
  const count = counts[route.event];
  let note = count === 0 ? "No function has changed." : "";
  if (count > largest.length) {
    note = `The largest ${largest.length} of ${formatCount(count)} changes are listed.`;
  }
  return card(
    title,
    element(
      "div",
      { class: "toolbar" },
      ...(inclusive ? costChoice(route, isInclusive) : []),
      faint(note),
    ),
    largest.length > 0 ? changesTable("Function", largest) : null,
  );
}

/**
 * @param {Route} route
 * @param {boolean} isInclusive
 */
function costChoice(route, isInclusive) {
  const own = element("a", { href: address(route, "diff") }, "Self");
  const inclusive = element(
    "a",
    { href: address(route, "diff", { cost: "inclusive" }) },
    "Inclusive",
  );
  const chosen = isInclusive ? inclusive : own;
  chosen.ariaCurrent = "true";
  if (isInclusive) chosen.setAttribute("data-focus", "");
  return [own, inclusive];
}

/**
 * @param {string} title
 * @param {Change[]} rows
 */
function changesTable(title, rows) {
  /** @type {Column<Change>} */
  const labels = { title, kind: "name", cell: (row) => row.label };
  return table([labels, ...CHANGE_COLUMNS], rows);
}

/** @param {Change} row */
function increase({ event, sides }) {
  return big(sides.after[event]) - big(sides.before[event]);
}

/** @param {bigint} value */
function magnitude(value) {
  return value < 0n ? -value : value;
}

/**
 * @param {Change} row
 * @param {(Count | null)[]} side
 */
function formatSide({ event, sides }, side) {
  return formatCost(event, side[event], sides.estimated);
}

/** @param {Change} row */
function formatChange(row) {
  const sign = increase(row) > 0n ? "+" : "";
  return markEstimate(sign + formatCost(row.event, increase(row)), row.sides.estimated);
}

/** @param {Change} row */
function formatGrowth(row) {
  const before = row.sides.before[row.event];
  if (before === null) return "new";
  if (row.sides.after[row.event] === null) return "gone";
  if (big(before) === 0n && increase(row) !== 0n) return "from 0";
  // A cost is negative in a profile that is itself a difference, as `cg_diff` writes.
  const percent = percentOf(increase(row), magnitude(big(before)));
  return markEstimate(formatSignedPercent(percent), row.sides.estimated);
}

/**
 * @param {Change} row
 * @param {string} text
 */
function inTrendColor(row, text) {
  if (increase(row) === 0n) return faint(text);
  return element("span", { class: increase(row) > 0n ? "bad" : "good" }, text);
}
