//! Any bytes as a precompiled module. The input is a file up to the padding before its code. It is
//! read as it is, and again with padding, blank code and the right checksum.

#![no_main]

use std::ops::Range;

use libfuzzer_sys::fuzz_target;
use sealift::{Options, precompiled};
use sealift_fuzz::{prepare, texts};
use twox_hash::XxHash3_64;

/// The places in the header that src/precompiled/container.rs describes.
const CHECKSUM: Range<usize> = 16..24;
const ABI: usize = 24;
const CODE_SIZE: Range<usize> = 64..72;
const CODE_START: usize = 64 << 10;

fuzz_target!(init: prepare("precompiled", seeds), |input: &[u8]| {
    for file in [input, &sealed(input)] {
        if let Err(message) = load(file) {
            assert!(!message.is_empty());
        }
    }
});

fn load(file: &[u8]) -> Result<precompiled::Loaded, String> {
    // SAFETY: the bytes are not to be trusted, but reading only decodes and maps them. Nothing is
    // instantiated, which is where the description would be believed and the code run.
    unsafe { precompiled::from_bytes(file) }.map_err(|error| error.to_string())
}

fn sealed(input: &[u8]) -> Vec<u8> {
    let mut file = input.to_vec();
    file.resize(CODE_START, 0);
    let code_size = u64::from_le_bytes(file[CODE_SIZE].try_into().unwrap());
    file.resize(CODE_START + CODE_START.min(code_size as usize), 0);
    let checksum = XxHash3_64::oneshot(&file[CHECKSUM.end..]);
    file[CHECKSUM].copy_from_slice(&checksum.to_le_bytes());
    file
}

/// Each module as this release writes it, and as if another had, so that its Wasm is read.
fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for text in texts() {
        let mut own = sealift::compile(text, &Options::default()).unwrap().precompiled();
        own.truncate(1 + own[..CODE_START].iter().rposition(|&byte| byte != 0).unwrap());
        let mut foreign = own.clone();
        foreign[ABI] ^= 1;
        // If sealing no longer fits the format, no input gets past the checksum.
        assert!(!load(&sealed(&own)).unwrap().recompiled);
        assert!(load(&sealed(&foreign)).unwrap().recompiled);
        seeds.extend([own, foreign]);
    }
    seeds
}
