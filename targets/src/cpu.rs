//! The machine to compile for, and Cranelift's settings for it.

use std::fmt;
use std::str::FromStr;

use cranelift_codegen::isa::{self, OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable, Flags};
use sealift_runtime::abi::{Target, host_has_feature};

use crate::CompileError;

/// Which of a target's instructions the code may use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cpu {
    /// [`Self::Host`] for this machine's target, and [`Self::Baseline`] for another.
    #[default]
    Auto,
    /// All that this machine has.
    Host,
    /// Those that nearly every machine has: the target's lowest level below.
    Baseline,
    /// Up to SSE4.2.
    X86_64V2,
    /// With AVX2 and BMI2.
    X86_64V3,
    /// With AVX-512.
    X86_64V4,
    /// What every aarch64 CPU has.
    Armv8_0,
    /// With dot products.
    Armv8_4,
    /// With dot products of mixed signs.
    Armv8_6,
}

const NAMES: [(Cpu, &str); 9] = [
    (Cpu::Auto, "auto"),
    (Cpu::Host, "host"),
    (Cpu::Baseline, "baseline"),
    (Cpu::X86_64V2, "x86-64-v2"),
    (Cpu::X86_64V3, "x86-64-v3"),
    (Cpu::X86_64V4, "x86-64-v4"),
    (Cpu::Armv8_0, "armv8-a"),
    (Cpu::Armv8_4, "armv8.4-a"),
    (Cpu::Armv8_6, "armv8.6-a"),
];

/// A name that is not that of a [`Cpu`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no CPU named {0:?}; choose from {known}", known = NAMES.map(|(_, name)| name).join(", "))]
pub struct UnknownCpu(String);

/// A feature's name in Cranelift and in Rust.
type Feature = (&'static str, &'static str);

/// A CPU, and the features that it adds to those of the levels before it.
type Level = (Cpu, &'static [Feature]);

const X86_64_LEVELS: [Level; 4] = [
    // With less, Cranelift calls library functions to round and to shuffle.
    (
        Cpu::X86_64V2,
        &[
            ("has_cmpxchg16b", "cmpxchg16b"),
            ("has_sse3", "sse3"),
            ("has_ssse3", "ssse3"),
            ("has_sse41", "sse4.1"),
            ("has_sse42", "sse4.2"),
            ("has_popcnt", "popcnt"),
        ],
    ),
    (
        Cpu::X86_64V3,
        &[
            ("has_avx", "avx"),
            ("has_avx2", "avx2"),
            ("has_fma", "fma"),
            ("has_bmi1", "bmi1"),
            ("has_bmi2", "bmi2"),
            ("has_lzcnt", "lzcnt"),
        ],
    ),
    (
        Cpu::X86_64V4,
        &[("has_avx512f", "avx512f"), ("has_avx512vl", "avx512vl"), ("has_avx512dq", "avx512dq")],
    ),
    (
        Cpu::Host,
        &[
            ("has_avx_vnni", "avxvnni"),
            ("has_avx512bitalg", "avx512bitalg"),
            ("has_avx512vbmi", "avx512vbmi"),
            ("has_avx512vnni", "avx512vnni"),
        ],
    ),
];

/// Cranelift's other features serve atomics, half floats and signed pointers, which never occur.
const AARCH64_LEVELS: [Level; 3] = [
    (Cpu::Armv8_0, &[]),
    (Cpu::Armv8_4, &[("has_dotprod", "dotprod")]),
    (Cpu::Armv8_6, &[("has_i8mm", "i8mm")]),
];

const SETTINGS: [(&str, &str); 7] = [
    // Cranelift's mid-end would discard our schedule.
    ("opt_level", "none"),
    ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
    // Backtraces and tail calls rely on frame pointers, and nothing else unwinds.
    ("preserve_frame_pointers", "true"),
    ("unwind_info", "false"),
    // Without probes, a large frame could step over the stack's guard region.
    ("enable_probestack", "true"),
    ("probestack_strategy", "inline"),
    ("enable_multi_ret_implicit_sret", "true"),
];

/// Cranelift's register allocators. The second is quicker, and its code much slower.
#[derive(Clone, Copy)]
pub(crate) enum Allocator {
    Backtracking,
    SinglePass,
}

/// The first is the baseline.
fn levels(target: Target) -> &'static [Level] {
    match target {
        Target::X86_64 => &X86_64_LEVELS,
        Target::Aarch64 => &AARCH64_LEVELS,
    }
}

fn features_of(levels: &[Level]) -> impl Iterator<Item = Feature> {
    levels.iter().flat_map(|(_, features)| features.iter().copied())
}

