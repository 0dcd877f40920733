// The profile's data, as the `html` command embeds it, and exact arithmetic on its counts.
//
// A list of costs has one count for each of the page's `events`. A function's id is its index in
// `functions`.

"use strict";

/** @typedef {number | string} Count A string where a number would not be exact. */

/**
 * @typedef {object} Page
 * @property {string} title
 * @property {string[]} events
 * @property {number} sort The index of the event that is shown first.
 * @property {Count[]} totals
 * @property {Figure[]} headline
 * @property {Record<string, string>} meta
 * @property {string[]} warnings
 * @property {string[]} leftOut What was dropped to keep the page small.
 * @property {Fn[]} functions The costliest first.
 * @property {[name: string, costs: Count[]][]} crates
 * @property {HotLine[]} hotLines
 * @property {Flame[]} flames One for each event.
 * @property {{event: string, totals: Change[], rows: Change[]} | null} diff
 */

/**
 * @typedef {object} Fn
 * @property {string} name
 * @property {string | null} place
 * @property {string | null} object
 * @property {string} origin Whose code it is. This is also the CSS class that colours it.
 * @property {Count[]} own
 * @property {Count[] | null} inclusive
 * @property {Count | null} calls
 * @property {boolean} estimated Whether the inclusive cost is an estimate.
 * @property {CallSite[]} sites The calls that it makes.
 * @property {Listing[]} listings
 */

/**
 * @typedef {object} CallSite
 * @property {string} place
 * @property {number | null} callee
 * @property {Count} calls
 * @property {Count[]} costs
 * @property {boolean} recursive
 */

/** @typedef {{file: string, lines: SourceLine[]}} Listing */

/**
 * @typedef {object} SourceLine
 * @property {number | null} line
 * @property {string | null} text
 * @property {Count[] | null} own
 * @property {Count[] | null} callees
 * @property {boolean} estimated Whether the callees' cost is an estimate.
 */

/**
 * @typedef {object} HotLine
 * @property {string} place
 * @property {string} name The function that the line is in.
 * @property {string | null} text
 * @property {Count[]} costs
 * @property {boolean} estimated
 */

/**
 * @typedef {object} Flame
 * @property {number | null} exact The percentage of the cost that has an exact stack.
 * @property {Frame[]} frames A parent comes before its children.
 */

/** @typedef {[fn: number, parent: number | null, cost: Count, estimated: boolean]} Frame */
/** @typedef {[name: string, before: Count | null, after: Count | null]} Change */
/** @typedef {[label: string, value: string, remark: string]} Figure */

/** @type {Page} */
const page = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** The id of the costliest function of each name. */
const functionByName = indexByName(page.functions);

/** @param {Fn[]} functions */
function indexByName(functions) {
  /** @type {Map<string, number>} */
  const ids = new Map();
  for (const [id, { name }] of functions.entries()) {
    if (!ids.has(name)) ids.set(name, id);
  }
  return ids;
}

/**
 * A count as a `bigint`, whose sums are exact. A missing count is zero.
 * @param {Count | bigint | null | undefined} count
 */
function big(count) {
  return BigInt(count ?? 0);
}

/**
 * @param {string} text
 * @param {boolean} estimated
 */
function markEstimate(text, estimated) {
  return estimated ? `~${text}` : text;
}

/** @param {Count | bigint | null | undefined} count */
function formatCount(count, estimated = false) {
  if (count === null || count === undefined) return "";
  return markEstimate(big(count).toLocaleString("en-US"), estimated);
}

/**
 * @param {Count | bigint | null | undefined} part
 * @param {Count | bigint} whole
 */
function percentOf(part, whole) {
  if (big(whole) === 0n) return 0;
  return (Number(big(part)) * 100) / Number(big(whole));
}

/** @param {number} percent */
function formatPercent(percent, estimated = false) {
  return markEstimate(`${percent.toFixed(1)}%`, estimated);
}

/**
 * The order of two strings or two counts, as `sort` wants it.
 * @param {string | bigint} one
 * @param {string | bigint} other
 */
function compare(one, other) {
  if (one < other) return -1;
  return one > other ? 1 : 0;
}

/**
 * The costliest `items` first, without those that cost nothing.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => Count | bigint} cost
 */
function costliest(items, cost) {
  return items
    .filter((item) => big(cost(item)) !== 0n)
    .sort((one, other) => compare(big(cost(other)), big(cost(one))));
}

/**
 * @param {Route} route
 * @param {number} id
 */
function selfCost(route, id) {
  return page.functions[id].own[route.event];
}
