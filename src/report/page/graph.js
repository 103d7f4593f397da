// A schedule on base and on head: launches in order, arcs for the data that flows between them,
// and lines across to what each became.

const GRAPH = { width: 1100, arcs: 130, box: 340, height: 24, pitch: 32, top: 26, name: 32 };
const MOST_UNFOLDED = 14;
const MOST_DRAWN = 600;

const isReshaped = (node) => node.state !== "same" && node.state !== "changed";

// The sets of launches that changed, and of those that feed one that was reshaped.
function notableSets(graphs) {
  const sets = new Set([0]);
  for (const nodes of graphs)
    for (const node of nodes) {
      if (node.state !== "same") sets.add(node.set);
      if (isReshaped(node)) for (const i of node.after) sets.add(nodes[i].set);
    }
  return sets;
}

// Rows of { node, index, y }, with one of { hidden, y } for each run that is not shown.
function placeNodes(nodes, isShown) {
  const rows = [];
  nodes.forEach((node, index) => {
    const y = GRAPH.top + rows.length * GRAPH.pitch + GRAPH.height / 2;
    if (isShown(node) && rows.length < MOST_DRAWN) rows.push({ node, index, y });
    else if (rows.at(-1)?.hidden) rows.at(-1).hidden++;
    else rows.push({ hidden: 1, y });
  });
  return rows;
}

const boxLeft = (side) => (side ? GRAPH.width - GRAPH.arcs - GRAPH.box : GRAPH.arcs);

function drawArcs(rows, side) {
  const byIndex = new Map(rows.map((row) => [row.index, row]));
  const x = boxLeft(side) + (side ? GRAPH.box : 0);
  const outward = side ? 1 : -1;
  return rows.flatMap((to) =>
    [...new Set(to.node?.after)]
      .filter((index) => byIndex.has(index))
      .map((index) => {
        const from = byIndex.get(index);
        const bend = x + outward * Math.min(14 + 6 * Math.sqrt(to.y - from.y), 1.3 * GRAPH.arcs);
        const [start, end] = [from.y + 5, to.y - 5];
        const tip = `M${x + outward * 6},${end - 4} L${x},${end} L${x + outward * 7},${end + 2}`;
        const d = `M${x},${start} C${bend},${start} ${bend},${end} ${x},${end} ${tip}`;
        const involved = isReshaped(from.node) || isReshaped(to.node);
        const arc = svg("path", { class: involved ? "flow involved" : "flow", d });
        for (const row of [from, to]) (row.arcs ??= []).push(arc);
        return arc;
      }),
  );
}

function drawNode(row, side) {
  const x = boxLeft(side);
  const text = (attributes, words) => svg("text", { y: row.y + 4, ...attributes }, words);
  if (row.hidden) return text({ x: x + 8, class: "faint" }, `⋮ ${count(row.hidden)} more`);
  const { name, state } = row.node;
  const light = (lit) => () => row.arcs?.forEach((arc) => arc.classList.toggle("lit", lit));
  const label = name.length > GRAPH.name ? `${name.slice(0, GRAPH.name - 1)}…` : name;
  return svg(
    "g",
    { class: state, mouseenter: light(true), mouseleave: light(false) },
    svg("title", {}, `${name}: ${state}`),
    svg("rect", { x, y: row.y - GRAPH.height / 2, width: GRAPH.box, height: GRAPH.height, rx: 5 }),
    text({ x: x + 8, class: "faint" }, `#${row.index + 1}`),
    text({ x: x + 46 }, label),
    state !== "same" && text({ x: x + GRAPH.box - 8, class: "state", "text-anchor": "end" }, state),
  );
}

function drawLinks([base, head]) {
  const [left, right] = [boxLeft(0) + GRAPH.box, boxLeft(1)];
  const middle = (left + right) / 2;
  return base
    .filter((from) => from.node?.set)
    .map((from) =>
      head
        .filter((to) => to.node?.set === from.node.set)
        .map((to) => {
          const d = `M${left},${from.y} C${middle},${from.y} ${middle},${to.y} ${right},${to.y}`;
          return svg("path", { class: from.node.state, d });
        }),
    );
}

function drawGraphs(graphs, isShown) {
  const sides = graphs.map((nodes) => placeNodes(nodes, isShown));
  const height = GRAPH.top + Math.max(...sides.map((rows) => rows.length)) * GRAPH.pitch;
  const titles = graphs.map((nodes, side) => {
    const words = `${side ? "head" : "base"}: ${count(nodes.length)} launch${nodes.length === 1 ? "" : "es"}`;
    return svg("text", { x: boxLeft(side), y: 14, class: "faint" }, words);
  });
  const picture = svg(
    "svg",
    {
      class: "graph",
      viewBox: `0 0 ${GRAPH.width} ${height}`,
      role: "img",
      "aria-label": "Launches on base and head",
    },
    titles,
    drawLinks(sides),
    sides.map((rows, side) => [drawArcs(rows, side), rows.map((row) => drawNode(row, side))]),
  );
  const legend = "Arrows lead from a launch to those that use what it wrote.";
  return [html("div", { class: "scroll" }, picture), faint(legend)];
}

// Views for tabs().
function graphViews(graphs) {
  const whole = ["All launches", () => drawGraphs(graphs, () => true)];
  const notable = notableSets(graphs);
  if (graphs.every((nodes) => nodes.length <= MOST_UNFOLDED) || notable.size === 1) return [whole];
  return [["What changed", () => drawGraphs(graphs, (node) => notable.has(node.set))], whole];
}
