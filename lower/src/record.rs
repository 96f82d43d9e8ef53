//! What lowering adds to a body's journal when the module is explained.

use cranelift_codegen::ir::{Function, SourceLoc};
use cranelift_entity::EntityRef;
use sealift_ir::{Frequencies, Graph, Kind, NodeId, Op, Position, Schedule, When};
use sealift_passes::{CodeMap, Guard};

/// The guards of a graph whose exits are not yet expanded.
pub(crate) fn guards(graph: &Graph) -> Vec<Guard> {
    let guard = |node| {
        let mut frames = graph.frames(graph.state(node, When::Before)?);
        let resumes_at = frames.find_map(|frame| match graph.op(frame) {
            Op::FrameState(function, block) => Some((function, block)),
            _ => None,
        })?;
        Some(Guard { place: graph.place(node)?, resumes_at })
    };
    let kinds = [Kind::Guard, Kind::FailingGuard, Kind::Deoptimize].into_iter();
    kinds.flat_map(|kind| graph.nodes_of(kind)).filter_map(guard).collect()
}

/// The machine instructions that one call is expected to run.
pub(crate) fn work(graph: &Graph, schedule: &Schedule, frequencies: &Frequencies) -> f64 {
    let work = |&block| f64::from(schedule.size(graph, block)) * frequencies[block];
    schedule.cfg.order().iter().map(work).sum()
}

/// Gives each instruction in `out`, which are for `nodes`, a location of its own, by which the back
/// end then marks its machine code. The new locations are added to `positions` and stand for the
/// same ones as the old, or else for `entry`, so backtraces do not change.
pub(crate) fn separate_locations(
    out: &mut Function,
    graph: &Graph,
    nodes: &[NodeId],
    positions: &mut Vec<Position>,
    entry: Position,
) -> CodeMap {
    let mut map = CodeMap { positions: graph.positions().clone(), ..CodeMap::default() };
    map.nodes.resize(positions.len(), None);
    let layout = &out.layout;
    let instructions: Vec<_> = layout.blocks().flat_map(|it| layout.block_insts(it)).collect();
    for instruction in instructions {
        let old = out.srcloc(instruction);
        out.set_srcloc(instruction, SourceLoc::new(positions.len() as u32));
        positions.push(if old.is_default() { entry } else { positions[old.bits() as usize] });
        map.nodes.push(nodes.get(instruction.index()).map(|&node| (node, graph.source(node))));
    }
    map
}
