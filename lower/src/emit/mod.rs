//! Emits Cranelift IR for a scheduled graph.
//!
//! Cranelift's own mid-end is off, so the instructions come out in the schedule's order, and in
//! the shapes that its back ends match.

mod address;
mod arithmetic;
mod calls;
mod catching;
mod control;
mod memory;
mod objects;
mod references;
mod slots;
mod uses;
mod values;
mod vector;
mod weights;
mod wide;

use cranelift_codegen::ir::{self, Block, SourceLoc, Value, types};
use cranelift_entity::packed_option::PackedOption;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use rustc_hash::FxHashMap;
use sealift_ir::{
    BlockId, BlockMap, Body, Cfg, Frequencies, Graph, NodeId, NodeMap, Op, RangeBudget, Role,
    Schedule, Type,
};

use self::slots::{Slots, Tenant};
use self::uses::Uses;
use self::values::Forms;
use crate::{Environment, Symbol, layout};

struct Emitter<'a> {
    environment: &'a Environment<'a>,
    graph: &'a Graph,
    cfg: &'a Cfg,
    uses: Uses,
    slots: Slots,
    builder: FunctionBuilder<'a>,
    blocks: BlockMap<PackedOption<Block>>,
    forms: NodeMap<Forms>,
    /// The forms of values that were computed again, to be restored when that goes out of scope.
    shadowed: Vec<(BlockId, NodeId, Forms)>,
    memory_bases: FxHashMap<u32, Value>,
    /// By memory and address.
    recent: FxHashMap<(u32, NodeId), address::Recent>,
    untracked: references::Untracked,
    functions: FxHashMap<(u32, Body), ir::FuncRef>,
    /// By their number of arguments.
    builtin_signatures: FxHashMap<usize, ir::SigRef>,
    /// The blocks that a call enters directly, each with that call and whether it threw.
    outcomes: FxHashMap<BlockId, (NodeId, bool)>,
    has_roots: bool,
    halves: wide::Halves<'a>,
}

/// What [`emit`] tells about the function that it filled.
pub(crate) struct Emitted {
    /// The node that each instruction is for, if the graph tracks sources.
    pub nodes: Vec<NodeId>,
    /// A part of the frame that holds only references, if there is one.
    pub references: Option<ir::StackSlot>,
}

/// Fills `out`, which has only its signature so far.
pub(crate) fn emit(
    environment: &Environment<'_>,
    weighs_blocks: bool,
    range_budget: RangeBudget,
    graph: &Graph,
    schedule: &Schedule,
    frequencies: &Frequencies,
    out: &mut ir::Function,
) -> Emitted {
    let mut context = FunctionBuilderContext::new();
    let mut emitter = Emitter {
        environment,
        graph,
        cfg: &schedule.cfg,
        uses: Uses::new(graph, schedule, environment.machine.addressing),
        slots: Slots::new(graph, schedule, range_budget, out),
        builder: FunctionBuilder::new(out, &mut context),
        blocks: BlockMap::new(),
        forms: NodeMap::new(),
        shadowed: Vec::new(),
        memory_bases: FxHashMap::default(),
        recent: FxHashMap::default(),
        untracked: references::Untracked::default(),
        functions: FxHashMap::default(),
        builtin_signatures: FxHashMap::default(),
        outcomes: FxHashMap::default(),
        has_roots: false,
        halves: FxHashMap::default(),
    };
    emitter.forms.resize(graph.node_count());
    let order = layout::order(graph, &schedule.cfg, frequencies);
    emitter.create_blocks(&order);
    let mut nodes = Vec::new();
    for &block in schedule.cfg.dominator_order() {
        let ends = |&mut (scope, ..): &mut (BlockId, _, _)| !schedule.cfg.dominates(scope, block);
        while let Some((_, node, forms)) = emitter.shadowed.pop_if(ends) {
            emitter.forms[node] = forms;
        }
        emitter.untracked.begin_block(&schedule.cfg, block);
        for &node in schedule.nodes(block) {
            emitter.node(node, block);
            if graph.tracks_sources() {
                nodes.resize(emitter.builder.func.dfg.num_insts(), node);
            }
        }
        emitter.untracked.end_block(block);
    }
    if emitter.has_roots {
        emitter.builder.seal_all_blocks();
        emitter.builder.finalize(environment.frontend_config());
    }
    let (blocks, references) = (emitter.blocks, emitter.slots.references);
    if weighs_blocks {
        weights::mark(out, &schedule.cfg, frequencies, &order, |block| blocks[block].unwrap());
    }
    Emitted { nodes, references }
}

