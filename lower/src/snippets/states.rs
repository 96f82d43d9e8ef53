//! Assigns frame states within a snippet.
//!
//! Only two states exist for a snippet: those before and after the node that it replaces. Code that
//! no effect precedes can resume before the node, and code that exactly one precedes, after it.
//! Anything else could resume at neither, since an effect would be repeated or lost.

use sealift_ir::{BlockMap, Graph, Kind, NodeId, Nodes, Op, Violation, When};

/// How far a snippet has got. An effect steps up by one, and a merge takes the maximum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Progress {
    #[default]
    Before,
    After,
    Invalid,
}

/// Why a snippet is rejected.
#[derive(Debug, thiserror::Error)]
pub(super) enum SnippetError {
    #[error("{0:?} may follow another effect, or itself in a loop, so no frame state fits")]
    SecondEffect(Op),
    #[error("a guard after the effect needs the results of the snippet's only return")]
    NoResults,
    #[error(transparent)]
    Malformed(#[from] Violation),
}

/// Verifies a snippet, and gives each of its guards the state at which it resumes.
pub(super) fn assign(graph: &mut Graph) -> Result<(), SnippetError> {
    for (node, progress) in progress(graph) {
        match (progress, graph.op(node)) {
            (Progress::Invalid, op) => return Err(SnippetError::SecondEffect(op)),
            (Progress::Before, Op::Guard | Op::FailingGuard) => {
                attach(graph, node, When::Before, &[])
            }
            (Progress::After, Op::Guard | Op::FailingGuard) => {
                let &[exit] = &graph.nodes_of(Kind::Return).collect::<Nodes>()[..] else {
                    return Err(SnippetError::NoResults);
                };
                attach(graph, node, When::After, &Nodes::from_slice(graph.inputs(exit)));
            }
            _ => {}
        }
    }
    // This also finds a guard whose results are not yet complete.
    Ok(graph.verify()?)
}

fn attach(graph: &mut Graph, guard: NodeId, when: When, results: &[NodeId]) {
    let state = graph.add_state(Op::SiteState(when), results, None);
    graph.set_state(guard, When::Before, Some(state));
}

/// The progress once each fixed node has run, merges, loop headers and loop exits included. One
/// pass would take a loop with an effect for `After`; only the fixpoint shows it to be `Invalid`.
fn progress(graph: &Graph) -> Vec<(NodeId, Progress)> {
    let cfg = graph.cfg();
    let mut at_end = BlockMap::<Progress>::new();
    loop {
        let (mut nodes, mut changed) = (Vec::new(), false);
        for &block in cfg.order() {
            let incoming = cfg.predecessors(block).iter().map(|&from| at_end[from]);
            let mut progress = incoming.max().unwrap_or_default();
            for node in graph.chain(cfg.first(block)) {
                if !graph.class(node).effects.writes.is_empty() {
                    let is_first = progress == Progress::Before;
                    progress = if is_first { Progress::After } else { Progress::Invalid };
                }
                nodes.push((node, progress));
            }
            changed |= std::mem::replace(&mut at_end[block], progress) != progress;
        }
        if !changed {
            return nodes;
        }
    }
}

#[cfg(test)]
mod tests {
    use sealift_ir::{Probability, Type};

    use super::*;

    /// Builds a snippet from steps: `e` is an effect, `g` a guard, `r` reads the result, `(…)` is
    /// a loop and `[…]` is conditional.
    fn snippet(steps: &str) -> Graph {
        let mut graph = Graph::new([Type::I32], true);
        let input = graph.parameters()[0];
        let (mut result, mut open) = (input, Vec::new());
        for step in steps.chars() {
            match step {
                'e' => _ = graph.append(Op::GlobalSet(0), Type::Void, &[input]),
                'g' => _ = graph.append(Op::Guard, Type::Void, &[input]),
                'r' => result = graph.append(Op::GlobalGet(0), Type::I32, &[]),
                '(' | ']' => {
                    let merge = if step == '(' {
                        *open.push_mut(graph.add_merge(Op::LoopBegin))
                    } else {
                        open.pop().unwrap()
                    };
                    graph.jump(merge, &[]);
                    graph.move_after(merge);
                }
                _ => {
                    let merge = if step == '[' {
                        *open.push_mut(graph.add_merge(Op::Merge))
                    } else {
                        open.pop().unwrap()
                    };
                    let [jumps, goes_on] = graph.branch(input, Probability::EVEN);
                    graph.move_after(jumps);
                    graph.jump(merge, &[]);
                    graph.move_after(goes_on);
                }
            }
        }
        graph.append(Op::Return, Type::Void, &[result]);
        graph
    }

    fn guard_states(steps: &str) -> Result<Vec<When>, SnippetError> {
        let mut graph = snippet(steps);
        assign(&mut graph)?;
        let when = |guard| match graph.op(graph.state(guard, When::Before).unwrap()) {
            Op::SiteState(when) => when,
            other => panic!("{other:?}"),
        };
        let mut states: Vec<_> = graph.nodes_of(Kind::Guard).map(when).collect();
        states.reverse();
        Ok(states)
    }

    #[test]
    fn guards_resume_before_the_effect_or_after_it() {
        assert_eq!(guard_states("gerg").unwrap(), [When::Before, When::After]);
    }

    #[test]
    fn a_merge_is_after_if_any_path_to_it_is() {
        assert_eq!(guard_states("[ge]g").unwrap(), [When::Before, When::After]);
    }

    #[test]
    fn loops_without_effects_pass_the_state_on() {
        let states = guard_states("((g)g)e(g)g").unwrap();
        assert_eq!(states, [When::Before, When::Before, When::After, When::After]);
    }

    #[test]
    fn two_effects_on_a_path_are_rejected() {
        for steps in ["ee", "[e]e", "[e][e]"] {
            assert!(matches!(guard_states(steps), Err(SnippetError::SecondEffect(_))), "{steps}");
        }
    }

    #[test]
    fn an_effect_in_a_loop_is_rejected() {
        for steps in ["(e)", "([e])"] {
            assert!(matches!(guard_states(steps), Err(SnippetError::SecondEffect(_))), "{steps}");
        }
    }

    #[test]
    fn an_effect_in_nested_loops_is_rejected() {
        for steps in ["((e))", "(()e)", "(e())"] {
            assert!(matches!(guard_states(steps), Err(SnippetError::SecondEffect(_))), "{steps}");
        }
    }

    #[test]
    fn a_guard_after_the_effect_must_wait_for_the_results() {
        assert!(matches!(guard_states("egr"), Err(SnippetError::Malformed(_))));
    }
}
