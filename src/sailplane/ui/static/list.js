// The list of objects, with its search, filters and keys. Only the rows in view are in the document.

import { adjust, go, href, hrefOf, place } from "./address.js";
import { byId, classes, html, update } from "./dom.js";
import { ancestorsOf, cached, model, parentOf } from "./model.js";
import { counted, icon, marked, number } from "./parts.js";
import { redraw } from "./redraw.js";
import { best, excerpt, matches, placesOf, wordsOf } from "./search.js";

const PLAIN_ROW = 28, SEARCH_ROW = 44, MARGIN = 12, SPARE_ROWS = 10, INDENT = 14;
// With more objects than this, the trees start folded.
const MOST_UNFOLDED = 150;
const list = byId("list"), search = byId("search"), choices = new Map();
let folds = 0, revealed = null, narrowedBy = "", anchor = {};

const rowHeight = () => (wordsOf(place.search).length ? SEARCH_ROW : PLAIN_ROW);

// A search or a filter leaves the matches, and the objects above them as context.
const arrange = cached((text, health) => {
  const words = wordsOf(text), narrows = Boolean(words.length || health), lines = [];
  function add(each, depth, position, siblings) {
    const isOpen = narrows || (choices.get(each.id) ?? (model.total <= MOST_UNFOLDED || depth > 1));
    const isMatch = (!health || each.level === health) && matches(each, words);
    // A screen reader cannot count siblings that are not in the document.
    const rank = narrows ? {} : { "aria-posinset": position + 1, "aria-setsize": siblings.length };
    const length = lines.push({ each, depth, isMatch, rank, isOpen: each.below.length ? isOpen : undefined });
    if (isOpen) each.below.forEach((child, ...where) => add(child, depth + 1, ...where));
    if (!isMatch && lines.length === length) lines.pop();
  }
  model.roots.forEach((root, ...where) => add(root, 1, ...where));
  const found = lines.filter((line) => line.isMatch).map((line) => line.each);
  return { lines, words, found: narrows ? found : null, positions: new Map(lines.map((line, at) => [line.each.id, at])) };
});
const current = () => arrange(place.search, place.health, folds);

function row({ each, depth, isOpen, isMatch, rank }, at, words) {
  const [field, text] = (isMatch && words.length && placesOf(each, words)[0]) || ["name", each.name];
  return html("a", {
    id: each.id === place.object ? `row-${at}` : undefined, class: classes("row", each.level, !isMatch && "context"),
    href: hrefOf(each.id), role: "treeitem", tabindex: -1, title: `${each.label}: ${each.state}`, "data-id": each.id,
    ...rank, "aria-level": depth, "aria-expanded": isOpen, "aria-selected": each.id === place.object,
    style: `top: ${at * rowHeight()}px; height: ${rowHeight()}px; padding-left: ${(depth - 1) * INDENT + 2}px`,
  },
    html("span", { class: "twist" }, isOpen !== undefined && icon("twist")),
    icon(each.level, each.state),
    html("span", { class: "line" },
      html("span", { class: "name cut-off" }, marked(each.title, words)),
      html("span", { class: "kind cut-off" }, marked(each.kind, words), depth === 1 && each.namespace && ` in ${each.namespace}`),
      each.isMarked && icon("held", "Needs attention"),
      isOpen === false && html("span", { class: "size" }, number(each.size))),
    words.length > 0 && isMatch && html("span", { class: "found cut-off", title: field }, marked(excerpt(text, words, 8), words)));
}

function filters() {
  const levels = ["ready", "waiting", "failing", ...(model.counts.paused || place.health === "paused" ? ["paused"] : [])];
  return levels.map((level) => html("button", { class: classes(!model.counts[level] && "none"), "data-level": level, "aria-pressed": place.health === level },
    icon(level), `${number(model.counts[level] ?? 0)} ${level}`));
}

function summary(found) {
  if (model.loading) return "Loading…";
  if (!found) return counted(model.total, "object");
  return found.length ? `${number(found.length)} of ${counted(model.total, "object")}` : "Nothing matches";
}

