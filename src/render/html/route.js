// Reads and writes the address, such as `#/function/12?event=D1mr`. All of the page's state is in
// it, so links, reloading and the history work.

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
  const event = page.events.indexOf(query.get("event") ?? "");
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
  if (route.event !== page.sort) query.set("event", page.events[route.event]);
  return formatAddress(path, query);
}

/**
 * Notes a choice in the address, so that going back restores it, without adding to the history.
 * @param {Route} route
 * @param {string} key
 * @param {string} value An empty one removes the key.
 */
function remember(route, key, value) {
  if (value) {
    route.query.set(key, value);
  } else {
    route.query.delete(key);
  }
  history.replaceState(null, "", formatAddress(route.path.join("/"), route.query));
}

/**
 * What was typed into the search box.
 * @param {Route} route
 */
function searchText(route) {
  return route.query.get("q") ?? "";
}

/**
 * @param {Route} route
 * @param {string} name
 */
function matchesSearch(route, name) {
  return name.toLowerCase().includes(searchText(route).toLowerCase());
}
