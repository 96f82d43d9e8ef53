//! Lengauer and Tarjan's semidominators. A block's immediate dominator is the deepest block that
//! dominates both its semidominator and its parent in the depth-first search.

use super::{BlockId, BlockMap, Flow};

/// A block, under its number in the order of discovery.
#[derive(Clone, Copy, Default)]
struct Vertex {
    block: BlockId,
    /// At first its parent; then, as paths are compressed, a farther ancestor.
    ancestor: usize,
    /// The least semidominator on the path from here to just below that ancestor.
    least: usize,
}

/// Needs only the flow's order and predecessors.
pub(super) fn semidominators(flow: &Flow) -> BlockMap<BlockId> {
    let (mut vertices, numbers) = in_order_of_discovery(flow);
    let (mut semidominators, mut path) = (BlockMap::new(), Vec::new());
    for number in (1..vertices.len()).rev() {
        let Vertex { block, ancestor: mut least, .. } = vertices[number];
        for &from in flow.predecessors(block) {
            compress(&mut vertices, numbers[from], number, &mut path);
            least = least.min(vertices[numbers[from]].least);
        }
        vertices[number].least = least;
        semidominators[block] = vertices[least].block;
    }
    semidominators
}

/// Makes `start` point past all of its ancestors whose numbers are above `current`.
fn compress(vertices: &mut [Vertex], start: usize, current: usize, path: &mut Vec<usize>) {
    let ancestors = std::iter::successors(Some(start), |&it| Some(vertices[it].ancestor));
    path.extend(ancestors.take_while(|&it| vertices[it].ancestor > current));
    while let Some(number) = path.pop() {
        let Vertex { ancestor, least, .. } = vertices[vertices[number].ancestor];
        let vertex = &mut vertices[number];
        (vertex.ancestor, vertex.least) = (ancestor, least.min(vertex.least));
    }
}

fn in_order_of_discovery(flow: &Flow) -> (Vec<Vertex>, BlockMap<usize>) {
    let (mut vertices, mut numbers) =
        (vec![Vertex::default(); flow.order().len()], BlockMap::new());
    let mut ancestors = Vec::new();
    for (finished_before, &block) in (0..vertices.len()).rev().zip(flow.order()) {
        while ancestors.pop_if(|&mut above| !flow.descends_from(block, above)).is_some() {}
        // Those that were discovered earlier are its ancestors, or finished before its subtree.
        let number =
            ancestors.len() + finished_before + 1 - flow.blocks[block].descendants as usize;
        let ancestor = ancestors.last().map_or(0, |&parent| numbers[parent]);
        (vertices[number], numbers[block]) = (Vertex { block, ancestor, least: number }, number);
        ancestors.push(block);
    }
    (vertices, numbers)
}
