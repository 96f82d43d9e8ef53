//! The overlaps under which a vector loop would not do what the scalar loop does.
//!
//! A vector's loads all come before its stores. Accesses that move at the same pace may therefore
//! overlap if they are far enough apart, or if the load is ahead and comes first in the body too.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::kernel::{Kernel, Variable};
use super::streams::{Place, Streams};
use super::terms::Term;

#[derive(Default)]
pub(super) struct Hazards {
    /// For a stored stream and another, the differences between their anchors that are ruled out.
    pub distances: BTreeMap<(usize, usize), Range<i64>>,
    /// Streams of different pace, which must not overlap at all.
    pub disjoint: BTreeSet<(usize, usize)>,
    /// The streams that are stored to, which must not overlap steady reads.
    pub stored: BTreeSet<usize>,
}

impl Hazards {
    /// The hazards of handling this many elements at once, unless one is certain.
    pub fn new(streams: &Streams, kernel: &Kernel, elements: u32) -> Option<Self> {
        let read = kernel.used_terms().into_iter().filter_map(|id| match kernel.terms[id].term {
            Term::Load(place, _) => Some(place),
            _ => None,
        });
        let (mut loads, mut oldest) = (Vec::from_iter(read), 0);
        for variable in &kernel.variables {
            if let &Variable::Carried { place, age, .. } = variable {
                loads.push(place);
                oldest = oldest.max(age);
            }
        }
        let window = i64::from(elements.max(streams.copies) + oldest * streams.copies);
        let mut this = Self::default();
        for (index, store) in kernel.stores.iter().enumerate() {
            this.stored.insert(store.place.stream);
            for &load in &loads {
                let behind = if reads_first(streams, load, store.place) { 0 } else { -window };
                this.add(streams, store.place, load, behind..window)?;
            }
            for other in &kernel.stores[..index] {
                this.add(streams, store.place, other.place, -window..window)?;
            }
        }
        Some(this)
    }

    /// Rules out that `store` is ahead of `other` by a number of elements strictly within `lead`.
    fn add(
        &mut self,
        streams: &Streams,
        store: Place,
        other: Place,
        lead: Range<i64>,
    ) -> Option<()> {
        let pair = (store.stream, other.stream);
        if streams.all[store.stream].step != streams.all[other.stream].step {
            self.disjoint.insert((pair.0.min(pair.1), pair.0.max(pair.1)));
            return Some(());
        }
        let [a, b] = [lead.start, lead.end]
            .map(|elements| streams.moved(other, elements).displacement - store.displacement);
        let unsafe_distances = a.min(b) + 1..a.max(b);
        if store.stream == other.stream {
            return (!unsafe_distances.contains(&0)).then_some(());
        }
        let hull = self.distances.entry(pair).or_insert(unsafe_distances.clone());
        *hull = hull.start.min(unsafe_distances.start)..hull.end.max(unsafe_distances.end);
        (hull.end - hull.start <= i32::MAX.into()).then_some(())
    }

    pub fn count(&self) -> usize {
        self.distances.len() + self.disjoint.len()
    }
}

/// Whether in the body no copy of `load` comes after the same or a later copy of `store`.
fn reads_first(streams: &Streams, load: Place, store: Place) -> bool {
    let copy_of =
        |first, place| (0..streams.copies).find(|&copy| streams.moved(first, copy.into()) == place);
    let mut latest_stored = None;
    streams.members.iter().all(|member| {
        if member.is_store {
            latest_stored = latest_stored.max(copy_of(store, member.place));
        }
        member.is_store || copy_of(load, member.place).is_none_or(|it| Some(it) > latest_stored)
    })
}
