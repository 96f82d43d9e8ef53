//! The forest of loops.

use std::collections::BinaryHeap;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use petgraph::unionfind::UnionFind;

use super::{BlockId, BlockMap, Flow, Groups};

/// A loop. Ids follow the forest's preorder, so a loop's inner loops come right after it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LoopId(u32);
entity_impl!(LoopId, "loop");

/// The target of some retreating edges, with the blocks below it that lead to them. Where the flow
/// is irreducible, a loop may have other entries as well.
#[derive(Clone, Copy, Debug)]
pub struct Loop {
    /// The target of the loop's retreating edges.
    pub header: BlockId,
    /// The loop around this one.
    pub parent: Option<LoopId>,
    /// How many levels of loops are nested in this one.
    pub height: u32,
    inner_loops: u32,
}

/// All the loops of a [`Flow`].
pub struct Loops {
    loops: PrimaryMap<LoopId, Loop>,
    innermost: BlockMap<PackedOption<LoopId>>,
    blocks: Groups<BlockId>,
}

impl Loops {
    pub(crate) fn new(flow: &Flow) -> Self {
        let headers: Vec<_> =
            flow.order().iter().copied().filter(|&block| !flow.latches(block).is_empty()).collect();
        let enclosing = enclosing_headers(flow, &headers);

        // A parent's header has a lower rank than its children's, so sizes add up backwards and
        // preorder numbers can be dealt out forwards.
        let mut shapes = BlockMap::<(u32, u32)>::new();
        for &header in headers.iter().rev() {
            if let Some(parent) = enclosing[header].expand() {
                let ((inner, height), (siblings, tallest)) = (shapes[header], shapes[parent]);
                shapes[parent] = (siblings + inner + 1, tallest.max(height + 1));
            }
        }
        let blank = Loop { header: BlockId::ENTRY, parent: None, height: 0, inner_loops: 0 };
        let mut loops: PrimaryMap<LoopId, Loop> = vec![blank; headers.len()].into();
        let mut innermost = BlockMap::<PackedOption<LoopId>>::new();
        let mut next_ids = vec![0; headers.len() + 1];
        for &header in &headers {
            let parent = enclosing[header].expand().and_then(|parent| innermost[parent].expand());
            let (inner_loops, height) = shapes[header];
            let next_id = &mut next_ids[parent.map_or(headers.len(), LoopId::index)];
            let id = LoopId(std::mem::replace(next_id, *next_id + inner_loops + 1));
            next_ids[id.index()] = id.0 + 1;
            loops[id] = Loop { header, parent, height, inner_loops };
            innermost[header] = id.into();
        }

        let mut members = Vec::new();
        for &block in flow.order() {
            if let (None, Some(header)) = (innermost[block].expand(), enclosing[block].expand()) {
                innermost[block] = innermost[header];
            }
            members.extend(innermost[block].expand().map(|id| (id.0, block)));
        }
        Self { blocks: Groups::new(loops.len(), &members), loops, innermost }
    }

    /// All loops, outer before inner.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = LoopId> + use<> {
        self.loops.keys()
    }

    /// The innermost loop that holds the block.
    #[inline]
    pub fn innermost(&self, block: BlockId) -> Option<LoopId> {
        self.innermost[block].expand()
    }

    /// The loop whose header is `block`.
    pub fn headed_by(&self, block: BlockId) -> Option<LoopId> {
        self.innermost(block).filter(|&id| self[id].header == block)
    }

    /// Whether the block is in the loop or in one nested in it.
    #[inline]
    pub fn contains(&self, id: LoopId, block: BlockId) -> bool {
        self.innermost(block).is_some_and(|own| own.0.wrapping_sub(id.0) <= self[id].inner_loops)
    }

    /// The loop's own blocks, by rank, followed by those of its inner loops.
    pub fn blocks(&self, id: LoopId) -> &[BlockId] {
        self.blocks.span(id.0, id.0 + self[id].inner_loops)
    }

    /// Whether an edge leaves the innermost loop of its source.
    pub fn is_exit(&self, from: BlockId, to: BlockId) -> bool {
        self.innermost(from).is_some_and(|id| !self.contains(id, to))
    }
}

impl std::ops::Index<LoopId> for Loops {
    type Output = Loop;

    fn index(&self, id: LoopId) -> &Loop {
        &self.loops[id]
    }
}

/// For each block, the header of the nearest loop around it that it does not head itself. Inner
/// loops are found first and collapse into their headers, as in Havlak's algorithm.
fn enclosing_headers(flow: &Flow, headers: &[BlockId]) -> BlockMap<PackedOption<BlockId>> {
    let mut enclosing = BlockMap::new();
    if headers.is_empty() {
        return enclosing;
    }
    let mut collapsed = UnionFind::<u32>::new(flow.block_count());
    let mut outermost: Vec<_> = (0..flow.block_count()).map(BlockId::new).collect();
    // The sources of a loop's other entries, which may belong to a loop around it.
    let mut side_entries = BlockMap::<Vec<BlockId>>::new();
    // Those that no loop so far can hold, by rank, so that they are not passed from loop to loop.
    let mut distant_entries = BinaryHeap::<(u32, BlockId, BlockId)>::new();
    let mut pending = Vec::new();
    for &header in headers.iter().rev() {
        while let Some(&(rank, source, entered)) = distant_entries.peek()
            && rank >= flow.rank(header)
        {
            side_entries[outermost[collapsed.find_mut(entered.0) as usize]].push(source);
            distant_entries.pop();
        }
        pending.extend(flow.latches(header));
        while let Some(BlockId(block)) = pending.pop() {
            let member = outermost[collapsed.find_mut(block) as usize];
            if !flow.descends_from(member, header) {
                distant_entries.push((flow.rank(member), member, header));
            } else if member != header {
                enclosing[member] = header.into();
                collapsed.union(member.0, header.0);
                outermost[collapsed.find_mut(header.0) as usize] = header;
                pending.extend(flow.predecessors(member));
                pending.append(&mut side_entries[member]);
            }
        }
    }
    enclosing
}
