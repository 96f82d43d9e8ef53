//! Executables for both targets, under qemu. These tests need the tools that `.ci/aarch64`
//! installs, so they run only by name: `cargo test --test cross`.

#[path = "../common/mod.rs"]
mod common;

mod other;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use common::{Finished, Folder, SEALIFT};
use other::OTHER;
use sealift::Target;

const HELLO: &str = include_str!("../../examples/hello.wat");

/// A cache that holds the other target's runtime. It outlives the tests, to spare later runs.
static CACHE: LazyLock<PathBuf> = LazyLock::new(|| {
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache");
    let mut add = Command::new(SEALIFT);
    add.args(["target", "add", OTHER.triple()]).env("XDG_CACHE_HOME", &cache);
    Finished::run(&mut add).assert_prints("is ready");
    cache
});

/// Makes the executable `out`.
fn compile(module: &str, target: Target, options: &str) -> Folder {
    let folder = Folder::with("in.wat", module);
    symlink(&*CACHE, folder.path("cache")).unwrap();
    let command = format!("compile in.wat -o out --target {target} {options}");
    folder.sealift(&command).assert_prints("");
    folder
}

fn emulate(folder: &Folder, target: Target, options: &str) -> Finished {
    let architecture = target.triple().split('-').next().unwrap();
    let mut qemu = Command::new(format!("qemu-{architecture}"));
    if target != Target::HOST {
        qemu.args(["-L", &format!("/usr/{architecture}-linux-gnu")]);
    }
    Finished::run(qemu.args(options.split_whitespace()).arg(folder.path("out")))
}

#[test]
fn hello_is_small_and_needs_only_libc() {
    for target in Target::ALL {
        let folder = compile(HELLO, target, "--cpu baseline");
        emulate(&folder, target, "").assert_prints("Hello, world!\n");
        assert!(fs::metadata(folder.path("out")).unwrap().len() < 1_000_000);

        let listing = emulate(&folder, target, "-E LD_TRACE_LOADED_OBJECTS=1").stdout;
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
        emulate(&modern, target, &old_cpu).assert_error(1, &format!("lacks: {missing}\n"));
        emulate(&modern, target, "-cpu max").assert_prints("Hello");
        emulate(&compile(HELLO, target, "--cpu baseline"), target, &old_cpu).assert_prints("Hello");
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
    let folder = compile(module, Target::Aarch64, "--gc-stress");
    for page_size in [4096, 16384, 65536] {
        let output = emulate(&folder, Target::Aarch64, &format!("-p {page_size}"));
        output.assert_error(134, "out of bounds memory access\n    at poke");
        output.assert_error(134, "at main (offset 0x");
    }
}

#[test]
fn a_runtime_that_is_damaged_or_misplaced_is_refused() {
    let folder = Folder::with("in.wat", HELLO);
    let copy = Command::new("cp").arg("-R").arg(&*CACHE).arg(folder.path("cache")).status();
    assert!(copy.unwrap().success());
    let versions = fs::read_dir(folder.path("cache/sealift/runtimes")).unwrap();
    let folders = versions.map(|version| version.unwrap().path().join(OTHER.triple()));
    let launchers = folders.map(|folder| folder.join("sealift-launcher"));
    let launchers: Vec<_> = launchers.filter(|path| path.exists()).collect();

    let compile = || folder.sealift(&format!("compile in.wat -o out --target {OTHER}"));
    compile().assert_prints("");
    let good = fs::read(&launchers[0]).unwrap();
    let mut altered = good.clone();
    altered[good.len() / 2] ^= 1;
    let native = fs::read(SEALIFT).unwrap();
    for bad in [&[][..], &good[..good.len() - 1], &altered, &native] {
        launchers.iter().for_each(|path| fs::write(path, bad).unwrap());
        compile().assert_error(1, "is damaged, or is for another version or target; run `");
    }
}
