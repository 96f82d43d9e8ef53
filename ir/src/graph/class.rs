//! What the node table says about each kind of node.

/// How a node takes part in the graph, and so which successors it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A pure value that floats: it is interned by content and placed only by the scheduler.
    Floating,
    /// A value that a fixed node defines: a parameter, a phi or one of several results.
    Pinned,
    /// A frame state.
    State,
    /// The first node of a block. It has one successor.
    Begins,
    /// A node inside a block. It has one successor.
    Fixed,
    /// The last node of a block, whose successor is a merge.
    Jumps,
    /// The last node of a block, with a list of `Begin` successors.
    Splits,
    /// The last node of a block, which leaves the function.
    Exits,
}

impl Role {
    /// Whether such a node is part of the fixed skeleton.
    pub fn is_fixed(self) -> bool {
        !matches!(self, Self::Floating | Self::Pinned | Self::State)
    }

    /// Whether such a node is the last of its block.
    pub fn ends_block(self) -> bool {
        matches!(self, Self::Jumps | Self::Splits | Self::Exits)
    }
}

/// What an input is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    /// The input's value is an operand.
    Value,
    /// The input is an `i32` of which it only matters whether it is zero.
    Condition,
    /// The input is a frame state. Such inputs are optional.
    State,
    /// The input is the fixed node that this one belongs to, or that leads to it.
    Association,
}

/// One named input of a node class.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    /// What the input is called in messages and in the text form.
    pub name: &'static str,
    /// What the input is for.
    pub edge: Edge,
    /// Whether the input stands for any number of nodes. A class has at most one such.
    pub is_list: bool,
}

/// Which of a node's two frame states is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum When {
    /// The state in which the node starts. A frame state keeps its caller's state here.
    Before,
    /// The state in which the node is complete, less the node's own results.
    After,
}

impl When {
    /// Both states, in order.
    pub const BOTH: [Self; 2] = [Self::Before, Self::After];

    /// The name of the input that holds this state.
    pub fn name(self) -> &'static str {
        match self {
            Self::Before => "before",
            Self::After => "after",
        }
    }
}

bitflags::bitflags! {
    /// The mutable parts of an instance.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Places: u16 {
        /// The contents of linear memories.
        const MEMORY = 1;
        /// The sizes of linear memories.
        const MEMORY_SIZE = 2;
        /// Globals.
        const GLOBALS = 4;
        /// The contents and sizes of tables.
        const TABLES = 8;
        /// Whether segments were dropped.
        const SEGMENTS = 16;
        /// The counters of an instrumented module.
        const COUNTERS = 32;
        /// The mutable fields of structs.
        const FIELDS = 64;
        /// The elements of arrays.
        const ELEMENTS = 128;
        /// The values that the exception in flight carries.
        const PAYLOAD = 256;
        /// The variables that live in the function's stack frame.
        const SLOTS = 512;
    }

    /// Algebraic properties of a node class.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u8 {
        /// The order of the two inputs does not matter.
        const COMMUTATIVE = 1;
        /// Floating nodes of the class have rewrite rules.
        const CANONICALIZABLE = 2;
        /// Fixed nodes of the class may be replaced or removed once their inputs are known.
        const SIMPLIFIABLE = 4;
        /// A vector form of the class does the same to each lane.
        const LANEWISE = 8;
        /// A snippet replaces nodes of the class before code is emitted.
        const HIGH_LEVEL = 16;
        /// The code for nodes of the class calls something, which costs the live registers.
        const CALLS = 32;
    }
}

/// What a node may do besides computing its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effects {
    /// What it may read.
    pub reads: Places,
    /// What it may change.
    pub writes: Places,
    /// Whether it may leave the function instead of going on.
    pub may_exit: bool,
}

impl Effects {
    pub(super) const fn new(reads: Places, writes: Places, may_exit: bool) -> Self {
        Self { reads, writes, may_exit }
    }

    /// Whether the node must run even if nothing uses its value.
    pub fn is_observable(self) -> bool {
        self.may_exit || !self.writes.is_empty()
    }
}

/// One row of the node table.
#[derive(Debug)]
pub struct NodeClass {
    /// The name of the operation.
    pub name: &'static str,
    /// How nodes of the class take part in the graph.
    pub role: Role,
    /// The inputs, in order, with frame states last.
    pub inputs: &'static [Input],
    /// Algebraic properties.
    pub traits: Traits,
    /// What nodes of the class may do.
    pub effects: Effects,
    /// Estimated latency.
    pub cycles: u8,
    /// Estimated number of machine instructions.
    pub size: u8,
}

impl NodeClass {
    /// The inputs that are not frame states.
    pub fn operands(&self) -> &'static [Input] {
        let count = self.inputs.iter().take_while(|input| input.edge != Edge::State).count();
        &self.inputs[..count]
    }

    /// The declaration of input `index` of a node that has `count` inputs.
    pub fn input(&self, index: usize, count: usize) -> Input {
        let operands = self.operands();
        match operands.iter().position(|input| input.is_list) {
            Some(list) if index > list => {
                operands[(index + operands.len()).saturating_sub(count).max(list)]
            }
            _ => operands[index],
        }
    }

    /// Whether nodes of the class may have this frame state.
    pub fn takes_state(&self, when: When) -> bool {
        self.inputs.iter().any(|input| input.edge == Edge::State && input.name == when.name())
    }

    /// Whether an input of type `edge` may refer to a node of the class.
    pub fn is_usable_as(&self, edge: Edge) -> bool {
        match edge {
            Edge::Value | Edge::Condition => {
                matches!(self.role, Role::Floating | Role::Pinned | Role::Fixed)
            }
            Edge::State => self.role == Role::State,
            Edge::Association => matches!(self.role, Role::Begins | Role::Fixed | Role::Jumps),
        }
    }

    /// Whether the code for nodes of the class calls something.
    pub fn is_call(&self) -> bool {
        self.traits.contains(Traits::CALLS)
    }

    /// Whether nodes of the class are values without inputs, and so available everywhere.
    pub fn is_leaf(&self) -> bool {
        self.role == Role::Floating && self.inputs.is_empty()
    }

    /// Whether two nodes of the class with the same operands are one node.
    pub fn is_value_numbered(&self) -> bool {
        self.role == Role::Floating
    }
}
