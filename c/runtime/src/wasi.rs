//! WASI for a store's instances.

use std::ffi::{OsString, c_char, c_void};
use std::mem::MaybeUninit;
use std::sync::LazyLock;

use sealift_runtime::wasi::{self, Config, Preopen, Wasi};

use crate::error::{Fallible, attempt, sealift_error_t};
use crate::input::{array, os_text, required};
use crate::linker::sealift_linker_t;
use crate::store::{Data, access, sealift_store_t};

/// A linker that has WASI and nothing else.
pub(crate) static LINKER: LazyLock<sealift_linker_t> = LazyLock::new(|| {
    let mut linker = sealift_linker_t::default();
    define(&mut linker).expect("no name is taken");
    linker
});

/// An environment variable.
#[repr(C)]
#[allow(missing_docs, reason = "a name and its value")]
pub struct sealift_variable_t {
    pub name: *const c_char,
    pub value: *const c_char,
}

/// A folder that a guest may use, with everything beneath it.
#[repr(C)]
pub struct sealift_folder_t {
    /// Its path on the host.
    pub host: *const c_char,
    /// The name under which the guest finds it.
    pub guest: *const c_char,
    /// Whether nothing can be changed through it.
    pub read_only: bool,
}

/// What a guest sees besides clocks and random numbers. All zeros is nothing but the process's
/// standard streams.
#[repr(C)]
#[allow(missing_docs, reason = "the others are the arrays' lengths")]
pub struct sealift_wasi_t {
    /// The command line, starting with the program's name.
    pub arguments: *const *const c_char,
    pub argument_count: usize,
    /// The environment.
    pub variables: *const sealift_variable_t,
    pub variable_count: usize,
    /// The folders, which become descriptors 3 and up.
    pub folders: *const sealift_folder_t,
    pub folder_count: usize,
    /// Unless it is NULL, the bytes of standard input, in place of the process's.
    pub input: *const c_void,
    pub input_size: usize,
    /// Unless it is 0, standard output is kept for `sealift_store_output`, up to this many bytes.
    /// Further writes fail as on a full disk.
    pub stdout_limit: usize,
    /// The same for standard error.
    pub stderr_limit: usize,
}

impl sealift_wasi_t {
    /// # Safety
    ///
    /// The arrays must have their lengths, and hold strings.
    unsafe fn open(&self) -> Fallible<Wasi> {
        let mut config = Config::default();
        // SAFETY: the caller vouches for all of it.
        unsafe {
            let owned = |string, name| os_text(string, name).map(OsString::from);
            for &argument in array(self.arguments, self.argument_count, "arguments")? {
                config.args.push(owned(argument, "arguments[i]")?);
            }
            for variable in array(self.variables, self.variable_count, "variables")? {
                config.env.push((owned(variable.name, "name")?, owned(variable.value, "value")?));
            }
            for folder in array(self.folders, self.folder_count, "folders")? {
                let (host, guest) = (owned(folder.host, "host")?, owned(folder.guest, "guest")?);
                config.dirs.push(Preopen { host, guest, read_only: folder.read_only });
            }
        }
        let mut wasi = Wasi::new(&config)?;
        if !self.input.is_null() {
            // SAFETY: the caller vouches for the array.
            wasi = wasi.with_stdin(unsafe { array(self.input.cast(), self.input_size, "input") }?);
        }
        if self.stdout_limit > 0 {
            wasi = wasi.capture_stdout(self.stdout_limit);
        }
        if self.stderr_limit > 0 {
            wasi = wasi.capture_stderr(self.stderr_limit);
        }
        Ok(wasi)
    }
}

fn define(linker: &mut sealift_linker_t) -> Fallible<()> {
    let nothing = || Wasi::new(&Config::default()).expect("there is nothing to check or open");
    Ok(wasi::add_to_linker(&mut linker.0, move |data: &mut Data| {
        data.wasi.get_or_insert_with(nothing)
    })?)
}

/// Defines all of WASI 0.1. A guest sees what `sealift_store_grant_wasi` gave its store, and by
/// default only the process's standard streams, clocks and random numbers.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_linker_define_wasi(
    linker: Option<&mut sealift_linker_t>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| define(required(linker, "linker")?))
}

/// Gives a store's instances their arguments, variables, folders and streams, in place of any
/// earlier ones. It also asks the runtime to serve the WASI imports of objects in this store.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealift_store_grant_wasi(
    store: Option<&sealift_store_t>,
    grants: Option<&sealift_wasi_t>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| {
        // SAFETY: the caller passes arrays with their lengths.
        let wasi = unsafe { required(grants, "grants")?.open() }?;
        access(store)?.data().wasi = Some(wasi);
        Ok(())
    })
}

/// What has been kept of standard output, which is `stream` 1, or of standard error, which is 2.
/// The bytes last until the store is next used.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_store_output(
    store: Option<&sealift_store_t>,
    stream: u32,
    bytes: Option<&mut MaybeUninit<*const c_void>>,
    size: Option<&mut MaybeUninit<usize>>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| {
        let mut store = access(store)?;
        let output = match (&store.data().wasi, stream) {
            (None, _) => return Err("the store has not been granted WASI".into()),
            (Some(wasi), 1) => wasi.stdout(),
            (Some(wasi), 2) => wasi.stderr(),
            _ => return Err(format!("only the streams 1 and 2 are kept, not {stream}").into()),
        };
        required(bytes, "bytes")?.write(output.as_ptr().cast());
        required(size, "size")?.write(output.len());
        Ok(())
    })
}
