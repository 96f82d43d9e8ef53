//! Compiles the module to an object for the program's target, and has it linked in.

use std::env;
use std::error::Error;
use std::path::Path;
use std::process::Command;

const MODULE: &str = "../object/counter.wat";

fn main() -> Result<(), Box<dyn Error>> {
    let object = Path::new(&env::var("OUT_DIR")?).join("counter.o");
    let status = Command::new("sealift")
        .args(["compile", MODULE, "--emit", "obj", "--cpu", "baseline"])
        .args(["--target", &env::var("TARGET")?, "-o"])
        .arg(&object)
        .status()
        .map_err(|error| format!("cannot run `sealift`: {error}"))?;
    if !status.success() {
        return Err(format!("cannot compile {MODULE}").into());
    }
    println!("cargo::rustc-link-arg={}", object.display());
    println!("cargo::rerun-if-changed={MODULE}");
    // An object works only with the runtime that it was made for, so it follows that one's changes.
    println!("cargo::rerun-if-changed=../../runtime/src");
    Ok(())
}
