//! What all loops contain, found in one sweep however deeply they nest.

use std::ops::BitOrAssign;

use cranelift_entity::SecondaryMap;
use sealift_ir::{Cfg, Graph, LoopId, Op};

/// For each loop, the union of `property` over its fixed nodes and those of its inner loops.
pub(crate) fn summarize<T: Copy + Default + BitOrAssign>(
    graph: &Graph,
    cfg: &Cfg,
    property: impl Fn(Op) -> T,
) -> SecondaryMap<LoopId, T> {
    let loops = cfg.loops();
    let mut unions = SecondaryMap::<LoopId, T>::new();
    for &block in cfg.order() {
        if let Some(id) = loops.innermost(block) {
            graph.chain(cfg.first(block)).for_each(|node| unions[id] |= property(graph.op(node)));
        }
    }
    for id in loops.ids().rev() {
        if let (Some(parent), inner) = (loops[id].parent, unions[id]) {
            unions[parent] |= inner;
        }
    }
    unions
}
