// The panes of one body. Every line has the place of the Wasm instruction that it came from, and
// picking one lights up all lines with that place.

// From the strongest: all that is for the same node, the same place, and what is related through inlining.
const MARKS = ['picked', 'lit', 'related'];
const MAX_INDENT = 6;

class Panes {
  constructor() {
    const pane = id => document.getElementById(id);
    const mark = line => this.mark(line);
    const list = (id, draw, text, pick = line => this.select(line, id)) =>
      new List(pane(id), { draw, text, mark, pick });
    const code = id => list(id, line => this.drawCode(line), line => line.text);
    this.lists = {
      wasm: list('wasm', line => this.drawWasm(line), line => `${line.offset} ${this.instruction(line)} ${line.hints}`),
      verdicts: list('verdicts', line => this.drawVerdict(line), line => this.drawVerdict(line).map(it => it.textContent).join('')),
      graph: list('graph', node => this.drawNode(node), node => node.text, (node, _, target) => this.pickNode(node, target)),
      clif: code('clif'),
      machine: code('machine'),
    };
    this.picture = new Picture(pane('picture'), { mark, pick: node => this.select(node, 'picture') });
    for (const button of document.querySelectorAll('.grow')) {
      button.addEventListener('click', () => button.closest('.pane').classList.toggle('grown'));
    }
  }

  open(view) {
    this.view = view;
    this.picked = undefined;
    const code = ([text, place, id, bytes]) =>
      ({ text, place, id, offset: bytes?.[0], samples: bytes?.[1] });
    const machine = view.machine.map(code);
    this.samples = new Map();
    for (const line of machine.filter(it => it.samples)) {
      this.chain(line.place).forEach(it => this.samples.set(it, (this.samples.get(it) ?? 0) + line.samples));
    }
    this.lists.wasm.show(view.wasm);
    this.lists.verdicts.show(view.verdicts.flatMap(site =>
      [site, ...site.findings.map(finding => ({ place: site.place, finding }))]));
    this.lists.clif.show(view.clif.map(code));
    this.lists.machine.show(machine);
    this.listSteps();
    this.showStep(view.steps.findLastIndex(step => step.graph));
  }

  // Starts at the place with these offsets, or else where most time went or is expected to go.
  start(offsets) {
    const best = (lines, score) => lines.reduce((a, b) => score(b) > score(a) ? b : a);
    const { wasm, machine } = this.lists;
    const sampled = best(machine.lines, line => line.place === null ? 0 : line.samples);
    const path = line => this.chain(line.place).reverse().map(place => this.offset(place)).join();
    const given = offsets && wasm.lines.find(line => path(line) === offsets);
    const site = () => best(this.view.verdicts, it => it.frequency ?? 0);
    this.select(given || (sampled.samples ? sampled : site()));
  }

  listSteps() {
    let size;
    document.getElementById('steps').replaceChildren(...this.view.steps.map((step, index) => {
      const button = element('button', '', step.name);
      const change = step.graph && step.graph.places.length - (size ?? 0);
      if (change) button.append(span('change', size && change > 0 ? `+${change}` : `${change}`.replace('-', '−')));
      size = step.graph?.places.length ?? size;
      button.disabled = !step.graph;
      button.title = `${step.time}; ${step.graph ? `${size} nodes afterwards` : 'it changed nothing'}`;
      button.addEventListener('click', () => this.showStep(index));
      return button;
    }));
  }

  showStep(index) {
    const { steps } = this.view;
    const parsed = step => step.parsed ??= new Graph(step.graph);
    const earlier = steps.slice(0, index).findLast(step => step.graph);
    this.graph = parsed(steps[index]);
    if (earlier) this.graph.compare(parsed(earlier));
    document.querySelectorAll('#steps button').forEach((it, number) => { it.ariaPressed = number === index; });
    document.querySelector('#graph h2').textContent = `Graph after ${steps[index].name}`;
    this.value = undefined;
    this.lists.graph.show(this.graph.nodes);
    this.followGraph();
  }

  // A place, and the inlined calls that it lies in.
  chain(place) {
    const chain = [];
    for (; place !== null; place = this.view.places[place][0]) chain.push(place);
    return chain;
  }

