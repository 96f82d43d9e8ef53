//! The owner of instances and of everything that they share.

mod call;
mod exceptions;
mod handles;
mod host;
mod imports;
mod instantiate;
mod roots;
mod values;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::slice;

pub use handles::{
    Extern, Function, Global, Instance, Memory, Object, Reference, Table, Tag, Value,
};
pub use host::Caller;

use self::exceptions::TagState;
use self::handles::{FunctionKey, StoreId};
use self::host::HostFunctionState;
use crate::abi::Slot;
use crate::artifact::{
    Export, ExternKind, FunctionType, GlobalType, MemoryType, TableType, ValueType,
};
use crate::heap::{Heap, HeapOptions};
use crate::instance::InstanceState;
use crate::memory::LinearMemory;
use crate::table::ReferenceTable;
use crate::{Error, Module};

/// Owns instances, functions, tables, memories and globals, and frees them all when it is dropped.
///
/// Every method that takes a handle panics if another store made it.
#[derive(Default)]
pub struct Store {
    id: StoreId,
    // Compiled code holds pointers into the items of these lists, so each is a separate
    // allocation, and a shared one.
    instances: Vec<Rc<InstanceState>>,
    host_functions: Vec<Rc<HostFunctionState>>,
    tables: Vec<Rc<ReferenceTable>>,
    memories: Vec<Rc<LinearMemory>>,
    host_global_values: Vec<Rc<Cell<Slot>>>,
    globals: Vec<GlobalState>,
    tags: Vec<TagState>,
    /// Room for the tag of the exception in flight, and then its payload. It never moves.
    in_flight: RefCell<Vec<Slot>>,
    pub(crate) heap: Rc<Heap>,
    /// Modules, by the address of their code.
    modules: BTreeMap<usize, Module>,
    /// Instances that have functions, by the address of their function records.
    record_owners: BTreeMap<usize, u32>,
}

struct GlobalState {
    /// With an id for the type that it may mention.
    ty: GlobalType,
    /// In an instance's context or in [`Store::host_global_values`].
    value: *mut Slot,
}

/// Appends an item and returns its index.
fn push<T>(list: &mut Vec<T>, item: T) -> u32 {
    list.push(item);
    u32::try_from(list.len() - 1).expect("memory runs out before indices do")
}

impl Store {
    /// Makes an empty store.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes an empty store whose heap has other than the default options.
    pub fn with_heap(options: HeapOptions) -> Self {
        Self { heap: Rc::new(Heap::new(options)), ..Self::default() }
    }

    /// Makes a table of nulls.
    pub fn add_table(&mut self, ty: TableType) -> Result<Table, Error> {
        if ty.element.is_defined()
            || !matches!(ty.element, ValueType::Ref(element) if element.nullable)
        {
            return Err(Error::HostTableType(ty.element));
        }
        Ok(Table(self.id.wrap(push(&mut self.tables, Rc::new(ReferenceTable::new(ty)?)))))
    }

    /// Makes a memory of zeros.
    pub fn add_memory(&mut self, ty: MemoryType) -> Result<Memory, Error> {
        Ok(Memory(self.id.wrap(push(&mut self.memories, Rc::new(LinearMemory::new(ty)?)))))
    }

    /// Makes a global.
    pub fn add_global(&mut self, ty: GlobalType, value: Value) -> Result<Global, Error> {
        if ty.value.is_defined() {
            return Err(Error::HostGlobalType(ty.value));
        }
        let cell = Rc::new(Cell::new(self.encode(ty.value, value)?));
        let index = push(&mut self.globals, GlobalState { ty, value: cell.as_ptr() });
        self.host_global_values.push(cell);
        Ok(Global(self.id.wrap(index)))
    }

    /// The store's instances, oldest first, including any that trapped while they were made.
    pub fn instances(&self) -> impl Iterator<Item = Instance> {
        self.instances.iter().map(|instance| Instance(self.id.wrap(instance.index)))
    }

    /// The export of an instance that is called `name`.
    pub fn export(&self, instance: Instance, name: &str) -> Option<Extern> {
        let instance = self.instance(instance);
        Some(self.exported(instance, instance.module.info().export(name)?))
    }

    /// All the exports of an instance, with their names.
    pub fn exports(&self, instance: Instance) -> impl Iterator<Item = (&str, Extern)> {
        let instance = self.instance(instance);
        let exports = instance.module.info().exports.iter();
        exports.map(move |export| (export.name.as_str(), self.exported(instance, export)))
    }

    /// The type of a function.
    pub fn function_type(&self, function: Function) -> &FunctionType {
        match self.id.open(function.0) {
            FunctionKey::Host(index) => &self.host_functions[index as usize].ty,
            FunctionKey::Wasm { instance, index } => {
                self.instances[instance as usize].module.info().function_type(index)
            }
        }
    }

    /// The value of a global.
    pub fn global_value(&self, global: Global) -> Value {
        let global = &self.globals[self.id.open(global.0) as usize];
        // SAFETY: the store owns the value.
        self.decode(global.ty.value, unsafe { global.value.read() })
    }

    /// The contents of a memory.
    pub fn memory(&self, memory: Memory) -> &[u8] {
        // SAFETY: the bytes are accessible, and whatever changes them needs `&mut self`.
        unsafe { &*self.memories[self.id.open(memory.0) as usize].bytes() }
    }

    /// The contents of a memory, for writing.
    pub fn memory_mut(&mut self, memory: Memory) -> &mut [u8] {
        // SAFETY: the bytes are accessible, and whatever else uses them borrows the store.
        unsafe { &mut *self.memories[self.id.open(memory.0) as usize].bytes() }
    }

    /// How many frames of an instance have left speculative code because a guard failed.
    pub fn deoptimizations(&self, instance: Instance) -> u64 {
        self.instance(instance).failures.total()
    }

    /// The area of an instance's context in which its code keeps data of its own.
    pub fn scratch(&self, instance: Instance) -> &[u8] {
        let context = &self.instance(instance).context;
        let start = context.field(context.layout.scratch());
        // SAFETY: the area is a field of the context, and running code needs `&mut self`.
        unsafe { slice::from_raw_parts(start, context.layout.scratch_bytes as usize) }
    }

    /// The module whose code holds `address`, and the offset in it. A signal handler may call this.
    pub(crate) fn find_code(&self, address: usize) -> Option<(&Module, u32)> {
        let (_, module) = self.modules.range(..=address).next_back()?;
        Some((module, module.code_offset(address)?))
    }

    fn instance(&self, instance: Instance) -> &InstanceState {
        &self.instances[self.id.open(instance.0) as usize]
    }

    fn wasm_function(&self, instance: &InstanceState, index: u32) -> Function {
        Function(self.id.wrap(FunctionKey::Wasm { instance: instance.index, index }))
    }

    fn exported(&self, instance: &InstanceState, export: &Export) -> Extern {
        let index = export.index as usize;
        match export.kind {
            ExternKind::Function => self.wasm_function(instance, export.index).into(),
            ExternKind::Table => Table(self.id.wrap(instance.tables[index].index)).into(),
            ExternKind::Memory => Memory(self.id.wrap(instance.memories[index].index)).into(),
            ExternKind::Global => Global(self.id.wrap(instance.globals[index].index)).into(),
            ExternKind::Tag => Tag(self.id.wrap(instance.tags[index])).into(),
        }
    }
}
