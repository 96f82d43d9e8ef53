//! Which counter belongs to which place in the code.

use std::ops::Range;

use rayon::prelude::*;

use crate::Module;
use crate::hints::Site;

/// 192 MiB of counters, which still fit below a context at the fixed address.
const MAX_COUNTERS: usize = 24 << 20;

/// A module that has more branches and calls than an instance has room to count.
#[derive(Clone, Debug, thiserror::Error)]
#[error("profiling this module takes {0} counters, and the limit is {MAX_COUNTERS}")]
pub struct TooManyCounters(usize);

/// The 64-bit counters of a module, which fill the scratch area of each instrumented instance.
///
/// | Site | Counters |
/// |---|---|
/// | a function | its calls |
/// | a two-way branch | condition true, condition false |
/// | `br_table` | one per entry and the default; of those with one target, only the first counts |
/// | `try_table`, `catch`, `catch_all` | one per handler |
/// | an indirect call | [`CALLEES`](Self::CALLEES) times a function's reference, index and calls |
#[derive(Clone, Debug)]
pub struct CounterLayout {
    /// Each function's sites, by rising offset.
    functions: Vec<Vec<CountedSite>>,
    counters: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct CountedSite {
    pub offset: u32,
    pub site: Site,
    first: usize,
}

impl CountedSite {
    pub fn counters(self) -> Range<usize> {
        let count = match self.site {
            Site::Function => 1,
            Site::Branch => 2,
            Site::Switch { cases } => cases,
            Site::IndirectCall => CounterLayout::CALLEES * CounterLayout::COUNTERS_PER_CALLEE,
            Site::Plain => 0,
        };
        self.first..self.first + count
    }
}

impl CounterLayout {
    /// How many callees an indirect call keeps apart. Where it has more, a new one takes over the
    /// count of the rarest, so the total stays exact and no count is off by more than the smallest.
    pub const CALLEES: usize = 16;
    /// The counters that each of those callees takes.
    pub const COUNTERS_PER_CALLEE: usize = 3;

    pub(crate) fn new(module: &Module) -> Result<Self, TooManyCounters> {
        let indices = (0..module.functions.len() as u32).into_par_iter();
        let mut functions: Vec<_> = indices.map(|function| sites(module, function)).collect();
        let mut counters = 0;
        for site in functions.iter_mut().flatten() {
            site.first = counters;
            counters = site.counters().end;
        }
        match counters {
            0..=MAX_COUNTERS => Ok(Self { functions, counters }),
            _ => Err(TooManyCounters(counters)),
        }
    }

    /// The size of all the counters.
    pub fn bytes(&self) -> u32 {
        (self.counters * size_of::<u64>()) as u32
    }

    /// The first counter of the site at `offset` in the body of `function`.
    pub(crate) fn first_counter(&self, function: u32, offset: u32) -> u32 {
        let sites = &self.functions[function as usize];
        let index = sites.binary_search_by_key(&offset, |site| site.offset);
        sites[index.expect("every site has counters")].first as u32
    }

    /// Each function's index and sites.
    pub(super) fn functions(&self) -> impl Iterator<Item = (u32, &[CountedSite])> {
        (0..).zip(self.functions.iter().map(Vec::as_slice))
    }
}

/// The places in a function that take counts. Their counters are not yet numbered.
pub(super) fn sites(module: &Module, function: u32) -> Vec<CountedSite> {
    const VALIDATED: &str = "the module was validated";
    let Some(body) = module.body(function) else { return Vec::new() };
    let mut sites = vec![CountedSite { offset: 0, site: Site::Function, first: 0 }];
    for item in body.get_operators_reader().expect(VALIDATED).into_iter_with_offsets() {
        let (operator, position) = item.expect(VALIDATED);
        let (offset, site) = ((position - body.range().start) as u32, Site::of(&operator));
        if site != Site::Plain {
            sites.push(CountedSite { offset, site, first: 0 });
        }
    }
    sites
}
