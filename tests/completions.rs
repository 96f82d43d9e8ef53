//! `sealift completions`

mod common;

use std::process::Command;

use common::{Finished, SEALIFT};

/// What bash offers for the last of some words.
fn offers(line: &str) -> String {
    let script = r#"source <("$0" completions bash)
        COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _sealift sealift "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo -n "${COMPREPLY[@]}""#;
    Finished::run(Command::new("bash").args(["-c", script, SEALIFT]).args(line.split(' '))).stdout
}

#[test]
fn bash_completes_commands_options_and_passes() {
    assert_eq!(offers("sealift be"), "bench");
    assert_eq!(offers("sealift hints apply --sk"), "--skip-stale");
    assert_eq!(offers("sealift bench --vs-no-pass vec"), "vectorize");
    assert_eq!(offers("sealift run --disable-pass spec"), "speculate");
    assert_eq!(offers("sealift run --dump-after cl"), "clif");
}

#[test]
fn zsh_completes_a_module_as_a_file() {
    Finished::run(Command::new(SEALIFT).args(["completions", "ZSH"]))
        .assert_prints("everything after it goes to the guest:_files");
}
