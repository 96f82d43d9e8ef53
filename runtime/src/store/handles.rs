//! The names by which the host refers to what a store owns.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::Error;
use crate::abi::Slot;
use crate::heap::HandleKey;

/// Tells a store from every other that the process has had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct StoreId(u64);

/// A key that only its own store can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Handle<Key = u32> {
    store: StoreId,
    key: Key,
}

impl<Key> Handle<Key> {
    #[inline]
    pub(super) fn as_ref(&self) -> Handle<&Key> {
        Handle { store: self.store, key: &self.key }
    }
}

impl StoreId {
    pub(super) fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    /// Bits that no other store has, for the upper half of a slot. A slot has no room for the id
    /// beside a handle, but with these mixed in it is all but sure to mean nothing elsewhere.
    pub(super) fn signature(self) -> Slot {
        /// 2^64 over the golden ratio, whose multiples lie as far apart as any can.
        const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;
        Slot::from((self.0 + 1).wrapping_mul(SPREAD)) << u64::BITS
    }

    pub(super) fn wrap<Key>(self, key: Key) -> Handle<Key> {
        Handle { store: self, key }
    }

    #[inline]
    pub(super) fn open<Key>(self, handle: Handle<Key>) -> Result<Key, Error> {
        if handle.store == self { Ok(handle.key) } else { Err(Error::ForeignHandle) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum FunctionKey {
    Host(u32),
    Wasm { instance: u32, index: u32 },
}

/// An instance in a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instance(pub(super) Handle);

/// A function in a store, of an instance or of the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "Func")]
pub struct Function(pub(super) Handle<FunctionKey>);

/// A table in a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Table(pub(super) Handle);

/// A memory in a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Memory(pub(super) Handle);

/// A global in a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Global(pub(super) Handle);

/// A struct, an array, an exception or [data of the host](super::ExternRef) in a store. The handle
/// keeps it alive until it is [released](super::StoreCore::release). One object may have many
/// handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Object(pub(super) Handle<HandleKey>);

/// A tag in a store: what a handler recognizes an exception by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tag(pub(super) Handle);

/// Something that a module can import or export.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extern {
    /// A function.
    Function(Function),
    /// A table.
    Table(Table),
    /// A memory.
    Memory(Memory),
    /// A global.
    Global(Global),
    /// A tag.
    Tag(Tag),
}

macro_rules! extern_conversions {
    ($($kind:ident $method:ident),*) => {$(
        impl From<$kind> for Extern {
            fn from(item: $kind) -> Self {
                Self::$kind(item)
            }
        }

        impl Extern {
            #[doc = concat!("The ", stringify!($method), ", if this is one.")]
            pub fn $method(self) -> Option<$kind> {
                if let Self::$kind(item) = self { Some(item) } else { None }
            }
        }
    )*};
}

extern_conversions!(Function function, Table table, Memory memory, Global global, Tag tag);
