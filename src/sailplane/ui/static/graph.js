// One tree from left to right: the claim, its composite resources, their resources, and each one's ID in the cloud.

import { MARKS, svg } from "./dom.js";
import { childrenOf, object } from "./model.js";

const WIDTH = 215, HEIGHT = 36, COLUMN = 250, ROW = 42, MARGIN = 12, MOST_ROWS = 300;
const cut = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

export function graph(root, chosen, choose) {
  const shapes = [], edges = [];
  let rows = 0, columns = 0;

  function box(column, y, classes, id, title, first, second) {
    columns = Math.max(columns, column + 1);
    const transform = `translate(${MARGIN + column * COLUMN} ${y})`;
    shapes.push(svg("g", { class: classes, transform, onclick: () => choose(id) },
      svg("title", {}, title),
      svg("rect", { width: WIDTH, height: HEIGHT, rx: 6 }),
      svg("text", { x: 10, y: 15 }, first),
      svg("text", { x: 10, y: 29, class: "faint" }, cut(second, 29))));
  }

  function edge(column, from, to) {
    const x = MARGIN + column * COLUMN + WIDTH, gap = COLUMN - WIDTH, [a, b] = [from + HEIGHT / 2, to + HEIGHT / 2];
    edges.push(svg("path", { d: `M${x} ${a}C${x + gap / 2} ${a} ${x + gap / 2} ${b} ${x + gap} ${b}` }));
  }

  function place(id, column) {
    const each = object(id), below = [], children = childrenOf(id);
    for (const child of children) if (rows < MOST_ROWS) below.push(place(child, column + 1));
    if (below.length < children.length) {
      below.push(MARGIN + rows++ * ROW);
      box(column + 1, below.at(-1), "cloud", id, "", `${children.length - below.length + 1} more`, "The list has them all");
    }
    const y = below.length ? (below[0] + below[Math.min(below.length, 9) - 1]) / 2 : MARGIN + rows++ * ROW;
    const heading = [svg("tspan", { class: "mark" }, `${MARKS[each.health]} `), cut(each.kind, 27)];
    box(column, y, `${each.health}${id === chosen ? " chosen" : ""}`, id, `${each.label}: ${each.state}`, heading, each.role || each.label);
    for (const to of below) edge(column, y, to);
    if (each.cloud) {
      box(column + 1, y, "cloud", id, each.cloud, "In the cloud", each.cloud);
      edge(column, y, y);
    }
    return y;
  }

  place(root, 0);
  const size = { width: 2 * MARGIN + columns * COLUMN - (COLUMN - WIDTH), height: 2 * MARGIN + rows * ROW - (ROW - HEIGHT) };
  return svg("svg", { ...size, role: "img", "aria-label": `The tree of ${object(root).label}` }, edges, shapes);
}
