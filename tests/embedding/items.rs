//! Memories, globals and tables.

use sealift::ValueType::{I32, I64};
use sealift::{
    Engine, Function, Global, GlobalType, Limits, Linker, Memory, MemoryType, Store, Table,
    TableType, TrapKind, Value, ValueType,
};

use crate::{Outcome, alone, call, message, module, trap_kind};

const PAGE: usize = 1 << 16;

#[test]
fn the_host_and_the_guest_share_a_memory() -> Outcome {
    let mut store = Store::with_data(0);
    let memory = Memory::new(&mut store, MemoryType::new(Limits { minimum: 1, maximum: Some(2) }))?;
    let module = module(
        r#"(module (import "host" "memory" (memory 1))
          (func (export "double") (param i32)
            (i32.store (local.get 0) (i32.shl (i32.load (local.get 0)) (i32.const 1)))))"#,
    );
    let instance =
        Linker::new().define("host", "memory", memory)?.instantiate(&mut store, &module)?;
    let error = call::<_, ()>(&mut store, instance, "double", PAGE as u32).unwrap_err();
    assert_eq!(trap_kind(&error), Some(TrapKind::MemoryOutOfBounds));

    assert_eq!((memory.grow(&mut store, 1)?, memory.size(&store)?), (1, 2));
    assert_eq!(message(memory.grow(&mut store, 1)), "the memory cannot grow by 1");
    memory.write(&mut store, PAGE, &300_u32.to_le_bytes())?;
    call::<_, ()>(&mut store, instance, "double", PAGE as u32)?;
    let mut word = [0; 4];
    memory.read(&store, PAGE, &mut word)?;
    assert_eq!(u32::from_le_bytes(word), 600);

    let (bytes, data) = memory.data_and_store_mut(&mut store)?;
    (bytes[0], *data) = (1, bytes.len());
    assert_eq!((memory.data(&store)?[0], *store.data()), (1, 2 * PAGE));
    Ok(())
}

#[test]
fn the_hosts_accesses_are_checked() -> Outcome {
    let (mut store, instance) = alone(r#"(memory (export "m") 1)"#);
    let memory = instance.get_memory(&store, "m").unwrap();
    assert_eq!(
        message(memory.write(&mut store, PAGE - 1, &[1, 2])),
        "2 bytes at offset 65535 are out of bounds in a memory of 65536 bytes"
    );
    assert_eq!(memory.data(&store)?[PAGE - 1], 0);
    assert!(memory.read(&store, usize::MAX, &mut [0; 2]).is_err());
    assert!(memory.read(&store, PAGE, &mut []).is_ok());
    assert!(memory.grow(&mut store, u64::MAX).is_err());
    Ok(())
}

#[test]
fn globals_are_read_and_set_by_both_sides() -> Outcome {
    let mut store = Store::new();
    let step = Global::new(&mut store, GlobalType { value: I64, mutable: true }, Value::I64(2))?;
    let module = module(
        r#"(module (import "" "" (global $step (mut i64)))
          (global $sum (export "sum") (mut i64) (i64.const 0))
          (global (export "version") i32 (i32.const 3))
          (func (export "add") (global.set $sum (i64.add (global.get $sum) (global.get $step)))))"#,
    );
    let instance = store.instantiate(&module, &[step.into()])?;
    let [sum, version] = ["sum", "version"].map(|name| instance.get_global(&store, name).unwrap());
    sum.set(&mut store, Value::I64(100))?;
    step.set(&mut store, Value::I64(5))?;
    call::<_, ()>(&mut store, instance, "add", ())?;
    assert_eq!(sum.get(&store)?, Value::I64(105));

    assert_eq!(message(sum.set(&mut store, 1.into())), "expected a value of type i64, found i32");
    assert_eq!(message(version.set(&mut store, 4.into())), "the global is immutable");
    assert_eq!(version.ty(&store)?, GlobalType { value: I32, mutable: false });
    assert_eq!(version.get(&store)?, Value::I32(3));
    Ok(())
}

