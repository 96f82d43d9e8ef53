//! The owner of instances and of everything that they share.

mod call;
mod caller;
mod closures;
mod code;
mod control;
mod exceptions;
mod exports;
mod extern_ref;
mod global;
mod handles;
mod host;
mod imports;
mod instantiate;
mod memory;
mod owner;
mod roots;
mod slots;
mod table;
mod typed;
mod value;
mod values;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::{ptr, slice};

pub use caller::Caller;
pub use closures::{HostResults, IntoHostFunction};
pub use exceptions::Exception;
pub use extern_ref::ExternRef;
pub use handles::{Extern, Function, Global, Instance, Memory, Object, Table, Tag};
pub use owner::{AsStore, Store};
pub use slots::SlotFunction;
use smallvec::SmallVec;
pub use typed::{TypedFunction, WasmValue, WasmValues};
pub use value::{Reference, Value};

use self::code::CodeIndex;
use self::exceptions::TagState;
use self::handles::{FunctionKey, StoreId};
pub(crate) use self::host::{HostFailure, HostFunction};
use self::imports::Imports;
pub(crate) use self::imports::{Definition, Linked};
use crate::Error;
use crate::abi::Slot;
use crate::activation::Activation;
use crate::artifact::GlobalType;
use crate::cancel::Cancellable;
use crate::heap::{Heap, HeapOptions};
use crate::instance::InstanceState;
use crate::limits::Budget;
use crate::memory::LinearMemory;
use crate::table::ReferenceTable;

/// All of a [`Store`] but the host's data.
///
/// A [`Store`] and a [`Caller`] both dereference to it. So they have its methods, and `&mut store`
/// or `&mut caller` can be passed wherever a `&mut StoreCore` is expected.
///
/// It is unsized, so that a host function cannot replace the store in which its caller is running:
///
/// ```compile_fail,E0277
/// # use sealift_runtime::{Caller, Store};
/// fn replace(mut caller: Caller<'_>) {
///     std::mem::swap(&mut *caller, &mut *Store::new());
/// }
/// ```
pub struct StoreCore<Tail: ?Sized = [()]> {
    id: StoreId,
    /// The `T` of the [`Store`], which owns it.
    data: *mut (),
    // Compiled code holds pointers into the items of these lists, so each is a separate
    // allocation, and a shared one. A host function may add to them while code is running.
    instances: Vec<Rc<InstanceState>>,
    host_functions: Vec<Arc<HostFunction>>,
    /// Keeps alive the host functions that instances got from linkers.
    linked: SmallVec<[Arc<Linked>; 1]>,
    tables: Vec<Rc<ReferenceTable>>,
    memories: Vec<Rc<LinearMemory>>,
    host_global_values: Vec<Rc<Cell<Slot>>>,
    globals: Vec<GlobalState>,
    tags: Vec<TagState>,
    /// Room for the tag of the exception in flight, and then its payload. It never moves.
    in_flight: RefCell<Vec<Slot>>,
    pub(crate) heap: Rc<Heap>,
    /// Whether any of its modules defines structs or arrays.
    has_objects: bool,
    pub(crate) budget: Rc<Budget>,
    /// Absent until the host asks for it, so that other stores' calls do nothing for it.
    pub(crate) cancellable: Option<Cancellable>,
    /// Whether a call must heed `cancellable` or the limit on the stack.
    pub(crate) is_bounded: bool,
    /// The latest of the store's calls in progress, or null.
    pub(crate) innermost_call: *const Activation,
    pub(crate) code: Rc<CodeIndex>,
    /// Initialized instances that have functions, by the address of their function records.
    record_owners: BTreeMap<usize, u32>,
    _unsized: Tail,
}

struct GlobalState {
    /// With an id for the type that it may mention.
    ty: GlobalType,
    /// In an instance's context or in [`StoreCore::host_global_values`].
    value: *mut Slot,
}

/// Appends an item and returns its index.
fn push<T>(list: &mut Vec<T>, item: T) -> u32 {
    list.push(item);
    u32::try_from(list.len() - 1).expect("memory runs out before indices do")
}

impl StoreCore<[(); 0]> {
    fn new(data: *mut (), heap: HeapOptions) -> Self {
        Self {
            id: StoreId::fresh(),
            data,
            instances: Vec::new(),
            host_functions: Vec::new(),
            linked: SmallVec::new(),
            tables: Vec::new(),
            memories: Vec::new(),
            host_global_values: Vec::new(),
            globals: Vec::new(),
            tags: Vec::new(),
            in_flight: RefCell::default(),
            heap: Rc::new(Heap::new(heap)),
            has_objects: false,
            budget: Rc::default(),
            cancellable: None,
            is_bounded: false,
            innermost_call: ptr::null(),
            code: Rc::default(),
            record_owners: BTreeMap::new(),
            _unsized: [],
        }
    }
}

impl StoreCore {
    /// The store's instances, oldest first, including any that trapped while they were made. One
    /// that trapped before its globals and tables had their first values exports nothing.
    pub fn instances(&self) -> impl Iterator<Item = Instance> {
        self.instances.iter().map(|instance| Instance(self.id.wrap(instance.index)))
    }

    /// How many frames of an instance have left speculative code because a guard failed.
    pub fn deoptimizations(&self, instance: Instance) -> Result<u64, Error> {
        Ok(self.instance(instance)?.failures.total())
    }

    /// Which of an instance's guards have failed, and how often.
    pub fn guard_failures(&self, instance: Instance) -> Result<Vec<crate::GuardFailures>, Error> {
        Ok(self.instance(instance)?.failures.by_guard())
    }

    /// The area of an instance's context in which its code keeps data of its own.
    pub fn scratch(&self, instance: Instance) -> Result<&[u8], Error> {
        let context = &self.instance(instance)?.context;
        let start = context.field(context.layout.scratch());
        // SAFETY: the area is a field of the context, and running code needs `&mut self`.
        Ok(unsafe { slice::from_raw_parts(start, context.layout.scratch_bytes as usize) })
    }

    fn instance(&self, instance: Instance) -> Result<&InstanceState, Error> {
        Ok(&self.instances[self.id.open(instance.0)? as usize])
    }

    #[inline]
    fn wasm_function(&self, instance: &InstanceState, index: u32) -> Function {
        Function(self.id.wrap(FunctionKey::Wasm { instance: instance.index, index }))
    }
}
