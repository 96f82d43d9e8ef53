//! Finds out where a thread spends its CPU time, by interrupting it with a timer.
//!
//! The timer runs on the thread's CPU clock, so it never cuts a sleep or a read short. The kernel
//! looks at that clock once per tick, which makes for a sample every 1 to 10 ms.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering};
use std::{io, mem, ptr};

use super::{check, signals};
use crate::Module;

const INTERVAL: libc::timespec = libc::timespec { tv_sec: 0, tv_nsec: 1_000_000 };

/// Where a thread was found.
#[derive(Clone, Debug, Default)]
pub struct Samples {
    /// Offsets in the module's code, in order, each with its number of samples.
    pub in_code: Vec<(u32, u32)>,
    /// The samples in the runtime, the host, the kernel and other modules.
    pub elsewhere: u32,
}

struct Histogram<'a> {
    module: &'a Module,
    /// A counter for each byte of code, so that the handler neither searches nor allocates.
    in_code: Vec<AtomicU32>,
    elsewhere: AtomicU32,
}

thread_local! {
    static CURRENT: Cell<*const Histogram<'static>> = const { Cell::new(ptr::null()) };
}

/// Samples this thread while it does `work`. From then on the process's `SIGPROF` is taken.
pub fn sample<R>(module: &Module, work: impl FnOnce() -> R) -> io::Result<(R, Samples)> {
    let in_code = (0..module.code_size()).map(|_| AtomicU32::new(0)).collect();
    let histogram = Histogram { module, in_code, elsewhere: AtomicU32::new(0) };
    let timer = Timer::start(&histogram)?;
    let result = work();
    drop(timer);
    let counts = (0..).zip(histogram.in_code.into_iter().map(AtomicU32::into_inner));
    let in_code = counts.filter(|&(_, count)| count > 0).collect();
    Ok((result, Samples { in_code, elsewhere: histogram.elsewhere.into_inner() }))
}

/// Fills a histogram until it is dropped.
struct Timer<'a> {
    id: libc::timer_t,
    outer: *const Histogram<'static>,
    _histogram: &'a Histogram<'a>,
}

impl<'a> Timer<'a> {
    fn start(histogram: &'a Histogram<'a>) -> io::Result<Self> {
        static HANDLER: Once = Once::new();
        // SAFETY: all zeros is valid for both structures, and the calls get valid pointers.
        unsafe {
            HANDLER.call_once(|| {
                let mut action: libc::sigaction = mem::zeroed();
                action.sa_sigaction = count as *const () as usize;
                action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
                libc::sigaction(libc::SIGPROF, &action, ptr::null_mut());
            });
            let (mut event, mut id) = (mem::zeroed::<libc::sigevent>(), ptr::null_mut());
            (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, libc::SIGPROF);
            event.sigev_notify_thread_id = libc::gettid();
            check(libc::timer_create(libc::CLOCK_THREAD_CPUTIME_ID, &mut event, &mut id) == 0)?;
            let outer = CURRENT.replace(ptr::from_ref(histogram).cast());
            let timer = Self { id, outer, _histogram: histogram };
            let period = libc::itimerspec { it_interval: INTERVAL, it_value: INTERVAL };
            check(libc::timer_settime(id, 0, &period, ptr::null_mut()) == 0)?;
            Ok(timer)
        }
    }
}

impl Drop for Timer<'_> {
    fn drop(&mut self) {
        // SAFETY: the timer exists, and is deleted only here.
        unsafe { libc::timer_delete(self.id) };
        CURRENT.set(self.outer);
    }
}

unsafe extern "C" fn count(_: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: a timer withdraws its histogram before that goes away.
    let Some(histogram) = (unsafe { CURRENT.get().as_ref() }) else { return };
    // SAFETY: the argument is the kernel's.
    let registers = unsafe { signals::registers(context) };
    let offset = histogram.module.code_offset(registers.program_counter());
    let counter = offset.and_then(|offset| histogram.in_code.get(offset as usize));
    counter.unwrap_or(&histogram.elsewhere).fetch_add(1, Ordering::Relaxed);
}
