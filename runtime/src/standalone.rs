//! What a standalone executable adds to the launcher, and how the launcher finds it again.
//!
//! Two program headers of Sealift's own types point into the executable's loadable segments: one at
//! the code and one at the payload, which holds everything else. Only the module's description is
//! decoded at the start; the rest is used where it lies.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::artifact::{Artifact, ModuleInfo};
use crate::module::Code;
use crate::symbols::Symbols;
use crate::{Error, Module, sys, wasi};

/// The ELF type of the segment that holds [`Artifact::code`], in the range for operating systems.
pub const CODE_SEGMENT: u32 = 0x65ea_1f00;
/// The ELF type of the segment that holds the result of [`payload`].
pub const PAYLOAD_SEGMENT: u32 = CODE_SEGMENT + 1;

#[derive(Serialize, Deserialize)]
struct Payload<'a> {
    config: Cow<'a, wasi::Config>,
    info: Cow<'a, ModuleInfo>,
    data: &'a [u8],
    sites: &'a [u8],
    symbol_details: &'a [u8],
}

/// Encodes what the launcher needs besides the code.
pub fn payload(artifact: &Artifact, config: &wasi::Config) -> Result<Vec<u8>, Error> {
    let (sites, symbol_details) = Symbols::encode(&artifact.source_map).map_err(Error::Payload)?;
    let payload = Payload {
        config: Cow::Borrowed(config),
        info: Cow::Borrowed(&artifact.info),
        data: &artifact.data,
        sites: &sites,
        symbol_details: &symbol_details,
    };
    postcard::to_stdvec(&payload).map_err(Error::Payload)
}

/// The module and the configuration that the running executable carries.
pub fn load() -> Result<(Module, wasi::Config), Error> {
    // SAFETY: only the writer of executables makes such segments, and it makes them read-only.
    let segments = unsafe { sys::own_segment(CODE_SEGMENT).zip(sys::own_segment(PAYLOAD_SEGMENT)) };
    let (code, payload) = segments.ok_or(Error::NoPayload)?;
    let Payload { config, info, data, sites, symbol_details } =
        postcard::from_bytes(payload).map_err(Error::Payload)?;
    let symbols = Symbols::from_encoded(sites, symbol_details);
    // SAFETY: the artifact is part of this executable, and as trustworthy as the rest of it.
    let module =
        unsafe { Module::from_parts(info.into_owned(), Code::Static(code), data.into(), symbols) }?;
    Ok((module, config.into_owned()))
}
