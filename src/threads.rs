//! Starting the threads on which modules are validated and compiled.

use std::error::Error as _;
use std::sync::OnceLock;

use rayon::ThreadPoolBuilder;

use crate::Error;

/// Makes sure that the current thread has a pool of rayon's to work with. If it has none, `pool`
/// becomes the global one. Left to itself, rayon would panic if it could not start a thread.
pub fn start(pool: ThreadPoolBuilder) -> Result<(), Error> {
    // rayon tries only once.
    static FAILURE: OnceLock<Option<String>> = OnceLock::new();
    if rayon::current_thread_index().is_some() {
        return Ok(());
    }
    // An error without a source says that the global pool exists.
    let failure = FAILURE.get_or_init(|| Some(pool.build_global().err()?.source()?.to_string()));
    failure.clone().map(Error::Threads).map_or(Ok(()), Err)
}
