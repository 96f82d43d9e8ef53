use std::fs;
use std::path::Path;

use serde_json::json;

use crate::{Folder, HELLO, module};

#[track_caller]
fn assert_fails(folder: &Folder, arguments: &str, reason: &str) {
    folder.write("baseline", "old");
    let run =
        folder.bench(&format!("--save-baseline baseline --html page --markdown md {arguments}"));
    run.assert_error(1, reason);
    assert!(run.json["failure"]["reason"].as_str().unwrap().contains(reason));
    for figures in ["variants", "estimates", "comparisons"] {
        assert_eq!(run.json[figures], json!([]));
    }
    for report in ["page", "md"].map(|name| folder.text(name)) {
        assert!(report.contains(reason) && !report.contains("run time"), "{report}");
    }
    assert_eq!(folder.text("baseline"), "old");
}

#[test]
fn a_guest_that_goes_wrong_has_no_time() {
    for (body, reason) in [
        ("unreachable", "unreachable"),
        ("(call $exit (i32.const 7))", "exited with status 7"),
        ("(call $exit (i32.const 256))", "exited with status 256"),
        ("(call $start)", "without calling bench.end"),
        ("(call $end)", "bench.end was called without bench.start"),
        ("(call $start) (call $start)", "bench.start was called twice"),
    ] {
        let folder = Folder::new(&format!(r#"(func (export "_start") {body})"#));
        assert_fails(&folder, "in.wat", reason);
    }
}

#[test]
fn a_guest_that_hangs_is_killed() {
    for item in [
        r#"(func (export "_start") (loop (br 0)))"#,
        r#"(func (export "_start") (call $sleep (i64.const 1_000_000_000_000)))"#,
        r#"(func $hang (export "_start") (loop (br 0))) (start $hang)"#,
    ] {
        assert_fails(&Folder::new(item), "--timeout 200ms in.wat", "timed out after 200ms");
    }
}

#[test]
fn a_run_that_ends_just_after_its_timeout_has_no_time() {
    let folder = Folder::new(r#"(func (export "_start") (call $sleep (i64.const 401_000_000)))"#);
    assert_fails(&folder, "--timeout 400ms in.wat", "timed out after 400ms");
    let arguments = "--timeout 400ms --vs-command 'sleep 0.401' in.wat";
    assert_fails(&Folder::new(HELLO), arguments, "timed out after 400ms");
}

#[test]
fn an_export_that_fails_only_on_a_later_call_has_no_time() {
    let folder = Folder::new(
        r#"(global $calls (mut i32) (i32.const 0))
           (func (export "third")
             (global.set $calls (i32.add (global.get $calls) (i32.const 1)))
             (if (i32.eq (global.get $calls) (i32.const 3)) (then unreachable)))
           (func (export "quit") (call $exit (i32.const 0)))"#,
    );
    assert_fails(&folder, "--invoke third --warmup 3 in.wat", "unreachable");
    assert_fails(&folder, "--invoke quit in.wat", "exited with status 0");
    assert_fails(&folder, "--invoke absent in.wat", "absent");
}

#[test]
fn the_limits_of_run_apply() {
    let folder = Folder::new(
        r#"(func (export "_start")
             (if (i32.ne (memory.grow (i32.const 1)) (i32.const 1)) (then unreachable)))"#,
    );
    folder.bench("in.wat").succeeded();
    assert_fails(&folder, "--max-memory 64K in.wat", "unreachable");
}

#[test]
fn a_failure_of_the_other_side_is_one_too() {
    let folder = Folder::new(HELLO);
    folder.write("bad.wat", module(r#"(func (export "_start") unreachable)"#));
    assert_fails(&folder, "--vs bad.wat in.wat", "unreachable");
    assert_fails(&folder, "--vs-command false in.wat", "exit status: 1");
    assert_fails(&folder, "--vs-command ./missing in.wat", "cannot start it");
}

#[test]
fn a_timeout_kills_what_a_command_started_and_nothing_else() {
    let folder = Folder::new(HELLO);
    folder.write(
        "hang",
        "(setsid sleep 300 & echo $! >> started); sleep 300 & echo $! >> started; wait",
    );
    let script = r#"sleep 300 > /dev/null 2>&1 & echo $! > inherited
        exec "$0" bench --timeout 2s --vs-command 'sh hang' in.wat"#;
    let stderr = folder.shell(script).stderr;
    let inherited = format!("/proc/{}/status", folder.text("inherited").trim());
    let status = fs::read_to_string(inherited).unwrap();
    folder.shell("kill $(cat inherited)");
    assert!(stderr.contains("timed out after 2s") && !status.contains("zombie"), "{stderr}");

    let started = folder.text("started");
    let is_gone = |pid: &str| !Path::new("/proc").join(pid).exists();
    assert_eq!(started.lines().map(is_gone).collect::<Vec<_>>(), [true; 2]);
}
