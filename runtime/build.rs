//! Takes the fingerprint of these sources, and tells the `sealift` package where they are, so that
//! it can build the launcher.

fn main() -> std::io::Result<()> {
    println!(
        "cargo::metadata=folder={}",
        std::env::var("CARGO_MANIFEST_DIR").expect("set by Cargo")
    );
    sealift_fingerprint::export(&["src"])
}
