//! Replaces each high-level node by a snippet: a small graph of the operations that implement it.

mod builder;
mod calls;
mod exceptions;
mod memories;
mod objects;
mod profile;
mod states;
mod tables;

use rustc_hash::FxHashMap;
use sealift_ir::{Graph, Kind, Nodes, Op, Template, Traits, When};

use self::builder::{Guards, Snippet};
use crate::{Environment, deoptimize};

pub(crate) fn expand(graph: &mut Graph, environment: &Environment<'_>, fail_on_purpose: bool) {
    let kinds = Kind::ALL.iter().filter(|kind| kind.class().traits.contains(Traits::HIGH_LEVEL));
    let sites: Vec<_> = kinds.flat_map(|&kind| graph.nodes_of(kind)).collect();
    // A snippet alone is not worth the generic body that a first guard would call for.
    let may_speculate = deoptimize::has_guards(graph);
    let mut templates = FxHashMap::default();
    for &site in &sites {
        let inputs = Nodes::from_slice(graph.inputs(site));
        let arguments: Nodes = inputs.into_iter().map(|input| graph.resolve(input)).collect();
        let are_welcome = may_speculate && graph.state(site, When::After).is_some();
        let guards = Guards { are_welcome, fail_on_purpose };
        let catches = graph.catches(site);
        let template = templates.entry((graph.op(site), guards, catches)).or_insert_with(|| {
            let parameters = arguments.iter().map(|&argument| graph.ty(argument).storage());
            build(graph.op(site), Snippet::new(environment, parameters, guards), catches)
        });
        graph.splice(site, template, &arguments);
    }
    if !sites.is_empty() {
        graph.remove_unreachable();
    }
}

fn build(op: Op, mut snippet: Snippet<'_>, catches: bool) -> Template {
    let results = match op {
        Op::CallIndirect(call) => snippet.call_indirect(call),
        Op::CountCallee(call) => snippet.count_callee(call),
        Op::MemorySize(memory) => snippet.memory_size(memory),
        Op::MemoryGrow(memory) => snippet.memory_grow(memory),
        Op::MemoryCopy(to, from) => snippet.memory_copy(to, from),
        Op::MemoryFill(memory) => snippet.memory_fill(memory),
        Op::MemoryInit(memory, segment) => snippet.memory_init(memory, segment),
        Op::DataDrop(segment) => snippet.data_drop(segment),
        Op::TableGet(table) => snippet.table_get(table),
        Op::TableSet(table) => snippet.table_set(table),
        Op::TableSize(table) => snippet.table_size(table),
        Op::TableGrow(table) => snippet.table_grow(table),
        Op::TableFill(table) => snippet.table_fill(table),
        Op::TableCopy(to, from) => snippet.table_copy(to, from),
        Op::TableInit(table, segment) => snippet.table_init(table, segment),
        Op::ElemDrop(segment) => snippet.elem_drop(segment),
        Op::NewStruct(ty) => snippet.new_struct(ty),
        Op::NewArray(element) => snippet.new_array(element),
        Op::NewFixedArray(element, length) => snippet.new_fixed_array(element, length),
        Op::ArrayFill(element) => snippet.array_fill(element),
        Op::ArrayCopy(element) => snippet.array_copy(element),
        Op::ArrayInit(element) => snippet.array_init(element),
        Op::DataAddress(segment, bytes) => snippet.data_address(segment, bytes),
        Op::ElementsAddress(segment) => snippet.elements_address(segment),
        Op::TableHolds(table, function) => snippet.table_holds(table, function),
        Op::ExpectInTable(table, function) => snippet.expect_in_table(table, function),
        Op::NoteFailure(function, block) => snippet.note_failure(function, block),
        Op::Throw => snippet.throw(),
        Op::Payload(index, ty) => snippet.payload(index, ty),
        Op::SetPayload(index, _) => snippet.set_payload(index),
        Op::Capture => snippet.capture(),
        Op::Restore => snippet.restore(),
        _ => unreachable!("the node table asks for a snippet for {op:?}"),
    };
    snippet.finish(results, catches)
}
