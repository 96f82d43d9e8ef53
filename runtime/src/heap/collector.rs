//! Copies the objects that can be reached, by Cheney's algorithm: the copies themselves are the
//! queue of objects whose references are still to be followed.

use std::ops::Range;

use super::HostData;
use crate::abi::{ARRAY_ELEMENTS, OBJECT_ALIGNMENT, array_size};
use crate::artifact::TypeKind;
use crate::registry::{Registered, Registry};

const WORD: usize = OBJECT_ALIGNMENT as usize;

/// Objects up to this size are copied faster by a loop than by a call.
const SMALL_OBJECT: usize = 64;

/// The first word of an object: its type id and, for an array, its length. Once the object is
/// copied it is zero and the number of words that precede the copy.
type Header = [u32; 2];

/// One collection.
pub(crate) struct Collector<'a> {
    registry: &'a Registry,
    host_data: &'a mut HostData,
    occupied: Range<usize>,
    /// The copies so far.
    copies: Range<usize>,
    roots: usize,
}

#[inline]
fn object_size(ty: &Registered, length: u32) -> usize {
    if ty.kind == TypeKind::Array { array_size(ty.bytes, length) } else { ty.bytes as usize }
}

impl<'a> Collector<'a> {
    pub(super) fn new(
        registry: &'a Registry,
        host_data: &'a mut HostData,
        occupied: Range<usize>,
        vacant: usize,
    ) -> Self {
        host_data.begin_collection();
        Self { registry, host_data, occupied, copies: vacant..vacant, roots: 0 }
    }

    /// Keeps alive what a root refers to, and updates the root. It may be any kind of reference.
    pub(crate) fn visit(&mut self, root: &mut u64) {
        self.roots += 1;
        self.forward(root);
    }

    /// Accounts for a root that holds no reference but took time to find.
    pub(crate) fn skip(&mut self) {
        self.roots += 1;
    }

    /// Copies all that the roots lead to. Gives the size of the copies, and that of the roots.
    pub(super) fn finish(mut self) -> (usize, usize) {
        let mut object = self.copies.start;
        while object < self.copies.end {
            // SAFETY: the copies are whole objects, one after another.
            let [id, length] = unsafe { *(object as *const Header) };
            let ty = self.registry.get(id);
            let end = object + object_size(ty, length);
            // SAFETY: the type says where the object has references, and nothing else borrows it.
            let mut forward = |address| self.forward(unsafe { &mut *(address as *mut u64) });
            if ty.kind != TypeKind::Array {
                ty.references.iter().for_each(|&offset| forward(object + offset as usize));
            } else if !ty.references.is_empty() {
                (object + ARRAY_ELEMENTS as usize..end).step_by(WORD).for_each(forward);
            }
            object = end;
        }
        self.host_data.end_collection(self.copies.len() + self.roots * WORD);
        (self.copies.len(), self.roots * WORD)
    }

    #[inline]
    fn forward(&mut self, reference: &mut u64) {
        let object = *reference as usize;
        if !self.occupied.contains(&object) {
            if HostData::is_reference(*reference) {
                self.host_data.mark(*reference);
            }
            return;
        }
        let header = object as *mut Header;
        // SAFETY: a reference into the occupied range is the address of an object.
        let [id, second] = unsafe { *header };
        if id == 0 {
            *reference = (self.copies.start + second as usize * WORD) as u64;
            return;
        }
        let (copy, size) = (self.copies.end, object_size(self.registry.get(id), second));
        // SAFETY: the vacant space is as large as all objects together, and apart from them.
        unsafe {
            copy_words(object as *const u64, copy as *mut u64, size / WORD);
            *header = [0, (self.copies.len() / WORD) as u32];
        }
        self.copies.end += size;
        *reference = copy as u64;
    }
}

/// # Safety
///
/// As for [`std::ptr::copy_nonoverlapping`], with one more word than `count`.
#[inline]
unsafe fn copy_words(from: *const u64, to: *mut u64, count: usize) {
    // SAFETY: the caller vouches for the ranges, which steps of two overrun by at most a word.
    unsafe {
        if count * WORD > SMALL_OBJECT {
            return to.copy_from_nonoverlapping(from, count);
        }
        for index in (0..SMALL_OBJECT / WORD).step_by(2).take_while(|&index| index < count) {
            to.add(index).copy_from_nonoverlapping(from.add(index), 2);
        }
    }
}
