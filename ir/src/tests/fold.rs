//! Rewrite rules apply where they should, and never change a value.

use fastrand::Rng;

use super::semantics::{RELATIONS, evaluate, number, signatures};
use crate::Sign::{Signed, Unsigned};
use crate::Type::{F32, I32, I64};
use crate::{Graph, NodeId, Op, Relation, Type};

/// One example of each rule, in postfix. `x` and `y` are `i32`s, `p` and `q` are `i64`s, and a
/// constant is an `i64` if it ends in `L`.
const RULES: &[(&str, &str)] = &[
    ("2 3 add", "5"),
    ("5 x add", "x 5 add"),
    ("5 x Lt", "x 5 Gt"),
    ("x 0 add", "x"),
    ("x 33 shl", "x 1 shl"),
    ("x 3 sub", "x -3 add"),
    ("x -2147483648 mul", "x 31 shl"),
    ("x 24 shr_u 255 and", "x 24 shr_u"),
    ("x 3 or 1 shl 2 or", "x 3 or 1 shl"),
    ("x y Lt 1 xor", "x y Ge"),
    ("x 3 add 4 add", "x 7 add"),
    ("x 3 mul 5 mul", "x 15 mul"),
    ("x 6 and 3 and", "x 2 and"),
    ("x 1 or 2 or", "x 3 or"),
    ("x 6 xor 3 xor", "x 5 xor"),
    ("x 8 or 7 and", "x 7 and"),
    ("x 3 shr_s 4 shr_s", "x 7 shr_s"),
    ("x 24 shl 24 shr_s", "x extend8"),
    ("x 255 and 1 shr_s", "x 255 and 1 shr_u"),
    ("x x sub", "0"),
    ("x x or", "x"),
    ("x y add y sub", "x"),
    ("x y add x sub", "y"),
    ("x 5 add x sub", "5"),
    ("x y sub y add", "x"),
    ("y x y sub add", "x"),
    ("0 x rotl", "0"),
    ("x y 31 and shl", "x y shl"),
    ("x 1 LtU", "x 0 Eq"),
    ("x 0 GtU", "x 0 Ne"),
    ("x 1 and 0 Ne", "x 1 and"),
    ("x 1 and 1 Ne", "x 1 and 0 Eq"),
    ("x y LtU 0 Eq", "x y GeU"),
    ("x y sub 0 Eq", "x y Eq"),
    ("x extend_s -5L LtU", "x -5 LtU"),
    ("x extend_u 4000000000L Lt", "x 4000000000 LtU"),
    ("x x Le", "1"),
    ("x 1 add x Eq", "0"),
    ("x extend_s y extend_s Lt", "x y Lt"),
    ("x extend_u y extend_u Lt", "x y LtU"),
    ("x y x 1 or select", "x"),
    ("x x y select", "x"),
    ("1 0 x select", "x 0 Ne"),
    ("0 1 x select", "x 0 Eq"),
    ("-1 as_f32 as_i32", "-1"),
    ("x as_f32 as_i32", "x"),
    ("x extend_s wrap", "x"),
    ("p extend32 wrap", "p wrap"),
    ("x extend_u 8L add wrap", "x 8 add"),
    ("x extend_u y extend_s sub wrap", "x y sub"),
    ("p 32L shr_u wrap extend_u", "p 32L shr_u"),
    ("p 32L shr_s wrap extend_s", "p 32L shr_s"),
    ("x 1 shr_u extend_s", "x 1 shr_u extend_u"),
    ("x 127 and extend8", "x 127 and"),
];

const PARAMETERS: [(&str, Type); 4] = [("x", I32), ("y", I32), ("p", I64), ("q", I64)];

/// A node, with the values that it must have in each of the builder's trials.
#[derive(Clone)]
struct Term {
    node: NodeId,
    values: Vec<i64>,
}

/// Makes values in a graph that folds, and checks each against what it was meant to compute.
struct Builder {
    graph: Graph,
    parameters: Vec<Term>,
    trials: usize,
}

impl Builder {
    fn new(random: &mut Rng, trials: usize) -> Self {
        let graph = Graph::new(PARAMETERS.map(|(_, ty)| ty), true);
        let parameter = |&node: &NodeId| Term {
            node,
            values: (0..trials).map(|_| number(random, graph.ty(node))).collect(),
        };
        Self { parameters: graph.parameters().iter().map(parameter).collect(), graph, trials }
    }

    fn apply(&mut self, op: Op, ty: Type, inputs: &[Term]) -> Term {
        let nodes: Vec<_> = inputs.iter().map(|input| input.node).collect();
        let node = self.graph.value(op, ty, &nodes);
        assert_eq!(self.graph.ty(node), ty, "{op:?}");
        let checked_value = |trial| {
            let operands: Vec<_> = inputs.iter().map(|input| input.values[trial]).collect();
            let value = evaluate(op, ty, &operands).unwrap();
            let shapes = || nodes.iter().map(|&node| self.graph.op(node)).collect::<Vec<_>>();
            assert_eq!(self.run(node, trial), value, "{ty} {op:?} {:?} {operands:?}", shapes());
            assert!(self.graph.stamp(node).contains(value), "{ty} {op:?} {:?}", shapes());
            value
        };
        Term { node, values: (0..self.trials).map(checked_value).collect() }
    }

