//! Floating values with the same content are one node, and no others are.

use crate::Type::{F32, F64, I16x8, I32, I32x4, I64, Void};
use crate::{Graph, Op, Type};

#[test]
fn constants_count_by_their_type_and_bits() {
    let mut graph = Graph::new([], true);
    let nan = f64::NAN.to_bits() as i64;
    let distinct = [(I32, 0), (I64, 0), (F32, 0), (F64, 0), (F64, i64::MIN), (F64, nan), (F64, !0)];
    let nodes = distinct.map(|(ty, bits)| graph.constant(ty, bits));
    assert!(nodes.is_sorted_by(|a, b| a < b), "each is a new node");
    assert_eq!(nodes, distinct.map(|(ty, bits)| graph.constant(ty, bits)));
    assert_eq!(graph.constant(I32, u32::MAX.into()), graph.constant(I32, -1));
}

#[test]
fn wide_operands_count_by_every_byte() {
    let mut graph = Graph::new([Type::V128], true);
    let vector = graph.parameters()[0];
    let mut make = |index: usize| {
        let bytes = std::array::from_fn(|at| u8::from(at == index));
        let constant = graph.value(Op::VectorConst(bytes), Type::V128, &[]);
        (constant, graph.value(Op::Shuffle(bytes), Type::V128, &[vector, vector]))
    };
    let nodes: Vec<_> = (0..16).map(&mut make).collect();
    assert!(nodes.is_sorted_by(|a, b| a.0 < b.0 && a.1 < b.1), "each is a new node");
    assert_eq!(nodes, (0..16).map(make).collect::<Vec<_>>());
}

#[test]
fn lanes_and_the_order_of_operands_count_only_where_they_matter() {
    for folds in [true, false] {
        let mut graph = Graph::new([I32, I32, Type::V128], folds);
        let [x, y, vector] = graph.parameters().try_into().unwrap();
        for op in [Op::Add, Op::Mul, Op::And, Op::Or, Op::Xor] {
            assert_eq!(graph.binary(op, y, x), graph.binary(op, x, y), "{op:?}");
        }
        for op in [Op::Sub, Op::Shl, Op::Rotl] {
            assert_ne!(graph.binary(op, y, x), graph.binary(op, x, y), "{op:?}");
        }
        let [words, halves] = [I32x4, I16x8].map(|ty| graph.value(Op::Add, ty, &[vector, vector]));
        assert_ne!(words, halves);
    }
}

#[test]
fn values_become_one_when_their_inputs_do() {
    let mut graph = Graph::new([], true);
    let reads = [(); 2].map(|()| graph.append(Op::GlobalGet(0), I32, &[]));
    let products = reads.map(|read| graph.binary_const(Op::Mul, read, 3));
    let difference = graph.binary(Op::Sub, products[0], products[1]);
    let exit = graph.append(Op::Return, Void, &[products[1], difference]);
    graph.replace(reads[1], reads[0]);
    graph.settle();
    assert_eq!(graph.operands(exit), [products[0], graph.constant(I32, 0)]);
}
