//! Finds every reference from outside the heap, for a collection.

use super::StoreCore;
use crate::activation::Activation;
use crate::heap::Collector;
use crate::sys;

impl StoreCore {
    /// Frees the objects that nothing refers to. Allocation does this as needed.
    pub fn collect_garbage(&mut self) {
        // A collection needs the heap's address space. Without it, the host's data only stays.
        if !self.heap.host_data.borrow().is_empty() {
            let _ = self.heap.map();
        }
        // SAFETY: with `&mut self`, any code of the store is waiting for a host function.
        unsafe { self.collect(&mut []) };
        drop(self.heap.take_unreached_data());
    }

    /// Collects, and updates `extra_roots` as well as the store's own.
    ///
    /// # Safety
    ///
    /// Each of the store's calls in progress must have set its `exit_frame` when it last left
    /// compiled code, and Rust code must hold no other reference to an object.
    pub(crate) unsafe fn collect(&self, extra_roots: &mut [u64]) {
        let visit_roots = |collector: &mut Collector<'_>| {
            extra_roots.iter_mut().for_each(|root| collector.visit(root));
            for global in self.globals.iter().filter(|global| global.ty.value.is_traced()) {
                // SAFETY: the store owns the value, and nothing else borrows it in a collection.
                collector.visit(unsafe { &mut *global.value.cast() });
            }
            self.tables.iter().for_each(|table| table.trace(collector));
            for segment in self.instances.iter().flat_map(|instance| &instance.elements) {
                segment.borrow_mut().iter_mut().for_each(|item| collector.visit(item));
            }
            let mut next = self.innermost_call;
            // SAFETY: a call stays listed only while it is in progress.
            while let Some(call) = unsafe { next.as_ref() } {
                // SAFETY: the caller vouches for the exit frame.
                unsafe { self.trace_frames(call, collector) };
                next = call.earlier;
            }
        };
        // SAFETY: those are all the roots.
        unsafe { self.heap.collect(visit_roots) }
    }

    /// # Safety
    ///
    /// The call's `exit_frame` must be current.
    unsafe fn trace_frames(&self, call: &Activation, collector: &mut Collector<'_>) {
        // SAFETY: compiled code keeps frame pointers, and all frames up to the entry are its own.
        let caller = |frame| unsafe { sys::caller_frame(frame) };
        let (mut frame, mut return_address) = caller(call.exit_frame.get());
        while frame != call.entry_frame.get() {
            let (module, offset) = self.code.find(return_address).expect("the code is the store's");
            module.references_at(offset, |distance| {
                // SAFETY: the compiler put a reference there, and reads it again after the call.
                collector.visit(unsafe { &mut *((frame - distance as usize) as *mut u64) });
            });
            collector.skip();
            (frame, return_address) = caller(frame);
        }
    }
}
