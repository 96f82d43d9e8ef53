//! Executables for both targets, under qemu. These tests need the tools that `.ci/aarch64`
//! installs, so they run only by name: `cargo test --test cross`.

mod workshop;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use sealift::Target;
use workshop::{HELLO, OTHER, Workshop, assert_fails, assert_prints};

/// A cache that holds the other target's runtime. It outlives the tests, to spare later runs.
static CACHE: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut workshop = Workshop::new("");
    workshop.cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache");
    assert_prints(&workshop.sealift(&format!("target add {OTHER}")), "is ready");
    workshop.cache
});

/// Makes the executable `out`.
fn compile(module: &str, target: Target, options: &str) -> Workshop {
    let mut workshop = Workshop::new(module);
    workshop.cache.clone_from(&CACHE);
    let command = format!("compile in.wat -o out --target {target} {options}");
    assert_prints(&workshop.sealift(&command), "");
    workshop
}

fn emulate(workshop: &Workshop, target: Target, options: &str) -> Output {
    let architecture = target.triple().split('-').next().unwrap();
    let mut qemu = Command::new(format!("qemu-{architecture}"));
    if target != Target::HOST {
        qemu.args(["-L", &format!("/usr/{architecture}-linux-gnu")]);
    }
    let output = qemu.args(options.split_whitespace()).arg(workshop.path("out")).output();
    output.unwrap_or_else(|error| panic!("cannot run qemu: {error}; install qemu-user"))
}

#[test]
fn hello_is_small_and_needs_only_libc() {
    for target in Target::ALL {
        let workshop = compile(HELLO, target, "--cpu baseline");
        assert_prints(&emulate(&workshop, target, ""), "Hello, world!\n");
        assert!(fs::metadata(workshop.path("out")).unwrap().len() < 1_000_000);

        let listing = emulate(&workshop, target, "-E LD_TRACE_LOADED_OBJECTS=1").stdout;
        let listing = String::from_utf8(listing).unwrap();
        let needed = listing.lines().filter_map(|line| Some(line.split_once(" => ")?.0.trim()));
        let needed: Vec<_> = needed.filter(|name| !name.contains("ld-linux")).collect();
        assert_eq!(needed, ["libc.so.6"]);
    }
}

#[test]
fn a_cpu_without_the_features_stops_the_executable_and_they_are_named() {
    for (target, level, old_cpu, missing) in [
        (Target::X86_64, "x86-64-v3", "Nehalem", "avx, avx2, fma, bmi1, bmi2, lzcnt"),
        (Target::Aarch64, "armv8.6-a", "cortex-a53", "dotprod, i8mm"),
    ] {
        let old_cpu = format!("-cpu {old_cpu}");
        let modern = compile(HELLO, target, &format!("--cpu {level}"));
        assert_fails(&emulate(&modern, target, &old_cpu), 1, &format!("lacks: {missing}\n"));
        assert_prints(&emulate(&modern, target, "-cpu max"), "Hello");
        assert_prints(
            &emulate(&compile(HELLO, target, "--cpu baseline"), target, &old_cpu),
            "Hello",
        );
    }
}

#[test]
fn memory_ends_where_it_should_with_any_page_size() {
    let module = r#"(memory 1) (table funcref (elem $poke)) (type $box (struct))
        (func $poke (param i32) (i32.store8 (local.get 0) (i32.const 1)))
        (global $kept (mut anyref) (ref.null any))
        (func $main (export "_start")
          (global.set $kept (struct.new $box))
          (call $poke (i32.const 0xffff))
          (if (i32.ne (memory.grow (i32.const 1)) (i32.const 1)) (then unreachable))
          (call $poke (i32.const 0x1ffff))
          (call_indirect (param i32) (i32.const 0x20000) (i32.load (i32.const 0))))"#;
    let workshop = compile(module, Target::Aarch64, "--gc-stress");
    for page_size in [4096, 16384, 65536] {
        let output = emulate(&workshop, Target::Aarch64, &format!("-p {page_size}"));
        assert_fails(&output, 134, "out of bounds memory access\n    at poke");
        assert_fails(&output, 134, "at main (offset 0x");
    }
}

#[test]
fn a_runtime_that_is_damaged_or_misplaced_is_refused() {
    let workshop = Workshop::new(HELLO);
    let copy = Command::new("cp").arg("-R").arg(&*CACHE).arg(&workshop.cache).status();
    assert!(copy.unwrap().success());
    let versions = fs::read_dir(workshop.cache.join("sealift/runtimes")).unwrap();
    let folders = versions.map(|version| version.unwrap().path().join(OTHER.triple()));
    let launchers = folders.map(|folder| folder.join("sealift-launcher"));
    let launchers: Vec<_> = launchers.filter(|path| path.exists()).collect();

    let compile = || workshop.sealift(&format!("compile in.wat -o out --target {OTHER}"));
    assert_prints(&compile(), "");
    let good = fs::read(&launchers[0]).unwrap();
    let mut altered = good.clone();
    altered[good.len() / 2] ^= 1;
    let native = fs::read(env!("CARGO_BIN_EXE_sealift")).unwrap();
    for bad in [&[][..], &good[..good.len() - 1], &altered, &native] {
        launchers.iter().for_each(|path| fs::write(path, bad).unwrap());
        assert_fails(&compile(), 1, "is damaged, or is for another version or target; run `");
    }
}
