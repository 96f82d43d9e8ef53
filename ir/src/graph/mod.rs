//! The sea-of-nodes graph of one function.
//!
//! Control, and everything that has an effect or can trap, forms a fixed skeleton in program
//! order. Pure values float, and exist once for each content.
//!
//! Nodes do not list their users. [`Graph::replace`] leaves a forwarding address instead, and
//! users follow it when they are next [refreshed](Graph::refresh). A node that nothing refers to
//! is simply never visited again.

mod annotations;
mod class;
mod intern;
mod op;
mod operands;
mod refresh;
mod skeleton;
mod sources;
mod splits;
mod states;
mod types;

use std::sync::{Arc, OnceLock};

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityList, ListPool, PrimaryMap, SecondaryMap, entity_impl};
use hashbrown::HashTable;

pub use class::{Edge, Effects, Input, NodeClass, Places, Role, Traits, When};
pub use op::{Kind, Op};
pub use operands::{
    Access, CaseTable, Class, Element, Field, Half, IndirectCall, Position, PositionId, Relation,
    Sign, TrapCause,
};
pub use sources::Place;
pub use types::Type;

use crate::hints::Frequency;
use crate::{Cfg, Stamp};

/// A node of a [`Graph`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(u32);
entity_impl!(NodeId, "n");

/// A short list of nodes.
pub type Nodes = smallvec::SmallVec<[NodeId; 4]>;

/// A table with an entry for each node.
pub type NodeMap<T> = SecondaryMap<NodeId, T>;

#[derive(Clone)]
struct Node {
    op: Op,
    ty: Type,
    role: Role,
    hint: Option<Frequency>,
    is_deferred: bool,
    is_tail_call: bool,
    inputs: EntityList<NodeId>,
    states: [PackedOption<NodeId>; 2],
    /// The successor of a fixed node, or the replacement of a deleted one.
    next: PackedOption<NodeId>,
    previous: PackedOption<NodeId>,
    /// A split's successors, the values pinned to another fixed node, or a floating one's origins.
    attached: EntityList<NodeId>,
    position: PackedOption<PositionId>,
    older_of_kind: PackedOption<NodeId>,
    /// The last sweep in which the inputs were known to be up to date.
    refreshed_in: u32,
}

/// The graph of one function.
#[derive(Clone)]
pub struct Graph {
    nodes: PrimaryMap<NodeId, Node>,
    stamps: PrimaryMap<NodeId, Stamp>,
    lists: ListPool<NodeId>,
    interned: HashTable<NodeId>,
    newest_of_kind: [PackedOption<NodeId>; Kind::ALL.len()],
    positions: PrimaryMap<PositionId, Position>,
    /// For the nodes that were [credited](Self::credit) so far, if the graph tracks sources.
    sources: Option<Vec<PackedOption<PositionId>>>,
    case_tables: PrimaryMap<CaseTable, Arc<[u32]>>,
    /// How many inputs and cases were ever added.
    list_entries: usize,
    cursor: NodeId,
    sweep: u32,
    has_stale_inputs: bool,
    folds: bool,
    cfg: OnceLock<Arc<Cfg>>,
}

impl Graph {
    /// The node at which every graph starts.
    pub const START: NodeId = NodeId(0);

    /// A graph with only a start and its parameters. Unless it `folds`, values are still interned
    /// but no rewrite rule applies.
    pub fn new(parameters: impl IntoIterator<Item = Type>, folds: bool) -> Self {
        let mut graph = Self {
            nodes: PrimaryMap::new(),
            stamps: PrimaryMap::new(),
            lists: ListPool::new(),
            interned: HashTable::new(),
            newest_of_kind: [None.into(); Kind::ALL.len()],
            positions: PrimaryMap::new(),
            sources: None,
            case_tables: PrimaryMap::new(),
            list_entries: 0,
            cursor: Self::START,
            sweep: 1,
            has_stale_inputs: false,
            folds,
            cfg: OnceLock::new(),
        };
        graph.allocate(Op::Start, Type::Void, &[]);
        for (index, ty) in (0..).zip(parameters) {
            graph.pin(Op::Parameter(index), ty, &[Self::START]);
        }
        graph
    }

