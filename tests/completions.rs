//! `sealift completions`

use std::process::Command;

const SEALIFT: &str = env!("CARGO_BIN_EXE_sealift");

/// What bash offers for the last of some words.
fn offers(line: &str) -> String {
    let script = r#"source <("$0" completions bash)
        COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _sealift sealift "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo -n "${COMPREPLY[@]}""#;
    let output = Command::new("bash").args(["-c", script, SEALIFT]).args(line.split(' ')).output();
    String::from_utf8(output.unwrap().stdout).unwrap()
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
    let output = Command::new(SEALIFT).args(["completions", "ZSH"]).output().unwrap();
    let script = String::from_utf8(output.stdout).unwrap();
    assert!(script.contains("everything after it goes to the guest:_files"), "{script}");
}
