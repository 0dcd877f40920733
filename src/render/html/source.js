// The user's files. Here a line has the cost of all its copies, wherever they were inlined.

/**
 * @param {Route} route
 * @param {string} file
 * @param {number} line
 */
function lineAddress(route, file, line) {
  return address(route, pathTo("source", file), { line: String(line) });
}

/**
 * A link if the page lists the line, and otherwise its place.
 * @param {Route} route
 * @param {string} file
 * @param {number} line
 */
function lineLink(route, file, line) {
  const place = `${file}:${line}`;
  if (!usersLine(file, line)) return place;
  return element("a", { href: lineAddress(route, file, line) }, place);
}

/**
 * @param {string} file
 * @param {number} line
 */
function usersLine(file, line) {
  const lines = page.files.find((listing) => listing.file === file)?.lines;
  return lines?.find((other) => other.line === line);
}

/** @param {Route} route */
function sourceView(route) {
  const wanted = subjectOf(route);
  const listing = wanted ? page.files.find(({ file }) => file === wanted) : page.files[0];
  if (!listing) return [card("No such file", "It is not in this report.")];

  const links = page.files.map(({ file }) => {
    const link = element("a", { href: address(route, pathTo("source", file)) }, file);
    link.ariaCurrent = file === listing.file ? "true" : null;
    return link;
  });
  return [
    element("div", { class: "toolbar files" }, ...links),
    listingCard(route, listing, page.totals[route.event]),
  ];
}