    /// A new graph with this one's parameters and settings.
    pub fn blank_copy(&self) -> Self {
        let mut graph = Self::new(self.parameters().iter().map(|&node| self.ty(node)), self.folds);
        graph.reserve(self.node_count());
        graph.sources = self.tracks_sources().then(Vec::new);
        graph
    }

    /// Makes room for this many more nodes.
    pub fn reserve(&mut self, nodes: usize) {
        self.nodes.reserve(nodes);
        self.stamps.reserve(nodes);
        self.reserve_interned(nodes / 2);
    }

    /// Gives back the room for further nodes.
    pub fn shrink_to_fit(&mut self) {
        self.nodes.shrink_to_fit();
        self.stamps.shrink_to_fit();
        self.positions.shrink_to_fit();
    }

    fn allocate(&mut self, op: Op, ty: Type, inputs: &[NodeId]) -> NodeId {
        let stamp = Stamp::of(op, ty, |index| self.stamps[inputs[index]]);
        self.allocate_with_stamp(op, ty, inputs, stamp)
    }

    fn allocate_with_stamp(&mut self, op: Op, ty: Type, inputs: &[NodeId], stamp: Stamp) -> NodeId {
        let newest = &mut self.newest_of_kind[op.kind() as usize];
        let node = self.nodes.push(Node {
            op,
            ty,
            role: op.class().role,
            hint: None,
            is_deferred: false,
            is_tail_call: false,
            inputs: EntityList::from_slice(inputs, &mut self.lists),
            states: Default::default(),
            next: None.into(),
            previous: None.into(),
            attached: EntityList::new(),
            position: None.into(),
            older_of_kind: *newest,
            refreshed_in: 0,
        });
        *newest = node.into();
        self.list_entries += inputs.len();
        self.stamps.push(stamp);
        node
    }

    /// Adds a value that the fixed node `inputs[0]` defines.
    pub fn pin(&mut self, op: Op, ty: Type, inputs: &[NodeId]) -> NodeId {
        let node = self.allocate(op, ty, inputs);
        self.nodes[inputs[0]].attached.push(node, &mut self.lists);
        node
    }

    /// Whether rewrite rules apply to new values.
    pub fn folds(&self) -> bool {
        self.folds
    }

    /// How many nodes were ever made.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// How many nodes, inputs and cases were ever made, which is what a copy may take.
    pub fn size(&self) -> usize {
        self.nodes.len() + self.list_entries
    }

    /// The nodes of one kind, newest first. Floating ones may be unused.
    pub fn nodes_of(&self, kind: Kind) -> impl Iterator<Item = NodeId> {
        let newest = self.newest_of_kind[kind as usize].expand();
        std::iter::successors(newest, |&node| self.nodes[node].older_of_kind.expand())
            .filter(|&node| !self.is_deleted(node))
    }

    /// Whether the graph has a node of this kind.
    pub fn has(&self, kind: Kind) -> bool {
        self.nodes_of(kind).next().is_some()
    }

    /// What the node does.
    #[inline]
    pub fn op(&self, node: NodeId) -> Op {
        self.nodes[node].op
    }

    /// Changes the node's static operands. It must not float, since its content is its identity.
    pub fn set_op(&mut self, node: NodeId, op: Op) {
        debug_assert!(op.kind() == self.op(node).kind() && self.role(node).is_fixed());
        self.nodes[node].op = op;
    }

