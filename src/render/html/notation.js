// How numbers are written, as in the terminal's reports.

const BINARY_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];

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
 * A cost in the unit of its event.
 * @param {number} event
 * @param {Count | bigint | null | undefined} cost
 */
function formatCost(event, cost, estimated = false) {
  if (!page.events[event].isBytes || cost === null || cost === undefined) {
    return formatCount(cost, estimated);
  }
  let size = Number(big(cost));
  let unit = 0;
  while (Math.abs(size) >= 1023.95 && unit + 1 < BINARY_UNITS.length) {
    size /= 1024;
    unit += 1;
  }
  return markEstimate(`${unit === 0 ? size : oneDecimal(size)} ${BINARY_UNITS[unit]}`, estimated);
}

/**
 * Rounds as the terminal's reports do, where a tie goes to the even digit: 31.25 is 31.2.
 * @param {number} value
 */
function oneDecimal(value) {
  const isTieOnEven = Math.abs(value) % 1 === 0.25;
  return (isTieOnEven ? Math.trunc(value * 10) / 10 : value).toFixed(1);
}

/** @param {number} percent */
function formatPercent(percent, estimated = false) {
  const text = oneDecimal(percent);
  return markEstimate(`${text === "-0.0" ? "0.0" : text}%`, estimated);
}

/**
 * A change, with as many decimals as it takes not to read as zero.
 * @param {number} percent
 */
function formatSignedPercent(percent) {
  if (percent === 0) return "0.0%";
  const size = Math.abs(percent);
  const decimals = size < 1 ? Math.max(2, Math.ceil(-Math.log10(size))) : 1;
  return `${percent > 0 ? "+" : ""}${percent.toFixed(decimals)}%`;
}

/** @param {Route} route */
function eventName(route) {
  return page.events[route.event].name;
}

/**
 * Such as `D1mr: first-level read misses`.
 * @param {EventInfo} event
 */
function spellEvent({ name, meaning }) {
  return meaning ? `${name}: ${meaning}` : name;
}
