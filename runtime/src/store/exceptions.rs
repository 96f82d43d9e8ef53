//! Tags, and the exception in flight.
//!
//! That exception is no object. Its tag is in a register and its values are in the store's
//! *payload*, which a handler reads before anything else can throw. So there is nothing to free.
//! An `exnref` is a copy of both in the collected heap.

use super::{StoreCore, Tag, Value};
use crate::abi::Slot;
use crate::artifact::FunctionType;
use crate::instance::InstanceState;
use crate::{Error, WasmBacktrace};

/// Validation allows no more parameters than this.
const MAX_PAYLOAD: usize = 1000;

/// A tag, by the instance that defines it.
pub(super) struct TagState {
    pub(super) instance: u32,
    pub(super) type_index: u32,
}

/// What compiled code calls the store's tag at `index`, keeping zero for no tag.
pub(super) fn tag_id(index: u32) -> u32 {
    index + 1
}

fn tag_index(id: u32) -> u32 {
    id - tag_id(0)
}

/// The error with which a host function throws an exception that Wasm code can catch.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("wasm exception")]
pub struct Exception {
    /// What handlers recognize it by.
    pub tag: Tag,
    /// A value for each parameter of the tag's type.
    pub payload: Vec<Value>,
}

impl Tag {
    /// The tag's type, whose parameters are the values that its exceptions carry.
    pub fn ty(self, store: &StoreCore) -> Result<&FunctionType, Error> {
        Ok(store.tag_type(store.id.open(self.0)?))
    }
}

impl StoreCore {
    /// The instance that defines the tag at `index`, and the index of its type there.
    fn tag_origin(&self, index: u32) -> (&InstanceState, u32) {
        let TagState { instance, type_index } = self.tags[index as usize];
        (&self.instances[instance as usize], type_index)
    }

    pub(super) fn tag_type(&self, index: u32) -> &FunctionType {
        let (instance, type_index) = self.tag_origin(index);
        instance.module.info().signature(type_index)
    }

    pub(super) fn tag_type_id(&self, index: u32) -> u32 {
        let (instance, type_index) = self.tag_origin(index);
        instance.type_ids[type_index as usize]
    }

    /// Puts an exception of the host in flight, and gives the id of its tag.
    pub(super) fn launch(&self, tag: Tag, payload: &[Value]) -> Result<u32, Error> {
        let index = self.id.open(tag.0)?;
        let (ty, (instance, _)) = (self.tag_type(index), self.tag_origin(index));
        let mismatch = || Error::ExceptionPayload {
            tag: ty.clone(),
            values: payload.iter().map(Value::ty).collect(),
        };
        let slots = &mut self.in_flight.borrow_mut()[1..];
        self.encode_all(&ty.params, &instance.type_ids, payload, slots, mismatch)?;
        Ok(tag_id(index))
    }

    /// The error for the exception in flight, whose tag has this id.
    pub(super) fn uncaught(&self, id: u32, backtrace: WasmBacktrace) -> Error {
        let (index, slots) = (tag_index(id), &self.in_flight.borrow()[1..]);
        let ty = Box::new(self.tag_type(index).clone());
        let payload = ty.params.iter().zip(slots).map(|(&ty, slot)| self.decode(ty, slot));
        let (tag, payload) = (Tag(self.id.wrap(index)), payload.collect());
        Error::UncaughtException { tag, ty, payload, backtrace }
    }

    /// The address of the payload, which is allocated once an instance has a tag.
    pub(super) fn payload(&self) -> *mut Slot {
        let mut in_flight = self.in_flight.borrow_mut();
        in_flight.resize(1 + MAX_PAYLOAD, 0);
        in_flight.as_mut_ptr().wrapping_add(1)
    }

    /// The exception in flight as an object, if that fits the heap's limit.
    ///
    /// # Safety
    ///
    /// As for [`Self::collect`], and the payload must belong to the tag with this id.
    pub(crate) unsafe fn capture(&self, id: u32) -> Option<u64> {
        let (tag, mut fields) = (tag_index(id), self.in_flight.borrow_mut());
        let type_id = self.tag_type_id(tag);
        let bytes = self.heap.registry.borrow().get(type_id).bytes;
        if self.heap.is_due(bytes as usize) {
            let values = fields[1..].iter_mut().zip(&self.tag_type(tag).params);
            let slots: Vec<_> =
                values.filter_map(|(slot, ty)| ty.is_traced().then_some(slot)).collect();
            let mut roots: Vec<_> = slots.iter().map(|slot| **slot as u64).collect();
            // SAFETY: the payload's references are roots, and the caller vouches for the rest.
            unsafe { self.collect(&mut roots) };
            slots.into_iter().zip(roots).for_each(|(slot, root)| *slot = root.into());
        }
        fields[0] = id.into();
        self.heap.new_struct(type_id, &fields)
    }

    /// Puts an exception in flight again, and gives the id of its tag.
    ///
    /// # Safety
    ///
    /// `exception` must refer to an object that [`Self::capture`] made.
    pub(crate) unsafe fn restore(&self, exception: u64) -> u32 {
        let mut fields = self.in_flight.borrow_mut();
        // SAFETY: the caller vouches for the object.
        unsafe { self.heap.read_struct(exception, &mut fields) };
        fields[0] as u32
    }
}
