//! Tells the register allocator how often each block runs.
//!
//! Cranelift has no way to pass frequencies on. Its allocator weighs a use by four to the power of
//! the block's loop depth, and takes that depth from the block order alone: the target of backward
//! edges opens a level, which closes once as many backward edges have been passed. So markers, which
//! are unreachable blocks with backward edges, can set any depth. They are cold, so they end up
//! behind the code, and they affect only the quality of the allocation.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{Block, Function, InstBuilder};
use sealift_ir::{BlockId, BlockMap, Cfg, Frequencies};
use sealift_runtime::abi::TrapKind;

use crate::traps::trap_code;

/// The level of code that runs once per call, which leaves room below it for cold code.
const ENTRY_LEVEL: f64 = 2.0;
/// Above this, the allocator's sums of weights overflow.
const MAX_LEVEL: f64 = 7.0;

/// Inserts markers into `function`, whose blocks are in `order`.
pub(super) fn mark(
    function: &mut Function,
    cfg: &Cfg,
    frequencies: &Frequencies,
    order: &[BlockId],
    clif_block: impl Fn(BlockId) -> Block,
) {
    let mut position = BlockMap::new();
    (0..).zip(order).for_each(|(index, &block): (u32, _)| position[block] = index);
    let peak = order.iter().map(|&block| frequencies[block]).fold(1.0, f64::max);
    let scale = ((MAX_LEVEL - ENTRY_LEVEL) / peak.log(4.0)).min(1.0);
    let level = |block: BlockId| {
        let log = frequencies[block].log(4.0);
        (ENTRY_LEVEL + if log > 0.0 { log * scale } else { log }).round().max(0.0) as usize
    };
    let mut markers = Markers {
        cursor: FuncCursor::new(function),
        floor: None,
        openers: Vec::new(),
        levels: Vec::new(),
    };
    for &block in &order[1..] {
        let arriving = cfg
            .predecessors(block)
            .iter()
            .filter(|&&from| position[from] >= position[block])
            .count();
        let leaving =
            cfg.successors(block).iter().filter(|&&to| position[to] <= position[block]).count();
        let clif = clif_block(block);
        let layout = &markers.cursor.func.layout;
        // A block that only jumps uses no register, so any level will do for it.
        if layout.first_inst(clif) != layout.last_inst(clif) || cfg.successors(block).len() > 1 {
            markers.reach(level(block).saturating_sub(usize::from(arriving > 0)), clif);
        }
        markers.levels.extend((arriving > 0).then_some(arriving));
        (0..leaving).for_each(|_| markers.pass_backward_edge());
    }
    markers.finish();
}

/// Markers hold no values, since the allocator learns of values only in reachable blocks.
struct Markers<'a> {
    cursor: FuncCursor<'a>,
    /// As in the allocator, the number of backward edges that each open level still waits for.
    levels: Vec<usize>,
    /// The markers that open a level and that nothing jumps back to yet.
    openers: Vec<Block>,
    /// The first marker, whose level stays open. It takes the edges that no opener needs.
    floor: Option<Block>,
}

impl Markers<'_> {
    fn reach(&mut self, depth: usize, before: Block) {
        while self.levels.len() != depth {
            let floor = self.floor.unwrap_or_else(|| self.opener(before));
            self.floor = Some(floor);
            if self.levels.len() < depth {
                let opener = self.opener(before);
                self.openers.push(opener);
                self.levels.push(1);
            } else {
                self.insert(Some(before));
                self.cursor.ins().jump(self.openers.pop().unwrap_or(floor), &[]);
                self.pass_backward_edge();
            }
        }
    }

    fn pass_backward_edge(&mut self) {
        if let Some(waiting) = self.levels.pop().filter(|&waiting| waiting > 1) {
            self.levels.push(waiting - 1);
        }
    }

    fn opener(&mut self, before: Block) -> Block {
        let marker = self.insert(Some(before));
        self.cursor.ins().trap(trap_code(TrapKind::Unreachable));
        marker
    }

    fn insert(&mut self, before: Option<Block>) -> Block {
        let function = &mut *self.cursor.func;
        let marker = function.dfg.make_block();
        match before {
            Some(before) => function.layout.insert_block(marker, before),
            None => function.layout.append_block(marker),
        }
        function.layout.set_cold(marker);
        self.cursor.goto_bottom(marker);
        marker
    }

    fn finish(mut self) {
        for opener in std::mem::take(&mut self.openers).into_iter().chain(self.floor) {
            self.insert(None);
            self.cursor.ins().jump(opener, &[]);
        }
    }
}
