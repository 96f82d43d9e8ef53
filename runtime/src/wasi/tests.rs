//! Calls through [`FUNCTIONS`] as a guest would make them, on temporary folders.

use std::ffi::OsString;
use std::fs;
use std::io::{Read, Write};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::symlink;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use tempfile::TempDir;

use super::descriptor::Descriptor;
use super::errno::{Errno, Result};
use super::rights::Rights;
use super::{Config, ConfigError, Exit, FUNCTIONS, Preopen, Wasi};
use crate::artifact::ValueType::{I32, I64};

const WRITABLE: u64 = 3;
const READ_ONLY: u64 = 4;
const MEMORY_SIZE: u64 = 1 << 16;
/// Where results go; arguments are placed above `ARGUMENTS`.
const OUT: u64 = 0;
const ARGUMENTS: usize = 1024;

const FOLLOW: u64 = 1;
const CREATE: u64 = 1;
const DIRECTORY: u64 = 2;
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
        let address = self.next_argument;
        self.next_argument += bytes.len();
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
        let mut slots = Vec::new();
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
        match Errno(slots[0] as u16) {
            Errno::SUCCESS => Ok(self.load(OUT, 4)),
            errno => Err(errno),
        }
    }

    fn open(&mut self, fd: u64, path: &str, flags: u64, rights: Rights) -> Result<u64> {
        call!(self.path_open(fd, FOLLOW, path, flags, rights.bits(), u64::MAX, 0, OUT))
    }
}

/// Every name, content and time of modification beneath `path`.
fn snapshot(path: &Path) -> Vec<(PathBuf, Option<Vec<u8>>, SystemTime)> {
    let modified = path.metadata().unwrap().modified().unwrap();
    let mut entries = vec![(path.to_owned(), fs::read(path).ok(), modified)];
    for entry in fs::read_dir(path).into_iter().flatten() {
        entries.extend(snapshot(&entry.unwrap().path()));
    }
    entries.sort();
    entries
}

/// Tries every way to modify `file` or `folder`, or to create `new`, through the directory `fd`.
fn assert_unmodifiable(guest: &mut Guest, fd: u64, [file, folder, new]: [&str; 3], errno: Errno) {
    let outcomes = [
        guest.open(fd, file, 0, Rights::WRITE),
        guest.open(fd, file, TRUNCATE, Rights::READ),
        guest.open(fd, new, CREATE, Rights::READ),
        call!(guest.path_create_directory(fd, new)),
        call!(guest.path_remove_directory(fd, folder)),
        call!(guest.path_unlink_file(fd, file)),
        call!(guest.path_symlink("file", fd, new)),
        call!(guest.path_rename(fd, file, WRITABLE, "taken")),
        call!(guest.path_rename(WRITABLE, "file", fd, new)),
        call!(guest.path_link(fd, 0, file, WRITABLE, "taken")),
        call!(guest.path_link(WRITABLE, 0, "file", fd, new)),
        call!(guest.path_filestat_set_times(fd, 0, file, 1, 1, SET_BOTH_TIMES)),
        call!(guest.path_filestat_set_times(fd, FOLLOW, file, 1, 1, SET_BOTH_TIMES)),
    ];
    assert_eq!(outcomes, [Err(errno); 13], "{file}");
}

#[test]
fn signatures_follow_from_the_rust_types() {
    let signature = |name| {
        let function = FUNCTIONS.iter().find(|function| function.name == name).unwrap();
        (function.params, function.results)
    };
    assert_eq!(FUNCTIONS.len(), 46);
    assert_eq!(signature("proc_exit"), (&[I32][..], &[][..]));
    assert_eq!(signature("sched_yield"), (&[][..], &[I32][..]));
    assert_eq!(signature("path_open").0, [I32, I32, I32, I32, I32, I64, I64, I32, I32]);
}

