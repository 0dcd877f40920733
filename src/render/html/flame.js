// The flame graph: roots at the top, a click to zoom, and a search that dims what does not match.
//
// A frame is known by its index in the event's `frames`. `null` is the frame called "all", which
// is the parent of the roots.

const FRAME_HEIGHT = 22;
const GRAPH_WIDTH = 1230;
const CHARACTER_WIDTH = 8;
/** Narrower frames, as a fraction of the width, are not drawn until a zoom widens them. */
const NARROWEST_FRAME = 0.001;
const NARROWEST_LABELLED_FRAME = 0.02;

const ORIGIN_TITLES = {
  user: "Your code",
  dependency: "Dependencies",
  std: "std",
  system: "System",
};

/**
 * Where a frame is drawn. `left` and `width` are fractions of the graph's width.
 * @typedef {{frame: number | null, left: number, width: number, depth: number}} Box
 */

/** @param {Route} route */
function flameView(route) {
  return [new FlameGraph(route).card];
}

class FlameGraph {
  /** @param {Route} route */
  constructor(route) {
    const { frames, exact } = page.flames[route.event];
    this.route = route;
    this.frames = frames;
    this.event = page.events[route.event];
    this.total = page.totals[route.event];
    this.zoom = zoomedFrame(route, frames);

    this.graph = element("div", { class: "flame" });
    this.detail = element("p", { class: "detail" });
    this.searchResult = faint("");
    /** @type {Map<number | null, HTMLElement>} */
    this.buttons = new Map();

    this.draw();
    this.highlightMatches();
    this.describe(this.zoom);

    const search = searchBox(route, "Search frames", () => this.highlightMatches());
    const toolbar = element("div", { class: "toolbar" }, search, ...legend(), this.searchResult);
    this.card = card(null, toolbar, this.detail, this.graph, exactnessNote(exact));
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

    if (this.zoom !== null) this.buttons.get(this.zoom)?.setAttribute("data-focus", "");
  }

  /** @param {Box} box */
  addButton({ frame, left, width, depth }) {
    const { name, origin, cost } = this.summary(frame);
    const style = `left: ${left * 100}%; width: ${width * 100}%; top: ${depth * FRAME_HEIGHT}px`;
    const title = `${name}\n${cost} ${this.event}`;
    const label = width > NARROWEST_LABELLED_FRAME ? frameLabel(name, width) : null;

    const button = element("button", { class: origin, style, title, "aria-label": title }, label);
    button.addEventListener("click", () => this.zoomTo(frame));
    button.addEventListener("focus", () => this.describe(frame));
    this.buttons.set(frame, button);
    this.graph.append(button);
    return button;
  }

  /** @param {number | null} frame */
  summary(frame) {
    if (frame === null) return { name: "all", origin: "system", cost: formatCount(this.total) };
    const [id, , cost, estimated] = this.frames[frame];
    const { name, origin } = page.functions[id];
    return { name, origin, cost: formatCount(cost, estimated) };
  }

  /** @param {number | null} frame */
  zoomTo(frame) {
    /** @type {Record<string, string>} */
    const parameters = {};
    if (frame !== null) parameters.zoom = String(frame);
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
      element("span", { class: "name" }, functionLink(this.route, id)),
      element("br", {}),
      faint(`${formatCount(cost, estimated)} ${this.event}, ${percent} of the run`),
    );
  }

  highlightMatches() {
    const isSearching = searchText(this.route) !== "";
    const matches = this.frames.map(
      ([id]) => isSearching && matchesSearch(this.route, page.functions[id].name),
    );
    for (const [frame, button] of this.buttons) {
      if (frame !== null) button.classList.toggle("match", matches[frame]);
    }
    this.graph.classList.toggle("searching", isSearching);

    const { cost, estimated } = costOfMatches(this.frames, matches);
    const percent = formatPercent(percentOf(cost, this.total), estimated);
    this.searchResult.textContent = isSearching ? `Matching frames hold ${percent}` : "";
  }
}