/// Whether `node` stores to where the node before it loaded from. Only that load can trap, and the
/// two may become one instruction, so the store goes by the load's position.
fn writes_back(graph: &Graph, node: NodeId) -> bool {
    let (Op::Store(to), Some(load)) = (graph.op(node), graph.previous(node)) else { return false };
    matches!(graph.op(load), Op::Load(from) if (from.memory, from.offset, from.bytes) == (to.memory, to.offset, to.bytes))
        && graph.inputs(load)[0] == graph.inputs(node)[0]
}

fn clif_type(ty: Type) -> ir::Type {
    match ty {
        Type::Void => types::INVALID,
        Type::I32 => types::I32,
        Type::I64 | Type::Ref => types::I64,
        Type::F32 => types::F32,
        Type::F64 => types::F64,
        Type::I8x16 => types::I8X16,
        Type::I16x8 => types::I16X8,
        Type::I32x4 => types::I32X4,
        Type::I64x2 => types::I64X2,
        Type::F32x4 => types::F32X4,
        Type::F64x2 => types::F64X2,
    }
}

impl Emitter<'_> {
    fn node(&mut self, node: NodeId, block: BlockId) {
        let graph = self.graph;
        // Floating values keep the last fixed node's position, since a load may be fused into them.
        if let Some(position) = graph.position(node).filter(|_| !writes_back(graph, node)) {
            self.builder.set_srcloc(SourceLoc::new(position.as_u32()));
        }
        if graph.role(node) == Role::Begins || graph.class(node).is_call() {
            self.recent = FxHashMap::default();
        }
        if graph.class(node).is_call() {
            self.untracked.forget();
        }
        match graph.role(node) {
            Role::Begins => self.begin_block(block),
            Role::Jumps | Role::Splits | Role::Exits => self.end_block(node, block),
            Role::Fixed => self.fixed(node),
            _ if matches!(graph.op(node), Op::Compare(_)) && !self.uses.is_operand(node) => {}
            _ => {
                if self.forms[node].plain.is_some() {
                    self.shadowed.push((block, node, self.forms[node]));
                }
                let value = self.floating(node);
                self.define(node, value);
            }
        }
    }

    fn fixed(&mut self, node: NodeId) {
        let value = match self.graph.op(node) {
            Op::TrapIf(cause) => return self.trap_if(node, cause),
            Op::Store(access) => return self.store(node, access),
            Op::GlobalSet(index) => return self.global_set(node, index),
            Op::WriteField(offset) => return self.write_field(node, offset),
            Op::Call(function) => return self.call(node, function, Body::Main),
            Op::CallGeneric(function) => return self.call(node, function, Body::Generic),
            Op::CallAddress(type_index) => return self.call_address(node, type_index),
            Op::Count(counter) => return self.count(node, counter),
            Op::FieldSet(_) | Op::ElementSet(_) | Op::Initialize(..) => {
                return self.write_object(node);
            }
            Op::Checkpoint => return,
            Op::SlotSet(variable, ty) => {
                let value = self.value(self.graph.inputs(node)[0]);
                return self.store_slot(Tenant::Variable(variable, ty), ty, value);
            }
            Op::SlotGet(variable, ty) => self.load_slot(Tenant::Variable(variable, ty), ty),
            Op::FieldGet(_) | Op::ElementGet(_) | Op::ArrayLength => self.read_object(node),
            Op::Claim | Op::AddressOf => self.same_bits(node),
            Op::Load(access) => self.load(node, access),
            Op::GlobalGet(index) => self.global_get(node, index),
            Op::ReadField(offset) => self.read_field(node, offset),
            Op::CallBuiltin(builtin) => self.call_builtin(node, builtin),
            _ => self.arithmetic(node),
        };
        self.define(node, value);
    }

    fn floating(&mut self, node: NodeId) -> Value {
        match self.graph.op(node) {
            Op::Context => self.context(),
            Op::TagId(tag) => self.tag_id(tag),
            Op::Caught => self.value(self.graph.inputs(node)[0]),
            Op::Mul128(half, _) | Op::Add128(half) | Op::Sub128(half) => self.half(node, half),
            Op::FunctionRef(index) => {
                self.context_address(self.environment.layout.function_record(index))
            }
            Op::I31 => self.i31(node),
            Op::TypeId => self.type_id(node),
            Op::Ancestors => self.ancestors(node),
            Op::ReadConstant(offset) => self.read_field(node, offset),
            Op::MemoryBase(memory) => self.memory_base(memory),
            Op::TableAddress(table) => {
                Symbol::ConstantTable(table).address(&mut self.builder.cursor())
            }
            Op::FunctionAddress(index) => {
                Symbol::Identity(index).address(&mut self.builder.cursor())
            }
            _ => self.arithmetic(node),
        }
    }

    fn context(&mut self) -> Value {
        match self.slots.holds(Tenant::Context) {
            true => self.load_slot(Tenant::Context, Type::I64),
            false => self.environment.context(&mut self.builder.cursor()),
        }
    }
}
