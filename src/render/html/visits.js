// Remembers where the reader was in each entry of the history, so that going back returns there.

/**
 * @typedef {object} Visit
 * @property {number} id
 * @property {number | null} scroll `null` until the reader has left the view once.
 * @property {Record<string, number>} rows How many rows each table showed, by its first title.
 * @property {string | null} focus The address of the link that had the focus.
 */

/** @type {Map<number, Visit>} */
const visits = new Map(history.state?.visits);
let visit = enterVisit();

/** Finds the visit of the current entry of the history, or starts one. */
function enterVisit() {
  const id = history.state?.id ?? Math.random();
  /** @type {Visit} */
  const current = visits.get(id) ?? { id, scroll: null, rows: {}, focus: null };
  visits.set(id, current);
  history.replaceState({ id }, "");
  return current;
}

/** Notes where the reader is. The browser has not yet drawn the next view when this is called. */
function leaveVisit() {
  visit.scroll = scrollY;
  visit.focus = document.activeElement?.getAttribute("href") ?? visit.focus;
}

/** Scrolls to where the reader was, or to what a link asked for, and puts the focus there. */
function restoreVisit() {
  const view = byId("view");
  const wanted = view.querySelector("[data-focus]");
  const links = [...view.querySelectorAll("a")];
  const followed = links.find((link) => link.getAttribute("href") === visit.focus);
  const target = followed ?? (wanted instanceof HTMLElement ? wanted : view);
  // A tab stays where it is, and keeps the focus so that the next one is a key away.
  if (followed || wanted || !byId("tabs").contains(document.activeElement)) {
    target.focus({ preventScroll: true });
  }

  scrollTo(0, visit.scroll ?? 0);
  if (visit.scroll === null && wanted) {
    const { top } = wanted.getBoundingClientRect();
    if (top > innerHeight / 2) scrollTo(0, top - innerHeight / 3);
  }
}

history.scrollRestoration = "manual";
// A reload forgets all but the current entry's state, so that takes the other entries' visits too.
addEventListener("beforeunload", () => {
  leaveVisit();
  history.replaceState({ id: visit.id, visits: [...visits] }, "");
});
