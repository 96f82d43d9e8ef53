//! Calls through [`FUNCTIONS`] as a guest would make them, on temporary folders.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::errno::{Errno, Result};
use super::rights::Rights;
use super::{Config, FUNCTIONS, Preopen, Wasi};

const WRITABLE: u64 = 3;
const READ_ONLY: u64 = 4;
const MEMORY_SIZE: u64 = 1 << 16;
/// Where results go; arguments are placed above `ARGUMENTS`.
const OUT: u64 = 0;
const ARGUMENTS: usize = 1024;

const FOLLOW: u64 = 1;
const CREATE: u64 = 1;
const DIRECTORY: u64 = 2;
const EXCLUSIVE: u64 = 4;
const TRUNCATE: u64 = 8;
const SET_BOTH_TIMES: u64 = 5;

/// A number, or a string that is passed as address and length.
#[derive(Clone, Copy)]
enum Argument<'a> {
    Number(u64),
    Text(&'a str),
}

impl From<u64> for Argument<'_> {
    fn from(number: u64) -> Self {
        Self::Number(number)
    }
}

impl<'a> From<&'a str> for Argument<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

macro_rules! call {
    ($guest:ident.$name:ident($($argument:expr),*)) => {{
        let arguments = [$(Argument::from($argument)),*];
        $guest.call(stringify!($name), &arguments)
    }};
}

// These follow the macro, which they use.
mod confinement;
mod files;
mod pointers;
mod process;
mod waiting;

/// A guest with two of the folders `writable`, `read-only` and `outside`, which each hold `file`,
/// `sub/file` and `empty/`.
struct Guest {
    wasi: Wasi,
    memory: Vec<u8>,
    next_argument: usize,
    root: TempDir,
}

impl Guest {
    fn new() -> Self {
        Self::with(Config::default())
    }

    fn with(mut config: Config) -> Self {
        let root = TempDir::new().unwrap();
        for folder in ["writable", "read-only", "outside"].map(|name| root.path().join(name)) {
            fs::create_dir_all(folder.join("sub")).unwrap();
            fs::create_dir(folder.join("empty")).unwrap();
            fs::write(folder.join("file"), "0123456789").unwrap();
            fs::write(folder.join("sub/file"), "nested").unwrap();
        }
        for (name, read_only) in [("writable", false), ("read-only", true)] {
            let host = root.path().join(name).into();
            config.dirs.push(Preopen { host, guest: name.into(), read_only });
        }
        let wasi = Wasi::new(&config).unwrap();
        Self { wasi, memory: vec![0; MEMORY_SIZE as usize], next_argument: ARGUMENTS, root }
    }

    fn host(&self, path: &str) -> PathBuf {
        self.root.path().join(path)
    }

    fn place(&mut self, bytes: &[u8]) -> u64 {
        let address = self.next_argument.next_multiple_of(8);
        self.next_argument = address + bytes.len();
        self.memory[address..self.next_argument].copy_from_slice(bytes);
        address as u64
    }

    fn place_words(&mut self, words: impl IntoIterator<Item = u64>) -> u64 {
        self.place(&words.into_iter().flat_map(u64::to_le_bytes).collect::<Vec<_>>())
    }

    fn iovecs(&mut self, buffers: &[(u64, u64)]) -> u64 {
        self.place_words(buffers.iter().map(|(address, length)| address | length << 32))
    }

    fn load(&self, address: u64, size: usize) -> u64 {
        let bytes = &self.memory[address as usize..][..size];
        bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
    }

    /// Gives the 32 bits at `OUT` if the call succeeds.
    fn call(&mut self, name: &str, arguments: &[Argument]) -> Result<u64> {
        let (mut slots, free) = (Vec::new(), self.next_argument);
        for &argument in arguments {
            match argument {
                Argument::Number(number) => slots.push(number.into()),
                Argument::Text(text) => {
                    slots.extend([self.place(text.as_bytes()).into(), text.len() as u128]);
                }
            }
        }
        let function = FUNCTIONS.iter().find(|function| function.name == name).unwrap();
        assert_eq!(slots.len(), function.params.len(), "{name}");
        (function.call)(&mut self.wasi, &mut self.memory, &mut slots).unwrap();
        self.next_argument = free;
        match Errno(slots[0] as u16) {
            Errno::SUCCESS => Ok(self.load(OUT, 4)),
            errno => Err(errno),
        }
    }

    fn open(&mut self, fd: u64, path: &str, flags: u64, rights: Rights) -> Result<u64> {
        call!(self.path_open(fd, FOLLOW, path, flags, rights.bits(), u64::MAX, 0, OUT))
    }
}

/// Every name beneath `path`, with its content, its number of links and the time of its last change.
fn snapshot(path: &Path) -> Vec<(PathBuf, Option<Vec<u8>>, [i64; 5])> {
    let it = path.symlink_metadata().unwrap();
    let history = [it.nlink() as i64, it.mtime(), it.mtime_nsec(), it.ctime(), it.ctime_nsec()];
    let content = it.is_file().then(|| fs::read(path).unwrap());
    let mut entries = vec![(path.to_owned(), content, history)];
    if it.is_dir() {
        entries
            .extend(fs::read_dir(path).unwrap().flat_map(|entry| snapshot(&entry.unwrap().path())));
    }
    entries.sort();
    entries
}
