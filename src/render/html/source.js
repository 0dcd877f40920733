// The user's files. Here a line has the cost of all its copies, wherever they were inlined.

/**
 * @param {Route} route
 * @param {string} file
 * @param {number} line
 */
function lineAddress(route, file, line) {
  return address(route, pathTo("source", file), { line: String(line) });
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
