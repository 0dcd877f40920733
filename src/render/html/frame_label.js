// Shortens a function's name to fit its frame in the flame graph.

const GRAPH_WIDTH = 1230;
const CHARACTER_WIDTH = 8;

/** One character of a C++ name, or a longer piece whose brackets open and close nothing. */
const CPP_TOKEN = /\(anonymous namespace\)::|operator(?:\(\)|[<>=-]+)|->|./g;

/**
 * Drops a name's parameters, generic arguments and leading modules until it is likely to fit.
 * @param {string} name
 * @param {number} width A fraction of the graph's width.
 */
function frameLabel(name, width) {
  const room = (width * Math.min(innerWidth, GRAPH_WIDTH)) / CHARACTER_WIDTH;
  if (name.length <= room) return name;

  const cpp = cppPath(name);
  const elided = cpp ?? name.replace(/<[^<>]*>/g, (list) => (list.includes("::") ? "<…>" : list));
  const parts = elided.split("::");
  // `run` says nothing without its class, nor `{closure:12}` without the function that it is in.
  const fewest = cpp !== null || parts.at(-1)?.startsWith("{") ? 2 : 1;
  while (parts.length > fewest && parts.join("::").length > room) {
    parts.shift();
  }
  return parts.join("::");
}

/**
 * A C++ name without its return type, template arguments and parameters. It is `null` for a name
 * that has no parameter list, such as Rust's.
 * @param {string} name
 */
function cppPath(name) {
  let path = "";
  let depth = 0;
  for (const [token] of name.matchAll(CPP_TOKEN)) {
    if (token === "<") depth += 1;
    if (token === ">") depth -= 1;
    if (depth > 0 || token === ">" || token.startsWith("(anonymous")) continue;
    if (token === "(") return path || null;
    const endsReturnType = token === " " && !path.includes("operator");
    path = endsReturnType ? "" : path + token;
  }
  return null;
}
