//! Hint annotations in the text format.

use sealift::text::{Document, assemble};
use sealift_ir::Module;
use sealift_ir::hints::{CallTarget, Frequency, Hints, Priority};
use wast::{Wast, WastDirective};

use crate::HINTED;

/// Abbreviates `@metadata.code.` as `@@`.
fn expand(text: &str) -> String {
    text.replace("@@", "@metadata.code.")
}

fn binary(text: &str) -> Vec<u8> {
    assemble(None, expand(text).as_bytes()).unwrap_or_else(|error| panic!("{error}"))
}

fn hints(text: &str) -> Hints {
    Module::parse(binary(text)).unwrap().hints
}

#[test]
fn every_kind_of_hint_lands_on_its_instruction() {
    let module = Module::parse(binary(HINTED)).unwrap();
    let body = module.body(2).unwrap();
    let offset_of = |code: &[u8]| {
        body.as_bytes().windows(code.len()).position(|window| window == code).unwrap() as u32
    };
    let call_indirect = offset_of(&[0x11, 0, 0]);

    let mut expected = Hints::default();
    let sum = expected.function_mut(2);
    sum.priority = Some(Priority { compilation: 0, optimization: Some(0) });
    sum.set_frequency(offset_of(&[0x03, 0x40]), Frequency::Log2(9));
    sum.set_branch(offset_of(&[0x04, 0x40]), false);
    sum.set_frequency(offset_of(&[0x21, 3]), Frequency::NEVER_SEEN);
    sum.set_frequency(call_indirect, Frequency::Log2(9));
    sum.set_call_targets(call_indirect, [CallTarget { function: 0, percent: 100 }]);
    sum.set_branch(offset_of(&[0x0d, 0]), true);
    assert_eq!(module.hints, expected);
}

#[test]
fn hints_change_nothing_else() {
    let plain = wat::parse_str(HINTED.replace("@metadata", "@ignored")).unwrap();
    assert_eq!(Hints::default().write_into(&binary(HINTED)).unwrap(), plain);
}

#[test]
fn branch_hints_match_those_of_the_wat_crate() {
    let text = r#"(import "a" "b" (func)) (func (param i32) (local i64 f32)
        (@@branch_hint "\00") (if (local.get 0) (then (@@branch_hint "\01") (br_if 0 (local.get 0))))
        local.get 0 (@@branch_hint "\01") (; note ;) (@other (if)) br_if 0)"#;
    assert_eq!(binary(text), wat::parse_str(expand(text)).unwrap());
}

