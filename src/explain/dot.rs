//! A graph in Graphviz's Dot language: a cluster for each block, bold edges for control and thin
//! ones for values.

use std::collections::HashMap;

use sealift_ir::{Graph, Role, Schedule, values_needed};
use sealift_passes::Journal;

use super::{Error, Explanation};

pub(super) fn graph(
    explanation: &Explanation,
    journal: &Journal,
    step: &str,
) -> Result<String, Error> {
    let graphs =
        journal.steps.iter().filter_map(|it| Some((it.name, it.snapshot.as_ref()?.graph()?)));
    let Some((name, (graph, schedule))) =
        graphs.clone().rfind(|it| it.0.eq_ignore_ascii_case(step))
    else {
        let mut known: Vec<_> = graphs.map(|(name, ..)| name).collect();
        known.sort_unstable();
        known.dedup();
        return Err(Error::NoGraph { name: step.to_owned(), known });
    };
    let title = quote(&format!("{} after {name}", explanation.body_name(journal)));
    Ok(format!(
        "digraph {{\n  label={title}; labelloc=t;\n  node [fontname=monospace, fontsize=10];\n{}{}}}\n",
        nodes(graph, schedule),
        edges(graph, schedule),
    ))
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
