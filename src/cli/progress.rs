//! The progress bar of a long compilation.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use sealift::Progress;

/// A bar that came and went sooner than this would only flicker.
const DELAY: Duration = Duration::from_millis(500);

/// Runs `compile`, whose progress is drawn on standard error if that is a terminal.
pub fn with_bar<T>(compile: impl FnOnce(Progress) -> T) -> T {
    let style = ProgressStyle::with_template("compiling {wide_bar} {percent:>3}% {elapsed:>4}");
    let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
    let (shared, start) = (bar.clone(), Instant::now());
    let result = compile(Progress::new(move |done, total| {
        if start.elapsed() >= DELAY && !shared.is_hidden() {
            shared.update(|state| {
                state.set_len(total);
                state.set_pos(done.max(state.pos()));
            });
        }
    }));
    bar.finish_and_clear();
    result
}
