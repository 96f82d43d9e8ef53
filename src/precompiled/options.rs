//! The options that outlast a release, as lines of `name=value`.
//!
//! They are those that change what a module may do or how it can be instantiated, and the passes
//! that were turned off. A name or pass that this release does not know is skipped.

use sealift_runtime::abi::Placement;
use sealift_targets::Options;

const FIXED_ADDRESS: &str = "fixed-address";
const MAX_GC_HEAP: &str = "max-gc-heap";
const GC_STRESS: &str = "gc-stress";
const DISABLE_PASS: &str = "disable-pass";

pub(super) fn write(options: &Options) -> String {
    let settings = [
        (FIXED_ADDRESS, (options.placement == Placement::Fixed).to_string()),
        (MAX_GC_HEAP, options.heap.limit.to_string()),
        (GC_STRESS, options.heap.collects_always.to_string()),
    ];
    let passes = options.passes.disabled().iter().map(|&name| (DISABLE_PASS, name.to_owned()));
    settings.into_iter().chain(passes).map(|(name, value)| format!("{name}={value}\n")).collect()
}

/// The options with which to compile again for this machine, unless the text is malformed.
pub(super) fn read(text: &[u8]) -> Option<Options> {
    let mut options = Options::default();
    for line in str::from_utf8(text).ok()?.lines() {
        match line.split_once('=')? {
            (FIXED_ADDRESS, "true") => options.placement = Placement::Fixed,
            (MAX_GC_HEAP, value) => options.heap.limit = value.parse().ok()?,
            (GC_STRESS, value) => options.heap.collects_always = value.parse().ok()?,
            (DISABLE_PASS, name) => drop(options.passes.disable(name)),
            _ => {}
        }
    }
    Some(options)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_options_come_back_and_others_are_skipped() {
        let text = "fixed-address=true\nmax-gc-heap=4096\ngc-stress=true\ndisable-pass=inline\n";
        let later = format!("colour=blue\ndisable-pass=gone\n{text}");
        assert_eq!(write(&read(later.as_bytes()).unwrap()), text);
    }
}
