//! Random hints, which are mostly wrong and must never change a result.

use fastrand::Rng;
use sealift_ir::Module;
use sealift_ir::hints::{CallTarget, Frequency, Hint, HintKind, Hints, Priority, Site};

/// Gives a module hints of all four standard kinds.
pub fn scatter(binary: &[u8], rng: &mut Rng) -> Vec<u8> {
    let module = Module::parse(binary.to_vec()).unwrap();
    let function_count = module.functions.len() as u32;
    // Without hints, the static estimates get their turn.
    let density = rng.choice([0.0, 0.1, 0.5, 1.0]).unwrap();
    let mut all = Hints::default();
    for index in 0..function_count {
        let Some(body) = module.body(index) else { continue };
        let hints = all.function_mut(index);
        if rng.f64() < density / 2.0 {
            hints.priority = Some(priority(rng));
        }
        if rng.f64() < density / 8.0 {
            hints.set_frequency(0, frequency(rng));
        }
        for instruction in body.get_operators_reader().unwrap().into_iter_with_offsets() {
            let (operator, position) = instruction.unwrap();
            let offset = (position - body.range().start) as u32;
            let site = Site::of(&operator);
            let is_misplaced = rng.u8(..) == 0;
            if (site == Site::Branch || is_misplaced) && rng.f64() < density {
                hints.set_branch(offset, rng.bool());
            }
            let has_targets = (site == Site::IndirectCall || is_misplaced) && rng.f64() < density;
            if has_targets {
                hints.set_call_targets(offset, call_targets(function_count, rng));
            }
            if has_targets || rng.f64() < density / 4.0 {
                hints.set_frequency(offset, frequency(rng));
            }
        }
    }
    all.write_into(binary).unwrap()
}

/// Makes every hint on a branch or a block say the opposite. Counts would give that away.
pub fn invert(binary: &[u8]) -> Vec<u8> {
    let module = Module::parse(binary.to_vec()).unwrap();
    let mut all = Hints::default();
    for (index, hints) in module.hints.functions() {
        for (offset, hint) in HintKind::ALL.into_iter().flat_map(|kind| hints.of_kind(kind)) {
            let opposite = match hint {
                Hint::Branch(likely) => Hint::Branch(!likely),
                Hint::Counts(_) => continue,
                Hint::Frequency(Frequency::NEVER_SEEN) => Hint::Frequency(Frequency::Log2(10)),
                Hint::Frequency(Frequency::Log2(_)) => Hint::Frequency(Frequency::NEVER_SEEN),
                other => other,
            };
            all.function_mut(index).set(offset, opposite);
        }
    }
    all.write_into(binary).unwrap()
}

fn priority(rng: &mut Rng) -> Priority {
    let optimization =
        rng.choice([None, Some(0), Some(1), Some(50), Some(Priority::RUN_ONCE)]).unwrap();
    Priority { compilation: rng.u32(..4), optimization }
}

fn frequency(rng: &mut Rng) -> Frequency {
    match rng.u8(..16) {
        0 => Frequency::NeverOptimize,
        1 | 2 => Frequency::AlwaysOptimize,
        3 | 4 => Frequency::NEVER_SEEN,
        5 | 6 => Frequency::Log2(rng.i8(Frequency::MIN_LOG2..=Frequency::MAX_LOG2)),
        _ => Frequency::Log2(rng.i8(-3..12)),
    }
}

/// A target may have another type, be in no table, or not exist.
fn call_targets(function_count: u32, rng: &mut Rng) -> Vec<CallTarget> {
    let shares: &[u8] = rng.choice([&[100][..], &[95], &[70, 25], &[40, 30, 30], &[1]]).unwrap();
    let target = |&percent| CallTarget { function: rng.u32(..=function_count), percent };
    shares.iter().map(target).collect()
}
