//! The host's access to globals.

use std::cell::Cell;
use std::rc::Rc;

use super::{Global, GlobalState, StoreCore, Value, push};
use crate::Error;
use crate::artifact::GlobalType;

impl Global {
    /// Makes a global.
    pub fn new(store: &mut StoreCore, ty: GlobalType, value: Value) -> Result<Self, Error> {
        if ty.value.is_defined() {
            return Err(Error::HostGlobalType(ty.value));
        }
        let cell = Rc::new(Cell::new(store.encode(ty.value, &value)?));
        let index = push(&mut store.globals, GlobalState { ty, value: cell.as_ptr() });
        store.host_global_values.push(cell);
        Ok(Self(store.id.wrap(index)))
    }

    /// The global's type.
    pub fn ty(self, store: &StoreCore) -> Result<GlobalType, Error> {
        Ok(self.state(store)?.ty)
    }

    /// The global's value.
    pub fn get(self, store: &StoreCore) -> Result<Value, Error> {
        let global = self.state(store)?;
        // SAFETY: the store owns the value, and whatever changes it borrows the store mutably.
        Ok(store.decode(global.ty.value, unsafe { &*global.value }))
    }

    /// Replaces the value of a mutable global.
    pub fn set(self, store: &mut StoreCore, value: Value) -> Result<(), Error> {
        let global = self.state(store)?;
        if !global.ty.mutable {
            return Err(Error::ImmutableGlobal);
        }
        let bits = store.encode(global.ty.value, &value)?;
        // SAFETY: the store owns the value, and nothing else borrows the store.
        unsafe { global.value.write(bits) };
        Ok(())
    }

    fn state(self, store: &StoreCore) -> Result<&GlobalState, Error> {
        Ok(&store.globals[store.id.open(self.0)? as usize])
    }
}
