//! Tests for a switch's likeliest cases with plain branches, which are cheaper than an indirect
//! jump and easier to predict. A switch with few cases becomes branches altogether.
//!
//! ```text
//! Switch v0 -> b1 (80%), b2, b3, ...   =>   If v0 == 0 -> b1 (80%), b9
//!                                           b9: Switch v0 -> b2, b3, ...
//! ```

use sealift_ir::hints::Frequency;
use sealift_ir::{Budget, Graph, Kind, NodeId, Op, Probability, Relation};

use crate::pipeline::Subject;
use crate::{Reason, Verdict};

/// A case pays for its test once it takes this share of what the earlier tests leave.
const MIN_SHARE: f64 = 0.3;
/// This many tests in a row cost about as much as the indirect jump.
const MAX_TESTS: usize = 4;

struct Case {
    number: u32,
    begin: NodeId,
    weight: f64,
    /// The indices that lead here, if they are consecutive.
    range: Option<(u32, u32)>,
}

pub(crate) fn run(graph: &mut Graph, subject: Subject<'_>, budget: &Budget) {
    let mut changed = false;
    for switch in graph.nodes_of(Kind::Switch).collect::<Vec<_>>() {
        let verdict = peel(graph, switch, budget);
        subject.remark(graph, switch, verdict);
        changed |= matches!(verdict, Verdict::Peeled { .. });
    }
    if changed {
        graph.remove_unreachable();
    }
}

fn peel(graph: &mut Graph, switch: NodeId, budget: &Budget) -> Verdict {
    let (Op::Switch(table), [index]) = (graph.op(switch), graph.operands(switch)) else {
        unreachable!("the node is a switch")
    };
    if graph.hint(switch) == Some(Frequency::NeverOptimize) {
        return Verdict::NotPeeled(Reason::NeverOptimize);
    } else if !budget.pay(graph.cases(table).len()) {
        return Verdict::NotPeeled(Reason::OutOfBudget);
    }
    let table = graph.cases(table).clone();
    let mut cases = cases(graph, switch, &table);
    let mut tests = 0;
    while let Some(position) = next_to_peel(&cases, MAX_TESTS - tests) {
        if tests == 0 {
            graph.cut_before(switch);
        }
        tests += 1;
        let total: f64 = cases.iter().map(|case| case.weight).sum();
        let case = cases.remove(position);
        let condition = match case.range.expect("only ranges are peeled") {
            (first, u32::MAX) => graph.compare_const(Relation::GeU, index, first.into()),
            (first, last) if first == last => {
                graph.compare_const(Relation::Eq, index, first.into())
            }
            (first, last) => {
                let distance = graph.binary_const(Op::Sub, index, first.into());
                graph.compare_const(Relation::LeU, distance, (last - first).into())
            }
        };
        let [taken, rest] = graph.branch(condition, Probability::from_f64(case.weight / total));
        graph.credit_like(switch);
        graph.hand_over(case.begin, taken);
        graph.move_after(rest);
    }
    if tests == 0 {
        return Verdict::NotPeeled(Reason::NoLikelyCase);
    }
    switch_among(graph, switch, index, &table, &cases);
    Verdict::Peeled { tests, cases_left: cases.len() }
}

fn cases(graph: &Graph, switch: NodeId, table: &[u32]) -> Vec<Case> {
    let case = |(number, &begin)| {
        // No weight is quite zero, so that shares of what is left are always defined.
        let weight = graph.probability(begin).or(Probability::EVEN).to_f64().max(1e-12);
        Case { number, begin, weight, range: None }
    };
    let mut cases: Vec<_> = (0..).zip(graph.successors(switch)).map(case).collect();
    let (mut runs, mut first) = (vec![0; cases.len()], 0);
    for run in table.chunk_by(|a, b| a == b) {
        let (number, end) = (run[0] as usize, first + run.len() as u32);
        let last = if end as usize == table.len() { u32::MAX } else { end - 1 };
        runs[number] += 1;
        cases[number].range = (runs[number] == 1).then_some((first, last));
        first = end;
    }
    cases
}

fn next_to_peel(cases: &[Case], tests_left: usize) -> Option<usize> {
    let ranges = cases.iter().enumerate().filter(|(_, case)| case.range.is_some());
    let can_finish = cases.len() <= tests_left + 1 && ranges.clone().count() + 1 >= cases.len();
    let (position, likeliest) = ranges.min_by(|(_, a), (_, b)| b.weight.total_cmp(&a.weight))?;
    let total: f64 = cases.iter().map(|case| case.weight).sum();
    let pays = can_finish || likeliest.weight >= MIN_SHARE * total;
    (cases.len() > 1 && tests_left > 0 && pays).then_some(position)
}

/// Ends the cursor's block with what is left of the switch.
fn switch_among(graph: &mut Graph, switch: NodeId, index: NodeId, table: &[u32], cases: &[Case]) {
    if let [only] = cases {
        return graph.hand_over(only.begin, graph.cursor());
    }
    // Peeled indices no longer get here, so any case will do for them.
    let renumber = |number| cases.binary_search_by_key(number, |case| case.number).unwrap_or(0);
    let table = graph.add_cases(table.iter().map(|number| renumber(number) as u32).collect());
    let begins = graph.split(Op::Switch(table), index, cases.iter().map(|_| Probability::UNKNOWN));
    graph.set_weights(graph.cursor(), &cases.iter().map(|case| case.weight).collect::<Vec<_>>());
    graph.credit_like(switch);
    for (case, begin) in cases.iter().zip(begins) {
        graph.hand_over(case.begin, begin);
    }
}
