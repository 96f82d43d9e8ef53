//! The limits of a store.

use sealift::{Function, Limits, Memory, MemoryType, Store, StoreLimits, TrapKind};

use crate::{Guest, load};

const PAGE: u64 = 1 << 16;

const GROWS: &str = r#"(module (memory $a 1) (memory $b 1) (table $t 2 funcref) (table $u 2 externref)
  (func (export "grow_a") (param i32) (result i32) (memory.grow $a (local.get 0)))
  (func (export "grow_b") (param i32) (result i32) (memory.grow $b (local.get 0)))
  (func (export "grow_t") (param i32) (result i32) (table.grow $t (ref.null func) (local.get 0)))
  (func (export "grow_u") (param i32) (result i32) (table.grow $u (ref.null extern) (local.get 0))))"#;

fn store(limits: StoreLimits) -> Store {
    let mut store = Store::new();
    store.set_limits(limits);
    store
}

#[test]
fn growth_past_a_limit_on_the_total_fails() {
    let limits =
        StoreLimits { memory_bytes: 5 * PAGE + 1, table_elements: 7, ..Default::default() };
    let mut guest = Guest::within(store(limits), &load(GROWS), &[]);
    for (first, second, size) in [("grow_a", "grow_b", 1), ("grow_t", "grow_u", 2)] {
        assert_eq!(guest.get(first, &[4]), -1);
        assert_eq!(guest.get(first, &[2]), size);
        assert_eq!(guest.get(second, &[2]), -1);
        assert_eq!(guest.get(second, &[1]), size);
        assert_eq!(guest.get(first, &[1]), -1);
    }

    guest.store.set_limits(StoreLimits { memory_bytes: 0, ..Default::default() });
    assert_eq!([guest.get("grow_a", &[0]), guest.get("grow_a", &[1])], [3, -1]);
    assert_eq!(guest.get("grow_t", &[100]), 4);
}

#[test]
fn an_initial_size_past_a_limit_is_an_error_that_takes_nothing() {
    let limits = StoreLimits { memory_bytes: 2 * PAGE, table_elements: 4, ..Default::default() };
    let mut store = store(limits);
    for (fields, message) in [
        ("(memory 1) (memory 2)", "196608 bytes of memory are needed, but the limit is 131072"),
        ("(memory 2) (table 5 funcref)", "5 table elements are needed, but the limit is 4"),
        (r#"(table 3 funcref) (table (export "t") 3 funcref)"#, "6 table elements are needed"),
    ] {
        let error = store.instantiate(&load(&format!("(module {fields})")), &[]).unwrap_err();
        assert!(error.to_string().starts_with(message), "{error}");
    }
    store.instantiate(&load(GROWS), &[]).unwrap();
    let error =
        Memory::new(&mut store, MemoryType::new(Limits { minimum: 1, maximum: None })).unwrap_err();
    assert!(error.to_string().starts_with("196608 bytes"), "{error}");
}

/// A guest with this much stack, whose `descend` calls `at_bottom` from that many frames deep.
fn descending(stack_bytes: u64, at_bottom: fn()) -> Guest {
    let module = load(
        r#"(module (import "" "" (func $at_bottom)) (global $depth (mut i32) (i32.const 0))
          (func (export "depth") (result i32) (global.get $depth))
          (func $descend (export "descend") (param i32)
            (global.set $depth (i32.add (global.get $depth) (i32.const 1)))
            (if (local.get 0)
              (then (call $descend (i32.sub (local.get 0) (i32.const 1))))
              (else (call $at_bottom)))
            (global.set $depth (local.get 0))))"#,
    );
    let mut store = store(StoreLimits { stack_bytes, ..Default::default() });
    let at_bottom = Function::wrap(&mut store, at_bottom);
    Guest::within(store, &module, &[at_bottom.into()])
}

/// How many frames fit.
fn capacity(stack_bytes: u64) -> f64 {
    let mut guest = descending(stack_bytes, || ());
    assert_eq!(guest.trap("descend", &[-1]), TrapKind::StackExhausted);
    guest.get("depth", &[]).into()
}

fn assert_capacity_follows_the_limit() {
    let frames_per_byte = |bytes| capacity(bytes) / (bytes + (256 << 10)) as f64;
    let usual = frames_per_byte(8 << 20);
    for bytes in [0, 1 << 20, 40 << 20, 100_001, 20 << 20] {
        assert!((frames_per_byte(bytes) / usual - 1.0).abs() < 0.05, "{bytes}");
    }
}

#[test]
fn each_store_has_its_own_limit_on_the_stack() {
    assert_capacity_follows_the_limit();
    descending(1 << 20, || ()).get("descend", &[1000]);
    assert_eq!(descending(0, || ()).trap("descend", &[0]), TrapKind::StackExhausted);
}

#[test]
fn a_call_into_another_store_has_that_stores_stack() {
    descending(2 << 20, assert_capacity_follows_the_limit).get("descend", &[1000]);
}
