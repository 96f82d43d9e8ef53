//! Replaces the paths that the profile never saw by deoptimization.
//!
//! ```text
//! If v0 -> b1 (0%), b2                 Guard v0 before f3@7[v1, v2]
//! b1: Call(slow_path)           =>
//!   End -> b2
//! ```
//!
//! The failing path never rejoins, so its calls and stores no longer hold back the rest.

use sealift_ir::hints::Frequency;
use sealift_ir::{
    BlockId, BlockMap, Budget, Cfg, Frequencies, Graph, Kind, NodeId, Op, Type, When,
};

use crate::pipeline::Subject;
use crate::{Reason, Verdict};

/// A path that a branch did not take in fewer tries than this may well be taken in another run.
const MIN_EXECUTIONS: f64 = 100.0;

/// What a call costs the paths that it rejoins, in registers lost, as an amount of code.
const REJOINING_CALL_SIZE: u32 = 100;

/// All exits together may store this many values, and one more for every two nodes. Each is loaded
/// again in the generic body, so without a limit the code could grow with the square of the function.
const MIN_STORED_VALUES: usize = 1000;

/// Fetching and decoding an instruction takes an interpreter far fewer nodes than this.
const MAX_REPEATED_NODES: usize = 32;

pub(crate) fn run(graph: &mut Graph, subject: Subject<'_>, budget: &Budget) {
    if !graph.has(Kind::Checkpoint) {
        return;
    }
    let cfg = graph.cfg();
    let frequencies = Frequencies::new(graph, &cfg);
    let unseen = unseen_blocks(graph, &cfg);
    let burdens = burdens(graph, &cfg, &unseen);
    let remarked = cfg.order().iter().filter(|&&block| subject.is_explained() && unseen[block]);
    let nodes = remarked.flat_map(|&block| graph.chain(cfg.first(block)));
    // A jump has the source of the block that it leads to, which may well stay.
    let unseen_nodes: Vec<_> = nodes.filter(|&node| graph.op(node) != Op::End).collect();
    let mut decisions = Vec::new();
    let mut room = MIN_STORED_VALUES + graph.node_count() / 2;
    for &block in budget.ration(cfg.order()).filter(|&&block| !unseen[block]) {
        let arms = cfg.successors(block).iter().copied().filter(|&arm| unseen[arm]);
        let begins: Vec<_> = arms.clone().map(|arm| cfg.first(arm)).collect();
        if begins.is_empty() || begins.len() == cfg.successors(block).len() {
            continue;
        }
        let executions = subject.optimizer.profile.executions(subject.function, frequencies[block]);
        let burden = arms.fold(0_u32, |sum, arm| sum.saturating_add(burdens[arm]));
        let mut exit_state = |graph: &Graph, checkpoint| {
            if let Some(count) = executions.filter(|&count| count < MIN_EXECUTIONS) {
                return Err(Reason::FewExecutions(count.round() as u32));
            }
            let state = checkpoint_state(graph, checkpoint).ok_or(Reason::NotResumable)?;
            let stored = Some(graph.inputs(state).len()).filter(|&it| it < burden as usize);
            let left = room.checked_sub(stored.ok_or(Reason::SmallPath)?);
            room = left.ok_or(Reason::TooManyExits)?;
            Ok(state)
        };
        let split = cfg.last(block);
        let outcome = match graph.op(split) {
            Op::If => exit_state(graph, graph.next(begins[0])).map(|state| {
                decisions.push((split, guard_against(graph, split, begins[0], state)));
            }),
            _ => exit_state(graph, checkpoint_for(graph, split))
                .map(|state| leave_from(graph, &begins, state)),
        };
        subject.remark(
            graph,
            split,
            outcome.err().map_or(Verdict::Speculated, Verdict::NotSpeculated),
        );
        graph.credit_like(split);
    }
    decisions.into_iter().for_each(|(split, taken)| graph.decide(split, taken));
    graph.remove_unreachable();
    for node in unseen_nodes.into_iter().filter(|&node| graph.was_unreachable(node)) {
        subject.remark(graph, node, Verdict::BlockPruned);
    }
    if subject.optimizer.options.failing_guards.is_some() {
        add_failing_guards(graph);
    }
}

