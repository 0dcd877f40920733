// The flame graph: roots at the top, a click to zoom, and a search that dims what does not match.

const FRAME_HEIGHT = 22;
const NARROWEST_LABELLED_FRAME = 0.02;

const ORIGIN_TITLES = {
  user: "Your code",
  dependency: "Dependencies",
  std: "std",
  system: "System",
};

/** @param {Route} route */
function flameView(route) {
  return [new FlameGraph(route).card];
}

class FlameGraph {
  /** @param {Route} route */
  constructor(route) {
    const { frames, exact, complete } = page.flames[route.event];
    this.route = route;
    this.frames = frames;
    this.isComplete = complete;
    this.event = eventName(route);
    this.total = page.totals[route.event];
    this.zoom = findStack(frames, route.query.get("zoom") ?? "");

    this.graph = element("div", { class: "flame" });
    this.detail = element("div", { class: "detail" });
    this.searchResult = faint("");
    this.inlined = element("div", {});
    /** @type {Map<number | null, HTMLElement>} */
    this.buttons = new Map();

    this.draw();
    this.highlightMatches();
    this.describe(this.zoom);

    const search = searchBox(route, "Search frames", () => this.highlightMatches());
    const toolbar = element("div", { class: "toolbar" }, search, ...legend(), this.searchResult);
    this.card = card(
      null,
      toolbar,
      this.detail,
      this.graph,
      this.inlined,
      exactnessNote(exact, complete),
    );
  }

  /** The zoomed frame fills the width. Its ancestors are above it, to zoom back out with. */
  draw() {
    const ancestors = ancestorsOf(this.frames, this.zoom);
    for (const [depth, frame] of ancestors.entries()) {
      this.addButton({ frame, left: 0, width: 1, depth }).classList.add("above");
    }

    const top = { frame: this.zoom, left: 0, width: 1, depth: ancestors.length };
    let deepest = 0;
    for (const box of layOut(this.frames, top, this.total)) {
      this.addButton(box);
      deepest = Math.max(deepest, box.depth);
    }
    this.graph.style.height = `${(deepest + 1) * FRAME_HEIGHT}px`;

    if (this.route.query.has("zoom")) this.buttons.get(this.zoom)?.setAttribute("data-focus", "");
  }

  /** @param {Box} box */
  addButton({ frame, left, width, depth }) {
    const { name, origin, cost } = this.summary(frame);
    const style = `left: ${left * 100}%; width: ${width * 100}%; top: ${depth * FRAME_HEIGHT}px`;
    const title = `${name}\n${cost} ${this.event}`;
    const label = width > NARROWEST_LABELLED_FRAME ? frameLabel(name, width) : null;

    const button = element("button", { class: origin, style, title, "aria-label": title }, label);
    button.addEventListener("click", () => this.zoomTo(frame));
    // Shift+Tab leaves the graph through "all", and must find the zoomed frame's link there.
    button.addEventListener("focus", () => this.describe(frame ?? this.zoom));
    this.buttons.set(frame, button);
    this.graph.append(button);
    return button;
  }

  /** @param {number | null} frame */
  summary(frame) {
    const { event } = this.route;
    if (frame === null)
      return { name: "all", origin: "system", cost: formatCost(event, this.total) };
    const [id, , cost, estimated] = this.frames[frame];
    const { label, origin } = page.functions[id];
    return { name: label, origin, cost: formatCost(event, cost, estimated) };
  }

  /** @param {number | null} frame */
  zoomTo(frame) {
    /** @type {Record<string, string>} */
    const parameters = { zoom: frame === null ? "all" : stackName(this.frames, frame) };
    if (searchText(this.route)) parameters.q = searchText(this.route);
    location.hash = address(this.route, "flame", parameters);
  }

  /**
   * Fills the line above the graph.
   * @param {number | null} frame
   */
  describe(frame) {
    if (frame === null) {
      const help = "Select a frame to zoom in. Its name then leads to its page.";
      this.detail.replaceChildren(faint(help));
      return;
    }
    const [id, , cost, estimated] = this.frames[frame];
    const percent = formatPercent(percentOf(cost, this.total));
    this.detail.replaceChildren(
      element("div", { class: "name" }, functionLink(this.route, id)),
      faint(
        `${formatCost(this.route.event, cost, estimated)} ${this.event}, ${percent} of the run`,
      ),
    );
  }

  highlightMatches() {
    const isSearching = searchText(this.route) !== "";
    const matches = this.frames.map(
      ([id]) =>
        isSearching && matchesSearch(this.route, page.functions[id].name, page.functions[id].label),
    );
    for (const [frame, button] of this.buttons) {
      if (frame !== null) button.classList.toggle("match", matches[frame]);
    }
    this.graph.classList.toggle("searching", isSearching);

    this.inlined.replaceChildren(...inlinedMatches(this.route));
    this.searchResult.textContent = isSearching ? this.describeMatches(matches) : "";
  }

  /** @param {boolean[]} matches */
  describeMatches(matches) {
    const functions = page.functions.filter((fn) => matchesSearch(this.route, fn.name, fn.label));
    if (functions.length === 0) {
      if (this.inlined.hasChildNodes()) return "Only inlined functions match; see under the graph";
      if (page.functions.length === page.functionCount && page.inlined.length === 0)
        return "No function matches";
      return "No function on this page matches; cheap ones are left out";
    }

    let { cost, estimated } = costOfMatches(this.frames, matches);
    const hasFrames = matches.includes(true);
    const isWhole = this.isComplete && hasFrames;
    // A function that is called from everywhere can be costly, and have no frame large enough.
    for (const fn of isWhole ? [] : functions) {
      const inclusive = big((fn.inclusive ?? fn.own)[this.route.event]);
      if (inclusive > cost) [cost, estimated] = [inclusive, fn.estimated];
    }
    if (cost === 0n) return `The matching functions have no ${this.event} to draw`;

    let amount = formatPercent(percentOf(cost, this.total), estimated);
    if (/^~?0\.0%/.test(amount)) {
      amount = `${formatCost(this.route.event, cost, estimated)} ${this.event}`;
    }
    const held = `Matching frames hold ${isWhole ? "" : "at least "}${amount}`;
    if (this.graph.querySelector(".match")) {
      return isWhole ? held : `${held}; small ones are left out`;
    }
    if (!hasFrames) return `${held}, but are too small to draw, or are folded into their callers`;
    return `${held}, but are too small to draw${this.zoom === null ? "" : " or outside the zoom"}`;
  }
}

function legend() {
  return Object.entries(ORIGIN_TITLES).map(([origin, title]) =>
    element("span", { class: "faint" }, element("span", { class: `dot ${origin}` }), title),
  );
}

/**
 * @param {number | null} exact
 * @param {boolean} isComplete
 */
function exactnessNote(exact, isComplete) {
  let text = "Every stack is exact.";
  if (!page.hasCalls) {
    text = "This profile has no calls, and so no stacks. Each frame is a function's self cost.";
  } else if (exact !== null && exact !== 100) {
    text =
      `${formatPercent(exact)} of the cost has an exact stack. ` +
      "The rest is shared among callers in proportion, and marked ~.";
  }
  if (!isComplete) text += " Frames under 0.07% stay with their parent.";
  return element("p", { class: "faint" }, text);
}
