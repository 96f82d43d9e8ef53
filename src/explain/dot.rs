//! A graph in Graphviz's Dot language: a cluster for each block, bold edges for control and thin
//! ones for values.

use std::collections::HashMap;

use sealift_ir::{Graph, Role, Schedule, values_needed};
use sealift_passes::Journal;

use super::{Error, Explanation};
use crate::{Options, PassOptions};

/// The stage that leaves Cranelift IR instead of a graph.
const CLIF: &str = "clif";

/// The pass or stage called `name`, if it leaves a graph under these options. That can be known
/// before anything is compiled or run.
pub fn step_with_graph(name: &str, options: &Options) -> Result<&'static str, Error> {
    let mut known = PassOptions::names_to_dump();
    known.retain(|&step| step != CLIF && options.passes.is_enabled(step));
    let found = known.iter().copied().find(|step| step.eq_ignore_ascii_case(name));
    found.ok_or_else(|| Error::NoGraph { name: name.to_owned(), known })
}

pub(super) fn graph(explanation: &Explanation, journal: &Journal, step: &str) -> String {
    let runs = journal.steps.iter().filter(|it| it.name == step);
    let name = explanation.body_name(journal);
    let Some((graph, schedule)) = runs.filter_map(|it| it.snapshot.as_ref()?.graph()).next_back()
    else {
        return format!("// {step} did not run on {}\n", quote(&name));
    };
    let title = quote(&format!("{name} after {step}"));
    format!(
        "digraph {{\n  label={title}; labelloc=t;\n  node [fontname=monospace, fontsize=10];\n{}{}}}\n",
        nodes(graph, schedule),
        edges(graph, schedule),
    )
}

/// A value may be in several blocks, so a node is known by its block as well.
fn nodes(graph: &Graph, schedule: &Schedule) -> String {
    let listing = schedule.to_text(graph);
    let (mut lines, mut text) = (listing.lines(), String::new());
    for &block in schedule.cfg.order() {
        text += &format!("  subgraph cluster_{block} {{\n    label=\"\"; color=gray;\n");
        for (&node, line) in schedule.nodes(block).iter().zip(&mut lines) {
            let shape = if graph.role(node) == Role::Floating { "ellipse" } else { "box" };
            text += &format!("    {block}_{node} [shape={shape}, label={}];\n", quote(line.trim()));
        }
        text += "  }\n";
    }
    text
}

fn edges(graph: &Graph, schedule: &Schedule) -> String {
    let (cfg, mut text) = (&*schedule.cfg, String::new());
    let mut definitions = HashMap::<_, Vec<_>>::new();
    for &block in cfg.dominator_order() {
        let mut previous = None;
        for &node in schedule.nodes(block) {
            values_needed(graph, cfg, block, node, |value| {
                let mut homes = definitions.get(&value).into_iter().flatten();
                if let Some((home, definer)) =
                    homes.rfind(|it: &&(_, _)| cfg.dominates(it.0, block))
                {
                    text += &format!("  {home}_{definer} -> {block}_{node} [color=steelblue];\n");
                }
            });
            for &value in graph.pinned(node).iter().chain([&node]) {
                definitions.entry(value).or_default().push((block, node));
            }
            if graph.role(node).is_fixed()
                && let Some(before) = previous.replace(node)
            {
                text += &format!("  {block}_{before} -> {block}_{node} [style=bold, weight=8];\n");
            }
        }
        for &next in cfg.successors(block) {
            let (last, first) = (cfg.last(block), cfg.first(next));
            let style =
                if cfg.is_retreating(block, next) { "dashed, constraint=false" } else { "bold" };
            text += &format!("  {block}_{last} -> {next}_{first} [style={style}];\n");
        }
    }
    text
}

/// Graphviz reads backslashes and HTML's entities in a label.
fn quote(printable: &str) -> String {
    format!("\"{}\"", printable.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;"))
}
