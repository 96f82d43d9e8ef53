//! The state of an instance, and the operations on it that builtins and instantiation share.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::ptr;
use std::rc::Rc;
use std::sync::Arc;

use crate::Module;
use crate::abi::{ContextLayout, FunctionRecord, ImportRecord, Slot};
use crate::context::Context;
use crate::limits::Charge;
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
    pub(crate) type_ids: Arc<[u32]>,
    pub(crate) memories: Vec<Shared<Rc<LinearMemory>>>,
    pub(crate) tables: Vec<Shared<Rc<ReferenceTable>>>,
    pub(crate) globals: Vec<Shared<*mut Slot>>,
    /// The position of each tag in the store's list.
    pub(crate) tags: Vec<u32>,
    /// The memory exported as `memory`, on which host functions work.
    pub(crate) exported_memory: Option<Rc<LinearMemory>>,
    /// Whether its globals and tables have their first values. Compiled code takes that for granted.
    pub(crate) is_initialized: Cell<bool>,
    pub(crate) records: FunctionRecords,
    pub(crate) failures: Failures,
    /// The references in each element segment that is not yet dropped.
    pub(crate) elements: Vec<RefCell<Vec<u64>>>,
    /// The bytes of each data segment, which lie in the module.
    pub(crate) data: Vec<Cell<*const [u8]>>,
    /// Stands for the tables that are part of the code.
    pub(crate) _constant_tables: Charge,
}

/// Something that an instance uses and its store owns.
pub(crate) struct Shared<T> {
    /// Its position in the store's list of such things.
    pub(crate) index: u32,
    pub(crate) item: T,
}

/// The context's record for each function. It is zero, and so costs nothing, until a reference is
/// made.
pub(crate) struct FunctionRecords(*const [UnsafeCell<FunctionRecord>]);

impl FunctionRecords {
    /// The result must not outlive the context.
    pub(crate) fn new(context: &Context) -> Self {
        let first = context.field(context.layout.function_record(0));
        Self(ptr::slice_from_raw_parts(first, context.layout.functions as usize))
    }

    fn all(&self) -> &[UnsafeCell<FunctionRecord>] {
        // SAFETY: the instance owns the context, and zeros are a valid record.
        unsafe { &*self.0 }
    }

    #[inline]
    pub(crate) fn start(&self) -> usize {
        self.0.addr()
    }

    /// The index of the function to which `reference`, which is one of these, refers.
    #[inline]
    pub(crate) fn index_of(&self, reference: usize) -> u32 {
        ((reference - self.start()) / size_of::<FunctionRecord>()) as u32
    }

    /// The index of the function to which `reference` refers, if it is one of these.
    pub(crate) fn function_of(&self, reference: usize) -> Option<u32> {
        let index = reference.checked_sub(self.start())? / size_of::<FunctionRecord>();
        (self.all().get(index)?.get() as usize == reference && self.is_filled(index))
            .then_some(index as u32)
    }

    fn is_filled(&self, index: usize) -> bool {
        // SAFETY: no reference to a record is ever held.
        !unsafe { (*self.all()[index].get()).code }.is_null()
    }

    fn get_or_fill(&self, index: usize, record: impl FnOnce() -> FunctionRecord) -> u64 {
        let place = self.all()[index].get();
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
    #[inline]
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
            let (code, context) = (self.function_code(index), self.context.pointer());
            FunctionRecord { type_id: self.function_type_id(index), code, context }
        })
    }

    /// The id of a function's type. An import's may be below the type that the module declares.
    pub(crate) fn function_type_id(&self, index: u32) -> u32 {
        if index < self.context.layout.imported_functions {
            let record: *mut ImportRecord = self.context.field(self.context.layout.import(index));
            // SAFETY: instantiation writes the record before it makes any reference.
            if let ImportRecord { host: None, data } = unsafe { record.read() } {
                // SAFETY: the function of another instance is given by its record.
                return unsafe { (*data.cast::<FunctionRecord>()).type_id };
            }
        }
        self.type_ids[self.module.info().functions[index as usize].type_index as usize]
    }

    /// The bytes of a data segment, of which a dropped one has none.
    pub(crate) fn data(&self, segment: u32) -> &[u8] {
        // SAFETY: the instance keeps its module.
        self.data.get(segment as usize).map_or(&[], |bytes| unsafe { &*bytes.get() })
    }

    pub(crate) fn drop_data(&self, segment: u32) {
        if let Some(bytes) = self.data.get(segment as usize) {
            bytes.set(&[]);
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
        let items = self.elements[segment as usize].borrow();
        let items = &items[span(from, length, items.len())?];
        self.table(table).write(to, length, |index| items[index])
    }

    /// Copies a whole data segment into a memory, unless it does not fit.
    ///
    /// # Safety
    ///
    /// The memory must not be borrowed.
    pub(crate) unsafe fn init_memory(&self, memory: u32, segment: u32, to: u64) -> Option<()> {
        let data = self.data(segment);
        // SAFETY: the bytes are accessible, and the caller promises that this is the only borrow.
        let bytes = unsafe { &mut *self.memory(memory).bytes() };
        let to = span(to, data.len() as u64, bytes.len())?;
        bytes[to].copy_from_slice(data);
        Some(())
    }
}
