// Shows the view that the address names, and wires up the header's controls.

/**
 * @typedef {object} View
 * @property {string} title
 * @property {string} tab The path of the tab that it belongs under.
 * @property {(route: Route) => (HTMLElement | null)[]} render
 */

/** @type {View} */
const OVERVIEW = { title: "Overview", tab: "", render: overview };

/** The views, by the first part of their path. */
const VIEWS = new Map([
  ["", OVERVIEW],
  ["functions", { title: "Functions", tab: "functions", render: functionList }],
  ["function", { title: "Function", tab: "functions", render: functionPage }],
  ["flame", { title: "Flame graph", tab: "flame", render: flameView }],
  ["diff", { title: "Differences", tab: "diff", render: differences }],
]);

const eventChoice = /** @type {HTMLSelectElement} */ (byId("event"));

/** @param {string} id An element of `page.html`. */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

function show() {
  const route = currentRoute();
  const view = VIEWS.get(route.path[0]) ?? OVERVIEW;
  const warnings = page.warnings.map((text) =>
    element("p", { class: "warning" }, `Warning: ${text}`),
  );
  const content = view.render(route).filter((part) => part !== null);

  byId("tabs").replaceChildren(...tabs(route, view));
  byId("view").replaceChildren(...warnings, ...content);
  eventChoice.selectedIndex = route.event;
  document.title = `${page.title}: ${view.title}`;
}

/**
 * @param {Route} route
 * @param {View} current
 */
function tabs(route, current) {
  const links = [];
  for (const [path, view] of VIEWS) {
    if (path !== view.tab) continue;
    if (path === "diff" && !page.diff) continue;
    const link = element("a", { href: address(route, path) }, view.title);
    if (path === current.tab) link.setAttribute("aria-current", "page");
    links.push(link);
  }
  return links;
}

function changeEvent() {
  const route = currentRoute();
  // Each event has frames of its own, so the zoomed one's index would mean another frame.
  route.query.delete("zoom");
  remember(route, "event", page.events[eventChoice.selectedIndex]);
  show();
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const current = dataset.theme ?? preferred;
  dataset.theme = current === "dark" ? "light" : "dark";
}

/** @param {KeyboardEvent} press */
function focusSearchOnSlash(press) {
  const search = document.querySelector("input");
  if (press.key !== "/" || !search || search === document.activeElement) return;
  press.preventDefault();
  search.focus();
}

function navigate() {
  show();
  // The link that had the focus is gone, so a keyboard user is given a place to go on from.
  const zoomed = document.querySelector("[data-focus]");
  const start = zoomed instanceof HTMLElement ? zoomed : byId("view");
  start.focus({ preventScroll: true });
  scrollTo(0, 0);
}

byId("title").textContent = page.title;
byId("theme").addEventListener("click", switchTheme);
eventChoice.append(...page.events.map((event) => element("option", {}, event)));
eventChoice.addEventListener("change", changeEvent);
addEventListener("keydown", focusSearchOnSlash);
addEventListener("hashchange", navigate);
show();
