//! Chooses the loops at which a function gets back into speculative code after a guard failed.

use sealift_ir::{Frequencies, Graph, Op, ResumePoint};

use crate::prune::checkpoint_state;

/// A loop that does less than this many iterations' work per entry may as well end in generic code.
const MIN_ITERATIONS: f64 = 500.0;

/// The headers of the long loops in a function's own speculative graph in which a guard may fail.
pub(crate) fn points(graph: &Graph) -> Vec<ResumePoint> {
    let cfg = graph.cfg();
    let (loops, frequencies) = (cfg.loops(), Frequencies::new(graph, &cfg));
    let mut points = Vec::new();
    for id in loops.ids() {
        let header = loops[id].header;
        // An outermost loop is also credited with the iterations of those in it.
        let credited = if loops[id].parent.is_none() { loops.blocks(id) } else { &[header][..] };
        let peak = credited.iter().map(|&block| frequencies[block]).fold(0.0, f64::max);
        if peak * frequencies.iterations(header) < MIN_ITERATIONS * frequencies[header]
            || peak == 0.0
        {
            continue;
        }
        let mut nodes = loops.blocks(id).iter().flat_map(|&block| graph.chain(cfg.first(block)));
        let may_fail = |node| {
            use Op::{Call, ExpectInTable, FailingGuard, Guard, Switch};
            matches!(graph.op(node), Guard | FailingGuard | ExpectInTable(..) | Switch(_) | Call(_))
        };
        if graph.op(cfg.first(header)) == Op::LoopBegin
            && let Some(state) = checkpoint_state(graph, graph.next(cfg.first(header)))
            && let Op::FrameState(_, block) = graph.op(state)
            && nodes.any(may_fail)
        {
            points.push(ResumePoint { callee: None, block });
        }
    }
    points.sort_unstable();
    points.dedup();
    points
}
