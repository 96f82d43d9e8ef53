//! The script runner itself: above all, that what should fail does.

use std::path::Path;

use sealift::{Options, wast};

use crate::common::Folder;

/// Runs a script in which exactly the lines that end with `;; REASON` must fail for that reason.
fn check(script: &str) {
    let report = wast::run(Path::new("test.wast"), script.as_bytes(), &Options::default());
    let marked = (1..).zip(script.lines());
    let expected: Vec<_> =
        marked.filter_map(|(line, text)| Some((line, text.split_once(";; ")?.1))).collect();
    let found: Vec<_> = report.failures.iter().map(ToString::to_string).collect();
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for (failure, (line, reason)) in found.iter().zip(expected) {
        let place = format!("test.wast:{line}: ");
        assert!(failure.starts_with(&place) && failure.contains(reason), "{failure}");
    }
}

#[test]
fn numbers_are_compared_by_type_count_and_bits() {
    check(
        r#"(module (func (export "f") (param f32) (result f32) local.get 0))
        (assert_return (invoke "f" (f32.const -nan)) (f32.const nan:canonical))
        (assert_return (invoke "f" (f32.const nan:0x400001)) (f32.const nan:arithmetic))
        (assert_return (invoke "f" (f32.const 2)) (either (f32.const 1) (f32.const 2)))
        (assert_return (invoke "f" (f32.const nan:0x400001)) (f32.const nan:canonical)) ;; c00001
        (assert_return (invoke "f" (f32.const nan:0x1)) (f32.const nan:arithmetic)) ;; 0x7f800001
        (assert_return (invoke "f" (f32.const -0)) (f32.const 0)) ;; found [f32 -0.0
        (assert_return (invoke "f" (f32.const 0)) (i32.const 0)) ;; expected [i32 0]
        (assert_return (invoke "f" (f32.const 0))) ;; expected []"#,
    );
}

#[test]
fn every_lane_and_reference_is_compared() {
    check(
        r#"(module (func (export "v") (result v128) v128.const f64x2 1 nan)
          (func (export "r") (param externref) (result externref) local.get 0))
        (assert_return (invoke "v") (v128.const f64x2 1 nan:canonical))
        (assert_return (invoke "v") (v128.const i16x8 0 0 0 0x3ff0 0 0 0 0x7ff8))
        (assert_return (invoke "v") (v128.const i16x8 0 0 0 0x3ff0 0 0 0 0xfff8)) ;; found [v128
        (assert_return (invoke "r" (ref.extern 0)) (ref.extern 0))
        (assert_return (invoke "r" (ref.extern 0)) (ref.extern 1)) ;; found [externref 0]
        (assert_return (invoke "r" (ref.extern 0)) (ref.null)) ;; found [externref 0]
        (assert_return (invoke "r" (ref.null extern)) (ref.null func)) ;; found [externref null]
        (assert_return (invoke "r" (ref.null extern)) (ref.extern)) ;; expected [non-null"#,
    );
}

#[test]
fn errors_must_be_the_ones_asserted() {
    check(
        r#"(module (func (export "trap") unreachable) (func (export "nop")))
        (assert_trap (invoke "trap") "unreachable")
        (assert_trap (invoke "trap") "integer overflow") ;; found wasm trap: unreachable
        (assert_trap (invoke "trap") "42") ;; found wasm trap: unreachable
        (assert_exhaustion (invoke "trap") "unreachable") ;; expected the exhaustion
        (assert_trap (invoke "nop") "unreachable") ;; found the results []
        (assert_trap (invoke "absent") "unreachable") ;; no function called `absent`
        (assert_unlinkable (module (import "spectest" "x" (func))) "unknown import")
        (assert_unlinkable (module (import "spectest" "table" (func))) "unknown") ;; incompatible
        (assert_invalid (module (func (result i32))) "type mismatch")
        (assert_invalid (module (func)) "type mismatch") ;; found a valid module
        (assert_invalid_custom (module (func (@metadata.code.branch_hint "\01") nop)) "target")
        (assert_invalid_custom (module (func nop)) "target") ;; found none
        (assert_malformed (module quote "(fun)") "unexpected token")
        (assert_malformed (module quote "(func)") "unexpected token") ;; found a valid module"#,
    );
}

#[test]
fn what_is_unsupported_fails() {
    check(
        r#"(module (func (export "f")))
        (assert_invalid (module (memory 1 1 shared)) "anything") ;; threads
        (assert_malformed (module quote "(memory 1 1 shared)") "anything") ;; threads
        (wait $thread) ;; unsupported directive
        (module (memory 1 1 shared) (func (export "f"))) ;; threads
        (assert_return (invoke "f")) ;; there is no instance"#,
    );
}

#[test]
fn instances_of_one_definition_are_apart_and_can_be_registered() {
    check(
        r#"(module definition $m (global (export "g") (mut i32) (i32.const 0)))
        (module instance $a $m)
        (module instance $b $m)
        (register "a" $a)
        (module (import "a" "g" (global $g (mut i32)))
          (import "spectest" "global_i32" (global $given i32))
          (func $start (global.set $g (global.get $given))) (start $start))
        (assert_return (get $a "g") (i32.const 666))
        (assert_return (get $b "g") (i32.const 0))
        (module instance $c $absent) ;; no module called `absent`"#,
    );
}

#[test]
fn lines_are_right_after_a_byte_order_mark_and_crlf() {
    check("\u{feff}(module)\r\n\r\n(invoke \"f\") ;; no function\r\n");
    check("(module)\n(assert_nonsense) ;; unexpected token");
}

#[test]
fn the_command_counts_directives_and_unreadable_files() {
    let folder = Folder::with("good.wast", "(module) (module)");
    assert_eq!(folder.sealift("wast good.wast").output(), "2 passed, 0 failed\n");
    let run = folder.sealift("wast absent.wast good.wast");
    assert!(run.code == 1 && run.stdout.contains("absent.wast"), "{run:?}");
    assert!(run.stdout.ends_with("2 passed, 1 failed\n"), "{run:?}");
}
