//! Where the reports of `bench` and `explain` go.

use std::path::{Path, PathBuf};
use std::{fs, io};

use sealift::Printable;

use super::Result;
use super::output::{Output, write_together};
use super::streams::print;

const STANDARD_OUTPUT: &str = "-";

/// The places that one command's reports have taken.
#[derive(Default)]
pub struct Destinations(Vec<PathBuf>);

/// A file, or else standard output.
pub struct Destination<'a>(Option<Output<'a>>);

impl Destinations {
    /// Refuses a place that is not writable, that is one of the `inputs`, or that is taken.
    pub fn take<'a>(&mut self, path: &'a Path, inputs: &[&Path]) -> Result<Destination<'a>> {
        let file = (path != STANDARD_OUTPUT).then(|| Output::writable(path)).transpose()?;
        let place = match &file {
            Some(file) if inputs.iter().any(|input| file.is(input)) => {
                return Err(file.error("it is the input"));
            }
            Some(_) => resolve(path)?,
            None => path.to_owned(),
        };
        if self.0.contains(&place) {
            let name = path.to_string_lossy();
            return Err(format!("two reports would go to {}", Printable(&name)).into());
        }
        self.0.push(place);
        Ok(Destination(file))
    }

    pub fn has_standard_output(&self) -> bool {
        self.0.iter().any(|place| place == STANDARD_OUTPUT)
    }
}

/// Writes each report to its destination. No file is replaced unless there is room for all.
pub fn deliver(reports: &[(&Destination, String)]) -> Result<()> {
    let mut files = Vec::new();
    for (Destination(file), report) in reports {
        match file {
            Some(file) => files.push((file, report.as_bytes())),
            None => print(io::stdout(), report.as_bytes())?,
        }
    }
    write_together(&files)
}

/// The one name of a file that need not exist yet.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if !path.exists() => Ok(fs::canonicalize(folder)?.join(name)),
        _ => fs::canonicalize(path),
    }
}
