//! Imports by name.

use std::sync::Arc;

use sealift::{Caller, Extern, Function, Linker, RuntimeError, Store};

use crate::{Outcome, call, linked, message, module};

const IMPORTER: &str = r#"(module (import "host" "get" (func $get (result i32)))
  (func (export "run") (result i32) (call $get)))"#;

#[test]
fn one_linker_serves_many_stores() -> Outcome {
    let mut linker = Linker::new();
    linker.func_wrap("host", "get", |caller: Caller<'_, i32>| *caller.data())?;
    let prepared = linker.instantiate_pre(&module(IMPORTER))?;
    drop(linker);
    let mut stores = [1, 2, 3].map(Store::with_data);
    let instances = stores.each_mut().map(|store| prepared.instantiate(store).unwrap());
    drop(prepared);
    for (store, instance) in stores.iter_mut().zip(instances) {
        assert_eq!(call::<_, i32>(store, instance, "run", ())?, *store.data());
    }
    Ok(())
}

#[test]
fn a_closure_lives_as_long_as_its_last_user() -> Outcome {
    let (owned, mut linker) = (Arc::new(6), Linker::new());
    let watch = Arc::downgrade(&owned);
    linker.func_wrap("host", "get", move || *owned)?;
    let (mut store, instance) = linked(&linker, (), IMPORTER);
    drop(linker);
    assert_eq!(call::<_, i32>(&mut store, instance, "run", ())?, 6);
    drop(store);
    assert_eq!(watch.strong_count(), 0);
    Ok(())
}

#[test]
fn imports_are_checked_before_there_is_a_store() -> Outcome {
    let (module, mut linker) = (module(IMPORTER), Linker::<()>::new());
    assert_eq!(message(linker.instantiate_pre(&module)), "unknown import `host.get`");
    linker.func_wrap("host", "get", || 1.0_f32)?;
    assert_eq!(
        message(linker.instantiate_pre(&module)),
        "incompatible import type for `host.get`: \
         expected (func (result i32)), found (func (result f32))"
    );
    Ok(())
}

#[test]
fn a_name_is_defined_once_unless_shadowing_is_allowed() -> Outcome {
    let mut linker = Linker::new();
    linker.func_wrap("host", "get", || 1)?;
    assert_eq!(message(linker.func_wrap("host", "get", || 2)), "`host.get` is already defined");
    let mut copy = linker.clone();
    copy.allow_shadowing(true).func_wrap("host", "get", || 3)?;
    for (linker, expected) in [(linker, 1), (copy, 3)] {
        let (mut store, instance) = linked(&linker, (), IMPORTER);
        assert_eq!(call::<_, i32>(&mut store, instance, "run", ())?, expected);
    }
    Ok(())
}

#[test]
fn one_instance_imports_another() -> Outcome {
    let (mut store, mut linker) = (Store::new(), Linker::new());
    let library = module(r#"(func (export "get") (result i32) (i32.const 9)) (tag (export "t"))"#);
    let library = linker.instantiate(&mut store, &library)?;
    let names: Vec<_> = library.exports(&store)?.map(|(name, _)| name).collect();
    assert_eq!(names, ["get", "t"]);
    assert!(matches!(library.get_export(&store, "t"), Some(Extern::Tag(_))));
    assert!(library.get_memory(&store, "t").is_none());

    let prepared = linker.instance(&store, "host", library)?.instantiate_pre(&module(IMPORTER))?;
    let instance = prepared.instantiate(&mut store)?;
    assert_eq!(call::<_, i32>(&mut store, instance, "run", ())?, 9);
    assert!(matches!(prepared.instantiate(&mut Store::new()), Err(RuntimeError::ForeignHandle)));
    assert_eq!(message(linker.instance(&store, "host", library)), "`host.get` is already defined");
    Ok(())
}

#[test]
fn a_linker_mixes_its_own_functions_with_a_stores() -> Outcome {
    let (mut store, mut linker) = (Store::new(), Linker::new());
    linker.define("", "a", Function::wrap(&mut store, || 1))?.func_wrap("", "b", || 2)?;
    let module = module(
        r#"(func $b (import "" "b") (result i32)) (func $a (import "" "a") (result i32))
           (func (export "run") (result i32 i32) (call $a) (call $b))"#,
    );
    let instance = linker.instantiate(&mut store, &module)?;
    assert_eq!(call::<_, (i32, i32)>(&mut store, instance, "run", ())?, (1, 2));
    Ok(())
}

#[test]
fn unknown_imports_can_fail_only_when_they_are_called() -> Outcome {
    let module = module(
        r#"(func (export "known") (import "host" "known") (result i32))
           (func (export "unknown") (import "host" "unknown") (param f64) (result i32))"#,
    );
    let (mut store, mut linker) = (Store::new(), Linker::new());
    linker.func_wrap("host", "known", || 1)?.define_unknown_imports_as_traps(&module)?;
    let instance = linker.instantiate(&mut store, &module)?;
    assert_eq!(call::<_, i32>(&mut store, instance, "known", ())?, 1);
    let outcome = call::<_, i32>(&mut store, instance, "unknown", 0.5);
    assert_eq!(message(outcome), "unknown import `host.unknown`");
    Ok(())
}

#[test]
fn validating_agrees_with_parsing() {
    let valid = wat::parse_str("(module (func) (func (result i32) (i32.const 1)))").unwrap();
    let sources: [(&[u8], bool); 7] = [
        (&valid, true),
        (b"(module (func (drop (v128.const i64x2 0 0))))", true),
        (&valid[..valid.len() - 1], false),
        (b"(module (func) (func (result i32)) (func (result i64)))", false),
        (b"(module (memory 1 1 shared))", false),
        (b"(module", false),
        (b"", false),
    ];
    for (source, is_valid) in sources {
        let outcome = sealift::validate(source).map_err(|error| error.to_string());
        assert_eq!(outcome.is_ok(), is_valid);
        assert_eq!(outcome, sealift::parse_module(source).map(drop).map_err(|it| it.to_string()));
    }
}