    fn constant(&mut self, ty: Type, value: i64) -> Term {
        self.apply(Op::Const(ty.wrap(value)), ty, &[])
    }

    fn run(&self, node: NodeId, trial: usize) -> i64 {
        if let Op::Parameter(index) = self.graph.op(node) {
            return self.parameters[index as usize].values[trial];
        }
        let inputs = self.graph.inputs(node).iter().map(|&input| self.run(input, trial));
        evaluate(self.graph.op(node), self.graph.ty(node), &inputs.collect::<Vec<_>>()).unwrap()
    }

    fn postfix(&mut self, text: &str) -> NodeId {
        let mut stack = Vec::<Term>::new();
        for word in text.split(' ') {
            let term = if let Some(index) = PARAMETERS.iter().position(|&(name, _)| name == word) {
                self.parameters[index].clone()
            } else if let Ok(value) = word.trim_end_matches('L').parse() {
                self.constant(if word.ends_with('L') { I64 } else { I32 }, value)
            } else {
                let (op, ty) = operation(word);
                let inputs = stack.split_off(stack.len() - op.class().inputs.len());
                self.apply(op, ty.unwrap_or(self.graph.ty(inputs[0].node)), &inputs)
            };
            stack.push(term);
        }
        assert_eq!(stack.len(), 1, "{text}");
        stack[0].node
    }
}

/// An operation, and its type if that is not its first input's.
fn operation(word: &str) -> (Op, Option<Type>) {
    match word {
        "add" => (Op::Add, None),
        "sub" => (Op::Sub, None),
        "mul" => (Op::Mul, None),
        "and" => (Op::And, None),
        "or" => (Op::Or, None),
        "xor" => (Op::Xor, None),
        "shl" => (Op::Shl, None),
        "shr_s" => (Op::Shr(Signed), None),
        "shr_u" => (Op::Shr(Unsigned), None),
        "rotl" => (Op::Rotl, None),
        "select" => (Op::Select, None),
        "extend8" => (Op::SignExtend(8), None),
        "extend32" => (Op::SignExtend(32), None),
        "extend_s" => (Op::Extend(Signed), Some(I64)),
        "extend_u" => (Op::Extend(Unsigned), Some(I64)),
        "wrap" => (Op::Wrap, Some(I32)),
        "as_f32" => (Op::Reinterpret, Some(F32)),
        "as_i32" => (Op::Reinterpret, Some(I32)),
        _ => {
            let relation = RELATIONS.into_iter().find(|relation| format!("{relation:?}") == word);
            (Op::Compare(relation.expect(word)), Some(I32))
        }
    }
}

#[test]
fn each_rule_applies_and_keeps_the_value() {
    let random = &mut Rng::with_seed(4);
    for (before, after) in RULES {
        let mut builder = Builder::new(random, 200);
        assert_eq!(builder.postfix(before), builder.postfix(after), "{before} => {after}");
    }
}

#[test]
fn random_expressions_keep_their_values() {
    let random = &mut Rng::with_seed(5);
    let mut signatures = signatures();
    signatures.retain(|(op, ..)| op.class().is_value_numbered());
    for _ in 0..20_000 {
        let mut builder = Builder::new(random, 6);
        let mut terms = builder.parameters.clone();
        // Rules match related operations, which a small choice makes likely to meet.
        let choice = [(); 4].map(|()| random.choice(&signatures).unwrap());
        for _ in 0..8 {
            let (op, ty, types) = random.choice(choice).unwrap();
            let input = |&ty: &Type| {
                let mut fitting =
                    terms.iter().rev().filter(|term| builder.graph.ty(term.node) == ty);
                let recent = fitting.nth(random.usize(..4)).cloned();
                recent
                    .filter(|_| random.u8(..4) > 0)
                    .unwrap_or_else(|| builder.constant(ty, number(random, ty)))
            };
            let inputs: Vec<_> = types.iter().map(input).collect();
            terms.push(builder.apply(*op, *ty, &inputs));
        }
    }
}

#[test]
fn floats_have_no_identities_that_nan_or_negative_zero_would_break() {
    let mut graph = Graph::new([F32, F32], true);
    let (x, y, zero) = (graph.parameters()[0], graph.parameters()[1], graph.constant(F32, 0));
    for (op, right) in [(Op::Add, zero), (Op::Mul, zero), (Op::Sub, x)] {
        let value = graph.binary(op, x, right);
        assert_eq!((graph.op(value), graph.inputs(value)), (op, &[x, right][..]));
    }
    let same = graph.compare(Relation::Eq, x, x);
    assert_eq!(graph.as_const(same), None);
    let less = graph.compare(Relation::Lt, x, y);
    assert_ne!(graph.negate(less), graph.compare(Relation::Ge, x, y));
}
