//! What holds for the explanation of every module among the passes' tests and the benchmarks.

use std::fs;
use std::path::{Path, PathBuf};

use sealift::explain::Explanation;
use sealift::hints::{Selection, show};
use sealift::{Options, Target};
use serde_json::Value;

fn modules() -> Vec<PathBuf> {
    let entries = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let folders = entries("tests/passes".as_ref()).filter(|path| path.is_dir());
    let folders = folders.chain(["benches/hinted", "benches/proposals"].map(PathBuf::from));
    let files = folders.flat_map(|folder| entries(&folder));
    let modules: Vec<_> = files.filter(|path| path.extension() == Some("wat".as_ref())).collect();
    assert!(modules.len() > 50);
    modules
}

/// The data behind the panes of each body on the page.
fn views(page: &str) -> impl Iterator<Item = Value> {
    page.split(r#"<script id="body-"#).skip(1).map(|rest| {
        let json = rest.split_once('>').unwrap().1.split_once("</script>").unwrap().0;
        serde_json::from_str(json).unwrap()
    })
}

fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

#[test]
fn explaining_changes_no_code_and_all_of_it_is_disassembled() {
    let mut instructions = 0;
    for (path, target) in modules().iter().flat_map(|path| Target::ALL.map(|it| (path, it))) {
        let (module, options) =
            (sealift::read_module(path).unwrap(), Options { target, ..Options::default() });
        let (mut explanation, explained) = Explanation::new("", module, &[], &options).unwrap();
        let plain = sealift::compile_file(path, &options).unwrap();
        assert!(explained.artifact().code == plain.artifact().code, "{path:?} for {target}");

        for view in views(&explanation.page().unwrap()) {
            let mut in_table = false;
            for line in items(&view["machine"]).iter().filter(|line| !line[2].is_null()) {
                let text = line[0].as_str().unwrap();
                assert!(in_table || !text.starts_with('.'), "{path:?} for {target}: {line}");
                in_table = ["jmp r", "br x", ".long"].iter().any(|it| text.starts_with(it));
                instructions += 1;
            }
        }
    }
    assert!(instructions > 5000);
}

#[test]
fn every_hint_has_a_verdict() {
    let mut checked = 0;
    for path in modules() {
        let module = sealift::read_module(&path).unwrap();
        for (function, _) in module.hints.functions() {
            let wanted = [function.to_string()];
            let (explanation, _) =
                Explanation::new("", module.clone(), &wanted, &Options::default()).unwrap();
            let summary = explanation.summary();
            let listing = show(&module, Selection::Functions(&wanted)).unwrap().text;
            for hinted in
                listing.lines().filter(|line| line.starts_with(' ') && line.contains("#["))
            {
                let (offset, hints) = (&hinted[..7], &hinted[hinted.find("#[").unwrap()..]);
                let is_site = |line: &str| {
                    line.contains(offset) && line.contains(&hints[..hints.len().min(40)])
                };
                assert!(summary.lines().any(is_site), "{path:?}: {hinted} in\n{summary}");
                checked += 1;
            }
        }
    }
    assert!(checked > 25);
}
