//! Builds the launcher, the runtime's binary from which standalone executables are made.
//!
//! Stable Cargo cannot depend on a binary, so this runs a second Cargo on the runtime's sources.

use std::env;
use std::path::PathBuf;
use std::process::Command;

const LAUNCHER: &str = "sealift-launcher";

/// The launcher is small and fast however Sealift itself is being built.
const PROFILE: [(&str, &str); 6] = [
    ("OPT_LEVEL", "3"),
    ("LTO", "fat"),
    ("CODEGEN_UNITS", "1"),
    ("PANIC", "abort"),
    ("DEBUG", "false"),
    ("STRIP", "symbols"),
];

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|error| panic!("{name}: {error}"))
}

fn main() {
    let manifest = PathBuf::from(variable("DEP_SEALIFT_RUNTIME_MANIFEST"));
    let directory = PathBuf::from(variable("OUT_DIR")).join("launcher");
    let target = variable("TARGET");

    let status = Command::new(variable("CARGO"))
        .args(["build", "--release", "--bin", LAUNCHER, "--target", &target])
        .arg("--manifest-path")
        .arg(&manifest)
        // The outer Cargo holds the locks on its own directories.
        .env("CARGO_TARGET_DIR", &directory)
        .env("CARGO_BUILD_BUILD_DIR", &directory)
        .envs(PROFILE.map(|(key, value)| (format!("CARGO_PROFILE_RELEASE_{key}"), value)))
        // Neither Clippy nor flags such as `target-cpu=native` belong in users' executables.
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env("CARGO_ENCODED_RUSTFLAGS", "")
        .status()
        .expect("Cargo can be run");
    assert!(status.success(), "building {LAUNCHER} failed");

    let launcher = directory.join(target).join("release").join(LAUNCHER);
    println!("cargo::rustc-env=SEALIFT_LAUNCHER={}", launcher.display());
    println!("cargo::rerun-if-changed={}", manifest.display());
    println!("cargo::rerun-if-changed={}", manifest.with_file_name("src").display());
}
