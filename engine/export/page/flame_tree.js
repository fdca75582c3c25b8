// The call paths as a tree, and where the flame graph puts them.

/**
 * A call path, or a group: some children of `parent` that are too thin to draw one by one.
 * @typedef {object} FlameNode
 * @property {FunctionRow | undefined} row Undefined for the root and for a group.
 * @property {FlameNode | undefined} parent
 * @property {FlameNode[]} children Widest first. Of a group, its members.
 * @property {number} total
 * @property {number} self
 * @property {number} calls
 * @property {[from: number, to: number]} [members] Of a group, among its parent's children.
 */

/**
 * `left` and `width` are shares of the graph's width.
 * @typedef {{node: FlameNode, level: number, left: number, width: number}} FlameBox
 */

/**
 * Finds a node again in a later report.
 * @typedef {{keys: string[], members?: [from: number, to: number]}} FlameAddress
 */

const MIN_FRAME_PIXELS = 4;
const MAX_LEVELS_BELOW_ZOOM = 200;
const MAX_LEVELS_ABOVE_ZOOM = 3;
const PARTS_OF_A_GROUP = 16;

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

/** @param {FlameNode[]} nodes */
function totalOf(nodes) {
  return nodes.reduce((sum, node) => sum + node.total, 0);
}

/**
 * One that reaches the last child also stands for those that the report leaves out.
 * @param {FlameNode} parent
 * @param {number} from
 * @param {number} to
 * @returns {FlameNode}
 */
function groupOf(parent, from, to) {
  const children = parent.children.slice(from, to);
  const isLast = to >= parent.children.length;
  const leftOut = isLast ? parent.total - parent.self - totalOf(parent.children) : 0;
  const total = totalOf(children) + leftOut;
  return { row: undefined, parent, children, total, self: 0, calls: 0, members: [from, to] };
}

/**
 * @param {FlameNode} node
 * @returns {FlameAddress}
 */
function addressOf(node) {
  const path = [node, ...ancestorsOf(node)].reverse();
  return { keys: path.flatMap(({ row }) => (row ? [row.key] : [])), members: node.members };
}

/**
 * With as much of the path as there is.
 * @param {FlameNode} root
 * @param {FlameAddress} address
 */
function nodeAt(root, { keys, members }) {
  let found = root;
  for (const key of keys) {
    const next = found.children.find((child) => child.row?.key === key);
    if (!next) return found;
    found = next;
  }
  return members && members[0] < found.children.length ? groupOf(found, ...members) : found;
}

/**
 * Groups are made anew for each drawing.
 * @param {FlameNode} a
 * @param {FlameNode | undefined} b
 */
function isSameNode(a, b) {
  return a.members ? a.parent === b?.parent && `${a.members}` === `${b?.members}` : a === b;
}

/**
 * What is drawn below a node: the children that weigh at least `least`, and then the rest. That is
 * one group, but several below a group, or zooming in could never reach its members.
 * @param {FlameNode} node
 * @param {number} least
 */
function drawnChildren(node, least) {
  const drawn = node.children.filter((child) => child.total >= least);
  const parent = node.members && node.parent ? node.parent : node;
  const [first, end] = node.members ?? [0, node.children.length];
  const last = Math.min(end, parent.children.length);
  const step = Math.ceil((last - first) / (node.members ? PARTS_OF_A_GROUP : 1)) || 1;
  let from = first + drawn.length;
  if (from === last && node.members) return drawn;
  do drawn.push(groupOf(parent, from, Math.min(from + step, last)));
  while ((from += step) < last);
  return drawn.filter((child) => child.total > 0);
}

/**
 * Level by level from the top, and from left to right.
 * @param {FlameNode} zoomed
 * @param {number} pixels The graph's width.
 * @returns {FlameBox[]}
 */
function layOutFlame(zoomed, pixels) {
  const above = ancestorsOf(zoomed).slice(0, MAX_LEVELS_ABOVE_ZOOM).reverse();
  const least = Math.max(1, (zoomed.total * MIN_FRAME_PIXELS) / pixels);
  const below = [{ node: zoomed, level: above.length, left: 0, width: 1 }];
  for (const { node, level, left } of below) {
    if (node.members && node !== zoomed) continue;
    const isLastLevel = level - above.length >= MAX_LEVELS_BELOW_ZOOM;
    let childLeft = left;
    for (const child of drawnChildren(node, isLastLevel ? Infinity : least)) {
      const width = child.total / zoomed.total;
      below.push({ node: child, level: level + 1, left: childLeft, width });
      childLeft += width;
    }
  }
  return [...above.map((node, level) => ({ node, level, left: 0, width: 1 })), ...below];
}
