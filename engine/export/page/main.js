// Starts the page: from the report inside it, or else by following the server.

const POLL_MS = 1000;

/**
 * @param {ProfileReport} report
 * @param {boolean} isLive
 */
function drawHeader(report, isLive) {
  document.title = report.program ? `${report.program} - callsight` : "callsight";
  byId("program").textContent = report.program;
  byId("command").textContent = [report.command, report.ending].filter(Boolean).join("  \u00b7  ");
  const badges = [
    isLive ? "live" : "",
    report.mode === "events" ? "" : report.mode,
    report.isFiltered ? "filtered" : "",
    report.overheadSubtracted ? "overhead subtracted" : "",
  ];
  byId("badges").replaceChildren(
    ...badges.filter(Boolean).map((badge) => element("span", "badge", badge)),
  );
  byId("summary").replaceChildren(
    ...figureEntries([
      ["Elapsed", report.span || undefined, formatDuration],
      [report.mode === "sampled" ? "Sampled time" : "Traced time", report.traced, formatDuration],
      ["Calls", report.calls, formatCount],
      ["Samples", report.samples, formatCount],
      ["Threads", report.threads, formatCount],
    ]),
  );
  const notices = report.legend ? [...report.notices, report.legend] : report.notices;
  byId("notices").replaceChildren(...notices.map((notice) => element("li", "", notice)));
}

/** @param {PageState} state */
function drawFindings(state) {
  const items = state.report.findings.map(([id, words]) => {
    const row = state.functions.get(id);
    return element("li", "", ...(row ? [functionLink(state, row), ` ${words}`] : [words]));
  });
  byId("findings").replaceChildren(...items);
}

/**
 * A regular expression that ignores case unless it has a capital. One that is not valid, as
 * "push(" is not, is taken as plain text.
 * @param {string} typed
 */
function searchPattern(typed) {
  if (!typed) return undefined;
  const flags = typed === typed.toLowerCase() ? "i" : "";
  try {
    return new RegExp(typed, flags);
  } catch {
    return new RegExp(typed.replace(/\W/g, "\\$&"), flags);
  }
}

/** Holds the state, and redraws the views when it changes. */
class ReportPage {
  /** @param {ProfileReport} report */
  constructor(report) {
    this.report = report;
    /** @type {Map<number, FunctionRow>} */
    this.functions = new Map();
    /** @type {FunctionRow | undefined} */
    this.selected = undefined;
    /** @type {RegExp | undefined} */
    this.search = undefined;
    this.flame = new FlameView(this);
    this.table = new TableView(this);
    this.searchBox = /** @type {HTMLInputElement} */ (byId("search"));
    this.searchBox.oninput = () => {
      this.search = searchPattern(this.searchBox.value);
      this.draw();
    };
    addEventListener("keydown", (event) => this.handleKey(event));
    byId("report-view").hidden = false;
    this.load(report);
  }

  /**
   * Keeps the selection, the zoom, the order and the search.
   * @param {ProfileReport} report
   */
  load(report) {
    const selectedKey = functionKey(this.selected);
    this.report = report;
    this.functions = new Map(report.functions.map((row) => [row.id, row]));
    this.selected =
      report.functions.find((row) => functionKey(row) === selectedKey) ??
      this.table.sortedRows(tableColumns(report)).at(0);
    this.flame.load();
    drawFindings(this);
    this.draw();
  }

  /** @param {FunctionRow} row */
  select(row) {
    this.selected = row;
    this.draw();
    this.table.revealSelection();
    byId("details").scrollTop = 0;
  }

  draw() {
    this.flame.draw();
    this.table.draw();
    drawDetails(this);
  }

  /** @param {KeyboardEvent} event */
  handleKey(event) {
    const isTyping = event.target === this.searchBox;
    if (event.key === "/" && !isTyping) this.searchBox.focus();
    else if (event.key === "Escape" && !isTyping) this.flame.zoomTo(this.flame.root);
    else if (event.key === "ArrowDown") this.table.moveSelection(1);
    else if (event.key === "ArrowUp") this.table.moveSelection(-1);
    else return;
    event.preventDefault();
  }
}

/** @param {string} text */
function showStatus(text) {
  byId("status").textContent = text;
  byId("status").hidden = !text;
}

/**
 * Undefined if the server does not answer.
 * @param {number} version The one that the page has.
 * @returns {Promise<ServerUpdate | undefined>}
 */
function fetchUpdate(version) {
  return fetch(`data?since=${version}`)
    .then((response) => response.json())
    .catch(() => undefined);
}

async function followServer() {
  /** @type {ReportPage | undefined} */
  let page;
  let version = 0;
  let wasLive = false;
  for (;;) {
    const update = await fetchUpdate(version);
    showStatus(update?.status ?? "callsight ui has stopped. Start it again and open its new address.");
    if (update?.report && page) page.load(update.report);
    else if (update?.report) page = new ReportPage(update.report);
    const isLive = update?.isLive ?? false;
    if (page && (update?.report || isLive !== wasLive)) drawHeader(page.report, isLive);
    version = update?.version ?? version;
    wasLive = isLive;
    await new Promise((resolve) => setTimeout(resolve, page ? POLL_MS : POLL_MS / 5));
  }
}

function start() {
  const embedded = byId("report").textContent;
  if (!embedded) {
    followServer();
    return;
  }
  /** @type {ProfileReport} */
  const report = JSON.parse(embedded);
  drawHeader(report, false);
  new ReportPage(report);
}

start();