/// The state of `node`, if it is a checkpoint.
pub(crate) fn checkpoint_state(graph: &Graph, node: Option<NodeId>) -> Option<NodeId> {
    graph.state(node.filter(|&node| graph.op(node) == Op::Checkpoint)?, When::Before)
}

/// The checkpoint before a switch, or that of its loop's header if only reads lie between. One more
/// way into an interpreter's dispatch would copy all of its variables on each turn of generic code.
fn checkpoint_for(graph: &Graph, switch: NodeId) -> Option<NodeId> {
    let before = std::iter::successors(graph.previous(switch), |&node| graph.previous(node));
    let is_repeatable = |&node: &NodeId| graph.class(node).effects.writes.is_empty();
    let repeatable = before.take(MAX_REPEATED_NODES).take_while(is_repeatable);
    let header = repeatable.last().filter(|&first| graph.op(first) == Op::LoopBegin);
    header.map_or(graph.previous(switch), |header| graph.next(header))
}

/// Adds a guard at the cursor that resumes at `state` if `fails` holds.
pub(crate) fn append_guard(graph: &mut Graph, fails: NodeId, state: NodeId) {
    let guard = graph.append(Op::Guard, Type::Void, &[fails]);
    graph.set_state(guard, When::Before, Some(state));
}

fn unseen_blocks(graph: &Graph, cfg: &Cfg) -> BlockMap<bool> {
    let mut unseen = BlockMap::new();
    for &block in &cfg.order()[1..] {
        let first = cfg.first(block);
        let is_unseen_edge = |&from: &BlockId| unseen[from] || cfg.is_retreating(from, block);
        unseen[block] = matches!(graph.op(first), Op::Begin(_))
            && graph.hint(first).is_some_and(Frequency::is_never_seen)
            || cfg.predecessors(block).iter().all(is_unseen_edge);
    }
    unseen
}

/// For each unseen block, roughly how much code would go if it and those after it were pruned.
fn burdens(graph: &Graph, cfg: &Cfg, unseen: &BlockMap<bool>) -> BlockMap<u32> {
    let (mut burdens, mut rejoins) = (BlockMap::<u32>::new(), BlockMap::<bool>::new());
    for &block in cfg.order().iter().rev().filter(|&&block| unseen[block]) {
        let successors = cfg.successors(block).iter();
        rejoins[block] = successors.clone().any(|&next| !unseen[next] || rejoins[next]);
        let size = |node| match graph.class(node) {
            class if class.is_call() && rejoins[block] => REJOINING_CALL_SIZE,
            // Fixed nodes are about half of all code.
            class => 2 * u32::from(class.size),
        };
        let own = graph.chain(cfg.first(block)).map(size);
        burdens[block] =
            own.chain(successors.map(|&next| burdens[next])).fold(0, u32::saturating_add);
    }
    burdens
}

/// Puts a guard before an `If` that fails where it would take `begin`. Gives the other successor.
fn guard_against(graph: &mut Graph, split: NodeId, begin: NodeId, state: NodeId) -> NodeId {
    let ([condition], &[if_true, if_false]) = (graph.operands(split), graph.successors(split))
    else {
        unreachable!("an `If` has two sides")
    };
    graph.move_before(split);
    let fails = if begin == if_true { condition } else { graph.negate(condition) };
    append_guard(graph, fails, state);
    if begin == if_true { if_false } else { if_true }
}

/// Makes the cases of a switch share one exit, which resumes before the switch.
fn leave_from(graph: &mut Graph, begins: &[NodeId], state: NodeId) {
    let merge = graph.add_merge(Op::Merge);
    for &begin in begins {
        graph.move_after(begin);
        graph.jump(merge, &[]);
    }
    graph.move_after(merge);
    let exit = graph.append(Op::Deoptimize, Type::Void, &[]);
    graph.set_state(exit, When::Before, Some(state));
}

fn add_failing_guards(graph: &mut Graph) {
    for checkpoint in graph.nodes_of(Kind::Checkpoint).collect::<Vec<_>>() {
        graph.move_after(checkpoint);
        let guard = graph.append(Op::FailingGuard, Type::Void, &[]);
        graph.set_state(guard, When::Before, graph.state(checkpoint, When::Before));
        graph.credit_like(checkpoint);
    }
}
