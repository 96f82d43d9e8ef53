//! The shape of the artifacts that `compile` makes.

use sealift_ir::Module;
use sealift_ir::hints::Priority;
use sealift_runtime::abi::{Placement, TrapKind};
use sealift_runtime::artifact::{Artifact, ElementMode};
use sealift_targets::{Options, compile};

fn parse(text: &str) -> Module {
    Module::parse(wat::parse_str(text).unwrap()).unwrap()
}

fn artifact(module: &Module) -> Artifact {
    compile(module, &Options::default()).unwrap().artifact
}

fn functions_with_code(artifact: &Artifact) -> Vec<usize> {
    let symbols = artifact.source_map.functions.iter().enumerate();
    symbols.filter(|(_, symbol)| !symbol.code.is_empty()).map(|(index, _)| index).collect()
}

/// Functions of many sizes that call each other directly, through a table and through an import.
fn tangled_module() -> Module {
    const COUNT: usize = 40;
    let function = |index: usize| {
        let call = format!("(call {} (local.get 0))", (index * 7 + 3) % COUNT);
        let step = format!("(local.set 0 (i32.div_u {call} (i32.load (local.get 0))))");
        let steps = step.repeat(index % 9);
        format!("(func (type 0) {steps} (call_indirect (type 0) (local.get 0) (local.get 0)))")
    };
    let functions: String = (1..COUNT).map(function).collect();
    parse(&format!(
        r#"(module (type (func (param i32) (result i32))) (import "a" "b" (func (type 0)))
            (memory 1) (table funcref (elem 0 5 8 13 21 34)) (export "f" (func 1)) {functions})"#
    ))
}

#[test]
fn the_output_is_the_same_on_every_run_and_thread_count() {
    let module = tangled_module();
    for placement in [Placement::Fixed, Placement::Relative] {
        let options = Options { placement, ..Options::default() };
        let outputs = [1, 4, 4, 4].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            format!("{:?}", pool.install(|| compile(&module, &options)).unwrap())
        });
        assert!(outputs.iter().all(|output| *output == outputs[0]));
    }
}

#[test]
fn the_source_map_is_ordered_and_holds_only_used_positions() {
    let map = artifact(&tangled_module()).source_map;
    assert!(map.sites.is_sorted_by_key(|site| site.code_offset));
    assert!(map.functions.iter().all(|symbol| symbol.code.start % 32 == 0));

    let of_sites = map.sites.iter().filter_map(|site| site.position);
    let callers = map.positions.iter().filter_map(|position| position.caller);
    let used: std::collections::BTreeSet<_> = of_sites.chain(callers).collect();
    assert!(used.into_iter().eq(0..map.positions.len() as u32));
}

#[test]
fn a_trap_maps_to_its_instruction() {
    const UNREACHABLE: u8 = 0x00;
    let module = parse(r#"(module (func (export "a")) (func (export "b") nop nop unreachable))"#);
    let map = artifact(&module).source_map;
    let site = map.sites.iter().find(|site| site.trap == Some(TrapKind::Unreachable)).unwrap();
    assert!(map.functions[1].code.contains(&site.code_offset));
    let position = map.positions[site.position.unwrap() as usize];
    assert_eq!((position.function, position.caller), (1, None));
    assert_eq!(u64::from(position.offset), module.body(1).unwrap().range().start + 3);
    assert_eq!(module.bytes()[position.offset as usize], UNREACHABLE);
}

#[test]
fn functions_that_nothing_refers_to_get_no_code() {
    let large_body = "(call $used)".repeat(5000);
    let artifact = artifact(&parse(&format!(
        r#"(module
            (import "a" "used" (func $used)) (import "a" "unused" (func $unused))
            (func (export "f") call $used return call $after_return)
            (func $after_return {large_body})
            (func $dead call $unused call $dead))"#
    )));
    assert_eq!(functions_with_code(&artifact), [0, 2]);
    assert!(artifact.info.functions[4].code_offset as usize >= artifact.code.len());
}

#[test]
fn only_the_types_of_escaping_functions_get_entry_thunks() {
    let module = parse(
        r#"(module (type (func)) (type (func (param i64))) (type (func))
            (func (export "f") (type 2)) (func (type 1)))"#,
    );
    let thunks = artifact(&module).info.entry_thunks;
    assert!(thunks[2].is_some());
    assert_eq!(thunks, [thunks[2], None, thunks[2]]);
}

#[test]
fn a_constant_table_is_in_the_image_and_not_in_the_instance() {
    let artifact = artifact(&parse(
        "(module (type (func (param i32))) (type (func)) (type (func))
            (table 2 funcref) (elem (i32.const 1) 0) (func (type 2)))",
    ));
    assert_eq!(artifact.info.tables[0].limits.minimum, 0);
    assert!(matches!(artifact.info.element_segments[0].mode, ElementMode::Declared));

    let start = artifact.code.len() - 3 * 8;
    let (words, _) = artifact.code[start..].as_chunks();
    let words: Vec<_> = words.iter().copied().map(i32::from_le_bytes).collect();
    let distance = artifact.info.functions[0].code_offset as i32 - start as i32;
    assert_eq!(words, [0, 0, 2, distance, 0, 0]);
}

#[test]
fn hinted_functions_come_first_hottest_first() {
    let mut module = parse("(module (func) (func) (func) (func) (elem declare func 0 1 2 3))");
    for (index, hotness) in [(1, Priority::RUN_ONCE), (3, 5)] {
        let priority = Priority { compilation: 0, optimization: Some(hotness) };
        module.hints.function_mut(index).priority = Some(priority);
    }
    let functions = artifact(&module).info.functions;
    assert!([3, 1, 0, 2].map(|index| functions[index].code_offset).is_sorted());
}

#[test]
fn imports_and_data_are_numbered_for_the_runtime() {
    let artifact = artifact(&parse(
        r#"(module (import "a" "f" (func)) (import "a" "m" (memory 1)) (import "a" "g" (func))
            (data (i32.const 0) "abc") (data "de"))"#,
    ));
    let indices: Vec<_> = artifact.info.imports.iter().map(|import| import.index).collect();
    assert_eq!(indices, [0, 0, 1]);
    assert_eq!(artifact.data, b"abcde");
    assert_eq!(artifact.info.data_segments[1].bytes, 3..5);
}

#[test]
fn an_inlined_function_has_positions_but_no_code() {
    let artifact = artifact(&parse(
        r#"(module (memory 1)
            (func (export "f") (param i32) (result i32) (call $load (local.get 0)))
            (func $load (param i32) (result i32) (i32.load (local.get 0))))"#,
    ));
    assert_eq!(functions_with_code(&artifact), [0]);
    let map = artifact.source_map;
    let site = map.sites.iter().find(|site| site.trap == Some(TrapKind::MemoryOutOfBounds));
    let load = map.positions[site.unwrap().position.unwrap() as usize];
    let call = map.positions[load.caller.unwrap() as usize];
    assert_eq!((load.function, call.function, call.caller), (1, 0, None));
}
