//! Describes new control flow in terms of a graph's existing blocks.

use cranelift_entity::{EntityRef, PrimaryMap};
use smallvec::SmallVec;

use crate::{BlockId, Cfg};

#[derive(Clone)]
struct Instance {
    original: BlockId,
    successors: SmallVec<[BlockId; 2]>,
}

/// Instances of blocks, and the edges between them. Every path through a plan must stand for a
/// path through the original; the copier does the rest.
///
/// A plan starts with one instance of each block, under the block's own id.
#[derive(Clone)]
pub struct Plan {
    instances: PrimaryMap<BlockId, Instance>,
}

impl Plan {
    /// The plan that changes nothing.
    pub fn new(cfg: &Cfg) -> Self {
        let instance =
            |original| Instance { original, successors: cfg.successors(original).into() };
        Self { instances: (0..cfg.block_count()).map(BlockId::new).map(instance).collect() }
    }

    /// The number of instances.
    pub fn instance_count(&self) -> usize {
        self.instances.len()
    }

    /// The block that an instance copies.
    pub fn original(&self, instance: BlockId) -> BlockId {
        self.instances[instance].original
    }

    /// Where an instance leads, in the order of its original's successors.
    pub fn successors(&self, instance: BlockId) -> &[BlockId] {
        &self.instances[instance].successors
    }

    /// Adds a copy of an instance, with the same successors.
    pub fn duplicate(&mut self, instance: BlockId) -> BlockId {
        self.instances.push(self.instances[instance].clone())
    }

    /// Adds a copy of an instance whose split is known to take `successor`.
    pub fn duplicate_decided(&mut self, instance: BlockId, successor: BlockId) -> BlockId {
        let original = self.original(instance);
        self.instances.push(Instance { original, successors: SmallVec::from_elem(successor, 1) })
    }

    /// Adds copies of `region`, in its order. Edges within the region stay within the copy.
    pub fn duplicate_region(&mut self, region: &[BlockId]) -> Vec<BlockId> {
        let copies: Vec<_> = region.iter().map(|&instance| self.duplicate(instance)).collect();
        let copy_of: rustc_hash::FxHashMap<_, _> = region.iter().zip(&copies).collect();
        for &copy in &copies {
            for successor in &mut self.instances[copy].successors {
                *successor = copy_of.get(&*successor).map_or(*successor, |&&inner| inner);
            }
        }
        copies
    }

    /// Makes the edges from `instance` to `old` lead to `new`, another instance of that block.
    pub fn redirect(&mut self, instance: BlockId, old: BlockId, new: BlockId) {
        debug_assert_eq!(self.original(old), self.original(new));
        let successors = self.instances[instance].successors.iter_mut();
        successors.filter(|successor| **successor == old).for_each(|successor| *successor = new);
    }

    /// Replaces the instance's split, which is known to take `successor`, by a jump.
    pub fn decide(&mut self, instance: BlockId, successor: BlockId) {
        self.instances[instance].successors = SmallVec::from_elem(successor, 1);
    }
}
