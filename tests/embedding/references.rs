//! `externref`s that hold the host's data, and `funcref`s.

use std::sync::Arc;

use sealift::{
    Caller, ExternRef, Function, FunctionType, HeapOptions, Linker, Reference, RuntimeError, Store,
    Value, ValueType,
};

use crate::{Outcome, alone, call, linked, message, module};

/// Each value holds a clone of the store's data, whose count so tells how many are alive.
type Tracker = Arc<()>;

fn alive(store: &Store<Tracker>) -> usize {
    Arc::strong_count(store.data()) - 1
}

fn linker() -> Linker<Tracker> {
    let mut linker = Linker::new();
    let make = |mut caller: Caller<'_, Tracker>, number: i32| {
        let data = (number, caller.data().clone());
        Some(caller.lend(data))
    };
    let open = |caller: Caller<'_, Tracker>, reference: Option<ExternRef>| {
        Ok(reference.ok_or("null")?.data::<(i32, Tracker)>(&caller)?.0)
    };
    linker.func_wrap("host", "make", make).unwrap().func_wrap("host", "open", open).unwrap();
    linker
        .func_wrap("host", "collect", |mut it: Caller<'_, Tracker>| it.collect_garbage())
        .unwrap();
    linker
}

const IMPORTS: &str = r#"
  (import "host" "make" (func $make (param i32) (result externref)))
  (import "host" "open" (func $open (param externref) (result i32)))
  (import "host" "collect" (func $collect))"#;

#[test]
fn host_data_goes_through_wasm_and_back() -> Outcome {
    let (mut store, instance) =
        alone(r#"(func (export "same") (param externref) (result externref) (local.get 0))"#);
    let same = instance.get_typed_func::<Option<ExternRef>, Option<ExternRef>>(&store, "same")?;
    let sent = ExternRef::new(&mut store, vec![1]);
    let received = same.call(&mut store, Some(sent))?.unwrap();
    received.data_mut::<Vec<i32>>(&mut store)?.push(2);
    assert_eq!(sent.data::<Vec<i32>>(&store)?, &[1, 2]);
    assert_eq!(message(sent.data::<u8>(&store)), "the reference holds no `u8`");

    let number = ExternRef(Reference::Host(u32::MAX));
    assert_eq!(same.call(&mut store, Some(number))?, Some(number));
    assert!(number.data::<u32>(&store).is_err());
    assert_eq!(same.call(&mut store, None)?, None);

    sent.release(&mut store);
    assert!(matches!(same.call(&mut store, Some(sent)), Err(RuntimeError::ReleasedObject)));
    assert_eq!(received.data::<Vec<i32>>(&store)?.len(), 2);
    Ok(())
}

#[test]
fn host_data_lives_while_wasm_code_can_reach_it() -> Outcome {
    let text = format!(
        r#"(module {IMPORTS}
          (global $global (export "global") (mut externref) (ref.null extern))
          (table $table (export "table") 1 externref)
          (func (export "run") (result i32) (local $local externref)
            (global.set $global (call $make (i32.const 1)))
            (table.set $table (i32.const 0) (call $make (i32.const 10)))
            (local.set $local (call $make (i32.const 100)))
            (drop (call $make (i32.const 1000)))
            (call $collect)
            (call $open (global.get $global))
            (i32.add (call $open (table.get $table (i32.const 0))))
            (i32.add (call $open (local.get $local)))))"#
    );
    let (mut store, instance) = linked(&linker(), Tracker::default(), &text);
    assert_eq!(call::<_, i32>(&mut store, instance, "run", ())?, 111);
    assert_eq!(alive(&store), 3);
    instance.get_global(&store, "global").unwrap().set(&mut store, Value::ExternRef(None))?;
    store.collect_garbage();
    assert_eq!(alive(&store), 1);
    assert_eq!(Arc::strong_count(&store.into_data()), 1);
    Ok(())
}

#[test]
fn host_data_lives_in_objects_and_is_none_of_them() -> Outcome {
    let module = module(&format!(
        r#"(module (type $box (struct (field anyref))) {IMPORTS}
          (func (export "run") (result i32 i32) (local $box (ref $box)) (local $any anyref)
            (local.set $box (struct.new $box (any.convert_extern (call $make (i32.const 5)))))
            (global.set $escaped (local.get $box))
            (global.set $escaped (struct.new $box (global.get $escaped)))
            (call $collect)
            (local.set $any (struct.get $box 0 (local.get $box)))
            (call $open (extern.convert_any (local.get $any)))
            (i32.or (ref.test (ref eq) (local.get $any)) (ref.test (ref i31) (local.get $any)))
            (i32.or (ref.test (ref struct) (local.get $any)))
            (i32.or (ref.test (ref $box) (local.get $any))))
          (global $escaped (export "escaped") (mut anyref) (ref.null any)))"#
    ));
    let heap = HeapOptions { collects_always: true, ..HeapOptions::default() };
    let mut store = Store::with_data_and_heap(Tracker::default(), heap);
    let instance = linker().instantiate(&mut store, &module)?;
    assert_eq!(call::<_, (i32, i32)>(&mut store, instance, "run", ())?, (5, 0));
    Ok(())
}

