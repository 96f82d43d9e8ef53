//! Checking a page's blocks, each by its language.

use std::fs;
use std::path::Path;

use sealift::Options;

use crate::common::{Finished, Folder};
use crate::page::{Block, Page};
use crate::{ROOT, samples};

const NOT_RUN: &str = "# Not run in CI: ";

/// What is counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Checked {
    Command,
    CommandWithOutput,
    CommandOfCiScript,
    Example,
    Doctest,
    Diagram,
    BlockNotRun,
}

type Outcome<T> = Result<T, String>;

/// An outcome for each block. Later blocks see the files that earlier ones made.
pub fn check(page: &Page) -> Vec<Outcome<Vec<Checked>>> {
    let folder = samples::folder();
    let check = |block: &Block| {
        let place = |failure| format!("{}:{}: {failure}", page.path.display(), block.line);
        check_block(page, block, &folder).map_err(place)
    };
    page.blocks.iter().map(check).collect()
}

fn check_block(page: &Page, block: &Block, folder: &Folder) -> Outcome<Vec<Checked>> {
    let text = block.text.as_str();
    let checked = match Vec::from_iter(block.info.split_whitespace())[..] {
        ["sh"] if text.starts_with(NOT_RUN) => Checked::BlockNotRun,
        ["sh"] => return commands(text).iter().map(|line| command(folder, line)).collect(),
        ["console"] => {
            let text = text.strip_prefix("$ ").ok_or("it starts with no command")?;
            return text.trim_end().split("\n$ ").map(|step| transcript(folder, step)).collect();
        }
        ["wat"] => {
            sealift::compile(text, &Options::default()).map_err(|error| error.to_string())?;
            Checked::Example
        }
        ["c"] => {
            folder.write("fragment.h", text);
            let inputs = "tests/manual/fragment.c target/release/libsealift_c.a -lm -Wl,-S";
            command(folder, &format!("cc -Werror -I. -Ic/include {inputs}; ./a.out"))?;
            Checked::Example
        }
        ["hints", file] => {
            folder.write(file, text);
            let uses = |other: &Block| other.line > block.line && other.text.contains(file);
            ensure(page.blocks.iter().any(uses), || format!("no command uses {file}"))?;
            Checked::Example
        }
        ["rust"] => {
            let inclusion = format!("include_str!(\"../{}\")", page.path.display());
            ensure(read("src/lib.rs").contains(&inclusion), || "it is no doctest".into())?;
            Checked::Doctest
        }
        ["text"] => Checked::Diagram,
        _ => return Err(format!("there is no check for the language {:?}", block.info)),
    };
    Ok(vec![checked])
}

fn commands(script: &str) -> Vec<String> {
    let is_command = |line: &&str| !line.is_empty() && !line.starts_with('#');
    script.replace("\\\n", "").lines().filter(is_command).map(String::from).collect()
}

fn command(folder: &Folder, line: &str) -> Outcome<Checked> {
    if line.starts_with("cargo ") {
        let line = line.split('#').next().unwrap().trim_end();
        let is_run = [".ci/run", ".ci/install"].iter().any(|script| read(script).contains(line));
        ensure(is_run, || format!("no script in .ci/ runs `{line}`"))?;
        return Ok(Checked::CommandOfCiScript);
    }
    let Finished { code, stdout, .. } = samples::run(folder, line);
    ensure(code == 0, || format!("`{line}` exited with {code}:\n{stdout}"))?;
    Ok(Checked::Command)
}

/// A command, and on the following lines what it prints.
fn transcript(folder: &Folder, step: &str) -> Outcome<Checked> {
    let (line, shown) = step.split_once('\n').unwrap_or((step, ""));
    let Finished { code, stdout, .. } = samples::run(folder, line);
    let is_true = (code != 0) == shown.starts_with("error") && matches(shown, stdout.trim_end());
    ensure(is_true, || format!("`{line}` exited with {code}:\n{stdout}"))?;
    Ok(Checked::CommandWithOutput)
}

/// `...` in the pattern stands for any text.
fn matches(pattern: &str, text: &str) -> bool {
    let Some((start, pattern)) = pattern.split_once("...") else { return pattern == text };
    let (middle, end) = pattern.rsplit_once("...").unwrap_or(("", pattern));
    let inner = text.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    let after = |rest, piece| Some(str::split_once(rest, piece)?.1);
    inner.and_then(|inner| middle.split("...").try_fold(inner, after)).is_some()
}

fn ensure(condition: bool, failure: impl FnOnce() -> String) -> Outcome<()> {
    if condition { Ok(()) } else { Err(failure()) }
}

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

#[test]
fn a_block_that_is_wrong_fails() {
    let folder = samples::folder();
    for (info, text, is_right) in [
        ("console", "$ seq 5\n1\n...\n3\n...\n5\n", true),
        ("console", "$ seq 5\n1\n...\n6\n...\n5\n", false),
        ("console", "$ echo a\n$ true\n", false),
        ("console", "$ echo a; false\na\n", false),
        ("console", "$ echo error\nerror\n", false),
        ("sh", "true\nsealift run missing.wasm | cat\n", false),
        ("sh", "cargo frobnicate\n", false),
        ("wat", "(func (result i32))", false),
        ("c", "check(sealift_error_new(\"no\"));", false),
        ("hints unused.hints", "sealift-hints 1\n", false),
        ("rust", "fn main() {}", false),
        ("", "sealift\n", false),
    ] {
        let block = Block { line: 1, info: info.into(), text: text.into() };
        assert_eq!(check_block(&Page::default(), &block, &folder).is_ok(), is_right, "{text}");
    }
}
