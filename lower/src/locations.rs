//! Gives each Cranelift instruction a source location of its own, for explanations.
//!
//! The back end says which location each piece of machine code has, and so which instruction it is
//! for. The new locations stand for the same positions as the old, so backtraces do not change.

use cranelift_codegen::ir::{Function, SourceLoc};
use cranelift_entity::EntityRef;
use sealift_ir::{Graph, Position, PositionId};
use sealift_passes::CodeMap;

/// Renumbers the locations in `out`, whose instructions have `sources`, and adds the new ones to
/// `positions`. An instruction without a location gets the position `entry`.
pub(crate) fn separate(
    out: &mut Function,
    graph: &Graph,
    sources: &[Option<PositionId>],
    positions: &mut Vec<Position>,
    entry: Position,
) -> CodeMap {
    let mut map = CodeMap { positions: graph.positions().clone(), ..CodeMap::default() };
    map.sources.resize(positions.len(), None);
    let layout = &out.layout;
    let instructions: Vec<_> = layout.blocks().flat_map(|it| layout.block_insts(it)).collect();
    for instruction in instructions {
        let old = out.srcloc(instruction);
        out.set_srcloc(instruction, SourceLoc::new(positions.len() as u32));
        positions.push(if old.is_default() { entry } else { positions[old.bits() as usize] });
        map.sources.push(sources.get(instruction.index()).copied().flatten());
    }
    map
}
