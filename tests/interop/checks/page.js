// Uses the web page as a reader would, on the trace of tests/cli/export_fixture.h.
const { execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const { pathToFileURL } = require("node:url");
const { HOSTILE_NAME, expect, withPage } = require("./common.js");

/** @typedef {import("playwright-core").Page} Page */

/** @param {Page} page */
function tableNames(page) {
  return page.locator("#functions td.name span:first-child").allTextContents();
}

/**
 * In percent of the graph.
 * @param {Page} page
 * @param {string} name
 */
function frameWidth(page, name) {
  const frame = page.locator(".frame", { hasText: name }).first();
  return frame.evaluate((box) => Math.round(parseFloat(box.style.width)));
}

/** @param {Page} page */
async function checkTable(page) {
  expect("rows by self time", ["main", "parse", "worker"], (await tableNames(page)).slice(0, 3));
  await page.click("th >> text=Total");
  expect("rows by total time", "main", (await tableNames(page)).at(0));
  await page.click("th >> text=Total");
  expect("and in reverse", "main", (await tableNames(page)).at(-1));
  await page.fill("#search", "pool\\.c");
  expect("search", ["leaf", "worker"], await tableNames(page));
  await page.fill("#search", "alert(");
  expect("search for what is no pattern", [HOSTILE_NAME], await tableNames(page));
  const endShows = await page.$eval("#functions td.name bdi", (name) => {
    const [text, cell] = [name, name.closest("td") ?? name].map((it) => it.getBoundingClientRect());
    return text.left < cell.left && text.right <= cell.right;
  });
  expect("a long name keeps its end", true, endShows);
  await page.click("#functions tbody tr");
  expect("the hostile name is text", HOSTILE_NAME, await page.textContent("#details h2"));
  await page.fill("#search", "");
}

/** @param {Page} page */
async function checkFlameAndCallers(page) {
  expect("a box is as wide as its time", 31, await frameWidth(page, "parse"));
  await page.locator(".frame", { hasText: "parse" }).first().click();
  const widths = [await frameWidth(page, "parse"), await frameWidth(page, "leaf")];
  expect("zoom", [100, 25], widths);
  expect("callers", "main10\u00d7400 \u00b5s", await page.textContent("#callers tr"));
  await page.click("#callees button");
  expect("following a call", "leaf", await page.textContent("#details h2"));
  await page.keyboard.press("Escape");
  expect("zoom reset", 31, await frameWidth(page, "parse"));
}

/** @param {Page} page */
async function checkFlameByKeys(page) {
  /** @param {string[]} keys */
  const cursorAfter = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
    return page.textContent(".frame.cursor");
  };
  expect("keys: down", "parse", await cursorAfter("f", "ArrowDown", "ArrowDown"));
  expect("keys: the selection follows", "parse", await page.textContent("#details h2"));
  expect("keys: right and up", "main", await cursorAfter("ArrowRight", "ArrowUp"));
  expect("keys: right", "worker", await cursorAfter("ArrowRight"));
  await page.keyboard.press("Enter");
  expect("keys: zoom in", 100, await frameWidth(page, "worker"));
  expect("keys: zoom out", "all", await cursorAfter("Backspace"));
}

/**
 * @param {string} name
 * @param {string} stacks
 * @param {string[]} options
 */
function pageOfStacks(name, stacks, ...options) {
  fs.writeFileSync(name, stacks);
  const out = `${name}-report.html`;
  execFileSync("callsight", ["analyze", name, "--format", "html", "--out", out, ...options], {
    stdio: "ignore",
  });
  return pathToFileURL(out).href;
}

/** @param {Page} page */
async function checkThinBoxes(page) {
  const thin = Array.from({ length: 3000 }, (_, index) => `main;thin${index} 100\n`);
  await page.goto(pageOfStacks("thin", `main;wide 100000\n${thin.join("")}`));
  expect("thin boxes are a group", 75, await frameWidth(page, "3,000 more"));
  await page.click(".frame.group");
  await page.locator(".frame.group").nth(1).click();
  const members = await page.locator(".frame:not(.group, .above)").count();
  expect("zooming reaches its members", 188, members);
}

