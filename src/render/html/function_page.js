// One function: its costs, its callers, the calls that it makes, and its source.

/** The strongest tint of a line of source, in percent. Any more would make it hard to read. */
const MOST_HEAT = 55;

/**
 * A row of the callers' or the callees' table.
 * @typedef {object} Call
 * @property {number | null} fn The other function. `null` is a row that sums what was left out.
 * @property {Omit<CallSite, "callee">} site
 */

/** @param {Route} route */
function functionPage(route) {
  const id = Number(route.path[1]);
  const fn = page.functions[id];
  if (!fn) return [card("No such function", "This link belongs to another report.")];

  /** @type {HTMLElement[]} */
  const parts = [functionHeading(route, fn), figures(functionFigures(route, fn))];
  if (fn.inclusive) {
    const callees = fn.sites.map((site) => ({ fn: site.callee, site }));
    parts.push(halfCard("Callers", callTable(route, "Caller", callersOf(id))));
    parts.push(halfCard("Call sites", callTable(route, "Callee", callees)));
  }
  for (const listing of fn.listings) {
    parts.push(sourceCard(route, fn, listing));
  }
  return parts;
}

/**
 * @param {Route} route
 * @param {Fn} fn
 */
function functionHeading(route, fn) {
  const details = element("p", { class: "faint" });
  for (const detail of [fn.place, fn.object]) {
    if (detail) details.append(detail, " · ");
  }
  const href = address(route, "flame", { q: fn.name });
  details.append(element("a", { href }, "Find in the flame graph"));
  return element("div", {}, element("h1", {}, fn.name), details);
}

/**
 * @param {Route} route
 * @param {Fn} fn
 * @returns {Figure[]}
 */
function functionFigures(route, fn) {
  const own = costFigure(route, "Self", fn.own[route.event]);
  if (!fn.inclusive) return [own];

  const cost = fn.inclusive[route.event];
  const calls = big(fn.calls);
  let perCall = "";
  if (calls > 0n) {
    // Adding half of the divisor first rounds to the nearest integer.
    const mean = (2n * big(cost) + calls) / (2n * calls);
    perCall = `${formatCount(mean, fn.estimated)} ${page.events[route.event]} each`;
  }
  const inclusive = costFigure(route, "Inclusive", cost, fn.estimated);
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
  const event = page.events[route.event];
  return [`${label} ${event}`, formatCount(cost, estimated), `${percent} of the run`];
}

/** @param {number} id */
function callersOf(id) {
  /** @type {Call[]} */
  const callers = [];
  let unlisted = big(page.functions[id].calls);
  for (const [caller, { sites }] of page.functions.entries()) {
    for (const site of sites) {
      if (site.callee !== id) continue;
      callers.push({ fn: caller, site });
      unlisted -= big(site.calls);
    }
  }
  if (unlisted > 0n) {
    const place = "call sites left out of this page";
    const site = { place, calls: String(unlisted), costs: [], recursive: false };
    callers.push({ fn: null, site });
  }
  return callers;
}

/**
 * @param {Route} route
 * @param {string} title
 * @param {Call[]} calls
 */
function callTable(route, title, calls) {
  if (calls.length === 0) return faint("None.");

  /** @type {Column<Call>[]} */
  const columns = [
    { title, kind: "name", cell: (call) => callCell(route, call) },
    { title: "Calls", kind: "number", cell: (call) => formatCount(call.site.calls) },
  ];
  /** @type {Column<Call>[]} */
  const costs = costColumns(
    route,
    page.events[route.event],
    (call) => call.site.costs[route.event],
    (call) => call.site.recursive,
  );
  calls.sort((one, other) => compareCalls(route, one, other));
  return table([...columns, ...costs], calls);
}

/**
 * The costliest first, and what was left out last.
 * @param {Route} route
 * @param {Call} one
 * @param {Call} other
 */
function compareCalls(route, one, other) {
  if ((one.fn === null) !== (other.fn === null)) return one.fn === null ? 1 : -1;
  return compare(big(other.site.costs[route.event]), big(one.site.costs[route.event]));
}

/**
 * @param {Route} route
 * @param {Call} call
 */
function callCell(route, { fn, site }) {
  // Valgrind writes `???` for a place that it does not know.
  let place = site.place.replace(/^\?+$/, "");
  if (site.recursive) place += " (recursive)";
  const link = fn === null ? null : functionLink(route, fn);
  return [link, element("code", {}, place)];
}

/**
 * @param {Route} route
 * @param {Fn} fn
 * @param {Listing} listing
 */
function sourceCard(route, fn, { file, lines }) {
  const body = element("tbody", {});
  for (const [index, line] of lines.entries()) {
    if (index > 0 && skipsLines(lines[index - 1], line)) {
      const dots = element("td", { colspan: "3", class: "number faint" }, "⋮");
      body.append(element("tr", {}, dots, element("td", {})));
    }
    body.append(sourceRow(route, fn, line));
  }
  const titles = ["Self", "Callees", "Line"].map((title) => headerCell("number", title));
  const head = element("thead", {}, element("tr", {}, ...titles, element("th", {})));
  const listing = element("table", { class: "listing" }, head, body);
  return card(file, element("div", { class: "scroll" }, listing));
}

/**
 * Whether some source is left out between two rows.
 * @param {SourceLine} previous
 * @param {SourceLine} next
 */
function skipsLines(previous, next) {
  if (previous.line === null || next.line === null || next.text === null) return false;
  return next.line > previous.line + 1;
}

/**
 * @param {Route} route
 * @param {Fn} fn
 * @param {SourceLine} source
 */
function sourceRow(route, fn, source) {
  const own = source.own?.[route.event];
  const callees = source.callees?.[route.event];
  const whole = (fn.inclusive ?? fn.own)[route.event];
  const heat = clamp(percentOf(big(own) + big(callees), whole), 0, MOST_HEAT);
  const whyNoText = source.line === null ? "(no line)" : "(source not found)";
  return element(
    "tr",
    { style: `--heat: ${heat}%` },
    bodyCell("number", formatCount(own)),
    bodyCell("number", formatCount(callees, source.estimated)),
    bodyCell("number faint", String(source.line ?? "")),
    bodyCell("text", source.text ?? faint(whyNoText)),
  );
}
