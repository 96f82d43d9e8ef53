//! The host's access to tables.

use std::rc::Rc;

use super::{StoreCore, Table, Value, push};
use crate::Error;
use crate::artifact::{TableType, ValueType};
use crate::table::ReferenceTable;

impl Table {
    /// Makes a table whose elements are all `value`.
    pub fn new(store: &mut StoreCore, ty: TableType, value: Value) -> Result<Self, Error> {
        if ty.element.is_defined() || !matches!(ty.element, ValueType::Ref(_)) {
            return Err(Error::HostTableType(ty.element));
        }
        let bits = store.encode(ty.element, &value)? as u64;
        let table = ReferenceTable::new(ty, &store.budget)?;
        if bits != 0 {
            table.write(0, ty.limits.minimum, |_| bits).expect("that is the whole table");
        }
        Ok(Self(store.id.wrap(push(&mut store.tables, Rc::new(table)))))
    }

    /// The table's type, with its present size as the minimum.
    pub fn ty(self, store: &StoreCore) -> Result<TableType, Error> {
        Ok(self.state(store)?.ty())
    }

    /// The number of elements.
    pub fn size(self, store: &StoreCore) -> Result<u64, Error> {
        Ok(self.ty(store)?.limits.minimum)
    }

    /// The element at `index`.
    #[inline]
    pub fn get(self, store: &StoreCore, index: u64) -> Result<Value, Error> {
        let table = self.state(store)?;
        let bits = table.get(index).ok_or_else(|| out_of_bounds(table, index))?;
        if table.element_type().is_traced() {
            return Ok(store.decode(table.element_type(), &bits.into()));
        }
        // SAFETY: a table that holds no objects holds its store's functions.
        Ok(Value::FuncRef(unsafe { store.function_at(bits) }))
    }

    /// Replaces the element at `index`.
    pub fn set(self, store: &mut StoreCore, index: u64, value: Value) -> Result<(), Error> {
        let table = self.state(store)?;
        let bits = store.encode(table.element_type(), &value)? as u64;
        table.write(index, 1, |_| bits).ok_or_else(|| out_of_bounds(table, index))
    }

    /// Appends `count` copies of `value`, and returns the old size.
    pub fn grow(self, store: &mut StoreCore, count: u64, value: Value) -> Result<u64, Error> {
        let table = self.state(store)?;
        let bits = store.encode(table.element_type(), &value)? as u64;
        table.grow(bits, count).ok_or(Error::CannotGrow { what: "table", by: count })
    }

    #[inline]
    fn state(self, store: &StoreCore) -> Result<&ReferenceTable, Error> {
        Ok(&store.tables[store.id.open(self.0)? as usize])
    }
}

#[cold]
fn out_of_bounds(table: &ReferenceTable, index: u64) -> Error {
    Error::TableAccess { index, size: table.ty().limits.minimum }
}
