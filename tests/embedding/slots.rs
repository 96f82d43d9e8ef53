//! Bits and types that the host makes up, or takes from elsewhere, give no access to anything.

use sealift::ValueType::{F64, I32, I64, V128};
use sealift::{
    ExternRef, Function, FunctionType, HeapType, Linker, RuntimeError, Store, Value, ValueType,
};
use sealift_runtime::artifact::TypeKind;

use crate::{Outcome, alone, call, linked, message, module};

const EXPORTS_FUNCTION: &str = r#"(module (func (export "f")))"#;

#[test]
fn a_result_that_is_left_alone_shows_nothing_of_an_earlier_call() -> Outcome {
    let mut linker = Linker::new();
    linker.func_wrap("host", "secret", || u128::MAX)?;
    linker.func_with_slots("host", "idle", FunctionType::new([], [F64]), |_, _| Ok(()))?;
    linker.func_with_slots("host", "wide", FunctionType::new([I32], [I64]), |_, _| Ok(()))?;
    linker.func_with_slots("host", "wider", FunctionType::new([I32], [V128]), |_, _| Ok(()))?;
    let text = r#"(module
      (func (export "secret") (import "host" "secret") (result v128))
      (func (export "idle") (import "host" "idle") (result f64))
      (func (export "wide") (import "host" "wide") (param i32) (result i64))
      (func (export "wider") (import "host" "wider") (param i32) (result v128)))"#;
    let after_secret = |name, arguments: &[Value]| -> Outcome<Value> {
        let (mut store, instance) = linked(&linker, (), text);
        call::<_, u128>(&mut store, instance, "secret", ())?;
        Ok(store.call(instance.get_func(&store, name).unwrap(), arguments)?[0])
    };
    assert_eq!(after_secret("idle", &[])?, Value::F64(0.0));
    assert_eq!(after_secret("wide", &[Value::I32(7)])?, Value::I64(7));
    assert_eq!(after_secret("wider", &[Value::I32(7)])?, Value::V128(7));
    Ok(())
}

#[test]
fn a_slot_of_another_store_stands_for_no_object() -> Outcome {
    let (mut first, mut second) = (Store::new(), Store::new());
    let reference = ExternRef::new(&mut first, "first");
    ExternRef::new(&mut second, "second");
    let stray = second.value(ValueType::EXTERNREF, first.slot(reference.into())?)?;
    assert!(matches!(second.keep(stray.object().unwrap()), Err(RuntimeError::ReleasedObject)));
    Ok(())
}

#[test]
fn a_slot_of_an_earlier_store_stands_for_no_function() -> Outcome {
    let (module, mut earlier) = (module(EXPORTS_FUNCTION), None);
    // From the third on, an instance has the addresses of the one before it.
    for _ in 0..4 {
        let mut store = Store::new();
        let function = Value::FuncRef(store.instantiate(&module, &[])?.get_func(&store, "f"));
        let slot = store.slot(function)?;
        assert_eq!(store.value(ValueType::FUNCREF, slot)?, function);
        assert!(
            earlier.replace(slot).is_none_or(|it| store.value(ValueType::FUNCREF, it).is_err())
        );
    }
    Ok(())
}

#[test]
fn a_made_up_type_does_not_turn_a_function_into_an_object() {
    let (mut store, instance) = alone(EXPORTS_FUNCTION);
    let function = Value::FuncRef(instance.get_func(&store, "f"));
    for id in 0..4 {
        let result = ValueType::nullable(HeapType::Defined(TypeKind::Struct, id));
        let forge = Function::new(&mut store, FunctionType::new([], [result]), move |_, _, out| {
            out[0] = function;
            Ok(())
        });
        assert!(message(store.call(forge, &[])).starts_with("expected a value of type"));
    }
}
