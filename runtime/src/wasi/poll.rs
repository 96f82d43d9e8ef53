//! Waiting for clocks and descriptors.

use rustix::event::{self, PollFd, PollFlags};
use rustix::io::Errno as Os;
use rustix::time::ClockId;

use super::clock::{host_clock, now, timespec};
use super::errno::{Errno, Result};
use super::memory::{Memory, Out, Plain};
use super::rights::Rights;
use super::{Wasi, is_cancelled};

/// Each takes room in the host, which untouched pages of zeros would not cost the guest. This is far
/// more than a process usually has descriptors.
const MAX_SUBSCRIPTIONS: u32 = 1 << 16;

const CLOCK: u8 = 0;
const READABLE: u8 = 1;
const WRITABLE: u8 = 2;

/// An event's tag from the guest, error and kind, count of bytes, and hang-up flag.
type Event = [u64; 4];

struct Subscription {
    userdata: u64,
    kind: u8,
    /// A subscription that cannot be waited for fires at once, with its error.
    condition: Result<Condition>,
}

#[derive(Clone, Copy)]
enum Condition {
    /// This many nanoseconds have passed since the call began.
    Elapsed(u64),
    /// The polled descriptor with this index is ready.
    Ready(usize),
    /// A stream in memory is always ready. It has this many bytes to read.
    Buffered(u64),
}

impl Subscription {
    fn decode<'a>(record: [u64; 6], wasi: &'a Wasi, polled: &mut Vec<PollFd<'a>>) -> Result<Self> {
        let [userdata, kind, subject, timeout, _precision, flags] = record;
        let mut watch = |right, interest| {
            let descriptor = wasi.descriptors.get(subject as u32)?;
            if descriptor.buffer(right | Rights::POLL)?.is_some() {
                let unread = if right == Rights::READ { wasi.buffers.unread() } else { 0 };
                return Ok(Condition::Buffered(unread));
            }
            let file = descriptor.file(right | Rights::POLL)?;
            // The count of bytes to read depends on it.
            descriptor.publish_position()?;
            polled.push(PollFd::from_borrowed_fd(file, interest));
            Ok(Condition::Ready(polled.len() - 1))
        };
        let condition = match kind as u8 {
            CLOCK => delay(subject as u32, timeout, flags & 1 != 0).map(Condition::Elapsed),
            READABLE => watch(Rights::READ, PollFlags::IN),
            WRITABLE => watch(Rights::WRITE, PollFlags::OUT),
            _ => return Err(Errno::INVAL),
        };
        Ok(Self { userdata, kind: kind as u8, condition })
    }

    fn timeout(&self) -> Option<u64> {
        match self.condition {
            Err(_) | Ok(Condition::Buffered(_)) => Some(0),
            Ok(Condition::Elapsed(delay)) => Some(delay),
            Ok(Condition::Ready(_)) => None,
        }
    }

    fn event(&self, elapsed: u64, polled: &[PollFd]) -> Option<Event> {
        let event = |errno: Errno, bytes, hung_up: bool| {
            [self.userdata, u64::from(errno.0) | u64::from(self.kind) << 16, bytes, hung_up.into()]
        };
        match self.condition {
            Err(errno) => Some(event(errno, 0, false)),
            Ok(Condition::Elapsed(delay)) => {
                (delay <= elapsed).then(|| event(Errno::SUCCESS, 0, false))
            }
            // Nothing more can come, as when a pipe's writer has gone.
            Ok(Condition::Buffered(unread)) => {
                Some(event(Errno::SUCCESS, unread, self.kind == READABLE))
            }
            // A descriptor in error counts as ready: the transfer that follows says what is wrong.
            Ok(Condition::Ready(index)) => {
                let state = polled[index].revents();
                (!state.is_empty()).then(|| {
                    let waiting = (self.kind == READABLE)
                        .then(|| rustix::io::ioctl_fionread(&polled[index]).ok())
                        .flatten();
                    event(Errno::SUCCESS, waiting.unwrap_or(0), state.contains(PollFlags::HUP))
                })
            }
        }
    }
}

/// The nanoseconds from now until a clock subscription fires.
fn delay(clock: u32, timeout: u64, is_absolute: bool) -> Result<u64> {
    match host_clock(clock)? {
        clock @ (ClockId::Realtime | ClockId::Monotonic) => {
            Ok(if is_absolute { timeout.saturating_sub(now(clock)) } else { timeout })
        }
        // Processor time stands still while the guest waits.
        _ => Err(Errno::NOTSUP),
    }
}

/// Waits until a descriptor is ready or the time is up, and gives the nanoseconds that have passed.
fn wait(polled: &mut [PollFd], timeout: Option<u64>) -> Result<u64> {
    let (start, mut elapsed) = (now(ClockId::Monotonic), 0);
    loop {
        let left = timeout.map(|timeout| timespec(timeout.saturating_sub(elapsed)));
        let outcome = event::poll(polled, left.as_ref());
        elapsed = now(ClockId::Monotonic) - start;
        // Starting the whole call again after a signal would start its timeout again.
        if outcome != Err(Os::INTR) || is_cancelled() {
            return Ok(outcome.map(|_| elapsed)?);
        }
    }
}

pub fn poll_oneoff(
    wasi: &mut Wasi,
    memory: &mut Memory,
    subscriptions: u32,
    events: u32,
    count: u32,
    out: Out<u32>,
) -> Result {
    let events = memory.array::<Event>(events, count)?;
    if !(1..=MAX_SUBSCRIPTIONS).contains(&count) {
        return Err(Errno::INVAL);
    }
    let mut polled = Vec::new();
    let subscriptions: Vec<_> = memory
        .records(subscriptions, count)?
        .map(|record| Subscription::decode(record, wasi, &mut polled))
        .collect::<Result<_>>()?;

    let timeout = subscriptions.iter().filter_map(Subscription::timeout).min();
    let elapsed = wait(&mut polled, timeout)?;

    let fired = subscriptions.iter().filter_map(|waiting| waiting.event(elapsed, &polled));
    let mut stored = 0;
    for (event, place) in fired.zip(memory.0[events].chunks_exact_mut(size_of::<Event>())) {
        event.encode(place);
        stored += 1;
    }
    memory.put(out, stored);
    Ok(())
}
