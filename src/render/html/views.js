// The overview, the function table, a function's page and the differences.

/** @param {Route} route */
function overview(route) {
  const event = page.events[route.event];
  const ids = costliest([...page.functions.keys()], (id) => page.functions[id].own[route.event]);
  /** @type {Column<number>[]} */
  const functionColumns = [
    { title: "Function", kind: "name", cell: (id) => functionLink(route, id) },
    ...costColumns(route, `Self ${event}`, (/** @type {number} */ id) => [page.functions[id].own[route.event]]),
  ];

  const crates = costliest(page.crates, ([, costs]) => costs[route.event]).map(([name, costs]) => ({ name, cost: big(costs[route.event]) }));
  const rest = crates.splice(9);
  if (rest.length) crates.push({ name: `${rest.length} more`, cost: rest.reduce((sum, { cost }) => sum + cost, 0n) });
  /** @type {Column<(typeof crates)[number]>[]} */
  const crateColumns = [
    { title: "Crate or library", kind: "name", cell: ({ name }) => name },
    ...costColumns(route, `Self ${event}`, (/** @type {{cost: bigint}} */ { cost }) => [cost]),
  ];

  const lines = costliest(page.hotLines, (line) => line.costs[route.event]).slice(0, 8);
  /** @type {Column<Page["hotLines"][number]>[]} */
  const lineColumns = [
    { title: "Line", kind: "name", cell: (line) => [nameLink(route, line.name), " ", faint(line.place), line.text && element("code", {}, line.text)] },
    ...costColumns(route, event, (/** @type {Page["hotLines"][number]} */ line) => [line.costs[route.event], line.estimated]),
  ];

  const meta = Object.entries(page.meta).filter(([, value]) => value !== "");
  return [
    figures(page.headline),
    lines.length > 0 && card("Hottest lines of your code, with the library code that they call", table(lineColumns, lines)),
    half(card("Costliest functions", table(functionColumns, ids.slice(0, 10)))),
    half(card("Cost by crate", table(crateColumns, crates))),
    meta.length > 0 && card("This run", element("dl", {}, ...meta.flatMap(([key, value]) => [element("dt", {}, key), element("dd", {}, value)]))),
    page.leftOut.length > 0 && card("Left out of this page", ...page.leftOut.map((text) => element("p", {}, text))),
  ];
}

/** @param {Route} route */
function functionTable(route) {
  const fns = page.functions;
  const hasCalls = fns.some((fn) => fn.calls !== null);
  /** @type {Column<number>[]} */
  const withCalls = [
    ...costColumns(route, "Inclusive", (/** @type {number} */ id) => [fns[id].inclusive?.[route.event], fns[id].estimated]),
    { title: "Calls", kind: "number", cell: (id) => formatCount(fns[id].calls), key: (id) => big(fns[id].calls) },
  ];
  /** @type {Column<number>[]} */
  const columns = [
    { title: "Function", kind: "name", cell: (id) => [functionLink(route, id), faint(fns[id].origin === "system" ? fns[id].object : "")], key: (id) => fns[id].name },
    ...costColumns(route, "Self", (/** @type {number} */ id) => [fns[id].own[route.event]]),
    ...(hasCalls ? withCalls : []),
  ];
  const [holder, count] = [element("div", {}), faint("")];

  const fill = () => {
    const sorted = columns.find((column) => column.key && column.title === route.query.get("sort")) ?? columns[1];
    const ascends = (sorted.kind === "name") !== route.query.has("reverse");
    const text = (route.query.get("q") ?? "").toLowerCase();
    const rows = [...fns.keys()].filter((id) => fns[id].name.toLowerCase().includes(text)).map((id) => ({ id, key: sorted.key?.(id) ?? "" }));
    rows.sort((one, other) => compare(one.key, other.key) * (ascends ? 1 : -1));

    /** @param {Column<number>} column */
    const head = (column) => {
      const button = column.key && element("button", { type: "button" }, column.title);
      button?.addEventListener("click", () => {
        remember(route, "reverse", column === sorted && !route.query.has("reverse") ? "1" : "");
        remember(route, "sort", column.title);
        fill();
        /** @type {HTMLElement | null} */ (holder.querySelector("[aria-sort] button"))?.focus();
      });
      const cell = element("th", { class: column.kind === "number" ? "number" : "" }, button ?? null);
      if (column === sorted) cell.setAttribute("aria-sort", ascends ? "ascending" : "descending");
      return cell;
    };
    holder.replaceChildren(table(columns, rows.map(({ id }) => id), head));
    count.textContent = `${formatCount(rows.length)} of ${formatCount(fns.length)} functions`;
  };
  fill();
  return [card("", element("div", { class: "toolbar" }, searchBox(route, "Search functions", fill), count), holder)];
}

/**
 * @typedef {{fn: number | null, site: Omit<CallSite, "callee">}} Call
 * @param {Route} route
 * @param {string} title
 * @param {Call[]} calls
 */
