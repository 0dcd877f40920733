// Shows the view that the address names. All state is in the address, so links and history work.

/** @type {Map<string, {title: string, tab: string, render: (route: Route) => Child[]}>} */
const views = new Map([
  ["", { title: "Overview", tab: "", render: overview }],
  ["functions", { title: "Functions", tab: "functions", render: functionTable }],
  ["function", { title: "Function", tab: "functions", render: functionPage }],
  ["flame", { title: "Flame graph", tab: "flame", render: flameView }],
  ["diff", { title: "Differences", tab: "diff", render: differences }],
]);

/** @param {string} id */
function part(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @returns {Route} */
function currentRoute() {
  const [path, search] = location.hash.replace(/^#\/?/, "").split("?");
  const query = new URLSearchParams(search);
  const event = page.events.indexOf(query.get("event") ?? "");
  return { path: path.split("/"), query, event: event < 0 ? page.sort : event };
}

const eventChoice = /** @type {HTMLSelectElement} */ (part("event"));

function show() {
  const route = currentRoute();
  const view = views.get(route.path[0]) ?? { title: "Overview", tab: "", render: overview };
  const tabs = [...views].filter(([path, { tab }]) => path === tab && (path !== "diff" || page.diff));
  part("tabs").replaceChildren(
    ...tabs.map(([path, { title }]) => element("a", { href: address(route, path), ...(path === view.tab ? { "aria-current": "page" } : {}) }, title)),
  );
  const warnings = page.warnings.map((text) => element("p", { class: "warning" }, `Warning: ${text}`));
  part("view").replaceChildren(...[...warnings, ...view.render(route)].filter((child) => child !== null && child !== false));
  eventChoice.selectedIndex = route.event;
  document.title = `${page.title}: ${view.title}`;
}

part("title").textContent = page.title;
eventChoice.append(...page.events.map((event) => element("option", {}, event)));
eventChoice.addEventListener("change", () => {
  const route = currentRoute();
  // Each event has frames of its own.
  route.query.delete("zoom");
  remember(route, "event", page.events[eventChoice.selectedIndex]);
  show();
});
part("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
});
addEventListener("keydown", (press) => {
  const search = document.querySelector("input");
  if (press.key !== "/" || !search || search === document.activeElement) return;
  press.preventDefault();
  search.focus();
});
addEventListener("hashchange", () => {
  show();
  const zoomed = /** @type {HTMLElement | null} */ (document.querySelector("[data-focus]"));
  (zoomed ?? part("view")).focus({ preventScroll: true });
  scrollTo(0, 0);
});
show();
