// The profile, as `report/page.rs` writes it, and exact arithmetic on its counts.

"use strict";

/**
 * @typedef {number | string} Count A string where a number would not be exact.
 * @typedef {{place: string, callee: number | null, calls: Count, costs: Count[], recursive: boolean}} CallSite
 * @typedef {{line: number | null, text: string | null, own: Count[] | null, callees: Count[] | null,
 *   estimated: boolean}} SourceLine
 * @typedef {{name: string, place: string | null, object: string | null, origin: string, own: Count[],
 *   inclusive: Count[] | null, calls: Count | null, estimated: boolean, sites: CallSite[],
 *   listings: {file: string, lines: SourceLine[]}[]}} Fn
 * @typedef {[fn: number, parent: number | null, cost: Count, estimated: boolean]} Frame
 * @typedef {[name: string, before: Count | null, after: Count | null]} Change
 * @typedef {{title: string, events: string[], sort: number, totals: Count[], headline: [string, string, string][],
 *   meta: Record<string, string>, warnings: string[], leftOut: string[], functions: Fn[],
 *   crates: [string, Count[]][],
 *   hotLines: {place: string, name: string, text: string | null, costs: Count[], estimated: boolean}[],
 *   flames: {exact: number | null, frames: Frame[]}[],
 *   diff: {event: string, totals: Change[], rows: Change[]} | null}} Page
 * @typedef {{path: string[], query: URLSearchParams, event: number}} Route
 */

/** @type {Page} */
const page = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** The costliest function of each name. */
const functionByName = new Map(page.functions.map((fn, id) => /** @type {const} */ ([fn.name, id])).reverse());

/** @param {Count | bigint | null | undefined} count */
function big(count) {
  return BigInt(count ?? 0);
}

/** @param {Count | bigint | null | undefined} count */
function formatCount(count, estimated = false) {
  return count === null || count === undefined ? "" : (estimated ? "~" : "") + big(count).toLocaleString("en-US");
}

/**
 * @param {Count | bigint | null | undefined} part
 * @param {Count | bigint} whole
 */
function percentOf(part, whole) {
  return big(whole) === 0n ? 0 : (Number(big(part)) * 100) / Number(big(whole));
}

/**
 * @param {string | bigint} one
 * @param {string | bigint} other
 */
function compare(one, other) {
  return Number(one > other) - Number(one < other);
}

/**
 * The costliest `items` first, without those that cost nothing.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => Count | bigint} cost
 */
function costliest(items, cost) {
  return items.filter((item) => big(cost(item)) !== 0n).sort((one, other) => compare(big(cost(other)), big(cost(one))));
}

/**
 * A link to a view, which keeps the chosen event.
 * @param {Route} route
 * @param {string} path
 * @param {Record<string, string>} [parameters]
 */
function address(route, path, parameters = {}) {
  const query = new URLSearchParams(parameters);
  if (route.event !== page.sort) query.set("event", page.events[route.event]);
  return `#/${path}${query.size ? `?${query}` : ""}`;
}

/**
 * Notes a choice in the address, so that going back restores it, without adding to the history.
 * @param {Route} route
 * @param {string} key
 * @param {string} value
 */
function remember(route, key, value) {
  if (value) route.query.set(key, value);
  else route.query.delete(key);
  history.replaceState(null, "", `#/${route.path.join("/")}${route.query.size ? `?${route.query}` : ""}`);
}
