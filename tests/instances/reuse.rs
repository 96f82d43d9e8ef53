//! Nothing of an earlier instance is visible to a later one, which may get the same addresses.

use sealift::{AddressType, Limits, Module, Store, Table, TableType, TrapKind, Value, ValueType};

use crate::{Guest, load, trap_kind};

const PAGE: usize = 1 << 16;
const DATA_START: usize = 100_000;

/// Enough to be mapped from an image.
fn large_data(letter: &str) -> String {
    letter.repeat(40_000)
}

/// A module with every kind of state, and what its first memory starts out as.
fn stateful(pages: usize, data: &str) -> (Module, Vec<u8>) {
    let module = load(&format!(
        r#"(module
          (type $bytes (array (mut i8)))
          (memory (export "memory") {pages})
          (memory $second (export "second") 1)
          (table $table 2 funcref)
          (global $counter (mut i32) (i32.const 7))
          (global $kept (mut (ref null $bytes)) (ref.null none))
          (data (i32.const {DATA_START}) "{data}")
          (data (i32.const {DATA_START}) "!")
          (data $passive "passive")
          (elem (i32.const 1) $five)
          (elem $spare func $five)
          (func $five (result i32) (i32.const 5))
          (func (export "load") (param i32) (result i32) (i32.load8_u (local.get 0)))
          (func (export "grow") (param i32) (result i32) (memory.grow (local.get 0)))
          (func (export "is_new") (result i32)
            (memory.init $second $passive (i32.const 0) (i32.const 7) (i32.const 0))
            (table.init $table $spare (i32.const 0) (i32.const 1) (i32.const 0))
            (i32.and
              (i32.and
                (i32.and (i32.eq (global.get $counter) (i32.const 7)) (ref.is_null (global.get $kept)))
                (i32.and (i32.eq (table.size) (i32.const 2)) (ref.is_null (table.get (i32.const 0)))))
              (i32.and
                (i32.eq (call_indirect (result i32) (i32.const 1)) (i32.const 5))
                (i32.eqz (array.get_u $bytes (array.new_default $bytes (i32.const 64)) (i32.const 9))))))
          (func (export "scribble_and_trap")
            (global.set $counter (i32.const -1))
            (global.set $kept (array.new $bytes (i32.const -1) (i32.const 4096)))
            (drop (table.grow (ref.func $five) (i32.const 3)))
            (table.fill (i32.const 0) (ref.func $five) (i32.const 1))
            (table.set (i32.const 1) (ref.null func))
            (memory.fill $second (i32.const 0) (i32.const -1) (i32.const 65536))
            (drop (memory.grow $second (i32.const 1)))
            (data.drop $passive)
            (elem.drop $spare)
            unreachable))"#
    ));
    let mut memory = vec![0; pages * PAGE];
    memory[DATA_START..][..data.len()].copy_from_slice(data.as_bytes());
    memory[DATA_START] = b'!';
    (module, memory)
}

#[track_caller]
fn assert_new(guest: &mut Guest, expected: &[u8]) {
    assert!(guest.memory("memory") == expected);
    assert!(guest.memory("second") == [0; PAGE]);
    assert_eq!(guest.trap("load", &[expected.len() as i32]), TrapKind::MemoryOutOfBounds);
    assert_eq!(guest.get("is_new", &[]), 1);
}

#[test]
fn every_instance_starts_afresh() {
    let modules =
        [stateful(3, &large_data("a")), stateful(3, &large_data("b")), stateful(40, "small")];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let (module, expected) = random.choice(&modules).unwrap();
        let mut guest = Guest::new(module);
        // Reading it all would make every page a warm one.
        let is_checked = random.bool();
        if is_checked {
            assert_new(&mut guest, expected);
        }
        // The last is enough for huge pages.
        guest.get("grow", &[random.choice([0, 0, 0, 0, 1, 1, 5, 70]).unwrap()]);
        let memory = guest.memory("memory");
        assert!(!is_checked || memory[expected.len()..] == vec![0; memory.len() - expected.len()]);
        for _ in 0..random.usize(..30) {
            let start = random.usize(..memory.len());
            let end = memory.len().min(start + random.usize(..20_000));
            memory[start..end].fill(0xee);
        }
        assert_eq!(guest.trap("scribble_and_trap", &[]), TrapKind::Unreachable);
    }
}

