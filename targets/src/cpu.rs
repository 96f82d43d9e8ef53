//! The machine to compile for, and Cranelift's settings for it.

use cranelift_codegen::isa::{self, OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable, Flags};
use target_lexicon::{Architecture, Triple};

use crate::CompileError;

/// Which instructions the code may use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cpu {
    /// All that this machine has.
    #[default]
    Host,
    /// Those of x86-64-v2, which nearly every machine has.
    Baseline,
}

/// A feature's name in Cranelift and in `is_x86_feature_detected!`.
type Feature = (&'static str, &'static str);

/// x86-64-v2. With less, Cranelift calls library functions to round and to shuffle.
const BASELINE: [Feature; 6] = [
    ("has_cmpxchg16b", "cmpxchg16b"),
    ("has_sse3", "sse3"),
    ("has_ssse3", "ssse3"),
    ("has_sse41", "sse4.1"),
    ("has_sse42", "sse4.2"),
    ("has_popcnt", "popcnt"),
];

const OPTIONAL: [Feature; 13] = [
    ("has_avx", "avx"),
    ("has_avx2", "avx2"),
    ("has_fma", "fma"),
    ("has_bmi1", "bmi1"),
    ("has_bmi2", "bmi2"),
    ("has_lzcnt", "lzcnt"),
    ("has_avx_vnni", "avxvnni"),
    ("has_avx512f", "avx512f"),
    ("has_avx512vl", "avx512vl"),
    ("has_avx512dq", "avx512dq"),
    ("has_avx512bitalg", "avx512bitalg"),
    ("has_avx512vbmi", "avx512vbmi"),
    ("has_avx512vnni", "avx512vnni"),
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

impl Cpu {
    /// Cranelift's back end for this CPU.
    pub(crate) fn isa(self) -> Result<OwnedTargetIsa, CompileError> {
        let triple = Triple::host();
        if triple.architecture != Architecture::X86_64 {
            return Err(CompileError::UnsupportedTarget { triple: triple.to_string() });
        }
        let mut builder = isa::lookup(triple).expect("the x86-64 back end is built in");
        match self {
            Self::Host => cranelift_native::infer_native_flags(&mut builder)
                .map_err(|_| CompileError::CpuTooOld { feature: "sse2" })?,
            Self::Baseline => builder.enable("x86-64-v2").expect("Cranelift has this preset"),
        }
        finish(&builder)
    }
}

fn finish(builder: &isa::Builder) -> Result<OwnedTargetIsa, CompileError> {
    let mut flags = settings::builder();
    for (name, value) in SETTINGS {
        flags.set(name, value).expect("Cranelift has this setting");
    }
    let isa = builder.finish(Flags::new(flags)).expect("x86-64 accepts these settings");
    match BASELINE.into_iter().find(|(flag, _)| !is_enabled(&*isa, flag)) {
        Some((_, feature)) => Err(CompileError::CpuTooOld { feature }),
        None => Ok(isa),
    }
}

/// The features that code from `isa` may use, as the runtime names them.
pub(crate) fn features(isa: &dyn TargetIsa) -> Vec<String> {
    let all = BASELINE.into_iter().chain(OPTIONAL);
    all.filter(|(flag, _)| is_enabled(isa, flag)).map(|(_, name)| name.into()).collect()
}

fn is_enabled(isa: &dyn TargetIsa, flag: &str) -> bool {
    isa.isa_flags().iter().any(|value| value.name == flag && value.as_bool() == Some(true))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_baseline_is_exactly_v2() {
        let isa = Cpu::Baseline.isa().unwrap();
        assert_eq!(features(&*isa), BASELINE.map(|(_, name)| name));
    }

    #[test]
    fn every_feature_that_cranelift_knows_is_listed() {
        for value in Cpu::Host.isa().unwrap().isa_flags() {
            let listed = BASELINE.iter().chain(&OPTIONAL).any(|&(flag, _)| flag == value.name);
            assert!(listed, "{}", value.name);
        }
    }

    #[test]
    fn an_older_cpu_is_refused() {
        let mut builder = isa::lookup(Triple::host()).unwrap();
        builder.enable("core2").unwrap();
        assert!(matches!(finish(&builder), Err(CompileError::CpuTooOld { .. })));
    }
}
