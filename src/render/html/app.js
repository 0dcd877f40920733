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
  ["source", { title: "Source", tab: "source", render: sourceView }],
  ["flame", { title: "Flame graph", tab: "flame", render: flameView }],
  ["diff", { title: "Differences", tab: "diff", render: differences }],
]);

const THEME_KEY = "cargo-profiler-theme";

const eventChoice = /** @type {HTMLSelectElement} */ (byId("event"));

/** @param {string} id An element of `page.html`. */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

function show() {
  const route = parseAddress();
  const label = route.query.get("benchmark");
  const benchmark = suite && label !== null ? suite.benchmarks.indexOf(label) : -1;
  byId("events").hidden = suite !== null && benchmark < 0;
  if (suite && benchmark < 0) {
    byId("tabs").replaceChildren();
    byId("view").replaceChildren(...suiteView(route, suite).filter((part) => part !== null));
    document.title = byId("title").textContent = "Benchmarks";
    return;
  }

  const id = suite ? `benchmark-${benchmark}` : "data";
  if (id !== openedId || !byId("tabs").hasChildNodes()) {
    openProfile(id);
    fillHeader();
  }
  showProfile(currentRoute());
}

function fillHeader() {
  byId("title").textContent = page.title;
  byId("tabs").replaceChildren(...tabs());
  eventChoice.replaceChildren(
    ...page.events.map((event) => element("option", { value: event.name }, spellEvent(event))),
  );
}

/** @param {Route} route */
function showProfile(route) {
  const view = VIEWS.get(route.path[0]) ?? OVERVIEW;
  const warnings = page.warnings.map((text) => paragraph(`Warning: ${text}`, "warning"));
  const content = view.render(route).filter((part) => part !== null);

  for (const link of byId("tabs").querySelectorAll("a")) {
    const { path } = link.dataset;
    if (path === undefined) continue;
    link.href = address(route, path);
    link.ariaCurrent = path === view.tab ? "page" : null;
  }
  byId("home").setAttribute("href", suite ? "#/" : address(route, ""));
  byId("view").replaceChildren(...warnings, ...content);
  eventChoice.selectedIndex = route.event;
  document.title = `${page.title}: ${view.title}`;
}

function tabs() {
  const links = suite ? [element("a", { href: "#/" }, "All benchmarks")] : [];
  for (const [path, view] of VIEWS) {
    if (path !== view.tab) continue;
    if (path === "diff" && !page.diff) continue;
    if (path === "source" && page.files.length === 0) continue;
    links.push(element("a", { "data-path": path }, view.title));
  }
  return links;
}

function changeEvent() {
  remember(currentRoute(), "event", page.events[eventChoice.selectedIndex].name);
  show();
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const current = dataset.theme ?? preferred;
  dataset.theme = current === "dark" ? "light" : "dark";
  storage()?.setItem(THEME_KEY, dataset.theme);
}

/** A browser may refuse a page its storage, as in a sandboxed frame. */
function storage() {
  try {
    return localStorage;
  } catch {
    return null;
  }
}

/** @param {KeyboardEvent} press */
function focusSearchOnSlash(press) {
  const search = document.querySelector("input");
  if (press.key !== "/" || !search || search === document.activeElement) return;
  press.preventDefault();
  search.focus();
}

function navigate() {
  leaveVisit();
  visit = enterVisit();
  show();
  restoreVisit();
}

const savedTheme = storage()?.getItem(THEME_KEY);
if (savedTheme) document.documentElement.dataset.theme = savedTheme;
byId("theme").addEventListener("click", switchTheme);
eventChoice.addEventListener("change", changeEvent);
addEventListener("keydown", focusSearchOnSlash);
addEventListener("hashchange", navigate);
show();
if (location.hash || visit.scroll) restoreVisit();