  offset(place) {
    return this.view.places[place][1].split('+').at(-1);
  }

  instruction({ place }) {
    return this.view.places[place][2];
  }

  select(line, origin) {
    this.picked = line;
    if (origin !== 'graph') this.value = undefined;
    const chain = this.chain(line.place);
    // A caller's number is below those of the places in it.
    this.related = this.view.places.map(() => false);
    this.view.places.forEach(([caller], place) => {
      this.related[place] = caller !== null && (caller === line.place || this.related[caller]);
    });
    chain.forEach(place => { this.related[place] = true; });

    for (const [id, list] of Object.entries(this.lists)) {
      if (id !== 'graph') list.follow(id === origin);
    }
    this.followGraph(origin);
    const path = chain.reverse().map(place => this.view.places[place])
      .flatMap(([, position, text]) => [' › ', span('muted', position), ' ', element('bdi', '', text)]);
    document.getElementById('status').replaceChildren(
      ...path.length ? path.slice(1) : ['This line comes from no single Wasm instruction.']);
  }

  followGraph(origin) {
    const list = this.lists.graph;
    list.follow(origin === 'graph');
    this.picture.follow(this.graph, list.lines[list.current], origin === 'picture');
  }

  // A click on a name goes to its definition, and outlines its uses.
  pickNode(node, target) {
    this.value = target?.dataset.name;
    const definition = this.value && this.graph.resolve(this.value, node) || node;
    this.lists.graph.current = definition.index;
    this.select(definition, 'graph');
  }

  mark(line) {
    const { picked } = this;
    if (!picked) return '';
    if (line === picked || Number.isInteger(line.id) && line.id === picked.id) return 'picked';
    if (line.place === null) return '';
    return line.place === picked.place ? 'lit' : this.related[line.place] ? 'related' : '';
  }

  drawSamples(count) {
    if (!this.view.samples) return [];
    const percent = 100 * (count ?? 0) / this.view.samples;
    const cell = span('gutter samples', count ? `${percent.toFixed(1)}%` : '');
    cell.style.setProperty('--heat', `${Math.min(60, 12 * Math.sqrt(percent))}%`);
    return [cell];
  }

  drawWasm(line) {
    const inlining = span('inlining', '│'.repeat(this.chain(line.place).length - 1));
    const indent = ' '.repeat(Math.min(line.depth, MAX_INDENT));
    return [
      span('gutter', `${line.offset}`),
      ...this.drawSamples(this.samples.get(line.place)),
      span('gutter frequency', times(line.frequency)),
      inlining, indent, element('bdi', line.offset === 0 ? 'head' : '', this.instruction(line)), ' ', span('hints', line.hints),
    ];
  }

  drawVerdict(line) {
    const indent = span('inlining', '│ '.repeat(this.chain(line.place).length - 1));
    if (line.finding) {
      const { label, tone, callee, detail } = line.finding;
      const subject = element('bdi', '', callee && `${callee}: `);
      return [span('gutter'), indent, span('', ' '), span(`badge ${tone}`, label), subject, span('prose', detail)];
    }
    const frequency = span('frequency', ` ${times(line.frequency)} `.replace('  ', ' '));
    return [span('gutter', this.offset(line.place)), indent, element('bdi', 'head', this.instruction(line)), frequency, span('hints', line.hints)];
  }

  drawNode(node) {
    const [code, comment] = node.text.split(/(?=  ;)/);
    const parts = code.split(NAMES).map((part, index) => {
      if (index % 2 === 0) return part;
      const name = span(`name ${part === this.value ? 'same' : ''}`, part);
      name.dataset.name = part;
      return name;
    });
    const kind = node === node.block.nodes[0] ? 'head' : node.floats ? 'floats' : '';
    return [span('fresh', node.isNew ? '+' : ' '), span(kind, ...parts), span('muted', comment ?? '')];
  }

  drawCode({ text, offset, samples }) {
    if (offset === undefined) return [span(text.startsWith('block') ? 'head' : '', ` ${text}`)];
    const [, mnemonic, operands] = /^(\S*)(.*)$/s.exec(text);
    return [span('gutter', offset.toString(16)), ...this.drawSamples(samples), span('mnemonic', mnemonic), operands];
  }
}