#[test]
fn unreachable_host_data_does_not_pile_up() -> Outcome {
    let text = format!(
        r#"(module {IMPORTS}
          (func (export "run") (param $count i32) (result i32) (local $first externref)
            (local.set $first (call $make (i32.const -1)))
            (loop $again
              (drop (call $open (call $make (local.get $count))))
              (br_if $again (local.tee $count (i32.sub (local.get $count) (i32.const 1)))))
            (call $open (local.get $first))))"#
    );
    let (mut store, instance) = linked(&linker(), Tracker::default(), &text);
    assert_eq!(call::<_, i32>(&mut store, instance, "run", 50_000)?, -1);
    assert!(alive(&store) < 2000, "{}", alive(&store));
    Ok(())
}

#[test]
fn an_argument_outlives_its_call_only_if_it_is_kept() -> Outcome {
    let mut store = Store::with_data(Vec::new());
    let hold = Function::wrap(&mut store, |mut caller: Caller<'_, Vec<_>>, lent: ExternRef| {
        let kept = lent.keep(&mut caller)?;
        caller.data_mut().extend([lent, kept]);
        Ok(())
    });
    let original = ExternRef::new(&mut store, 'x');
    store.call(hold, &[original.into()])?;
    original.release(&mut store);
    store.collect_garbage();
    assert!(matches!(store.data()[0].data::<char>(&store), Err(RuntimeError::ReleasedObject)));
    assert_eq!(store.data()[1].data::<char>(&store)?, &'x');
    assert!(store.call(hold, &[Value::ExternRef(None)]).is_err());
    Ok(())
}

#[test]
fn a_callback_is_passed_as_a_funcref() -> Outcome {
    let mut linker = Linker::new();
    linker.func_wrap("host", "twice", |mut caller: Caller<'_>, callback: Option<Function>| {
        let callback = callback.ok_or("null")?.typed::<i32, i32>(&caller)?;
        let once = callback.call(&mut caller, 3)?;
        Ok(callback.call(&mut caller, once)?)
    })?;
    let text = r#"(module (import "host" "twice" (func $twice (param funcref) (result i32)))
      (type $t (func (param i32) (result i32)))
      (func $square (type $t) (i32.mul (local.get 0) (local.get 0))) (elem declare func $square)
      (func (export "run") (result i32) (call $twice (ref.func $square)))
      (func (export "get") (result (ref $t)) (ref.func $square))
      (func (export "take") (param (ref $t))))"#;
    let (mut store, instance) = linked(&linker, (), text);
    assert_eq!(call::<_, i32>(&mut store, instance, "run", ())?, 81);

    let square: Function = call(&mut store, instance, "get", ())?;
    assert_eq!(store.call(square, &[4.into()])?, [Value::I32(16)]);
    // Rust's types cannot promise a function of one Wasm type, so that takes a dynamic call.
    assert!(instance.get_typed_func::<Function, ()>(&store, "take").is_err());
    store.call(instance.get_func(&store, "take").unwrap(), &[Value::FuncRef(Some(square))])?;
    Ok(())
}

#[test]
fn an_instance_whose_initializers_trapped_exports_nothing() -> Outcome {
    let too_large = module(
        r#"(module (type $bytes (array i8))
          (global $all (export "all") (ref $bytes) (array.new_default $bytes (i32.const 2000000)))
          (func (export "first") (result i32) (array.get_u $bytes (global.get $all) (i32.const 0))))"#,
    );
    let mut store = Store::with_heap(HeapOptions { limit: 1 << 20, ..HeapOptions::default() });
    assert_eq!(message(store.instantiate(&too_large, &[])), "wasm trap: GC heap exhausted");
    let instance = store.instances().next().unwrap();
    assert_eq!((instance.get_func(&store, "first"), instance.exports(&store)?.count()), (None, 0));
    Ok(())
}

#[test]
fn a_handle_is_found_and_kept_or_released_in_one_expression() -> Outcome {
    let (mut store, ty) = (Store::with_data(None), ValueType::EXTERNREF);
    let keep = store.add_function(FunctionType::new([ty], []), move |caller, slots| {
        let kept = caller.keep(caller.value(ty, slots[0])?.object().unwrap())?;
        *caller.data_mut() = Some(kept);
        Ok(())
    });
    let reference = ExternRef::new(&mut store, 7);
    store.call(keep, &[reference.into()])?;
    let kept = ExternRef(Reference::Object(store.data().unwrap()));
    assert_eq!(kept.data::<i32>(&store)?, &7);
    store.release(store.data().unwrap());
    assert!(matches!(kept.data::<i32>(&store), Err(RuntimeError::ReleasedObject)));
    Ok(())
}
