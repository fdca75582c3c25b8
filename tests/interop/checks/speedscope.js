// Opens our exports in speedscope, has it save what it understood, and checks that.
const fs = require("node:fs");
const { pathToFileURL } = require("node:url");
const { HOSTILE_NAME, expect, withPage } = require("./common.js");

/**
 * @typedef {{type: "O" | "C", frame: number, at: number}} SavedEvent
 * @typedef {{shared: {frames: {name: string}[]}, profiles: {events: SavedEvent[]}[]}} Saved
 */

/**
 * The number of calls and the total time of each name.
 * @param {import("playwright-core").Page} page
 * @param {string} file
 */
async function readWithSpeedscope(page, file) {
  await page.goto(pathToFileURL(require.resolve("speedscope/dist/release/index.html")).href);
  await page.setInputFiles("input[type=file]", file);
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("text=Export")]);
  /** @type {Saved} */
  const saved = JSON.parse(fs.readFileSync(await download.path(), "utf8"));
  /** @type {Record<string, {calls: number, time: number}>} */
  const totals = {};
  for (const { type, frame, at } of saved.profiles.flatMap((profile) => profile.events)) {
    const total = (totals[saved.shared.frames[frame].name] ??= { calls: 0, time: 0 });
    total.calls += type === "O" ? 1 : 0;
    total.time += type === "O" ? -at : at;
  }
  return totals;
}

withPage(async (page) => {
  const chrome = await readWithSpeedscope(page, "trace.json");
  expect("chrome: parse", { calls: 10, time: 400 }, chrome.parse);
  expect("chrome: main, which never returned", { calls: 1, time: 1000 }, chrome.main);
  expect("chrome: the zone", { calls: 1, time: 100 }, chrome.decode);
  expect("chrome: the hostile name", { calls: 1, time: 100 }, chrome[HOSTILE_NAME]);
  const calls = Object.values(chrome).reduce((sum, total) => sum + total.calls, 0);
  expect("chrome: all calls", 25, calls);

  const folded = await readWithSpeedscope(page, "stacks.txt");
  expect("folded: main and parse", [1000000, 400000], [folded.main.time, folded.parse.time]);
});
