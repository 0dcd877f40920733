// What opens under a line: the parts of its cost, and its instructions.

/**
 * @param {Route} route
 * @param {Explained} explained
 */
function explanation(route, explained) {
  const cost = explained.costs[route.event];
  const figure = formatCost(route.event, cost, explained.estimated);
  const percent = formatPercent(percentOf(cost, page.totals[route.event]));
  const finding = findingOn(explained.file, explained.line);
  return element(
    "div",
    {},
    element("h3", {}, `${eventName(route)} of this line: ${figure}, ${percent} of the run`),
    finding ? remedyOf(finding) : null,
    partsTable(route, explained),
    ...explained.facts.map((sentences) => paragraph(sentences)),
    ...explained.assembly.map((body, index) => assemblyOf(route, body, index === 0)),
  );
}

/**
 * @param {Route} route
 * @param {Explained} explained
 */
function partsTable(route, { parts, costs }) {
  /** @param {Part} part */
  const costOf = (part) => part.costs[route.event];
  /** @type {Column<Part>[]} */
  const columns = [
    {
      title: "Part",
      kind: "name",
      cell: (part) => [labelLink(route, part.label), " ", faint(part.how[route.event])],
    },
    {
      title: eventName(route),
      kind: "number",
      cell: (part) => formatCost(route.event, costOf(part), part.estimated),
    },
    {
      title: "Share",
      kind: "number",
      cell: (part) => formatPercent(percentOf(costOf(part), costs[route.event]), part.estimated),
    },
  ];
  return table(
    columns,
    parts.toSorted((one, other) => compare(big(costOf(other)), big(costOf(one)))),
  );
}

/**
 * @param {Route} route
 * @param {Explained["assembly"][number]} body
 * @param {boolean} isOpen
 */
function assemblyOf(route, { label, rows, more }, isOpen) {
  const titles = [headerCell("number", "Self"), headerCell("number", "Callees")];
  titles.push(headerCell("name", "Code"), headerCell("name", "Inlined from"));
  const listing = element(
    "table",
    { class: "listing" },
    element("thead", {}, element("tr", {}, ...titles)),
    element("tbody", {}, ...rows.map((row) => assemblyRow(route, row))),
  );
  return element(
    "details",
    isOpen ? { open: "" } : {},
    element("summary", {}, `Assembly in ${label}`),
    element("div", { class: "scroll" }, listing),
    more > 0
      ? paragraph(`${formatCount(more)} more rows; \`annotate --asm\` shows them all.`, "faint")
      : null,
  );
}

/**
 * @param {Route} route
 * @param {AssemblyRow} row
 */
function assemblyRow(route, { code, remark, instruction, own, callees, estimated }) {
  return element(
    "tr",
    {},
    bodyCell("number", formatCost(route.event, own?.[route.event])),
    bodyCell("number", formatCost(route.event, callees?.[route.event], estimated)),
    bodyCell(instruction ? "text" : "text faint cut", code),
    bodyCell("text faint", remark),
  );
}
