// Reads and writes the address, such as `#/function/main?event=D1mr`. It says what is shown, by
// names and never by row numbers, so a link still works in a page that was written anew.

/**
 * @typedef {object} Route
 * @property {string[]} path
 * @property {URLSearchParams} query
 * @property {number} event The index of the chosen event.
 */

/** @returns {Route} Its event is not chosen yet, since the address also chooses the profile. */
function parseAddress() {
  const [path, search] = location.hash.replace(/^#\/?/, "").split("?");
  return { path: path.split("/"), query: new URLSearchParams(search), event: 0 };
}

/** @returns {Route} */
function currentRoute() {
  const route = parseAddress();
  const event = page.events.findIndex(({ name }) => name === route.query.get("event"));
  return { ...route, event: event < 0 ? page.sort : event };
}

/**
 * @param {string} path
 * @param {URLSearchParams} query
 */
function formatAddress(path, query) {
  return query.size > 0 ? `#/${path}?${query}` : `#/${path}`;
}

/**
 * The address of another view, which keeps the chosen benchmark and event.
 * @param {Route} route
 * @param {string} path
 * @param {Record<string, string>} [parameters]
 */
function address(route, path, parameters = {}) {
  const query = new URLSearchParams(parameters);
  const benchmark = route.query.get("benchmark");
  if (benchmark !== null) query.set("benchmark", benchmark);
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
