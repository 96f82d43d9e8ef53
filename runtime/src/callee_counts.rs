//! Counts the callees of one indirect call in a fixed space, with the Space-Saving algorithm of
//! Metwally, Agrawal and El Abbadi.

/// A function index and its calls. A pair with no calls is free.
pub(crate) type CalleeCount = [u64; 2];

/// Counts a call of `function`. A callee that has no pair takes over the one with the fewest calls,
/// so the counts add up to all the calls, and any callee with more than an even share has a pair.
pub(crate) fn count(pairs: &mut [CalleeCount], function: u32) {
    let function = u64::from(function);
    let own = pairs.iter().position(|&[callee, calls]| callee == function || calls == 0);
    let Some(mut index) = own.or(pairs.len().checked_sub(1)) else { return };
    pairs[index] = [function, pairs[index][1] + 1];
    // Keeping the most frequent first makes the search short, and puts the rarest last.
    while index > 0 && pairs[index - 1][1] < pairs[index][1] {
        pairs.swap(index - 1, index);
        index -= 1;
    }
}