#[test]
fn folded_flat_and_raw_forms_agree() {
    let module = |body: &str| {
        hints(&format!(r#"(import "m" "f" (func $f)) (table 1 funcref) (func $g {body})"#))
    };
    let folded = module(
        "(@@compilation_priority (compilation 3) (run_once))
         (@@instr_freq (freq 0.25)) (@@call_targets (target $f 0.726) (target $g 0.21))
         (call_indirect (@@instr_freq (always_opt)) (i32.const 0))",
    );
    let flat = module(
        "(@@instr_freq (always_opt)) (@@compilation_priority (compilation 3) (optimization 127))
         i32.const 0
         (@@call_targets (target 0 0.73) (target 1 0.21)) (@@instr_freq (freq 0.3)) call_indirect",
    );
    let raw = module(
        r#"(@@compilation_priority "\03\7f") (@@instr_freq "\7f") i32.const 0
           (@@call_targets "\00\49" "\01\15") (@@instr_freq "\1e") call_indirect"#,
    );
    assert_eq!(folded.function(1).call_targets(3)[0], CallTarget { function: 0, percent: 73 });
    assert_eq!(folded, flat);
    assert_eq!(folded, raw);
}

#[test]
fn a_frequency_in_the_header_is_about_the_function() {
    let hints = hints("(func (@@instr_freq (never_opt)) (param i32) nop)");
    assert_eq!(hints.function(0).frequency(0), Some(Frequency::NeverOptimize));
}

#[test]
fn annotations_join_hints_in_custom_sections() {
    let hints = hints(
        r#"(@custom "metadata.code.compilation_priority" "\01\00\00\01\07")
           (func (@@instr_freq (freq 1)) nop)"#,
    );
    assert_eq!(hints.function(0).priority.map(|priority| priority.compilation), Some(7));
    assert_eq!(hints.function(0).frequency(1), Some(Frequency::Log2(0)));
}

#[test]
fn the_name_of_an_annotation_may_be_quoted() {
    let quoted = hints(r#"(func (@"\6detadata.code.instr_freq" (freq 2)) nop)"#);
    assert_eq!(quoted.function(0).frequency(1), Some(Frequency::Log2(1)));
}

#[test]
fn comments_and_strings_hold_no_hints() {
    assert!(hints(r#"(data "(@@x)") (func (; (@@x) ;) nop) ;; (@@x)"#).is_empty());
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    assert_eq!(binary(&format!("\u{feff}{}", HINTED.replace('\n', "\r\n"))), binary(HINTED));
}

#[test]
fn mistakes_are_located_and_explained() {
    // `^` marks where the error must point.
    let cases = [
        (r#"(func ^(@@branch_hint "\01") nop)"#, "is `nop`", "`if`, `br_if`"),
        (r#"(func (br_if 0 ^(@@branch_hint "\01") (i32.const 1)))"#, "`i32.const`", "folded"),
        (r#"(func ^(@@branch_hint "\01") (param i32) if end)"#, "no instruction", "before"),
        (r#"(func (@@branch_hint ^"\02") if end)"#, "0 or 1", "likely true"),
        ("(func (@@branch_hint ^likely) if end)", "expected a string", "likely true"),
        ("(func (block ^(@@instr_freq (freq 1))))", "no instruction", "directly before"),
        ("(func (@@instr_freq (freq ^nan)) nop)", "finite", "(freq 16)"),
        ("(func (@@instr_freq (^often)) nop)", "unexpected token", "(never_opt)"),
        (r#"(func (@@instr_freq ^"\41") nop)"#, "not 65", "(freq 16)"),
        ("(func (@@instr_freq (freq 1)) ^(@@instr_freq (freq 2)) nop)", "duplicate", "keep one"),
        ("(func ^(@@call_targets (target 0 1)) call 0)", "is `call`", "`call_indirect`"),
        ("(func (@@call_targets (target ^$g 1)) call_indirect)", "$g", "(target $f"),
        ("(func ^(@@call_targets (target 1 1)) call_indirect)", "no function 1", "below 1"),
        ("(func (@@call_targets (target 0 ^73)) call_indirect)", "0 to 1", "0.73"),
        (
            "(func) (func ^(@@call_targets (target 0 0.6) (target 1 0.5)) call_indirect)",
            "110%",
            "100%",
        ),
        ("(func ^(@@call_targets (target 0 0.1) (target 0 0.1)) call_indirect)", "twice", "once"),
        ("(func nop ^(@@compilation_priority (compilation 1)) nop)", "invalid target", "first"),
        ("(func (@@compilation_priority (compilation ^4294967296)))", "range", "(compilation 1)"),
        ("(func ^(@@inst_freq (freq 1)) nop)", "unknown hint", "instr_freq"),
        ("(module ^(@@instr_freq (freq 1)) (func))", "not in a function", "(func"),
        ("^(@@instr_freq (freq 1)) (module (func))", "not in a function", "(func"),
        ("(global i32 ^(@@instr_freq (freq 1)) (i32.const 0))", "not in a function", "(func"),
        (r#"(func ^(@@instr_freq (freq 1)) (import "a" "b"))"#, "not in a function", "body"),
    ];
    for (marked, cause, remedy) in cases {
        let marked = expand(marked);
        let line = marked.replace('^', "");
        let error = assemble(None, format!(";; first\r\n{line}").as_bytes()).unwrap_err();
        assert_eq!((error.line(), error.column()), (2, marked.find('^').unwrap() + 1), "{error}");
        assert!(error.message().contains(cause), "{error}");
        let report = error.to_string();
        let (_, advice) = report.rsplit_once('^').unwrap();
        assert!(advice.contains(remedy) || error.message().contains(remedy), "{error}");
    }
}

#[test]
fn an_error_shows_its_line_with_control_characters_escaped() {
    let text = expand("(func\n\t(;\u{1b}語;) (@@branch_hint \"\\01\") nop)");
    let error = assemble(Some("a.wat".as_ref()), text.as_bytes()).unwrap_err();
    let expected = r#"@metadata.code.branch_hint annotation: invalid target: the next instruction is `nop`
 --> a.wat:2:9
2 |  (;\u{1b}語;) (@metadata.code.branch_hint "\01") nop)
  |               ^
  = help: a branch hint belongs on `if`, `br_if` or `br_on_*`; put it directly before the instruction, or before its `(` if it is folded"#;
    assert_eq!(error.to_string(), expected);
}

#[test]
fn other_encodings_are_named() {
    let error = assemble(None, b"\xff\xfe(\0m\0").unwrap_err();
    assert!(error.to_string().contains("must be saved as UTF-8"), "{error}");
}

#[test]
fn each_module_of_a_script_gets_its_own_hints() {
    let script = expand(
        r#"(module (func (@@instr_freq (freq 2)) nop))
           (module (func (@@branch_hint "\01") nop))
           (module (func nop))
           (module quote "(func (@@instr_freq (freq 8)) nop)")"#,
    );
    let document = Document::new(None, script.as_bytes()).unwrap();
    let buffer = document.buffer().unwrap();
    let directives = document.parse::<Wast<'_>>(&buffer).unwrap().directives;
    let outcomes = directives.into_iter().map(|directive| {
        let WastDirective::Module(mut module) = directive else { panic!("not a module") };
        let binary = document.encode_quoted(&mut module).map_err(|error| error.line())?;
        Ok(Module::parse(binary).unwrap().hints.function(0).frequency(1))
    });
    let expected = [Ok(Some(Frequency::Log2(1))), Err(2), Ok(None), Ok(Some(Frequency::Log2(3)))];
    assert_eq!(outcomes.collect::<Vec<_>>(), expected);
}
