//! What all the instances of a module have in common, worked out once.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use crate::abi::{ContextLayout, Placement};
use crate::artifact::{
    ConstOp, DataSegment, Export, ExternKind, MemoryType, ModuleInfo, Shape as Type,
};
use crate::registry::Registry;
use crate::reservation::{Blueprint, Image, Reservation, Shape};
use crate::{Error, Module};

/// The part of instantiation that depends on the module alone.
pub(crate) struct Template {
    pub(crate) layout: ContextLayout,
    /// The types of a store that holds no other module, and their ids there.
    pub(crate) registry: Arc<Registry>,
    pub(crate) type_ids: Arc<[u32]>,
    /// Whether it defines structs or arrays.
    pub(crate) needs_heap: bool,
    /// The index of the memory that is exported as `memory`.
    pub(crate) exported_memory: Option<u32>,
    /// The position of each export, by its name.
    exports: OnceLock<HashMap<String, usize>>,
    imported_memories: usize,
    has_had_instance: AtomicBool,
    /// One for each of [`Self::shapes`].
    blueprints: OnceLock<Vec<Arc<Blueprint>>>,
}

/// The address space of a new instance.
pub(crate) struct Reservations {
    pub(crate) context: Rc<Reservation>,
    /// For each memory that it defines.
    pub(crate) memories: Vec<Rc<Reservation>>,
}

impl Template {
    pub(crate) fn new(info: &ModuleInfo) -> Self {
        let mut registry = Registry::default();
        let type_ids = registry.register(info, registry.resolve(info));
        let memory = info.export("memory").filter(|export| export.kind == ExternKind::Memory);
        Self {
            layout: info.layout(),
            registry: registry.into(),
            type_ids,
            needs_heap: info.types.iter().any(|ty| !matches!(ty.shape, Type::Func(_))),
            exported_memory: memory.map(|export| export.index),
            exports: OnceLock::new(),
            imported_memories: info.imported(ExternKind::Memory) as usize,
            has_had_instance: false.into(),
            blueprints: OnceLock::new(),
        }
    }

    /// Like [`ModuleInfo::export`], in constant time.
    pub(crate) fn export<'a>(&self, info: &'a ModuleInfo, name: &str) -> Option<&'a Export> {
        let index = || info.exports.iter().map(|export| export.name.clone()).zip(0..).collect();
        Some(&info.exports[*self.exports.get_or_init(index).get(name)?])
    }

    /// The memories that the module defines.
    pub(crate) fn memories<'a>(&self, info: &'a ModuleInfo) -> &'a [MemoryType] {
        &info.memories[self.imported_memories..]
    }

    /// Reserves room for an instance of `module`, whose memories must have valid types.
    ///
    /// Many modules get only one instance, so nothing is prepared for reuse until the second.
    pub(crate) fn reserve(&self, module: &Module) -> Result<Reservations, Error> {
        let info = module.info();
        let is_first = || !self.has_had_instance.swap(true, Ordering::Relaxed);
        let mut parts = Vec::new();
        if info.placement == Placement::Fixed || self.blueprints.get().is_none() && is_first() {
            for shape in self.shapes(info) {
                let is_fixed = parts.is_empty() && info.placement == Placement::Fixed;
                let reserve = if is_fixed { Reservation::fixed } else { Reservation::single };
                parts.push(Rc::new(reserve(shape)?));
            }
        } else {
            for blueprint in self.blueprints.get_or_init(|| self.draw_blueprints(module)) {
                parts.push(Rc::new(Reservation::reusable(blueprint)?));
            }
        }
        let context =
            if self.first_memory(info).is_some() { Rc::clone(&parts[0]) } else { parts.remove(0) };
        Ok(Reservations { context, memories: parts })
    }

    /// The memory that starts at the context pointer.
    fn first_memory(&self, info: &ModuleInfo) -> Option<MemoryType> {
        info.memories.first().copied().filter(|_| self.imported_memories == 0)
    }

    /// The context, with the first memory if the module defines it, and then each further one.
    fn shapes(&self, info: &ModuleInfo) -> impl Iterator<Item = Shape> {
        let first = self.first_memory(info);
        let context = first.map(Shape::of_memory).unwrap_or_default().with_fields(self.layout);
        let further = self.memories(info).iter().skip(first.iter().len());
        [context].into_iter().chain(further.copied().map(Shape::of_memory))
    }

    fn draw_blueprints(&self, module: &Module) -> Vec<Arc<Blueprint>> {
        let mut image = self.first_memory(module.info()).and_then(|ty| image(module, ty));
        self.shapes(module.info()).map(|shape| Blueprint::new(shape, image.take()).into()).collect()
    }
}

/// All the active data, if all of it goes to constant places within the first memory.
fn image(module: &Module, memory: MemoryType) -> Option<Image> {
    let size = memory.limits.minimum << memory.page_size_log2;
    let mut segments = Vec::new();
    for (index, DataSegment { target, .. }) in (0..).zip(&module.info().data_segments) {
        let Some(target) = target else { continue };
        let (0, &[ConstOp::Bits(bits)]) = (target.index, &target.offset.0[..]) else { return None };
        let (address, bytes) = (bits as u64 & memory.address.maximum(), module.data_segment(index));
        address.checked_add(bytes.len() as u64).filter(|&end| end <= size)?;
        segments.push((address as usize, bytes));
    }
    Image::new(&segments)
}
