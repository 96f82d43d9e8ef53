//! How each struct, and each phi that may be one, is used.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use sealift_ir::{BlockId, Class, Graph, Module, NodeId, Op, Role, Type};
use smallvec::SmallVec;

/// Larger structs would cost more in registers and frame states than in the heap.
const MAX_FIELDS: usize = 32;

#[derive(Default)]
pub(super) struct Use {
    /// The block that defines the value.
    pub home: BlockId,
    /// Whether something may keep the reference, or depends on its identity.
    pub escapes: bool,
    /// Whether its type is tested, or whether it is null.
    pub is_tested: bool,
    /// Whether a block other than its home accesses it, has it in a state or gives it to a phi.
    pub leaves_home: bool,
    /// Whether a frame state holds it.
    pub is_in_state: bool,
    /// The phis that take it.
    pub phis: SmallVec<[NodeId; 1]>,
    /// The struct types as which it is accessed.
    accessed_as: SmallVec<[u32; 2]>,
}

impl Use {
    /// Code after a cast that always fails may access a struct as any type.
    pub fn fits(&self, module: &Module, ty: u32) -> bool {
        module.fields(ty).len() <= MAX_FIELDS
            && self.accessed_as.iter().all(|&other| module.is_subtype(ty, Class::Defined(other)))
    }
}

pub(super) struct Uses {
    /// The `NewStruct`s and the phis of references, in the order of their blocks.
    pub candidates: Vec<NodeId>,
    uses: FxHashMap<NodeId, Use>,
    searched: EntitySet<NodeId>,
}

impl Uses {
    pub fn new(graph: &Graph) -> Self {
        let cfg = graph.cfg();
        let mut this =
            Self { candidates: Vec::new(), uses: FxHashMap::default(), searched: EntitySet::new() };
        let nodes = || {
            cfg.order()
                .iter()
                .flat_map(|&block| graph.chain(cfg.first(block)).map(move |node| (block, node)))
        };
        for (home, node) in nodes() {
            let is_candidate = |&&value: &&NodeId| {
                graph.ty(value) == Type::Ref
                    && matches!(graph.op(value), Op::NewStruct(_) | Op::Phi)
            };
            for &value in graph.pinned(node).iter().chain([&node]).filter(is_candidate) {
                this.candidates.push(value);
                this.uses.insert(value, Use { home, ..Use::default() });
            }
        }
        for (block, node) in nodes() {
            for &phi in graph.pinned(node).iter().filter(|&&it| graph.op(it) == Op::Phi) {
                for &from in cfg.predecessors(block) {
                    this.note(graph, from, graph.phi_values(phi)[cfg.end_index(from)], |it| {
                        if it.phis.last() != Some(&phi) {
                            it.phis.push(phi);
                        }
                    });
                }
            }
            for (index, &input) in graph.inputs(node).iter().enumerate() {
                this.note(graph, block, input, |it| match (graph.op(node), index) {
                    (Op::FieldGet(field) | Op::FieldSet(field), 0) => it.accessed_as.push(field.ty),
                    _ => it.escapes = true,
                });
            }
            graph
                .state_values(node)
                .for_each(|value| this.note(graph, block, value, |it| it.is_in_state = true));
        }
        this
    }

    pub fn of(&self, value: NodeId) -> Option<&Use> {
        self.uses.get(&value)
    }

    /// Records a use of `value` in `block` if it is a candidate, or else of those it is made from.
    fn note(
        &mut self,
        graph: &Graph,
        block: BlockId,
        value: NodeId,
        record: impl FnOnce(&mut Use),
    ) {
        if let Some(entry) = self.uses.get_mut(&value) {
            entry.leaves_home |= block != entry.home;
            return record(entry);
        }
        let mut pending = SmallVec::<[NodeId; 8]>::from_elem(value, 1);
        while let Some(node) = pending.pop() {
            if graph.role(node) != Role::Floating || !self.searched.insert(node) {
                continue;
            }
            let is_test = match (graph.op(node), graph.inputs(node)) {
                (Op::Compare(_), &[_, right]) => graph.as_const(right).is_some(),
                (op, _) => matches!(op, Op::IsInstance(_)),
            };
            for &input in graph.inputs(node) {
                match self.uses.get_mut(&input) {
                    Some(entry) if is_test => entry.is_tested = true,
                    Some(entry) => entry.escapes = true,
                    None => pending.push(input),
                }
            }
        }
    }
}
