//! Any text as a hints file. It is refused with a message, or gives hints that fit the module.

#![no_main]

use libfuzzer_sys::fuzz_target;
use sealift::hints::{self, Selection, Unmentioned};
use sealift_fuzz::{SUBJECT, check_round_trips, hinted_subjects, prepare};
use sealift_ir::Module;

fuzz_target!(init: prepare("hints_file", seeds), |file: &[u8]| check(file));

fn check(file: &[u8]) {
    let applied = match hints::apply(&SUBJECT, None, file, Unmentioned::Remove) {
        Ok(applied) => applied,
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    assert!(applied.stale.iter().all(|error| !error.to_string().is_empty()));
    let module = Module::parse(applied.binary).unwrap();
    assert!(module.warnings.is_empty(), "{:?}", module.warnings);
    assert_eq!(hints::strip(&module), SUBJECT.bytes());
    assert_eq!(check_round_trips(&module), []);
}

fn seeds() -> Vec<Vec<u8>> {
    let file = |module: &Module| hints::show(module, Selection::Hinted).unwrap().text.into_bytes();
    hinted_subjects().iter().map(file).collect()
}
