//! The host's control over what a store's guests may use, and for how long.

use std::time::Duration;

use super::{Store, StoreCore};
use crate::abi::ContextLayout;
use crate::cancel::Cancellable;
use crate::instance::InstanceState;
use crate::{CancelHandle, StoreLimits, Trap, builtins};

impl<T> Store<T> {
    /// Bounds what guests may use from now on. What they already have counts, but stays theirs.
    pub fn set_limits(&mut self, limits: StoreLimits) {
        self.budget.limits.set(limits);
        self.is_bounded |= limits.stack_bytes != StoreLimits::default().stack_bytes;
    }

    /// The limits that were last set.
    pub fn limits(&self) -> StoreLimits {
        self.budget.limits.get()
    }

    /// A handle by which any thread can end the store's calls, now or at a deadline.
    ///
    /// The first handle in a process starts a thread. For as long as the system refuses that, the
    /// store's calls are errors, since nothing could end them.
    pub fn cancel_handle(&mut self) -> CancelHandle {
        if let Some(cancellable) = &self.cancellable {
            return cancellable.handle();
        }
        let handle = self.cancellable.insert(Cancellable::new()).handle();
        self.is_bounded = true;
        self.instances.iter().for_each(|instance| self.provide_builtins(instance));
        handle
    }

    /// Short for [`CancelHandle::set_timeout`] on a [handle](Self::cancel_handle).
    ///
    /// ```
    /// # use std::time::Duration;
    /// let mut store = sealift_runtime::Store::new();
    /// store.set_timeout(Duration::from_secs(60));
    /// store.cancel_handle().set_deadline(None);
    /// ```
    pub fn set_timeout(&mut self, timeout: Duration) {
        self.cancel_handle().set_timeout(timeout);
    }
}

impl StoreCore {
    pub(super) fn refuse_if_cancelled(&self) -> Result<(), Trap> {
        let reason = self.cancellable.as_ref().and_then(|it| it.switch().reason());
        reason.map_or(Ok(()), |kind| Err(kind.into()))
    }

    pub(super) fn provide_builtins(&self, instance: &InstanceState) {
        let own = self.cancellable.as_ref().map(|cancellable| cancellable.switch().builtins());
        let table = own.unwrap_or_else(|| builtins::ADDRESSES.as_ptr());
        // SAFETY: the field has this type, and no reference to it is ever held.
        unsafe { *instance.context.field(ContextLayout::BUILTINS) = table };
    }
}
