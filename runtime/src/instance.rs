//! The state of an instance, and the operations on it that builtins and instantiation share.

use std::cell::{Cell, UnsafeCell};
use std::rc::Rc;

use crate::Module;
use crate::abi::{ContextLayout, FunctionRecord, Slot};
use crate::artifact::{ConstExpr, ConstOp};
use crate::context::Context;
use crate::memory::LinearMemory;
use crate::speculation::Failures;
use crate::table::{ReferenceTable, span};

/// An instance. Compiled code points into it, so it never moves, and it lives as long as its store.
pub(crate) struct InstanceState {
    /// Its position among the store's instances.
    pub(crate) index: u32,
    pub(crate) module: Module,
    pub(crate) context: Context,
    /// The store's id of each of the module's types.
    pub(crate) type_ids: Box<[u32]>,
    pub(crate) memories: Vec<Shared<Rc<LinearMemory>>>,
    pub(crate) tables: Vec<Shared<Rc<ReferenceTable>>>,
    pub(crate) globals: Vec<Shared<*mut Slot>>,
    /// The memory exported as `memory`, on which host functions work.
    pub(crate) exported_memory: Option<Rc<LinearMemory>>,
    pub(crate) records: FunctionRecords,
    pub(crate) failures: Failures,
    pub(crate) dropped_elements: Vec<Cell<bool>>,
    pub(crate) dropped_data: Vec<Cell<bool>>,
}

/// Something that an instance uses and its store owns.
pub(crate) struct Shared<T> {
    /// Its position in the store's list of such things.
    pub(crate) index: u32,
    pub(crate) item: T,
}

/// Room for a record per function. It is zero, and so costs nothing, until a reference is made.
pub(crate) struct FunctionRecords(Box<[UnsafeCell<FunctionRecord>]>);

impl FunctionRecords {
    pub(crate) fn new(functions: usize) -> Self {
        // SAFETY: a record holds only raw pointers and integers.
        Self(unsafe { Box::new_zeroed_slice(functions).assume_init() })
    }

    pub(crate) fn start(&self) -> usize {
        self.0.as_ptr() as usize
    }

    /// The index of the function to which `reference` refers, if it is one of these.
    pub(crate) fn function_of(&self, reference: usize) -> Option<u32> {
        let index = reference.checked_sub(self.start())? / size_of::<FunctionRecord>();
        (self.0.get(index)?.get() as usize == reference && self.is_filled(index))
            .then_some(index as u32)
    }

    fn is_filled(&self, index: usize) -> bool {
        // SAFETY: no reference to a record is ever held.
        !unsafe { (*self.0[index].get()).code }.is_null()
    }

    fn get_or_fill(&self, index: usize, record: impl FnOnce() -> FunctionRecord) -> u64 {
        let place = self.0[index].get();
        if !self.is_filled(index) {
            // SAFETY: no reference to a record is ever held.
            unsafe { place.write(record()) };
        }
        place as u64
    }
}

impl InstanceState {
    /// The instance that owns a context.
    ///
    /// # Safety
    ///
    /// `context` must be the context pointer of an instance that outlives the result.
    pub(crate) unsafe fn from_context<'a>(context: *mut u8) -> &'a Self {
        // SAFETY: instantiation sets this field before any code runs.
        unsafe { &*context.offset(ContextLayout::INSTANCE as isize).cast::<*const Self>().read() }
    }

    pub(crate) fn memory(&self, index: u32) -> &LinearMemory {
        &self.memories[index as usize].item
    }

    pub(crate) fn table(&self, index: u32) -> &ReferenceTable {
        &self.tables[index as usize].item
    }

    pub(crate) fn function_code(&self, index: u32) -> *const u8 {
        self.module.code_address(self.module.info().functions[index as usize].code_offset)
    }

    /// A reference to the function at `index`.
    pub(crate) fn function_reference(&self, index: u32) -> u64 {
        self.records.get_or_fill(index as usize, || {
            let type_index = self.module.info().functions[index as usize].type_index;
            FunctionRecord {
                code: self.function_code(index),
                context: self.context.pointer(),
                type_id: self.type_ids[type_index as usize],
            }
        })
    }

    /// The function to which `reference` refers, if it is one of this instance's and has the type.
    pub(crate) fn own_function(&self, reference: u64, type_index: u32) -> Option<u32> {
        let function = self.records.function_of(reference as usize)?;
        let own_type = self.module.info().functions[function as usize].type_index;
        (self.type_ids[own_type as usize] == self.type_ids[type_index as usize]).then_some(function)
    }

    /// The value of a constant expression.
    pub(crate) fn evaluate(&self, expression: &ConstExpr) -> Slot {
        // The top of the stack is kept apart, so the usual single step allocates nothing.
        let (mut below, mut top) = (Vec::new(), None);
        for &op in &expression.0 {
            let mut apply = |operation: fn(Slot, Slot) -> Slot| {
                below.pop().zip(top).map(|(left, right)| operation(left, right))
            };
            top = match op {
                ConstOp::Add => apply(Slot::wrapping_add),
                ConstOp::Sub => apply(Slot::wrapping_sub),
                ConstOp::Mul => apply(Slot::wrapping_mul),
                operand => {
                    below.extend(top);
                    Some(self.operand(operand))
                }
            };
        }
        top.expect("a valid expression has a value")
    }

    fn operand(&self, op: ConstOp) -> Slot {
        match op {
            ConstOp::Bits(bits) => bits,
            // SAFETY: the store keeps the global alive.
            ConstOp::Global(index) => unsafe { self.globals[index as usize].item.read() },
            ConstOp::Function(index) => self.function_reference(index).into(),
            ConstOp::Add | ConstOp::Sub | ConstOp::Mul => unreachable!("{op:?} is no operand"),
        }
    }

    /// `table.init`: writes nothing if either range is out of bounds.
    pub(crate) fn init_table(
        &self,
        table: u32,
        segment: u32,
        to: u64,
        from: u64,
        length: u64,
    ) -> Option<()> {
        let items = &self.module.info().element_segments[segment as usize].items;
        let available = if self.dropped_elements[segment as usize].get() { 0 } else { items.len() };
        let items = &items[span(from, length, available)?];
        self.table(table).write(to, length, |index| self.operand(items[index]) as u64)
    }

    /// `memory.init`: writes nothing if either range is out of bounds.
    ///
    /// # Safety
    ///
    /// The memory must not be borrowed.
    pub(crate) unsafe fn init_memory(
        &self,
        memory: u32,
        segment: u32,
        to: u64,
        from: u64,
        length: u64,
    ) -> Option<()> {
        let data = self.module.data_segment(segment);
        let available = if self.dropped_data[segment as usize].get() { 0 } else { data.len() };
        // SAFETY: the bytes are accessible, and the caller promises that this is the only borrow.
        let bytes = unsafe { &mut *self.memory(memory).bytes() };
        let to = span(to, length, bytes.len())?;
        bytes[to].copy_from_slice(&data[span(from, length, available)?]);
        Some(())
    }
}
