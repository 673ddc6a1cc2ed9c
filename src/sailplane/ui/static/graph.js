// The selected object's tree, with an arrow for each reference. Objects of other trees appear where an arrow meets them.

import { hrefOf } from "./address.js";
import { byId, classes, html, svg } from "./dom.js";
import { flatten, layOut } from "./graph-layout.js";
import { ancestorsOf, object, rootOf } from "./model.js";
import { icon, nameOf, number } from "./parts.js";
import { referencesOf, referrersOf } from "./references.js";

// A larger tree shows what matters most. The list has the rest.
const MOST_BOXES = 60, MOST_IN_A_FRAME = 24, MOST_OUTSIDE = 8;
const SMALLEST_SCALE = 0.8, BORDER = 28;

function treeItems(chosen, neighbours) {
  const near = new Set([chosen, ...neighbours].flatMap(({ id }) => [id, ...ancestorsOf(id)]));
  const path = new Set([chosen.id, ...ancestorsOf(chosen.id)]);
  const urgency = (each) => (path.has(each.id) ? 4 : near.has(each.id) ? 3 : { failing: 2, ready: 0 }[each.level] ?? 1);
  let room = MOST_BOXES;
  function itemOf(each) {
    const most = Math.max(Math.min(room, MOST_IN_A_FRAME), path.has(each.id) ? 1 : 0);
    if (!each.below.length || !most) return { id: each.id, each };
    const kept = each.below.length > most ? each.below.toSorted((a, b) => urgency(b) - urgency(a)).slice(0, Math.max(most - 1, 1)) : each.below;
    room -= kept.length;
    const more = each.below.length - kept.length;
    return { id: each.id, each, items: [...kept.map(itemOf), ...(more ? [{ id: `more of ${each.id}`, more }] : [])] };
  }
  return itemOf(object(rootOf(chosen.id)));
}

function contents(chosen) {
  const targets = referencesOf(chosen).flatMap((each) => each.targets), referrers = referrersOf(chosen).map((each) => each.from);
  const tree = treeItems(chosen, [...targets, ...referrers]), inside = flatten([tree]).flatMap((item) => item.each ?? []);
  const named = inside.flatMap((each) => referencesOf(each, []).flatMap((found) => found.targets));
  const others = new Map([...targets, ...referrers, ...named].filter((each) => rootOf(each.id) !== tree.id).map((each) => [each.id, each]));
  const outside = [...others.values()].slice(0, MOST_OUTSIDE), shown = [...inside, ...outside], ids = new Set(shown.map((each) => each.id));
  const edges = shown.flatMap((from) => referencesOf(from, shown).flatMap(({ link, targets }) =>
    targets.filter((to) => ids.has(to.id) && to !== from).map((to) => ({ from: from.id, to: to.id, isPending: !link.name }))));
  const more = others.size > outside.length ? [{ id: "more outside", more: others.size - outside.length }] : [];
  return { tops: [tree, ...outside.map((each) => ({ id: each.id, each, isOutside: true })), ...more], edges };
}

function shape({ each, items, more, isOutside, x, y, width, height }, chosen) {
  const style = `left: ${x}px; top: ${y}px; width: ${width}px; height: ${height}px`;
  if (more) return html("div", { class: "box more", style }, `${number(more)} more`);
  const isChosen = each.id === chosen.id, link = { href: hrefOf(each.id), title: `${each.label}: ${each.state}`, "aria-current": isChosen ? "true" : undefined };
  const title = [icon(each.level, each.state), html("b", { class: "cut-off" }, nameOf(each))], flag = each.isMarked && icon("held", "Needs attention");
  if (items) {
    return html("div", { class: classes("frame", isChosen && "chosen"), style },
      html("a", link, title, html("span", { class: "faint cut-off" }, each.kind), flag));
  }
  return html("a", { ...link, class: classes("box", each.level, isChosen && "chosen", isOutside && "outside"), style },
    html("span", { class: "line" }, title, flag),
    html("span", { class: "faint cut-off" }, each.kind),
    each.cloud ? html("code", { class: "faint cut-off" }, each.cloud) : html("span", { class: "faint cut-off" }, each.state));
}

function arrow({ from, to, isPending }, places, chosen) {
  const a = places.get(from), b = places.get(to), middle = (item) => item.y + item.height / 2;
  // An arrow runs to the left, unless references form a cycle.
  const isLeftward = b.x + b.width <= a.x, start = isLeftward ? a.x : a.x + a.width, end = b.x >= start ? b.x : b.x + b.width;
  const bend = Math.max(Math.abs(end - start) / 2, 20), out = isLeftward ? -bend : bend, into = end === b.x ? -bend : bend;
  const d = `M${start} ${middle(a)}C${start + out} ${middle(a)} ${end + into} ${middle(b)} ${end} ${middle(b)}`;
  return svg("path", { d, class: classes([from, to].includes(chosen.id) && "near", isPending && "pending") });
}

// Returns nothing for an object that stands alone.
export function graph(chosen) {
  const { tops, edges } = contents(chosen), items = flatten(tops);
  if (items.length < 2) return null;
  const main = byId("main"), room = main.clientWidth - 2 * parseFloat(getComputedStyle(main).paddingLeft) - BORDER;
  const { width, height } = layOut(tops, edges, room), places = new Map(items.map((item) => [item.id, item]));
  const scale = Math.min(Math.max(room / width, SMALLEST_SCALE), 1), isNear = (edge) => [edge.from, edge.to].includes(chosen.id);
  // Frames lie under the arrows, and boxes above them.
  return html("div", { id: "graph", role: "group", "aria-label": "Graph of the tree and its references" },
    html("div", { class: "drawing", style: `width: ${width}px; height: ${height}px; zoom: ${scale.toFixed(3)}` },
      items.filter((item) => item.items).map((item) => shape(item, chosen)),
      svg("svg", { width, height, "aria-hidden": true }, edges.sort((a, b) => isNear(a) - isNear(b)).map((edge) => arrow(edge, places, chosen))),
      items.filter((item) => !item.items).map((item) => shape(item, chosen))));
}

// Scrolls the graph, and nothing around it, until the selected object is in view.
export function scrollToChosen() {
  const frame = byId("graph"), chosen = frame?.querySelector("[aria-current]");
  if (!chosen) return;
  const outer = frame.getBoundingClientRect(), inner = chosen.getBoundingClientRect();
  const overhang = (start, end) => Math.min(Math.max(inner[end] + BORDER - outer[end], 0), inner[start] - BORDER - outer[start]);
  frame.scrollBy(overhang("left", "right"), overhang("top", "bottom"));
}
