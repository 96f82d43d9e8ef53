//! Values and failures crossing between the host and compiled code, and between instances.

use sealift_runtime::Reference;

use sealift_runtime::abi::Placement;
use sealift_runtime::artifact::FunctionType;
use sealift_runtime::{Error, Function, Module, Store, Value};
use sealift_targets::{Options, compile};

/// More values of each type than fit in registers.
fn many_values() -> Vec<Value> {
    let group = |n: u8| {
        [
            Value::I32(-i32::from(n)),
            Value::I64(i64::from(n) << 40),
            Value::F32(n.into()),
            Value::F64(n.into()),
            Value::V128(u128::MAX / u128::from(n)),
            Value::ExternRef(Some(Reference::Host(n.into()))),
        ]
    };
    (1..=12).flat_map(group).collect()
}

/// Instantiates a module whose export passes its arguments to `target`, and returns that export.
fn forwarder(store: &mut Store, placement: Placement, target: Function) -> Function {
    let ty = target.ty(store).unwrap();
    let arguments: String = (0..ty.params.len()).map(|n| format!("local.get {n} ")).collect();
    let text = format!(
        r#"(module (type {ty}) (import "a" "b" (func (type 0)))
            (func (export "f") (type 0) {arguments} call 0))"#
    );
    let module = sealift_ir::Module::parse(wat::parse_str(text).unwrap()).unwrap();
    let compiled = compile(&module, &Options { placement, ..Options::default() }).unwrap();
    // SAFETY: the artifact comes straight from the compiler.
    let module = unsafe { Module::load(compiled.artifact) }.unwrap();
    let instance = store.instantiate(&module, &[target.into()]).unwrap();
    store.export(instance, "f").unwrap().function().unwrap()
}

/// Sends values through one instance per placement to a host function that reverses them.
fn assert_round_trip(placements: &[Placement]) {
    let arguments = many_values();
    let expected: Vec<_> = arguments.iter().rev().copied().collect();
    let types = |values: &[Value]| values.iter().map(Value::ty).collect();
    let ty = FunctionType { params: types(&arguments), results: types(&expected) };

    let mut store = Store::new();
    let mut function = store.add_function(ty, |_, slots| {
        slots.reverse();
        Ok(())
    });
    for &placement in placements {
        function = forwarder(&mut store, placement, function);
    }
    assert_eq!(store.call(function, &arguments).unwrap(), expected);
}

#[test]
fn values_reach_the_host_from_a_fixed_instance() {
    assert_round_trip(&[Placement::Fixed]);
}

#[test]
fn values_reach_the_host_through_linked_instances() {
    assert_round_trip(&[Placement::Relative; 3]);
}

#[test]
fn a_host_failure_ends_the_call() {
    let mut store = Store::new();
    let failing = store.add_function(FunctionType::default(), |_, _| Err("no luck".into()));
    let function = forwarder(&mut store, Placement::Relative, failing);
    let error = store.call(function, &[]).unwrap_err();
    assert!(matches!(error, Error::Host { .. }), "{error}");
}
