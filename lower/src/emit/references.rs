//! The forms of a reference that the collector does not update.
//!
//! Cranelift reads a reference from its frame at every use if any call may move it. And before one
//! is followed, it is confined to the [`HeapWindow`]. Neither is done again where the outcome is at
//! hand on every path, which it never is after a call or around a loop.

use std::mem::offset_of;

use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value};
use sealift_ir::{BlockId, BlockMap, Cfg, Class, Kind, NodeId};
use sealift_runtime::abi::{ContextLayout, HeapWindow};

use super::Emitter;
use super::memory::TRUSTED;
use super::slots::Tenant;
use crate::POINTER;

/// Each that is used again takes a register, and spilling it would cost more than it saves.
const MAX_KEPT: usize = 6;

/// The nodes that follow a reference.
const FOLLOWERS: [Kind; 5] =
    [Kind::FieldGet, Kind::FieldSet, Kind::ElementGet, Kind::ElementSet, Kind::ArrayLength];

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Bits,
    Confined,
}

/// The newest comes last.
type Kept = Vec<(NodeId, Form, Value)>;

#[derive(Default)]
pub(super) struct Untracked {
    /// The mask and the start of the window, if they are the same throughout the function.
    window: Option<[Value; 2]>,
    current: Kept,
    /// Empty for a block that is yet to be emitted.
    at_end: BlockMap<Kept>,
}

impl Untracked {
    pub fn begin_block(&mut self, cfg: &Cfg, block: BlockId) {
        let Some((&first, others)) = cfg.predecessors(block).split_first() else { return };
        let is_common = |entry: &&_| others.iter().all(|&other| self.at_end[other].contains(entry));
        self.current = self.at_end[first].iter().filter(is_common).copied().collect();
    }

    pub fn end_block(&mut self, block: BlockId) {
        if !self.current.is_empty() {
            self.at_end[block] = std::mem::take(&mut self.current);
        }
    }

    pub fn forget(&mut self) {
        self.current.clear();
    }

    pub fn bits(&self, reference: NodeId) -> Option<Value> {
        self.find(reference, Form::Bits)
    }

    fn find(&self, reference: NodeId, form: Form) -> Option<Value> {
        self.current.iter().find(|it| (it.0, it.1) == (reference, form)).map(|it| it.2)
    }

    fn keep(&mut self, reference: NodeId, form: Form, value: Value) {
        if self.current.len() == MAX_KEPT {
            self.current.remove(0);
        }
        self.current.push((reference, form, value));
    }
}

impl Emitter<'_> {
    /// A copy of a new reference that the collector finds and updates.
    pub(super) fn track(&mut self, reference: NodeId, bits: Value) -> Value {
        self.untracked.keep(reference, Form::Bits, bits);
        let root = self.builder.ins().bitcast(POINTER, MemFlagsData::new(), bits);
        self.builder.declare_value_needs_stack_map(root);
        self.has_roots = true;
        root
    }

    /// The address of the object that `reference` refers to.
    pub(super) fn confine(&mut self, reference: NodeId) -> Value {
        if let Some(address) = self.untracked.find(reference, Form::Confined) {
            return address;
        }
        let [mask, start] = self.untracked.window.unwrap_or_else(|| self.read_window());
        let bits = self.value(reference);
        let distance = self.builder.ins().band(bits, mask);
        let address = self.builder.ins().bor(distance, start);
        self.untracked.keep(reference, Form::Confined, address);
        address
    }

    /// Reads the window at the function's entry if the instance is sure to have it by then. One
    /// that defines no objects may get it during any call, and in a vast function nothing is to be
    /// live everywhere.
    pub(super) fn load_window(&mut self) {
        let module = self.environment.module;
        let is_defined = |class| !module.type_numbers(class).is_empty();
        if FOLLOWERS.iter().any(|&kind| self.graph.has(kind))
            && (is_defined(Class::Struct) || is_defined(Class::Array))
            && !self.slots.holds(Tenant::Context)
        {
            self.untracked.window = Some(self.read_window());
        }
    }

    fn read_window(&mut self) -> [Value; 2] {
        let (context, window) = self.context_field(ContextLayout::HEAP_WINDOW);
        [offset_of!(HeapWindow, mask), offset_of!(HeapWindow, start)]
            .map(|field| self.builder.ins().load(POINTER, TRUSTED, context, window + field as i32))
    }
}
