// What to change: the findings of `advise`, on the overview and beside their lines.

/**
 * @typedef {object} Finding
 * @property {string} kind
 * @property {string | null} file
 * @property {number | null} line
 * @property {string | null} source
 * @property {number} share A percentage of the run.
 * @property {boolean} estimated
 * @property {string} evidence
 * @property {string} remedy
 */

/** @param {Route} route */
function adviceCard(route) {
  if (page.advice.length === 0) return null;
  /** @type {Column<Finding>[]} */
  const columns = [
    { title: "Line", kind: "name", cell: (finding) => findingCell(route, finding) },
    {
      title: "Share",
      kind: "number",
      cell: ({ share, estimated }) => formatPercent(share, estimated),
    },
  ];
  return card("What to change", table(columns, page.advice));
}

/**
 * @param {Route} route
 * @param {Finding} finding
 */
function findingCell(route, finding) {
  const { file, line, source } = finding;
  const link = file === null || line === null ? null : lineLink(route, file, line);
  return [link, source ? element("code", {}, source) : null, remedyOf(finding)];
}

/**
 * A debug build is the fault of no line.
 * @param {string} file
 * @param {number | null} line
 */
function findingOn(file, line) {
  return page.advice.find(
    (finding) => finding.file === file && finding.line === line && finding.kind !== "unoptimised",
  );
}

/** @param {Finding} finding */
function remedyOf(finding) {
  const sentences = prose(` ${finding.evidence} ${finding.remedy}`);
  return element("p", { class: "remedy" }, tag(finding.kind), sentences);
}
