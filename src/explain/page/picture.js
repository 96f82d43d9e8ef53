// Draws a graph: a box for each block, in which fixed nodes hang on a spine and values float beside it.

// Larger graphs are drawn only around the selection.
const MAX_DRAWN_NODES = 400;
const [ROW, PILL, CHARACTER, MARGIN, FLOAT_INDENT, MAX_LABEL] = [22, 17, 6.7, 8, 34, 28];

function svg(tag, attributes, ...children) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
  made.append(...children);
  return made;
}

// A node's line without its types, annotations and successors.
function caption(node) {
  const text = node.text.trim().split(/ -> | #\[|  ;| before f| after f/)[0].replace(/(v\d+): \w+/g, '$1');
  return text.length > MAX_LABEL ? `${text.slice(0, MAX_LABEL - 1)}…` : text;
}

class Picture {
  constructor(pane, { mark, pick }) {
    Object.assign(this, { mark, pick, zoom: 1 });
    this.info = pane.querySelector('.info');
    const viewport = this.viewport = pane.querySelector('.content');
    for (const button of pane.querySelectorAll('.zoom')) {
      button.addEventListener('click', () => this.magnify(Number(button.dataset.factor)));
    }
    viewport.addEventListener('wheel', event => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.magnify(event.deltaY > 0 ? 0.9 : 1.1);
    }, { passive: false });
    viewport.addEventListener('mousemove', ({ buttons, movementX, movementY }) => {
      if (buttons === 1) viewport.scrollBy(-movementX, -movementY);
    });
  }

  magnify(factor) {
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = this.viewport;
    this.zoom *= factor;
    this.canvas.setAttribute('width', this.size.width * this.zoom);
    this.canvas.setAttribute('height', this.size.height * this.zoom);
    const keepMiddle = (start, length) => (start + length / 2) * factor - length / 2;
    this.viewport.scrollTo(keepMiddle(scrollLeft, clientWidth), keepMiddle(scrollTop, clientHeight));
  }

  // Lights up the selection. Unless the user is working in the picture, it moves to `focus`.
  follow(graph, focus, stays) {
    const isNew = graph !== this.graph;
    focus ??= isNew ? graph.nodes[0] : undefined;
    const isAtRim = focus && !stays && this.pills?.get(focus)?.box.isAtRim;
    if (isNew || isAtRim || focus && !this.pills.has(focus)) this.draw(graph, focus);
    for (const [node, pill] of this.pills) {
      pill.shape.setAttribute('class', `node ${node.floats ? 'floats' : ''} ${this.mark(node)}`);
    }
    this.links.replaceChildren(...this.values.filter(pair => pair.includes(focus))
      .map(([input, user]) => this.link(input, user)));
    if (focus && !stays) {
      const { y, box: { x, width } } = this.pills.get(focus);
      const { clientWidth, clientHeight } = this.viewport;
      this.viewport.scrollTo((x + width / 2) * this.zoom - clientWidth / 2, y * this.zoom - clientHeight / 2);
    }
  }

  draw(graph, focus) {
    const isWhole = graph.nodes.length <= MAX_DRAWN_NODES;
    const blocks = isWhole ? [...graph.blocks.values()] : graph.around(focus.block, MAX_DRAWN_NODES);
    const boxes = new Map(blocks.map(block => [block, this.measure(block, focus)]));
    const edges = blocks.flatMap(block => block.edges).filter(({ to }) => boxes.has(to))
      .map(({ from, to, share }) => ({ from: boxes.get(from), to: boxes.get(to), share }));
    this.size = layOut([...boxes.values()], edges);
    this.graph = graph;
    this.pills = new Map();
    for (const [block, box] of boxes) {
      box.hidden = block.edges.filter(({ to }) => !boxes.has(to)).length;
      box.isAtRim = box.hidden > 0 || block.from.some(from => !boxes.has(from));
      box.pills.forEach(pill => this.pills.set(pill.node, Object.assign(pill, { box, x: box.x + pill.x, y: box.y + pill.y })));
    }
    this.values = [...this.pills.keys()]
      .flatMap(user => graph.inputs(user).filter(it => this.pills.has(it)).map(it => [it, user]));
    const hottest = blocks.reduce((most, block) => Math.max(most, block.frequency), 1);
    const head = svg('marker', { id: 'head', viewBox: '0 0 6 6', refX: 1, refY: 3, orient: 'auto', markerUnits: 'userSpaceOnUse', markerWidth: 7, markerHeight: 7 },
      svg('path', { d: 'M0 0L6 3L0 6z' }));
    this.links = svg('g', { class: 'lit' });
    this.canvas = svg('svg', { viewBox: `0 0 ${this.size.width} ${this.size.height}` }, head,
      ...[...boxes].map(([block, box]) => this.frame(block, box, hottest)),
      ...edges.map(edge => this.arrow(edge, edges)),
      ...this.values.filter(([input, user]) => input.block === user.block).map(pair => this.link(...pair)),
      this.links,
      ...[...this.pills.values()].map(pill => this.pill(pill)));
    this.viewport.replaceChildren(this.canvas);
    this.magnify(1);
    this.info.textContent = isWhole ? '' : `${blocks.length} of ${graph.blocks.size} blocks`;
  }

  measure(block, focus) {
    const first = block === focus.block ? Math.max(0, block.nodes.indexOf(focus) - MAX_DRAWN_NODES / 2) : 0;
    const pills = block.nodes.slice(first, first + MAX_DRAWN_NODES).map((node, row) => {
      const text = caption(node);
      const x = MARGIN + (node.floats ? FLOAT_INDENT : 0);
      return { node, text, x, y: MARGIN + row * ROW, width: text.length * CHARACTER + 12 };
    });
    const width = Math.max(...pills.map(pill => pill.x + pill.width)) + 3 * MARGIN;
    return { pills, width, height: pills.at(-1).y + PILL + MARGIN };
  }

  frame(block, { x, y, width, height, hidden }, hottest) {
    const heat = `--heat:${Math.round(30 * Math.sqrt(block.frequency / hottest))}%`;
    const more = hidden ? `, ${hidden} more below` : '';
    return svg('g', { class: `block ${block.isCold ? 'cold' : ''}`, style: heat },
      svg('rect', { x, y, width, height, rx: 6 }),
      svg('path', { class: 'spine', d: `M${x + 2 * MARGIN} ${y + MARGIN}V${y + height - MARGIN}` }),
      svg('text', { x: x + width, y: y - 3 }, `${times(block.frequency)}${more}`));
  }

  // Edges leave and arrive spread over a box's side, in the order of where they go.
  arrow(edge, edges) {
    const middle = box => box.x + box.width / 2;
    const toward = (it, end) => {
      const lanes = it.isBack === (end === 'from') ? it.lanes.toReversed() : it.lanes;
      return middle(lanes[0] ?? it[end === 'from' ? 'to' : 'from']);
    };
    const port = end => {
      const peers = edges.filter(it => it[end] === edge[end]).sort((a, b) => toward(a, end) - toward(b, end));
      return edge[end].x + edge[end].width * (peers.indexOf(edge) + 1) / (peers.length + 1);
    };
    const [start, weight] = [port('from'), parseFloat(edge.share ?? '100') / 100];
    return svg('g', { class: `edge ${edge.isBack ? 'back' : ''}` },
      svg('path', { d: route(edge, start, port('to')), 'stroke-width': 0.8 + 1.4 * weight }),
      svg('text', { x: start + 4, y: edge.from.y + edge.from.height + 11 }, edge.share ?? ''));
  }

  link(input, user) {
    const [from, to] = [input, user].map(node => this.pills.get(node));
    const [x1, y1, x2, y2] = [from.x + from.width, from.y + PILL / 2, to.x + to.width, to.y + PILL / 2];
    const bulge = Math.max(x1, x2) + Math.min(10 + Math.abs(y2 - y1) / 6, 30);
    return svg('path', { class: 'value', d: `M${x1} ${y1}C${bulge} ${y1} ${bulge} ${y2} ${x2} ${y2}` });
  }

  pill(pill) {
    const { node, text, x, y, width } = pill;
    pill.shape = svg('g', {}, svg('title', {}, node.text.trim()),
      svg('rect', { x, y, width, height: PILL, rx: node.floats ? PILL / 2 : 2 }),
      svg('text', { x: x + 6, y: y + 12.5 }, text));
    pill.shape.addEventListener('click', () => this.pick(node));
    return pill.shape;
  }
}
