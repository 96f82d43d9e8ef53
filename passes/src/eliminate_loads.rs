//! Replaces reads of memory, globals and objects by values that were just read or written there.
//!
//! ```text
//! Store(u32 +8) v0, v1                 Store(u32 +8) v0, v1
//! Store(u32 +4) v0, v2          =>     Store(u32 +4) v0, v2
//! v3 = Load(u32 +8) v0                 v3 = v1
//! ```
//!
//! The earlier access had the same bounds and memories never shrink, so no trap is lost.

use cranelift_entity::SecondaryMap;
use sealift_ir::{
    Access, BlockId, BlockMap, Budget, Cfg, Field, Graph, LoopId, Module, NodeId, Op, Places, Sign,
    Type,
};

use crate::canonicalize::objects::unpack;
use crate::loops::summarize;
use crate::pipeline::Subject;

/// Bounds the work for each access. Older values would mostly have been spilled anyway.
const MAX_KNOWN: usize = 24;

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Global(u32),
    /// A global that always holds the same reference.
    ConstantGlobal(u32),
    /// A field, by its [owner](Module::field_owner) and its index.
    Field {
        object: NodeId,
        field: (u32, u32),
        is_mutable: bool,
    },
    Element {
        array: NodeId,
        index: NodeId,
        bytes: u8,
        is_mutable: bool,
    },
    Length(NodeId),
    Memory {
        memory: u32,
        address: NodeId,
        offset: u32,
        bytes: u8,
    },
}

impl Place {
    fn memory(access: Access, address: NodeId) -> Self {
        Self::Memory { memory: access.memory, address, offset: access.offset, bytes: access.bytes }
    }

    fn field(module: &Module, field: Field, object: NodeId) -> Self {
        let is_mutable = module.fields(field.ty)[field.index as usize].mutable;
        Self::Field { object, field: (module.field_owner(field), field.index), is_mutable }
    }

    /// The place in an object that `node` accesses, and what it writes there.
    fn in_object(graph: &Graph, module: &Module, node: NodeId) -> (Self, Option<NodeId>) {
        let inputs = graph.inputs(node);
        match graph.op(node) {
            Op::FieldGet(field) | Op::FieldSet(field) => {
                (Self::field(module, field, inputs[0]), inputs.get(1).copied())
            }
            Op::ElementGet(element) | Op::ElementSet(element) => {
                let (bytes, is_mutable) = (element.bytes, module.element_type(element.ty).mutable);
                (
                    Self::Element { array: inputs[0], index: inputs[1], bytes, is_mutable },
                    inputs.get(2).copied(),
                )
            }
            _ => (Self::Length(inputs[0]), None),
        }
    }

    fn kind(self) -> Places {
        match self {
            Self::Global(_) => Places::GLOBALS,
            Self::Memory { .. } => Places::MEMORY,
            Self::Field { is_mutable: true, .. } => Places::FIELDS,
            Self::Element { is_mutable: true, .. } => Places::ELEMENTS,
            _ => Places::empty(),
        }
    }
}

/// A place, and a value whose low bytes it holds.
type Known = Vec<(Place, NodeId)>;

pub(crate) fn run(graph: &mut Graph, subject: Subject<'_>, budget: &Budget) {
    let cfg = graph.cfg();
    let written_in = summarize(graph, &cfg, |op| op.class().effects.writes);
    let module = subject.optimizer.module;
    let globals = &module.globals;
    let mut at_end = BlockMap::<Known>::new();
    let mut nodes = Vec::new();
    for &block in budget.ration(cfg.order()) {
        let mut known = on_entry(graph, &cfg, &at_end, &written_in, block);
        nodes.extend(graph.chain(cfg.first(block)));
        for node in nodes.drain(..) {
            let (place, written) = match graph.op(node) {
                Op::GlobalGet(index)
                    if graph.ty(node) == Type::Ref && !globals[index as usize].ty.mutable =>
                {
                    (Place::ConstantGlobal(index), None)
                }
                Op::GlobalGet(index) => (Place::Global(index), None),
                Op::GlobalSet(index) => (Place::Global(index), Some(graph.inputs(node)[0])),
                Op::Load(access) | Op::Store(access) => {
                    graph.refresh(node);
                    (
                        Place::memory(access, graph.inputs(node)[0]),
                        graph.inputs(node).get(1).copied(),
                    )
                }
                Op::FieldGet(_)
                | Op::FieldSet(_)
                | Op::ElementGet(_)
                | Op::ElementSet(_)
                | Op::ArrayLength => {
                    graph.refresh(node);
                    Place::in_object(graph, module, node)
                }
                Op::NewArray(_) => (Place::Length(node), Some(graph.inputs(node)[1])),
                Op::NewStruct(ty) => {
                    for (index, &value) in (0..).zip(graph.inputs(node)).take(MAX_KNOWN / 2) {
                        let field = module.field(ty, index, Sign::Unsigned);
                        remember(&mut known, Place::field(module, field, node), value);
                    }
                    continue;
                }
                op => {
                    forget(&mut known, op.class().effects.writes);
                    continue;
                }
            };
            if written.is_some() {
                known.retain(|&(other, _)| match (place, other) {
                    // One global may be imported twice.
                    (Place::Global(a), Place::Global(b)) => {
                        a != b && !(globals[a as usize].imported && globals[b as usize].imported)
                    }
                    (Place::Field { field, .. }, Place::Field { field: other, .. }) => {
                        field != other
                    }
                    (
                        Place::Element { index, bytes, .. },
                        Place::Element { index: other_index, bytes: other_bytes, .. },
                    ) => {
                        let (a, b) =
                            (graph.split_constant(index), graph.split_constant(other_index));
                        bytes != other_bytes || a.0 == b.0 && a.1 != b.1
                    }
                    _ => are_disjoint(graph, place, other),
                });
            } else if let Some(&(_, held)) = known.iter().rfind(|&&(other, _)| other == place)
                && let Some(value) = read_back(graph, node, held)
            {
                graph.replace(node, value);
                continue;
            }
            remember(&mut known, place, written.unwrap_or(node));
        }
        at_end[block] = known;
    }
}

