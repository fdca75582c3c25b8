// The sortable table of functions.

/**
 * @typedef {object} TableColumn
 * @property {string} title
 * @property {string} help
 * @property {(row: FunctionRow) => number | undefined} value
 * @property {(value: number) => string} format
 */

const ROWS_A_STEP = 200;
const NAME_TITLE = "Function";

/**
 * The columns in which this report has anything to show.
 * @param {ProfileReport} report
 * @returns {TableColumn[]}
 */
function tableColumns(report) {
  /** @type {[string, string, TableColumn["value"], TableColumn["format"]][]} */
  const all = [
    ["Self", `Its own ${report.measure.title}`, (row) => row.self, measureFormat(report)],
    ["Total", "The same with all that it calls", (row) => row.total, measureFormat(report)],
    ["Calls", "Times entered", (row) => row.calls, formatCount],
    ["Wall", "Self time, waiting included", (row) => row.wall, formatDuration],
    ["Samples", "Samples in the function itself", (row) => row.samples, formatCount],
    ["CPU", "Self time on the CPU", (row) => row.cpu, formatDuration],
    ["Blocked", "Self time asleep or waiting", (row) => row.blocked, formatDuration],
    ["p50", "The median call", (row) => row.p50, formatDuration],
    ["p99", "99% of calls were no slower", (row) => row.p99, formatDuration],
    ["Max", "The slowest call", (row) => row.max, formatDuration],
    ["Per unit", "Time for one unit of a zone's values", (row) => row.perUnit, formatDuration],
  ];
  report.counterNames.forEach((name, index) => {
    all.push([name, "The mean a call", (row) => row.counters?.[index], formatCount]);
  });
  return all
    .map(([title, help, value, format]) => ({ title, help, value, format }))
    .filter((column) => report.functions.some((row) => column.value(row)));
}

class TableView {
  /** @param {PageState} state */
  constructor(state) {
    this.state = state;
    this.sortTitle = "Self";
    this.isAscending = false;
    this.limit = ROWS_A_STEP;
    /** @type {FunctionRow[]} */
    this.rows = [];
    this.table = /** @type {HTMLTableElement} */ (byId("functions"));
    byId("table-more").onclick = () => {
      this.limit *= 4;
      this.draw();
    };
  }

  /** @param {string} title */
  sortBy(title) {
    this.isAscending = title === this.sortTitle ? !this.isAscending : title === NAME_TITLE;
    this.sortTitle = title;
    this.draw();
    byId("table-scroll").scrollTop = 0;
  }

  /** @param {number} step Rows down from the selected one. */
  moveSelection(step) {
    const at = this.state.selected ? this.rows.indexOf(this.state.selected) : -1;
    const next = this.rows[at + step];
    if (!next) return;
    if (at + step >= this.limit) this.limit = at + ROWS_A_STEP;
    this.state.select(next);
  }

  revealSelection() {
    const line = this.table.querySelector("tr.selected");
    if (!(line instanceof HTMLElement)) return;
    // Not scrollIntoView, which on a narrow screen would also move the whole page.
    const view = byId("table-scroll");
    const { top, bottom } = line.getBoundingClientRect();
    const frame = view.getBoundingClientRect();
    const underHeading = frame.top + (this.table.tHead?.offsetHeight ?? 0);
    view.scrollTop += Math.min(0, top - underHeading) + Math.max(0, bottom - frame.bottom);
  }

  /** @param {TableColumn[]} columns */
  sortedRows(columns) {
    const { state } = this;
    const column = columns.find(({ title }) => title === this.sortTitle);
    /** @type {(a: FunctionRow, b: FunctionRow) => number} */
    const ascending = column
      ? (a, b) => (column.value(a) ?? -1) - (column.value(b) ?? -1)
      : (a, b) => a.name.localeCompare(b.name);
    return state.report.functions
      .filter((row) => !row.isFilteredOut && matchesSearch(state, row))
      .sort((a, b) => (this.isAscending ? ascending(a, b) : ascending(b, a)));
  }

  /** @param {{title: string, help: string}} column */
  heading({ title, help }) {
    const button = element("button", "", title);
    button.title = help;
    button.dataset.key = title;
    button.onclick = () => this.sortBy(title);
    const cell = element("th", title === NAME_TITLE ? "name" : "", button);
    if (title === this.sortTitle)
      cell.setAttribute("aria-sort", this.isAscending ? "ascending" : "descending");
    return cell;
  }

  /**
   * @param {TableColumn} column
   * @param {FunctionRow} row
   */
  cell(column, row) {
    const value = column.value(row);
    const figure = value === undefined ? "" : column.format(value);
    const isCount = column.title === "Calls" || column.title === "Samples";
    const bound = column.title === "Calls" && row.hasMoreCalls ? ">" : "";
    const mark = column.title === "Total" ? markedTotal : marked;
    const cell = element("td", "", figure && !isCount ? mark(row, figure) : bound + figure);
    if (column.title === "Self" || column.title === "Total") {
      const share = formatShare(value ?? 0, this.state.report.measure.total);
      cell.className = `share ${column.title.toLowerCase()}`;
      cell.style.setProperty("--share", share);
      cell.append(element("span", "muted", share));
    }
    return cell;
  }

  /**
   * @param {TableColumn[]} columns
   * @param {FunctionRow} row
   */
  line(columns, row) {
    const label = nameElement("span", "label", row.shortName ?? row.name);
    const name = element("td", "name", label, element("span", "muted", row.location));
    name.title = `${row.name}\n${row.location}`;
    const cells = columns.map((column) => this.cell(column, row));
    const line = element("tr", row === this.state.selected ? "selected" : "", name, ...cells);
    line.onclick = () => this.state.select(row);
    return line;
  }

  draw() {
    const columns = tableColumns(this.state.report);
    this.rows = this.sortedRows(columns);
    const shown = this.rows.slice(0, this.limit);
    const headings = [{ title: NAME_TITLE, help: "Its name and location" }, ...columns];
    updateChildren(this.table.createTHead(), [
      element("tr", "", ...headings.map((column) => this.heading(column))),
    ]);
    updateChildren(
      this.table.tBodies[0],
      shown.map((row) => this.line(columns, row)),
    );
    const isCut = shown.length < this.rows.length;
    const count = formatAmount(this.rows.length, this.state.matches ? "result" : "function");
    const listed = isCut ? `${formatCount(shown.length)} of ${count}` : count;
    byId("table-note").textContent = `${listed}. Self and Total are ${this.state.report.measure.title}.`;
    byId("table-more").hidden = !isCut;
  }
}
