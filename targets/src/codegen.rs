//! Turns one function or thunk into machine code.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::{ExternalName, Function, SourceLoc};
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::{
    CodegenError, Final, FinalizedMachCallSite, FinalizedMachExceptionHandler, FinalizedMachReloc,
    FinalizedRelocTarget, MachBufferFinalized,
};
use sealift_ir::{Body, ResumePoint};
use sealift_lower::{Environment, Exits, Symbol, entry_thunk, import_thunk, lower_function};
use sealift_passes::{Journal, Optimizer};
use sealift_runtime::artifact::{CodeMap, Handler};

use crate::CompileError;
use crate::backend::Backend;
use crate::sites::Sites;
use crate::unit::Unit;

/// A unit's machine code, not yet linked. Offsets count from its first byte.
pub(crate) struct Code {
    pub bytes: Vec<u8>,
    pub alignment: u32,
    pub frame_bytes: u32,
    pub relocations: Vec<Relocation>,
    pub sites: Sites,
    pub handlers: Vec<Handler>,
    pub exits: Exits,
    /// A thunk has none.
    pub journal: Option<Journal>,
}

impl Code {
    /// The functions that the code refers to, once per reference.
    pub fn callees(&self) -> impl Iterator<Item = Unit> {
        self.relocations.iter().filter_map(|relocation| match relocation.target {
            Symbol::Function(index, body) => Some(Unit::Function(index, body)),
            Symbol::Identity(index) => Some(Unit::Function(index, Body::Main)),
            Symbol::ConstantTable(_) => None,
        })
    }

    /// Adds the code to `map`, given that it lies at `start`, after all the rest.
    pub fn describe_in(self, map: &mut CodeMap, start: u32) {
        map.handlers.extend(self.handlers.iter().map(|handler| Handler {
            return_address: start + handler.return_address,
            landing: start + handler.landing,
            ..*handler
        }));
        self.sites.append_to(&mut map.source_map, &mut map.stack_maps, start);
    }
}

/// A place in the code that needs a symbol's address.
#[derive(Clone, Copy)]
pub(crate) struct Relocation {
    pub offset: u32,
    pub kind: Reloc,
    pub target: Symbol,
    pub addend: i64,
}

/// What the threads that compile one module share.
pub(crate) struct Generator<'a> {
    pub isa: &'a dyn TargetIsa,
    pub environment: &'a Environment<'a>,
    pub optimizer: &'a Optimizer<'a>,
}

impl Generator<'_> {
    /// Compiles `unit`, reusing the allocations of `backend`. A generic body resumes at `points`.
    pub fn generate(
        &self,
        unit: Unit,
        points: &[ResumePoint],
        backend: &mut Backend,
    ) -> Result<Code, CompileError> {
        // The register allocator reports its limits by panicking.
        let reason = match panic::catch_unwind(AssertUnwindSafe(|| {
            self.emit(unit, points, backend)
        })) {
            Ok(Ok(code)) => return Ok(code),
            Ok(Err(CodegenError::Verifier(errors))) => format!("invalid Cranelift IR: {errors}"),
            Ok(Err(error)) => error.to_string(),
            Err(payload) => {
                *backend = Backend::new();
                format!("internal error: {}", panic_message(&*payload))
            }
        };
        Err(CompileError::Codegen { unit: unit.describe(self.environment.module), reason })
    }

    fn emit(
        &self,
        unit: Unit,
        points: &[ResumePoint],
        backend: &mut Backend,
    ) -> Result<Code, CodegenError> {
        let (environment, module) = (self.environment, self.environment.module);
        let function = &mut backend.function;
        function.clear();
        // Locations are stored relative to the first, and the one just below it would read as none.
        function.params.ensure_base_srcloc(SourceLoc::new(0));

        let mut source = None;
        match unit {
            Unit::EntryThunk(ty) => entry_thunk(environment, module.signature(ty), function),
            Unit::Function(index, _) if index < module.imported_functions => {
                import_thunk(environment, index, function);
            }
            Unit::Function(index, body) => {
                source = Some((
                    index,
                    lower_function(environment, self.optimizer, index, body, points, function),
                ));
            }
        }

        let buffer = backend.compile(self.isa)?.buffer;
        let relocations = buffer.relocs().iter().map(|reloc| relocation(&backend.function, reloc));
        let (sites, exits, journal) = match source {
            Some((index, lowered)) => (
                Sites::of_function(&buffer, module, index, &backend.function, &lowered),
                lowered.exits,
                Some(finish_journal(lowered.journal, &buffer)),
            ),
            None => (Sites::of_thunk(&buffer), Exits::default(), None),
        };
        Ok(Code {
            bytes: buffer.data().to_vec(),
            alignment: buffer.alignment,
            frame_bytes: buffer.frame_layout().map_or(0, |frame| frame.frame_to_fp_offset),
            relocations: relocations.collect::<Result<_, _>>()?,
            sites,
            handlers: buffer.call_sites().filter_map(handler).collect(),
            exits,
            journal,
        })
    }
}

fn finish_journal(mut journal: Journal, buffer: &MachBufferFinalized<Final>) -> Journal {
    journal.record("cranelift", || None);
    if journal.explains() {
        let pieces = buffer.get_srclocs_sorted().iter().filter(|piece| !piece.loc.is_default());
        journal.code.pieces = pieces.map(|it| (it.start..it.end, it.loc.bits())).collect();
    }
    journal
}

fn relocation(function: &Function, reloc: &FinalizedMachReloc) -> Result<Relocation, CodegenError> {
    if let FinalizedRelocTarget::ExternalName(ExternalName::User(name)) = reloc.target
        && let Some(target) = Symbol::from_name(&function.params.user_named_funcs()[name])
    {
        Ok(Relocation { offset: reloc.offset, kind: reloc.kind, target, addend: reloc.addend })
    } else {
        Err(CodegenError::Unsupported(format!("a reference to {:?}", reloc.target)))
    }
}

fn handler(call: FinalizedMachCallSite<'_>) -> Option<Handler> {
    let &[FinalizedMachExceptionHandler::Default(landing)] = call.exception_handlers else {
        return None;
    };
    let frame_bytes = call.frame_offset.expect("a call that catches knows its frame's size");
    Some(Handler { return_address: call.ret_addr, landing, frame_bytes })
}

fn panic_message(payload: &(dyn Any + Send)) -> &str {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    formatted.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("a panic")
}
