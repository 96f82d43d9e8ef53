//! Dominators and loops agree with their definitions, on reducible and irreducible graphs.

use std::collections::BTreeSet;

use cranelift_entity::EntityRef;
use fastrand::Rng;

use crate::{BlockId, Flow, Loops};

type Blocks = BTreeSet<BlockId>;

fn random_flows() -> impl Iterator<Item = Flow> {
    let mut random = Rng::with_seed(6);
    (0..3000).map(move |_| {
        let count = random.usize(2..24);
        // Long chains make deep dominator trees. Nothing leads to the entry.
        let chain = (1..count).filter(|_| random.u8(..8) > 0).map(|to| (to - 1, to));
        let mut edges: Vec<_> = chain.collect();
        let extra = 0..random.usize(..count);
        edges.extend(extra.map(|_| (random.usize(..count), random.usize(1..count))));
        random.shuffle(&mut edges);
        let edges: Vec<_> =
            edges.iter().map(|&(from, to)| (from as u32, BlockId::new(to))).collect();
        Flow::new(count, &edges)
    })
}

/// The blocks that paths from `start` reach along the allowed edges.
fn reach(flow: &Flow, start: BlockId, allows: impl Fn(BlockId, BlockId) -> bool) -> Blocks {
    let (mut reached, mut pending) = (Blocks::new(), vec![start]);
    while let Some(from) = pending.pop() {
        if reached.insert(from) {
            pending.extend(flow.successors(from).iter().filter(|&&to| allows(from, to)));
        }
    }
    reached
}

/// The blocks that are cut off from the entry without `block`.
fn dominated(flow: &Flow, block: BlockId) -> Blocks {
    let others = reach(flow, BlockId::ENTRY, |from, to| from != block && to != block);
    flow.order().iter().copied().filter(|it| *it == block || !others.contains(it)).collect()
}

/// The subtree of `header` in a depth-first search from the entry.
fn descendants(flow: &Flow, header: BlockId) -> Blocks {
    fn visit(flow: &Flow, block: BlockId, header: BlockId, seen: &mut Blocks, found: &mut Blocks) {
        let before = seen.clone();
        if seen.insert(block) {
            flow.successors(block).iter().for_each(|&to| visit(flow, to, header, seen, found));
            if block == header {
                *found = &*seen - &before;
            }
        }
    }
    let mut found = Blocks::new();
    visit(flow, BlockId::ENTRY, header, &mut Blocks::new(), &mut found);
    found
}

#[test]
fn dominators_are_the_blocks_on_every_path() {
    for flow in random_flows() {
        let order = flow.order();
        assert_eq!(Blocks::from_iter(order.to_vec()), reach(&flow, BlockId::ENTRY, |_, _| true));
        let below: Vec<_> = order.iter().map(|&block| (block, dominated(&flow, block))).collect();
        let deepest = |accepts: &dyn Fn(BlockId, &Blocks) -> bool| {
            let candidates = below.iter().filter(|(block, set)| accepts(*block, set));
            candidates.min_by_key(|(_, set)| set.len()).map(|&(block, _)| block)
        };
        for (a, below_a) in &below {
            assert_eq!(flow.dominator(*a), deepest(&|block, set| block != *a && set.contains(a)));
            assert_eq!(flow.dominator_order()[flow.preorder(*a) as usize], *a);
            for b in order {
                assert_eq!(flow.dominates(*a, *b), below_a.contains(b));
                let common = deepest(&|_, set| set.contains(a) && set.contains(b));
                assert_eq!(Some(flow.common_dominator(*a, *b)), common);
            }
            for &to in flow.successors(*a) {
                assert!(flow.is_retreating(*a, to) || flow.preorder(*a) < flow.preorder(to));
            }
        }
    }
}

#[test]
fn a_flow_is_reducible_if_only_edges_to_dominators_close_cycles() {
    let mut kinds = [0; 2];
    for flow in random_flows() {
        let is_forward = |from, to| !flow.dominates(to, from);
        let is_on_cycle = |&block: &BlockId| {
            let mut next = flow.successors(block).iter().filter(|&&to| is_forward(block, to));
            next.any(|&to| reach(&flow, to, is_forward).contains(&block))
        };
        assert_eq!(flow.is_reducible(), !flow.order().iter().any(is_on_cycle));
        kinds[usize::from(flow.is_reducible())] += 1;
    }
    assert!(kinds.iter().all(|&count| count > 300), "{kinds:?}");
}

#[test]
fn a_loop_is_the_descendants_of_its_header_that_lead_back_to_it() {
    for flow in random_flows() {
        let loops = Loops::new(&flow);
        let mut bodies = Vec::new();
        for &header in flow.order() {
            let inside = descendants(&flow, header);
            let is_cyclic = flow.predecessors(header).iter().any(|from| inside.contains(from));
            assert_eq!(loops.headed_by(header).is_some(), is_cyclic);
            let returns = |&block: &BlockId| {
                reach(&flow, block, |_, to| inside.contains(&to)).contains(&header)
            };
            let body: Blocks = inside.iter().copied().filter(returns).collect();
            bodies.extend(loops.headed_by(header).map(|id| (id, body)));
        }
        let smallest_around = |block, except| {
            let around =
                bodies.iter().filter(|(id, body)| body.contains(block) && Some(*id) != except);
            around.min_by_key(|(_, body)| body.len()).map(|&(id, _)| id)
        };
        for block in flow.order() {
            assert_eq!(loops.innermost(*block), smallest_around(block, None));
        }
        for (id, body) in &bodies {
            assert_eq!(&Blocks::from_iter(loops.blocks(*id).to_vec()), body);
            assert!(flow.order().iter().all(|it| loops.contains(*id, *it) == body.contains(it)));
            assert_eq!(loops[*id].parent, smallest_around(&loops[*id].header, Some(*id)));
            let children = loops.ids().filter(|&inner| loops[inner].parent == Some(*id));
            let height = children.map(|inner| loops[inner].height + 1).max();
            assert_eq!(loops[*id].height, height.unwrap_or(0));
        }
    }
}
