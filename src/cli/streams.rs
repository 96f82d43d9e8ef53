//! Writing results to standard output, and warnings to standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use super::Result;

/// Writes to standard output, which `stdout` may wrap.
pub fn print(mut stdout: impl Write, contents: &[u8]) -> Result<()> {
    check_printed(stdout.write_all(contents).and_then(|()| stdout.flush()))
}

/// Writes a line for each item to standard output.
pub fn print_lines(lines: impl IntoIterator<Item = impl Display>) -> Result<()> {
    let text: String = lines.into_iter().map(|line| format!("{line}\n")).collect();
    print(io::stdout(), text.as_bytes())
}

/// A reader such as `head` may stop early, which is no error.
pub fn check_printed(result: io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write to standard output: {error}").into())
        }
        _ => Ok(()),
    }
}

/// A warning that cannot be written is no reason to stop.
pub fn warn(warnings: impl IntoIterator<Item = impl Display>) {
    let mut stderr = BufWriter::new(io::stderr().lock());
    let _ = warnings.into_iter().try_for_each(|warning| writeln!(stderr, "warning: {warning}"));
}
