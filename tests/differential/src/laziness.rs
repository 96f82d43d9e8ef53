//! Lazy compilation in which only the calls compile, so that a test knows which code runs.

use std::sync::mpsc;

use sealift::Options;

/// Options under which every function gets a draft first.
pub fn drafting() -> Options {
    Options { lazy: true, min_drafted_bytes: 0, ..Options::default() }
}

/// Runs `test` in a thread pool whose one spare thread is busy until it ends.
pub fn without_compiling_ahead<T: Send>(test: impl FnOnce() -> T + Send) -> T {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let ((is_busy, has_started), (_running, has_ended)) = (mpsc::channel(), mpsc::channel::<()>());
    pool.spawn(move || {
        is_busy.send(()).unwrap();
        has_ended.recv().unwrap_err();
    });
    has_started.recv().unwrap();
    pool.install(test)
}
