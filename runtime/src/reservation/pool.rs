//! The restored regions that wait for their modules' next instances.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{io, mem, ptr};

use super::{Blueprint, Region};

/// Enough for every core of a large machine to have one ready. Beyond it the oldest goes.
const MOST_IDLE: usize = 128;

/// Each region with the address of its blueprint, oldest first.
type Idle = VecDeque<(usize, Region)>;

/// Regions are unmapped only after this lock is released.
fn idle() -> MutexGuard<'static, Idle> {
    static IDLE: Mutex<Idle> = Mutex::new(Idle::new());
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn key(blueprint: &Blueprint) -> usize {
    ptr::from_ref(blueprint).addr()
}

/// The blueprint's newest region, which is the likeliest to be in a cache.
pub(super) fn take(blueprint: &Blueprint) -> Option<Region> {
    let mut idle = idle();
    let position = idle.iter().rposition(|&(owner, _)| owner == key(blueprint))?;
    idle.remove(position).map(|(_, region)| region)
}

/// The blueprint must not move until it is [evicted](evict).
pub(super) fn put(blueprint: &Blueprint, region: Region) {
    let mut idle = idle();
    let oldest = if idle.len() == MOST_IDLE { idle.pop_front() } else { None };
    idle.push_back((key(blueprint), region));
    drop((idle, oldest));
}

/// Unmaps all of a blueprint's regions.
pub(super) fn evict(blueprint: &Blueprint) {
    while take(blueprint).is_some() {}
}

/// Runs `map`, and if that fails, once more with the address space that idle regions held.
pub(super) fn with_room<T>(map: impl Fn() -> io::Result<T>) -> io::Result<T> {
    map().or_else(|_| {
        let regions = mem::take(&mut *idle());
        drop(regions);
        map()
    })
}
