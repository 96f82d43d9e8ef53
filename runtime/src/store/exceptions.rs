//! Tags, and the exception in flight.
//!
//! That exception is no object. Its tag is in a register and its values are in the store's
//! *payload*, which a handler reads before anything else can throw. So there is nothing to free.
//! An `exnref` is a copy of both in the collected heap.

use super::{Store, Tag};
use crate::abi::Slot;
use crate::artifact::FunctionType;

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

impl Store {
    /// The type of a tag, whose parameters are the values that its exceptions carry.
    pub fn tag_type(&self, tag: Tag) -> &FunctionType {
        let TagState { instance, type_index } = self.tags[self.id.open(tag.0) as usize];
        self.instances[instance as usize].module.info().signature(type_index)
    }

    pub(crate) fn tag_with_id(&self, id: u32) -> Tag {
        Tag(self.id.wrap(id - tag_id(0)))
    }

    pub(super) fn tag_type_id(&self, tag: Tag) -> u32 {
        let TagState { instance, type_index } = self.tags[self.id.open(tag.0) as usize];
        self.instances[instance as usize].type_ids[type_index as usize]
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
        let (tag, mut fields) = (self.tag_with_id(id), self.in_flight.borrow_mut());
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