fn remember(known: &mut Known, place: Place, value: NodeId) {
    if known.len() == MAX_KNOWN {
        known.remove(0);
    }
    known.push((place, value));
}

fn forget(known: &mut Known, written: Places) {
    if !written.is_empty() {
        known.retain(|(place, _)| !written.intersects(place.kind()));
    }
}

/// What all forward edges agree on, less what a loop may overwrite.
fn on_entry(
    graph: &Graph,
    cfg: &Cfg,
    at_end: &BlockMap<Known>,
    written_in: &SecondaryMap<LoopId, Places>,
    block: BlockId,
) -> Known {
    let mut forward =
        cfg.predecessors(block).iter().filter(|&&from| !cfg.is_retreating(from, block));
    let mut known = forward.next().map(|&from| at_end[from].clone()).unwrap_or_default();
    for &from in forward {
        known.retain(|entry| at_end[from].contains(entry));
    }
    if let Some(id) = cfg.loops().headed_by(block) {
        match graph.op(cfg.first(block)) {
            Op::LoopBegin => forget(&mut known, written_in[id]),
            _ => known.clear(),
        }
    }
    known
}

/// Ranges that are apart modulo 4 GiB are truly apart, whatever the width of their addresses.
/// Two memories may be one import, so their indices prove nothing.
fn are_disjoint(graph: &Graph, a: Place, b: Place) -> bool {
    let span = |place| {
        let Place::Memory { address, offset, bytes, .. } = place else { return None };
        let (base, addend) = graph.split_constant(address);
        Some((base, offset.wrapping_add(addend as u32), u32::from(bytes)))
    };
    let (Some((base, start, bytes)), Some((other_base, other_start, other_bytes))) =
        (span(a), span(b))
    else {
        return true;
    };
    base == other_base
        && other_start.wrapping_sub(start) >= bytes
        && start.wrapping_sub(other_start) >= other_bytes
}

/// What `read` gives when its place holds the low bytes of `held`, if that is cheap to compute.
fn read_back(graph: &mut Graph, read: NodeId, held: NodeId) -> Option<NodeId> {
    let held = graph.current(held);
    let (ty, held_type) = (graph.ty(read), graph.ty(held));
    if graph.op(held) == graph.op(read) && ty == held_type {
        // Such a value is already extended the way this load would extend it.
        return Some(held);
    }
    let Op::Load(access) = graph.op(read) else {
        // Code after a cast that always fails may take one kind of array for another.
        return (ty.storage() == held_type.storage()).then(|| unpack(graph, read, held));
    };
    if !ty.is_integer() || !held_type.is_integer() {
        return (ty == held_type.storage() && access.bytes == ty.bytes()).then_some(held);
    }
    graph.move_before(read);
    let resized = match (held_type, ty) {
        (Type::I32, Type::I64) => graph.value(Op::Extend(Sign::Unsigned), ty, &[held]),
        (Type::I64, Type::I32) => graph.value(Op::Wrap, ty, &[held]),
        _ => held,
    };
    Some(match access.sign {
        _ if access.bytes == ty.bytes() => resized,
        Sign::Signed => graph.value(Op::SignExtend(access.bytes * 8), ty, &[resized]),
        Sign::Unsigned => graph.binary_const(Op::And, resized, (1 << (access.bytes * 8)) - 1),
    })
}
