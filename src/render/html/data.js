// The profile's data, as the `html` command embeds it, and exact arithmetic on its counts.
//
// A list of costs has one count for each of the page's `events`. A function's id is its index in
// `functions`.

"use strict";

/** @typedef {number | string} Count A string where a number would not be exact. */

/**
 * @typedef {object} Page
 * @property {string} title
 * @property {EventInfo[]} events
 * @property {number} sort The index of the event that is shown first.
 * @property {Count[]} totals
 * @property {Figure[]} headline
 * @property {Record<string, string>} meta
 * @property {string[]} warnings
 * @property {boolean} hasCalls
 * @property {boolean} hasCallCounts
 * @property {boolean} withoutSource
 * @property {string[]} leftOut What was dropped to keep the page small.
 * @property {number} functionCount With those that were dropped.
 * @property {Fn[]} functions The costliest first.
 * @property {InlinedCopy[]} inlined The costliest.
 * @property {[name: string, costs: Count[]][]} crates
 * @property {HotLine[]} hotLines
 * @property {Listing[]} files The user's. A line has the cost of all its inlined copies.
 * @property {Explained[]} explained
 * @property {Finding[]} advice The costliest first.
 * @property {Flame[]} flames One for each event.
 * @property {Changes | null} diff
 */

/**
 * @typedef {object} EventInfo
 * @property {string} name
 * @property {string | null} meaning
 * @property {boolean} isBytes
 * @property {string | null} hint How to find the lines that this profile cannot show.
 */

/**
 * @typedef {object} Fn
 * @property {string} key What links call it.
 * @property {string} name
 * @property {string} label
 * @property {string | null} place
 * @property {string | null} object
 * @property {string} origin Whose code it is. This is also the CSS class that colours it.
 * @property {Count[]} own
 * @property {Count[] | null} inclusive
 * @property {Count | null} calls
 * @property {boolean} estimated Whether the inclusive cost is an estimate.
 * @property {string} remark What is notable about its blocks on the heap.
 * @property {CallSite[]} sites The calls that it makes.
 * @property {CallSite[]} callers
 * @property {boolean} found Whether its source file could be read.
 * @property {Listing[]} listings
 */

/**
 * @typedef {object} CallSite
 * @property {string} place
 * @property {number | string | null} other The id of the function at the other end, or its label
 *   if it is not on the page. `null` is a row that sums what was left out.
 * @property {Count | null} calls
 * @property {Count[]} costs
 * @property {boolean} recursive
 * @property {boolean} estimated
 */

/** @typedef {[name: string, label: string, host: string]} InlinedCopy */
/** @typedef {{file: string, found: boolean, lines: SourceLine[], rest: Count[]}} Listing */

/**
 * @typedef {object} SourceLine
 * @property {number | null} line
 * @property {string | null} text
 * @property {Count[] | null} own
 * @property {Count[] | null} callees
 * @property {boolean} estimated Whether the callees' cost is an estimate.
 * @property {Sides} [change] Of the line with its callees, in all functions that have a copy of it.
 */

/**
 * @typedef {object} HotLine
 * @property {string} file
 * @property {number} line
 * @property {string} label The function that the line is in.
 * @property {string} remark
 * @property {string | null} text
 * @property {Count[]} costs
 * @property {boolean} estimated
 */

/**
 * @typedef {object} Explained
 * @property {string} file
 * @property {number} line
 * @property {Count[]} costs
 * @property {boolean} estimated
 * @property {Part[]} parts
 * @property {string[]} facts
 * @property {{label: string, rows: AssemblyRow[], more: number}[]} assembly
 */

/** @typedef {{label: string, how: string[], costs: Count[], estimated: boolean}} Part */

/**
 * @typedef {object} AssemblyRow
 * @property {string} code
 * @property {string} remark
 * @property {boolean} instruction False for a line of source, and for what is folded.
 * @property {Count[] | null} own
 * @property {Count[] | null} callees
 * @property {boolean} estimated Whether the callees' cost is an estimate.
 */

/**
 * @typedef {object} Flame
 * @property {number | null} exact The percentage of the cost that has an exact stack.
 * @property {boolean} complete No frame was left out for being small.
 * @property {Frame[]} frames A parent comes before its children.
 */

/**
 * @typedef {object} Changes
 * @property {string} baseline
 * @property {Sides} totals
 * @property {ChangedRows} own
 * @property {ChangedRows | null} inclusive
 * @property {(ChangedRows & {notes: string[]}) | null} lines The user's.
 */

/** @typedef {{before: (Count | null)[], after: (Count | null)[], estimated: boolean}} Sides */
/** @typedef {Sides & {label: string, text?: string, removed: boolean}} ChangedRow */
/** @typedef {{rows: ChangedRow[], counts: number[]}} ChangedRows */
/** @typedef {[fn: number, parent: number | null, cost: Count, estimated: boolean]} Frame */
/** @typedef {[label: string, value: string, remark: string, change?: Child]} Figure */

/**
 * The profile that is shown. In a suite it changes with the benchmark.
 * @type {Page}
 */
let page;
/** @type {Map<string, number>} */
let functionByKey;
/** @type {Map<string, number>} */
let functionByLabel;
let openedId = "";

/** @param {string} id */
function readData(id) {
  return JSON.parse(document.getElementById(id)?.textContent ?? "null");
}

/** @param {string} id The element that holds the profile. */
function openProfile(id) {
  openedId = id;
  page = readData(id);
  functionByKey = indexFunctions((fn) => fn.key);
  functionByLabel = indexFunctions((fn) => fn.label);
}

/**
 * The id of the costliest function with each text.
 * @param {(fn: Fn) => string} textOf
 */
function indexFunctions(textOf) {
  /** @type {Map<string, number>} */
  const ids = new Map();
  for (const [id, fn] of page.functions.entries()) {
    if (!ids.has(textOf(fn))) ids.set(textOf(fn), id);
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
 * @param {Count | bigint | null | undefined} part
 * @param {Count | bigint} whole
 */
function percentOf(part, whole) {
  if (big(whole) === 0n) return 0;
  return (Number(big(part)) * 100) / Number(big(whole));
}

/**
 * The order of two strings or two numbers, as `sort` wants it.
 * @param {string | bigint | number} one
 * @param {string | bigint | number} other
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
