// What the checks share: the fixture's hostile name, a comparison, and a browser.
const assert = require("node:assert/strict");
const { execSync } = require("node:child_process");

const HOSTILE_NAME = '=1+1,"</script><img src=x onerror=alert(1)>&amp;]]>{{style}}\\';

/**
 * @param {string} what
 * @param {unknown} wanted
 * @param {unknown} got
 */
function expect(what, wanted, got) {
  assert.deepEqual({ [what]: got }, { [what]: wanted });
  console.log(`ok: ${what}`);
}

/**
 * Runs `check` on a page of the system's Chromium, which can resolve no name.
 * @param {(page: import("playwright-core").Page) => Promise<void>} check
 */
async function withPage(check) {
  const browser = await require("playwright-core").chromium.launch({
    executablePath: execSync("command -v chromium", { encoding: "utf8" }).trim(),
    args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"],
  });
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
    page.setDefaultTimeout(60000);
    await check(page);
  } finally {
    await browser.close();
  }
}

module.exports = { HOSTILE_NAME, expect, withPage };
