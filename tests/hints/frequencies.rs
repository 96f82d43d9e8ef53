//! The profiler's frequencies for random control flow, against counts that the host keeps.

use fastrand::Rng;
use sealift::profile::{Profile, Profiler};
use sealift::{Caller, Extern, Function, Options, Store};
use sealift_ir::hints::Frequency;
use wasmparser::Operator;

/// Random control flow around calls of function 0, each of which passes its own number.
fn random_code(rng: &mut Rng, depth: u32, probes: &mut usize) -> String {
    let mut code = String::new();
    for _ in 0..rng.u32(..5) {
        *probes += 1;
        let probe = format!("(call 0 (i32.const {}))", *probes - 1);
        let [a, b, c] = [(); 3].map(|()| rng.u32(..=depth));
        let choice = rng.u32(..if depth < 4 { 12 } else { 5 });
        let mut inner = || random_code(rng, depth + 1, probes);
        code += &match choice {
            0 => format!("(drop {probe}) (br {a})"),
            1 => format!("(br_table {a} {b} {c} {probe})"),
            2..5 => format!("(br_if {a} {probe})"),
            5..7 => format!("(drop {probe}) (block {})", inner()),
            7..9 => format!("(loop (drop {probe}) {})", inner()),
            _ => format!("(if {probe} (then {}) (else {}))", inner(), inner()),
        };
    }
    code
}

#[test]
fn frequencies_agree_with_what_the_host_saw() {
    const CALLS: u32 = 4;
    let (mut finished, mut stopped) = (0, 0);
    for seed in 0..300 {
        let (rng, mut probes) = (&mut Rng::with_seed(seed), 0);
        let code = random_code(rng, 0, &mut probes);
        let text = format!(
            r#"(import "host" "probe" (func (param i32) (result i32))) (func (export "f") {code})"#
        );
        let module = sealift::parse_module(text).unwrap();
        let profiler = Profiler::new(&module).unwrap();

        let mut store = Store::with_data((vec![0_u32; probes], rng.fork()));
        let probe =
            Function::wrap(&mut store, |mut caller: Caller<'_, (Vec<u32>, Rng)>, probe: u32| {
                let (seen, rng) = caller.data_mut();
                seen[probe as usize] += 1;
                let result = rng.u128(..3) as u32;
                if seen[probe as usize] < 12 { Ok(result) } else { Err("stopped".into()) }
            });
        let compiled = profiler.compile(&Options::default()).unwrap().load().unwrap();
        let instance = store.instantiate(&compiled, &[probe.into()]).unwrap();
        let function = store.export(instance, "f").and_then(Extern::function).unwrap();
        let was_stopped = (0..CALLS).filter(|_| store.call(function, &[]).is_err()).count() > 0;
        *(if was_stopped { &mut stopped } else { &mut finished }) += 1;

        let mut profile = Profile::default();
        profiler.collect(&store, instance, &mut profile).unwrap();
        let (hints, body) = (profile.hints(&module), module.body(1).unwrap());
        let operators = body.get_operators_reader().unwrap().into_iter_with_offsets();
        let calls = operators.flatten().filter(|(it, _)| matches!(it, Operator::Call { .. }));
        for ((_, position), &count) in calls.zip(store.data().0.iter()) {
            let hint = hints.function(1).frequency((position - body.range().start) as u32);
            if was_stopped {
                assert!(count == 0 || !hint.unwrap().is_never_seen(), "seed {seed}");
            } else {
                let expected = Frequency::from_ratio(f64::from(count) / f64::from(CALLS));
                assert_eq!(hint.unwrap_or(Frequency::NEVER_SEEN), expected, "seed {seed}");
            }
        }
    }
    assert!(finished > 100 && stopped > 20, "{finished} finished, {stopped} stopped");
}
