//! Tells the `sealift` package where these sources are, so that it can build the launcher.

fn main() {
    println!(
        "cargo::metadata=manifest={}",
        std::env::var("CARGO_MANIFEST_PATH").expect("set by Cargo")
    );
    println!("cargo::rerun-if-changed=build.rs");
}
