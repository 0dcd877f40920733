// Reads and writes the address, such as `#/function/main?event=D1mr`. It says what is shown, by
// names and never by row numbers, so a link still works in a page that was written anew.

/**
 * @typedef {object} Route
 * @property {string[]} path
 * @property {URLSearchParams} query
 * @property {number} event The index of the chosen event.
 */

/** @returns {Route} */
function currentRoute() {
  const [path, search] = location.hash.replace(/^#\/?/, "").split("?");
  const query = new URLSearchParams(search);
  const event = page.events.findIndex(({ name }) => name === query.get("event"));
  return { path: path.split("/"), query, event: event < 0 ? page.sort : event };
}

/**
 * @param {string} path
 * @param {URLSearchParams} query
 */
function formatAddress(path, query) {
  return query.size > 0 ? `#/${path}?${query}` : `#/${path}`;
}

/**
 * The address of another view, which keeps the chosen event.
 * @param {Route} route
 * @param {string} path
 * @param {Record<string, string>} [parameters]
 */
function address(route, path, parameters = {}) {
  const query = new URLSearchParams(parameters);
  if (route.event !== page.sort) query.set("event", eventName(route));
  return formatAddress(path, query);
}

/**
 * Notes a choice in the address, so that going back restores it, without adding to the history.
 * @param {Route} route
 * @param {string} key
 * @param {...string} values Empty ones are left out.
 */
function remember(route, key, ...values) {
  route.query.delete(key);
  for (const value of values) {
    if (value) route.query.append(key, value);
  }
  history.replaceState(history.state, "", formatAddress(route.path.join("/"), route.query));
}

/**
 * What was typed into the search box.
 * @param {Route} route
 */
function searchText(route) {
  return route.query.get("q") ?? "";
}

/**
 * Text in double quotes must be the whole name. Any other text may be a part of it, in any case.
 * @param {Route} route
 * @param {Fn} fn
 */
function matchesSearch(route, { name, label }) {
  const quoted = searchText(route).match(/^"(.+)"$/);
  if (quoted) return quoted[1] === name || quoted[1] === label;
  const wanted = searchText(route).toLowerCase();
  return name.toLowerCase().includes(wanted) || label.toLowerCase().includes(wanted);
}

/**
 * What the path names after its view, such as a function or a file.
 * @param {Route} route
 */
function subjectOf(route) {
  try {
    return decodeURIComponent(route.path.slice(1).join("/"));
  } catch {
    return "";
  }
}

/**
 * @param {string} view
 * @param {string} subject
 */
function pathTo(view, subject) {
  return `${view}/${encodeURIComponent(subject).replace(/%3A/g, ":").replace(/%2F/g, "/")}`;
}
