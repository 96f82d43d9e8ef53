//! A module at each limit runs, eagerly and lazily, and one just past it is refused.

use sealift::{
    Engine, Error, Function, FunctionType, Linker, Module, ModuleError, Options, Store, Value,
    ValueType,
};
use wasm_encoder::SectionId::{
    self, Code, Data, Element, Global, Import, Memory, Table, Tag, Type,
};

use crate::repeated;

/// A function that gives 7 through `body`.
fn run(body: &str) -> String {
    format!(r#"(func (export "run") (result i32) {body})"#)
}

fn with_run(items: &str, body: &str) -> Vec<u8> {
    wat::parse_str(items.to_owned() + &run(body)).unwrap()
}

/// `count` copies of an item, and a function whose body calls the last one `LAST`.
fn many(section: SectionId, item: &str, body: &str) -> impl Fn(u32) -> Vec<u8> {
    move |count| {
        let text = item.to_owned() + &run(&body.replace("LAST", &(count - 1).to_string()));
        repeated(&text, &[section], count)
    }
}

fn both_ways(binary: &[u8]) -> impl Iterator<Item = Module> {
    let engine = |lazy| Engine::new(Options { lazy, ..Options::default() });
    [false, true].into_iter().map(move |lazy| Module::new(&engine(lazy), binary).unwrap())
}

#[track_caller]
fn assert_gives_seven(binary: &[u8]) {
    let mut linker = Linker::new();
    linker.func_wrap("host", "seven", || 7).unwrap();
    for module in both_ways(binary) {
        let mut store = Store::new();
        let instance = linker.instantiate(&mut store, &module).unwrap();
        let run = instance.get_typed_func::<(), i32>(&store, "run").unwrap();
        assert_eq!(run.call(&mut store, ()).unwrap(), 7);
    }
}

#[track_caller]
fn assert_refused(binary: Vec<u8>, expected: &str) {
    match sealift::parse_module(binary) {
        Err(Error::Module { error: ModuleError::PastLimit { limit, .. }, .. }) => {
            assert!(limit.starts_with(expected), "{limit}")
        }
        other => panic!("not past {expected}: {other:?}"),
    }
}

/// `limit` is the start of what the error says, and begins with the number.
#[track_caller]
fn assert_limit(limit: &str, module: impl Fn(u32) -> Vec<u8>) {
    let most: u32 = limit.split(' ').next().unwrap().replace(',', "").parse().unwrap();
    assert_gives_seven(&module(most));
    assert_refused(module(most + 1), limit);
}

#[test]
fn types() {
    assert_limit("1,000,000 types", many(Type, "(type (func (result i32)))", "i32.const 7"));
}

#[test]
fn functions() {
    assert_limit("1,000,000 functions", |count| {
        let text =
            format!(r#"(func (result i32) i32.const 7) (export "run" (func {}))"#, count - 1);
        repeated(&text, &[SectionId::Function, Code], count)
    });
}

#[test]
fn globals() {
    let global = "(global (mut i32) (i32.const 3))";
    let body = "(global.set 0 (i32.const 4)) (i32.add (global.get 0) (global.get LAST))";
    assert_limit("1,000,000 globals", many(Global, global, body));
}

#[test]
fn tags() {
    let body = "(try_table (catch LAST 0) (throw LAST (i32.const 7))) unreachable";
    assert_limit("1,000,000 tags", many(Tag, "(tag (param i32))", body));
}

#[test]
fn tables_and_memories() {
    assert_limit("100,000 tables", many(Table, "(table 7 funcref)", "table.size LAST"));
    let body = "(i32.store LAST (i32.const 0) (i32.const 7)) (i32.load LAST (i32.const 0))";
    assert_limit("100 memories", many(Memory, "(memory 1)", body));
}

#[test]
fn segments() {
    let data = r#"(memory 1) (data (i32.const 9) "\07")"#;
    assert_limit("100,000 data segments", many(Data, data, "(i32.load (i32.const 9))"));
    let elements = "(table 1 funcref) (func $f (result i32) i32.const 7) (elem (i32.const 0) $f)";
    let body = "(call_indirect (result i32) (i32.const 0))";
    assert_limit("100,000 element segments", many(Element, elements, body));
}

#[test]
fn imports_by_weight() {
    // Each import weighs 3, and so does the export.
    let module = many(Import, r#"(import "host" "seven" (func (result i32)))"#, "call LAST");
    assert_gives_seven(&module(999_998 / 3 - 1));
    assert_refused(module(999_998 / 3), "999,998 for the weight");
    assert_refused(module(1_000_001), "1,000,000 imports");
}

#[test]
fn counts_are_refused_before_their_items_are_read() {
    use wasm_encoder::{ElementSection, Elements, Encode, RawSection};

    let counted = |section: SectionId, start: &[u8], count: u32| {
        let (mut data, mut module) = (start.to_vec(), wasm_encoder::Module::new());
        count.encode(&mut data);
        module.section(&RawSection { id: section as u8, data: &data });
        module.finish()
    };
    const ONE_RECURSION_GROUP: &[u8] = &[1, 0x4e];
    assert_refused(counted(Type, ONE_RECURSION_GROUP, 1_000_001), "1,000,000 types");
    assert_refused(counted(SectionId::Export, &[], 1_000_001), "1,000,000 exports");
    assert_refused(counted(SectionId::DataCount, &[], 100_001), "100,000 data segments");

    let mut module = wasm_encoder::Module::new();
    module.section(ElementSection::new().passive(Elements::Functions(vec![0; 10_000_001].into())));
    assert_refused(module.finish(), "10,000,000 items");
}

#[test]
fn each_of_many_exports_is_found_by_name() {
    let global = |index| format!(r#"(global (export "{index}") i32 (i32.const {index}))"#);
    let module = Module::new(&Engine::default(), String::from_iter((0..20_000).map(global)));
    let mut store = Store::new();
    let instance = store.instantiate(&module.unwrap(), &[]).unwrap();
    for index in 0..20_000 {
        let global = instance.get_global(&store, &index.to_string()).unwrap();
        assert_eq!(global.get(&store).unwrap(), Value::I32(index));
    }
    assert!(instance.get_global(&store, "20000").is_none());
}

#[test]
fn struct_fields() {
    assert_limit("10,000 fields", |count| {
        let (fields, last) = ("(field (mut i32))".repeat(count as usize), count - 1);
        let items = format!(
            r#"(type $s (struct {fields})) (global $g (export "g") (ref $s) (struct.new_default $s))"#
        );
        let set = format!("(struct.set $s {last} (global.get $g) (i32.const 7))");
        with_run(&items, &format!("{set} (struct.get $s {last} (global.get $g))"))
    });
}

#[test]
fn subtyping_depth() {
    assert_limit("63 supertypes", |depth| {
        let below = String::from_iter((0..depth).map(|it| format!("(type (sub {it} (struct)))")));
        let object = format!(r#"(global (export "g") (mut anyref) (struct.new {depth}))"#);
        let test = |ty| format!("(ref.test (ref {ty}) (global.get 0))");
        let body =
            format!("(select (i32.const 7) (i32.const 0) (i32.and {} {}))", test(0), test(depth));
        with_run(&format!("(type (sub (struct))) {below} {object}"), &body)
    });
}

#[test]
fn within_a_function() {
    assert_limit("50,000 parameters and locals", |count| {
        let locals = "i32 ".repeat(count as usize);
        with_run("", &format!("(local {locals}) (local.tee {} (i32.const 7))", count - 1))
    });
    assert_limit("10,000 catch clauses", |count| {
        let catches = "(catch $t 0)".repeat(count as usize);
        let body = format!("(try_table {catches} (throw $t (i32.const 7))) unreachable");
        with_run("(tag $t (param i32))", &body)
    });
}

#[test]
fn function_size() {
    use wasm_encoder::{CodeSection, Function};

    assert_limit("7,654,321 bytes in a function", |bytes| {
        let mut body = Function::new([]);
        body.instructions().i32_const(7).return_();
        // Few and wide instructions are the quickest to validate.
        while body.byte_len() + 32 < bytes as usize {
            body.instructions().v128_const(0).drop();
        }
        while body.byte_len() + 1 < bytes as usize {
            body.instructions().nop();
        }
        body.instructions().end();
        let mut binary = repeated(&run(""), &[Code], 0);
        binary.truncate(binary.len() - [Code as u8, 1, 0].len());
        wasm_encoder::Section::append_to(CodeSection::new().function(&body), &mut binary);
        binary
    });
}

#[test]
fn names() {
    assert_limit("100,000 bytes in a name", |bytes| {
        with_run(&format!(r#"(memory (export "{}") 0)"#, "m".repeat(bytes as usize)), "i32.const 7")
    });
    let long = format!("(func ${} (result i32) i32.const 7)", "f".repeat(1 << 20));
    assert_gives_seven(&with_run(&long, "call 0"));
}

#[test]
fn a_long_constant_expression() {
    let sum = "i32.const 7 ".to_owned() + &"i32.const 1 ".repeat(100_000);
    let global = format!("(global i32 {sum} {})", "i32.mul ".repeat(100_000));
    assert_gives_seven(&with_run(&global, "global.get 0"));
}

#[test]
fn a_thousand_values_go_through_every_kind_of_call() {
    type Numbered = fn(u16) -> Value;
    let kinds: [(_, Numbered); 5] = [
        (ValueType::I32, |it| Value::I32(it.into())),
        (ValueType::I64, |it| Value::I64(it.into())),
        (ValueType::F32, |it| Value::F32(it.into())),
        (ValueType::F64, |it| Value::F64(it.into())),
        (ValueType::V128, |it| Value::V128(u128::from(it) << 100 | 1)),
    ];
    let (types, values): (Vec<_>, Vec<_>) =
        (0..1000).zip(kinds.iter().cycle()).map(|(it, (ty, value))| (*ty, value(it))).unzip();
    let list = String::from_iter(types.iter().map(|ty| format!("{ty} ")));
    let all = String::from_iter((0..1000).map(|index| format!("local.get {index} ")));
    let text = format!(
        r#"(type $t (func (param {list}) (result {list})))
           (import "host" "echo" (func $host (type $t)))
           (table (export "table") funcref (elem $host $tail))
           (tag $e (param {list}))
           (func $tail (type $t) {all} (return_call_indirect (type $t) (i32.const 0)))
           (func $throw (param {list}) {all} throw $e)
           (func $caught (type $t) (try_table (catch $e 0) {all} call $throw) unreachable)
           (func (export "run") (type $t)
             {all} call $host call $tail (call_indirect (type $t) (i32.const 1)) return_call $caught)"#
    );
    for module in both_ways(text.as_bytes()) {
        let mut store = Store::new();
        let ty = FunctionType::new(types.clone(), types.clone());
        let echo = Function::new(&mut store, ty, |_, arguments, results| {
            results.copy_from_slice(arguments);
            Ok(())
        });
        let instance = store.instantiate(&module, &[echo.into()]).unwrap();
        let run = instance.get_func(&store, "run").unwrap();
        assert_eq!(store.call(run, &values).unwrap(), values);
    }
    assert_refused(with_run(&format!("(type (func (param {list} i32)))"), ""), "1,000 parameters");
    assert_refused(with_run(&format!("(type (func (result {list} i32)))"), ""), "1,000 results");
}
