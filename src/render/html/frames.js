// The frames of a flame graph as a tree: which is where, and what the address calls one.
//
// A frame is known by its index in the event's `frames`. `null` is the frame called "all", which
// is the parent of the roots.

/** Narrower frames, as a fraction of the width, are not drawn until a zoom widens them. */
const NARROWEST_FRAME = 0.001;

/**
 * Where a frame is drawn. `left` and `width` are fractions of the graph's width.
 * @typedef {{frame: number | null, left: number, width: number, depth: number}} Box
 */

/**
 * Names a frame by the functions of its stack, which mean the same in any event and any page.
 * @param {Frame[]} frames
 * @param {number} frame
 */
function stackName(frames, frame) {
  const stack = [...ancestorsOf(frames, frame), frame].filter((each) => each !== null);
  return stack.map((each) => shortHash(page.functions[frames[each][0]].key)).join(".");
}

/**
 * The frame with the stack that `name` spells, or else the nearest above it that there is.
 * @param {Frame[]} frames
 * @param {string} name
 */
function findStack(frames, name) {
  const children = childrenByParent(frames);
  /** @type {number | null} */
  let found = null;
  for (const hash of name.split(".")) {
    /** @type {number[]} */
    const candidates = children.get(found) ?? [];
    const next = candidates.find((each) => shortHash(page.functions[frames[each][0]].key) === hash);
    if (next === undefined) break;
    found = next;
  }
  return found;
}

/**
 * FNV-1a, which keeps the address of a deep stack of long names short.
 * @param {string} text
 */
function shortHash(text) {
  let hash = 0x811c9dc5;
  for (const character of text) {
    hash = Math.imul(hash ^ (character.codePointAt(0) ?? 0), 0x01000193);
  }
  return (hash >>> 0).toString(36);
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
