//! Random modules with random hints, run by Sealift and by the wasmi interpreter side by side.
//!
//! `SEALIFT_CASES` sets the number of modules from each generator, and `SEALIFT_SEED` the first
//! seed. A module stays in the target directory's `tmp/differential` unless it passes, so it is
//! there after a crash too.

mod compare;
mod counted;
mod engine;
mod hints;
mod laziness;
mod objects;
mod oracle;
mod relaxed;
mod smith;
mod structured;
mod subject;
mod values;

use std::num::NonZeroU32;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, fs, thread};

use fastrand::Rng;
use sealift::{Options, Placement};
use sealift_ir::RangeBudget;

use compare::{Case, Tally};

/// Makes a module in the text format.
type Generator = fn(&mut Rng) -> String;

/// Far longer than any case takes, unless it was compiled into an endless loop.
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// More failures than this are most likely the same ones again.
const MAX_FAILURES: usize = 5;

/// One module in this many is also run with instrumentation, and then with its profile.
const PROFILED_ONE_IN: u8 = 4;
/// The same for a run in drafts.
const DRAFTED_ONE_IN: u8 = 3;

#[test]
fn wasm_smith_modules() {
    run_cases("smith", smith::generate, None, 1000, 0.3);
}

#[test]
fn structured_programs() {
    run_cases("structured", structured::generate, None, 600, 0.7);
}

#[test]
fn modules_with_relaxed_simd() {
    run_cases("relaxed", relaxed::generate, Some(relaxed::generate_strict), 60, 0.9);
}

#[test]
fn programs_with_exceptions() {
    let emulate: Generator = structured::with_emulated_exceptions;
    run_cases("exceptions", structured::with_exceptions, Some(emulate), 400, 0.7);
}

#[test]
fn programs_with_objects() {
    run_cases("objects", objects::generate, Some(objects::model), 200, 0.5);
}

#[test]
fn many_guards_in_inlined_code_rebuild_structs() {
    let mut options = Options::default();
    options.passes.failing_guards = NonZeroU32::new(7);
    options.passes.dump_after("escape").unwrap();
    let has_one = |&seed: &u64| {
        let text = objects::generate(&mut Rng::with_seed(seed));
        let dumps = sealift::compile(text, &options).unwrap().dumps;
        dumps.lines().any(|line| line.matches('@').count() > 1 && line.contains("struct "))
    };
    assert!((0..30).filter(has_one).count() >= 10);
}

#[test]
fn counted_loops() {
    run_cases("counted", counted::generate, None, 300, 0.6);
}

#[test]
fn many_counted_loops_are_vectorized() {
    const MODULES: usize = 50;
    let mut options = Options::default();
    options.passes.dump_after("vectorize").unwrap();
    let vectorized_in = |seed| {
        let text = counted::generate(&mut Rng::with_seed(seed as u64));
        let dumps = sealift::compile(text, &options).unwrap().dumps;
        dumps.split("after vectorize").filter(|graph| graph.contains("(u128 ")).count()
    };
    let vectorized: usize = (0..MODULES).map(vectorized_in).sum();
    let loops = MODULES * counted::LOOPS_PER_MODULE;
    println!("{vectorized} of {loops} loops are vectorized");
    assert!(3 * vectorized > loops, "too few loops are vectorized");
}

fn setting(name: &str, default: u64) -> u64 {
    let parse = |text: String| text.parse().unwrap_or_else(|error| panic!("{name}: {error}"));
    env::var(name).map_or(default, parse)
}

