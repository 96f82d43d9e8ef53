//! Accesses that move through memory together.

use sealift_ir::{Access, NodeId};

use crate::loops::evolution::Affine;
use crate::loops::linear::Linear;

/// Producers unroll at most this far.
const MAX_COPIES: i64 = 16;
/// Keeps the distances within a stream fit for static offsets.
const MAX_EXTENT: i64 = 1 << 30;

/// The accesses to elements of one size whose addresses differ only by constants.
pub(super) struct Stream {
    /// The address of one of them, from which displacements count.
    pub anchor: NodeId,
    start: Linear,
    /// The bytes that it moves in each iteration, and those of one element.
    pub step: i64,
    pub bytes: u8,
    /// The least displacement without static offsets. If that address does not wrap, none does.
    pub base: i64,
    /// The displacements that one iteration touches.
    pub touched: std::ops::Range<i64>,
}

/// Where an access goes in the first iteration.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Place {
    pub stream: usize,
    pub displacement: i64,
}

/// A load or store that moves.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub node: NodeId,
    pub place: Place,
    pub is_store: bool,
    access: Access,
}

#[derive(Default)]
pub(super) struct Streams {
    pub all: Vec<Stream>,
    /// In the order in which they run.
    pub members: Vec<Member>,
    /// The elements that each stream passes in one iteration: how often the producer unrolled.
    pub copies: u32,
    /// One if all streams ascend, and minus one if all descend.
    pub direction: i64,
}

impl Streams {
    pub fn add(
        &mut self,
        node: NodeId,
        access: Access,
        is_store: bool,
        address: NodeId,
        Affine { start, step }: Affine,
    ) -> Option<()> {
        let (step, bytes) = (step.as_const()?, i64::from(access.bytes));
        let pace = ((step.abs() / bytes) as u32, step.signum());
        if self.all.is_empty() {
            (self.copies, self.direction) = pace;
        }
        if pace != (self.copies, self.direction)
            || !(1..=MAX_COPIES).contains(&pace.0.into())
            || step % bytes != 0
            || bytes > 8
        {
            return None;
        }
        let is_like = |other: &Stream| other.start.terms == start.terms && other.step == step;
        let stream = self.all.iter().position(is_like).unwrap_or_else(|| {
            let (start, offset) = (start.clone(), i64::from(access.offset));
            let (bytes, touched) = (access.bytes, offset..offset);
            self.all.push(Stream { anchor: address, start, step, bytes, base: 0, touched });
            self.all.len() - 1
        });
        let displacement = start.constant - self.all[stream].start.constant;
        let place = Place { stream, displacement: displacement + i64::from(access.offset) };
        self.members.push(Member { node, place, is_store, access });
        self.cover(place, access)
    }

    fn cover(&mut self, place: Place, access: Access) -> Option<()> {
        let Stream { base, touched, .. } = &mut self.all[place.stream];
        *base = (*base).min(place.displacement - i64::from(access.offset));
        touched.start = touched.start.min(place.displacement);
        touched.end = touched.end.max(place.displacement + i64::from(access.bytes));
        (touched.end - *base <= MAX_EXTENT).then_some(())
    }

    /// Where a moving load went this many iterations ago. The stream grows to include that.
    pub fn look_back(&mut self, load: NodeId, iterations: u32) -> Option<Place> {
        let member = *self.members.iter().find(|member| member.node == load)?;
        let place = self.moved(member.place, -i64::from(iterations * self.copies));
        self.cover(place, member.access).map(|()| place)
    }

    /// The place that is this many elements further along its stream.
    pub fn moved(&self, place: Place, elements: i64) -> Place {
        let stride = self.direction * i64::from(self.all[place.stream].bytes);
        Place { displacement: place.displacement + elements * stride, ..place }
    }
}
