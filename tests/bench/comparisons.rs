use crate::{Folder, HELLO};

const HINTED: &str = include_str!("../cases/hinted.wat");

#[test]
fn a_module_is_compared_with_itself_by_every_metric() {
    let run = Folder::new(HELLO).bench("--vs in.wat in.wat").succeeded();
    let comparison = &run.json["comparisons"][0];
    assert_eq!(comparison["ratios"].as_object().unwrap().len(), 6);
    assert_eq!(comparison["ratios"]["code-size"]["estimate"], 1.0);
    assert_eq!(comparison["same_output"], true);
    run.assert_prints("The machine code of in.wat and in.wat again is identical.");
}

#[test]
fn hints_and_passes_change_the_code() {
    let folder = Folder::new("");
    folder.write("in.wat", HINTED);
    let run = folder.bench("--vs-no-hints --vs-no-pass inline --invoke sum in.wat 100").succeeded();
    for (index, name) in [(1, "in.wat without hints"), (2, "in.wat without inline")] {
        let (subject, other) = (&run.json["variants"][0], &run.json["variants"][index]);
        assert_eq!(other["name"], name);
        assert_ne!(other["code"], subject["code"]);
        assert_eq!(other["output"], subject["output"]);
    }
}

#[test]
fn a_command_is_compared_with_a_whole_process() {
    let arguments = "--vs-command 'echo hello' --vs-engine \"echo 'good bye'\" in.wat";
    let run = Folder::new(HELLO).bench(arguments).succeeded();
    for (index, metric, same) in [(0, "process", true), (1, "compiling-process", false)] {
        let comparison = &run.json["comparisons"][index];
        assert_eq!(comparison["ratios"].as_object().unwrap().keys().collect::<Vec<_>>(), [metric]);
        assert_eq!(comparison["same_output"], same);
        assert_eq!([0, index + 1].map(|variant| run.samples(variant, metric).len()), [5, 5]);
    }
    run.assert_prints("The outputs of in.wat and echo 'good bye' differ");
    run.assert_prints("echo hello is timed from its start to its exit");
}

#[test]
fn an_operator_for_a_shell_is_pointed_out_unless_it_is_quoted() {
    let folder = Folder::new(HELLO);
    folder.bench("--vs-command 'echo a | cat' in.wat").assert_warns("`|` is one of its arguments");
    let quoted = folder.bench(r#"--vs-command "echo '|' 'a > b'" in.wat"#);
    assert_eq!((quoted.code, &*quoted.stderr), (0, ""));
}

#[test]
fn output_that_varies_by_itself_is_not_called_different() {
    let folder = Folder::new(
        r#"(func (export "_start")
             (drop (call $random (i32.const 0) (i32.const 16)))
             (call $print (i32.const 1) (i32.const 16)))"#,
    );
    let run = folder.bench("--vs in.wat in.wat").succeeded();
    assert!(run.json["comparisons"][0]["same_output"].is_null());
    run.assert_prints("in.wat does not print the same each time");
}

#[test]
fn what_cannot_be_compared_is_refused_at_once() {
    let folder = Folder::new(HELLO);
    std::os::unix::fs::symlink(".", folder.path("here")).unwrap();
    for (arguments, message) in [
        ("--vs-no-hints", "in.wat has no hints"),
        ("--vs-no-pass inlime", "there is no pass named \"inlime\""),
        ("--vs missing.wasm", "cannot read missing.wasm"),
        ("--input missing", "cannot read missing"),
        ("--max-regression 5%", "needs a comparison of the run time"),
        ("--vs-command true --max-regression compile=5%", "a comparison of the compile time"),
        ("--html in.wat", "it is the input"),
        ("--html ./report.json", "two reports would go to"),
        ("--html here/report.json", "two reports would go to"),
    ] {
        let run = folder.bench(&format!("{arguments} in.wat"));
        run.assert_error(1, message);
        assert!(run.json.is_null(), "{arguments}");
    }
    for arguments in ["--max-regression 0.05", "--max-regression speed=5%", "--vs-command ''"] {
        assert_eq!(folder.bench(&format!("{arguments} in.wat")).code, 2, "{arguments}");
    }
}
