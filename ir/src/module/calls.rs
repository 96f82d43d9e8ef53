//! The call graph: which functions escape, can run, or recurse.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::Dfs;
use wasmparser::ExternalKind;

use super::uses::Uses;
use super::{ConstExpr, Module};

/// Fills in what each function's code and the calls among them tell.
pub(super) fn analyze(module: &mut Module, uses: &[Uses]) {
    note_bodies(module, uses);
    let graph = call_graph(module);
    let roots = escaping_functions(module);
    let functions = &mut module.items.functions;

    for &function in uses.iter().flat_map(|body| &body.referenced_functions) {
        functions[function as usize].is_referenced = true;
    }

    let mut search = Dfs::empty(&graph);
    for root in roots {
        functions[root as usize].escapes = true;
        search.move_to(root.into());
        while let Some(node) = search.next(&graph) {
            functions[node.index()].reachable = true;
        }
    }

    // Unlike Tarjan's algorithm, petgraph's Kosaraju does not recurse.
    for component in kosaraju_scc(&graph) {
        if component.len() > 1 || graph.contains_edge(component[0], component[0]) {
            for node in component {
                functions[node.index()].recursive = true;
            }
        }
    }
}

fn note_bodies(module: &mut Module, uses: &[Uses]) {
    let mut last_caller = vec![None; module.functions.len()];
    for (caller, body) in (module.imported_functions..).zip(uses) {
        let is_new = |&callee: &u32| last_caller[callee as usize].replace(caller) != Some(caller);
        let function = &mut module.items.functions[caller as usize];
        function.callees = body.callees.iter().copied().filter(is_new).collect();
        function.calls = body.callees.len() as u32;
        (function.has_loops, function.widest_switch) = (body.has_loops, body.widest_switch);
    }
}

/// A node per function, under the function's own index, and an edge per caller and callee.
fn call_graph(module: &Module) -> DiGraph<(), ()> {
    let mut graph = DiGraph::new();
    for _ in &module.functions {
        graph.add_node(());
    }
    for (caller, function) in (0..).zip(&module.functions) {
        for &callee in &function.callees {
            graph.add_edge(NodeIndex::from(caller), NodeIndex::from(callee), ());
        }
    }
    graph
}

fn escaping_functions(module: &Module) -> Vec<u32> {
    let exports = module.exports.iter().filter(|export| export.kind == ExternalKind::Func);
    let items = module.element_segments.iter().flat_map(|segment| &segment.items);
    let initializers = module.globals.iter().flat_map(|global| &global.initializer);
    let fillers = module.tables.iter().flat_map(|table| &table.initializer);
    let referenced = items.chain(initializers).chain(fillers).flat_map(ConstExpr::functions);
    exports.map(|export| export.index).chain(module.start).chain(referenced).collect()
}
