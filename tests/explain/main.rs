//! `sealift explain`, as a user meets it. `tests/page` drives its page in a browser.

#[path = "../common/mod.rs"]
mod common;

mod corpus;
mod verdicts;

use common::{Finished, Folder};

const HINTED: &str = include_str!("../cases/hinted.wat");
const HOSTILE: &str = include_str!("../cases/hostile_names.wat");

impl Folder {
    fn new(module: &str) -> Self {
        Self::with("in", module)
    }

    fn explain(&self, arguments: &str) -> Finished {
        self.sealift(&format!("explain {arguments}"))
    }
}

impl Finished {
    /// The words of each row of the table with this title.
    fn rows(&self, title: &str, first_column: &str) -> Vec<Vec<&str>> {
        let table = self.stdout.split("\n\n").find(|part| part.starts_with(title));
        let lines = table.unwrap_or_else(|| panic!("no {title} in {self:?}")).lines();
        let rows = lines.skip_while(|line| !line.trim_start().starts_with(first_column)).skip(1);
        rows.map(|row| row.split_whitespace().collect()).collect()
    }
}

#[test]
fn the_summary_covers_functions_calls_and_passes_without_running_anything() {
    let summary = Folder::new(HINTED).explain("in");
    assert!(summary.stdout.starts_with("in: 3 of 3 functions have code"), "{summary:?}");
    assert_eq!(summary.rows("Hottest functions", "Work")[0].last(), Some(&"sum"));
    assert!(summary.stdout.contains("inlined double: it adds about"), "{summary:?}");
    summary.assert_prints("sum+22 (generic)");
    assert_eq!(summary.rows("Compile time by pass", "Share").len(), 10);

    let untouched = Folder::new(r#"(func (export "_start") unreachable)"#).explain("in");
    assert_eq!((untouched.code, &*untouched.stderr), (0, ""));
}

#[test]
fn a_module_without_code_has_a_page() {
    let folder = Folder::new("(module)");
    assert_eq!(folder.explain("in -o out --dot graph").code, 0);
    assert!(folder.text("out").contains("0 of 0"));
}

#[test]
fn a_profile_ranks_the_functions() {
    let folder = Folder::new(
        r#"(func $cold (@metadata.code.sealift.branch_counts "\01\01") (export "a") (loop (loop (br_if 0 (i32.const 0)))))
           (func $hot (@metadata.code.sealift.branch_counts "\01\03") (export "b"))"#,
    );
    let summary = folder.explain("in");
    let rows = summary.rows("Hottest functions", "Share");
    let shares: Vec<_> = rows.iter().map(|row| (row[0], *row.last().unwrap())).collect();
    assert_eq!(shares, [("75.0%", "hot"), ("25.0%", "cold")]);
}

#[test]
fn a_run_credits_its_time_to_the_inlined_callee() {
    let folder = Folder::new(
        r#"(func $spin (param $n i32) (result i32) (local $x i32)
             (loop (local.set $x (i32.mul (i32.xor (local.get $x) (local.get $n)) (i32.const 77)))
               (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
             (local.get $x))
           (func $main (export "main") (param i32) (result i32)
             (local.get 0) (@metadata.code.instr_freq (always_opt)) call $spin)"#,
    );
    let summary = folder.explain("in --invoke main 300000000");
    let rows = summary.rows("Hottest functions", "Own");
    let percent = |word: &str| word.trim_end_matches('%').parse::<f64>().unwrap();
    assert_eq!([rows[0].last(), rows[1].last()], [Some(&"spin"), Some(&"main")]);
    assert!(percent(rows[0][0]) > 50.0 && percent(rows[0][1]) == 0.0, "{summary:?}");
    assert!(percent(rows[1][1]) >= percent(rows[0][0]), "{summary:?}");
}

#[test]
fn a_run_says_which_guards_failed_how_often() {
    let folder = Folder::new(HINTED);
    let passing = folder.explain("in --invoke sum 1000");
    assert!(passing.stdout.starts_with("999000\n") && passing.stdout.contains("Failures: 0."));

    let failing = folder.explain("in --invoke sum 1001 --function sum");
    assert_eq!(
        failing.rows("Failed guards", "Failures"),
        [["1", "sum+22", "call_indirect", "(type", "0)", "tolerated"]]
    );
    assert!(failing.stdout.contains("failed: failures of this guard in the run: 1"), "{failing:?}");

    let wrong = folder.explain("in --invoke sum 300000");
    let worst = &wrong.rows("Failed guards", "Failures")[0];
    assert_eq!(worst[1..3], ["sum+22", "call_indirect"], "{wrong:?}");
}

#[test]
fn a_guest_that_traps_is_still_explained() {
    let folder = Folder::new(r#"(func (export "_start") unreachable)"#);
    let trapped = folder.explain("in -o out -- --verbose");
    assert!(trapped.code == 134 && trapped.stderr.contains("unreachable"), "{trapped:?}");
    assert!(folder.text("out").contains("to run"));
}

#[test]
fn a_guest_that_never_ends_is_explained_after_its_timeout() {
    let folder = Folder::new(r#"(func $spin (export "_start") (loop (br 0)))"#);
    let stopped = folder.explain("in --run --timeout 300ms");
    assert!(stopped.code == 124 && stopped.stdout.contains("spin+1"), "{stopped:?}");
}

#[test]
fn a_function_without_code_is_shown_where_it_is_inlined() {
    let folder = Folder::new(
        r#"(func $inner (result i32) (i32.const 1)) (func $unused)
           (func (export "outer") (result i32) (call $inner))"#,
    );
    let shown = folder.explain("in --function inner").stdout;
    assert!(
        shown.contains("inlined at outer+1.") && shown.contains("outer: function 2"),
        "{shown}"
    );
    assert!(folder.explain("in --function unused").stderr.contains("unused has no code"));
}

#[test]
fn mistakes_are_named_and_write_nothing() {
    let folder = Folder::new(HINTED);
    for (arguments, cause) in [
        ("in -o out --function missing", r#"no function with the name or index "missing""#),
        ("in -o out --function 3", r#"no function with the name or index "3""#),
        ("in -o out --dot graph --dot-after clif", r#"no graph after "clif"; choose from"#),
        ("in -o out --dot out", "two reports would go to out"),
        ("in --dot graph --dot-after inlime --invoke sum 1", r#"no graph after "inlime""#),
        ("in --dot graph --dot-after inline --disable-pass inline", "no graph after"),
        ("in -o out --run", "_start"),
        ("in -o in", "it is the input"),
    ] {
        folder.explain(arguments).assert_error(1, cause);
        assert!(!folder.has("out") && !folder.has("graph"), "{arguments}");
    }
}

#[test]
fn dot_has_the_graph_after_the_chosen_pass() {
    let folder = Folder::new(HINTED);
    let graph = |step| {
        folder.explain(&format!("in --function sum --dot out --dot-after {step}"));
        folder.text("out")
    };
    let (lifted, inlined) = (graph("lift"), graph("INLINE"));
    assert!(lifted.contains(r#"label="sum after lift""#) && lifted.contains("CallIndirect"));
    assert!(inlined.contains("Guard") && inlined.contains("constraint=false"));
    for edge in inlined.lines().filter(|line| !line.contains("label=") && line.contains(" -> ")) {
        let words: Vec<_> = edge.split_whitespace().collect();
        assert!([words[0], words[2]].iter().all(|end| inlined.contains(&format!(" {end} [shape"))));
    }
}

#[test]
fn a_graph_can_go_to_standard_output() {
    let piped = Folder::new(HINTED).explain("in --dot -");
    assert!(piped.stdout.starts_with("digraph {") && piped.stdout.ends_with("}\n"), "{piped:?}");
    piped.assert_warns("Hottest functions");
}

#[test]
fn a_function_is_found_as_it_is_shown() {
    let folder = Folder::new(r#"(func (loop (call 0))) (func $f (export "other") (call 0))"#);
    folder.explain("in --function func[0]").assert_prints("func[0]: function 0");
    folder.explain("in --function other").assert_prints("f: function 1");
}

#[test]
fn a_misplaced_hint_is_only_called_ignored() {
    let folder = Folder::new(
        r#"(@custom "metadata.code.branch_hint" "\01\00\01\01\01\01") (func (export "f") nop)"#,
    );
    let summary = folder.explain("in --function f");
    summary.assert_prints("1 nop\n         ignored: a branch hint belongs on");
}

#[test]
fn names_stay_text_in_every_output() {
    let folder = Folder::new(HOSTILE);
    let summaries =
        ["in", "in --function 1 -o page --dot graph"].map(|it| folder.explain(it).stdout);
    let (page, graph) = (folder.text("page"), folder.text("graph"));
    for output in summaries.iter().chain([&page, &graph]) {
        assert!(output.contains("函数"), "{output}");
        assert!(!output.contains(['\u{1b}', '\u{7}', '\r', '\u{202e}', '\u{9b}']), "{output}");
        assert!(!output.contains("\nforged"), "{output}");
    }
    assert!(summaries[1].contains(r#"</script><img src=x onerror=alert(1)>"&lt;\N"#));
    assert!(!page.contains("<img") && !page.contains("<!--"));
    assert_eq!(page.matches("</script>").count(), page.matches("<script").count());
    assert!(graph.contains(r#"alert(1)>\"&amp;lt;\\N"#), "{graph}");
}
