// Lays boxes out in layers, as Sugiyama, Tagawa and Toda do: an edge that spans several layers gets
// a narrow box in each, and sweeps then move every box toward its neighbours.

const [GAP_X, GAP_Y, SWEEPS] = [18, 34, 6];

// Gives `x` and `y` to boxes that have a `width` and a `height`, and to each edge its `lanes`.
// The boxes come in an order in which only loops' edges lead backward.
function layOut(boxes, edges) {
  boxes.forEach((box, order) => Object.assign(box, { order, layer: 0, above: [], below: [] }));
  for (const edge of edges) {
    edge.isBack = edge.to.order <= edge.from.order;
    [edge.upper, edge.lower] = edge.isBack ? [edge.to, edge.from] : [edge.from, edge.to];
  }
  for (const { upper, lower } of edges.toSorted((a, b) => a.lower.order - b.lower.order)) {
    if (upper !== lower) lower.layer = Math.max(lower.layer, upper.layer + 1);
  }
  const layers = [];
  const add = box => (layers[box.layer] ??= []).push(box);
  boxes.forEach(add);
  for (const edge of edges) {
    // A loop's edge leaves at the bottom and arrives at the top, so it passes both its ends too.
    const inset = edge.isBack ? 0 : 1;
    edge.lanes = [];
    for (let layer = edge.upper.layer + inset; layer <= edge.lower.layer - inset; layer++) {
      edge.lanes.push({ layer, width: 0, above: [], below: [] });
    }
    edge.lanes.forEach(add);
    const chain = edge.isBack ? edge.lanes : [edge.upper, ...edge.lanes, edge.lower];
    chain.slice(1).forEach((box, index) => {
      box.above.push(chain[index]);
      chain[index].below.push(box);
    });
    if (edge.isBack) {
      edge.lanes[0].above.push(edge.upper);
      edge.lanes.at(-1).below.push(edge.lower);
    }
  }

  layers.flat().forEach(box => { box.center = 0; });
  for (let sweep = 0; sweep <= SWEEPS; sweep++) {
    if (sweep % 2 === 0) layers.forEach(layer => arrange(layer, 'above'));
    else layers.toReversed().forEach(layer => arrange(layer, 'below'));
  }

  const left = Math.min(...layers.flat().map(box => box.center - box.width / 2)) - GAP_X;
  let [width, height] = [0, GAP_Y];
  for (const layer of layers) {
    const bottom = height + Math.max(...layer.map(box => box.height ?? 0));
    layer.forEach(box => Object.assign(box, { x: box.center - box.width / 2 - left, y: height, bottom }));
    width = Math.max(width, layer.at(-1).x + layer.at(-1).width + GAP_X);
    height = bottom + GAP_Y;
  }
  return { width, height };
}

// Puts a layer's boxes as near to their neighbours on one side as they can be without overlapping.
function arrange(layer, side) {
  const mean = values => values.reduce((sum, value) => sum + value) / values.length;
  for (const box of layer) {
    box.wish = box[side].length ? mean(box[side].map(it => it.center)) : box.center;
  }
  layer.sort((a, b) => a.wish - b.wish);
  // Boxes that would overlap move as one group, to where its members want it on average.
  const groups = [];
  let offset = 0;
  for (const box of layer) {
    box.offset = offset + box.width / 2;
    offset += box.width + GAP_X;
    let group = { members: [box], shift: box.wish - box.offset };
    while (groups.length && groups.at(-1).shift > group.shift) {
      const members = [...groups.pop().members, ...group.members];
      group = { members, shift: mean(members.map(it => it.wish - it.offset)) };
    }
    groups.push(group);
  }
  groups.forEach(({ members, shift }) => members.forEach(box => { box.center = box.offset + shift; }));
}

// The SVG path of an edge that leaves and arrives at these distances from the left.
function route({ from, to, lanes, isBack }, startX, endX) {
  let [x, y] = [startX, from.bottom];
  let path = `M${x} ${from.y + from.height}V${y}`;
  const bend = (toX, toY, leaving, arriving) => {
    const reach = GAP_Y * 0.6;
    path += `C${x} ${y + leaving * reach} ${toX} ${toY - arriving * reach} ${toX} ${toY}`;
    [x, y] = [toX, toY];
  };
  let direction = 1;
  for (const lane of isBack ? lanes.toReversed() : lanes) {
    const [entry, exit] = isBack ? [lane.bottom, lane.y] : [lane.y, lane.bottom];
    bend(lane.x, entry, direction, direction = isBack ? -1 : 1);
    path += `V${y = exit}`;
  }
  bend(endX, to.y - 5, direction, 1);
  return path;
}
