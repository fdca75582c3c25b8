// The flame graph, callers above callees, for the mouse and the keyboard.

const FRAME_HEIGHT = 20;
const CHARACTER_PIXELS = 7.5;
const FEWEST_OF_A_CUT_NAME = 6;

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

/** @param {FlameNode} group */
function groupName({ children }) {
  return children.length ? `${formatCount(children.length)} more` : "more";
}

/**
 * Whether the search finds anything that a box stands for.
 * @param {PageState} state
 * @param {FlameNode} node
 */
function frameMatches(state, node) {
  if (!state.matches || !node.members) return !node.row || matchesSearch(state, node.row);
  const inside = [...node.children];
  for (const { row, children } of inside) {
    if (row && matchesSearch(state, row)) return true;
    for (const child of children) inside.push(child);
  }
  return false;
}

class FlameView {
  /** @param {PageState} state */
  constructor(state) {
    this.state = state;
    /** @type {FlameNode | undefined} */
    this.root = undefined;
    /** @type {FlameNode | undefined} */
    this.zoomed = undefined;
    /** @type {FlameNode | undefined} */
    this.cursor = undefined;
    /** @type {FlameNode | undefined} */
    this.hovered = undefined;
    /**
     * What the reader chose. It outlasts a report that lacks it, as a run's first ones may.
     * @type {{zoomed: FlameAddress, cursor: FlameAddress}}
     */
    this.chosen = { zoomed: { keys: [] }, cursor: { keys: [] } };
    /** @type {FlameBox[]} */
    this.boxes = [];
    this.pixels = 0;
    this.graph = byId("flame");
    this.graph.onmouseleave = () => this.hover(undefined);
    this.graph.onfocus = this.graph.onblur = () => this.drawNote();
    byId("flame-reset").onclick = () => {
      this.graph.focus();
      this.zoomTo(this.root);
    };
    byId("flame-expand").onclick = () => this.toggleExpanded();
    addEventListener("resize", () => this.draw());
  }

  toggleExpanded() {
    const isExpanded = byId("report-view").classList.toggle("expanded");
    byId("flame-expand").textContent = isExpanded ? "Show the table" : "Expand";
    this.draw();
  }

  /** Takes the state's new report, and keeps the zoom and the cursor. */
  load() {
    this.root = buildFlameTree(this.state);
    this.zoomed = this.root && nodeAt(this.root, this.chosen.zoomed);
    this.cursor = this.root && nodeAt(this.root, this.chosen.cursor);
    this.hovered = this.root && this.hovered && nodeAt(this.root, addressOf(this.hovered));
  }

  /** @param {FlameNode | undefined} node */
  zoomTo(node) {
    if (!node || (node.members && !node.children.length)) return;
    this.zoomed = node;
    this.chosen.zoomed = addressOf(node);
    byId("flame-scroll").scrollTop = 0;
    this.moveTo(node);
  }

  /** @param {FlameNode | undefined} node */
  moveTo(node) {
    if (!node) return;
    this.cursor = node;
    this.chosen.cursor = addressOf(node);
    this.hovered = undefined;
    if (node.row) this.state.select(node.row);
    else this.draw();
    const view = byId("flame-scroll");
    const top = (this.cursorBox()?.level ?? 0) * FRAME_HEIGHT;
    view.scrollTop = Math.min(top, Math.max(view.scrollTop, top + FRAME_HEIGHT - view.clientHeight));
  }

  /** The zoomed one, if the cursor's is not drawn. */
  cursorBox() {
    /** @param {FlameNode | undefined} wanted */
    const boxOf = (wanted) => this.boxes.find(({ node }) => isSameNode(node, wanted));
    return boxOf(this.cursor) ?? boxOf(this.zoomed);
  }

