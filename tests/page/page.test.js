// What a reader can do on the page.

import assert from "node:assert/strict";
import { assertOnScreen, cells, firstRow, goTo, pageTest, text, visit } from "./browser.js";

const shop = "profiles/valgrind/shop.callgrind";
pageTest("search, sort, follow a link and go back", [shop], async (page) => {
  await page.getByText("165,056,191").waitFor();
  await visit(page, "Functions");
  assert.match(await firstRow(page), /app::words::stats\s+36,556,995/);
  await page.keyboard.press("/");
  await page.keyboard.type("app::parser");
  await page.getByRole("button", { name: "Calls" }).click();
  assert.match(await firstRow(page), /drop_in_place<Ast>/);
  await page.getByRole("link", { name: "app::parser::run", exact: true }).click();
  await page.getByRole("heading", { name: "app::parser::run" }).waitFor();
  await page.reload();
  await page.getByRole("link", { name: "app::main" }).waitFor();
  await page.goBack();
  assert.equal(await page.getByRole("searchbox").inputValue(), "app::parser");
  assert.match(await firstRow(page), /drop_in_place<Ast>/);
});

const siblings = "profiles/small/siblings.callgrind";
pageTest("zoom by keyboard, search frames and zoom back", [siblings], async (page) => {
  await visit(page, "Flame graph");
  const width = async (name) => (await page.getByRole("button", { name }).boundingBox()).width;
  const whole = await width(/^all/);
  assert.ok(Math.abs((await width(/^spin\s990 /)) / whole - 990 / 1007) < 0.002);
  await page.getByRole("button", { name: /^light/ }).press("Enter");
  await page.getByRole("button", { name: /^heavy/ }).waitFor({ state: "detached" });
  assert.equal(await width(/^light/), whole);
  await page.getByRole("searchbox").fill("spin");
  await page.getByText("Matching frames hold 99.3%").waitFor();
  await page.goBack();
  await page.getByRole("button", { name: /^heavy/ }).click();
  await page.getByRole("link", { name: "heavy" }).click();
  await page.getByRole("heading", { name: "heavy" }).waitFor();
});

const before = "profiles/valgrind/shop-before.cachegrind";
const compared = ["profiles/valgrind/shop-after.cachegrind", "--baseline", before];
pageTest("choose an event and see the differences", compared, async (page) => {
  await visit(page, "Functions");
  await page.getByRole("combobox").selectOption("DLmw");
  assert.doesNotMatch(await firstRow(page), /app::words::stats/);
  await visit(page, "Differences");
  await page.getByText("-34.3%").first().waitFor();
  await page.getByRole("heading", { name: "Largest changes in self DLmw" }).waitFor();
  await page.getByRole("heading", { name: "Totals against shop-before.cachegrind" }).waitFor();
  assert.doesNotMatch(await text(page), /-0\.0%/);
});

const savedRun = ["before", "--store", "store-v1"];
pageTest("a saved run has its lines, and fits a narrow window", savedRun, async (page) => {
  await page.setViewportSize({ width: 380, height: 700 });
  await page.getByRole("link", { name: "app::words::vowels", exact: true }).first().click();
  await page.locator(".listing").getByText("// iterator chain").waitFor();
  assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= 380);
});

const markup = `</script><img src=x onerror="alert(1)"><!-- /* data */`;
pageTest(
  "names stay text and counts stay exact",
  ["-"],
  async (page) => {
    await visit(page, "Functions");
    const [name, count] = (await firstRow(page)).split(/\s*\t/);
    assert.equal(name, markup);
    assert.equal(count, "9,007,199,254,740,993");
    await visit(page, "Flame graph");
    assert.equal(await page.locator(".flame button").count(), 2);
  },
  `events: Ir\nfn=${markup}\n1 9007199254740993\n`,
);

const cachegrind = ["2", "--store", "store-v1"];
pageTest("a profile without calls claims nothing about them", cachegrind, async (page) => {
  await page.getByText("is in std code inlined into yours").waitFor();
  assert.doesNotMatch(await text(page), /Hottest lines/);
  await page.getByRole("link", { name: "growth::quadratic" }).click();
  await page.getByRole("heading", { name: "growth::quadratic" }).waitFor();
  assert.doesNotMatch(await text(page), /Callees|source not found/);
  await visit(page, "Flame graph");
  assert.doesNotMatch(await text(page), /Every stack is exact/);
  assert.match(await page.getByRole("combobox").textContent(), /D1mr: first-level read misses/);
});