function callTable(route, title, calls) {
  /** @type {Column<Call>[]} */
  const columns = [
    { title, kind: "name", cell: ({ fn, site }) => [fn !== null && functionLink(route, fn), element("code", {}, site.place.replace(/^\?+$/, "") + (site.recursive ? " (recursive)" : ""))] },
    { title: "Calls", kind: "number", cell: ({ site }) => formatCount(site.calls) },
    ...costColumns(route, page.events[route.event], (/** @type {Call} */ { site }) => [site.costs[route.event], site.recursive]),
  ];
  calls.sort((one, other) => Number(one.fn === null) - Number(other.fn === null) || compare(big(other.site.costs[route.event]), big(one.site.costs[route.event])));
  return calls.length ? table(columns, calls) : faint("None.");
}

/**
 * @param {Route} route
 * @param {Fn} fn
 * @param {Fn["listings"][number]} listing
 */
function sourceListing(route, fn, { file, lines }) {
  const whole = (fn.inclusive ?? fn.own)[route.event];
  const rows = lines.flatMap(({ line, text, own, callees, estimated }, at) => {
    const heat = Math.min(55, percentOf(big(own?.[route.event]) + big(callees?.[route.event]), whole));
    const row = element(
      "tr",
      { style: `--heat: ${Math.max(0, heat)}%` },
      element("td", { class: "number" }, formatCount(own?.[route.event])),
      element("td", { class: "number" }, formatCount(callees?.[route.event], estimated)),
      element("td", { class: "number faint" }, String(line ?? "")),
      element("td", { class: "text" }, text ?? faint(line === null ? "(no line)" : "(source not found)")),
    );
    const skips = at > 0 && line !== null && text !== null && line - (lines[at - 1].line ?? line) > 1;
    return skips ? [element("tr", {}, element("td", { colspan: "3", class: "number faint" }, "⋮"), element("td", {})), row] : [row];
  });
  const head = element("tr", {}, ...["Self", "Callees", "Line"].map((title) => element("th", { class: "number" }, title)), element("th", {}));
  return card(file, element("div", { class: "scroll" }, element("table", { class: "listing" }, element("thead", {}, head), element("tbody", {}, ...rows))));
}

/** @param {Route} route */
function functionPage(route) {
  const id = Number(route.path[1]);
  const fn = page.functions[id];
  if (!fn) return [card("No such function", "This link belongs to another report.")];
  const event = page.events[route.event];
  const ofRun = (/** @type {Count} */ cost) => `${percentOf(cost, page.totals[route.event]).toFixed(1)}% of the run`;
  /** @type {[string, string, string][]} */
  const numbers = [[`Self ${event}`, formatCount(fn.own[route.event]), ofRun(fn.own[route.event])]];
  if (fn.inclusive) {
    const cost = fn.inclusive[route.event];
    const each = big(fn.calls) > 0n ? `${formatCount((2n * big(cost) + big(fn.calls)) / (2n * big(fn.calls)), fn.estimated)} ${event} each` : "";
    numbers.push([`Inclusive ${event}`, formatCount(cost, fn.estimated), ofRun(cost)], ["Calls", formatCount(fn.calls), each]);
  }

  /** @type {Call[]} */
  const callers = page.functions.flatMap((caller, from) => caller.sites.filter((site) => site.callee === id).map((site) => ({ fn: from, site })));
  const missing = callers.reduce((rest, { site }) => rest - big(site.calls), big(fn.calls));
  if (missing > 0n) callers.push({ fn: null, site: { place: "call sites left out of this page", calls: String(missing), costs: [], recursive: false } });
  const inFlame = element("a", { href: address(route, "flame", { q: fn.name }) }, "Find in the flame graph");
  return [
    element("div", {}, element("h1", {}, fn.name), element("p", { class: "faint" }, ...[fn.place, fn.object].flatMap((part) => (part ? [part, " · "] : [])), inFlame)),
    figures(numbers),
    fn.inclusive && half(card("Callers", callTable(route, "Caller", callers))),
    fn.inclusive && half(card("Call sites", callTable(route, "Callee", fn.sites.map((site) => ({ fn: site.callee, site }))))),
    ...fn.listings.map((listing) => sourceListing(route, fn, listing)),
  ];
}

/** @param {Route} route */
function differences(route) {
  if (!page.diff) return [card("No baseline", "Write this page with --baseline to see what changed.")];
  /** @param {Change} row */
  const change = ([, before, after]) => {
    const delta = big(after) - big(before);
    const sign = delta > 0n ? "+" : "";
    const growth = big(before) === 0n ? "" : `${sign}${percentOf(delta, big(before) < 0n ? -big(before) : big(before)).toFixed(1)}%`;
    const tone = { class: delta > 0n ? "bad" : delta < 0n ? "good" : "faint" };
    return [element("span", tone, sign + formatCount(delta)), element("span", tone, before === null ? "new" : after === null ? "gone" : growth)];
  };
  /** @type {Column<Change>[]} */
  const columns = [
    { title: "Before", kind: "number", cell: (row) => formatCount(row[1]) },
    { title: "After", kind: "number", cell: (row) => formatCount(row[2]) },
    { title: "Change", kind: "number", cell: (row) => change(row)[0] },
    { title: "%", kind: "number", cell: (row) => change(row)[1] },
  ];
  const { event, totals, rows } = page.diff;
  const changed = table([{ title: "Function", kind: "name", cell: (row) => nameLink(route, row[0]) }, ...columns], rows);
  return [
    card("Totals", table([{ title: "Event", kind: "name", cell: (row) => row[0] }, ...columns], totals)),
    card(`Largest changes in self ${event}`, rows.length ? changed : faint("No function has changed.")),
  ];
}
