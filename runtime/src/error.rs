//! What can go wrong in loading, linking and running a module.

use std::io;

use crate::abi::{Target, TrapKind, memory_limit};
use crate::artifact::{FunctionType, Import, Limits, MemoryType, ValueType};
use crate::{MAX_TABLE_ELEMENTS, Printable, Resource, Tag, Value, WasmBacktrace, wasi};

/// The error of a host function.
pub type HostError = Box<dyn std::error::Error + Send + Sync>;

/// A trap, and where it happened.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("wasm trap: {kind}{backtrace}")]
pub struct Trap {
    /// Its cause.
    pub kind: TrapKind,
    /// Empty if no code was running, as when an active segment did not fit.
    pub backtrace: WasmBacktrace,
}

/// A trap outside any function.
impl From<TrapKind> for Trap {
    fn from(kind: TrapKind) -> Self {
        Self { kind, backtrace: WasmBacktrace::default() }
    }
}

/// An error of the runtime.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Wasm code or instantiation trapped.
    #[error(transparent)]
    Trap(#[from] Trap),
    /// A host function failed.
    #[error("{error}{backtrace}")]
    Host {
        /// What it returned.
        error: HostError,
        /// The Wasm code that called it.
        backtrace: WasmBacktrace,
    },
    /// Wasm code threw an exception that it did not catch.
    #[error("uncaught exception: {}{backtrace}", .ty.as_tag())]
    UncaughtException {
        /// Its tag.
        tag: Tag,
        /// The tag's type.
        ty: Box<FunctionType>,
        /// Its values. The handles of objects among them last until they are released, or until a
        /// host function returns this error.
        payload: Vec<Value>,
        /// Where it was last thrown.
        backtrace: WasmBacktrace,
    },
    /// A handle was used with a store that did not make it.
    #[error("a handle was used with a store other than its own")]
    ForeignHandle,
    /// A linker that does not allow shadowing was given a name twice.
    #[error("`{}.{}` is already defined", Printable(.module), Printable(.field))]
    AlreadyDefined {
        /// The first level of the name.
        module: String,
        /// The second.
        field: String,
    },
    /// Nothing was provided for an import.
    #[error("unknown import {}", name(.0))]
    UnknownImport(Import),
    /// What was provided for an import has another type.
    #[error("incompatible import type for {}: expected {expected}, found {found}", name(.import))]
    IncompatibleImport {
        /// The import.
        import: Import,
        /// The type that the module declares, in the text format.
        expected: String,
        /// The type of what was provided.
        found: String,
    },
    /// More was provided than a module imports.
    #[error("the module has {expected} imports, but {found} were provided")]
    TooManyImports {
        /// The number of imports.
        expected: usize,
        /// The number provided.
        found: usize,
    },
    /// A call's arguments do not match the function.
    #[error("cannot call a {function} with arguments of types [{}]", list(.arguments))]
    Arguments {
        /// The function's type.
        function: FunctionType,
        /// The arguments' types.
        arguments: Vec<ValueType>,
    },
    /// A call was not given a place for each of its results.
    #[error("cannot call a {function} with room for {found} results")]
    ResultCount {
        /// The function's type.
        function: FunctionType,
        /// The number of places.
        found: usize,
    },
    /// A function does not have the Rust types that it was asked for with.
    #[error("expected a {expected}, found a {found}")]
    FunctionType {
        /// What those types stand for.
        expected: FunctionType,
        /// The function's type.
        found: FunctionType,
    },
    /// The values that a host function threw do not match their tag.
    #[error("cannot throw a {} with values of types [{}]", .tag.as_tag(), list(.values))]
    ExceptionPayload {
        /// The tag's type.
        tag: FunctionType,
        /// The values' types.
        values: Vec<ValueType>,
    },
    /// An `externref` does not hold data of the Rust type that is named.
    #[error("the reference holds no `{0}`")]
    HostDataType(&'static str),
    /// The host read or wrote past the end of a memory.
    #[error("{length} bytes at offset {offset} are out of bounds in a memory of {size} bytes")]
    MemoryAccess {
        /// Where the access starts.
        offset: usize,
        /// Its length.
        length: usize,
        /// The memory's.
        size: usize,
    },
    /// The host read or wrote past the end of a table.
    #[error("index {index} is out of bounds in a table of {size} elements")]
    TableAccess {
        /// The element.
        index: u64,
        /// The table's size.
        size: u64,
    },
    /// The host would have grown a memory or table past its limit.
    #[error("the {what} cannot grow by {by}")]
    CannotGrow {
        /// Which of the two.
        what: &'static str,
        /// The number of pages or elements.
        by: u64,
    },
    /// The host set a global that is not mutable.
    #[error("the global is immutable")]
    ImmutableGlobal,
    /// A value does not have the type of its place.
    #[error("expected a value of type {expected}, found {found}")]
    ValueType {
        /// The type of the place.
        expected: ValueType,
        /// The type of the value.
        found: ValueType,
    },
    /// A host function was used as a `funcref`.
    #[error(
        "a host function is a funcref only through a module that imports it; `Engine::funcref` makes one"
    )]
    HostFunctionReference,
    /// A host function's result is not a reference to a function of its store.
    #[error("a host function returned an invalid funcref")]
    InvalidFunctionReference,
    /// The handle of an object was used after it was released.
    #[error("the object was released")]
    ReleasedObject,
    /// The host made a table of a type that only a module can make one of.
    #[error("the host cannot make a table of {0}: the type must be an abstract reference")]
    HostTableType(ValueType),
    /// The host made a global of a type that only a module can define.
    #[error("the host cannot make a global of {0}: the type must be abstract")]
    HostGlobalType(ValueType),
    /// The limits of a memory or table contradict each other or exceed what Wasm allows.
    #[error("invalid limits: {0}")]
    InvalidLimits(Limits),
    /// A table's initial size is over [`MAX_TABLE_ELEMENTS`].
    #[error("a table of {0} elements exceeds the limit of {MAX_TABLE_ELEMENTS}")]
    TableTooLarge(u64),
    /// A memory's initial size is over its [limit](crate::abi::memory_limit).
    #[error("cannot allocate {0}: a memory holds less than {limit} GiB", limit = memory_limit(.0.address) >> 30)]
    MemoryTooLarge(MemoryType),
    /// The initial size of a memory or table is past one of the [limits](crate::StoreLimits).
    #[error("{needed} {resource} are needed, but the limit is {limit}")]
    LimitExceeded {
        /// What there is too little of.
        resource: Resource,
        /// How much the store would use in all.
        needed: u64,
        /// How much it may.
        limit: u64,
    },
    /// A memory's pages have a size that Wasm does not allow.
    #[error("invalid page size in {0}: it must be 1 or 65536")]
    InvalidPageSize(MemoryType),
    /// The code is for another kind of machine.
    #[error("the code was compiled for {0}, but this machine is {host}", host = Target::HOST)]
    ForeignTarget(Target),
    /// The code uses instructions that this CPU lacks.
    #[error("the code was compiled for CPU features that this machine lacks: {}", .0.join(", "))]
    MissingCpuFeatures(Vec<String>),
    /// The addresses that code of the fixed placement needs are in use.
    #[error("the module was compiled for a fixed address, which is in use in this process")]
    FixedAddressTaken,
    /// An instance of the fixed placement would share its store with another.
    #[error("a module compiled for a fixed address must be the only instance in its store")]
    FixedInstanceNotAlone,
    /// A module does not export the function that was asked for.
    #[error("the module exports no function called `{}`", Printable(.0))]
    NoSuchFunction(String),
    /// A WASI function was called by an instance whose memory it cannot find.
    #[error("WASI's `{0}` needs the module to export a memory called `memory`")]
    NoMemoryForWasi(&'static str),
    /// A program could not be given its arguments, variables or folders.
    #[error(transparent)]
    Wasi(#[from] wasi::ConfigError),
    /// A call on slots has no room for its arguments or its results.
    #[error("cannot call a {function} with {found} slots")]
    TooFewSlots {
        /// The function's type.
        function: FunctionType,
        /// The number of slots.
        found: usize,
    },
    /// An object file was made for a runtime with this other fingerprint.
    #[error(
        "the object was compiled for another version of Sealift's runtime ({0:016x}, but this is \
         {own:016x}); make the object and the runtime with one release",
        own = crate::stored::FINGERPRINT
    )]
    ForeignObject(u64),
    /// The launcher was run by itself.
    #[error("this executable holds no module; `sealift compile` makes one that does")]
    NoPayload,
    /// The module in a standalone executable could not be encoded or decoded.
    #[error("the executable's module is damaged: {0}")]
    Payload(postcard::Error),
    /// The operating system refused the address space or the mappings of an instance or memory.
    #[error(
        "cannot allocate address space for an instance or memory: {0}; the process may have \
         reached `ulimit -v`, `vm.max_map_count` or the end of its address space"
    )]
    AddressSpace(io::Error),
    /// The operating system refused memory or address space.
    #[error("cannot allocate {what}: {error}")]
    Allocation {
        /// What it was for.
        what: &'static str,
        /// The refusal.
        error: io::Error,
    },
}

impl Error {
    /// The error that a host function returned, if it is an `E`.
    pub fn downcast_ref<E: std::error::Error + 'static>(&self) -> Option<&E> {
        if let Self::Host { error, .. } = self { error.downcast_ref() } else { None }
    }

    /// The Wasm frames that the error ended, if it ended a call.
    pub fn backtrace(&self) -> Option<&WasmBacktrace> {
        match self {
            Self::Trap(Trap { backtrace, .. })
            | Self::Host { backtrace, .. }
            | Self::UncaughtException { backtrace, .. } => Some(backtrace),
            _ => None,
        }
    }

    pub(crate) fn allocating(what: &'static str) -> impl Fn(io::Error) -> Self {
        move |error| Self::Allocation { what, error }
    }
}

fn name(import: &Import) -> String {
    format!("`{}.{}`", Printable(&import.module), Printable(&import.field))
}

fn list(types: &[ValueType]) -> String {
    types.iter().map(ValueType::to_string).collect::<Vec<_>>().join(", ")
}
