//! Tables of references.

use std::cell::{RefCell, UnsafeCell};
use std::ops::Range;
use std::ptr;
use std::rc::Rc;

use crate::abi::Extent;
use crate::artifact::{Limits, TableType, ValueType};
use crate::heap::Collector;
use crate::limits::{Budget, Charge};
use crate::{Error, Resource, sys};

/// The most elements that a table can hold, as on the web. Growing past it fails like growing past
/// the table's own maximum.
pub const MAX_TABLE_ELEMENTS: u64 = 10_000_000;

/// A table. Compiled code reads and writes its elements through its extent.
pub(crate) struct ReferenceTable {
    extent: UnsafeCell<Extent>,
    elements: RefCell<Vec<u64>>,
    declared: TableType,
    charge: Charge,
}

/// The `length` indices from `start`, if all of them are below `limit`.
pub(crate) fn span(start: u64, length: u64, limit: usize) -> Option<Range<usize>> {
    let end = start.checked_add(length)? as usize;
    (end <= limit).then_some(start as usize..end)
}

fn extent_of(elements: &mut Vec<u64>) -> Extent {
    Extent { base: elements.as_mut_ptr().cast(), length: elements.len() as u64 }
}

impl ReferenceTable {
    /// Makes a table of nulls.
    pub(crate) fn new(ty: TableType, budget: &Rc<Budget>) -> Result<Self, Error> {
        let Limits { minimum, maximum } = ty.limits;
        if maximum.is_some_and(|maximum| maximum < minimum) {
            return Err(Error::InvalidLimits(ty.limits));
        }
        if minimum > MAX_TABLE_ELEMENTS {
            return Err(Error::TableTooLarge(minimum));
        }
        let charge = budget.charge(Resource::TableElements, minimum)?;
        let mut elements =
            sys::zeroed_words(minimum as usize).map_err(Error::allocating("a table"))?;
        let extent = UnsafeCell::new(extent_of(&mut elements));
        Ok(Self { extent, elements: RefCell::new(elements), declared: ty, charge })
    }

    /// The table's type, with its present size as the minimum.
    pub(crate) fn ty(&self) -> TableType {
        let minimum = self.elements.borrow().len() as u64;
        TableType { limits: Limits { minimum, ..self.declared.limits }, ..self.declared }
    }

    pub(crate) fn extent(&self) -> *const Extent {
        self.extent.get()
    }

    #[inline]
    pub(crate) fn element_type(&self) -> ValueType {
        self.declared.element
    }

    /// The element at `index`, unless that is out of bounds.
    #[inline]
    pub(crate) fn get(&self, index: u64) -> Option<u64> {
        self.elements.borrow().get(index as usize).copied()
    }

    /// Shows the collector the elements, unless they are functions.
    pub(crate) fn trace(&self, collector: &mut Collector<'_>) {
        if self.element_type().is_traced() {
            self.elements.borrow_mut().iter_mut().for_each(|element| collector.visit(element));
        }
    }

    /// Appends `count` copies of `value` and returns the old size.
    pub(crate) fn grow(&self, value: u64, count: u64) -> Option<u64> {
        let mut elements = self.elements.borrow_mut();
        let old = elements.len() as u64;
        let limit = self.declared.limits.maximum.unwrap_or(u64::MAX).min(MAX_TABLE_ELEMENTS);
        let new = span(old, count, limit as usize)?.end;
        self.charge.check(count).ok()?;
        sys::fallibly(|| elements.try_reserve(count as usize)).ok()?;
        self.charge.add(count);
        elements.resize(new, value);
        // SAFETY: no reference to the extent is ever held.
        unsafe { *self.extent.get() = extent_of(&mut elements) };
        Some(old)
    }

    /// Sets `length` elements from `to` on, each to `value` of its distance from `to`, unless
    /// some are out of bounds.
    pub(crate) fn write(&self, to: u64, length: u64, value: impl Fn(usize) -> u64) -> Option<()> {
        let mut elements = self.elements.borrow_mut();
        let to = span(to, length, elements.len())?;
        for (distance, element) in elements[to].iter_mut().enumerate() {
            *element = value(distance);
        }
        Some(())
    }

    /// Copies elements from `source`, which may be this table, unless some are out of bounds.
    pub(crate) fn copy(&self, source: &Self, to: u64, from: u64, length: u64) -> Option<()> {
        let from = span(from, length, source.elements.borrow().len())?;
        let mut elements = self.elements.borrow_mut();
        let to = span(to, length, elements.len())?;
        if ptr::eq(self, source) {
            elements.copy_within(from, to.start);
        } else {
            elements[to].copy_from_slice(&source.elements.borrow()[from]);
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::artifact::AddressType;

    fn table(minimum: u64) -> Result<ReferenceTable, Error> {
        let limits = Limits { minimum, maximum: None };
        let ty = TableType { address: AddressType::I32, element: ValueType::EXTERNREF, limits };
        ReferenceTable::new(ty, &Rc::default())
    }

    #[test]
    fn size_is_limited() {
        assert!(matches!(table(MAX_TABLE_ELEMENTS + 1), Err(Error::TableTooLarge(_))));
        assert_eq!(table(1).unwrap().grow(0, MAX_TABLE_ELEMENTS), None);
    }

    #[test]
    fn writes_all_or_nothing() {
        let table = table(4).unwrap();
        assert_eq!(table.write(0, 4, |distance| distance as u64 + 1), Some(()));
        assert_eq!(table.write(3, 2, |_| 9), None);
        assert_eq!(table.copy(&table, 2, 0, 3), None);
        assert_eq!(table.copy(&table, 1, 0, 3), Some(()));
        assert_eq!(*table.elements.borrow(), [1, 1, 2, 3]);
    }
}
