//! Guesses which units will be called next, so that spare cores can compile them first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;
use sealift_ir::{Body, Module};

use crate::codegen::Unit;

/// Why a unit may be needed, the strongest reason first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    /// It is being called.
    Now,
    /// Its priority hint gives it this rank.
    Hinted(u32),
    /// So many calls lead to it from code that has run.
    Called(u32),
    /// The host or an indirect call can reach it.
    Escapes,
    /// A guard may fail. The longer a generic body waits, the more of its entries are known.
    Fallback,
}

/// The units that await compiling.
#[derive(Default)]
pub(super) struct Forecast {
    /// Among equal needs, the callees of the latest caller come first, in its own order.
    queue: BinaryHeap<(Reverse<Need>, u64, Unit)>,
    needs: FxHashMap<Unit, Need>,
    pushes: u64,
}

impl Forecast {
    pub fn new(module: &Module, roots: &[Unit]) -> Self {
        let mut forecast = Self::default();
        for (index, hints) in module.hints.functions() {
            let exists = (index as usize) < module.functions.len() && module.is_reachable(index);
            if let Some(priority) = hints.priority.filter(|_| exists) {
                forecast
                    .push(Unit::Function(index, Body::Main), Need::Hinted(priority.compilation));
            }
        }
        roots.iter().rev().for_each(|&unit| forecast.push(unit, Need::Escapes));
        forecast
    }

    /// Notes the callees of a unit that was compiled for `need`.
    pub fn follow(&mut self, need: Need, callees: impl DoubleEndedIterator<Item = Unit>) {
        let need = match need {
            Need::Now | Need::Hinted(_) => Need::Called(1),
            Need::Called(calls) => Need::Called(calls + 1),
            Need::Escapes | Need::Fallback => need,
        };
        for callee in callees.rev() {
            self.push(callee, if callee.is_generic() { Need::Fallback } else { need });
        }
    }

    /// Takes the likeliest unit. One may come again, for a weaker need.
    pub fn next(&mut self) -> Option<(Unit, Need)> {
        self.queue.pop().map(|(Reverse(need), _, unit)| (unit, need))
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    fn push(&mut self, unit: Unit, need: Need) {
        if self.needs.get(&unit).is_none_or(|&known| need < known) {
            self.needs.insert(unit, need);
            self.pushes += 1;
            self.queue.push((Reverse(need), self.pushes, unit));
        }
    }
}
