//! WASI in a linker, with streams in memory.

use sealift::wasi::{self, Config, Exit, Wasi};
use sealift::{Instance, Linker, Store};

use crate::{Outcome, call, linked};

const BADF: i32 = 8;
const NOSPC: i32 = 51;
const SPIPE: i32 = 70;

/// Exports WASI's functions. The list at 0 names two buffers, of three and of five bytes.
const GUEST: &str = r#"(module
  (type $transfer (func (param i32 i32 i32 i32) (result i32)))
  (func (export "read") (import "wasi_snapshot_preview1" "fd_read") (type $transfer))
  (func (export "write") (import "wasi_snapshot_preview1" "fd_write") (type $transfer))
  (func (export "poll") (import "wasi_snapshot_preview1" "poll_oneoff") (type $transfer))
  (func (export "seek") (import "wasi_snapshot_preview1" "fd_seek") (param i32 i64 i32 i32) (result i32))
  (func (export "fdstat") (import "wasi_snapshot_preview1" "fd_fdstat_get") (param i32 i32) (result i32))
  (func (export "filestat") (import "wasi_snapshot_preview1" "fd_filestat_get") (param i32 i32) (result i32))
  (func (export "renumber") (import "wasi_snapshot_preview1" "fd_renumber") (param i32 i32) (result i32))
  (func (export "close") (import "wasi_snapshot_preview1" "fd_close") (param i32) (result i32))
  (func (export "exit") (import "wasi_snapshot_preview1" "proc_exit") (param i32))
  (memory (export "memory") 1)
  (data (i32.const 0) "\40\00\00\00\03\00\00\00\43\00\00\00\05\00\00\00")
  (data (i32.const 64) "abcdefgh"))"#;
const COUNT: usize = 16;
const RECORD: usize = 128;

struct Guest {
    store: Store<Wasi>,
    instance: Instance,
}

impl Guest {
    fn new(input: &str, limit: usize) -> Outcome<Self> {
        let wasi = Wasi::new(&Config::default())?;
        let wasi = wasi.with_stdin(input).capture_stdout(limit).capture_stderr(limit);
        let mut linker = Linker::new();
        wasi::add_to_linker(&mut linker, |wasi| wasi)?;
        let (store, instance) = linked(&linker, wasi, GUEST);
        Ok(Self { store, instance })
    }

    fn errno(&mut self, name: &str, params: impl sealift::WasmValues) -> i32 {
        call(&mut self.store, self.instance, name, params).unwrap()
    }

    fn memory(&mut self) -> &mut [u8] {
        self.instance.get_memory(&self.store, "memory").unwrap().data_mut(&mut self.store).unwrap()
    }

    /// The number of bytes, or the error number.
    fn transfer(&mut self, name: &str, fd: i32) -> Result<u8, i32> {
        match self.errno(name, (fd, 0, 2, COUNT as u32)) {
            0 => Ok(self.memory()[COUNT]),
            errno => Err(errno),
        }
    }
}

#[test]
fn input_comes_from_bytes_and_output_goes_to_buffers() -> Outcome {
    let mut guest = Guest::new("0123456789", usize::MAX)?;
    for (count, fd) in [(8, 1), (2, 2), (0, 1)] {
        assert_eq!(guest.transfer("read", 0), Ok(count));
        assert_eq!(guest.transfer("write", fd), Ok(8));
    }
    assert_eq!(guest.store.data().stdout(), b"0123456789234567");
    assert_eq!(guest.store.data_mut().take_stderr(), b"89234567");
    assert_eq!(guest.store.data().stderr(), b"");
    assert_eq!((guest.transfer("read", 1), guest.transfer("write", 0)), (Err(BADF), Err(BADF)));
    Ok(())
}

#[test]
fn captured_output_is_limited() -> Outcome {
    let mut guest = Guest::new("", 12)?;
    assert_eq!([1; 3].map(|fd| guest.transfer("write", fd)), [Ok(8), Ok(4), Err(NOSPC)]);
    assert_eq!(guest.store.data_mut().take_stdout(), b"abcdefghabcd");
    assert_eq!(guest.transfer("write", 1), Ok(8));
    Ok(())
}

#[test]
fn captured_output_follows_and_outlasts_its_descriptor() -> Outcome {
    let mut guest = Guest::new("", 100)?;
    assert_eq!(guest.errno("renumber", (2, 1)), 0);
    assert_eq!(guest.transfer("write", 1), Ok(8));
    assert_eq!(guest.errno("close", 1), 0);
    assert_eq!(guest.transfer("write", 1), Err(BADF));
    let wasi = guest.store.into_data();
    assert_eq!((wasi.stdout(), wasi.stderr()), (&b""[..], &b"abcdefgh"[..]));
    Ok(())
}

#[test]
fn streams_in_memory_are_pipes_that_are_always_ready() -> Outcome {
    let mut guest = Guest::new("xyz", 100)?;
    for fd in 0..3 {
        assert_eq!(guest.errno("seek", (fd, 0_i64, 0, RECORD as u32)), SPIPE);
        assert_eq!(guest.errno("fdstat", (fd, RECORD as u32)), 0);
        assert_eq!(guest.errno("filestat", (fd, RECORD as u32)), 0);
    }
    // A subscription to reading descriptor 0, whose event takes its place.
    guest.memory()[RECORD..][..48].fill(0);
    guest.memory()[RECORD + 8] = 1;
    assert_eq!(guest.errno("poll", (RECORD as u32, RECORD as u32, 1, COUNT as u32)), 0);
    let memory = guest.memory();
    assert_eq!((memory[COUNT], memory[RECORD + 8], memory[RECORD + 16]), (1, 0, 3));
    Ok(())
}

#[test]
fn an_exit_ends_only_the_call() -> Outcome {
    let mut guest = Guest::new("", 100)?;
    let error = call::<_, ()>(&mut guest.store, guest.instance, "exit", 3).unwrap_err();
    assert_eq!(error.downcast_ref(), Some(&Exit(3)));
    assert_eq!(guest.transfer("write", 1), Ok(8));
    Ok(())
}
