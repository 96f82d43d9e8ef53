//! Block frequencies of shapes whose answers are known.

use crate::{Frequencies, Graph, NodeId, Op, Probability, Type};

fn graph() -> Graph {
    Graph::new([Type::I32], true)
}

fn branch(graph: &mut Graph, if_true: f64) -> [NodeId; 2] {
    graph.branch(graph.parameters()[0], Probability::from_f64(if_true))
}

fn join(graph: &mut Graph, sides: &[NodeId]) -> NodeId {
    let merge = graph.add_merge(Op::Merge);
    for &side in sides {
        graph.move_after(side);
        graph.jump(merge, &[]);
    }
    graph.move_after(merge);
    merge
}

fn open_loop(graph: &mut Graph) -> NodeId {
    let header = graph.add_merge(Op::LoopBegin);
    graph.jump(header, &[]);
    graph.move_after(header);
    header
}

/// Jumps back with probability `repeats`, and goes on at the other side, which it gives.
fn repeat(graph: &mut Graph, header: NodeId, repeats: f64) -> NodeId {
    let [back, exit] = branch(graph, repeats);
    graph.move_after(back);
    graph.jump(header, &[]);
    graph.move_after(exit);
    exit
}

fn finish<const N: usize>(mut graph: Graph, firsts: [NodeId; N]) -> [f64; N] {
    graph.append(Op::Return, Type::Void, &[]);
    graph.verify().unwrap();
    let cfg = graph.cfg();
    let frequencies = Frequencies::new(&graph, &cfg);
    firsts.map(|first| frequencies[cfg.block_of(first)])
}

#[test]
fn a_diamond_splits_and_rejoins() {
    let mut graph = graph();
    let [a, b] = branch(&mut graph, 0.25);
    let merge = join(&mut graph, &[a, b]);
    assert_eq!(finish(graph, [Graph::START, a, b, merge]), [1.0, 0.25, 0.75, 1.0]);
}

#[test]
fn unknown_successors_are_equally_likely() {
    let mut graph = graph();
    let switch = Op::Switch(graph.add_cases([0, 1, 2, 3].into()));
    let cases = graph.split(switch, graph.parameters()[0], [Probability::UNKNOWN; 4]);
    let merge = join(&mut graph, &cases);
    assert_eq!(finish(graph, [cases[0], cases[3], merge]), [0.25, 0.25, 1.0]);
}

#[test]
fn nested_loops_multiply() {
    let mut graph = graph();
    let [outer, inner] = [(); 2].map(|()| open_loop(&mut graph));
    let between = repeat(&mut graph, inner, 0.875);
    let after = repeat(&mut graph, outer, 0.75);
    assert_eq!(finish(graph, [outer, inner, between, after]), [4.0, 32.0, 4.0, 1.0]);
}

#[test]
fn back_edges_add_up() {
    let mut graph = graph();
    let header = open_loop(&mut graph);
    let [middle, after] = [(); 2].map(|()| repeat(&mut graph, header, 0.5));
    assert_eq!(finish(graph, [header, middle, after]), [4.0, 2.0, 1.0]);
}

#[test]
fn a_deep_nest_of_endless_loops_stays_finite() {
    let mut graph = graph();
    let headers = [(); 200].map(|()| open_loop(&mut graph));
    for &header in headers.iter().rev() {
        repeat(&mut graph, header, 1.0);
    }
    let frequencies = finish(graph, headers);
    assert!(frequencies.is_sorted() && frequencies[0] > 1.0 && frequencies[199].is_finite());
}