impl Cpu {
    /// Cranelift's back end for this CPU of `target`.
    pub(crate) fn isa(
        self,
        target: Target,
        allocator: Allocator,
    ) -> Result<OwnedTargetIsa, CompileError> {
        let mut builder = isa::lookup_by_name(target.triple()).expect("the back end is built in");
        for (flag, _) in self.features(target)? {
            builder.enable(flag).expect("Cranelift has this feature");
        }
        let algorithm = match allocator {
            Allocator::Backtracking => "backtracking",
            Allocator::SinglePass => "single_pass",
        };
        let mut flags = settings::builder();
        for (name, value) in SETTINGS.into_iter().chain([("regalloc_algorithm", algorithm)]) {
            flags.set(name, value).expect("Cranelift has this setting");
        }
        Ok(builder.finish(Flags::new(flags)).expect("every target accepts these settings"))
    }

    fn features(self, target: Target) -> Result<Vec<Feature>, CompileError> {
        let (levels, is_native) = (levels(target), target == Target::HOST);
        let last = match self {
            Self::Auto | Self::Host if is_native => return available(levels, host_has_feature),
            Self::Auto | Self::Baseline => Some(0),
            Self::Host => None,
            _ => levels.iter().position(|&(cpu, _)| cpu == self),
        };
        let last = last.ok_or(CompileError::ForeignCpu { cpu: self, target })?;
        Ok(features_of(&levels[..=last]).collect())
    }

    /// The names of the CPUs that `target` has.
    pub fn names_for(target: Target) -> Vec<&'static str> {
        let suits = |&(cpu, _): &(Self, _)| cpu.features(target).is_ok();
        NAMES.into_iter().filter(suits).map(|(_, name)| name).collect()
    }
}

/// The features that a machine `has`, which must include the baseline's.
fn available(levels: &[Level], has: fn(&str) -> bool) -> Result<Vec<Feature>, CompileError> {
    match features_of(&levels[..1]).find(|(_, name)| !has(name)) {
        Some((_, feature)) => Err(CompileError::CpuTooOld { feature }),
        None => Ok(features_of(levels).filter(|(_, name)| has(name)).collect()),
    }
}

/// The features that code from `isa` may use, as the runtime names them.
pub(crate) fn features(isa: &dyn TargetIsa) -> Vec<String> {
    let flags = isa.isa_flags();
    let is_enabled = |flag| flags.iter().any(|it| it.name == flag && it.as_bool() == Some(true));
    let all = Target::ALL.into_iter().flat_map(|target| features_of(levels(target)));
    all.filter(|&(flag, _)| is_enabled(flag)).map(|(_, name)| name.into()).collect()
}

impl fmt::Display for Cpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (_, name) = NAMES.iter().find(|(cpu, _)| cpu == self).expect("each CPU has a name");
        f.write_str(name)
    }
}

impl FromStr for Cpu {
    type Err = UnknownCpu;

    fn from_str(name: &str) -> Result<Self, UnknownCpu> {
        let found = NAMES.iter().find(|(_, known)| known.eq_ignore_ascii_case(name));
        found.map(|&(cpu, _)| cpu).ok_or_else(|| UnknownCpu(name.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_baselines_are_x86_64_v2_and_plain_aarch64() {
        let baseline =
            |target| features(&*Cpu::Baseline.isa(target, Allocator::Backtracking).unwrap());
        let v2 = ["cmpxchg16b", "sse3", "ssse3", "sse4.1", "sse4.2", "popcnt"];
        assert_eq!(baseline(Target::X86_64), v2);
        assert!(baseline(Target::Aarch64).is_empty());
    }

    #[test]
    fn every_feature_that_cranelift_knows_of_x86_64_is_listed() {
        for value in Cpu::Baseline.isa(Target::X86_64, Allocator::Backtracking).unwrap().isa_flags()
        {
            let listed = features_of(&X86_64_LEVELS).any(|(flag, _)| flag == value.name);
            assert!(listed, "{}", value.name);
        }
    }

    #[test]
    fn an_older_cpu_is_refused() {
        let refusal = available(&X86_64_LEVELS, |name| name != "popcnt");
        assert_eq!(refusal, Err(CompileError::CpuTooOld { feature: "popcnt" }));
    }

    #[test]
    fn another_target_gets_its_baseline_and_has_no_host() {
        let other = Target::ALL.into_iter().find(|&target| target != Target::HOST).unwrap();
        assert_eq!(Cpu::Auto.features(other), Cpu::Baseline.features(other));
        assert!(Cpu::Host.features(other).is_err());
    }
}
