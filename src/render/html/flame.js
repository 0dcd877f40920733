// The flame graph: roots at the top, a click to zoom, and a search that dims what does not match.

const FRAME_HEIGHT = 22;
const GRAPH_WIDTH = 1230;
const CHARACTER_WIDTH = 8;
/** Narrower frames, as a fraction of the width, are not drawn until a zoom widens them. */
const NARROWEST = 0.001;

/**
 * Drops a name's leading modules until it is likely to fit: its end says most.
 * @param {string} name
 * @param {number} width
 */
function label(name, width) {
  const room = (width * Math.min(innerWidth, GRAPH_WIDTH)) / CHARACTER_WIDTH;
  const parts = name.replace(/<[^<>]*>/g, (generics) => (generics.includes("::") && name.length > room ? "<…>" : generics)).split("::");
  const needed = parts.at(-1)?.startsWith("{") ? 2 : 1;
  while (parts.length > needed && parts.join("::").length > room) parts.shift();
  return parts.join("::");
}

/** @param {Route} route */
function flameView(route) {
  const { frames, exact } = page.flames[route.event];
  /** @type {Map<number | null, number[]>} */
  const children = new Map();
  frames.forEach(([, parent], frame) => children.get(parent)?.push(frame) ?? children.set(parent, [frame]));
  const wanted = route.query.get("zoom");
  const zoom = wanted !== null && frames[Number(wanted)] ? Number(wanted) : null;
  const total = page.totals[route.event];

  const graph = element("div", { class: "flame" });
  const detail = element("p", { class: "detail" });
  const matched = faint("");
  /** @type {Map<number, HTMLElement>} */
  const drawn = new Map();

  /** @param {number | null} frame */
  const describe = (frame) => {
    if (frame === null) return detail.replaceChildren(faint("Select a frame to zoom in. Its name then leads to its page."));
    const [id, , cost, estimated] = frames[frame];
    const figure = `${formatCount(cost, estimated)} ${page.events[route.event]}, ${percentOf(cost, total).toFixed(1)}% of the run`;
    detail.replaceChildren(element("span", { class: "name" }, functionLink(route, id)), element("br", {}), faint(figure));
  };

  /**
   * @param {number | null} frame
   * @param {{left: number, width: number, depth: number}} box
   */
  const draw = (frame, { left, width, depth }, isAbove = false) => {
    const fn = frame === null ? { name: "all", origin: "system" } : page.functions[frames[frame][0]];
    const cost = frame === null ? formatCount(total) : formatCount(frames[frame][2], frames[frame][3]);
    const style = `left: ${left * 100}%; width: ${width * 100}%; top: ${depth * FRAME_HEIGHT}px`;
    const title = `${fn.name}\n${cost} ${page.events[route.event]}`;
    const button = element("button", { class: `${fn.origin}${isAbove ? " above" : ""}`, style, title, "aria-label": title }, width > 0.02 && label(fn.name, width));
    button.addEventListener("click", () => {
      const q = route.query.get("q");
      location.hash = address(route, "flame", { ...(frame === null ? {} : { zoom: String(frame) }), ...(q ? { q } : {}) });
    });
    button.addEventListener("focus", () => describe(frame));
    if (frame === zoom && zoom !== null) button.dataset.focus = "";
    if (frame !== null) drawn.set(frame, button);
    graph.append(button);
  };

  /** @type {(number | null)[]} */
  const above = [];
  for (let frame = zoom; frame !== null; frame = frames[frame][1]) above.unshift(frames[frame][1]);
  above.forEach((frame, depth) => draw(frame, { left: 0, width: 1, depth }, true));
  const roots = (children.get(null) ?? []).reduce((sum, root) => sum + Number(frames[root][2]), 0);
  const whole = zoom === null ? Math.max(roots, Number(total)) : Number(frames[zoom][2]);
  const pending = [{ frame: zoom, left: 0, width: 1, depth: above.length }];
  let deepest = 0;
  for (let next = pending.pop(); next; next = pending.pop()) {
    draw(next.frame, next);
    deepest = Math.max(deepest, next.depth);
    let left = next.left;
    const depth = next.depth + 1;
    const boxes = (children.get(next.frame) ?? []).map((frame) => {
      const width = Number(frames[frame][2]) / whole;
      left += width;
      return { frame, left: left - width, width, depth };
    });
    pending.push(...boxes.filter((box) => box.width >= NARROWEST).reverse());
  }
  graph.style.height = `${(deepest + 1) * FRAME_HEIGHT}px`;

  const search = () => {
    const text = (route.query.get("q") ?? "").toLowerCase();
    const matches = frames.map(([id]) => text !== "" && page.functions[id].name.toLowerCase().includes(text));
    /** A match under another one is already counted. @type {boolean[]} */
    const covered = [];
    let [sum, isEstimate] = [0n, false];
    frames.forEach(([, parent, cost, estimated], frame) => {
      const isUnderMatch = parent !== null && covered[parent];
      covered.push(isUnderMatch || matches[frame]);
      if (matches[frame] && !isUnderMatch) [sum, isEstimate] = [sum + big(cost), isEstimate || estimated];
      drawn.get(frame)?.classList.toggle("match", matches[frame]);
    });
    graph.classList.toggle("searching", text !== "");
    matched.textContent = text && `Matching frames hold ${isEstimate ? "~" : ""}${percentOf(sum, total).toFixed(1)}%`;
  };
  search();
  describe(zoom);

  const key = Object.entries({ user: "Your code", dependency: "Dependencies", std: "std", system: "System" });
  const legend = key.map(([origin, label]) => element("span", { class: "faint" }, element("span", { class: `dot ${origin}` }), label));
  const exactness =
    exact === null || exact === 100
      ? "Every stack is exact."
      : `${exact.toFixed(1)}% of the cost has an exact stack. The rest is shared among callers in proportion, and marked ~.`;
  const toolbar = element("div", { class: "toolbar" }, searchBox(route, "Search frames", search), ...legend, matched);
  return [card("", toolbar, detail, graph, element("p", { class: "faint" }, `${exactness} Frames under 0.07% stay with their parent.`))];
}
