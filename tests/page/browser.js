// Drives pages that the debug build writes, in Chromium, or with PAGE_BROWSER=firefox in Firefox.
// Set CHROMIUM or FIREFOX if the browser is not on PATH.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

const root = resolve(import.meta.dirname, "../..");
const binary = resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "debug/cargo-profiler");
const browser = await launch();
const scratch = mkdtempSync(join(tmpdir(), "page-"));
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

function onPath(program) {
  return process.env.PATH.split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync);
}

function launch() {
  if (process.env.PAGE_BROWSER === "firefox") {
    // This channel speaks WebDriver BiDi, so it needs no Firefox of Playwright's own. From 1.65
    // on, Playwright sends a command that Firefox 153 does not know.
    const executablePath = process.env.FIREFOX ?? onPath("firefox-esr") ?? onPath("firefox");
    return firefox.launch({ channel: "moz-firefox", executablePath });
  }
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath("chromium") });
}

/** Runs `check` on a page, which must make no request and log no error. */
export function pageTest(name, args, check, input = "") {
  test(name, async () => {
    const file = join(scratch, `${name}.html`);
    execFileSync(binary, ["html", ...args, "-o", file], {
      cwd: join(root, "testdata"),
      input,
      stdio: "pipe",
    });
    const page = await browser.newPage();
    page.setDefaultTimeout(15_000);
    const problems = [];
    page.on("console", (message) => problems.push(message.text()));
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("request", (request) => {
      if (!request.isNavigationRequest()) problems.push(request.url());
    });
    await page.goto(pathToFileURL(file).href);
    await check(page);
    await page.close();
    assert.deepEqual(problems, []);
  });
}

export function firstRow(page) {
  return page.locator("tbody tr").first().innerText();
}

export function text(page) {
  return page.locator("#view").innerText();
}

export async function assertOnScreen(page, locator) {
  const { y } = await locator.boundingBox();
  assert.ok(y >= 0 && y < (await page.evaluate(() => innerHeight)), `it is at ${y}`);
}

export async function visit(page, tab) {
  await page.getByRole("link", { name: tab, exact: true }).click();
  await page.locator("[aria-current]", { hasText: tab }).waitFor();
}

/** The texts of the cells in the first row that holds `hasText`. */
export async function cells(page, hasText) {
  const row = page.locator("tbody tr", { hasText }).first();
  await row.waitFor();
  return row.locator("td").allInnerTexts();
}

export async function goTo(page, address) {
  await page.evaluate(
    (hash) =>
      new Promise((done) => {
        addEventListener("hashchange", () => done(), { once: true });
        location.hash = hash;
      }),
    address,
  );
}
