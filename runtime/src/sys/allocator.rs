//! What happens when the process's heap runs out.

use std::alloc::{self, GlobalAlloc, Layout};
use std::cell::Cell;
use std::io;
use std::sync::Mutex;

thread_local! {
    /// Whether the thread is in [`fallibly`].
    static EXPECTS_FAILURE: Cell<bool> = const { Cell::new(false) };
}

/// A global allocator that ends the process with a message and the exit code 1 when `A` has no more
/// memory. Rust would abort, which a shell reports with the same code as a trap.
pub struct ExitWhenExhausted<A>(pub A);

// SAFETY: every call goes to `A`, and what that returns is passed on unchanged or not at all.
unsafe impl<A: GlobalAlloc> GlobalAlloc for ExitWhenExhausted<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller promises the same.
        checked(unsafe { self.0.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller promises the same.
        checked(unsafe { self.0.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises the same.
        checked(unsafe { self.0.realloc(block, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller promises the same.
        unsafe { self.0.dealloc(block, layout) }
    }
}

#[inline]
fn checked(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        exit_unless_expected();
    }
    block
}

#[cold]
#[inline(never)]
fn exit_unless_expected() {
    const MESSAGE: &[u8] =
        b"error: out of memory; the process may have reached `ulimit -v` or `ulimit -d`\n";
    static REPORTER: Mutex<()> = Mutex::new(());
    if !EXPECTS_FAILURE.get() {
        // Other threads that run out wait here for the end.
        let _alone = REPORTER.lock();
        let _ = rustix::io::write(rustix::stdio::stderr(), MESSAGE);
        // SAFETY: `_exit` has no preconditions. Unlike `exit`, it runs nothing that may allocate.
        unsafe { libc::_exit(libc::EXIT_FAILURE) }
    }
}

/// Runs `allocate`, which copes with a refusal, so that [`ExitWhenExhausted`] lets it see one.
pub(crate) fn fallibly<T>(allocate: impl FnOnce() -> T) -> T {
    EXPECTS_FAILURE.set(true);
    let result = allocate();
    EXPECTS_FAILURE.set(false);
    result
}

/// Like `vec![0; length]`, which touches no fresh page, but a refusal is an error.
pub(crate) fn zeroed_words(length: usize) -> io::Result<Vec<u64>> {
    if length == 0 {
        return Ok(Vec::new());
    }
    let layout = Layout::array::<u64>(length).map_err(io::Error::other)?;
    // SAFETY: the layout is not empty.
    let words = fallibly(|| unsafe { alloc::alloc_zeroed(layout) });
    if words.is_null() {
        return Err(io::ErrorKind::OutOfMemory.into());
    }
    // SAFETY: the global allocator made the block for this many words, and zeros are valid ones.
    Ok(unsafe { Vec::from_raw_parts(words.cast(), length, length) })
}
