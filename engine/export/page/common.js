// Figures, elements and the state that the three views share. Text from a trace enters the
// document only through `element` and `textContent`, never as markup.

/**
 * @typedef {object} PageState
 * @property {ProfileReport} report
 * @property {Map<number, FunctionRow>} functions By id.
 * @property {FunctionRow | undefined} selected
 * @property {RegExp | undefined} search
 * @property {(row: FunctionRow) => void} select
 */

/** @param {string} id */
function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * Where it does not fit, it loses its start, since the end of a C++ name tells the most.
 * @param {string} tag
 * @param {string} className
 * @param {string} name
 */
function nameElement(tag, className, name) {
  return element(tag, `${className} keeps-end`, element("bdi", "", name));
}

/**
 * Three digits, in the first unit that needs no more.
 * @param {number} value
 * @param {string[]} units Each is a thousand of the one before.
 */
function scaled(value, units) {
  let unit = 0;
  for (; value >= 999.5 && unit < units.length - 1; unit++) value /= 1000;
  const isWhole = value >= 99.95 || (unit === 0 && Number.isInteger(value));
  return (isWhole ? value.toFixed(0) : value.toPrecision(3)) + units[unit];
}

/** @param {number} ns */
function formatDuration(ns) {
  return scaled(ns, [" ns", " \u00b5s", " ms", " s"]);
}

/** @param {number} count */
function formatCount(count) {
  return count.toLocaleString("en-US", { maximumFractionDigits: 1 });
}

/**
 * @param {number} count
 * @param {string} noun
 */
function formatAmount(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function formatShare(part, whole) {
  return `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;
}

/**
 * @param {ProfileReport} report
 * @returns {(amount: number) => string}
 */
function measureFormat({ measure }) {
  return measure.isTime ? formatDuration : formatCount;
}

/**
 * @param {FunctionRow | undefined} row
 * @param {string} figure
 */
function marked(row, figure) {
  return row?.estimate ? `~${figure}` : figure;
}

/**
 * What stays the same when a trace is recorded again, as the id does not.
 * @param {FunctionRow | undefined} row
 */
function functionKey(row) {
  return row ? `${row.name}\n${row.location}` : "";
}

/**
 * @param {PageState} state
 * @param {FunctionRow} row
 */
function matchesSearch({ search }, row) {
  return !search || search.test(row.name) || search.test(row.location);
}

/**
 * A function's name, which selects it when clicked.
 * @param {PageState} state
 * @param {FunctionRow} row
 */
function functionLink(state, row) {
  const link = nameElement("button", "link", row.shortName ?? row.name);
  link.onclick = () => state.select(row);
  return link;
}

/**
 * The entries of a description list, without those that have no value.
 * @param {[string, number | undefined, (value: number) => string][]} figures
 */
function figureEntries(figures) {
  return figures.flatMap(([label, value, format]) =>
    value === undefined
      ? []
      : [element("div", "", element("dt", "", label), element("dd", "", format(value)))],
  );
}