// Unfolds the trees down to a newly selected object. Returns whether the list must scroll to it.
function reveal() {
  const narrowing = `${place.search}\n${place.health}`, path = [...ancestorsOf(place.object), place.object].join();
  if (narrowing !== narrowedBy) [narrowedBy, list.scrollTop, revealed] = [narrowing, 0, null];
  if (revealed === path || !model.objects.size) return false;
  revealed = path;
  for (const id of ancestorsOf(place.object)) choices.set(id, true);
  folds++;
  return true;
}

// `top` is where the selected row is now. It is NaN if there is none.
function scroll(top, mustShow) {
  const overhang = (at) => Math.min(Math.max(at + rowHeight() + MARGIN - list.clientHeight - list.scrollTop, 0), at - list.scrollTop);
  const distance = overhang(top);
  // A step of the arrow keys scrolls as little as it must, and a jump puts the row in the middle.
  if (mustShow && distance) list.scrollTop = Math.abs(distance) > 2 * rowHeight() ? top - list.clientHeight / 2 : list.scrollTop + distance;
  // Objects that come and go above a selected row in view do not move it.
  else if (anchor.folds === folds && list.scrollTop && top - anchor.top && !overhang(anchor.top)) list.scrollTop += top - anchor.top;
  anchor = { top, folds };
}

export function drawList() {
  const mustScroll = reveal(), { lines, words, found, positions } = current(), height = rowHeight();
  if (search.value !== place.search) search.value = place.search;
  update(byId("filters"), filters());
  update(byId("count"), summary(found));
  list.classList.toggle("fruitless", found?.length === 0);
  byId("rows").style.height = `${lines.length * height}px`;
  scroll(positions.get(place.object) * height, mustScroll);
  const first = Math.max(Math.floor(list.scrollTop / height) - SPARE_ROWS, 0);
  const inView = lines.slice(first, first + Math.ceil(list.clientHeight / height) + 2 * SPARE_ROWS);
  update(byId("rows"), inView.map((line, at) => row(line, first + at, words)));
  const chosen = byId("rows").querySelector("[aria-selected=true]");
  chosen ? list.setAttribute("aria-activedescendant", chosen.id) : list.removeAttribute("aria-activedescendant");
}

function setOpen(id, isOpen) {
  choices.set(id, isOpen);
  folds++;
  redraw();
}

list.addEventListener("scroll", drawList);
list.addEventListener("click", (event) => {
  const clicked = event.target.closest(".row");
  list.focus();
  if (!event.target.closest(".twist") || !clicked.ariaExpanded) return;
  event.preventDefault();
  setOpen(clicked.dataset.id, clicked.ariaExpanded === "false");
});

list.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const { lines, positions, found } = current(), at = positions.get(place.object) ?? -1, line = lines[at];
  const page = Math.floor(list.clientHeight / rowHeight()), choose = (id) => adjust({ view: "", object: id });
  const next = { ArrowDown: at + 1, ArrowUp: at - 1, PageDown: at + page, PageUp: at - page, Home: 0, End: Infinity }[event.key];
  if (next !== undefined && lines.length) choose(lines[Math.min(Math.max(next, 0), lines.length - 1)].each.id);
  else if (event.key === "ArrowRight" && line) setOpen(place.object, true);
  else if (event.key === "ArrowLeft" && line?.isOpen && !found) setOpen(place.object, false);
  else if (event.key === "ArrowLeft" && line) choose(parentOf(place.object) ?? place.object);
  else if (event.key === "Enter") byId("main").focus();
  else return;
  event.preventDefault();
});

// The first letter of a search is a step in the history, and the others are not.
search.addEventListener("input", () => (place.search ? adjust({ search: search.value }) : go(href({ search: search.value }))));
search.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" && event.key !== "ArrowDown") return;
  const { found, words, lines } = current(), winner = found ? best(found, words) : lines[0]?.each;
  if (!winner) return;
  event.preventDefault();
  // These two tabs mark the words of the search.
  go(hrefOf(winner.id, { tab: place.tab === "yaml" ? "yaml" : "" }));
  list.focus();
});

byId("filters").addEventListener("click", ({ target }) => {
  const level = target.closest("button")?.dataset.level;
  if (level) go(href({ health: place.health === level ? "" : level }));
});

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  search.focus();
  search.select();
});
