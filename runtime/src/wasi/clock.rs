//! Clocks.

use rustix::time::{self, ClockId, Timespec};

use super::Wasi;
use super::errno::{Errno, Result};
use super::memory::{Memory, Out};

const NANOSECONDS_PER_SECOND: u64 = 1_000_000_000;

pub fn host_clock(id: u32) -> Result<ClockId> {
    let clocks =
        [ClockId::Realtime, ClockId::Monotonic, ClockId::ProcessCPUTime, ClockId::ThreadCPUTime];
    clocks.get(id as usize).copied().ok_or(Errno::INVAL)
}

pub fn now(clock: ClockId) -> u64 {
    nanoseconds(time::clock_gettime(clock))
}

/// WASI's timestamp for `time`, or the nearest one: they span the years 1970 to 2554.
pub fn nanoseconds(time: Timespec) -> u64 {
    u64::try_from(time.tv_sec).map_or(0, |seconds| {
        seconds.saturating_mul(NANOSECONDS_PER_SECOND).saturating_add(time.tv_nsec as u64)
    })
}

pub fn timespec(nanoseconds: u64) -> Timespec {
    Timespec {
        tv_sec: (nanoseconds / NANOSECONDS_PER_SECOND) as i64,
        tv_nsec: (nanoseconds % NANOSECONDS_PER_SECOND) as i64,
    }
}

pub fn clock_res_get(_: &mut Wasi, memory: &mut Memory, id: u32, out: Out<u64>) -> Result {
    memory.put(out, nanoseconds(time::clock_getres(host_clock(id)?)));
    Ok(())
}

pub fn clock_time_get(
    _: &mut Wasi,
    memory: &mut Memory,
    id: u32,
    _precision: u64,
    out: Out<u64>,
) -> Result {
    memory.put(out, now(host_clock(id)?));
    Ok(())
}
