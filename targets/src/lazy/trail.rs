//! Guesses the guest's call stack from the order of its first calls.
//!
//! A function tends to call its callees in the order in which its code names them. So when one is
//! first called, the latest function to name it is taken to be its caller: whatever that had called
//! before has returned, and the callees that it names after this one come next.

use rustc_hash::FxHashMap;
use sealift_ir::Module;

/// Indirect calls only ever add frames, so the innermost few are all that can be trusted.
const TRUSTED_FRAMES: usize = 32;

#[derive(Default)]
pub(super) struct Trail {
    frames: Vec<Frame>,
    /// For each function, the depth of the last frame to name it, and its place among the callees.
    named_at: FxHashMap<u32, (usize, usize)>,
}

struct Frame {
    function: u32,
    /// How many of its callees have been passed, or handed out.
    passed: usize,
}

impl Trail {
    /// Notes the first call of a function.
    pub fn enter(&mut self, module: &Module, function: u32) {
        let callees = |function: u32| &module.functions[function as usize].callees;
        if let Some(&(depth, place)) = self.named_at.get(&function)
            && let Some(caller) = self.frames.get_mut(depth)
            && callees(caller.function).get(place) == Some(&function)
        {
            caller.passed = caller.passed.max(place + 1);
            self.frames.truncate(depth + 1);
        }
        let places = callees(function).iter().enumerate();
        self.named_at.extend(places.map(|(place, &callee)| (callee, (self.frames.len(), place))));
        self.frames.push(Frame { function, passed: 0 });
    }

    /// The functions that [`Self::next`] would give, in that order.
    pub fn upcoming<'a>(&'a self, module: &'a Module) -> impl Iterator<Item = u32> {
        let frames = self.frames.iter().rev().take(TRUSTED_FRAMES);
        let ahead =
            |frame: &Frame| &module.functions[frame.function as usize].callees[frame.passed..];
        frames.flat_map(ahead).copied()
    }

    /// Takes the function that the innermost frames will call next.
    pub fn next(&mut self, module: &Module) -> Option<u32> {
        self.frames.iter_mut().rev().take(TRUSTED_FRAMES).find_map(|frame| {
            let callee = module.functions[frame.function as usize].callees.get(frame.passed)?;
            frame.passed += 1;
            Some(*callee)
        })
    }
}
