//! Precompiled modules, whole and damaged, through the library and the command line.

mod common;

use std::fs::{self, File};

use common::Folder;
use sealift::precompiled::{self, Defect, Loaded};
use sealift::{Error, Extern, Module, Options, Store, Target, Value};
use tempfile::NamedTempFile;
use twox_hash::XxHash3_64;

/// `sealift compile --emit module --max-gc-heap 1M` made it from [`TEXT`] on x86-64.
const VERSION_1: &[u8] = include_bytes!("samples/version-1.sealift");
const TEXT: &str = include_str!("samples/version-1.wat");

/// Where the documented format puts them.
const CHECKSUM: usize = 16;
const ABI: usize = 24;
const HEADER_SIZE: usize = 72;

fn fresh() -> Vec<u8> {
    sealift::compile(TEXT, &Options::default()).unwrap().precompiled()
}

fn load(bytes: &[u8]) -> Result<Loaded, Error> {
    // SAFETY: Sealift made these tests' files, and none gets a new checksum for new code.
    unsafe { precompiled::from_bytes(bytes) }
}

#[track_caller]
fn defect(result: Result<Loaded, Error>) -> Defect {
    match result {
        Err(Error::Precompiled { defect, .. }) => defect,
        other => panic!("{other:?}"),
    }
}

/// The file as if it had been written with `bytes` at `offset`.
fn rewritten(mut file: Vec<u8>, offset: usize, bytes: &[u8]) -> Vec<u8> {
    file[offset..][..bytes.len()].copy_from_slice(bytes);
    let checksum = XxHash3_64::oneshot(&file[ABI..]);
    file[CHECKSUM..ABI].copy_from_slice(&checksum.to_le_bytes());
    file
}

/// Uses the code, the data and the source map, in two instances.
#[track_caller]
fn assert_works(module: &Module) {
    for mut store in [Store::new(), Store::new()] {
        let instance = store.instantiate(module, &[]).unwrap();
        let peek = store.export(instance, "peek").and_then(Extern::function).unwrap();
        assert_eq!(store.call(peek, &[Value::I32(1)]).unwrap(), [Value::I32(b'e'.into())]);
        let trap = store.call(peek, &[Value::I32(-1)]).unwrap_err().to_string();
        assert!(trap.contains("out of bounds memory access\n    at peek"), "{trap}");
    }
}

#[test]
fn a_module_outlives_its_file() {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, fresh()).unwrap();
    // SAFETY: Sealift made the file, and nothing writes to it.
    let loaded = unsafe { precompiled::from_file(&file) }.unwrap();
    drop(file);
    assert!(!loaded.recompiled);
    assert_works(&loaded.module);
    assert_works(&load(&fresh()).unwrap().module);
}

#[test]
fn a_module_without_code_loads() {
    let file = NamedTempFile::new().unwrap();
    let compilation = sealift::compile("(module)", &Options::default()).unwrap();
    fs::write(&file, compilation.precompiled()).unwrap();
    // SAFETY: Sealift made the file, and nothing writes to it.
    let loaded = unsafe { precompiled::from_file(&file) }.unwrap();
    Store::new().instantiate(&loaded.module, &[]).unwrap();
}

#[test]
fn the_stored_sample_of_version_1_is_compiled_again_with_its_options() {
    if Target::HOST != Target::X86_64 {
        return assert!(matches!(defect(load(VERSION_1)), Defect::Target(_)));
    }
    let loaded = load(VERSION_1).unwrap();
    assert!(loaded.recompiled);
    assert_eq!(loaded.module.info().heap.limit, 1 << 20);
    assert_works(&loaded.module);
}

#[test]
fn code_of_another_abi_is_never_run() {
    let file = rewritten(fresh(), ABI, b"another!");
    let code = file.len() % (64 << 10);
    let loaded = load(&rewritten(file.clone(), file.len() - code, &vec![0; code])).unwrap();
    assert!(loaded.recompiled);
    assert_works(&loaded.module);
}

#[test]
fn another_target_is_named() {
    let target = Target::ALL.into_iter().find(|&target| target != Target::HOST).unwrap();
    let options = Options { target, ..Options::default() };
    let error = load(&sealift::compile(TEXT, &options).unwrap().precompiled()).unwrap_err();
    let expected = format!("precompiled for {target}, but this machine is {}", Target::HOST);
    assert!(error.to_string().ends_with(&expected), "{error}");
}

#[test]
fn every_truncation_is_found() {
    let (bytes, file) = (fresh(), NamedTempFile::new().unwrap());
    fs::write(&file, &bytes).unwrap();
    let writer = File::options().write(true).open(&file).unwrap();
    for length in (0..bytes.len()).rev() {
        writer.set_len(length as u64).unwrap();
        // SAFETY: Sealift made the file, and it changes only between loads.
        match defect(unsafe { precompiled::from_file(&file) }) {
            Defect::Truncated { found, .. } => assert_eq!(found, length),
            other => assert!(length == 0 && matches!(other, Defect::OtherFormat), "{other}"),
        }
    }
}

#[test]
fn every_alteration_is_found() {
    let (bytes, mut random) = (fresh(), fastrand::Rng::with_seed(1));
    let header_bits = (0..HEADER_SIZE * 8).map(|bit| (bit / 8, 1 << (bit % 8)));
    let contents =
        (HEADER_SIZE..bytes.len()).filter(|&offset| bytes[offset] != 0 || offset % 997 == 0);
    for (offset, flips) in header_bits.chain(contents.map(|offset| (offset, random.u8(1..)))) {
        let mut altered = bytes.clone();
        altered[offset] ^= flips;
        match (offset, defect(load(&altered))) {
            (0..8, Defect::OtherFormat) | (8..16, Defect::Version(_)) => {}
            (16.., Defect::Altered) | (32..HEADER_SIZE, Defect::Truncated { .. }) => {}
            (_, other) => panic!("byte {offset}: {other}"),
        }
    }
    assert!(matches!(defect(load(&[&bytes[..], &[0]].concat())), Defect::Altered));
}

#[test]
fn the_command_line_needs_its_flag() {
    let folder = Folder::with("in.wat", include_str!("../examples/hello.wat"));
    let fails = |arguments, code, part| folder.sealift(arguments).assert_error(code, part);

    assert_eq!(folder.sealift("compile in.wat --emit module -o out").output(), "");
    assert_eq!(folder.sealift("run --allow-precompiled out").output(), "Hello, world!\n");
    assert_eq!(folder.sealift("run --allow-precompiled in.wat").output(), "Hello, world!\n");
    fails("run out", 1, "use `sealift run --allow-precompiled`");
    fails("compile out -o again", 1, "out: this is a precompiled module");
    fails("run --allow-precompiled --max-gc-heap 1M out", 2, "cannot be used with");
    fails("compile in.wat --emit module --env A=1 -o out", 1, "only an executable");

    let file = folder.read("out");
    folder.write("cut", &file[..1000]);
    fails("run --allow-precompiled cut", 1, "cut: the precompiled module is truncated");
    folder.write("old", rewritten(file, ABI, b"another!"));
    let old = folder.sealift("run --allow-precompiled old");
    old.assert_prints("Hello, world!\n");
    old.assert_warns("warning: old is from another release");
}
