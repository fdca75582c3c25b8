// The selected function: its figures, who calls it and what it calls.

const MAX_SITES_SHOWN = 100;

/**
 * @param {PageState} state
 * @param {FunctionRow | undefined} other The function at the far end of the call.
 * @param {SiteRow} site
 */
function siteLine(state, other, [, calleeId, location, calls, total]) {
  const callee = state.functions.get(calleeId);
  const label = other ? functionLink(state, other) : element("span", "", "(thread start)");
  const name = element("td", "name", label, element("span", "muted", location));
  name.title = `${other?.name ?? "No traced caller"}\n${location}`;
  const count = callee?.calls === undefined ? "" : marked(callee, `${formatCount(calls)}\u00d7`);
  const time = element("td", "", marked(callee, formatDuration(total)));
  return element("tr", "", name, element("td", "muted", count), time);
}

/**
 * @param {PageState} state
 * @param {FunctionRow} row
 * @param {"callers" | "callees"} direction
 */
function siteSection(state, row, direction) {
  const near = direction === "callers" ? 1 : 0;
  const far = direction === "callers" ? 0 : 1;
  const sites = (state.report.sites ?? []).filter((site) => site[near] === row.id);
  const lines = sites
    .slice(0, MAX_SITES_SHOWN)
    .map((site) => siteLine(state, state.functions.get(site[far]), site));
  const title = element("h3", "", direction === "callers" ? "Called by" : "Calls");
  title.append(element("span", "muted", " with calls and wall time"));
  const section = element("section", "", title, element("table", "", ...lines));
  section.id = direction;
  const hidden = sites.length - lines.length;
  const none = state.report.filters.length ? "None within the filters." : "No traced function.";
  if (hidden) section.append(element("p", "muted", `And ${formatCount(hidden)} smaller ones.`));
  if (!sites.length) section.append(element("p", "muted", none));
  return section;
}

/**
 * @param {ProfileReport} report
 * @param {FunctionRow} row
 */
function figuresOf(report, row) {
  /** @param {number} ns */
  const time = (ns) => marked(row, formatDuration(ns));
  return figureEntries([
    ["Self", row.self, (amount) => marked(row, measureFormat(report)(amount))],
    ["Total", row.total, (amount) => markedTotal(row, measureFormat(report)(amount))],
    ["Self wall time", row.wall, time],
    ["Total wall time", row.wallTotal, time],
    [row.hasMoreCalls ? "Calls, at least" : "Calls", row.calls, formatCount],
    ["Samples", row.samples, formatCount],
    ["p50", row.p50, formatDuration],
    ["p99", row.p99, formatDuration],
    ["Max", row.max, formatDuration],
    ["On the CPU", row.cpu, time],
    ["Blocked", row.blocked, time],
    ["Preempted", row.preempted, time],
    ["Per unit", row.perUnit, formatDuration],
    ["Unfinished", row.unfinished || undefined, formatCount],
  ]);
}

/** @param {PageState} state */
function drawDetails(state) {
  const row = state.selected;
  const panel = byId("details");
  if (!row) {
    const why = state.report.whyEmpty ? "No function is left." : "No function was recorded.";
    updateChildren(panel, [element("p", "muted", why)]);
    return;
  }
  const parts = [
    element("h2", "", row.name),
    element("p", "muted", row.isZone ? `Zone at ${row.location}` : row.location),
    element("dl", "", ...figuresOf(state.report, row)),
  ];
  if (row.estimate) parts.push(element("p", "muted", `Estimated: ${row.estimate}.`));
  if (row.mostlyHooks)
    parts.push(element("p", "notice", "Its self time is mostly the cost of tracing it."));
  if (state.report.sites)
    parts.push(siteSection(state, row, "callers"), siteSection(state, row, "callees"));
  updateChildren(panel, parts);
}
