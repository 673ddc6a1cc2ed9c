// Places a tree's objects. An XR is a frame around its resources, which stand in columns: what others refer to is on
// their left, so the columns read in the order of creation.

const BOX = { narrowest: 148, widest: 236, height: 60 }, GAP = { x: 40, y: 8 }, PADDING = 10, TITLE = 34, MOST_ROWS = 4, MOST_COLUMNS = 3;

// `tops` are items of the form `{id, items}`, where only a frame has `items`. An edge is `{from, to}`, with IDs.
// Each item gets `x`, `y`, `width` and `height`. Returns the size of the whole, which fits `room` if the boxes allow.
export function layOut(tops, edges, room) {
  // The width of the whole grows evenly with that of a box, so two trials tell which one fits.
  const [least, most] = [BOX.narrowest, BOX.widest].map((width) => arrange(tops, edges, width).width);
  const share = Math.min(Math.max((room - least) / (most - least), 0), 1);
  const size = arrange(tops, edges, Math.floor(BOX.narrowest + share * (BOX.widest - BOX.narrowest)));
  shift(tops, 0, 0);
  return size;
}

export const flatten = (items) => items.flatMap((item) => [item, ...flatten(item.items ?? [])]);

function measure(item, edges, boxWidth) {
  item.y = undefined;
  if (!item.items) return Object.assign(item, { width: boxWidth, height: BOX.height });
  const inner = arrange(item.items, edges, boxWidth);
  return Object.assign(item, { width: inner.width + 2 * PADDING, height: inner.height + TITLE + PADDING });
}

function shift(items, x, y) {
  for (const item of items) {
    Object.assign(item, { x: item.x + x, y: item.y + y });
    shift(item.items ?? [], item.x + PADDING, item.y + TITLE);
  }
}

// For each item, those among its siblings that it, or anything inside it, refers to.
function targetsAmong(items, edges) {
  const holders = new Map(items.flatMap((item) => flatten([item]).map(({ id }) => [id, item])));
  const targets = new Map(items.map((item) => [item, new Set()]));
  for (const edge of edges) {
    const from = holders.get(edge.from), to = holders.get(edge.to);
    if (from && to && from !== to) targets.get(from).add(to);
  }
  return targets;
}

function columnsOf(items, targets, edges) {
  const ranks = new Map(), columns = [];
  function rank(item) {
    if (!ranks.has(item)) {
      ranks.set(item, 0); // This ends a cycle.
      ranks.set(item, Math.max(-1, ...[...targets.get(item)].map(rank)) + 1);
    }
    return ranks.get(item);
  }
  const ends = new Set(edges.flatMap(({ from, to }) => [from, to])), isLinked = (item) => flatten([item]).some(({ id }) => ends.has(id));
  for (const item of items.filter(isLinked)) (columns[rank(item)] ??= []).push(item);
  const linked = columns.filter(Boolean), loose = items.filter((item) => !isLinked(item));
  // Items without references fill the shortest columns, since no arrow has to reach them. Frames are wide, and pile up.
  const rows = linked.length ? MOST_ROWS : 1;
  const wanted = items.some((item) => item.items) ? 1 : Math.min(Math.ceil(items.length / rows), MOST_COLUMNS);
  while (linked.length < wanted) linked.push([]);
  for (const item of loose) linked.reduce((a, b) => (b.length < a.length ? b : a)).push(item);
  return linked.filter((column) => column.length);
}

function arrange(items, edges, boxWidth) {
  const targets = targetsAmong(items, edges), columns = columnsOf(items.map((item) => measure(item, edges, boxWidth)), targets, edges);
  const heightOf = (column) => column.reduce((sum, item) => sum + item.height + GAP.y, -GAP.y);
  const height = Math.max(0, ...columns.map(heightOf)), hasArrows = [...targets.values()].some((each) => each.size);
  const gap = hasArrows ? GAP.x : GAP.y;
  // An item stands level with its targets, so that few arrows cross.
  const level = (item) => {
    const placed = [...targets.get(item)].filter((each) => each.y !== undefined);
    return placed.reduce((sum, each) => sum + each.y, 0) / placed.length || 0;
  };
  let x = 0;
  for (const column of columns) {
    let y = hasArrows ? (height - heightOf(column)) / 2 : 0;
    for (const item of column.sort((a, b) => level(a) - level(b))) {
      Object.assign(item, { x, y });
      y += item.height + GAP.y;
    }
    x += Math.max(...column.map((item) => item.width)) + gap;
  }
  return { width: x - gap, height };
}
