// The table of all functions, which can be searched and sorted. Its rows are function ids.

/** @param {Route} route */
function functionList(route) {
  const columns = functionColumns(route);
  const sortable = new SortableTable(route, columns, columns[1]);
  const count = faint("");
  const inlined = element("div", {});

  // The search box stays, and so keeps the focus.
  function update() {
    const ids = [...page.functions.keys()].filter((id) =>
      matchesSearch(route, page.functions[id].name, page.functions[id].label),
    );
    sortable.show(ids);
    inlined.replaceChildren(...inlinedMatches(route));
    let text = `${formatCount(ids.length)} of ${formatCount(page.functions.length)} functions`;
    const dropped = page.functionCount - page.functions.length;
    if (dropped > 0) text += `; ${formatCount(dropped)} cheaper ones are left out of this page`;
    count.textContent = text;
  }
  update();
  const search = searchBox(route, "Search functions", update);
  return [
    card(null, element("div", { class: "toolbar" }, search, count), sortable.holder, inlined),
  ];
}

/** @param {Route} route */
function functionColumns(route) {
  const { functions } = page;
  /** @type {Column<number>} */
  const names = {
    title: "Function",
    kind: "name",
    cell: (id) => [
      functionLink(route, id),
      faint(systemLibrary(functions[id])),
      tag(functions[id].remark),
    ],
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
