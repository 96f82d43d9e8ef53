//! Chooses what spare cores compile next.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;
use sealift_ir::{Body, Module};

use super::trail::Trail;
use crate::unit::Unit;

/// Why a unit should be compiled, the strongest reason first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Need {
    /// Its priority hint gives it this rank.
    Hinted(u32),
    /// It is being called, or is about to be.
    Soon,
    /// Its draft, of so many bytes, has been called. The small functions are the hot ones.
    Upgrade(usize),
    /// Other code refers to it.
    Called,
    /// The host or an indirect call can reach it.
    Escapes,
    /// A guard may fail. The longer a generic body waits, the more of its entries are known.
    Fallback,
}

impl Need {
    /// Whether the guest may be waiting by the time that the unit is done.
    pub fn is_urgent(self) -> bool {
        self <= Self::Soon
    }
}

/// A function this large takes so long that it is worth starting before its turn.
const LARGE_BODY: usize = 4 << 10;

/// How far ahead a waiting guest looks for something to compile.
const MAX_LOOKAHEAD: usize = 256;

/// The units that await compiling. One may come up more than once.
#[derive(Default)]
pub(super) struct Agenda {
    trail: Trail,
    /// The large callees of what has been called or is about to be, the latest on top.
    large: Vec<u32>,
    /// Of equal needs, the oldest comes first.
    queue: BinaryHeap<Reverse<(Need, usize, Unit)>>,
    listed: FxHashSet<(Unit, Need)>,
    entered: FxHashSet<u32>,
}

impl Agenda {
    pub fn new(module: &Module, roots: &[Unit]) -> Self {
        let mut agenda = Self::default();
        for (index, hints) in module.hints.functions() {
            let exists = (index as usize) < module.functions.len() && module.is_reachable(index);
            if let Some(priority) = hints.priority.filter(|_| exists) {
                agenda.add(main_body(index), Need::Hinted(priority.compilation));
            }
        }
        roots.iter().for_each(|&unit| agenda.add(unit, Need::Escapes));
        agenda
    }

    /// Notes that the guest is calling a unit.
    pub fn note_call(&mut self, module: &Module, unit: Unit) {
        if let Unit::Function(index, Body::Main) = unit
            && self.entered.insert(index)
        {
            self.trail.enter(module, index);
            self.look_into(module, index);
        }
    }

    /// Notes that the guest is about to run a unit's draft.
    pub fn note_draft(&mut self, module: &Module, unit: Unit) {
        self.add(unit, Need::Upgrade(unit.body_size(module)));
    }

    /// Notes the units that some new code refers to.
    pub fn note_references(&mut self, units: impl Iterator<Item = Unit>) {
        for unit in units {
            self.add(unit, if unit.is_generic() { Need::Fallback } else { Need::Called });
        }
    }

    pub fn next(&mut self, module: &Module) -> Option<(Unit, Need)> {
        let is_hinted = self.queue.peek().is_some_and(|Reverse((need, ..))| need.is_urgent());
        if !is_hinted && let Some(callee) = self.large.pop().or_else(|| self.trail.next(module)) {
            self.look_into(module, callee);
            return Some((main_body(callee), Need::Soon));
        }
        self.queue.pop().map(|Reverse((need, _, unit))| (unit, need))
    }

    /// The units that the guest is likely to call next, which stay on the agenda.
    pub fn upcoming<'a>(&'a self, module: &'a Module) -> impl Iterator<Item = Unit> {
        self.trail.upcoming(module).take(MAX_LOOKAHEAD).map(main_body)
    }

    fn look_into(&mut self, module: &Module, function: u32) {
        if self.listed.insert((main_body(function), Need::Soon)) {
            let callees = module.functions[function as usize].callees.iter().rev();
            self.large.extend(callees.filter(|&&it| main_body(it).body_size(module) >= LARGE_BODY));
        }
    }

    fn add(&mut self, unit: Unit, need: Need) {
        if self.listed.insert((unit, need)) {
            self.queue.push(Reverse((need, self.listed.len(), unit)));
        }
    }
}

fn main_body(function: u32) -> Unit {
    Unit::Function(function, Body::Main)
}
