//! The limits that docs/limits.md states, and what happens when the system's resources run out.

#[path = "../common/mod.rs"]
mod common;

mod commands;
mod embedding;
mod executables;
mod inputs;
mod modules;

/// A module in the text format, in which the one entry of each of `sections` comes `count` times.
/// That is far quicker than assembling them all.
fn repeated(text: &str, sections: &[wasm_encoder::SectionId], count: u32) -> Vec<u8> {
    use wasm_encoder::{Encode, Module, RawSection};

    let (single, mut module) = (wat::parse_str(text).unwrap(), Module::new());
    for payload in wasmparser::Parser::new(0).parse_all(&single) {
        let Some((id, range)) = payload.unwrap().as_section() else { continue };
        let mut data = single[range.start as usize..range.end as usize].to_vec();
        if sections.iter().any(|&section| section as u8 == id) {
            assert_eq!(data[0], 1, "section {id} must have one entry");
            let entries = data[1..].repeat(count as usize);
            data.clear();
            count.encode(&mut data);
            data.extend(entries);
        }
        module.section(&RawSection { id, data: &data });
    }
    module.finish()
}
