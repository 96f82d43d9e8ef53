//! What can go to other threads, and what cannot go to other stores.

use std::fmt::Debug;
use std::rc::Rc;
use std::thread;

use sealift::profile::{NotInstrumented, Profile, Profiler};
use sealift::wasi::Wasi;
use sealift::{
    Caller, Engine, ExternRef, Function, InstancePre, Linker, Module, RuntimeError, Store,
    TypedFunction, Value,
};

use crate::{Outcome, alone, call, linked, module};

const COUNTER: &str = r#"(module (import "host" "step" (func $step (result i32)))
  (memory 1)
  (func (export "next") (result i32)
    (i32.store (i32.const 0) (i32.add (i32.load (i32.const 0)) (call $step)))
    (i32.load (i32.const 0))))"#;

fn stepping() -> Linker<i32> {
    let mut linker = Linker::new();
    linker.func_wrap("host", "step", |caller: Caller<'_, i32>| *caller.data()).unwrap();
    linker
}

const _: () = {
    const fn shared<T: Send + Sync>() {}
    const fn sent<T: Send>() {}
    shared::<(Engine, Module, Value, RuntimeError, sealift::Error, TypedFunction<i32, i32>)>();
    shared::<(Linker<Rc<()>>, InstancePre<Rc<()>>)>();
    sent::<Store<Wasi>>();
};

#[test]
fn threads_share_a_linked_module() -> Outcome {
    let prepared = &stepping().instantiate_pre(&module(COUNTER))?;
    thread::scope(|scope| {
        for step in 0..8 {
            scope.spawn(move || {
                for _ in 0..50 {
                    let mut store = Store::with_data(step);
                    let instance = prepared.instantiate(&mut store).unwrap();
                    for count in 1..4 {
                        let sum: i32 = call(&mut store, instance, "next", ()).unwrap();
                        assert_eq!(sum, count * step);
                    }
                }
            });
        }
    });
    Ok(())
}

#[test]
fn a_store_moves_between_threads() -> Outcome {
    let (mut store, instance) = linked(&stepping(), 5, COUNTER);
    let next = instance.get_typed_func::<(), i32>(&store, "next")?;
    for count in 1..4 {
        let work = move || (next.call(&mut store, ()).unwrap(), store);
        let sum;
        (sum, store) = thread::spawn(work).join().unwrap();
        assert_eq!(sum, count * 5);
    }
    assert_eq!(next.call(&mut store, ())?, 20);
    Ok(())
}

#[track_caller]
fn assert_foreign<T: Debug>(outcome: Result<T, RuntimeError>) {
    assert!(matches!(outcome, Err(RuntimeError::ForeignHandle)), "{outcome:?}");
}

#[test]
fn every_handle_is_refused_by_another_store() -> Outcome {
    let text = r#"(func (export "f") (param funcref externref)) (memory (export "m") 1)
      (table (export "t") 1 funcref) (global (export "g") (mut i32) (i32.const 0)) (tag (export "e"))"#;
    let ((mut home, instance), (mut store, twin)) = (alone(text), alone(text));
    let typed = instance.get_typed_func::<(Option<Function>, Option<ExternRef>), ()>(&home, "f")?;
    let (function, memory) = (typed.function(), instance.get_memory(&home, "m").unwrap());
    let (table, global) = (instance.get_table(&home, "t"), instance.get_global(&home, "g"));
    let (table, global, tag) =
        (table.unwrap(), global.unwrap(), instance.get_tag(&home, "e").unwrap());
    let (reference, own) = (ExternRef::new(&mut home, 1_u8), ExternRef::new(&mut store, 2_u8));
    drop(home);

    assert!(store.export(instance, "f").is_none());
    assert_foreign(instance.get_typed_func::<(), ()>(&store, "f"));
    assert_foreign(instance.module(&store));
    assert_foreign(Linker::<()>::new().instance(&store, "", instance));
    assert_foreign(typed.call(&mut store, (None, None)));
    assert_foreign(store.call(function, &[Value::FuncRef(None), Value::ExternRef(None)]));
    assert_foreign(memory.data(&store));
    assert_foreign(memory.write(&mut store, 0, &[1]));
    assert_foreign(memory.grow(&mut store, 1));
    assert_foreign(table.get(&store, 0));
    assert_foreign(table.grow(&mut store, 1, Value::FuncRef(None)));
    assert_foreign(global.get(&store));
    assert_foreign(global.set(&mut store, 1.into()));
    assert_foreign(tag.ty(&store));
    assert_foreign(reference.data::<u8>(&store));
    assert_foreign(call::<_, ()>(&mut store, twin, "f", (function, own)));
    assert_foreign(call::<_, ()>(&mut store, twin, "f", (None::<Function>, reference)));
    assert_foreign(store.instantiate(&module(r#"(import "" "" (memory 1))"#), &[memory.into()]));
    reference.release(&mut store);
    assert_eq!(own.data::<u8>(&store)?, &2);

    let profiler = Profiler::new(&sealift::parse_module(text)?)?;
    assert_eq!(profiler.collect(&store, instance, &mut Profile::default()), Err(NotInstrumented));
    Ok(())
}
