//! Choosing a target and a CPU, as far as that needs no emulator.

mod workshop;

use sealift::{Cpu, Options, RuntimeError, Target};
use workshop::{HELLO, OTHER, Workshop, assert_fails, assert_prints};

#[test]
fn code_for_another_target_cannot_be_loaded() {
    let options = Options { target: OTHER, ..Options::default() };
    let refusal = sealift::compile(HELLO, &options).unwrap().load().unwrap_err();
    assert!(matches!(refusal, RuntimeError::ForeignTarget(OTHER)), "{refusal}");
}

#[test]
fn a_level_has_the_features_of_those_below_it() {
    let features = |target, cpu| {
        let compiled = sealift::compile(HELLO, &Options { target, cpu, ..Options::default() });
        compiled.unwrap().artifact().info.cpu_features.join(" ")
    };
    let v3 = "cmpxchg16b sse3 ssse3 sse4.1 sse4.2 popcnt avx avx2 fma bmi1 bmi2 lzcnt";
    assert_eq!(features(Target::X86_64, Cpu::X86_64V3), v3);
    assert_eq!(features(Target::Aarch64, Cpu::Armv8_6), "dotprod i8mm");
}

#[test]
fn a_wrong_name_gets_a_list_of_the_right_ones() {
    let workshop = Workshop::new(HELLO);
    let compile = |options: &str| workshop.sealift(&format!("compile in.wat -o out {options}"));
    let triples = "x86_64-unknown-linux-gnu, aarch64-unknown-linux-gnu";
    assert_fails(&compile("--target riscv64"), 2, triples);
    assert_fails(&compile("--cpu pentium"), 2, "host, baseline, x86-64-v2");
    let (foreign, known) = match Target::HOST {
        Target::X86_64 => {
            ("armv8-a", "from auto, host, baseline, x86-64-v2, x86-64-v3, x86-64-v4\n")
        }
        Target::Aarch64 => {
            ("x86-64-v3", "from auto, host, baseline, armv8-a, armv8.4-a, armv8.6-a\n")
        }
    };
    assert_fails(&compile(&format!("--cpu {foreign}")), 1, known);
    assert_prints(&workshop.sealift("run --cpu Baseline in.wat"), "Hello, world!");
}

#[test]
fn a_missing_runtime_is_named_with_the_command_that_makes_it() {
    let workshop = Workshop::new(HELLO);
    let advice = format!("run `sealift target add {OTHER}`");
    assert_fails(&workshop.sealift(&format!("compile in.wat -o out --target {OTHER}")), 1, &advice);
    assert!(!workshop.path("out").exists());
    assert_prints(&workshop.sealift("target list"), &advice);
    assert_prints(&workshop.sealift(&format!("target add {}", Target::HOST)), "is ready");
    assert!(!workshop.cache.exists());
}
