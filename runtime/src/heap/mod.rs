//! The garbage-collected heap of a store.
//!
//! Objects are allocated by bumping a pointer. When the room for them runs out, the collector
//! copies all that can be reached, so its work depends on the live objects only.

mod collector;
mod handles;
mod host_data;
mod objects;
mod spaces;

use std::cell::{RefCell, UnsafeCell};
use std::io;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

pub(crate) use self::collector::Collector;
pub(crate) use self::handles::{HandleKey, Handles};
pub(crate) use self::host_data::HostData;
pub(crate) use self::objects::type_id_at;
use self::spaces::Spaces;
use crate::Module;
use crate::abi::{HeapRecord, HeapWindow};
use crate::registry::{Registry, Resolution};

/// The room for new objects fits a core's cache as long as little is live.
const MIN_ROOM: usize = 1 << 20;
/// Up to this much room, speed counts for more than memory.
const AMPLE_ROOM: usize = 48 << 20;

/// With less than this part of the limit free, the program would do little but collect.
const FULL_FRACTION: usize = 32;

/// How a store's heap behaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeapOptions {
    /// The most bytes that live objects may take, up to [`Self::MAX_LIMIT`]. An allocation that
    /// would exceed it traps, as does one after a collection that left it nearly reached.
    /// A collection needs as much again for its copies.
    pub limit: u64,
    /// For testing: collects at every allocation, and overwrites what objects leave behind.
    pub collects_always: bool,
}

impl HeapOptions {
    /// The highest limit that has any effect.
    pub const MAX_LIMIT: u64 = 32 << 30;
}

impl Default for HeapOptions {
    fn default() -> Self {
        Self { limit: 2 << 30, collects_always: false }
    }
}

/// The objects of a store and their types. Compiled code points into it, so it never moves.
pub(crate) struct Heap {
    record: UnsafeCell<HeapRecord>,
    options: HeapOptions,
    /// Mapped once a module may need them.
    spaces: RefCell<Option<Spaces>>,
    /// Shared with the store's first module, until another adds types.
    pub(crate) registry: RefCell<Arc<Registry>>,
    pub(crate) handles: RefCell<Handles>,
    pub(crate) host_data: RefCell<HostData>,
}

impl Default for Heap {
    fn default() -> Self {
        Self::new(HeapOptions::default())
    }
}

impl Heap {
    pub(crate) fn new(options: HeapOptions) -> Self {
        static NO_TYPES: LazyLock<Arc<Registry>> = LazyLock::new(Arc::default);
        let registry = Arc::clone(&NO_TYPES);
        Self {
            record: UnsafeCell::new(HeapRecord {
                top: 0,
                limit: 0,
                ancestors: registry.ancestors(),
            }),
            options: HeapOptions { limit: options.limit.min(HeapOptions::MAX_LIMIT), ..options },
            spaces: RefCell::new(None),
            registry: RefCell::new(registry),
            handles: RefCell::default(),
            host_data: RefCell::default(),
        }
    }

    pub(crate) fn record(&self) -> *mut HeapRecord {
        self.record.get()
    }

    /// The ids that a module's types have, or would get.
    pub(crate) fn resolve(&self, module: &Module) -> Resolution {
        let (registry, template) = (self.registry.borrow(), module.template());
        if registry.is_empty() || Arc::ptr_eq(&registry, &template.registry) {
            return Resolution::known(&template.type_ids);
        }
        registry.resolve(module.info())
    }

    /// Adds the types of the module that was last resolved, and gives their ids.
    pub(crate) fn register(&self, module: &Module, resolution: Resolution) -> Arc<[u32]> {
        let mut registry = self.registry.borrow_mut();
        if registry.is_empty() {
            *registry = Arc::clone(&module.template().registry);
        }
        let ids = match resolution.adds_types() {
            true => Arc::make_mut(&mut registry).register(module.info(), resolution),
            false => resolution.ids,
        };
        // SAFETY: no reference to the record is ever held.
        unsafe { (*self.record()).ancestors = registry.ancestors() };
        ids
    }

    /// The part of the room for new objects that is still free. It may end before it starts.
    fn free(&self) -> (usize, usize) {
        // SAFETY: no reference to the record is ever held.
        unsafe { ((*self.record()).top, (*self.record()).limit) }
    }

    fn set_free(&self, top: usize, limit: usize) {
        // SAFETY: no reference to the record is ever held.
        unsafe { ((*self.record()).top, (*self.record()).limit) = (top, limit) };
    }

    /// Whether to collect before allocating `bytes`.
    pub(crate) fn is_due(&self, bytes: usize) -> bool {
        let (top, limit) = self.free();
        top != 0 && top + bytes > limit
    }

    /// Reserves the heap's address space, unless that is done.
    pub(crate) fn map(&self) -> io::Result<()> {
        let mut spaces = self.spaces.borrow_mut();
        if spaces.is_none() {
            self.open_nursery(spaces.insert(Spaces::new(self.options.limit as usize)?), 0);
        }
        Ok(())
    }

    /// Where the objects lie. It is all zeros until the heap is mapped.
    pub(crate) fn window(&self) -> HeapWindow {
        self.spaces.borrow().as_ref().map(|spaces| spaces.window).unwrap_or_default()
    }

    /// The address of room for an object, unless the heap is full. This never collects.
    pub(crate) fn allocate(&self, bytes: usize) -> Option<usize> {
        self.map().ok()?;
        let (nursery, (top, limit)) = (self.spaces.borrow().as_ref()?.nursery(), self.free());
        let is_full = nursery.len() < self.options.limit as usize / FULL_FRACTION;
        (!is_full && top + bytes <= nursery.end).then(|| {
            self.set_free(top + bytes, limit);
            top
        })
    }

    /// Frees all objects that cannot be reached from the handles or from the roots that
    /// `visit_roots` shows to the collector, and moves the rest.
    ///
    /// # Safety
    ///
    /// Any other reference to an object must never be used again.
    pub(crate) unsafe fn collect(&self, visit_roots: impl FnOnce(&mut Collector<'_>)) {
        let (mut spaces, registry) = (self.spaces.borrow_mut(), self.registry.borrow());
        let Some(spaces) = spaces.as_mut() else { return };
        let (top, _) = self.free();
        let host_data = &mut self.host_data.borrow_mut();
        let mut collector =
            Collector::new(&registry, host_data, spaces.occupied(), spaces.vacant());
        self.handles.borrow_mut().references().for_each(|root| collector.visit(root));
        visit_roots(&mut collector);
        let (survivors, root_bytes) = collector.finish();
        if self.options.collects_always {
            spaces.poison(top);
        }
        spaces.flip(survivors, top);
        self.open_nursery(spaces, survivors + root_bytes);
    }

    /// Removes the host's values that the last collection did not reach. Dropping them runs code
    /// of the host, which a collection must not.
    pub(crate) fn take_unreached_data(&self) -> impl Sized + use<> {
        self.host_data.borrow_mut().sweep()
    }

    /// Makes room in proportion to the `work` of the last collection, which bounds the
    /// collector's share of the time.
    fn open_nursery(&self, spaces: &mut Spaces, work: usize) {
        let room = (16 * work).clamp(MIN_ROOM, AMPLE_ROOM).max(2 * work);
        let room = if self.options.collects_always { 0 } else { room };
        spaces.trim_nursery(room);
        let nursery = spaces.nursery();
        self.set_free(nursery.start, nursery.end.min(nursery.start + room));
    }
}
