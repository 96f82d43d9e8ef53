//! In which forms each value is wanted.

use cranelift_entity::EntitySet;
use sealift_ir::{Edge, Graph, NodeId, Op, Schedule, Sign, Type};

use crate::machine::Addressing;

pub(super) struct Uses {
    widened: EntitySet<NodeId>,
    operands: EntitySet<NodeId>,
    tests_of_calls: EntitySet<NodeId>,
    /// The memories that are accessed, in ascending order.
    pub memories: Vec<u32>,
}

impl Uses {
    pub fn new(graph: &Graph, schedule: &Schedule, addressing: Addressing) -> Self {
        let set = || EntitySet::with_capacity(graph.node_count());
        let mut this = Self {
            widened: set(),
            operands: set(),
            tests_of_calls: EntitySet::new(),
            memories: Vec::new(),
        };
        let mut wanted_wide = Vec::new();
        let mut previous = Graph::START;
        for node in schedule.all() {
            let inputs = graph.inputs(node);
            if graph.op(node) == Op::If
                && graph.catches(previous)
                && graph.pinned(previous).ends_with(inputs)
            {
                this.tests_of_calls.insert(node);
            }
            previous = node;
            let memory = match graph.op(node) {
                Op::Load(access) | Op::Store(access) => {
                    wanted_wide.extend(Some(inputs[0]).filter(|&it| graph.ty(it) == Type::I32));
                    Some(access.memory)
                }
                Op::ElementGet(_) | Op::ElementSet(_) => {
                    wanted_wide.push(inputs[1]);
                    None
                }
                Op::MemoryBase(memory) => Some(memory),
                Op::Extend(Sign::Unsigned) => {
                    wanted_wide.push(inputs[0]);
                    None
                }
                _ => None,
            };
            if let Some(memory) = memory
                && let Err(place) = this.memories.binary_search(&memory)
            {
                this.memories.insert(place, memory);
            }
            for (index, &input) in inputs.iter().enumerate() {
                if matches!(graph.op(input), Op::Compare(_))
                    && graph.class(node).input(index, inputs.len()).edge == Edge::Value
                {
                    this.operands.insert(input);
                }
            }
            let phis = graph.pinned(node).iter().filter(|&&value| graph.op(value) == Op::Phi);
            this.operands.extend(phis.flat_map(|&phi| graph.phi_values(phi)).copied());
        }
        if addressing == Addressing::Extending {
            wanted_wide.clear();
        }
        while let Some(value) = wanted_wide.pop() {
            debug_assert_eq!(graph.ty(value), Type::I32);
            if this.widened.insert(value) && graph.op(value) == Op::Phi {
                wanted_wide.extend(graph.phi_values(value));
            }
        }
        this
    }

    /// Whether an `i32` is wanted as 64 bits, mostly as an address. Such phis and loads are made
    /// wide from the start, which spares the move that extending them would take.
    pub fn is_widened(&self, node: NodeId) -> bool {
        self.widened.contains(node)
    }

    /// Whether the node is an `If` on the `Thrown` of the call that comes directly before it.
    pub fn follows_its_call(&self, node: NodeId) -> bool {
        self.tests_of_calls.contains(node)
    }

    /// Whether a comparison is wanted as a number. As a condition it is made anew by each user.
    pub fn is_operand(&self, node: NodeId) -> bool {
        self.operands.contains(node)
    }
}

/// Whether Cranelift knows that the 32-bit form of `op` leaves zeros in the register's upper half.
pub(super) fn clears_upper_half(op: Op) -> bool {
    use Op::{Add, And, Mul, Or, Shl, Shr, Sub, Xor};
    matches!(op, Add | Sub | Mul | And | Or | Xor | Shl | Shr(Sign::Unsigned))
}
