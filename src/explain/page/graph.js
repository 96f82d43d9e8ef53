// Reads a graph's text form back into nodes and blocks.

// The names of values and blocks.
const NAMES = /\b([vb]\d+)\b/;

class Graph {
  constructor({ text, places, floats, ids }) {
    this.nodes = [];
    this.blocks = new Map();
    this.definitions = new Map();
    let block;
    text.trimEnd().split('\n').forEach((line, index) => {
      const node = { index, id: ids[index], text: line, place: places[index], floats: floats[index] === 1 };
      const header = /^(b\d+): .*; frequency ([\d.]+)/.exec(line);
      if (header) {
        const isCold = line.includes(' deferred');
        block = { name: header[1], frequency: Number(header[2]), isCold, nodes: [], from: [] };
        this.blocks.set(block.name, block);
      }
      node.operation = /[A-Z]\w*/.exec(line)[0];
      node.block = block;
      block.nodes.push(node);
      this.nodes.push(node);
      for (const [, name] of line.matchAll(/\b(v\d+):/g)) {
        this.definitions.set(name, [...this.definitions.get(name) ?? [], node]);
      }
    });
    for (const from of this.blocks.values()) {
      const targets = from.nodes.at(-1).text.split(' -> ')[1] ?? '';
      from.edges = [...targets.matchAll(/\b(b\d+)(?: \(([^)]*%)\))?/g)]
        .map(([, name, share]) => ({ from, to: this.blocks.get(name), share }));
      from.edges.forEach(({ to }) => to.from.push(from));
    }
  }

  // The node that a name in `user` stands for. A value may be computed in several blocks.
  resolve(name, user) {
    const candidates = this.definitions.get(name) ?? [];
    return this.blocks.get(name)?.nodes[0] ?? candidates.findLast(it => it.index <= user.index);
  }

  // The nodes whose values `node` takes, apart from those in its frame states.
  inputs(node) {
    const names = node.text.replace(/\[.*/, '').match(/\bv\d+\b(?!:)/g) ?? [];
    return [...new Set(names)].map(name => this.resolve(name, node)).filter(Boolean);
  }

  // Marks the nodes that have no counterpart in `earlier`.
  compare(earlier) {
    const key = node => `${node.place} ${node.operation}`;
    const left = new Map();
    earlier.nodes.forEach(node => left.set(key(node), (left.get(key(node)) ?? 0) + 1));
    for (const node of this.nodes) {
      node.isNew = !left.get(key(node));
      if (!node.isNew) left.set(key(node), left.get(key(node)) - 1);
    }
  }

  // The blocks near `center`, in order, with at most about `limit` nodes.
  around(center, limit) {
    const chosen = new Set([center]);
    let size = center.nodes.length;
    for (const block of chosen) {
      const neighbours = [...block.edges.map(edge => edge.to), ...block.from];
      neighbours.sort((a, b) => b.frequency - a.frequency);
      for (const next of neighbours.filter(it => !chosen.has(it)).slice(0, MAX_NEIGHBOURS)) {
        if (size + next.nodes.length > limit) continue;
        size += next.nodes.length;
        chosen.add(next);
      }
    }
    return [...chosen].sort((a, b) => a.nodes[0].index - b.nodes[0].index);
  }
}

// A switch with hundreds of cases would otherwise fill the picture with one row.
const MAX_NEIGHBOURS = 5;