/// With `emulate`, wasmi runs what that makes instead. At least `returning_share` of all calls must
/// return, since a call that traps early tests little.
fn run_cases(
    name: &str,
    generate: Generator,
    emulate: Option<Generator>,
    cases: u64,
    returning_share: f64,
) {
    let (first, cases) = (setting("SEALIFT_SEED", 0), setting("SEALIFT_CASES", cases));
    assert!(cases > 0, "SEALIFT_CASES must be at least 1");
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("differential");
    fs::create_dir_all(&folder).unwrap();

    let mut total = Tally::default();
    let mut failed = Vec::new();
    for seed in (first..).take(cases as usize) {
        let mut rng = Rng::with_seed(seed);
        let emulation = emulate.map(|emulate| wat::parse_str(emulate(&mut rng.clone())).unwrap());
        let text = generate(&mut rng);
        let files = ["wat", "wasm"].map(|end| folder.join(format!("{name}-{seed}.{end}")));
        fs::write(&files[0], &text).unwrap();
        let module = hints::scatter(&wat::parse_file(&files[0]).unwrap(), &mut rng);
        fs::write(&files[1], &module).unwrap();

        let reference = emulation.unwrap_or_else(|| module.clone());
        let outcome = check_in_time(module, reference, rng);
        if let Ok(Ok(tally)) = outcome {
            total += tally;
            files.iter().try_for_each(fs::remove_file).unwrap();
            continue;
        }
        println!("SEALIFT_SEED={seed} SEALIFT_CASES=1 fails; see {}", files[1].display());
        match outcome {
            Ok(Err(difference)) => println!("{difference}"),
            // The thread cannot be stopped, and may hold the fixed address.
            Err(RecvTimeoutError::Timeout) => panic!("seed {seed} did not end in {TIME_LIMIT:?}"),
            _ => println!("it panicked"),
        }
        failed.push(seed);
        if failed.len() == MAX_FAILURES {
            break;
        }
    }
    assert!(failed.is_empty(), "seeds {failed:?} failed");

    println!("{name}: {cases} modules, {total:?}");
    assert!(total.deoptimizations > cases || cases < 50, "too few guards failed");
    // A few modules, as when a failure is repeated, say nothing about the generator.
    let enough_returned = total.returned as f64 > returning_share * total.calls as f64;
    assert!(enough_returned || cases < 50, "too few calls returned");
}

fn check_in_time(
    module: Vec<u8>,
    reference: Vec<u8>,
    rng: Rng,
) -> Result<Result<Tally, String>, RecvTimeoutError> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        sender.send(check(Case { module: &module, reference: &reference }, &rng))
    });
    receiver.recv_timeout(TIME_LIMIT)
}

/// Compares the engines under both placements. A difference comes with the passes to suspect.
fn check(case: Case<'_>, rng: &Rng) -> Result<Tally, String> {
    let mut total = Tally::default();
    // The placement changes little, so each one also stands for one way of treating guards.
    let mut failing_guards = [None, NonZeroU32::new(rng.clone().u32(1..20))];
    rng.clone().shuffle(&mut failing_guards);
    for (placement, failing_guards) in
        [Placement::Relative, Placement::Fixed].into_iter().zip(failing_guards)
    {
        let mut options =
            Options { placement, lazy: rng.clone().fork().u8(..4) == 0, ..Options::default() };
        options.passes.failing_guards = failing_guards;
        if rng.clone().fork().fork().u8(..3) == 0 {
            options.passes.range_budget = RangeBudget::of(1 << rng.clone().u8(..12));
        }
        options.heap.collects_always = rng.clone().u8(..4) > 0;
        total += compare::run(case, &options, rng.clone()).map_err(|difference| {
            let passes_without = |pass: &&str| {
                let mut options = options.clone();
                options.passes.disable(pass).unwrap();
                compare::run(case, &options, rng.clone()).is_ok()
            };
            let suspects: Vec<_> = sealift::pass_names().filter(passes_without).collect();
            format!("{placement:?}, failing guards {failing_guards:?}: {difference}\npasses whose removal hides it: {suspects:?}")
        })?;
    }
    if rng.clone().u8(..DRAFTED_ONE_IN) == 1 {
        let drafted = || compare::run(case, &laziness::drafting(), rng.clone());
        laziness::without_compiling_ahead(drafted)
            .map_err(|difference| format!("in drafts: {difference}"))?;
    }
    if rng.clone().u8(..PROFILED_ONE_IN) == 0 {
        // The profile comes from other arguments than those that it is then used with.
        let profiled = compare::run_instrumented(case, rng.clone().fork())
            .map_err(|difference| format!("instrumented: {difference}"))?;
        compare::run(Case { module: &profiled, ..case }, &Options::default(), rng.clone())
            .map_err(|difference| format!("with its profile: {difference}"))?;
        let inverted = hints::invert(&profiled);
        compare::run(Case { module: &inverted, ..case }, &Options::default(), rng.clone())
            .map_err(|difference| format!("with its profile inverted: {difference}"))?;
    }
    Ok(total)
}
