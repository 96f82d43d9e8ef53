//! What is known about a place in a module's code, whether that is complete or still growing.

use crate::Module;
use crate::abi::TrapKind;
use crate::artifact::{Handler, StackMaps};
use crate::backtrace::Frame;
use crate::module::Code;

impl Module {
    /// What a fault at `offset` means. The handler of that fault may call this.
    pub(crate) fn trap_at(&self, offset: u32) -> Option<TrapKind> {
        match self.code() {
            Code::Lazy(resolver) => resolver.space().map().source_map.trap_at(offset),
            _ => self.symbols().trap_at(offset),
        }
    }

    /// The Wasm frames, innermost first, of the native frame that faulted at `offset` or is to
    /// return there. Thunks have none.
    pub(crate) fn frames_at(&self, offset: u32, faulted: bool) -> Vec<Frame> {
        match self.code() {
            Code::Lazy(resolver) => resolver.space().map().source_map.frames_at(offset, faulted),
            _ => self.symbols().frames_at(offset, faulted),
        }
    }

    /// Where an exception goes on that reaches the call which returns to `offset`.
    pub(crate) fn handler_at(&self, offset: u32) -> Option<Handler> {
        let search = |handlers: &[Handler]| {
            let index = handlers.binary_search_by_key(&offset, |handler| handler.return_address);
            Some(handlers[index.ok()?])
        };
        match self.code() {
            Code::Lazy(resolver) => search(&resolver.space().map().handlers),
            _ => search(&self.info().handlers),
        }
    }

    /// Shows `visit` how far below its frame pointer each reference lies in a frame that is to
    /// return to `offset`.
    pub(crate) fn references_at(&self, offset: u32, visit: impl FnMut(u32)) {
        let search = |maps: &StackMaps| maps.at(offset).for_each(visit);
        match self.code() {
            Code::Lazy(resolver) => search(&resolver.space().map().stack_maps),
            _ => search(&self.info().stack_maps),
        }
    }
}
