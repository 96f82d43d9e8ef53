use super::{Module, ModuleError};

fn binary(text: &str) -> Vec<u8> {
    wat::parse_str(text).unwrap()
}

fn parse(text: &str) -> Module {
    Module::parse(binary(text)).unwrap()
}

fn error(text: &str) -> ModuleError {
    Module::parse(binary(text)).unwrap_err()
}

fn functions_where(module: &Module, holds: impl Fn(u32) -> bool) -> Vec<u32> {
    (0..module.functions.len() as u32).filter(|&index| holds(index)).collect()
}

#[test]
fn reads_types_bodies_and_data() {
    let module = parse(
        r#"(module
            (type (func)) (type (func (param i32))) (type (func))
            (import "a" "b" (func (type 1)))
            (memory 1)
            (func (type 2) nop)
            (data (i32.const 4) "hello"))"#,
    );
    assert_eq!([0, 1, 2].map(|index| module.canonical_type(index)), [0, 1, 0]);
    assert_eq!(module.imported_functions, 1);
    assert_eq!(module.function_type(0).params().len(), 1);
    assert!(module.body(0).is_none());
    let body = module.body(1).unwrap();
    assert_eq!(body.as_bytes(), [0x00, 0x01, 0x0b]);
    assert_eq!(&module.bytes()[body.range().start as usize..][..3], body.as_bytes());
    assert_eq!(&module.bytes()[module.data_segments[0].bytes.clone()], b"hello");
}

#[test]
fn names_fall_back_to_exports_and_imports() {
    let module = parse(
        r#"(module (import "a" "in" (func))
            (func $named (export "x")) (func (export "out")) (func))"#,
    );
    let names = [0, 1, 2, 3].map(|index| module.function_name(index));
    assert_eq!(names, [Some("in"), Some("named"), Some("out"), None]);
}

#[test]
fn corrupt_custom_sections_are_ignored() {
    let module = parse(
        r#"(module (func (export "f"))
            (@custom "name" "\01\05\02\00\01g\ff")
            (@custom "metadata.code.branch_hint" "\ff"))"#,
    );
    assert_eq!(module.function_name(0), Some("f"));
    assert_eq!(module.warnings.len(), 1);
}

#[test]
fn analyzes_calls() {
    let module = parse(
        r#"(module
            (func (export "f") call 1 call 1)
            (func call 2)
            (func call 1)
            (func call 3 call 4)
            (func)
            (func) (elem declare func 5)
            (func) (global funcref (ref.func 6))
            (func) (start 7))"#,
    );
    let callees: Vec<_> = module.functions.iter().map(|function| &*function.callees).collect();
    assert_eq!(callees[..5], [&[1][..], &[2], &[1], &[3, 4], &[]]);
    assert_eq!(functions_where(&module, |f| module.functions[f as usize].escapes), [0, 5, 6, 7]);
    assert_eq!(functions_where(&module, |f| !module.is_reachable(f)), [3, 4]);
    assert_eq!(functions_where(&module, |f| module.is_recursive(f)), [1, 2, 3]);
}

#[test]
fn a_long_call_cycle_needs_no_stack() {
    const LENGTH: u32 = 50_000;
    let cycle: String = (1..=LENGTH).map(|next| format!("(func call {})", next % LENGTH)).collect();
    let module = parse(&format!("(module {cycle} (start 0))"));
    assert!((0..LENGTH).all(|index| module.is_reachable(index) && module.is_recursive(index)));
}

#[test]
fn finds_constant_globals() {
    let module = parse(
        r#"(module
            (import "a" "b" (global i32))
            (global i32 (global.get 0))
            (global (export "fixed") i32 (i32.sub (i32.const 1) (i32.const 2)))
            (global (mut i64) (i64.mul (i64.const -1) (i64.const 2)))
            (global (export "open") (mut i32) (i32.const 1))
            (global (mut i32) (i32.const 1))
            (global funcref (ref.null func))
            (func (global.set 5 (i32.const 2))))"#,
    );
    let constants: Vec<_> = (0..7).map(|index| module.constant_global(index)).collect();
    let (minus_one, minus_two) = (u32::MAX.into(), (u64::MAX - 1).into());
    assert_eq!(constants, [None, None, Some(minus_one), Some(minus_two), None, None, None]);
}

