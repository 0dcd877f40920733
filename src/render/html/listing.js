// Source with a cost on each line. A costly line of the user's opens to say why.

/** The strongest tint of a line of source, in percent. Any more would make it hard to read. */
const MOST_HEAT = 55;

/**
 * @param {Route} route
 * @param {Listing} listing
 * @param {Count} whole The cost at which a line would be hottest.
 */
function listingCard(route, { file, lines }, whole) {
  const hasChanges = lines.some((line) => changeOfLine(route, line));
  const titles = page.hasCalls ? ["Self", "Callees"] : ["Self"];
  if (hasChanges) titles.push("Change");
  titles.push("Line");
  const body = element("tbody", {});
  for (const [index, line] of lines.entries()) {
    if (index > 0 && skipsLines(lines[index - 1], line)) {
      const dots = element("td", { colspan: `${titles.length}`, class: "number faint" }, "⋮");
      body.append(element("tr", {}, dots, element("td", {})));
    }
    const row = sourceRow(route, file, line, whole);
    if (hasChanges) row.querySelector(".line")?.before(changeCell(route, line));
    body.append(row);
    if (line.line === null) continue;
    makeOpenable(route, row, file, line.line);
    if (namesOfLine(file, line.line).includes(route.query.getAll("line").at(-1) ?? "")) {
      askForFocus(row);
    }
  }
  const headers = titles.map((title) =>
    headerCell(title === "Line" ? "number line" : "number", title),
  );
  const head = element("thead", {}, element("tr", {}, ...headers, element("th", {})));
  const listing = element("table", { class: "listing" }, head, body);
  return card(
    file,
    element("div", { class: "scroll" }, listing),
    ...(hasChanges ? changeNotes() : []),
  );
}

/**
 * `null` for a line that has not changed. Its cell stays empty, so that the others stand out.
 * @param {Route} route
 * @param {SourceLine} line
 */
function changeOfLine({ event }, { change }) {
  return change && increase({ event, sides: change }) !== 0n ? { event, sides: change } : null;
}

/**
 * @param {Route} route
 * @param {SourceLine} line
 */
function changeCell(route, line) {
  const change = changeOfLine(route, line);
  if (!change) return bodyCell("number", null);
  const listed = big(line.own?.[route.event]) + big(line.callees?.[route.event]);
  if (listed === big(change.sides.after[route.event])) {
    return bodyCell("number", inTrendColor(change, formatChange(change)));
  }
  const cell = bodyCell("number faint", `(${formatChange(change)})`);
  cell.title = "The change of the whole line, which has cost that is not listed here";
  return cell;
}

function changeNotes() {
  const notes = ["A change is that of the line with its callees, wherever the line was inlined."];
  return [...notes, ...(page.diff?.lines?.notes ?? [])].map((text) => paragraph(text, "faint"));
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
 * @param {string} file
 * @param {SourceLine} source
 * @param {Count} whole
 */
function sourceRow(route, file, source, whole) {
  const own = source.own?.[route.event];
  const callees = source.callees?.[route.event];
  const heat = clamp(percentOf(big(own) + big(callees), whole), 0, MOST_HEAT);
  const whyNoText = source.line === null ? "(no line)" : "(source not found)";
  const finding = findingOn(file, source.line);
  return element(
    "tr",
    { style: `--heat: ${heat}%` },
    bodyCell("number", source.own ? formatCost(route.event, own) : elsewhere(route, file, source)),
    page.hasCalls ? bodyCell("number", formatCost(route.event, callees, source.estimated)) : null,
    bodyCell("number faint line", String(source.line ?? "")),
    bodyCell("text", [source.text ?? faint(whyNoText), tag(finding?.kind ?? "")]),
  );
}

/**
 * The cost that a line has in other functions than the one being listed, as a closure's does.
 * @param {Route} route
 * @param {string} file
 * @param {SourceLine} source
 */
function elsewhere(route, file, { line }) {
  if (line === null) return null;
  const own = usersLine(file, line)?.own;
  if (!own) return null;
  const title = "Spent outside this function, as in a closure that other code calls";
  const href = lineAddress(route, file, line);
  return element(
    "a",
    { class: "faint", href, title },
    `(${formatCost(route.event, own[route.event])})`,
  );
}

/**
 * Turns a row's line number into a button that opens its explanation, if the page has one.
 * @param {Route} route
 * @param {HTMLElement} row
 * @param {string} file
 * @param {number} line
 */
function makeOpenable(route, row, file, line) {
  const explained = page.explained.find((each) => each.file === file && each.line === line);
  if (!explained) return;

  const button = element("button", { type: "button", title: `Explain line ${line}` }, `${line}`);
  row.querySelector(".line")?.replaceChildren(button);
  row.classList.add("openable");
  const cell = element("td", { colspan: `${row.children.length}` });
  const below = element("tr", { class: "explanation" }, cell);

  /** @param {boolean} isOpen */
  function setOpen(isOpen) {
    button.ariaExpanded = String(isOpen);
    if (!isOpen || !explained) return below.remove();
    cell.replaceChildren(explanation(route, explained));
    row.after(below);
  }

  const names = namesOfLine(file, line);
  setOpen(route.query.getAll("line").some((name) => names.includes(name)));
  row.addEventListener("click", (click) => {
    const isLink = click.target instanceof HTMLAnchorElement;
    if (isLink || getSelection()?.type === "Range") return;
    setOpen(!below.isConnected);
    const open = route.query.getAll("line").filter((name) => !names.includes(name));
    if (below.isConnected) open.push(subjectOf(route) === file ? names[0] : names[1]);
    remember(route, "line", ...open);
  });
}

/**
 * What the address can call a line. A function's page names the file, since it may list several.
 * @param {string} file
 * @param {number} line
 */
function namesOfLine(file, line) {
  return [String(line), `${file}:${line}`];
}

/**
 * Makes a row the one that the view starts at.
 * @param {HTMLElement} row
 */
function askForFocus(row) {
  const button = row.querySelector("button");
  if (!button) row.tabIndex = -1;
  (button ?? row).setAttribute("data-focus", "");
}
