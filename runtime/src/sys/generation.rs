//! Tells a forked child from its parent, without a system call.

use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering};

static FORKS: AtomicU64 = AtomicU64::new(0);

/// Differs between a process and all those that descend from it by `fork`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Generation(u64);

impl Generation {
    pub(crate) fn current() -> Self {
        extern "C" fn count_fork() {
            FORKS.fetch_add(1, Ordering::Relaxed);
        }
        static COUNTING: Once = Once::new();
        COUNTING.call_once(|| {
            // SAFETY: the handler takes no lock.
            let error = unsafe { libc::pthread_atfork(None, None, Some(count_fork)) };
            assert_eq!(error, 0, "out of memory");
        });
        Self(FORKS.load(Ordering::Relaxed))
    }
}