#[test]
fn later_segments_overwrite_a_constant_table() {
    let module = parse(
        "(module (table 4 funcref) (func) (func (call_indirect (i32.const 0)))
            (elem (i32.const 1) 0 0 0)
            (elem (i32.const 2) funcref (ref.null func) (ref.func 1)))",
    );
    assert_eq!(module.constant_table(0).unwrap(), [None, Some(0), None, Some(1)]);
}

#[test]
fn constant_tables_share_their_empty_slots() {
    let module = parse("(table 10000 funcref) (table 10000 funcref) (table 10 funcref)");
    assert_eq!([0, 1, 2].map(|index| module.constant_table(index).is_some()), [true, false, true]);
}

#[test]
fn tables_that_may_change_or_are_huge_are_not_constant() {
    for fields in [
        r#"(import "a" "b" (table 1 funcref))"#,
        r#"(table (export "t") 1 funcref)"#,
        "(table 1 externref)",
        "(table 10000000 funcref)",
        "(table 1 funcref) (func) (elem (i32.const 1) 0)",
        "(table 1 funcref) (elem (i32.const -1))",
        r#"(import "a" "b" (global i32)) (table 1 funcref) (elem (global.get 0))"#,
        r#"(import "a" "b" (global funcref)) (table 1 funcref)
            (elem (i32.const 0) funcref (global.get 0))"#,
        "(table 1 funcref) (func unreachable table.get 0 drop)",
        "(table 1 funcref) (func unreachable table.set 0)",
        "(table 1 funcref) (func unreachable table.size 0 drop)",
        "(table 1 funcref) (func unreachable table.grow 0 drop)",
        "(table 1 funcref) (func unreachable table.fill 0)",
        "(table 1 funcref) (elem func) (elem func) (func unreachable table.init 0 1)",
        "(table 1 funcref) (table 1 funcref) (func unreachable table.copy 0 1)",
        "(table 1 funcref) (table 1 funcref) (func unreachable table.copy 1 0)",
    ] {
        assert_eq!(parse(&format!("(module {fields})")).constant_table(0), None, "{fields}");
    }
}

#[test]
fn other_files_are_not_webassembly() {
    for bytes in [&b""[..], b"\x7fELF\x02\x01\x01\0", b"hi"] {
        assert_eq!(Module::parse(bytes.into()).unwrap_err(), ModuleError::NotWebAssembly);
    }
}

#[test]
fn a_cut_inside_a_section_is_a_truncation() {
    let bytes = binary(r#"(module (memory 1) (func nop) (func nop) (data (i32.const 0) "abc"))"#);
    let sections = wasmparser::Parser::new(0).parse_all(&bytes).map(Result::unwrap);
    let ends: Vec<_> = sections.filter_map(|payload| Some(payload.as_section()?.1.end)).collect();
    let header_end = 8;
    for offset in (1..bytes.len() as u64).filter(|cut| *cut != header_end && !ends.contains(cut)) {
        let result = Module::parse(bytes[..offset as usize].into());
        assert_eq!(result.unwrap_err(), ModuleError::Truncated { offset });
    }
}

#[test]
fn names_unsupported_features() {
    for (text, expected) in
        [("(module (memory 1 1 shared))", "threads"), ("(component)", "components")]
    {
        let ModuleError::Unsupported { feature, .. } = error(text) else { panic!("{text}") };
        assert_eq!(feature, expected);
    }
}

#[test]
fn reports_the_first_error_that_no_feature_would_cure() {
    let bad_bodies = "(func call 1000)".repeat(100);
    let text =
        format!(r#"(module (tag) (func (local.get 7) drop) {bad_bodies} (data (i32.const 0) ""))"#);
    let message = error(&text).to_string();
    assert!(message.starts_with("invalid module: unknown local 7"), "{message}");
}

#[test]
fn messages_escape_the_modules_names() {
    let message = error(r#"(module (func (export "\1b") (export "\1b")))"#).to_string();
    assert!(message.contains(r"\u{1b}"), "{message}");
}
