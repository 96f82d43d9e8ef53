//! Analyses of control flow that need only blocks and edges.

mod cfg;
mod frequency;
mod groups;
mod loops;
mod semidominators;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use smallvec::{SmallVec, smallvec};

pub use cfg::Cfg;
pub use frequency::Frequencies;
pub use groups::Groups;
pub use loops::{Loop, LoopId, Loops};

/// A basic block.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(u32);
entity_impl!(BlockId, "b");

impl BlockId {
    /// The block at which control starts. It has no predecessors.
    pub const ENTRY: Self = Self(0);
}

/// A table with an entry for each block.
pub type BlockMap<T> = SecondaryMap<BlockId, T>;

const UNREACHED: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
struct Block {
    /// The index in reverse postorder.
    rank: u32,
    /// The number of blocks in its subtree of the depth-first search, which follow it in rank.
    descendants: u32,
    dominator: PackedOption<BlockId>,
    /// A farther dominator, chosen so that any dominator is a logarithmic number of steps away.
    shortcut: BlockId,
    depth: u32,
    /// The index in the dominator tree's preorder, and the size of its subtree there.
    preorder: u32,
    dominated: u32,
}

/// A directed graph of blocks with its order and dominators. It may be irreducible.
pub struct Flow {
    blocks: PrimaryMap<BlockId, Block>,
    successors: Groups<BlockId>,
    predecessors: Groups<BlockId>,
    order: Vec<BlockId>,
    dominator_order: Vec<BlockId>,
    is_reducible: bool,
}

impl Flow {
    /// Analyses `count` blocks, given each edge as its source's number and its target. Blocks
    /// that the entry does not lead to are left out of all orders and predecessor lists.
    pub fn new(count: usize, edges: &[(u32, BlockId)]) -> Self {
        let mut blocks: PrimaryMap<_, _> =
            vec![Block { rank: UNREACHED, ..Block::default() }; count].into();
        let successors = Groups::new(count, edges);
        let order = reverse_postorder(&successors, &mut blocks);
        let mut reversed = Vec::with_capacity(edges.len());
        for &from in &order {
            reversed.extend(successors.get(from.0).iter().map(|to| (to.0, from)));
        }
        let predecessors = Groups::new(count, &reversed);
        let dominator_order = order.clone();
        let mut flow =
            Self { blocks, successors, predecessors, order, dominator_order, is_reducible: true };
        flow.find_dominators(|_| None);
        flow.is_reducible = reversed.iter().all(|&(to, from)| {
            !flow.is_retreating(from, BlockId(to)) || flow.dominates(BlockId(to), from)
        });
        // Retreating edges matter only if a cycle has several entries.
        if !flow.is_reducible {
            let semidominators = semidominators::semidominators(&flow);
            flow.find_dominators(|block| Some(semidominators[block]));
        }
        flow
    }

    /// Puts each block below what dominates its earlier predecessors and its `semidominator`.
    fn find_dominators(&mut self, semidominator: impl Fn(BlockId) -> Option<BlockId>) {
        for &block in &self.order[1..] {
            let predecessors = self.predecessors(block).iter().copied();
            let earlier = predecessors.take_while(|&from| !self.is_retreating(from, block));
            let dominator =
                earlier.chain(semidominator(block)).reduce(|a, b| self.common_dominator(a, b));
            let dominator = dominator.expect("a block is reached from an earlier one");

            let parent = self.blocks[dominator];
            let far = self.blocks[parent.shortcut];
            let even = parent.depth + self.blocks[far.shortcut].depth == 2 * far.depth;
            let block = &mut self.blocks[block];
            block.shortcut = if even { far.shortcut } else { dominator };
            (block.dominator, block.depth) = (dominator.into(), parent.depth + 1);
        }
        self.number_dominator_tree();
    }

