// The flame graph, callers above callees. Only boxes wide enough to see become elements.

/**
 * @typedef {object} FlameNode
 * @property {FunctionRow | undefined} row Undefined for the root.
 * @property {FlameNode | undefined} parent
 * @property {FlameNode[]} children Widest first.
 * @property {number} total
 * @property {number} self
 * @property {number} calls
 */

const FRAME_HEIGHT = 20;
const MIN_FRAME_PIXELS = 1.5;
const MAX_LEVELS_BELOW_ZOOM = 200;
const MAX_LEVELS_ABOVE_ZOOM = 3;

/** @param {PageState} state */
function buildFlameTree(state) {
  /** @type {FlameNode[]} */
  const stack = [];
  for (const [depth, id, total, self, calls] of state.report.paths ?? []) {
    const parent = stack[depth - 1];
    stack[depth] = { row: state.functions.get(id), parent, children: [], total, self, calls };
    parent?.children.push(stack[depth]);
  }
  return stack.at(0);
}

/**
 * From the node's parent up to the root.
 * @param {FlameNode} node
 */
function ancestorsOf(node) {
  const ancestors = [];
  for (let above = node.parent; above; above = above.parent) ancestors.push(above);
  return ancestors;
}

/**
 * The node of a new tree with the path that `node` had, or with as much of it as there is.
 * @param {FlameNode} root
 * @param {FlameNode} node
 */
function samePathIn(root, node) {
  let found = root;
  for (const step of [node, ...ancestorsOf(node)].reverse().slice(1)) {
    const next = found.children.find((child) => functionKey(child.row) === functionKey(step.row));
    if (!next) break;
    found = next;
  }
  return found;
}

/**
 * Warm for code and cool for zones, and the same for one name in every report.
 * @param {FunctionRow | undefined} row
 */
function frameColor(row) {
  if (!row) return "#cfd4db";
  let hash = 0;
  for (const character of row.name) hash = Math.imul(hash ^ character.charCodeAt(0), 0x9e3779b1);
  const hue = (row.isZone ? 170 : 10) + ((hash >>> 20) % 38);
  return `hsl(${hue} 86% ${67 + ((hash >>> 12) % 9)}%)`;
}

class FlameView {
  /** @param {PageState} state */
  constructor(state) {
    this.state = state;
    /** @type {FlameNode | undefined} */
    this.root = undefined;
    /** @type {FlameNode | undefined} */
    this.zoomed = undefined;
    this.pixels = 0;
    this.graph = byId("flame");
    this.graph.onmouseleave = () => this.describe(this.zoomed);
    byId("flame-reset").onclick = () => this.zoomTo(this.root);
    byId("flame-expand").onclick = () => this.toggleExpanded();
    addEventListener("resize", () => this.draw());
  }

  toggleExpanded() {
    const isExpanded = byId("report-view").classList.toggle("expanded");
    byId("flame-expand").textContent = isExpanded ? "Show the table" : "Expand";
    this.draw();
  }

  /** Takes the state's new report, and keeps the zoom. */
  load() {
    this.root = buildFlameTree(this.state);
    this.zoomed = this.root && this.zoomed ? samePathIn(this.root, this.zoomed) : this.root;
  }

  /** @param {FlameNode | undefined} node */
  zoomTo(node) {
    this.zoomed = node;
    byId("flame-scroll").scrollTop = 0;
    if (node?.row) this.state.select(node.row);
    else this.draw();
  }

  /** @param {FlameNode | undefined} node */
  describe(node) {
    const { report } = this.state;
    const readout = byId("flame-readout");
    readout.hidden = !node;
    if (!node) return;
    const format = measureFormat(report);
    readout.textContent = [
      `${marked(node.row, format(node.total))} (${formatShare(node.total, report.measure.total)})`,
      node.row && `self ${marked(node.row, format(node.self))}`,
      node.row?.calls !== undefined && marked(node.row, formatAmount(node.calls, "call")),
      node.row?.name ?? "all threads",
      node.row?.location,
    ]
      .filter(Boolean)
      .join("  \u00b7  ");
  }

  /**
   * @param {FlameNode} node
   * @param {number} level
   * @param {number} left A share of the graph's width, as is `width`.
   * @param {number} width
   */
  frame(node, level, left, width) {
    const { row } = node;
    const hasRoom = width * this.pixels > 24;
    const name = row?.shortName ?? row?.name ?? "all";
    const box = hasRoom ? nameElement("div", "frame", name) : element("div", "frame");
    box.classList.toggle("selected", row !== undefined && row === this.state.selected);
    box.classList.toggle("unmatched", row !== undefined && !matchesSearch(this.state, row));
    box.style.left = `${100 * left}%`;
    box.style.width = `${100 * width}%`;
    box.style.top = `${level * FRAME_HEIGHT}px`;
    box.style.background = frameColor(row);
    box.onmouseenter = () => this.describe(node);
    box.onclick = () => this.zoomTo(node);
    return box;
  }

  /**
   * Adds the frames of the zoomed node and of all below it, and returns the number of levels.
   * @param {FlameNode} zoomed
   * @param {number} firstLevel
   * @param {DocumentFragment} frames
   */
  addSubtree(zoomed, firstLevel, frames) {
    const queue = [{ node: zoomed, level: firstLevel, left: 0, width: 1 }];
    for (const { node, level, left, width } of queue) {
      frames.append(this.frame(node, level, left, width));
      if (level - firstLevel >= MAX_LEVELS_BELOW_ZOOM) continue;
      let childLeft = left;
      for (const child of node.children) {
        const childWidth = child.total / (zoomed.total || 1);
        if (childWidth * this.pixels < MIN_FRAME_PIXELS) break;
        queue.push({ node: child, level: level + 1, left: childLeft, width: childWidth });
        childLeft += childWidth;
      }
    }
    return queue[queue.length - 1].level + 1;
  }

  note() {
    const { whyNoPaths, pathsOmitted, measure } = this.state.report;
    if (whyNoPaths) return whyNoPaths;
    const help = `Callers are above callees, and width is ${measure.title}. Click a box to zoom in.`;
    if (!pathsOmitted) return help;
    return `${help} The ${formatCount(pathsOmitted)} smallest paths are left out.`;
  }

  draw() {
    const { zoomed } = this;
    byId("flame-note").textContent = this.note();
    byId("flame-expand").hidden = !zoomed;
    byId("flame-reset").hidden = zoomed === this.root;
    this.describe(zoomed);
    this.pixels = this.graph.clientWidth;
    const frames = document.createDocumentFragment();
    const above = zoomed ? ancestorsOf(zoomed).slice(0, MAX_LEVELS_ABOVE_ZOOM).reverse() : [];
    above.forEach((node, level) => {
      frames.appendChild(this.frame(node, level, 0, 1)).classList.add("above");
    });
    const levels = zoomed ? this.addSubtree(zoomed, above.length, frames) : 0;
    this.graph.style.height = `${levels * FRAME_HEIGHT}px`;
    this.graph.replaceChildren(frames);
  }
}