const demo = ["explained", "--store", "store-v3"];
pageTest("a hot line opens at that line, with its explanation", demo, async (page) => {
  await page.getByRole("link", { name: "app/src/words.rs:30" }).click();
  const heading = page.getByText("Ir of this line: 120,443");
  await heading.waitFor();
  await assertOnScreen(page, heading);
  assert.match(await text(page), /Iterator::sum inlined\s+120,107/);
  assert.match(await text(page), /movzx/);
  assert.notEqual(await page.evaluate(() => document.activeElement.tagName), "BODY");
});

pageTest("in a narrow window every frame zooms and figures show", demo, async (page) => {
  await page.setViewportSize({ width: 400, height: 500 });
  await visit(page, "Flame graph");
  for (const name of [/^std::sys::backtrace::__rust_begin/, /^core::slice::sort::stable::quick/]) {
    const frame = page.getByRole("button", { name }).first();
    await frame.click();
    await page.locator(".flame [data-focus]").and(frame).waitFor();
    await assertOnScreen(page, frame);
  }
  await visit(page, "Functions");
  const calls = await page.getByText("6,817", { exact: true }).first().boundingBox();
  assert.ok(calls.x + calls.width <= 400);
});

pageTest("going back restores the rows and the scroll position", [shop], async (page) => {
  await visit(page, "Functions");
  await page.getByRole("button", { name: /Show .*more/ }).click();
  const rows = await page.locator("tbody tr").count();
  const link = page.locator("tbody tr a").nth(rows - 20);
  await link.scrollIntoViewIfNeeded();
  const [scroll, name] = [await page.evaluate(() => scrollY), await link.innerText()];
  assert.doesNotMatch(await link.getAttribute("href"), /function\/\d+$/);
  await link.click();
  await page.getByRole("heading", { name }).waitFor();
  await page.evaluate(() => history.back());
  await page.getByRole("searchbox").waitFor();
  assert.equal(await page.locator("tbody tr").count(), rows);
  assert.ok(Math.abs((await page.evaluate(() => scrollY)) - scroll) < 2);
  assert.equal(await page.evaluate(() => document.activeElement.textContent), name);
});

const heap = ["1", "--store", "store-v3"];
pageTest("the zoom outlasts another event, and the theme a reload", heap, async (page) => {
  await page.getByText("31.2 KiB").first().waitFor();
  await visit(page, "Flame graph");
  await page.getByRole("button", { name: /^heap::hold/ }).click();
  await page.locator(".flame [data-focus]").waitFor();
  await page.getByRole("combobox").selectOption("Blocks");
  await page.getByText("2 Blocks, 0.2% of the run").waitFor();
  await page.locator("#theme").click();
  await page.reload();
  assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");
});

const scattered = Array.from(
  { length: 2000 },
  (_, id) => `fn=f${id}\n1 98\ncfn=malloc\ncalls=1 1\n1 2\n`,
);
pageTest(
  "a search says what was left out",
  ["-", "-n", "10"],
  async (page) => {
    await visit(page, "Flame graph");
    await page.getByRole("searchbox").fill("malloc");
    await page.getByText("at least 2.0%").waitFor();
    await visit(page, "Functions");
    await page.getByRole("searchbox").fill("f1234");
    assert.match(await text(page), /left out/);
  },
  `events: Ir\n${scattered.join("")}fn=malloc\n1 4000\n`,
);

const suites = ["after", "--baseline", "before", "--store", "store-v2"];
const edited = [...suites, "--benchmark", "counts"];
pageTest("a changed line leads to its source, which has the changes", edited, async (page) => {
  await visit(page, "Differences");
  assert.deepEqual((await cells(page, "to_uppercase()")).slice(1), [
    "",
    "737,668",
    "+737,668",
    "new",
  ]);
  const [removed, ...figures] = await cells(page, "black_box(&word);");
  assert.match(removed, /src\/lib.rs:9\s+\(removed\)/);
  assert.deepEqual(figures, ["2,000", "", "-2,000", "gone"]);
  assert.equal(await page.getByRole("link", { name: "src/lib.rs:9" }).count(), 1);

  await page.getByRole("link", { name: "src/lib.rs:11" }).click();
  await page.getByRole("heading", { name: "src/lib.rs", exact: true }).waitFor();
  assert.equal((await cells(page, "seen.insert"))[2], "-7,693");
  assert.equal((await cells(page, "count(1000)"))[2], "+725,840");
  assert.equal((await cells(page, "for number in"))[2], "");
});