#[test]
fn paths_cannot_leave_their_folder() {
    let mut guest = Guest::new();
    let outside = guest.host("outside");
    symlink("../outside", guest.host("writable/relative")).unwrap();
    symlink(&outside, guest.host("writable/absolute")).unwrap();
    let before = snapshot(&outside);
    let absolute = outside.to_str().unwrap();
    for route in ["../outside", "sub/../../outside", "relative", "absolute", absolute] {
        let [file, folder, new] = ["file", "empty", "new"].map(|name| format!("{route}/{name}"));
        assert_unmodifiable(&mut guest, WRITABLE, [&file, &folder, &new], Errno::PERM);
        let outcomes = [
            guest.open(WRITABLE, &file, 0, Rights::READ),
            guest.open(WRITABLE, route, DIRECTORY, Rights::READ),
            call!(guest.path_filestat_get(WRITABLE, FOLLOW, route, OUT)),
            call!(guest.path_filestat_get(WRITABLE, 0, &*file, OUT)),
            call!(guest.path_readlink(WRITABLE, &*file, 8, 64, OUT)),
        ];
        assert_eq!(outcomes, [Err(Errno::PERM); 5], "{route}");
    }
    assert_eq!(snapshot(&outside), before);
    assert!(guest.open(WRITABLE, "sub/../file", 0, Rights::READ).is_ok());
}

#[test]
fn a_guests_own_link_leads_nowhere_outside() {
    let mut guest = Guest::new();
    let before = snapshot(&guest.host("read-only"));
    call!(guest.path_symlink("../read-only/file", WRITABLE, "link")).unwrap();
    assert_eq!(guest.open(WRITABLE, "link", 0, Rights::WRITE), Err(Errno::PERM));
    assert_eq!(call!(guest.path_link(WRITABLE, FOLLOW, "link", WRITABLE, "x")), Err(Errno::INVAL));
    call!(guest.path_filestat_set_times(WRITABLE, 0, "link", 1, 1, SET_BOTH_TIMES)).unwrap();
    assert_eq!(snapshot(&guest.host("read-only")), before);
}

#[test]
fn a_read_only_folder_refuses_every_modification() {
    let mut guest = Guest::new();
    let before = snapshot(&guest.host("read-only"));
    let sub = guest.open(READ_ONLY, "sub", DIRECTORY, Rights::DIRECTORY).unwrap();
    let file = guest.open(sub, "file", 0, Rights::all() - Rights::WRITE).unwrap();
    for fd in [READ_ONLY, sub] {
        assert_unmodifiable(&mut guest, fd, ["file", "empty", "new"], Errno::ROFS);
    }
    for fd in [READ_ONLY, sub, file] {
        assert_eq!(call!(guest.fd_filestat_set_times(fd, 1, 1, SET_BOTH_TIMES)), Err(Errno::ROFS));
    }
    let list = guest.iovecs(&[(8, 6)]);
    assert_eq!(call!(guest.fd_filestat_set_size(file, 0)), Err(Errno::ROFS));
    assert_eq!(call!(guest.fd_allocate(file, 0, 100)), Err(Errno::ROFS));
    assert_eq!(call!(guest.fd_write(file, list, 1, OUT)), Err(Errno::BADF));
    assert_eq!(call!(guest.fd_pwrite(file, list, 1, 0, OUT)), Err(Errno::BADF));
    assert_eq!(call!(guest.fd_read(file, list, 1, OUT)), Ok(6));
    assert_eq!(&guest.memory[8..14], b"nested");
    assert_eq!(snapshot(&guest.host("read-only")), before);
}

#[test]
fn dropped_rights_stay_dropped_in_children() {
    let mut guest = Guest::new();
    let kept = (Rights::all() - Rights::WRITE - Rights::UNLINK_FILE).bits();
    call!(guest.fd_fdstat_set_rights(WRITABLE, Rights::DIRECTORY.bits(), kept)).unwrap();
    let sub = guest.open(WRITABLE, "sub", DIRECTORY, Rights::DIRECTORY).unwrap();
    assert_eq!(guest.open(sub, "file", 0, Rights::WRITE), Err(Errno::BADF));
    assert_eq!(call!(guest.path_unlink_file(sub, "file")), Err(Errno::NOTCAPABLE));
    assert_eq!(call!(guest.fd_fdstat_set_rights(sub, 0, u64::MAX)), Err(Errno::NOTCAPABLE));
}

