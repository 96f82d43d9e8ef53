//! One of the many ways of compiling a module, none of which may change a result.

use std::num::NonZeroU32;

use sealift::{Cpu, Options, PassOptions, Placement};
use sealift_ir::RangeBudget;

use crate::random::Rng;
use crate::values::pick;

/// How a module becomes code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Eager,
    Lazy,
    Drafts,
    /// Written as a precompiled module, and loaded from that.
    Precompiled,
    /// Run with instrumentation, and then with that profile on other arguments.
    Profiled {
        is_inverted: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Configuration {
    pub route: Route,
    placement: Placement,
    cpu: Cpu,
    failing_guards: Option<NonZeroU32>,
    collects_always: bool,
    /// The others then meet graphs that this pass would have tidied.
    disabled_pass: Option<&'static str>,
    /// A small one has every function compiled as if it were huge.
    range_budget: Option<RangeBudget>,
    /// A small one has passes stop partway.
    pass_budget: Option<usize>,
}

impl Configuration {
    pub fn random(rng: &mut Rng) -> Self {
        let route = match rng.u8(..20) {
            0 | 1 => Route::Lazy,
            2 | 3 => Route::Drafts,
            4 => Route::Precompiled,
            5 | 6 => Route::Profiled { is_inverted: rng.u8(..3) == 0 },
            _ => Route::Eager,
        };
        let (period, pass) = (rng.u32(1..20), pick(rng, &PassOptions::names_to_disable()));
        Self {
            route,
            placement: pick(rng, &[Placement::Relative, Placement::Fixed]),
            cpu: pick(rng, &[Cpu::Host, Cpu::Host, Cpu::Baseline]),
            // Guards everywhere keep most loops from being vectorized or unrolled.
            failing_guards: NonZeroU32::new(period).filter(|_| rng.u8(..4) == 0),
            collects_always: rng.bool(),
            disabled_pass: (rng.u8(..8) == 0).then_some(pass),
            range_budget: (rng.u8(..4) == 0).then_some(RangeBudget::of(1 << rng.u8(..12))),
            pass_budget: (rng.u8(..8) == 0).then_some(1 << rng.u8(..14)),
        }
    }

    pub fn options(&self) -> Options {
        let base = match self.route {
            Route::Drafts => crate::laziness::drafting(),
            route => Options { lazy: route == Route::Lazy, ..Options::default() },
        };
        let mut options = Options { placement: self.placement, cpu: self.cpu, ..base };
        options.passes.failing_guards = self.failing_guards;
        options.passes.range_budget = self.range_budget.unwrap_or_default();
        options.passes.pass_budget = self.pass_budget;
        options.heap.collects_always = self.collects_always;
        if let Some(name) = self.disabled_pass {
            options.passes.disable(name).unwrap();
        }
        options
    }
}
