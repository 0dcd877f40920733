// One function: its costs, its callers, the calls that it makes, and its source.

/** @param {Route} route */
function functionPage(route) {
  const id = functionByKey.get(subjectOf(route));
  if (id === undefined) return [card("No such function", "It is not in this report.")];
  const fn = page.functions[id];

  /** @type {HTMLElement[]} */
  const parts = [functionHeading(route, fn), figures(functionFigures(route, fn))];
  if (fn.inclusive) {
    parts.push(halfCard("Callers", callTable(route, "Caller", fn.callers)));
    parts.push(halfCard("Call sites", callTable(route, "Callee", fn.sites)));
  }
  const whole = (fn.inclusive ?? fn.own)[route.event];
  for (const listing of fn.listings.filter(({ found }) => found)) {
    parts.push(listingCard(route, listing, whole));
  }
  if (!fn.listings.some(({ found }) => found)) {
    parts.push(card("No source", paragraph(whyNoSource(fn))));
  }
  return [...parts, missingSourceCard(route, fn)];
}

/** @param {Fn} fn */
function whyNoSource({ place, found }) {
  if (page.withoutSource) return "This page was written with `--no-source`.";
  if (place === null) {
    return "The profile names no file for this function. It was probably built without debug info.";
  }
  if (found) {
    return "This page lists only the costliest functions. `annotate --function` shows any other.";
  }
  return (
    "Its file was not found, or lies outside the project. " +
    "To add it, write this page again with `-I` and the folder that holds the source."
  );
}

/**
 * @param {Route} route
 * @param {Fn} fn
 */
function missingSourceCard(route, fn) {
  const missing = fn.listings.filter(({ found }) => !found);
  /** @param {Listing} listing */
  const costOf = ({ lines, rest }) =>
    lines.reduce((sum, line) => sum + big(line.own?.[route.event]), big(rest[route.event]));
  const files = costliest(missing, costOf);
  if (files.length === 0) return null;

  /** @type {Column<Listing>} */
  const names = { title: "File", kind: "name", cell: ({ file }) => file };
  const costs = costColumns(route, `Self ${eventName(route)}`, costOf);
  return card("Inlined from source that this page lacks", table([names, ...costs], files));
}

/**
 * @param {Route} route
 * @param {Fn} fn
 */
function functionHeading(route, fn) {
  const details = element("p", { class: "faint details" });
  for (const detail of [fn.name === fn.label ? null : fn.name, fn.place, fn.object, fn.remark]) {
    if (detail) details.append(detail, " · ");
  }
  const href = address(route, "flame", { q: `"${fn.label}"` });
  details.append(element("a", { href }, "Find in the flame graph"));
  return element("div", {}, element("h1", {}, fn.label), details);
}

/**
 * @param {Route} route
 * @param {Fn} fn
 * @returns {Figure[]}
 */
function functionFigures(route, fn) {
  const own = costFigure(route, "Self", fn.own[route.event]);
  own.push(changeOfFunction(route, fn.label, fn.own, page.diff?.own));
  if (!fn.inclusive) return [own];

  const cost = fn.inclusive[route.event];
  const inclusive = costFigure(route, "Inclusive", cost, fn.estimated);
  inclusive.push(changeOfFunction(route, fn.label, fn.inclusive, page.diff?.inclusive));
  if (fn.calls === null) return [own, inclusive];

  const calls = big(fn.calls);
  let perCall = "";
  if (calls > 0n) {
    // Adding half of the divisor first rounds to the nearest integer.
    const mean = (2n * big(cost) + calls) / (2n * calls);
    perCall = `${formatCount(mean, fn.estimated)} ${eventName(route)} each`;
  }
  return [own, inclusive, ["Calls", formatCount(fn.calls), perCall]];
}

/**
 * @param {Route} route
 * @param {string} label
 * @param {Count} cost
 * @returns {Figure}
 */
function costFigure(route, label, cost, estimated = false) {
  const percent = formatPercent(percentOf(cost, page.totals[route.event]));
  const event = eventName(route);
  return [`${label} ${event}`, formatCost(route.event, cost, estimated), `${percent} of the run`];
}

/**
 * How one of a function's costs differs from the baseline's, if it does.
 * @param {Route} route
 * @param {string} label
 * @param {Count[]} costs
 * @param {ChangedRows | null | undefined} changed
 */
function changeOfFunction({ event }, label, costs, changed) {
  // A function that is gone may have had the same label, as a closure on the same line does.
  const sides = changed?.rows.find((row) => row.label === label && row.after[event] !== null);
  if (!sides || increase({ event, sides }) === 0n) return null;

  const change = { event, sides };
  // A diff sums the functions of one name.
  const isSum = big(sides.after[event]) !== big(costs[event]);
  return element(
    "p",
    {},
    inTrendColor(change, `${formatChange(change)} (${formatGrowth(change)})`),
    faint(prose(` since ${page.diff?.baseline}${isSum ? ", with the others of its name" : ""}`)),
  );
}

/**
 * @param {Route} route
 * @param {string} title
 * @param {CallSite[]} calls
 */
function callTable(route, title, calls) {
  if (calls.length === 0) return faint("None.");

  /** @type {Column<CallSite>[]} */
  const columns = [{ title, kind: "name", cell: (call) => callCell(route, call) }];
  if (page.hasCallCounts) {
    columns.push({ title: "Calls", kind: "number", cell: (call) => formatCount(call.calls) });
  }
  /** @type {Column<CallSite>[]} */
  const costs = costColumns(
    route,
    eventName(route),
    (call) => call.costs[route.event],
    (call) => call.estimated,
  );
  return table(
    [...columns, ...costs],
    calls.toSorted((one, other) => compareCalls(route, one, other)),
  );
}

/**
 * The costliest first, and what was left out last.
 * @param {Route} route
 * @param {CallSite} one
 * @param {CallSite} other
 */
function compareCalls(route, one, other) {
  if ((one.other === null) !== (other.other === null)) return one.other === null ? 1 : -1;
  return compare(big(other.costs[route.event]), big(one.costs[route.event]));
}

/**
 * @param {Route} route
 * @param {CallSite} call
 */
function callCell(route, { other, place, recursive }) {
  // Valgrind writes `???` for a place that it does not know.
  const text = place.replace(/^\?+$/, "") + (recursive ? " (recursive)" : "");
  return [
    typeof other === "number" ? functionLink(route, other) : other,
    element("code", {}, text),
  ];
}