#[test]
fn the_host_reads_fills_and_grows_a_table() -> Outcome {
    let (mut store, instance) = alone(
        r#"(module (table (export "table") 2 4 funcref)
          (func $seven (result i32) (i32.const 7)) (elem (i32.const 0) $seven)
          (func (export "pick") (param i32) (result i32) (call_indirect (result i32) (local.get 0))))"#,
    );
    let table = instance.get_table(&store, "table").unwrap();
    let Value::FuncRef(Some(seven)) = table.get(&store, 0)? else { panic!() };
    assert_eq!(store.call(seven, &[])?, [Value::I32(7)]);
    assert_eq!(table.get(&store, 1)?, Value::FuncRef(None));

    let eight = Function::wrap(&mut store, || 8);
    assert!(table.set(&mut store, 1, Value::FuncRef(Some(eight))).is_err());
    let eight = Engine::default().funcref(&mut store, eight)?;
    table.set(&mut store, 1, Value::FuncRef(Some(eight)))?;
    assert_eq!(table.grow(&mut store, 2, Value::FuncRef(Some(seven)))?, 2);
    for (index, expected) in [(0, 7), (1, 8), (3, 7)] {
        assert_eq!(call::<_, i32>(&mut store, instance, "pick", index)?, expected);
    }

    assert_eq!(message(table.get(&store, 4)), "index 4 is out of bounds in a table of 4 elements");
    assert!(table.set(&mut store, u64::MAX, Value::FuncRef(None)).is_err());
    assert!(table.set(&mut store, 0, Value::ExternRef(None)).is_err());
    assert!(table.grow(&mut store, 1, Value::FuncRef(None)).is_err());

    let ty = TableType { limits: Limits { minimum: 3, maximum: None }, ..table.ty(&store)? };
    let filled = Table::new(&mut store, ty, Value::FuncRef(Some(seven)))?;
    assert_eq!((filled.size(&store)?, filled.get(&store, 2)?), (3, Value::FuncRef(Some(seven))));
    assert!(Table::new(&mut store, TableType { element: ValueType::I32, ..ty }, 0.into()).is_err());
    Ok(())
}

#[test]
fn a_table_of_one_function_type_refuses_others() -> Outcome {
    let (mut store, instance) = alone(
        r#"(module (type $t (func (result i32))) (table (export "table") 1 (ref null $t))
          (func (export "fits") (type $t) (i32.const 0)) (func (export "other")))"#,
    );
    let table = instance.get_table(&store, "table").unwrap();
    let [fits, other] = ["fits", "other"].map(|it| Value::FuncRef(instance.get_func(&store, it)));
    table.set(&mut store, 0, fits)?;
    assert!(table.set(&mut store, 0, other).is_err());
    assert_eq!(table.get(&store, 0)?, fits);
    Ok(())
}

#[test]
fn a_table_gives_each_function_with_its_own_instance() -> Outcome {
    let module = module(
        r#"(module (import "" "table" (table 3 funcref)) (import "" "at" (global $at i32))
             (func) (func $own (export "own") (result i32) (global.get $at))
             (elem (global.get $at) $own))"#,
    );
    let mut store = Store::new();
    let limits = Limits { minimum: 3, maximum: None };
    let ty = TableType { address: sealift::AddressType::I32, element: ValueType::FUNCREF, limits };
    let table = Table::new(&mut store, ty, Value::FuncRef(None))?;
    for at in 0..2 {
        let global = Global::new(&mut store, GlobalType { value: I32, mutable: false }, at.into())?;
        let instance = store.instantiate(&module, &[table.into(), global.into()])?;
        assert_eq!(table.get(&store, at as u64)?, Value::FuncRef(instance.get_func(&store, "own")));
    }
    assert_eq!(table.get(&store, 2)?, Value::FuncRef(None));
    Ok(())
}
