//! Keeps the variables and values that [sprawl](sealift_ir::RangeBudget) in the stack frame.
//!
//! The references among them lie together. The collector visits them all at every call, which
//! spares listing the live ones for each, so they start as null.

use cranelift_codegen::ir::{
    Function, InstBuilder, StackSlot, StackSlotData, StackSlotKind, Value, types,
};
use rustc_hash::FxHashMap;
use sealift_ir::{Graph, Kind, NodeId, Op, RangeBudget, Schedule, Type};

use super::memory::TRUSTED;
use super::{Emitter, clif_type};
use crate::{POINTER, sprawl};

/// What lives in a slot.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Tenant {
    Variable(u32, Type),
    Value(NodeId),
    /// The context pointer, which is live everywhere.
    Context,
}

pub(super) struct Slots {
    places: FxHashMap<Tenant, (StackSlot, i32)>,
    /// The address of each area, which accesses fold.
    addresses: FxHashMap<StackSlot, Value>,
    /// The area that holds the references.
    pub references: Option<StackSlot>,
}

impl Slots {
    pub fn new(
        graph: &Graph,
        schedule: &Schedule,
        budget: RangeBudget,
        function: &mut Function,
    ) -> Self {
        let accesses = graph.nodes_of(Kind::SlotGet).chain(graph.nodes_of(Kind::SlotSet));
        let variables = accesses.map(|access| match graph.op(access) {
            Op::SlotGet(variable, ty) | Op::SlotSet(variable, ty) => {
                (Tenant::Variable(variable, ty), ty)
            }
            other => unreachable!("{other:?} accesses no slot"),
        });
        let values = sprawl::values(graph, schedule, budget).into_iter();
        let values = values.map(|value| (Tenant::Value(value), graph.ty(value)));
        let is_vast = !budget.allows_value_across(schedule.cfg.block_count());
        let context = is_vast.then_some((Tenant::Context, Type::I64));
        let (mut places, mut areas) = (FxHashMap::default(), FxHashMap::default());
        for (tenant, ty) in variables.chain(values).chain(context) {
            places.entry(tenant).or_insert_with(|| {
                let bytes = u32::from(ty.bytes());
                let empty = StackSlotData::new(StackSlotKind::ExplicitSlot, 0, bytes.ilog2() as u8);
                let area = *areas
                    .entry(ty.storage())
                    .or_insert_with(|| function.create_sized_stack_slot(empty));
                let size = &mut function.sized_stack_slots[area].size;
                (area, std::mem::replace(size, *size + bytes) as i32)
            });
        }
        Self { places, addresses: FxHashMap::default(), references: areas.get(&Type::Ref).copied() }
    }

    fn address_of(&self, tenant: Tenant) -> (Value, i32) {
        let (area, offset) = self.places[&tenant];
        (self.addresses[&area], offset)
    }

    pub fn holds(&self, tenant: Tenant) -> bool {
        !self.places.is_empty() && self.places.contains_key(&tenant)
    }
}

impl Emitter<'_> {
    pub(super) fn initialize_slots(&mut self) {
        for area in self.builder.func.sized_stack_slots.keys() {
            self.slots.addresses.insert(area, self.builder.ins().stack_addr(POINTER, area, 0));
        }
        if self.slots.holds(Tenant::Context) {
            let context = self.environment.context(&mut self.builder.cursor());
            self.store_slot(Tenant::Context, Type::I64, context);
        }
        let Some(area) = self.slots.references else { return };
        let size = self.builder.func.sized_stack_slots[area].size as i32;
        for offset in (0..size).step_by(POINTER.bytes() as usize) {
            let null = self.builder.ins().iconst(POINTER, 0);
            self.builder.ins().store(TRUSTED, null, self.slots.addresses[&area], offset);
        }
    }

    pub(super) fn load_slot(&mut self, tenant: Tenant, ty: Type) -> Value {
        let (address, offset) = self.slots.address_of(tenant);
        self.builder.ins().load(clif_type(ty), TRUSTED, address, offset)
    }

    /// An `i32` may come extended.
    pub(super) fn store_slot(&mut self, tenant: Tenant, ty: Type, value: Value) {
        let (address, offset) = self.slots.address_of(tenant);
        match (ty, self.type_of(value)) {
            (Type::I32, types::I64) => self.builder.ins().istore32(TRUSTED, value, address, offset),
            _ => self.builder.ins().store(TRUSTED, value, address, offset),
        };
    }
}