#[test]
fn a_reservation_is_reused_however_often() {
    let (module, expected) = stateful(3, &large_data("a"));
    drop(Guest::new(&module));
    let base = Guest::new(&module).memory("memory").as_ptr();
    let mut reuses = 0;
    for round in 0..2100 {
        let mut guest = Guest::new(&module);
        let memory = guest.memory("memory");
        reuses += usize::from(memory.as_ptr() == base);
        assert!(memory == expected, "round {round}");
        memory[round * 4099 % expected.len()] = 1;
    }
    assert!(reuses > 0);
}

#[test]
fn live_instances_do_not_see_each_others_writes() {
    let (module, expected) = stateful(3, &large_data("a"));
    let mut guests: Vec<_> = (0..4).map(|_| Guest::new(&module)).collect();
    for guest in &mut guests {
        assert_new(guest, &expected);
        guest.memory("memory").fill(1);
    }
    assert_new(&mut Guest::new(&module), &expected);
}

#[test]
fn a_large_initial_memory_is_cleared_too() {
    let module = load(r#"(module (memory (export "memory") 400))"#);
    for _ in 0..4 {
        let mut guest = Guest::new(&module);
        for byte in guest.memory("memory").iter_mut().step_by(999_983) {
            assert_eq!(std::mem::replace(byte, 1), 0);
        }
    }
}

#[test]
fn a_memory_that_is_filled_as_it_grows_always_ends_at_its_size() {
    let mut guest = Guest::new(&load(
        r#"(module (memory 60)
          (func (export "grow") (result i32) (i32.shl (memory.grow (i32.const 1)) (i32.const 16)))
          (func (export "swap") (param i32) (result i32)
            (i32.load (local.get 0))
            (i32.store (local.get 0) (i32.const 1))))"#,
    ));
    // This crosses several huge pages, which are faulted in ahead of the memory's end.
    for _ in 0..140 {
        let page = guest.get("grow", &[]);
        assert_eq!(guest.get("swap", &[page]), 0);
        assert_eq!(guest.trap("swap", &[page + (1 << 16)]), TrapKind::MemoryOutOfBounds);
    }
}

#[test]
fn the_scratch_area_starts_out_zero() {
    let text = r#"(module (func (export "f") (param i32) (if (local.get 0) (then nop))))"#;
    let parsed = sealift::parse_module(text).unwrap();
    let profiler = sealift::profile::Profiler::new(&parsed).unwrap();
    let module = profiler.compile(&Default::default()).unwrap().load().unwrap();
    for _ in 0..4 {
        let mut guest = Guest::new(&module);
        let is_zero =
            |guest: &Guest| guest.store.scratch(guest.instance).unwrap().iter().all(|&it| it == 0);
        assert!(is_zero(&guest));
        guest.get("f", &[1]);
        assert!(!is_zero(&guest));
    }
}

#[test]
fn an_instance_that_traps_before_its_data_is_copied_has_none() {
    let module = load(&format!(
        r#"(module (import "" "" (table 1 funcref)) (memory 2)
          (data (i32.const 8) "{}")
          (elem (i32.const 0) $peek) (elem (i32.const 1) $peek)
          (func $peek (result i32) (i32.load (i32.const 8))))"#,
        large_data("a")
    ));
    let reader = load(
        r#"(module (import "" "" (table 1 funcref))
          (func (export "first") (result funcref) (table.get (i32.const 0))))"#,
    );
    for _ in 0..3 {
        let mut store = Store::new();
        let limits = Limits { minimum: 1, maximum: None };
        let ty = TableType { address: AddressType::I32, element: ValueType::FUNCREF, limits };
        let imports = [Table::new(&mut store, ty, Value::FuncRef(None)).unwrap().into()];
        let error = store.instantiate(&module, &imports).unwrap_err();
        assert_eq!(trap_kind(&error), TrapKind::TableOutOfBounds);

        let mut guest = Guest::within(store, &reader, &imports);
        let first = guest.store.call(guest.export("first").function().unwrap(), &[]).unwrap();
        let [Value::FuncRef(Some(peek))] = first[..] else { panic!("{first:?}") };
        assert_eq!(guest.store.call(peek, &[]).unwrap(), [Value::I32(0)]);
    }
}

#[test]
fn data_that_does_not_fit_traps_every_time() {
    let data = large_data("a");
    let module = load(&format!(r#"(module (memory 1) (data (i32.const 30000) "{data}"))"#));
    for _ in 0..3 {
        let error = Store::new().instantiate(&module, &[]).unwrap_err();
        assert_eq!(trap_kind(&error), TrapKind::MemoryOutOfBounds);
    }
}
