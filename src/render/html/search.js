// The search box, and what its text matches.

const MOST_INLINED_MATCHES = 20;

/**
 * @param {Route} route
 * @param {string} label
 * @param {() => void} onChange Called once the route has the new text.
 */
function searchBox(route, label, onChange) {
  const placeholder = `${label}  ( / )`;
  const input = element("input", { type: "search", placeholder, "aria-label": label });
  input.value = route.query.get("q") ?? "";
  input.addEventListener("input", () => {
    remember(route, "q", input.value);
    onChange();
  });
  return input;
}

/**
 * What was typed into the search box.
 * @param {Route} route
 */
function searchText(route) {
  return (route.query.get("q") ?? "").trim();
}

/**
 * Text in double quotes must be a whole name. Any other text may be a part of one, in any case and
 * with or without generics, and `a|b` finds either.
 * @param {Route} route
 * @param {...string} names
 */
function matchesSearch(route, ...names) {
  const quoted = searchText(route).match(/^"(.+)"$/);
  if (quoted) return names.includes(quoted[1]);
  const words = searchText(route)
    .toLowerCase()
    .split("|")
    .map((word) => word.trim())
    .filter(Boolean);
  const texts = names.map((name) => name.toLowerCase());
  /** @param {string} word */
  const isInText = (word) =>
    texts.some(
      (text) => text.includes(word) || (word.includes("::") && bare(text).includes(bare(word))),
    );
  return words.length === 0 || words.some(isInText);
}

/**
 * `vec::push` for `<vec<u8>>::push`.
 * @param {string} name
 * @returns {string}
 */
function bare(name) {
  const shorter = name.replace(/(?<=\w)(::)?<[^<>]*>/g, "");
  return shorter === name ? name.replace(/[<>]/g, "") : bare(shorter);
}

/**
 * Says where the inlined functions are that match. They have no row and no frame of their own.
 * @param {Route} route
 */
function inlinedMatches(route) {
  if (searchText(route) === "") return [];
  const matches = page.inlined.filter(([name, label]) => matchesSearch(route, name, label));
  const copies = [
    ...new Map(matches.map(([, label, host]) => [`${label} ${host}`, [label, host]])).values(),
  ];
  const lines = copies
    .slice(0, MOST_INLINED_MATCHES)
    .map(([label, host]) =>
      element("p", { class: "name" }, label, faint("was inlined into "), labelLink(route, host)),
    );
  const more = copies.length - lines.length;
  return more > 0
    ? [...lines, paragraph(`${formatCount(more)} more inlined copies match.`, "faint")]
    : lines;
}