pageTest("a function's page keeps its change", edited, async (page) => {
  await goTo(page, "#/function/app::count");
  assert.match(await text(page), /\+83,029 \(\+45\.7%\) since run 1/);
  assert.match(await text(page), /\+725,840 \(\+68\.4%\) since run 1/);
  assert.equal((await cells(page, "to_uppercase()"))[2], "+737,668");
});

pageTest("changed lines give away no source", [...edited, "--no-source"], async (page) => {
  await visit(page, "Differences");
  assert.equal((await cells(page, "src/lib.rs:10"))[3], "+737,668");
  assert.doesNotMatch(await page.content(), /black_box\(&/);
  await goTo(page, "#/function/app::count");
  assert.match(await text(page), /This page was written with --no-source\./);
});

const unlike = [shop, "--baseline", before];
pageTest("lines are not compared if only one side has calls", unlike, async (page) => {
  await visit(page, "Differences");
  assert.doesNotMatch(await text(page), /your lines/);
});

const named = ["explained", "--baseline", "explained", "--store", "store-v3"];
pageTest("a run that is compared with itself has no changed line", named, async (page) => {
  await visit(page, "Differences");
  assert.match(await text(page), /Totals against run explained.*No line has changed/s);
  await visit(page, "Source");
  assert.equal(await page.getByRole("columnheader", { name: "Change" }).count(), 0);
});

pageTest("closing one explanation keeps the others in the address", edited, async (page) => {
  await visit(page, "Source");
  for (const line of ["9", "10", "11", "11"]) {
    await page.getByRole("button", { name: new RegExp(`\\b${line}$`) }).click();
  }
  await page.reload();
  await page.locator(".explanation").first().waitFor();
  assert.deepEqual(await page.locator("[aria-expanded=true]").allTextContents(), ["9", "10"]);
});

const reasons = `events: Ir Dr
fn=stripped
0 5 1
fl=/nowhere/lost.c
fn=lost
1 5 1
`;
pageTest(
  "a function says why it has no source, and the logo keeps the event",
  ["-"],
  async (page) => {
    await goTo(page, "#/function/stripped");
    assert.match(await text(page), /without debug info/);
    await goTo(page, "#/function/lost?event=Dr");
    assert.match(await text(page), /file was not found.* with -I and/);
    await page.locator(".brand").click();
    await page.getByRole("heading", { name: "Costliest functions" }).waitFor();
    assert.equal(await page.getByRole("combobox").inputValue(), "Dr");
  },
  reasons,
);

pageTest(
  "backticks in a warning mark code",
  ["before", "after", "--store", "store-v2"],
  async (page) => {
    await page.locator(".warning code", { hasText: "--benchmark NAME" }).first().waitFor();
    assert.doesNotMatch(await text(page), /`/);
  },
);

pageTest("going back after a reload restores the list", [shop], async (page) => {
  await visit(page, "Functions");
  await page.getByRole("button", { name: /Show .*more/ }).click();
  const link = page.locator("tbody tr a").nth(220);
  await link.scrollIntoViewIfNeeded();
  const scroll = await page.evaluate(() => scrollY);
  await link.click();
  await page.locator("h1").waitFor();
  await page.reload();
  await page.locator("h1").waitFor();
  await page.evaluate(() => history.back());
  await page.getByRole("searchbox").waitFor();
  assert.ok(Math.abs((await page.evaluate(() => scrollY)) - scroll) < 2);
});

const pass = "(anonymous namespace)::Inliner<std::pair<a::B, (a::C)1> >::run(llvm::Module&)";
const searched = `events: Ir
fn=main
1 900000
fn=dl_main
1 60000
fn=bool llvm::${pass}
1 39200
fn=narrow
1 793
fn=tiny
1 7
`;
pageTest(
  "a search of the frames says what it found",
  ["-"],
  async (page) => {
    await goTo(page, "#/function/main");
    await page.getByRole("link", { name: "Find in the flame graph" }).click();
    await page.getByText(/Matching frames hold.* 90\.0%/).waitFor();
    assert.deepEqual(await page.locator(".match").allTextContents(), ["main"]);
    for (const [search, answer] of [
      ["absent", /No function matches/],
      ["narrow", /0\.1%, but are too small to draw/],
      ["tiny", /7 Ir, but are too small to draw/],
    ]) {
      await page.getByRole("searchbox").fill(search);
      assert.match(await text(page), answer);
    }
  },
  searched,
);

pageTest(
  "a narrow C++ frame keeps its class",
  ["-"],
  async (page) => {
    await visit(page, "Flame graph");
    assert.equal(await page.getByRole("button", { name: /Inliner/ }).textContent(), "Inliner::run");
  },
  searched,
);

/** Presses Shift+Tab, and checks that nothing covers what gets the focus. */
async function tabBack(page) {
  await page.keyboard.press("Shift+Tab");
  const isInSight = await page.evaluate(() => {
    const { x, y, width } = document.activeElement.getBoundingClientRect();
    return document.activeElement.contains(document.elementFromPoint(x + width / 2, y + 3));
  });
  assert.ok(isInSight);
}

pageTest("Shift+Tab stays in sight, and reaches the zoomed frame's link", demo, async (page) => {
  await page.setViewportSize({ width: 1000, height: 260 });
  await visit(page, "Flame graph");
  const name = /^core::slice::sort::stable::quick/;
  await page.getByRole("button", { name }).first().click();
  await page.locator(".flame [data-focus]").waitFor();
  const ancestors = await page.locator(".above").count();
  for (let presses = 0; presses <= ancestors; presses++) await tabBack(page);
  assert.match(await page.locator("a:focus").innerText(), name);

  await visit(page, "Functions");
  await page.locator("tbody a").nth(30).focus();
  for (let presses = 0; presses < 15; presses++) await tabBack(page);
});

pageTest("a suite opens on its table, and a row leads to that benchmark", suites, async (page) => {
  await page.getByRole("heading", { name: /^2 benchmarks/ }).waitFor();
  const [name, , change] = await cells(page, "counts");
  await page.getByRole("button", { name: /^Benchmark/ }).click();
  await page.getByRole("button", { name: /^Benchmark/ }).click();
  assert.match(await firstRow(page), /^idles/);
  await page.getByRole("link", { name }).click();
  await visit(page, "Differences");
  assert.equal(await page.locator("#title").innerText(), "counts");
  assert.equal((await cells(page, "instructions")).at(-1), change);
  await page.reload();
  await visit(page, "Flame graph");
  await page.getByRole("link", { name: "All benchmarks" }).click();
  await page.getByRole("link", { name: "idles" }).click();
  await page.locator("#title", { hasText: "idles" }).waitFor();
});

pageTest("a search finds either of two names, and inlined functions", demo, async (page) => {
  await visit(page, "Functions");
  await page.getByRole("searchbox").fill(" words::longest | words::vowels ");
  assert.match(await text(page), /words::longest[^]*words::vowels|words::vowels[^]*words::longest/);
  await page.getByRole("searchbox").fill("scramble");
  assert.match(await text(page), /scramble\s*was inlined into/);
});

pageTest("a narrow listing shows its source, and an explanation its limit", demo, async (page) => {
  await page.setViewportSize({ width: 400, height: 700 });
  await page
    .getByRole("link", { name: /^app.src.words.rs:/ })
    .first()
    .click();
  await page.getByText("Only allocations are counted inside the calls too.").waitFor();
  const { x, width } = await page.locator(".openable .text").first().boundingBox();
  assert.ok(width > 250 && x + width <= 400);
});

pageTest("a heap page remarks on its blocks", heap, async (page) => {
  await page.locator(".tag", { hasText: "never read" }).first().waitFor();
});

pageTest(
  "callers that are not on the page keep their names and their cost",
  ["-", "-n", "1"],
  async (page) => {
    await goTo(page, "#/function/malloc");
    assert.match(await text(page), /1,960 more call sites\s+1,960\s+3,920/);
  },
  `events: Ir\n${scattered.join("").replaceAll("1 98", "1 1")}fn=malloc\n1 4000\n`,
);