  /**
   * @param {string} key
   * @returns {(() => void) | undefined}
   */
  actionFor(key) {
    const at = this.cursorBox();
    if (!at) return undefined;
    const row = this.boxes.filter(({ level }) => level === at.level);
    /** @param {number} level */
    const under = (level) =>
      this.boxes.find(
        (box) =>
          box.level === level &&
          box.left + box.width > at.left + 1e-9 &&
          box.left < at.left + at.width - 1e-9,
      )?.node;
    const zoomOut = () => this.zoomTo(this.zoomed?.parent);
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowLeft: () => this.moveTo(row[row.indexOf(at) - 1]?.node),
      ArrowRight: () => this.moveTo(row[row.indexOf(at) + 1]?.node),
      ArrowUp: () => (at.node === this.zoomed ? zoomOut() : this.moveTo(under(at.level - 1))),
      ArrowDown: () => this.moveTo(under(at.level + 1)),
      Enter: () => this.zoomTo(at.node),
      Backspace: zoomOut,
    };
    return actions[key];
  }

  /** @param {FlameNode | undefined} node */
  hover(node) {
    this.hovered = node;
    this.drawReadout();
  }

  drawReadout() {
    const { report } = this.state;
    const node = this.hovered ?? this.cursorBox()?.node;
    const readout = byId("flame-readout");
    readout.hidden = !node;
    if (!node) return;
    const format = measureFormat(report);
    const members = node.members && node.children.slice(0, 5).map(({ row }) => row?.name);
    const parts = [
      `${marked(node.row, format(node.total))} (${formatShare(node.total, report.measure.total)})`,
      node.row && `self ${marked(node.row, format(node.self))}`,
      node.row?.calls !== undefined && marked(node.row, formatAmount(node.calls, "call")),
      members ? `${groupName(node)}, too thin to draw` : (node.row?.name ?? "all threads"),
      members?.join(", ") ?? node.row?.location,
    ];
    updateChildren(readout, [document.createTextNode(parts.filter(Boolean).join("  \u00b7  "))]);
  }

  /** @param {FlameBox} box */
  frame({ node, level, left, width }) {
    const { row } = node;
    const name = node.members ? groupName(node) : (row?.shortName ?? row?.name ?? "all");
    const characters = node.members ? name.length : Math.min(name.length, FEWEST_OF_A_CUT_NAME);
    const hasRoom = width * this.pixels > (characters + 1) * CHARACTER_PIXELS;
    const frame = hasRoom ? nameElement("div", "frame", name) : element("div", "frame");
    frame.classList.toggle("group", node.members !== undefined);
    frame.classList.toggle("selected", row !== undefined && row === this.state.selected);
    frame.classList.toggle("unmatched", !frameMatches(this.state, node));
    frame.style.left = `${100 * left}%`;
    frame.style.width = `${100 * width}%`;
    frame.style.top = `${level * FRAME_HEIGHT}px`;
    if (!node.members) frame.style.background = frameColor(row);
    frame.onmouseenter = () => this.hover(node);
    frame.onclick = () => this.zoomTo(node);
    return frame;
  }

  drawNote() {
    const { whyNoPaths, pathsOmitted, measure } = this.state.report;
    const help =
      document.activeElement === this.graph
        ? "Arrows move, Enter zooms in, Backspace zooms out, Esc shows all."
        : "Click a box to zoom in, or press f to use the keys.";
    const cut = pathsOmitted ? ` The ${formatCount(pathsOmitted)} smallest paths have no names.` : "";
    byId("flame-note").textContent =
      whyNoPaths ?? `Callers are above callees, and width is ${measure.title}. ${help}${cut}`;
  }

  draw() {
    const { zoomed } = this;
    byId("flame-expand").hidden = this.graph.hidden = !zoomed;
    byId("flame-reset").hidden = zoomed === this.root;
    this.pixels = this.graph.clientWidth;
    this.boxes = zoomed ? layOutFlame(zoomed, this.pixels) : [];
    const cursor = this.cursorBox();
    const zoomedAt = this.boxes.findIndex(({ node }) => node === zoomed);
    const frames = this.boxes.map((box, index) => {
      const frame = this.frame(box);
      frame.classList.toggle("above", index < zoomedAt);
      frame.classList.toggle("cursor", box === cursor);
      return frame;
    });
    this.graph.style.height = `${((this.boxes.at(-1)?.level ?? -1) + 1) * FRAME_HEIGHT}px`;
    updateChildren(this.graph, frames);
    this.drawNote();
    this.drawReadout();
  }
}
