//! Escape analysis: a struct that never leaves the function becomes one value for each field.
//!
//! ```text
//! v2 = NewStruct v0, v1                Guard v4 before f@3[Virtual(2)] with struct 2[v0, v3]
//! FieldSet(field 1) v2, v3      =>     Return v0
//! Guard v4 before f@3[v2]
//! v5 = FieldGet(field 0) v2
//! Return v5
//! ```
//!
//! A frame state is no escape. It describes the struct instead, and a failing guard builds it. So
//! a struct that escapes only on paths that were pruned is not allocated either.

mod merge;
mod replace;
mod uses;

use sealift_ir::{Budget, Graph, Kind};

use self::uses::Uses;
use crate::pipeline::Subject;
use crate::{canonicalize, dead_code, fold_branches};

/// A round frees the structs that those of the round before held.
const MAX_ROUNDS: usize = 4;

pub(crate) fn run(graph: &mut Graph, subject: Subject<'_>, budget: &Budget) {
    for _ in 0..MAX_ROUNDS {
        if !graph.has(Kind::NewStruct) {
            return;
        }
        let uses = Uses::new(graph);
        if !replace::confined_structs(graph, subject.optimizer.module, &uses, budget)
            && subject.attempt(|| replace_merged_structs(graph, subject, &uses, budget)).is_none()
        {
            return;
        }
        clean_up(graph, subject, budget);
    }
}

/// Does nothing unless every struct that takes a phi's place is replaced in turn. One that stayed
/// would cost time, and could collect while the values of an exception are no roots.
fn replace_merged_structs(
    graph: &mut Graph,
    subject: Subject<'_>,
    uses: &Uses,
    budget: &Budget,
) -> Option<()> {
    let module = subject.optimizer.module;
    let phis = merge::phis_of_structs(graph, subject, uses);
    if phis.is_empty() {
        return None;
    }
    let mut trial = graph.clone();
    let split = |(phi, ty)| merge::split(&mut trial, module, phi, ty, budget);
    let made: Vec<_> = phis.into_iter().map(split).collect::<Option<_>>()?;
    clean_up(&mut trial, subject, budget);
    let uses = Uses::new(&trial);
    replace::confined_structs(&mut trial, module, &uses, budget);
    made.into_iter().all(|object| trial.is_deleted(object)).then(|| *graph = trial)
}

/// Tests of what the fields held may be decided now, and may have looked like escapes.
fn clean_up(graph: &mut Graph, subject: Subject<'_>, budget: &Budget) {
    for pass in [fold_branches::run, canonicalize::run, dead_code::run] {
        graph.settle();
        pass(graph, subject, budget);
    }
    graph.settle();
}
