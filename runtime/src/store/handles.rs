//! The names by which the host refers to what a store owns.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::artifact::{HeapType, ValueType};
use crate::heap::HandleKey;

/// Tells a store from every other that the process has had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct StoreId(u64);

impl Default for StoreId {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A key that only its own store can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Handle<Key = u32> {
    store: StoreId,
    key: Key,
}

impl StoreId {
    pub(super) fn wrap<Key>(self, key: Key) -> Handle<Key> {
        Handle { store: self, key }
    }

    pub(super) fn open<Key>(self, handle: Handle<Key>) -> Key {
        assert!(handle.store == self, "a handle was used with a store other than its own");
        handle.key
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

/// A function in a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

/// A struct, an array or an exception in a store's heap. The handle keeps it alive until it is
/// [released](super::Store::release). One object may have many handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Object(pub(super) Handle<HandleKey>);

/// What an `anyref` or an `externref` can refer to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reference {
    /// A number that means something only to the host.
    Host(u32),
    /// An integer of which only the low 31 bits count. It comes back from Wasm sign-extended.
    I31(i32),
    /// A struct or an array.
    Object(Object),
}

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

/// A Wasm value. Floats keep their bits, those of a NaN included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// A 32-bit integer.
    I32(i32),
    /// A 64-bit integer.
    I64(i64),
    /// A 32-bit float.
    F32(f32),
    /// A 64-bit float.
    F64(f64),
    /// A vector, with its first lane in the lowest bits.
    V128(u128),
    /// A function or null.
    FuncRef(Option<Function>),
    /// A reference that Wasm code cannot look into, or null.
    ExternRef(Option<Reference>),
    /// A reference that it can, or null.
    AnyRef(Option<Reference>),
    /// An exception or null.
    ExnRef(Option<Object>),
}

impl Value {
    /// The handle that the value holds, if any.
    pub fn object(&self) -> Option<Object> {
        match *self {
            Self::ExternRef(Some(Reference::Object(object)))
            | Self::AnyRef(Some(Reference::Object(object)))
            | Self::ExnRef(Some(object)) => Some(object),
            _ => None,
        }
    }

    /// The value's type; for a reference, the most general one.
    pub fn ty(&self) -> ValueType {
        match self {
            Self::I32(_) => ValueType::I32,
            Self::I64(_) => ValueType::I64,
            Self::F32(_) => ValueType::F32,
            Self::F64(_) => ValueType::F64,
            Self::V128(_) => ValueType::V128,
            Self::FuncRef(_) => ValueType::FUNCREF,
            Self::ExternRef(_) => ValueType::EXTERNREF,
            Self::AnyRef(_) => ValueType::nullable(HeapType::Any),
            Self::ExnRef(_) => ValueType::nullable(HeapType::Exn),
        }
    }
}
