//! Takes the fingerprint of the compiler's sources.

fn main() -> std::io::Result<()> {
    sealift_fingerprint::export(&["../ir/src", "../passes/src", "../lower/src", "src"])
}