    fn number_dominator_tree(&mut self) {
        self.blocks.values_mut().for_each(|block| block.dominated = 1);
        for &block in self.order[1..].iter().rev() {
            let Block { dominator, dominated, .. } = self.blocks[block];
            self.blocks[dominator.unwrap()].dominated += dominated;
        }
        let mut numbered = vec![1; self.blocks.len()];
        for &block in &self.order[1..] {
            let parent = self.blocks[block].dominator.unwrap();
            let preorder = self.blocks[parent].preorder + numbered[parent.index()];
            numbered[parent.index()] += self.blocks[block].dominated;
            self.blocks[block].preorder = preorder;
            self.dominator_order[preorder as usize] = block;
        }
    }

    /// The number of blocks, reachable or not.
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// The reachable blocks in reverse postorder.
    pub fn order(&self) -> &[BlockId] {
        &self.order
    }

    /// The reachable blocks in the dominator tree's preorder. As in [`Self::order`], a block comes
    /// after all of its predecessors but those whose edges retreat.
    pub fn dominator_order(&self) -> &[BlockId] {
        &self.dominator_order
    }

    /// The block's index in [`Self::order`].
    #[inline]
    pub fn rank(&self, block: BlockId) -> u32 {
        self.blocks[block].rank
    }

    /// The block's index in [`Self::dominator_order`].
    #[inline]
    pub fn preorder(&self, block: BlockId) -> u32 {
        self.blocks[block].preorder
    }

    /// Whether the entry leads to the block.
    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.rank(block) != UNREACHED
    }

    /// Whether every cycle has just one entry.
    pub fn is_reducible(&self) -> bool {
        self.is_reducible
    }

    /// Whether an edge goes against [`Self::order`], and so closes a cycle.
    #[inline]
    pub fn is_retreating(&self, from: BlockId, to: BlockId) -> bool {
        self.rank(to) <= self.rank(from)
    }

    /// The block's successors, in the order in which its edges were given.
    #[inline]
    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        self.successors.get(block.0)
    }

    /// The block's predecessors, by rank.
    #[inline]
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        self.predecessors.get(block.0)
    }

    /// The predecessors whose edges to the block close cycles.
    pub fn latches(&self, block: BlockId) -> &[BlockId] {
        let all = self.predecessors(block);
        &all[all.partition_point(|&from| !self.is_retreating(from, block))..]
    }

    /// The block's immediate dominator.
    #[inline]
    pub fn dominator(&self, block: BlockId) -> Option<BlockId> {
        self.blocks[block].dominator.expand()
    }

    /// Whether every path to `block` passes through `dominator`, which may be the block itself.
    #[inline]
    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        let Block { preorder, dominated, .. } = self.blocks[dominator];
        self.preorder(block).wrapping_sub(preorder) < dominated
    }

    /// The deepest block that dominates both.
    pub fn common_dominator(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            if self.rank(a) < self.rank(b) {
                (a, b) = (b, a);
            }
            let Block { shortcut, dominator, .. } = self.blocks[a];
            a = if self.rank(shortcut) >= self.rank(b) { shortcut } else { dominator.unwrap() };
        }
        a
    }

    /// Whether the depth-first search reached `block` through `ancestor`.
    fn descends_from(&self, block: BlockId, ancestor: BlockId) -> bool {
        self.rank(block).wrapping_sub(self.rank(ancestor)) < self.blocks[ancestor].descendants
    }
}

fn reverse_postorder(
    successors: &Groups<BlockId>,
    blocks: &mut PrimaryMap<BlockId, Block>,
) -> Vec<BlockId> {
    let mut order = Vec::with_capacity(blocks.len());
    let mut path: SmallVec<[_; 16]> = smallvec![(BlockId::ENTRY, successors.get(0).iter(), 0)];
    blocks[BlockId::ENTRY].rank = 0;
    while let Some((block, unvisited, finished_before)) = path.last_mut() {
        if let Some(&next) = unvisited.find(|&&next| blocks[next].rank == UNREACHED) {
            blocks[next].rank = 0;
            path.push((next, successors.get(next.0).iter(), order.len()));
        } else {
            order.push(*block);
            blocks[*block].descendants = (order.len() - *finished_before) as u32;
            path.pop();
        }
    }
    order.reverse();
    for (rank, &block) in (0..).zip(&order) {
        blocks[block].rank = rank;
    }
    order
}
