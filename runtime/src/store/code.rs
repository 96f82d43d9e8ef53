//! Finds the module that an address of code belongs to.

use std::cell::UnsafeCell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering, compiler_fence};

use super::StoreCore;
use crate::Module;

/// A store's modules. Signal handlers read them while a host function may have borrowed the store
/// mutably, so they lie outside it.
#[derive(Default)]
pub(crate) struct CodeIndex {
    by_address: UnsafeCell<BTreeMap<usize, Module>>,
    is_changing: AtomicBool,
}

impl CodeIndex {
    /// The module whose code holds `address`, and the offset in it. A handler that has interrupted
    /// a change finds none, and rightly so: the thread is not in compiled code.
    pub(crate) fn find(&self, address: usize) -> Option<(&Module, u32)> {
        if self.is_changing.load(Ordering::Acquire) {
            return None;
        }
        // SAFETY: no change is under way, and the next must borrow the store mutably.
        let (_, module) = unsafe { &*self.by_address.get() }.range(..=address).next_back()?;
        Some((module, module.code_offset(address)?))
    }
}

impl StoreCore {
    pub(super) fn add_code(&mut self, module: &Module) {
        // A linker gives an object without code the address of the next object.
        if module.code_size() == 0 {
            return;
        }
        let CodeIndex { by_address, is_changing } = &*self.code;
        is_changing.store(true, Ordering::Relaxed);
        compiler_fence(Ordering::SeqCst);
        // SAFETY: `&mut self` keeps out all readers but signal handlers, and the flag those.
        unsafe { &mut *by_address.get() }.insert(module.code_address(0).addr(), module.clone());
        is_changing.store(false, Ordering::Release);
    }
}
