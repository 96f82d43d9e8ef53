use serde_json::{Value, json};

use crate::{Folder, HELLO};

/// What version 1 of the format looks like. Every later release must read it.
const STORED: &str = include_str!("../samples/baseline-1.json");

fn altered(pointer: &str, value: Value) -> String {
    let mut baseline: Value = STORED.parse().unwrap();
    *baseline.pointer_mut(pointer).unwrap() = value;
    baseline.to_string()
}

#[test]
fn a_stored_baseline_opens_however_it_was_saved() {
    let folder = Folder::new(HELLO);
    folder.write("old", format!("\u{feff}{}", STORED.replace('\n', "\r\n")));
    let run = folder.bench("--baseline old in.wat extra").succeeded();
    let comparison = &run.json["comparisons"][0];
    assert_eq!(comparison["against"], "baseline old");
    assert_eq!(comparison["ratios"].as_object().unwrap().len(), 6);
    assert_eq!(comparison["same_output"], true);
    run.assert_prints("baseline old was measured with another export or other arguments.");
}

#[test]
fn a_saved_baseline_opens_and_is_allowed_its_drift() {
    let folder = Folder::new(HELLO);
    folder.bench("--save-baseline old in.wat").succeeded();
    let arguments = "--baseline old --drift 1e9% --max-regression 0% --max-regression code-size=0%";
    let run = folder.bench(&format!("{arguments} --save-baseline old in.wat")).succeeded();
    run.assert_prints("No significant difference between in.wat and baseline old");
    assert_eq!(folder.read("old"), folder.read("report.json"));
}

#[test]
fn a_regression_past_its_threshold_fails_and_keeps_the_baseline() {
    let folder = Folder::new(HELLO);
    for (metric, threshold, sample, code) in [
        ("run", "5%", 1e-14, 3),
        ("run", "5%", 1e9, 0),
        ("code-size", "Code-Size=10%", 1.0, 3),
        ("code-size", "code-size=1e9%", 1.0, 0),
    ] {
        let old = altered(&format!("/variants/0/samples/{metric}"), json!(vec![[sample]; 9]));
        folder.write("old", &old);
        let arguments = "--baseline old --save-baseline old --max-regression";
        let run = folder.bench(&format!("{arguments} {threshold} in.wat"));
        assert_eq!(run.code, code, "{run:?}");
        assert_eq!(run.stdout.contains("regression: "), code == 3);
        assert_eq!(folder.text("old") == old, code == 3);
    }
}

#[test]
fn a_threshold_that_cannot_be_judged_says_so_and_fails_on_request() {
    let folder = Folder::new(HELLO);
    let erratic = altered("/variants/0/samples/run", json!([[1e-12], [1e-5], [1e2]]));
    let arguments =
        "--baseline old --save-baseline old --max-regression 5% --html page --markdown md";
    for (option, code) in [("", 0), ("--fail-undecided", 4)] {
        folder.write("old", &erratic);
        let run = folder.bench(&format!("{arguments} {option} in.wat"));
        let last_line = run.stdout.lines().last().unwrap_or_default();
        assert!(run.code == code && last_line.starts_with("undecided: The run time"), "{run:?}");
        assert_eq!(run.json["undecided"].as_array().unwrap().len(), 1);
        assert!(folder.text("md").contains("**Undecided:**"));
        assert!(folder.text("page").contains(">undecided<"));
        assert_eq!(folder.text("old") == erratic, code == 4);
    }
}

#[test]
fn a_threshold_for_a_metric_that_the_baseline_lacks_is_refused() {
    let folder = Folder::new(HELLO);
    folder.write("old", altered("/variants/0/samples", json!({ "run": [[1.0]] })));
    let run = folder.bench("--baseline old --max-regression code-size=1% in.wat");
    run.assert_error(1, "needs a comparison of the code size");
}

#[test]
fn a_bad_baseline_is_refused() {
    let folder = Folder::new(HELLO);
    let failure = json!({ "variant": "a", "reason": "b", "stderr": "" });
    for (contents, problem) in [
        (STORED[..STORED.len() / 2].into(), "it is not a report of `sealift bench`: EOF"),
        (altered("/format", json!("other")), "it is not a report"),
        (altered("/version", json!(2)), "it has version 2"),
        (altered("/failure", failure), "it records a failure"),
        (altered("/variants", json!([])), "samples are missing"),
        (altered("/variants/0/samples/run", json!([[]])), "samples are missing"),
        (altered("/variants/0/samples/compile", json!([[-1]])), "out of range"),
    ] {
        folder.write("old", &contents);
        folder.bench("--baseline old in.wat").assert_error(1, problem);
    }
}
