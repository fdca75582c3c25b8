// Starts the page: from the report inside it, or else by following the server.

const POLL_MS = 1000;
/** @type {("pointerdown" | "pointermove" | "pointerup" | "pointercancel")[]} */
const POINTER_EVENTS = ["pointerdown", "pointermove", "pointerup", "pointercancel"];
const STOPPED = "callsight ui has stopped. Start it again and open its new address.";

/**
 * @param {string} id
 * @param {string} text
 */
function showText(id, text) {
  updateChildren(byId(id), [document.createTextNode(text)]);
  byId(id).hidden = !text;
}

/**
 * @param {ProfileReport} report
 * @param {boolean} isLive
 */
function drawHeader(report, isLive) {
  document.title = report.program ? `${report.program} - callsight` : "callsight";
  showText("program", report.program);
  showText("command", [report.command, report.ending].filter(Boolean).join("  \u00b7  "));
  const badges = [
    isLive ? "live" : "",
    report.mode === "events" ? "" : report.mode,
    ...report.filters,
    report.overheadSubtracted ? "overhead subtracted" : "",
  ];
  updateChildren(
    byId("badges"),
    badges.filter(Boolean).map((badge) => element("span", "badge", badge)),
  );
  updateChildren(
    byId("summary"),
    figureEntries([
      ["Elapsed", report.span || undefined, formatDuration],
      [report.mode === "sampled" ? "Sampled time" : "Traced time", report.traced, formatDuration],
      ["Calls", report.calls, formatCount],
      ["Samples", report.samples, formatCount],
      ["Threads", report.threads, formatCount],
    ]),
  );
  const notices = report.legend ? [...report.notices, report.legend] : report.notices;
  updateChildren(
    byId("notices"),
    notices.map((notice) => element("li", "", notice)),
  );
  showText("why-empty", report.whyEmpty ?? "");
}

/** @param {PageState} state */
function drawFindings(state) {
  const items = state.report.findings.map(([id, words]) => {
    const row = state.functions.get(id);
    return element("li", "", ...(row ? [functionLink(state, row), ` ${words}`] : [words]));
  });
  updateChildren(byId("findings"), items);
}

/**
 * C++ names are full of the signs of regular expressions. So the text is one only if no name holds
 * it as it is. Case is ignored unless it has a capital.
 * @param {FunctionRow[]} rows
 * @param {string} typed
 */
function searchRows(rows, typed) {
  if (!typed) return undefined;
  /** @param {string} source */
  const matching = (source) => {
    const pattern = new RegExp(source, typed === typed.toLowerCase() ? "i" : "");
    /** @param {string | undefined} text */
    const matches = (text) => text !== undefined && pattern.test(text);
    return new Set(rows.filter((row) => [row.name, row.shortName, row.location].some(matches)));
  };
  const plain = matching(typed.replace(/\W/g, "\\$&"));
  try {
    return plain.size ? plain : matching(typed);
  } catch {
    return plain;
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
    /** What the reader chose. It outlasts a report that lacks it, as a run's first ones may. */
    this.chosenKey = "";
    /** @type {Set<FunctionRow> | undefined} */
    this.matches = undefined;
    this.flame = new FlameView(this);
    this.table = new TableView(this);
    this.searchBox = /** @type {HTMLInputElement} */ (byId("search"));
    this.searchBox.oninput = () => {
      this.matches = searchRows(this.report.functions, this.searchBox.value);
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
    this.report = report;
    this.functions = new Map(report.functions.map((row) => [row.id, row]));
    this.matches = searchRows(report.functions, this.searchBox.value);
    this.selected =
      report.functions.find((row) => row.key === this.chosenKey) ??
      report.functions.find((row) => row.key === this.selected?.key) ??
      this.table.sortedRows(tableColumns(report)).at(0);
    this.flame.load();
    drawFindings(this);
    this.draw();
  }

  /** @param {FunctionRow} row */
  select(row) {
    this.selected = row;
    this.chosenKey = row.key;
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
    if (event.ctrlKey || event.altKey || event.metaKey) return;
    const isTyping = event.target === this.searchBox;
    const flameAction = event.target === this.flame.graph && this.flame.actionFor(event.key);
    if (flameAction) flameAction();
    else if (event.key === "/" && !isTyping) this.searchBox.focus();
    else if (event.key === "f" && !isTyping) this.flame.graph.focus();
    else if (event.key === "Escape" && !isTyping) this.flame.zoomTo(this.flame.root);
    else if (event.key === "ArrowDown") this.table.moveSelection(1);
    else if (event.key === "ArrowUp") this.table.moveSelection(-1);
    else return;
    event.preventDefault();
  }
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

/** @param {number} ms */
function pause(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

async function followServer() {
  /** @type {ReportPage | undefined} */
  let page;
  let version = 0;
  let wasLive = false;
  // What is under a pressed button must stay there until the click is over.
  let isPressed = false;
  for (const type of POINTER_EVENTS)
    addEventListener(type, (event) => (isPressed = event.buttons !== 0), true);
  for (;;) {
    const update = await fetchUpdate(version);
    if (isPressed) {
      await pause(POLL_MS / 5);
      continue;
    }
    showText("status", update?.status ?? STOPPED);
    if (update?.report && page) page.load(update.report);
    else if (update?.report) page = new ReportPage(update.report);
    const isLive = update?.isLive ?? false;
    if (page && (update?.report || isLive !== wasLive)) drawHeader(page.report, isLive);
    version = update?.version ?? version;
    wasLive = isLive;
    await pause(page ? POLL_MS : POLL_MS / 5);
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
