//! `sealift hints`, through the command line.

use crate::HINTED;
use crate::common::Folder;

/// A folder with `hinted.wat`, and its hints in `sum.hints`.
fn folder() -> Folder {
    let folder = Folder::with("hinted.wat", HINTED);
    folder.write("sum.hints", folder.sealift("hints show hinted.wat").output());
    folder
}

#[test]
fn show_then_apply_restores_a_stripped_module() {
    let folder = folder();
    folder.sealift("hints strip hinted.wat -o plain.wasm").output();
    folder.sealift("hints show plain.wasm").assert_warns("no hints");
    folder.sealift("hints apply plain.wasm sum.hints -o out.wasm").output();
    assert_eq!(folder.read("out.wasm"), sealift::text::assemble(None, HINTED.as_bytes()).unwrap());
}

#[test]
fn stale_hints_fail_unless_they_are_skipped() {
    let folder = folder();
    folder.write("sum.hints", folder.text("sum.hints") + "fn double #[always_opt]\n");
    folder.write("new.wat", HINTED.replace("(i32.const 1000)", "(i32.const 1001)"));
    folder.write("out.wasm", "untouched");

    let refused = folder.sealift("hints apply new.wat sum.hints -o out.wasm");
    assert_eq!(refused.code, 1);
    for part in ["another build of `sum`", "--skip-stale"] {
        assert!(refused.stderr.contains(part), "{refused:?}");
    }
    assert_eq!(folder.read("out.wasm"), b"untouched");

    let skipped = folder.sealift("hints apply new.wat sum.hints -o out.wasm --skip-stale");
    skipped.assert_warns("sum.hints:5:4");
    let listing = folder.sealift("hints show out.wasm").output();
    assert!(listing.contains("#[always_opt]") && !listing.contains("fn sum"), "{listing}");
}

#[test]
fn failures_name_their_cause_and_spare_the_inputs() {
    let folder = folder();
    let listing = folder.text("sum.hints");
    folder.write("typo.hints", listing.replace("#[unlikely]", "#[rare]"));
    for (arguments, cause) in [
        ("apply hinted.wat typo.hints -o out.wasm", "typo.hints:7:13"),
        ("apply hinted.wat absent.hints -o out.wasm", "absent.hints"),
        ("apply hinted.wat sum.hints -o sum.hints", "is the input"),
        ("strip hinted.wat -o hinted.wat", "is the input"),
        ("show hinted.wat --function product", "\"product\""),
    ] {
        folder.sealift(&format!("hints {arguments}")).assert_error(1, cause);
    }
    assert!(!folder.has("out.wasm"));
    assert_eq!(folder.read("sum.hints"), listing.as_bytes());
}

#[test]
fn a_malformed_section_is_reported_and_can_be_stripped() {
    let folder = folder();
    folder.write("bad.wat", r#"(@custom "metadata.code.instr_freq" "\01") (func)"#);
    folder.sealift("hints show bad.wat").assert_warns("metadata.code.instr_freq");
    folder.sealift("hints strip bad.wat -o out.wasm").output();
    assert_eq!(folder.read("out.wasm"), wat::parse_str("(func)").unwrap());
}