    /// What the node table says about the node.
    #[inline]
    pub fn class(&self, node: NodeId) -> &'static NodeClass {
        self.op(node).class()
    }

    /// How the node takes part in the graph.
    #[inline]
    pub fn role(&self, node: NodeId) -> Role {
        self.nodes[node].role
    }

    /// The type of the node's value.
    #[inline]
    pub fn ty(&self, node: NodeId) -> Type {
        self.nodes[node].ty
    }

    /// What is known about the node's value wherever it is used.
    #[inline]
    pub fn stamp(&self, node: NodeId) -> Stamp {
        self.stamps[node]
    }

    /// Sets a phi's stamp to cover just the values it has now.
    pub fn infer_phi_stamp(&mut self, phi: NodeId) {
        let stamps = self.phi_values(phi).iter().map(|&value| self.stamps[value]);
        if let Some(stamp) = stamps.reduce(Stamp::union) {
            self.stamps[phi] = stamp;
        }
    }

    /// The bits of a scalar constant.
    #[inline]
    pub fn as_const(&self, node: NodeId) -> Option<i64> {
        match self.op(node) {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// An integer as the sum of a constant and, unless it is that constant, another value.
    pub fn split_constant(&self, value: NodeId) -> (Option<NodeId>, i64) {
        match (self.op(value), self.inputs(value)) {
            (Op::Const(constant), _) if self.ty(value).is_integer() => (None, constant),
            (Op::Add, &[base, addend]) if self.ty(value).is_integer() => {
                self.as_const(addend).map_or((Some(value), 0), |addend| (Some(base), addend))
            }
            _ => (Some(value), 0),
        }
    }

    /// Whether the node was removed or replaced.
    #[inline]
    pub fn is_deleted(&self, node: NodeId) -> bool {
        matches!(self.nodes[node].op, Op::Deleted)
    }

    /// The node's inputs, apart from its frame states.
    #[inline]
    pub fn inputs(&self, node: NodeId) -> &[NodeId] {
        self.nodes[node].inputs.as_slice(&self.lists)
    }

    /// The inputs of a node that has exactly `N`, to be given their names by a pattern.
    #[inline]
    pub fn operands<const N: usize>(&self, node: NodeId) -> [NodeId; N] {
        self.inputs(node).try_into().expect("the node's class has this many inputs")
    }

    /// Changes one input of a node that does not float.
    pub fn set_input(&mut self, node: NodeId, index: usize, input: NodeId) {
        debug_assert!(self.role(node) != Role::Floating);
        self.nodes[node].inputs.as_mut_slice(&mut self.lists)[index] = input;
    }

    /// Adds to the list of inputs of a merge or phi.
    pub fn push_input(&mut self, node: NodeId, input: NodeId) {
        self.nodes[node].inputs.push(input, &mut self.lists);
        self.list_entries += 1;
    }

    /// A phi's values, in the order of its merge's ends.
    pub fn phi_values(&self, phi: NodeId) -> &[NodeId] {
        &self.inputs(phi)[1..]
    }

    /// Changes the value that `phi` has when its merge is reached through end number `index`.
    pub fn set_phi_value(&mut self, phi: NodeId, index: usize, value: NodeId) {
        self.set_input(phi, index + 1, value);
    }

    /// Whether `node` is a phi of `merge`.
    pub fn is_phi_of(&self, node: NodeId, merge: NodeId) -> bool {
        self.op(node) == Op::Phi && self.inputs(node)[0] == merge
    }

    /// The values that a fixed node defines: parameters, phis or results.
    #[inline]
    pub fn pinned(&self, node: NodeId) -> &[NodeId] {
        if matches!(self.role(node), Role::Splits | Role::Floating) {
            return &[];
        }
        self.nodes[node].attached.as_slice(&self.lists)
    }

    /// The function's parameters.
    pub fn parameters(&self) -> &[NodeId] {
        self.pinned(Self::START)
    }

    /// The graph's basic blocks. They are kept until the control flow changes.
    pub fn cfg(&self) -> Arc<Cfg> {
        self.cfg.get_or_init(|| Arc::new(Cfg::new(self))).clone()
    }
}
