//! Compiled code, loaded and ready to be instantiated.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};
use std::{fmt, io};

use crate::Error;
use crate::abi::Target;
use crate::artifact::{Artifact, ModuleInfo};
use crate::lazy::Resolver;
use crate::symbols::Symbols;
use crate::sys::{self, Access, Mapping};
use crate::template::Template;

/// A loaded module. Clones share it, and its code is freed with the last clone or instance.
#[derive(Clone)]
pub struct Module(Arc<Loaded>);

struct Loaded {
    info: ModuleInfo,
    data: Cow<'static, [u8]>,
    symbols: Symbols,
    template: OnceLock<Template>,
    /// Dropped last, since the data and the symbols may lie in its mapping.
    code: Code,
}

/// Executable memory.
pub(crate) enum Code {
    Mapped(Mapping),
    /// A segment of the running executable.
    Static(&'static [u8]),
    /// Part of a mapping whose rest holds the module's description.
    Within(Mapping, std::ops::Range<usize>),
    /// Code that comes into being as it is called, and has a map of its own.
    Lazy(Arc<dyn Resolver>),
}

impl Code {
    pub(crate) fn map(bytes: &[u8]) -> io::Result<Self> {
        let mapping = Mapping::copy_of(bytes, Access::ReadExecute)?;
        sys::publish_code(&mapping, 0..bytes.len())?;
        Ok(Self::Mapped(mapping))
    }

    fn bytes(&self) -> *const [u8] {
        match self {
            Self::Mapped(mapping) => mapping.bytes(),
            Self::Static(bytes) => *bytes,
            Self::Lazy(resolver) => resolver.space().bytes(),
            Self::Within(mapping, range) => std::ptr::slice_from_raw_parts(
                mapping.start().wrapping_add(range.start),
                range.len(),
            ),
        }
    }
}

impl Module {
    /// Copies an artifact's code into executable memory.
    ///
    /// # Safety
    ///
    /// The artifact must be the unaltered output of this version's compiler.
    pub unsafe fn load(artifact: Artifact) -> Result<Self, Error> {
        let Artifact { info, code, data, source_map } = artifact;
        let code = Code::map(&code).map_err(Error::allocating("memory for code"))?;
        // SAFETY: the caller vouches for the artifact.
        unsafe { Self::from_parts(info, code, data.into(), Symbols::new(source_map)) }
    }

    /// # Safety
    ///
    /// The parts must come from one artifact that [`Self::load`] could take.
    pub(crate) unsafe fn from_parts(
        info: ModuleInfo,
        code: Code,
        data: Cow<'static, [u8]>,
        symbols: Symbols,
    ) -> Result<Self, Error> {
        if info.target != Target::HOST {
            return Err(Error::ForeignTarget(info.target));
        }
        let missing: Vec<_> =
            info.cpu_features.iter().filter(|name| !sys::has_cpu_feature(name)).cloned().collect();
        if !missing.is_empty() {
            return Err(Error::MissingCpuFeatures(missing));
        }
        Ok(Self(Arc::new(Loaded { info, code, data, symbols, template: OnceLock::new() })))
    }

    /// The module's types, imports, exports and the rest.
    pub fn info(&self) -> &ModuleInfo {
        &self.0.info
    }

    pub(crate) fn template(&self) -> &Template {
        self.0.template.get_or_init(|| Template::new(self.info()))
    }

    pub(crate) fn code(&self) -> &Code {
        &self.0.code
    }

    pub(crate) fn symbols(&self) -> &Symbols {
        &self.0.symbols
    }

    pub(crate) fn data_segment(&self, index: u32) -> &[u8] {
        let range = &self.info().data_segments[index as usize].bytes;
        &self.0.data[range.start as usize..range.end as usize]
    }

    /// The address of the code at `offset`.
    pub fn code_address(&self, offset: u32) -> *const u8 {
        self.0.code.bytes().cast::<u8>().wrapping_add(offset as usize)
    }

    pub(crate) fn code_size(&self) -> usize {
        self.0.code.bytes().len()
    }

    /// The offset of `address`, if it lies in this module's code.
    pub(crate) fn code_offset(&self, address: usize) -> Option<u32> {
        let code = self.0.code.bytes();
        let offset = address.checked_sub(code.addr())?;
        (offset < code.len()).then_some(offset as u32)
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module").field("code", &self.0.code.bytes()).finish_non_exhaustive()
    }
}
