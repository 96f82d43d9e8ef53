//! The call graph: which functions escape, can run, or recurse.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::Dfs;
use wasmparser::ExternalKind;

use super::uses::Uses;
use super::{ConstExpr, Module};

/// Fills in each function's `call_sites`, `escapes`, `is_referenced`, `reachable` and `recursive`.
pub(super) fn analyze(module: &mut Module, uses: &[Uses]) {
    let graph = call_graph(module, uses);
    let roots = escaping_functions(module);
    let functions = &mut module.functions;

    for &callee in uses.iter().flat_map(|body| &body.callees) {
        functions[callee as usize].call_sites += 1;
    }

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

/// A node per function, under the function's own index, and an edge per caller and callee.
fn call_graph(module: &Module, uses: &[Uses]) -> DiGraph<(), ()> {
    let mut graph = DiGraph::new();
    for _ in &module.functions {
        graph.add_node(());
    }
    let mut last_caller = vec![None; module.functions.len()];
    for (caller, body) in (module.imported_functions..).zip(uses) {
        for &callee in &body.callees {
            if last_caller[callee as usize].replace(caller) != Some(caller) {
                graph.add_edge(NodeIndex::from(caller), NodeIndex::from(callee), ());
            }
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
