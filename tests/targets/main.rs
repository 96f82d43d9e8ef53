//! Choosing a target and a CPU, as far as that needs no emulator.

#[path = "../common/mod.rs"]
mod common;

mod other;
mod symbols;

use common::Folder;
use other::OTHER;
use sealift::{Cpu, Options, RuntimeError, Target};

const HELLO: &str = include_str!("../../examples/hello.wat");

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
    let folder = Folder::with("in.wat", HELLO);
    let compile = |options: &str| folder.sealift(&format!("compile in.wat -o out {options}"));
    let triples = "x86_64-unknown-linux-gnu, aarch64-unknown-linux-gnu";
    compile("--target riscv64").assert_error(2, triples);
    compile("--cpu pentium").assert_error(2, "host, baseline, x86-64-v2");
    let (foreign, known) = match Target::HOST {
        Target::X86_64 => {
            ("armv8-a", "from auto, host, baseline, x86-64-v2, x86-64-v3, x86-64-v4\n")
        }
        Target::Aarch64 => {
            ("x86-64-v3", "from auto, host, baseline, armv8-a, armv8.4-a, armv8.6-a\n")
        }
    };
    compile(&format!("--cpu {foreign}")).assert_error(1, known);
    folder.sealift("run --cpu Baseline in.wat").assert_prints("Hello, world!");
}

#[test]
fn a_missing_runtime_is_named_with_the_command_that_makes_it() {
    let folder = Folder::with("in.wat", HELLO);
    let advice = format!("run `sealift target add {OTHER}`");
    folder.sealift(&format!("compile in.wat -o out --target {OTHER}")).assert_error(1, &advice);
    assert!(!folder.has("out"));
    folder.sealift("target list").assert_prints(&advice);
    folder.sealift(&format!("target add {}", Target::HOST)).assert_prints("is ready");
    assert!(!folder.has("cache"));
}
