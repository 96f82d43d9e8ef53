//! An artifact as executables, objects and precompiled modules all store it: the code as it is,
//! and a *description*, which holds everything else.
//!
//! Only the [`ModuleInfo`] is decoded on loading; the rest is used where it lies.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::artifact::{Artifact, ModuleInfo};
use crate::module::Code;
use crate::symbols::Symbols;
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

#[derive(Serialize, Deserialize)]
struct Description<'a> {
    info: Cow<'a, ModuleInfo>,
    data: &'a [u8],
    sites: &'a [u8],
    symbol_details: &'a [u8],
}

/// Encodes all of an artifact but its code.
pub fn describe(artifact: &Artifact) -> Vec<u8> {
    let encode = || {
        let (sites, symbol_details) = &Symbols::encode(&artifact.source_map)?;
        let (info, data) = (Cow::Borrowed(&artifact.info), &artifact.data);
        postcard::to_stdvec(&Description { info, data, sites, symbol_details })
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
    let Description { info, data, sites, symbol_details } =
        postcard::from_bytes(description).map_err(Error::Payload)?;
    let symbols = Symbols::from_encoded(keep(sites), keep(symbol_details));
    // SAFETY: the caller vouches for the parts.
    unsafe { Module::from_parts(info.into_owned(), code, keep(data), symbols) }
}

/// Read-only bytes among which a stored artifact lies.
pub struct Mapped {
    mapping: Mapping,
    length: usize,
}

impl Mapped {
    /// Maps a whole file.
    ///
    /// # Safety
    ///
    /// The file's contents must not change while this value or a module made from it exists.
    pub unsafe fn file(file: &File) -> io::Result<Self> {
        let length = file.metadata()?.len() as usize;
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