#[test]
fn bad_pointers_fail_before_anything_happens() {
    let mut guest = Guest::with(Config { args: vec!["program".into()], ..Config::default() });
    let file = guest.open(WRITABLE, "file", 0, Rights::READ | Rights::WRITE).unwrap();
    let before = snapshot(guest.root.path());
    let good = guest.iovecs(&[(8, 4)]);
    for bad in [MEMORY_SIZE - 1, MEMORY_SIZE, u32::MAX.into()] {
        let list = guest.iovecs(&[(8, 4), (bad, 4)]);
        let outcomes = [
            call!(guest.args_get(bad, 8)),
            call!(guest.args_get(8, bad)),
            call!(guest.environ_sizes_get(OUT, bad)),
            call!(guest.clock_time_get(0, 0, bad)),
            call!(guest.random_get(8, bad)),
            call!(guest.fd_write(file, bad, 1, OUT)),
            call!(guest.fd_write(file, good, bad, OUT)),
            call!(guest.fd_write(file, list, 2, OUT)),
            call!(guest.fd_write(file, good, 1, bad)),
            call!(guest.fd_read(file, list, 2, OUT)),
            call!(guest.fd_seek(file, 5, 0, bad)),
            call!(guest.fd_filestat_get(file, bad)),
            call!(guest.fd_readdir(WRITABLE, bad, 100, 0, OUT)),
            call!(guest.fd_prestat_dir_name(WRITABLE, bad, 100)),
            call!(guest.path_open(WRITABLE, 0, "new", CREATE, 0, 0, 0, bad)),
            call!(guest.path_create_directory(WRITABLE, bad, 4)),
            call!(guest.poll_oneoff(bad, 8, 1, OUT)),
            call!(guest.poll_oneoff(8, bad, 1, OUT)),
        ];
        assert_eq!(outcomes, [Err(Errno::FAULT); 18], "{bad}");
    }
    assert_eq!(call!(guest.fd_tell(file, OUT)), Ok(0));
    assert_eq!(snapshot(guest.root.path()), before);
}

#[test]
fn reads_fill_buffers_in_order_and_stop_at_an_overlap() {
    let mut guest = Guest::new();
    let file = guest.open(WRITABLE, "file", 0, Rights::READ).unwrap();
    let list = guest.iovecs(&[(12, 2), (0, 0), (8, 2), (10, 2), (9, 2)]);
    assert_eq!(call!(guest.fd_read(file, list, 5, OUT)), Ok(6));
    assert_eq!(&guest.memory[8..14], b"234501");
}

#[test]
fn a_large_directory_can_be_emptied_while_it_is_read() {
    let mut guest = Guest::new();
    let folder = guest.host("writable/empty");
    (0..3000).for_each(|number| fs::write(folder.join(number.to_string()), "").unwrap());
    let fd = guest.open(WRITABLE, "empty", DIRECTORY, Rights::READ).unwrap();
    let (mut cookie, mut removed) = (0, 0);
    // The buffer has room for only one whole entry.
    while call!(guest.fd_readdir(fd, 8, 40, cookie, OUT)).unwrap() > 0 {
        cookie = guest.load(8, 8);
        let length = guest.load(24, 4);
        removed += u32::from(call!(guest.path_unlink_file(fd, 32, length)).is_ok());
    }
    assert_eq!((removed, fs::read_dir(folder).unwrap().count()), (3000, 0));
}

