//! The memory behind an instance's context pointer.

use std::rc::Rc;

use crate::abi::ContextLayout;
use crate::reservation::Reservation;

/// An instance's fields, which start out zero.
pub(crate) struct Context {
    pub(crate) layout: ContextLayout,
    /// Shared with the first memory, if the instance defines it.
    pub(crate) reservation: Rc<Reservation>,
}

impl Context {
    /// The context pointer.
    #[inline]
    pub(crate) fn pointer(&self) -> *mut u8 {
        self.reservation.base()
    }

    /// The address of the field at an offset that the layout gives.
    #[inline]
    pub(crate) fn field<T>(&self, offset: i32) -> *mut T {
        self.pointer().wrapping_offset(offset as isize).cast()
    }
}
