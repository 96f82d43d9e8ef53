use crate::{Folder, HELLO};

#[test]
fn each_phase_is_sampled_in_several_processes() {
    let run = Folder::new(HELLO).bench("--samples 3 in.wat").succeeded();
    for (metric, processes, samples) in [
        ("run", 5, 3),
        ("instantiate", 5, 1),
        ("run-memory", 5, 1),
        ("compile", 3, 1),
        ("compile-memory", 3, 1),
        ("code-size", 3, 1),
    ] {
        let found = run.samples(0, metric);
        assert_eq!(found.iter().map(Vec::len).collect::<Vec<_>>(), vec![samples; processes]);
        assert!(found.concat().iter().all(|&sample| sample > 0.0), "{metric}");
        assert!(run.json["estimates"][0][metric]["interval"].is_array(), "{metric}");
    }
    assert!(!run.stdout.contains("hello") && run.stderr.is_empty(), "{run:?}");
}

#[test]
fn a_command_gets_a_new_instance_and_the_same_input_each_time() {
    let folder = Folder::new(
        r#"(func (export "_start")
             (if (i32.load (i32.const 0)) (then unreachable))
             (i32.store (i32.const 1004) (i32.const 100))
             (drop (call $read (i32.const 0) (i32.const 1000) (i32.const 1) (i32.const 1008)))
             (call $print (i32.const 1) (i32.const 4))
             (call $exit (i32.ne (i32.load (i32.const 1008)) (i32.const 4))))"#,
    );
    folder.write("input", "abcd");
    let run = folder.bench("--input input --vs-command cat in.wat").succeeded();
    assert_eq!(run.json["comparisons"][0]["same_output"], true);
}

#[test]
fn an_export_is_called_as_often_as_the_plan_says_on_one_initialized_instance() {
    let folder = Folder::new(
        r#"(global $left (mut i32) (i32.const 0))
           (func (export "_initialize") (global.set $left (i32.const 100000000)))
           (func (export "next") (param i32) (result i32)
             (global.set $left (i32.sub (global.get $left) (local.get 0)))
             (global.get $left))"#,
    );
    let arguments = "--invoke next --warmup 7 --samples 2 --batch 50 --vs-command 'echo 99999997'";
    let run = folder.bench(&format!("{arguments} in.wat 3")).succeeded();
    run.assert_prints("Each process did 7 runs to warm up, and took 2 samples of 50 runs.");
    assert_eq!(run.json["comparisons"][0]["same_output"], true);
}

#[test]
fn without_a_warm_up_the_first_sample_is_a_whole_batch() {
    let folder = Folder::new(
        r#"(global $calls (mut i32) (i32.const 0))
           (func (export "f")
             (global.set $calls (i32.add (global.get $calls) (i32.const 1)))
             (if (i32.eq (global.get $calls) (i32.const 10)) (then (call $sleep (i64.const 10_000_000)))))"#,
    );
    let run = folder.bench("--invoke f --warmup 0 --samples 1 --batch 10 in.wat").succeeded();
    let samples = run.samples(0, "run").concat();
    assert!(samples.len() == 5 && samples.iter().all(|&mean| mean >= 0.001), "{samples:?}");
}

#[test]
fn a_slow_start_does_not_make_an_export_pass_for_a_long_one() {
    let folder = Folder::new(
        r#"(func (export "_initialize") (call $sleep (i64.const 300_000_000))) (func (export "f"))"#,
    );
    let run = folder.bench("--invoke f in.wat").succeeded();
    assert_ne!(run.json["plan"]["warmup"], 0);
}

#[test]
fn only_the_marked_part_is_timed() {
    let folder = Folder::new(
        r#"(func (export "_start")
             (call $sleep (i64.const 300_000_000))
             (call $start) (call $sleep (i64.const 1_000_000)) (call $end))"#,
    );
    let run = folder.bench("in.wat").succeeded();
    run.assert_prints("from bench.start to bench.end");
    let shortest = run.samples(0, "run").concat().into_iter().fold(f64::MAX, f64::min);
    assert!((0.001..0.3).contains(&shortest), "{shortest}");
}

#[test]
fn peak_memory_counts_what_the_guest_touches() {
    let folder = Folder::new(
        r#"(func (export "_start")
             (drop (memory.grow (i32.const 1024)))
             (memory.fill (i32.const 0) (i32.const 1) (i32.const 64_000_000)))"#,
    );
    let run = folder.bench("in.wat").succeeded();
    assert!((64e6..128e6).contains(&run.samples(0, "run-memory")[0][0]));
}

#[test]
fn a_report_can_go_to_standard_output() {
    let run = Folder::new(HELLO).bench("--markdown - in.wat").succeeded();
    run.assert_prints("### `in.wat`\n\n| metric | estimate | 99% interval | processes |\n");
    assert!(run.stderr.contains("run time"));
}

#[test]
fn each_call_of_an_export_gets_the_whole_input() {
    let folder = Folder::new(
        r#"(func (export "f")
             (i32.store (i32.const 1004) (i32.const 100))
             (drop (call $read (i32.const 0) (i32.const 1000) (i32.const 1) (i32.const 1008)))
             (if (i32.ne (i32.load (i32.const 1008)) (i32.const 4)) (then unreachable)))"#,
    );
    folder.write("input", "abcd");
    folder.bench("--input input --invoke f --batch 3 in.wat").succeeded();
}

#[test]
fn an_option_after_the_module_is_pointed_out() {
    let run = Folder::new(HELLO).bench("in.wat --max-regression=5% --verbose").succeeded();
    assert_eq!(run.stderr, "warning: --max-regression follows MODULE, so it goes to the guest\n");
}
