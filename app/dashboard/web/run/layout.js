// Places a graph's boxes in columns from left to right, and routes its edges between them.

/** @typedef {{id: string, height: number, needs: string[]}} Box */
/** @typedef {{id: string, height: number, column: number, y: number, sources: Slot[], targets: Slot[]}} Slot */

export const boxWidth = 224;
const columnGap = 44;
const rowGap = 12;
const port = 18; // Edges meet a box this far from its top.

/** @param {Slot} slot A lane for an edge has no height of its own. */
const room = (slot) => slot.height || port * 2;

/**
 * Each box's column, and the needs that no longer path implies.
 * @param {Box[]} boxes
 */
function rank(boxes) {
  const byId = new Map(boxes.map((box) => [box.id, box]));
  /** @type {Map<string, {column: number, ancestors: Set<string>, needs: string[]}>} */
  const ranks = new Map();
  /** @param {string} id */
  const visit = (id) => {
    const known = ranks.get(id);
    if (known) return known;
    const own = { column: 0, ancestors: new Set(), needs: /** @type {string[]} */ ([]) };
    ranks.set(id, own);
    const needs = [...new Set(byId.get(id)?.needs)].filter((need) => byId.has(need) && need !== id);
    for (const need of needs.map(visit)) {
      own.column = Math.max(own.column, need.column + 1);
      for (const ancestor of need.ancestors) own.ancestors.add(ancestor);
    }
    own.needs = needs.filter((need) => !own.ancestors.has(need));
    for (const need of needs) own.ancestors.add(need);
    return own;
  };
  return boxes.map((box) => ({ ...box, ...visit(box.id) }));
}

/**
 * Orders a column by where its neighbours lie, and puts each slot as near to them as those above it allow.
 * @param {Slot[]} column
 * @param {"sources" | "targets"} side
 * @param {boolean} aligns
 */
function settle(column, side, aligns) {
  const wishes = column.map((slot) => {
    const ys = slot[side].map(({ y }) => y);
    return { slot, mean: ys.length ? ys.reduce((a, b) => a + b) / ys.length : Infinity, top: Math.min(...ys) };
  });
  let free = 0;
  for (const [index, { slot, top }] of wishes.sort((a, b) => a.mean - b.mean || 0).entries()) {
    column[index] = slot;
    slot.y = aligns && top !== Infinity ? Math.max(free, top) : free;
    free = slot.y + room(slot) + rowGap;
  }
}

/** @param {Slot[]} column Its slots move down to their first targets, where there is room, which straightens edges. */
function sink(column) {
  let floor = Infinity;
  for (const slot of column.toReversed()) {
    const wish = slot.targets.length ? Math.min(...slot.targets.map(({ y }) => y)) : slot.y;
    floor = slot.y = Math.max(slot.y, Math.min(wish, floor - rowGap - room(slot)));
  }
}

/** @param {Box[]} boxes */
export function layOut(boxes) {
  const ranked = rank(boxes);
  /** @type {Map<string, Slot>} */
  const slots = new Map();
  /** @type {Slot[][]} */
  const columns = [];
  /** @type {(id: string, height: number, column: number) => Slot} */
  const slotFor = (id, height, column) => {
    let slot = slots.get(id);
    if (!slot) {
      slots.set(id, (slot = { id, height, column, y: 0, sources: [], targets: [] }));
      (columns[column] ??= []).push(slot);
    }
    return slot;
  };
  const placed = ranked.map(({ id, height, column }) => slotFor(id, height, column));

  // An edge that crosses a column gets a lane in it, which all edges from that box share.
  const routes = ranked.flatMap(({ needs, column }, index) =>
    needs.map((need) => {
      const route = [slotFor(need, 0, 0)];
      for (let at = route[0].column + 1; at < column; at++) route.push(slotFor(`${need}\n${at}`, 0, at));
      route.push(placed[index]);
      for (let i = 1; i < route.length; i++) {
        route[i].sources.push(route[i - 1]);
        route[i - 1].targets.push(route[i]);
      }
      return route;
    }),
  );
  for (const column of columns) settle(column, "sources", false);
  for (const column of columns.toReversed()) settle(column, "targets", false);
  for (const column of columns) settle(column, "sources", true);
  for (const column of columns.toReversed()) sink(column);

  /** @param {Slot} slot */
  const left = (slot) => slot.column * (boxWidth + columnGap);
  /** @param {Slot[]} route */
  const path = ([first, ...rest]) =>
    rest.reduce(
      ({ d, y }, slot) => {
        const [x, to] = [left(slot), slot.y + port];
        const bend = x - columnGap / 2;
        return { d: `${d}H${x - columnGap}C${bend} ${y} ${bend} ${to} ${x} ${to}`, y: to };
      },
      { d: `M${left(first) + boxWidth} ${first.y + port}`, y: first.y + port },
    ).d;
  return {
    width: Math.max(0, columns.length * (boxWidth + columnGap) - columnGap),
    height: Math.max(0, ...[...slots.values()].map((slot) => slot.y + room(slot))),
    places: new Map(placed.map((slot) => [slot.id, { x: left(slot), y: slot.y }])),
    edges: routes.map((route) => ({ from: route[0].id, to: route[route.length - 1].id, path: path(route) })),
  };
}
