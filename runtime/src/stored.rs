//! An artifact as executables, objects and precompiled modules all store it: the code as it is,
//! and a *description*, which holds everything else.
//!
//! Only the [`ModuleInfo`] is decoded on loading; the rest is used where it lies:
//!
//! ```text
//! | info | the sizes of the next three | data | sites | positions | functions' symbols |
//! ```

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::ops::Range;

use crate::artifact::{Artifact, ModuleInfo};
use crate::module::Code;
use crate::symbols::{self, Symbols};
use crate::sys::{self, Access, Mapping};
use crate::{Error, Module};

/// A hash of the runtime's sources. A description means something only to the runtime that wrote
/// it, and so does the code that goes with it.
pub const FINGERPRINT: u64 = match u64::from_str_radix(env!("SEALIFT_FINGERPRINT"), 10) {
    Ok(fingerprint) => fingerprint,
    Err(_) => panic!("the build script writes a number"),
};

/// A multiple of the page size of every supported system.
pub const PAGE_ALIGNMENT: usize = 64 << 10;

/// Encodes all of an artifact but its code.
pub fn describe(Artifact { info, data, source_map, .. }: &Artifact) -> Vec<u8> {
    let (sites, positions) = symbols::pack(source_map);
    let parts = [data, &sites, &positions];
    let encode = || {
        let head = postcard::to_stdvec(&(info, parts.map(Vec::len)))?;
        let functions = postcard::to_stdvec(&source_map.functions)?;
        postcard::Result::Ok([&head[..], data, &sites, &positions, &functions].concat())
    };
    encode().expect("plain data can be written to a vector")
}

/// # Safety
///
/// Both parts must come from one artifact that [`Module::load`] could take, and `description` must
/// last as long as `code`.
pub(crate) unsafe fn load(code: Code, description: &'static [u8]) -> Result<Module, Error> {
    // SAFETY: the caller vouches for the parts.
    unsafe { load_with(code, description, Cow::Borrowed) }
}

/// Makes a module that has its own copy of what it needs.
///
/// # Safety
///
/// Both parts must come from one artifact that [`Module::load`] could take.
pub unsafe fn load_copy(code: &[u8], description: &[u8]) -> Result<Module, Error> {
    let code = Code::map(code).map_err(Error::allocating("memory for code"))?;
    // SAFETY: the caller vouches for the parts.
    unsafe { load_with(code, description, |part| part.to_vec().into()) }
}

/// # Safety
///
/// As for [`load_copy`].
unsafe fn load_with<'a>(
    code: Code,
    description: &'a [u8],
    keep: impl Fn(&'a [u8]) -> Cow<'static, [u8]>,
) -> Result<Module, Error> {
    let ((info, sizes), mut rest): ((ModuleInfo, [usize; 3]), _) =
        postcard::take_from_bytes(description).map_err(Error::Payload)?;
    let [Some(data), Some(sites), Some(positions)] = sizes.map(|size| rest.split_off(..size))
    else {
        return Err(Error::Payload(postcard::Error::DeserializeUnexpectedEnd));
    };
    let symbols = Symbols::from_stored(keep(sites), keep(positions), keep(rest));
    // SAFETY: the caller vouches for the parts.
    unsafe { Module::from_parts(info, code, keep(data), symbols) }
}

/// Read-only bytes among which a stored artifact lies.
pub struct Mapped {
    mapping: Mapping,
    length: usize,
}

impl Mapped {
    /// Maps a whole regular file.
    ///
    /// # Safety
    ///
    /// The file's contents must not change while this value or a module made from it exists.
    pub unsafe fn file(file: &File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let length = metadata.len() as usize;
        Ok(Self { mapping: Mapping::of_file(file, length)?, length })
    }

    /// The contents.
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: this much of the mapping is readable and never changes.
        unsafe { std::slice::from_raw_parts(self.mapping.start(), self.length) }
    }

    /// Makes a module from the description in one range and the code from `code_start` to the end.
    /// The code starts at a multiple of [`PAGE_ALIGNMENT`].
    ///
    /// # Safety
    ///
    /// Both must be stored from one artifact that [`Module::load`] could take.
    pub unsafe fn load(
        self,
        description: Range<usize>,
        code_start: usize,
    ) -> Result<Module, Error> {
        // SAFETY: the module's code keeps the mapping, and nothing borrowed from it gets further.
        let description = unsafe { &*std::ptr::from_ref(&self.bytes()[description]) };
        let code = code_start..self.mapping.bytes().len();
        let protected = self.mapping.protect(code.clone(), Access::ReadExecute);
        let published =
            protected.and_then(|()| sys::publish_code(&self.mapping, code_start..self.length));
        published.map_err(Error::allocating("executable memory"))?;
        // SAFETY: the caller vouches for the artifact.
        unsafe { load(Code::Within(self.mapping, code), description) }
    }
}
