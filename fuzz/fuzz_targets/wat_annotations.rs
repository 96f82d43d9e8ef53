//! Any text as a `.wat` file. Its annotations are refused with a message, or become hints that fit
//! the code; the rest of the module is what the `wat` crate makes of it.

#![no_main]

use libfuzzer_sys::fuzz_target;
use sealift_fuzz::{check_round_trips, prepare, texts};
use sealift_ir::Module;
use sealift_ir::hints::Hints;

fuzz_target!(init: prepare("wat_annotations", seeds), |text: &str| check(text));

fn check(text: &str) {
    let binary = match sealift::text::assemble(None, text.as_bytes()) {
        Ok(binary) => binary,
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    if let Ok(plain) = wat::parse_str(text) {
        let strip = |binary| Hints::default().write_into(binary).ok();
        assert_eq!(strip(&binary), strip(&plain));
    }
    let Ok(module) = Module::parse(binary) else { return };
    let omissions = check_round_trips(&module);
    // These two let the text spell out sections byte by byte.
    if !text.contains("custom") && !text.contains("binary") {
        assert!(module.warnings.is_empty(), "{:?}", module.warnings);
        assert_eq!(omissions, []);
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let is_annotated = |text: &Vec<u8>| String::from_utf8_lossy(text).contains("(@metadata");
    texts().into_iter().filter(is_annotated).collect()
}
