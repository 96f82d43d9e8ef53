//! The verifier rejects each kind of broken graph.

use crate::Type::{I32, I64, Void};
use crate::{Graph, NodeId, Op, Probability, When};

/// `return x ? global : global`, with a read of the global on each side.
struct Diamond {
    graph: Graph,
    x: NodeId,
    wide: NodeId,
    sides: [NodeId; 2],
    reads: [NodeId; 2],
    merge: NodeId,
    phi: NodeId,
    exit: NodeId,
}

impl Diamond {
    fn new() -> Self {
        let mut graph = Graph::new([I32, I64], true);
        let [x, wide] = graph.parameters().try_into().unwrap();
        let sides = graph.branch(x, Probability::EVEN);
        let merge = graph.add_merge(Op::Merge);
        let phi = graph.pin(Op::Phi, I32, &[merge]);
        let reads = sides.map(|side| {
            graph.move_after(side);
            let read = graph.append(Op::GlobalGet(0), I32, &[]);
            graph.jump(merge, &[read]);
            read
        });
        graph.move_after(merge);
        let exit = graph.append(Op::Return, Void, &[phi]);
        graph.verify().unwrap();
        graph.move_before(exit);
        Self { graph, x, wide, sides, reads, merge, phi, exit }
    }

    fn returns(&mut self, op: Op, inputs: &[NodeId]) {
        let value = self.graph.value(op, I32, inputs);
        self.graph.set_input(self.exit, 0, value);
    }
}

#[track_caller]
fn assert_rejects<T>(problem: &str, damage: impl FnOnce(&mut Diamond) -> T) {
    let mut diamond = Diamond::new();
    damage(&mut diamond);
    let violation = diamond.graph.verify().expect_err(problem).to_string();
    assert!(violation.contains(problem), "{violation}");
}

#[test]
fn broken_skeletons() {
    assert_rejects("is unreachable", |it| it.graph.append(Op::Return, Void, &[]));
    assert_rejects("has a broken link", |it| it.graph.cut_before(it.exit));
    assert_rejects("does not list the jumps", |it| it.graph.push_input(it.merge, it.reads[0]));
    assert_rejects("is the wrong kind of jump", |it| {
        // A loop that its second end enters from outside.
        let sides = it.graph.branch(it.x, Probability::EVEN);
        let header = it.graph.add_merge(Op::LoopBegin);
        for side in sides {
            it.graph.move_after(side);
            it.graph.jump(header, &[]);
        }
        it.graph.move_after(header);
        it.graph.continue_at(it.exit);
    });
}

#[test]
fn broken_probabilities() {
    for probability in [Probability::ALWAYS, Probability::UNKNOWN] {
        assert_rejects("do not add up", |it| it.graph.set_op(it.sides[0], Op::Begin(probability)));
    }
}

#[test]
fn broken_phis() {
    assert_rejects("lacks a value", |it| it.graph.pin(Op::Phi, I32, &[it.merge, it.x]));
    assert_rejects("has more values", |it| it.graph.push_input(it.phi, it.x));
    assert_rejects("as `values`", |it| it.graph.set_phi_value(it.phi, 0, it.wide));
    assert_rejects("does not reach", |it| {
        it.graph.set_phi_value(it.phi, 0, it.reads[1]);
        it.graph.set_phi_value(it.phi, 1, it.reads[1]);
    });
}

#[test]
fn broken_inputs() {
    assert_rejects("has 2 inputs", |it| it.graph.append(Op::GlobalSet(0), Void, &[it.x, it.x]));
    assert_rejects("as `right`", |it| it.returns(Op::Add, &[it.x, it.wide]));
    assert_rejects("as `condition`", |it| it.returns(Op::Select, &[it.x, it.phi, it.wide]));
    assert_rejects("cannot use Merge", |it| it.graph.set_input(it.exit, 0, it.merge));
    assert_rejects("cannot use Deleted", |it| it.graph.remove(it.phi));
}

#[test]
fn broken_frame_states() {
    assert_rejects("cannot have this `before`", |it| {
        let state = it.graph.add_state(Op::FrameState(0, 0), &[it.x], None);
        it.graph.set_state(it.exit, When::Before, Some(state));
    });
    assert_rejects("does not reach", |it| {
        let state = it.graph.add_state(Op::FrameState(0, 0), &[it.reads[0]], None);
        let checkpoint = it.graph.append(Op::Checkpoint, Void, &[]);
        it.graph.set_state(checkpoint, When::Before, Some(state));
    });
}

#[test]
fn values_that_are_not_defined_at_their_uses() {
    assert_rejects("does not reach", |it| it.returns(Op::Clz, &[it.reads[0]]));
    assert_rejects("no block can have together", |it| it.returns(Op::Add, &{ it.reads }));
    assert_rejects("is used before it is defined", |it| {
        let write = it.graph.append(Op::GlobalSet(0), Void, &[it.x]);
        let later = it.graph.append(Op::GlobalGet(0), I32, &[]);
        it.graph.set_input(write, 0, later);
    });
}
