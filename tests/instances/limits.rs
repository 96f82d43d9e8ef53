//! The limits of a store.

use sealift::{Limits, Memory, MemoryType, Store, StoreLimits};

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
