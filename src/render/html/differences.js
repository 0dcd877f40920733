// What changed since the baseline, in the totals, by line and by function.

/** The page holds this many of each event's largest changes. */
const MOST_CHANGES = 300;
/** The table of lines starts short, so that the functions under it are in sight. */
const FIRST_CHANGED_LINES = 10;

/** @typedef {{event: number, sides: Sides}} Change */
/** @typedef {Change & {label: Child | Child[]}} LabelledChange */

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
    return [
      card("No baseline", paragraph("Write this page with `--baseline` to see what changed.")),
    ];
  }
  const { baseline, totals } = page.diff;
  const rows = page.events
    .map((event, index) => ({ label: spellEvent(event), event: index, sides: totals }))
    .filter((row) => totals.before[row.event] !== null);
  return [
    card(prose(`Totals against ${baseline}`), changesTable("Event", rows)),
    changedLinesCard(route, page.diff),
    changedFunctionsCard(route, page.diff),
  ];
}

/**
 * @param {Route} route
 * @param {Changes} diff
 */
function changedLinesCard(route, { totals, lines }) {
  if (!lines || totals.before[route.event] === null) return null;
  const { largest, note } = largestChanges(route, lines, "line");
  const rows = largest.map((row) => ({ ...row, label: changedLineCell(route, row.sides) }));
  const scope = page.hasCalls ? ", with the library code that they call" : "";
  return card(
    `Largest changes in ${eventName(route)} of your lines${scope}`,
    ...[...lines.notes, note].filter(Boolean).map((text) => paragraph(text, "faint")),
    rows.length > 0 ? changesTable("Line", rows, FIRST_CHANGED_LINES) : null,
  );
}

/**
 * @param {Route} route
 * @param {ChangedRow} row Its label is a place, or a function for cost that has no line.
 */
function changedLineCell(route, { label, text, removed }) {
  const source = text ? element("code", {}, text) : null;
  // Another line has the number of a removed one now, so there is nothing to link to.
  if (removed) return [label, " ", faint("(removed)"), source];
  const place = label.match(/^(.*):(\d+)$/);
  if (!place) return [labelLink(route, label), " ", faint("(no line)")];
  return [lineLink(route, place[1], Number(place[2])), source];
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

  const { largest, note } = largestChanges(route, isInclusive ? inclusive : own, "function");
  const rows = largest.map((row) => ({ ...row, label: labelLink(route, row.sides.label) }));
  return card(
    title,
    element(
      "div",
      { class: "toolbar" },
      ...(inclusive ? costChoice(route, isInclusive) : []),
      faint(note),
    ),
    largest.length > 0 ? changesTable("Function", rows) : null,
  );
}

/**
 * The largest changes in the chosen event, and a sentence if those are not all or there are none.
 * @param {Route} route
 * @param {ChangedRows} changed
 * @param {string} noun
 */
function largestChanges({ event }, { rows, counts }, noun) {
  const all = rows.map((sides) => ({ event, sides }));
  const largest = costliest(all, (row) => magnitude(increase(row))).slice(0, MOST_CHANGES);
  let note = counts[event] === 0 ? `No ${noun} has changed.` : "";
  if (counts[event] > largest.length) {
    note = `The largest ${largest.length} of ${formatCount(counts[event])} changes are listed.`;
  }
  return { largest, note };
}

/**
 * @param {Route} route
 * @param {boolean} isInclusive
 */
function costChoice(route, isInclusive) {
  const own = element("a", { href: address(route, "diff", { cost: "self" }) }, "Self");
  const inclusive = element(
    "a",
    { href: address(route, "diff", { cost: "inclusive" }) },
    "Inclusive",
  );
  const chosen = isInclusive ? inclusive : own;
  chosen.ariaCurrent = "true";
  if (route.query.has("cost")) chosen.setAttribute("data-focus", "");
  return [own, inclusive];
}

/**
 * @param {string} title
 * @param {LabelledChange[]} rows
 * @param {number} [firstRows]
 */
function changesTable(title, rows, firstRows) {
  /** @type {Column<LabelledChange>} */
  const labels = { title, kind: "name", cell: (row) => row.label };
  return table([labels, ...CHANGE_COLUMNS], rows, { firstRows });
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
