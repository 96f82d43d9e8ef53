//! What a standalone executable adds to the launcher, and how the launcher finds it again.
//!
//! Two program headers of Sealift's own types point into the executable's loadable segments: one at
//! the code and one at the payload, which is the guest's configuration and then the module's
//! [description](stored).

use crate::artifact::Artifact;
use crate::module::Code;
use crate::{Error, Module, stored, sys, wasi};

/// The ELF type of the segment that holds [`Artifact::code`], in the range for operating systems.
pub const CODE_SEGMENT: u32 = 0x65ea_1f00;
/// The ELF type of the segment that holds the result of [`payload`].
pub const PAYLOAD_SEGMENT: u32 = CODE_SEGMENT + 1;

/// Encodes what the launcher needs besides the code.
pub fn payload(artifact: &Artifact, config: &wasi::Config) -> Result<Vec<u8>, Error> {
    Ok([postcard::to_stdvec(config).map_err(Error::Payload)?, stored::describe(artifact)].concat())
}

/// The module and the configuration that the running executable carries.
pub fn load() -> Result<(Module, wasi::Config), Error> {
    // SAFETY: only the writer of executables makes such segments, and it makes them read-only.
    let segments = unsafe { sys::own_segment(CODE_SEGMENT).zip(sys::own_segment(PAYLOAD_SEGMENT)) };
    let (code, payload) = segments.ok_or(Error::NoPayload)?;
    let (config, description) = postcard::take_from_bytes(payload).map_err(Error::Payload)?;
    // SAFETY: the artifact is part of this executable, and as trustworthy as the rest of it.
    Ok((unsafe { stored::load(Code::Static(code), description) }?, config))
}