#[test]
fn the_guest_sees_exactly_its_arguments_and_variables() {
    let env = [("A", "old"), ("B", "x=y"), ("A", "new")].map(|(k, v)| (k.into(), v.into())).into();
    let args = vec![OsString::from_vec(vec![0xff]), "".into()];
    let mut guest = Guest::with(Config { args, env, dirs: Vec::new() });
    assert_eq!(call!(guest.environ_sizes_get(OUT, 4)), Ok(2));
    assert_eq!(call!(guest.environ_get(OUT, 16)), Ok(16));
    assert_eq!((guest.load(4, 4), &guest.memory[16..28]), (22, &b"B=x=y\0A=new\0"[..]));
    call!(guest.args_get(OUT, 16)).unwrap();
    assert_eq!((guest.load(4, 4), &guest.memory[16..19]), (18, &[0xff, 0, 0][..]));
}

#[test]
fn a_bad_configuration_names_its_cause() {
    let error = |config| Wasi::new(&config).unwrap_err();
    let args = vec!["a\0b".into()];
    assert!(matches!(error(Config { args, ..Config::default() }), ConfigError::Nul(_)));
    let env = vec![("a=b".into(), "c".into())];
    assert!(matches!(error(Config { env, ..Config::default() }), ConfigError::VariableName(_)));
    let host = Guest::new().host("missing").into();
    let dirs = vec![Preopen { host, guest: "/".into(), read_only: false }];
    assert!(error(Config { dirs, ..Config::default() }).to_string().contains("missing"));
}

#[test]
fn polling_waits_for_the_earliest_clock() {
    let mut guest = Guest::new();
    let clock = |userdata, nanoseconds| [userdata, 0, 1, nanoseconds, 0, 0];
    let list = guest.place_words([clock(7, u64::MAX), clock(8, 20_000_000)].concat());
    let start = Instant::now();
    assert_eq!(call!(guest.poll_oneoff(list, 8, 2, OUT)), Ok(1));
    assert!(start.elapsed() >= Duration::from_millis(20));
    assert_eq!(guest.load(8, 8), 8);

    let list = guest.place_words([clock(7, u64::MAX), [9, 1, 99, 0, 0, 0]].concat());
    assert_eq!(call!(guest.poll_oneoff(list, 8, 2, OUT)), Ok(1));
    assert_eq!((guest.load(8, 8), guest.load(16, 2)), (9, Errno::BADF.0.into()));
}

#[test]
fn a_given_socket_accepts_receives_and_sends() {
    let mut guest = Guest::new();
    let listener = UnixListener::bind(guest.host("socket")).unwrap();
    let mut client = UnixStream::connect(guest.host("socket")).unwrap();
    client.write_all(b"ping").unwrap();
    let listener = guest.wasi.descriptors.insert(Descriptor::connection(listener.into()));
    let fd = call!(guest.sock_accept(u64::from(listener), 0, OUT)).unwrap();
    let list = guest.iovecs(&[(8, 4)]);
    assert_eq!(call!(guest.sock_recv(fd, list, 1, 0, OUT, 4)), Ok(4));
    assert_eq!(call!(guest.sock_send(fd, list, 1, 0, OUT)), Ok(4));
    call!(guest.sock_shutdown(fd, 2)).unwrap();
    let mut reply = String::new();
    client.read_to_string(&mut reply).unwrap();
    assert_eq!(reply, "ping");
}

#[test]
fn exiting_and_fatal_signals_end_the_guest() {
    let mut guest = Guest::new();
    for (name, argument, code) in [("proc_exit", 33, 33), ("proc_raise", 6, 134)] {
        let function = FUNCTIONS.iter().find(|function| function.name == name).unwrap();
        assert_eq!((function.call)(&mut guest.wasi, &mut [], &mut [argument]), Err(Exit(code)));
    }
}

#[test]
fn the_number_of_a_closed_standard_stream_is_used_again_last() {
    let mut guest = Guest::new();
    let first = guest.open(WRITABLE, "file", 0, Rights::empty()).unwrap();
    for fd in [first, 1] {
        call!(guest.fd_close(fd)).unwrap();
    }
    let opened = [(); 3].map(|()| guest.open(WRITABLE, "file", 0, Rights::empty()).unwrap());
    assert_eq!(opened, [first, 1, first + 1]);
}
