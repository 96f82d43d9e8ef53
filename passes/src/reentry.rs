//! Chooses the loops at which a function gets back into speculative code after a guard failed.

use sealift_ir::{Frequencies, Graph, LoopId, Op, ResumePoint};

use crate::loops::summarize;
use crate::prune::checkpoint_state;

/// A loop that does less than this many iterations' work per entry may as well end in generic code.
const MIN_ITERATIONS: f64 = 500.0;

/// A loop that turns this often for each branch of the whole program counts as long whatever its
/// average: an interpreter spends its time in a few long calls among very many short ones.
const MIN_SHARE: f64 = 0.02;

/// The headers of the long loops in a function's own speculative graph in which a guard may fail.
/// `share_per_call` is the function's number of calls for each branch of the whole program.
pub(crate) fn points(graph: &Graph, share_per_call: f64) -> Vec<ResumePoint> {
    let cfg = graph.cfg();
    let (loops, frequencies) = (cfg.loops(), Frequencies::new(graph, &cfg));
    let turns =
        |id: LoopId| cfg.latches(loops[id].header).iter().map(|&it| frequencies[it]).sum::<f64>();
    let dispatches = summarize(graph, &cfg, |op| matches!(op, Op::Switch(_)));
    let dispatching = loops.ids().filter(|&id| dispatches[id]).map(|id| (id, turns(id)));
    let busy = dispatching.filter(|&(_, turns)| turns * share_per_call >= MIN_SHARE);
    let interpreter = busy.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(id, _)| id);

    let is_long = |&id: &LoopId| {
        // An outermost loop is also credited with the iterations of those in it.
        let header = loops[id].header;
        let credited = if loops[id].parent.is_none() { loops.blocks(id) } else { &[header][..] };
        let peak = credited.iter().map(|&block| frequencies[block]).fold(0.0, f64::max);
        peak * frequencies.iterations(header) > MIN_ITERATIONS * frequencies[header]
    };
    let may_fail = summarize(graph, &cfg, |op| {
        use Op::{Call, ExpectInTable, FailingGuard, Guard, Switch};
        matches!(op, Guard | FailingGuard | ExpectInTable(..) | Switch(_) | Call(_))
    });
    let point = |id: LoopId| {
        let begin =
            Some(cfg.first(loops[id].header)).filter(|&it| graph.op(it) == Op::LoopBegin)?;
        match graph.op(checkpoint_state(graph, graph.next(begin))?) {
            Op::FrameState(_, block) => Some(ResumePoint { callee: None, block }),
            _ => None,
        }
    };
    let chosen = loops.ids().filter(is_long).filter(|&id| may_fail[id]).chain(interpreter);
    let mut points: Vec<_> = chosen.filter_map(point).collect();
    points.sort_unstable();
    points.dedup();
    points
}
