//! Modules whose functions get their code when they are first called.

mod space;

use std::sync::Arc;

pub use space::CodeSpace;

use crate::activation::Activation;
use crate::artifact::{ModuleInfo, SourceMap};
use crate::module::Code;
use crate::store::HostFailure;
use crate::symbols::Symbols;
use crate::sys::{Stack, stubs};
use crate::{Error, HostError, Module, cancel};

/// A stack is deep once one part in so many of it is in use.
const DEEP_PART: usize = 8;

/// A module without its code. The offsets in its description are those of stubs.
pub struct LazyArtifact {
    /// What instantiation needs to know.
    pub info: ModuleInfo,
    /// The contents of all data segments.
    pub data: Vec<u8>,
    /// What supplies the code.
    pub resolver: Arc<dyn Resolver>,
}

impl LazyArtifact {
    /// Makes the module.
    ///
    /// # Safety
    ///
    /// The artifact must be the unaltered output of this version's compiler.
    pub unsafe fn load(self) -> Result<Module, Error> {
        let (code, symbols) = (Code::Lazy(self.resolver), Symbols::new(SourceMap::default()));
        // SAFETY: the caller vouches for the artifact.
        unsafe { Module::from_parts(self.info, code, self.data.into(), symbols) }
    }
}

/// The compiler behind a lazy module.
///
/// # Safety
///
/// All code in the space must be this version's compiler's, for the one module, and must be in the
/// space's [map](CodeSpace::map_mut) before anything leads to it.
pub unsafe trait Resolver: Send + Sync {
    /// Where the code lies. It is always the same space.
    fn space(&self) -> &CodeSpace;

    /// The offset of the code for which the stub at `stub` stands, compiled now if need be.
    /// `is_deep` says that the guest has used a good part of its stack.
    fn resolve(&self, stub: u32, is_deep: bool) -> Result<u32, HostError>;
}

/// Where a call goes on that came through the stub whose slot is at `slot`. If there is no such
/// code, or the call is cancelled, it goes to a trap.
///
/// # Safety
///
/// Only the shim may call this.
pub(crate) unsafe extern "C" fn resolve(slot: usize) -> *const u8 {
    // SAFETY: the call outlasts this function.
    let call = unsafe { Activation::current() }.expect("stubs run only within a call");
    // SAFETY: nothing here makes an instance.
    let (module, slot) = unsafe { call.find_code(slot) }.expect("the stub is the store's");
    let Code::Lazy(resolver) = module.code() else { unreachable!("only lazy modules have stubs") };
    // A guest that is starting spends so much of its time here that signals keep missing it.
    if cancel::reason().is_some() {
        return module.code_address(CodeSpace::FAILURE);
    }
    let is_deep = call.stack.top() - (&raw const slot).addr() > call.stack.room / DEEP_PART;
    let code = on_fresh_stack(|| resolver.resolve(CodeSpace::stub_of(slot), is_deep));
    module.code_address(code.unwrap_or_else(|error| {
        call.host_failure.set(Some(HostFailure::Error(error)));
        CodeSpace::FAILURE
    }))
}

/// The guest may have left less of its stack than compiling needs.
fn on_fresh_stack<T>(work: impl Fn() -> Result<T, HostError>) -> Result<T, HostError> {
    unsafe extern "C" fn run(task: *mut u8) {
        // SAFETY: this is the closure below, which nothing else uses meanwhile.
        unsafe { (*task.cast::<&mut dyn FnMut()>())() }
    }
    let stack =
        Stack::acquire(Stack::USUAL_ROOM).map_err(Error::allocating("a stack for the compiler"))?;
    let mut result = None;
    let mut task: &mut dyn FnMut() = &mut || result = Some(work());
    // SAFETY: an acquired stack has no other user.
    unsafe {
        stubs::call_on_stack((&raw mut task).cast(), run, stack.bounds(Stack::USUAL_ROOM).top())
    };
    stack.release();
    result.expect("the task has run")
}
