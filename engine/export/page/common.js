// Figures, elements and the state that the three views share. Text from a trace enters the
// document only through `element` and `textContent`, never as markup.

/**
 * @typedef {object} PageState
 * @property {ProfileReport} report
 * @property {Map<number, FunctionRow>} functions By id.
 * @property {FunctionRow | undefined} selected
 * @property {Set<FunctionRow> | undefined} matches Undefined if nothing is searched for.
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
 * Makes `shown` look and act like `fresh`, which is used up.
 * @param {ChildNode} shown
 * @param {ChildNode} fresh
 */
function updateNode(shown, fresh) {
  if (shown.nodeName !== fresh.nodeName) {
    shown.replaceWith(fresh);
  } else if (shown instanceof HTMLElement && fresh instanceof HTMLElement) {
    for (const name of shown.getAttributeNames())
      if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
    for (const { name, value } of Array.from(fresh.attributes))
      if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
    shown.onclick = fresh.onclick;
    shown.onmouseenter = fresh.onmouseenter;
    updateNodes(shown, Array.from(fresh.childNodes));
  } else if (shown.nodeValue !== fresh.nodeValue) {
    shown.nodeValue = fresh.nodeValue;
  }
}

/**
 * @param {Element} parent
 * @param {ChildNode[]} children
 */
function updateNodes(parent, children) {
  const shown = Array.from(parent.childNodes);
  children.forEach((child, index) =>
    index < shown.length ? updateNode(shown[index], child) : parent.append(child),
  );
  for (const spare of shown.slice(children.length)) spare.remove();
}

/**
 * Changes only what differs, so that marked text stays marked. The focus follows `data-key`.
 * @param {Element} parent
 * @param {ChildNode[]} children
 */
function updateChildren(parent, children) {
  /** @param {Element | null} node */
  const keyOf = (node) => node?.getAttribute("data-key");
  const key = parent.contains(document.activeElement) && keyOf(document.activeElement);
  updateNodes(parent, children);
  if (!key || keyOf(document.activeElement) === key) return;
  Array.from(parent.querySelectorAll("button"))
    .find((button) => keyOf(button) === key)
    ?.focus({ preventScroll: true });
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

const COUNT_FORMAT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 });

/** @param {number} count */
function formatCount(count) {
  return COUNT_FORMAT.format(count);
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
 * @param {FunctionRow} row
 * @param {string} figure
 */
function markedTotal(row, figure) {
  return row.isTotalEstimated ? `~${figure}` : figure;
}

/**
 * @param {PageState} state
 * @param {FunctionRow} row
 */
function matchesSearch({ matches }, row) {
  return !matches || matches.has(row);
}

/**
 * A function's name, which selects it when clicked.
 * @param {PageState} state
 * @param {FunctionRow} row
 */
function functionLink(state, row) {
  const link = nameElement("button", "link", row.shortName ?? row.name);
  link.dataset.key = row.key;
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
