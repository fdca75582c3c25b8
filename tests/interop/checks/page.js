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
    fs.writeFileSync("next.c", "void next_run(void) {}\nint main(void) { next_run(); }\n");
    execFileSync("callsight", ["cc", "gcc", "-g", "next.c", "-o", "next"], { stdio: "ignore" });
    execFileSync("callsight", ["run", "--", "./next"], { stdio: "ignore" });
    await page.waitForSelector("#functions >> text=next_run");
    expect("ui: the next run", ["main", "next_run"], (await tableNames(page)).sort());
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
  await checkServer(page);
  expect("errors, dialogs and requests", [], incidents);
});
