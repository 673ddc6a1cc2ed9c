// The list of objects, with its search and keyboard handling. Only the rows in view are in the document.

import { details } from "./details.js";
import { MARKS, byId, html } from "./dom.js";
import { graph } from "./graph.js";
import { ask, childrenOf, object, objects, parents, rootOf, roots, take } from "./model.js";

const ROW = 28, SPARE_ROWS = 10, PAUSE = 250, RETRY = 2000, HEALTHS = ["ready", "waiting", "failing"];
const list = byId("list"), folded = new Set();
let lines = [], chosen = null, only = null, resting;

function arrange() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean), narrows = only || words.length;
  const fits = (each) => (!only || each.health === only) && words.every((word) => each.text.includes(word));
  const under = (id, level) => {
    const children = childrenOf(id), isOpen = narrows || !folded.has(id);
    const below = isOpen ? children.flatMap((child) => under(child, level + 1)) : [];
    return below.length || fits(object(id)) ? [{ id, level, isOpen: children.length ? Boolean(isOpen) : undefined }, ...below] : [];
  };
  lines = roots.flatMap((id) => under(id, 1));
  byId("rows").style.height = `${lines.length * ROW}px`;
  paint();
}

function row({ id, level, isOpen }, index) {
  const each = object(id);
  const element = html("div", {
    id: `row-${index}`, class: `row ${each.health}`, role: "treeitem", title: each.message || each.state,
    "aria-level": level, "aria-expanded": isOpen, "aria-selected": id === chosen, onclick: () => choose(id),
  },
    html("span", { class: "twist", "aria-hidden": true, onclick: () => fold(id, isOpen) }, { true: "▾", false: "▸" }[isOpen] ?? ""),
    html("span", { class: "mark", role: "img", "aria-label": each.state }, MARKS[each.health]),
    html("span", { class: "faint" }, each.kind),
    html("span", { class: "name" }, each.label));
  Object.assign(element.style, { top: `${index * ROW}px`, paddingLeft: `${level * 16 - 8}px` });
  return element;
}

function paint() {
  const first = Math.max(Math.floor(list.scrollTop / ROW) - SPARE_ROWS, 0);
  const inView = lines.slice(first, first + Math.ceil(list.clientHeight / ROW) + 2 * SPARE_ROWS);
  const empty = html("p", {}, objects.size ? "Nothing matches." : "There are no claims, composite or managed resources yet.");
  byId("rows").replaceChildren(...(lines.length ? inView.map((line, at) => row(line, first + at)) : [empty]));
  list.setAttribute("aria-activedescendant", `row-${lines.findIndex((line) => line.id === chosen)}`);
}

function fold(id, isFolded) {
  isFolded ? folded.add(id) : folded.delete(id);
  arrange();
}

function choose(id) {
  chosen = id;
  const top = lines.findIndex((line) => line.id === id) * ROW;
  if (top >= 0) list.scrollTop = Math.min(Math.max(list.scrollTop, top + ROW - list.clientHeight), top);
  paint();
  draw();
  byId("graph").querySelector(".chosen")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  // Debounce, so that holding an arrow key does not request the details of every row on the way.
  clearTimeout(resting);
  resting = setTimeout(() => details(id), 100);
}

const draw = () => byId("graph").replaceChildren(graph(rootOf(chosen), chosen, choose));

function count() {
  HEALTHS.forEach((health, index) => {
    const button = byId("filters").children[index];
    button.lastChild.textContent = ` ${[...objects.values()].filter((each) => each.health === health).length} ${health}`;
    button.setAttribute("aria-pressed", only === health);
  });
}

list.addEventListener("keydown", (event) => {
  const at = lines.findIndex((line) => line.id === chosen), line = lines[at], page = Math.floor(list.clientHeight / ROW);
  const next = { ArrowDown: at + 1, ArrowUp: at - 1, PageDown: at + page, PageUp: at - page, Home: 0, End: Infinity }[event.key];
  if (next !== undefined && lines.length) choose(lines[Math.min(Math.max(next, 0), lines.length - 1)].id);
  else if (event.key === "ArrowRight" && line) fold(chosen, false);
  else if (event.key === "ArrowLeft" && line) line.isOpen ? fold(chosen, true) : choose(parents.get(chosen) ?? chosen);
  else return;
  event.preventDefault();
});
list.addEventListener("scroll", paint);
addEventListener("resize", paint);
byId("search").addEventListener("input", arrange);
byId("search").addEventListener("keydown", ({ key }) => ["Enter", "ArrowDown"].includes(key) && list.focus());
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === byId("search")) return;
  event.preventDefault();
  byId("search").focus();
});
byId("filters").append(...HEALTHS.map((health) => {
  const toggle = () => {
    only = only === health ? null : health;
    count();
    arrange();
  };
  return html("button", { class: health, onclick: toggle }, html("span", { class: "mark", "aria-hidden": true }, MARKS[health]), "");
}));

function complain(text) {
  byId("problem").textContent = text;
  byId("problem").hidden = !text;
}

for (let since = 0; ; ) {
  let pause = PAUSE;
  try {
    const { version, rows, problems, cluster } = await ask("changes", { since });
    since = version;
    take(rows);
    complain(problems.join(" "));
    Object.assign(byId("cluster"), { textContent: cluster.split(" of ")[0], title: cluster });
    count();
    arrange();
    if (chosen && Object.keys(rows).some((id) => rootOf(id) === rootOf(chosen))) {
      draw();
      details(chosen, { isRefresh: true });
    }
  } catch (error) {
    complain(error instanceof TypeError ? "`sailplane ui` does not answer, so this may be out of date." : error.message);
    pause = RETRY;
  }
  await new Promise((resolve) => setTimeout(resolve, pause));
}