/**
 * @param {Route} route
 * @param {Frame[]} frames
 */
function zoomedFrame(route, frames) {
  const wanted = route.query.get("zoom");
  if (wanted === null || !frames[Number(wanted)]) return null;
  return Number(wanted);
}

/**
 * The frames above `frame`, from the top down.
 * @param {Frame[]} frames
 * @param {number | null} frame
 */
function ancestorsOf(frames, frame) {
  const ancestors = [];
  while (frame !== null) {
    const [, parent] = frames[frame];
    ancestors.unshift(parent);
    frame = parent;
  }
  return ancestors;
}

/** @param {Frame[]} frames */
function childrenByParent(frames) {
  /** @type {Map<number | null, number[]>} */
  const children = new Map();
  for (const [frame, [, parent]] of frames.entries()) {
    const siblings = children.get(parent) ?? [];
    siblings.push(frame);
    children.set(parent, siblings);
  }
  return children;
}

/**
 * Places `top` and the frames under it. They come depth first, which is the order of the Tab key.
 * @param {Frame[]} frames
 * @param {Box} top
 * @param {Count} total
 */
function layOut(frames, top, total) {
  const children = childrenByParent(frames);
  const costs = frames.map(([, , cost]) => Number(cost));
  // The roots can sum to more than the total, where other costs are negative.
  const roots = (children.get(null) ?? []).reduce((sum, root) => sum + costs[root], 0);
  const whole = top.frame === null ? Math.max(roots, Number(total)) : costs[top.frame];

  const boxes = [];
  const pending = [top];
  for (let box = pending.pop(); box; box = pending.pop()) {
    boxes.push(box);
    const below = [];
    let left = box.left;
    for (const frame of children.get(box.frame) ?? []) {
      const width = costs[frame] / whole;
      if (width >= NARROWEST_FRAME) below.push({ frame, left, width, depth: box.depth + 1 });
      left += width;
    }
    pending.push(...below.reverse());
  }
  return boxes;
}

/**
 * The cost of the matching frames. One that is under another is already part of that one's cost.
 * @param {Frame[]} frames
 * @param {boolean[]} matches
 */
function costOfMatches(frames, matches) {
  const sum = { cost: 0n, estimated: false };
  /** @type {boolean[]} */
  const isCounted = [];
  for (const [frame, [, parent, cost, estimated]] of frames.entries()) {
    const isUnderMatch = parent !== null && isCounted[parent];
    isCounted.push(isUnderMatch || matches[frame]);
    if (matches[frame] && !isUnderMatch) {
      sum.cost += big(cost);
      sum.estimated ||= estimated;
    }
  }
  return sum;
}

/**
 * Drops a name's generic arguments and leading modules until it is likely to fit.
 * @param {string} name
 * @param {number} width
 */
function frameLabel(name, width) {
  const room = (width * Math.min(innerWidth, GRAPH_WIDTH)) / CHARACTER_WIDTH;
  if (name.length <= room) return name;

  const elided = name.replace(/<[^<>]*>/g, (list) => (list.includes("::") ? "<…>" : list));
  const parts = elided.split("::");
  // `{{closure}}` says nothing without the function that it is in.
  const fewest = parts.at(-1)?.startsWith("{") ? 2 : 1;
  while (parts.length > fewest && parts.join("::").length > room) {
    parts.shift();
  }
  return parts.join("::");
}

function legend() {
  return Object.entries(ORIGIN_TITLES).map(([origin, title]) =>
    element("span", { class: "faint" }, element("span", { class: `dot ${origin}` }), title),
  );
}

/** @param {number | null} exact */
function exactnessNote(exact) {
  let text = "Every stack is exact.";
  if (exact !== null && exact !== 100) {
    text =
      `${formatPercent(exact)} of the cost has an exact stack. ` +
      "The rest is shared among callers in proportion, and marked ~.";
  }
  return element("p", { class: "faint" }, `${text} Frames under 0.07% stay with their parent.`);
}
