//! What a standalone executable adds to the launcher, and how the launcher finds it again.
//!
//! Its last two loadable segments hold the payload and the code. The payload is the guest's
//! configuration and bounds, and then the module's [description](stored).

use crate::artifact::Artifact;
use crate::command::Bounds;
use crate::module::Code;
use crate::{Error, Module, stored, sys, wasi};

/// Encodes what the launcher needs besides the code.
pub fn payload(
    artifact: &Artifact,
    config: &wasi::Config,
    bounds: Bounds,
) -> Result<Vec<u8>, Error> {
    let settings = postcard::to_stdvec(&(config, bounds)).map_err(Error::Payload)?;
    Ok([settings, stored::describe(artifact)].concat())
}

/// The module, the configuration and the bounds that the running executable carries.
pub fn load() -> Result<(Module, wasi::Config, Bounds), Error> {
    let [payload, code] = sys::added_segments().ok_or(Error::NoPayload)?;
    let ((config, bounds), description) =
        postcard::take_from_bytes(payload).map_err(Error::Payload)?;
    // SAFETY: the artifact is part of this executable, and as trustworthy as the rest of it.
    Ok((unsafe { stored::load(Code::Static(code), description) }?, config, bounds))
}
