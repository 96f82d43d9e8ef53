//! `sealift hints`, through the command line.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

const HINTED: &str = include_str!("cases/hinted.wat");

/// A folder to run in, which starts with `hinted.wat`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("hinted.wat", HINTED);
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    /// The standard output and error of a success, or the standard error of a failure.
    fn hints(&self, arguments: &str) -> Result<(String, String), String> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sealift"));
        command.current_dir(&self.0).arg("hints").args(arguments.split(' '));
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        if output.status.success() { Ok((stdout, stderr)) } else { Err(stderr) }
    }

    /// Saves the hints of `hinted.wat` as `sum.hints`, and returns them.
    fn save_hints(&self) -> String {
        let (listing, warnings) = self.hints("show hinted.wat").unwrap();
        assert_eq!(warnings, "");
        self.write("sum.hints", &listing);
        listing
    }
}

#[test]
fn show_then_apply_restores_a_stripped_module() {
    let folder = Folder::new();
    folder.save_hints();
    folder.hints("strip hinted.wat -o plain.wasm").unwrap();
    assert!(folder.hints("show plain.wasm").unwrap().1.contains("no hints"));
    folder.hints("apply plain.wasm sum.hints -o out.wasm").unwrap();
    assert_eq!(folder.read("out.wasm"), sealift::text::assemble(None, HINTED.as_bytes()).unwrap());
}

#[test]
fn stale_hints_fail_unless_they_are_skipped() {
    let folder = Folder::new();
    folder.write("sum.hints", folder.save_hints() + "fn double #[always_opt]\n");
    folder.write("new.wat", HINTED.replace("(i32.const 1000)", "(i32.const 1001)"));
    folder.write("out.wasm", "untouched");

    let error = folder.hints("apply new.wat sum.hints -o out.wasm").unwrap_err();
    assert!(error.contains("another build of `sum`") && error.contains("--skip-stale"), "{error}");
    assert_eq!(folder.read("out.wasm"), b"untouched");

    let (_, warnings) = folder.hints("apply new.wat sum.hints -o out.wasm --skip-stale").unwrap();
    assert!(warnings.contains("sum.hints:5:4"), "{warnings}");
    let (listing, _) = folder.hints("show out.wasm").unwrap();
    assert!(listing.contains("#[always_opt]") && !listing.contains("fn sum"), "{listing}");
}

#[test]
fn failures_name_their_cause_and_spare_the_inputs() {
    let folder = Folder::new();
    let listing = folder.save_hints();
    folder.write("typo.hints", listing.replace("#[unlikely]", "#[rare]"));
    for (arguments, cause) in [
        ("apply hinted.wat typo.hints -o out.wasm", "typo.hints:7:13"),
        ("apply hinted.wat absent.hints -o out.wasm", "absent.hints"),
        ("apply hinted.wat sum.hints -o sum.hints", "is the input"),
        ("strip hinted.wat -o hinted.wat", "is the input"),
        ("show hinted.wat --function product", "\"product\""),
    ] {
        let error = folder.hints(arguments).unwrap_err();
        assert!(error.contains(cause), "{arguments}: {error}");
    }
    assert!(!folder.0.path().join("out.wasm").exists());
    assert_eq!(folder.read("sum.hints"), listing.as_bytes());
}

#[test]
fn a_malformed_section_is_reported_and_can_be_stripped() {
    let folder = Folder::new();
    folder.write("bad.wat", r#"(@custom "metadata.code.instr_freq" "\01") (func)"#);
    assert!(folder.hints("show bad.wat").unwrap().1.contains("metadata.code.instr_freq"));
    folder.hints("strip bad.wat -o out.wasm").unwrap();
    assert_eq!(folder.read("out.wasm"), wat::parse_str("(func)").unwrap());
}