/** @param {Page} page */
async function checkSearchAndFilters(page) {
  const long = "app::Router<std::vector<int, std::allocator<int> >, app::Options>::match(int) const";
  const stacks = `${long} 900\nop::operator[](int) 800\nop::operator()(char*) 700\nwork(int) 600\n`;
  await page.goto(pageOfStacks("names", stacks));
  for (const shown of await tableNames(page)) {
    await page.fill("#search", shown);
    expect(`search for ${shown}`, [shown], await tableNames(page));
  }
  await page.goto(pageOfStacks("names", stacks, "--filter", "absent", "--thread", "1"));
  const badges = await page.locator(".badge").allTextContents();
  expect("filters", ["stacks", "threads 1", "functions /absent/"], badges);
  const why = await page.textContent("#why-empty");
  expect("no rows are left", [], await tableNames(page));
  expect("why nothing is left", "--filter matches none of the 4 functions", why);
}

/**
 * @param {string} marker A function by which the page is seen to have this run.
 * @param {number} emptyLines
 */
function record(marker, emptyLines) {
  const functions = `void next_run(void) {}\nvoid ${marker}(void) {}\n`;
  const main = `int main(void) { next_run(); ${marker}(); }\n`;
  fs.writeFileSync("next.c", "\n".repeat(emptyLines) + functions + main);
  execFileSync("callsight", ["cc", "gcc", "-g", "next.c", "-o", "next"], { stdio: "ignore" });
  execFileSync("callsight", ["run", "--no-samples", "--", "./next"], { stdio: "ignore" });
}

/** @param {string} name */
function rowOf(name) {
  return `#functions tr:has(bdi:text-is("${name}"))`;
}

/**
 * @param {Page} page
 * @param {import("node:child_process").ChildProcess} server
 */
async function checkRefresh(page, server) {
  // A report of half a run may lack what has the focus, so the server must not see one.
  /** @type {typeof record} */
  const recordUnseen = (marker, emptyLines) => {
    server.kill("SIGSTOP");
    try {
      record(marker, emptyLines);
    } finally {
      server.kill("SIGCONT");
    }
  };
  await page.click(rowOf("main"));
  await page.keyboard.press("f");
  for (const key of ["ArrowDown", "Enter"]) await page.keyboard.press(key);
  await page.click(rowOf("next_run"));
  await page.focus("#callers button");
  await page.$eval("#details h2", (name) => getSelection()?.selectAllChildren(name));
  recordUnseen("second", 5);
  await page.waitForSelector("#functions >> text=second");
  expect("refresh: the selection", "next.c:6", await page.textContent("#details p"));
  expect("refresh: the zoom", ["all"], await page.locator(".frame.above").allTextContents());
  expect("refresh: the focus", "main", await page.textContent(":focus"));
  expect("refresh: marked text", "next_run", await page.evaluate(() => `${getSelection()}`));

  await page.hover(rowOf("main"));
  await page.mouse.down();
  recordUnseen("third", 9);
  await page.waitForResponse(async (response) => (await response.text()).includes('"third"'));
  await page.mouse.up();
  await page.waitForSelector("#functions >> text=third");
  expect("refresh: a click", "main", await page.textContent("#details h2"));
}

/**
 * Records another program into the folder while the page is open.
 * @param {Page} page
 */
async function checkServer(page) {
  const server = spawn("callsight", ["ui", "--port", "0"], { stdio: ["ignore", "pipe", "ignore"] });
  try {
    const [url] = await once(server.stdout, "data");
    await page.goto(String(url).trim());
    await page.waitForSelector("#functions tbody tr");
    expect("ui: the hostile name", true, (await tableNames(page)).includes(HOSTILE_NAME));
    record("first", 0);
    await page.waitForSelector("#functions >> text=first");
    expect("ui: the next run", ["first", "main", "next_run"], (await tableNames(page)).sort());
    await checkRefresh(page, server);
  } finally {
    server.kill();
  }
  await page.waitForSelector("#status >> text=has stopped");
}

withPage(async (page) => {
  /** @type {string[]} */
  const incidents = [];
  page.on("dialog", (dialog) => dialog.dismiss().then(() => incidents.push("a dialog")));
  page.on("pageerror", (error) => incidents.push(error.message));
  page.on("request", (request) => {
    const isOurs = /^(file:.*report\.html$|http:\/\/127\.0\.0\.1:)/.test(request.url());
    if (!isOurs) incidents.push(request.url());
  });
  await page.goto(pathToFileURL("report.html").href);
  const notices = await page.locator("#notices li").allTextContents();
  expect("notices", true, notices.includes("A notice with <b>markup</b>."));
  await checkTable(page);
  await checkFlameAndCallers(page);
  expect("elements made from names", 0, await page.locator("img, b").count());
  await checkFlameByKeys(page);
  await checkThinBoxes(page);
  await checkSearchAndFilters(page);
  await checkServer(page);
  expect("errors, dialogs and requests", [], incidents);
});
