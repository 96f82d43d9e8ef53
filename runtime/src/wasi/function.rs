//! The table of functions, and how Rust signatures become Wasm signatures.

use super::errno::{Errno, Result};
use super::memory::{Memory, Out, Plain};
use super::rights::Rights;
use super::{
    Exit, Wasi, clock, file, is_cancelled, metadata, path, poll, process, random, readdir, socket,
    table,
};
use crate::abi::Slot;
use crate::artifact::ValueType;

/// Whether the guest goes on after a call.
type Resume<T = ()> = std::result::Result<T, Exit>;

/// A function that guests can import.
#[derive(Clone, Copy, Debug)]
pub struct Function {
    /// Its name within [`MODULE_NAME`](super::MODULE_NAME).
    pub name: &'static str,
    /// Its parameter types.
    pub params: &'static [ValueType],
    /// Its result types: the error number, if it returns at all.
    pub results: &'static [ValueType],
    /// Runs it on the arguments in `slots`, and stores the error number in the first slot. There
    /// must be a slot for each parameter, and at least one.
    pub call: fn(wasi: &mut Wasi, memory: &mut [u8], slots: &mut [Slot]) -> Resume,
}

macro_rules! functions {
    ($($module:ident: $($name:ident),+;)+) => {
        &[$($(describe(stringify!($name), &$module::$name, |wasi, memory, slots| {
            slots[0] = $module::$name.run(wasi, &mut Memory::new(memory), slots)?.0.into();
            Ok(())
        })),+),+]
    };
}

/// Every function of WASI 0.1.
pub const FUNCTIONS: &[Function] = functions! {
    clock: clock_res_get, clock_time_get;
    file: fd_read, fd_pread, fd_write, fd_pwrite, fd_seek, fd_tell, fd_sync, fd_datasync,
        fd_advise, fd_allocate, fd_filestat_set_size;
    metadata: fd_fdstat_get, fd_fdstat_set_flags, fd_filestat_get, fd_filestat_set_times,
        path_filestat_get, path_filestat_set_times;
    path: path_open, path_create_directory, path_remove_directory, path_unlink_file, path_rename,
        path_link, path_symlink, path_readlink;
    poll: poll_oneoff;
    process: args_get, args_sizes_get, environ_get, environ_sizes_get, proc_exit, proc_raise,
        sched_yield;
    random: random_get;
    readdir: fd_readdir;
    socket: sock_accept, sock_recv, sock_send, sock_shutdown;
    table: fd_close, fd_renumber, fd_prestat_get, fd_prestat_dir_name, fd_fdstat_set_rights;
};

const fn describe<F: Implementation<Parameters>, Parameters>(
    name: &'static str,
    _implementation: &F,
    call: fn(&mut Wasi, &mut [u8], &mut [Slot]) -> Resume,
) -> Function {
    Function { name, params: F::PARAMS, results: F::RESULTS, call }
}

/// A Rust type that stands for one Wasm parameter.
trait Parameter: Sized {
    const TYPE: ValueType;
    fn decode(slot: Slot, memory: &Memory) -> Result<Self>;
}

impl Parameter for u32 {
    const TYPE: ValueType = ValueType::I32;
    fn decode(slot: Slot, _: &Memory) -> Result<Self> {
        Ok(slot as u32)
    }
}

impl Parameter for u64 {
    const TYPE: ValueType = ValueType::I64;
    fn decode(slot: Slot, _: &Memory) -> Result<Self> {
        Ok(slot as u64)
    }
}

impl Parameter for Rights {
    const TYPE: ValueType = ValueType::I64;
    fn decode(slot: Slot, _: &Memory) -> Result<Self> {
        Ok(Self::from_bits_truncate(slot as u64))
    }
}

impl<T: Plain> Parameter for Out<T> {
    const TYPE: ValueType = ValueType::I32;
    fn decode(slot: Slot, memory: &Memory) -> Result<Self> {
        memory.out(slot as u32)
    }
}

/// A Rust type that stands for a function's Wasm results.
trait Outcome {
    const TYPES: &[ValueType] = &[ValueType::I32];
    fn finish(self) -> Resume<Errno>;
}

impl Outcome for Result {
    fn finish(self) -> Resume<Errno> {
        Ok(self.err().unwrap_or(Errno::SUCCESS))
    }
}

impl Outcome for Resume<Errno> {
    fn finish(self) -> Self {
        self
    }
}

impl Outcome for Exit {
    const TYPES: &[ValueType] = &[];
    fn finish(self) -> Resume<Errno> {
        Err(self)
    }
}

/// A Rust function that can serve as a WASI function.
trait Implementation<Parameters> {
    const PARAMS: &[ValueType];
    const RESULTS: &[ValueType];
    fn run(&self, wasi: &mut Wasi, memory: &mut Memory, slots: &[Slot]) -> Resume<Errno>;
}

macro_rules! implementations {
    ($(($($parameter:ident $index:tt)*))+) => {$(
        impl<Func, R, $($parameter: Parameter),*> Implementation<($($parameter,)*)> for Func
        where
            Func: Fn(&mut Wasi, &mut Memory, $($parameter),*) -> R,
            R: Outcome,
        {
            const PARAMS: &[ValueType] = &[$($parameter::TYPE),*];
            const RESULTS: &[ValueType] = R::TYPES;

            fn run(&self, wasi: &mut Wasi, memory: &mut Memory, _slots: &[Slot]) -> Resume<Errno> {
                loop {
                    let _arguments = ($(match $parameter::decode(_slots[$index], memory) {
                        Ok(argument) => argument,
                        Err(errno) => return Ok(errno),
                    },)*);
                    let errno = self(wasi, memory, $(_arguments.$index),*).finish()?;
                    // The host's signals are not the guest's concern. The call has had no effect.
                    if errno != Errno::INTR || is_cancelled() {
                        return Ok(errno);
                    }
                }
            }
        }
    )+};
}

implementations! {
    ()
    (A 0)
    (A 0 B 1)
    (A 0 B 1 C 2)
    (A 0 B 1 C 2 D 3)
    (A 0 B 1 C 2 D 3 E 4)
    (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8)
}
