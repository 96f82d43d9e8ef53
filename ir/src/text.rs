//! The scheduled text form of a graph.
//!
//! ```text
//! b0: Start(v0: i32)
//!   v1: i32 = Compare(Lt) v0, 10
//!   If v1 -> b1 (25%), b2 (75%)
//! ```
//!
//! Blocks and values are numbered in the order of printing, so the text shows only the structure.

use std::fmt::{self, Write};

use rustc_hash::FxHashMap;

use crate::hints::Frequency;
use crate::{BlockId, Frequencies, Graph, NodeId, Op, Role, Schedule, Type, When};

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Schedule::as_written(self).to_text(self))
    }
}

impl Schedule {
    /// The text form of `graph` under this schedule.
    pub fn to_text(&self, graph: &Graph) -> String {
        let names = FxHashMap::default();
        let mut printer = Printer { graph, schedule: self, names, text: String::new() };
        let frequencies = Frequencies::new(graph, &self.cfg);
        for &block in self.cfg.order() {
            printer.block(block, frequencies[block]).expect("writing to a string cannot fail");
        }
        printer.text
    }
}

struct Printer<'a> {
    graph: &'a Graph,
    schedule: &'a Schedule,
    names: FxHashMap<NodeId, usize>,
    text: String,
}

impl Printer<'_> {
    fn block(&mut self, block: BlockId, frequency: f64) -> fmt::Result {
        let (graph, cfg) = (self.graph, &self.schedule.cfg);
        let first = cfg.first(block);
        let (label, values) = (self.label(block), self.definitions(graph.pinned(first)));
        write!(self.text, "{label}: {}", graph.class(first).name)?;
        if !values.is_empty() {
            write!(self.text, "({values})")?;
        }
        self.annotations(first)?;
        write!(self.text, "  ; frequency {}", (frequency * 1000.0).round() / 1000.0)?;
        if matches!(cfg.predecessors(block), &[from] if cfg.loops().is_exit(from, block)) {
            self.text += ", loop exit";
        }
        self.text += "\n";
        self.schedule.nodes(block)[1..].iter().try_for_each(|&node| self.node(node, block))
    }

    fn node(&mut self, node: NodeId, block: BlockId) -> fmt::Result {
        let (graph, cfg) = (self.graph, &self.schedule.cfg);
        let defined = match graph.ty(node) {
            Type::Void => self.definitions(graph.pinned(node)),
            _ => self.definitions(&[node]),
        };
        let equals = if defined.is_empty() { "" } else { " = " };
        match graph.op(node) {
            Op::Switch(table) => write!(self.text, "  Switch{:?}", graph.cases(table))?,
            op => write!(self.text, "  {defined}{equals}{op:?}")?,
        }
        if !graph.inputs(node).is_empty() {
            let inputs = self.uses(graph.inputs(node).iter().copied());
            write!(self.text, " {inputs}")?;
        }
        let successors = if graph.role(node).ends_block() { cfg.successors(block) } else { &[] };
        for (index, &next) in successors.iter().enumerate() {
            write!(self.text, "{} {}", if index == 0 { " ->" } else { "," }, self.label(next))?;
            let values = self.uses(cfg.phi_moves(graph, block).map(|(_, value)| value));
            match graph.role(node) {
                Role::Splits => write!(self.text, " ({})", graph.probability(cfg.first(next)))?,
                _ if values.is_empty() => {}
                _ => write!(self.text, "({values})")?,
            }
        }
        self.annotations(node)?;
        writeln!(self.text)
    }

    fn annotations(&mut self, node: NodeId) -> fmt::Result {
        let graph = self.graph;
        match graph.hint(node) {
            Some(Frequency::NeverOptimize) => self.text += " #[never_opt]",
            Some(Frequency::AlwaysOptimize) => self.text += " #[always_opt]",
            Some(Frequency::NEVER_SEEN) => self.text += " #[freq = 0]",
            Some(Frequency::Log2(log)) => {
                write!(self.text, " #[freq = {}]", 2f64.powi(log.into()))?
            }
            None => {}
        }
        if graph.is_tail_call(node) {
            self.text += " tail";
        }
        if graph.is_deferred(node) {
            self.text += " deferred";
        }
        for when in When::BOTH {
            for (depth, frame) in
                graph.state(node, when).iter().flat_map(|&s| graph.frames(s)).enumerate()
            {
                let name = match graph.op(frame) {
                    Op::FrameState(function, point) => {
                        format!(
                            "{} f{function}@{point}",
                            if depth == 0 { when.name() } else { "in" }
                        )
                    }
                    Op::VirtualState(number, _) => format!("with struct {number}"),
                    _ => continue,
                };
                let values = self.uses(graph.inputs(frame).iter().copied());
                write!(self.text, " {name}[{values}]")?;
            }
        }
        Ok(())
    }

    fn label(&self, block: BlockId) -> String {
        format!("b{}", self.schedule.cfg.rank(block))
    }

    fn definitions(&mut self, values: &[NodeId]) -> String {
        let graph = self.graph;
        let define = |&value: &NodeId| format!("{}: {}", self.name(value), graph.ty(value));
        values.iter().map(define).collect::<Vec<_>>().join(", ")
    }

    fn uses(&mut self, values: impl Iterator<Item = NodeId>) -> String {
        let graph = self.graph;
        let show = |value| match (graph.op(value), graph.ty(value)) {
            (Op::Const(bits), Type::F32) => format!("{:?}", f32::from_bits(bits as u32)),
            (Op::Const(bits), Type::F64) => format!("{:?}", f64::from_bits(bits as u64)),
            (Op::Const(value), _) => value.to_string(),
            (Op::VectorConst(bytes), _) => format!("{:#034x}", u128::from_le_bytes(bytes)),
            (op, _) if op.class().is_leaf() => format!("{op:?}"),
            _ => self.name(value),
        };
        values.map(show).collect::<Vec<_>>().join(", ")
    }

    fn name(&mut self, value: NodeId) -> String {
        let next = self.names.len();
        format!("v{}", self.names.entry(value).or_insert(next))
    }
}
