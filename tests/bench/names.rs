//! Users' text stays text in every output.

use crate::{Benchmark, Folder, HELLO, module};

const NAME: &str = "<img src=x>\"'`|[a](b)@\u{1b}[2J\n# \u{202e}函数";
const ON_TERMINAL: &str = "<img src=x>\"'`|[a](b)@\\u{1b}[2J\\n# \\u{202e}函数";
const IN_HTML: &str = "&lt;img src=x&gt;&quot;'`|[a](b)@\\u{1b}[2J\\n# \\u{202e}函数";

fn bench(folder: &Folder, words: &[&str]) -> (Benchmark, String) {
    let run = folder.bench_words(&[&["--html=page", "--markdown=md"], words].concat());
    let [page, markdown] = ["page", "md"].map(|name| folder.text(name));
    let terminal = format!("{}{}", run.stdout, run.stderr);
    for output in [&terminal, &page, &markdown] {
        assert!(!output.contains(['\u{1b}', '\u{202e}']) && !output.contains("\n# "), "{output}");
    }
    assert!(terminal.contains(ON_TERMINAL) && page.contains(IN_HTML) && !page.contains("<img"));
    (run, markdown)
}

#[test]
fn in_figures() {
    let folder = Folder::new(HELLO);
    let export: String = NAME.bytes().map(|byte| format!("\\{byte:02x}")).collect();
    folder.write(NAME, module(&format!(r#"(func (export "{export}"))"#)));
    let baseline = format!("{NAME}.json");
    folder.bench_words(&["--save-baseline", &baseline, "in.wat"]).succeeded();
    let command = shell_words::join(["echo", NAME]);
    let (run, markdown) = bench(
        &folder,
        &["--vs", NAME, "--vs-command", &command, "--baseline", &baseline, "--invoke", NAME, NAME],
    );
    assert_eq!([&run.json["variants"][0]["name"], &run.json["workload"]["export"]], [NAME; 2]);
    let mut outside_code = markdown.split("``").step_by(2);
    assert!(markdown.contains(ON_TERMINAL) && !outside_code.any(|text| text.contains("<img")));
}

#[test]
fn in_a_failure() {
    let folder = Folder::new("");
    folder.write(
        NAME,
        module(
            r#"(data (i32.const 0) "<img>\1b[2J\n# ```\r<img>")
           (func (@name "<img>\1b[2J\n# ") (export "_start")
             (call $print (i32.const 2) (i32.const 21)) unreachable)"#,
        ),
    );
    let (run, markdown) = bench(&folder, &[NAME]);
    assert_eq!(run.json["failure"]["stderr"], "<img>\u{1b}[2J\n# ```\r<img>");
    let mut details = markdown.lines().filter(|line| line.contains("<img>"));
    assert!(details.clone().count() == 3 && details.all(|line| line.starts_with("    ")));
}
