// Drives pages that the debug build writes, in Chromium. Set CHROMIUM if it is not on PATH.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const root = resolve(import.meta.dirname, "../..");
const binary = resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "debug/cargo-profiler");
const onPath = process.env.PATH.split(delimiter)
  .map((folder) => join(folder, "chromium"))
  .find(existsSync);
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath });
const scratch = mkdtempSync(join(tmpdir(), "page-"));
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

/** Runs `check` on a page, which must make no request and log no error. */
function pageTest(name, args, check, input = "") {
  test(name, async () => {
    const file = join(scratch, `${name}.html`);
    execFileSync(binary, ["html", ...args, "-o", file], {
      cwd: join(root, "testdata"),
      input,
      stdio: "pipe",
    });
    const page = await browser.newPage();
    const problems = [];
    page.on("console", (message) => problems.push(message.text()));
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("request", (request) => {
      if (!request.isNavigationRequest()) problems.push(request.url());
    });
    await page.goto(pathToFileURL(file).href);
    await check(page);
    assert.deepEqual(problems, []);
  });
}

function firstRow(page) {
  return page.locator("tbody tr").first().innerText();
}

async function visit(page, tab) {
  await page.getByRole("link", { name: tab, exact: true }).click();
  await page.locator("[aria-current]", { hasText: tab }).waitFor();
}

const shop = "profiles/valgrind/shop.callgrind";
pageTest("search, sort, follow a link and go back", [shop], async (page) => {
  await page.getByText("165,056,191").waitFor();
  await visit(page, "Functions");
  assert.match(await firstRow(page), /app::words::stats\s+36,556,995/);
  await page.keyboard.press("/");
  await page.keyboard.type("app::parser");
  await page.getByRole("button", { name: "Calls" }).click();
  assert.match(await firstRow(page), /drop_in_place<app::parser::Ast>/);
  await page.getByRole("link", { name: "app::parser::run", exact: true }).click();
  await page.getByRole("heading", { name: "app::parser::run" }).waitFor();
  await page.reload();
  await page.getByRole("link", { name: "app::main" }).waitFor();
  await page.goBack();
  assert.equal(await page.getByRole("searchbox").inputValue(), "app::parser");
  assert.match(await firstRow(page), /drop_in_place<app::parser::Ast>/);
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
  await page.getByText("-34.3%").waitFor();
});

const savedRun = ["before", "--store", "store-v1"];
pageTest("a saved run has its lines, and fits a narrow window", savedRun, async (page) => {
  await page.setViewportSize({ width: 380, height: 700 });
  await page.getByRole("link", { name: "app::words::vowels", exact: true }).first().click();
  await page.locator(".listing").getByText("// iterator chain").waitFor();
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 380);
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
