//! Bounds on what the guests of a store may use.

use std::cell::Cell;
use std::rc::Rc;

use crate::Error;
use crate::sys::Stack;

/// Bounds on what the guests of a store may use. Growing past one fails as growing past a declared
/// maximum does, and starting past one is an [error](Error::LimitExceeded).
///
/// The heap of GC objects has [its own limit](crate::HeapOptions::limit).
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct StoreLimits {
    /// The size of all linear memories together. The default is no limit.
    pub memory_bytes: u64,
    /// The size of all tables together. The default is no limit.
    pub table_elements: u64,
    /// The stack of a call, up to [`Self::MAX_STACK_BYTES`]; exhausting it is a trap. The default
    /// is 8 MiB. The [headroom](crate::abi::HOST_STACK_HEADROOM) for host functions comes on top,
    /// and code that calls none may use that too.
    pub stack_bytes: u64,
}

impl StoreLimits {
    /// The highest limit on the stack that has any effect.
    pub const MAX_STACK_BYTES: u64 = 4 << 30;
}

impl Default for StoreLimits {
    fn default() -> Self {
        Self {
            memory_bytes: u64::MAX,
            table_elements: u64::MAX,
            stack_bytes: Stack::USUAL_ROOM as u64,
        }
    }
}

/// Something of which [`StoreLimits`] bound the total.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Resource {
    /// See [`StoreLimits::memory_bytes`].
    #[error("bytes of memory")]
    MemoryBytes,
    /// See [`StoreLimits::table_elements`].
    #[error("table elements")]
    TableElements,
}

/// A store's limits, and how much it uses of each [`Resource`].
#[derive(Default)]
pub(crate) struct Budget {
    pub(crate) limits: Cell<StoreLimits>,
    used: [Cell<u64>; 2],
}

impl Budget {
    pub(crate) fn stack_room(&self) -> usize {
        self.limits.get().stack_bytes.min(StoreLimits::MAX_STACK_BYTES) as usize
    }

    /// Takes `amount` of a resource, until the result is dropped.
    pub(crate) fn charge(self: &Rc<Self>, what: Resource, amount: u64) -> Result<Charge, Error> {
        let charge = Charge { budget: Rc::clone(self), resource: what, amount: Cell::new(0) };
        charge.check(amount)?;
        charge.add(amount);
        Ok(charge)
    }
}

/// The part of a budget that one memory or table uses.
pub(crate) struct Charge {
    budget: Rc<Budget>,
    resource: Resource,
    amount: Cell<u64>,
}

impl Charge {
    /// Checks that `more` would be within the limit.
    pub(crate) fn check(&self, more: u64) -> Result<(), Error> {
        let (resource, limits) = (self.resource, self.budget.limits.get());
        let limit = match resource {
            Resource::MemoryBytes => limits.memory_bytes,
            Resource::TableElements => limits.table_elements,
        };
        let needed = self.used().get() + more;
        if more > 0 && needed > limit {
            return Err(Error::LimitExceeded { resource, needed, limit });
        }
        Ok(())
    }

    pub(crate) fn add(&self, more: u64) {
        self.amount.update(|amount| amount + more);
        self.used().update(|used| used + more);
    }

    fn used(&self) -> &Cell<u64> {
        &self.budget.used[self.resource as usize]
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.used().update(|used| used - self.amount.get());
    }
}
