//! Replaces the structs that do not escape by their fields, each of which becomes a variable.

use rustc_hash::FxHashMap;
use sealift_ir::{
    BlockId, BlockMap, Budget, Cfg, Graph, Module, NodeId, Nodes, Op, Type, Variable, Variables,
    When,
};

use super::uses::Uses;
use crate::canonicalize::objects::unpack;

/// A struct that is being replaced. Its fields are consecutive variables.
#[derive(Clone, Copy)]
struct Object {
    ty: u32,
    first: Variable,
    fields: u32,
}

impl Object {
    fn variables(self) -> std::ops::Range<Variable> {
        self.first..self.first + self.fields
    }
}

/// Replaces all of them if the budget pays for that, and says whether it replaced any.
pub(super) fn confined_structs(
    graph: &mut Graph,
    module: &Module,
    uses: &Uses,
    budget: &Budget,
) -> bool {
    let (mut objects, mut types) = (FxHashMap::default(), Vec::new());
    for &node in &uses.candidates {
        if let (Op::NewStruct(ty), Some(entry)) = (graph.op(node), uses.of(node))
            && !entry.escapes
            && !entry.is_tested
            && entry.phis.is_empty()
            && entry.fits(module, ty)
        {
            let fields = module.fields(ty);
            objects.insert(
                node,
                Object { ty, first: types.len() as u32, fields: fields.len() as u32 },
            );
            types.extend(fields.iter().map(|field| Type::from(field.element_type.unpack())));
        }
    }
    if objects.is_empty() {
        return false;
    }
    let (cfg, values) = (graph.cfg(), vec![Graph::START; types.len()]);
    let mut replacer = Replacer { graph, cfg: &cfg, objects, values, shadowed: Vec::new() };
    replacer.add_phis(&types, budget).map(|phis| replacer.run(&phis)).is_some()
}

/// The variables that have a phi in each block, with that phi.
type Phis = BlockMap<Vec<(Variable, NodeId)>>;

struct Replacer<'a> {
    graph: &'a mut Graph,
    cfg: &'a Cfg,
    objects: FxHashMap<NodeId, Object>,
    /// The value of each variable, and those that it had in the dominating blocks.
    values: Vec<NodeId>,
    shadowed: Vec<(Variable, NodeId)>,
}

impl Replacer<'_> {
    /// The variable that `node` reads or writes, if it accesses one of the structs.
    fn accessed(&self, node: NodeId) -> Option<Variable> {
        let (Op::FieldGet(field) | Op::FieldSet(field)) = self.graph.op(node) else { return None };
        Some(self.objects.get(&self.graph.inputs(node)[0])?.first + field.index)
    }

    /// Pays for all that the replacement adds. The phis' values are still to be set.
    fn add_phis(&mut self, types: &[Type], budget: &Budget) -> Option<Phis> {
        let (graph, cfg) = (&*self.graph, self.cfg);
        let mut variables = Variables::new(types.len());
        for &block in cfg.order() {
            for node in graph.chain(cfg.first(block)) {
                for object in graph.state_values(node).filter_map(|it| self.objects.get(&it)) {
                    budget.pay_for_growth(1 + object.variables().len()).then_some(())?;
                    object.variables().for_each(|it| variables.read(block, it));
                }
                match (self.objects.get(&node), self.accessed(node)) {
                    (Some(object), _) => {
                        object.variables().for_each(|it| variables.write(block, it))
                    }
                    (_, Some(field)) if graph.ty(node) == Type::Void => {
                        variables.write(block, field)
                    }
                    (_, Some(field)) => variables.read(block, field),
                    _ => {}
                }
            }
        }
        let (needed, mut phis) = (variables.phis_within(cfg, budget)?, Phis::new());
        for &block in cfg.order() {
            for &variable in needed.get(block.as_u32()) {
                let inputs = Nodes::from_elem(cfg.first(block), 1 + cfg.predecessors(block).len());
                phis[block]
                    .push((variable, self.graph.pin(Op::Phi, types[variable as usize], &inputs)));
            }
        }
        Some(phis)
    }

    fn run(&mut self, phis: &Phis) {
        let cfg = self.cfg;
        let mut scopes: Vec<(BlockId, usize)> = Vec::new();
        for &block in cfg.dominator_order() {
            while let Some((_, mark)) = scopes.pop_if(|&mut (open, _)| !cfg.dominates(open, block))
            {
                for (variable, old) in self.shadowed.drain(mark..).rev() {
                    self.values[variable as usize] = old;
                }
            }
            scopes.push((block, self.shadowed.len()));
            phis[block].iter().for_each(|&(variable, phi)| self.set(variable, phi));
            for node in self.graph.chain(cfg.first(block)).collect::<Vec<_>>() {
                self.visit(node);
            }
            for &(variable, phi) in cfg.successors(block).iter().flat_map(|&next| &phis[next]) {
                self.graph.set_phi_value(phi, cfg.end_index(block), self.values[variable as usize]);
            }
        }
        let mut allocations = Vec::from_iter(self.objects.keys().copied());
        allocations.sort_unstable();
        allocations.into_iter().for_each(|allocation| self.graph.remove(allocation));
    }

    fn set(&mut self, variable: Variable, value: NodeId) {
        let old = std::mem::replace(&mut self.values[variable as usize], value);
        self.shadowed.push((variable, old));
    }

    fn visit(&mut self, node: NodeId) {
        for when in When::BOTH {
            if let Some(state) = self.graph.state(node, when).and_then(|state| self.describe(state))
            {
                self.graph.set_state(node, when, Some(state));
            }
        }
        if let Some(&object) = self.objects.get(&node) {
            for (variable, value) in
                object.variables().zip(Nodes::from_slice(self.graph.inputs(node)))
            {
                self.set(variable, value);
            }
        } else if let Some(variable) = self.accessed(node) {
            if let &[_, value] = self.graph.inputs(node) {
                self.set(variable, value);
                self.graph.remove(node);
            } else {
                let held = self.graph.resolve(self.values[variable as usize]);
                let value = unpack(self.graph, node, held);
                self.graph.replace(node, value);
            }
        }
    }

    /// The state with stand-ins for the structs, and their descriptions beyond its outermost frame.
    fn describe(&mut self, state: NodeId) -> Option<NodeId> {
        let graph = &mut *self.graph;
        let frames: Nodes = graph.frames(state).collect();
        let values = frames.iter().flat_map(|&frame| graph.inputs(frame)).copied();
        let mut held: Nodes = values.filter(|value| self.objects.contains_key(value)).collect();
        held.sort_unstable();
        held.dedup();
        let mut outer = None;
        for allocation in held {
            let object = self.objects[&allocation];
            let fields: Nodes = object.variables().map(|it| self.values[it as usize]).collect();
            let op = Op::VirtualState(allocation.as_u32(), object.ty);
            outer = Some(graph.add_state(op, &fields, outer));
        }
        Some(frames.iter().rev().fold(outer?, |outer, &frame| {
            let mut values = Nodes::from_slice(graph.inputs(frame));
            for value in values.iter_mut().filter(|value| self.objects.contains_key(value)) {
                *value = graph.value(Op::Virtual(value.as_u32()), Type::Ref, &[]);
            }
            graph.add_state(graph.op(frame), &values, Some(outer))
        }))
    }
}
