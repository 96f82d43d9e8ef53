//! Counts the callees of one indirect call in a fixed space, with the Space-Saving algorithm of
//! Metwally, Agrawal and El Abbadi.

use crate::abi::CalleeCount;

/// Counts a call, and leaves the callee's entry at `home`, where compiled code looks for it.
///
/// A callee without an entry takes over the one with the fewest calls. So the counts add up to all
/// the calls, and any callee with more than an even share of them has an entry.
pub(crate) fn count(entries: &mut [CalleeCount], home: usize, reference: u64, function: u32) {
    let own = entries.iter().position(|entry| entry.reference == reference);
    let rarest = || (0..entries.len()).min_by_key(|&index| (entries[index].calls, index != home));
    entries.swap(own.or_else(rarest).unwrap_or(home), home);
    let calls = entries[home].calls + 1;
    entries[home] = CalleeCount { reference, function: function.into(), calls };
}
