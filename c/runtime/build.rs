//! Tells the `sealift` package where these sources are, so that it can build the library.

fn main() {
    println!(
        "cargo::metadata=folder={}",
        std::env::var("CARGO_MANIFEST_DIR").expect("set by Cargo")
    );
    println!("cargo::rerun-if-changed=build.rs");
}
