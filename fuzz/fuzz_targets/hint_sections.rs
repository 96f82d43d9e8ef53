//! Hint sections of any content, which must never keep a module from loading or change a result.
//! The input is the content of one section of each kind, with separators between them.

#![no_main]

use libfuzzer_sys::fuzz_target;
use sealift::profile::Merger;
use sealift_differential::{Pair, Rng};
use sealift_fuzz::{SUBJECT, check_round_trips, hinted_subjects, prepare};
use sealift_ir::Module;
use sealift_ir::hints::HintKind;
use wasm_encoder::{CustomSection, Section};
use wasmparser::{Parser, Payload};

/// A byte that sections can do without.
const SEPARATOR: u8 = 0xf5;

fuzz_target!(init: prepare("hint_sections", seeds), |input: &[u8]| check(input));

fn check(input: &[u8]) {
    let mut binary = SUBJECT.bytes().to_vec();
    for (kind, data) in HintKind::ALL.into_iter().zip(input.split(|&byte| byte == SEPARATOR)) {
        CustomSection { name: kind.section_name().into(), data: data.into() }
            .append_to(&mut binary);
    }
    let module = Module::parse(binary).expect("malformed hints are only warnings");
    if module.hints.is_empty() {
        return;
    }
    check_round_trips(&module);
    let mut merger = Merger::new(module.clone());
    merger.add(&module).unwrap();
    assert!(Module::parse(merger.finish()).unwrap().warnings.is_empty());

    // Most counts contradict each other, and would not reach the passes if they were checked.
    let _ = sealift_ir::profile::check(&module);
    let mut options = sealift::Options::default();
    options.passes.disable("check-profile").unwrap();
    let pair = Pair { module: module.bytes(), reference: SUBJECT.bytes() };
    let loaded = sealift::load(module.clone(), &options).unwrap();
    pair.run_loaded(&loaded.module, &options, Rng::with_seed(0)).unwrap();
}

fn seeds() -> Vec<Vec<u8>> {
    let input = |module: &Module| HintKind::ALL.map(|kind| section(module, kind)).join(&SEPARATOR);
    hinted_subjects().iter().map(input).collect()
}

fn section(module: &Module, kind: HintKind) -> &[u8] {
    let content = Parser::new(0).parse_all(module.bytes()).find_map(|payload| match payload {
        Ok(Payload::CustomSection(it)) if it.name() == kind.section_name() => Some(it.data()),
        _ => None,
    });
    content.unwrap_or_default()
}
