//! Gives each type one id across all the modules of a store.
//!
//! Two types are the same if they are at the same place in equal recursion groups. So a group is
//! looked up by its contents, with ids for the types outside it and distances for those inside.

use std::collections::HashMap;
use std::iter;
use std::sync::Arc;

use crate::abi::{ARRAY_CLASS, STRUCT_CLASS, StructLayout};
use crate::artifact::{DefinedType, HeapType, ModuleInfo, Shape, TypeKind, ValueType};

/// In a group's key, marks a distance from the group's first type.
const WITHIN_GROUP: u32 = 1 << 31;

type Groups = HashMap<Vec<DefinedType>, Vec<u32>>;

/// The types of a store. Within it, [`HeapType::Defined`] holds an id.
#[derive(Clone)]
pub(crate) struct Registry {
    groups: Groups,
    /// By id. Ids that no type has hold a struct without fields.
    types: Vec<Registered>,
    /// The address of each type's `ancestors`, for compiled code. Clones share those lists.
    ancestors: Vec<usize>,
}

/// What the runtime needs to know about a type and its objects.
#[derive(Clone)]
pub(crate) struct Registered {
    pub(crate) kind: TypeKind,
    /// The size of a struct, or of an array's element.
    pub(crate) bytes: u32,
    /// The offsets of the references to trace, in a struct or in each element.
    pub(crate) references: Box<[u32]>,
    /// The offset and size of each field of a struct.
    pub(crate) fields: Box<[(u32, u8)]>,
    /// As in [`HeapRecord::ancestors`](crate::abi::HeapRecord::ancestors).
    ancestors: Arc<[u32]>,
}

/// The ids that a module's types have in a store, or will have once they are registered.
pub(crate) struct Resolution {
    pub(crate) ids: Arc<[u32]>,
    new_groups: Groups,
}

impl Resolution {
    /// The ids of types that are all registered.
    pub(crate) fn known(ids: &Arc<[u32]>) -> Self {
        Self { ids: Arc::clone(ids), new_groups: Groups::new() }
    }

    pub(crate) fn adds_types(&self) -> bool {
        !self.new_groups.is_empty()
    }
}

impl Registered {
    /// An object of a function type is an exception: the identity of its tag, then the parameters.
    fn new(shape: &Shape, ancestors: Arc<[u32]>) -> Self {
        let (kind, fields): (_, Vec<_>) = match shape {
            Shape::Func(ty) => {
                let values = iter::once(&ValueType::I64).chain(&ty.params);
                (TypeKind::Func, values.map(|&value| (value, value.bytes())).collect())
            }
            Shape::Struct(fields) => {
                (TypeKind::Struct, fields.iter().map(|field| (field.value, field.bytes)).collect())
            }
            Shape::Array(element) => {
                let references = element.value.is_traced().then_some(0).into_iter().collect();
                let (kind, bytes) = (TypeKind::Array, element.bytes.into());
                return Self { kind, bytes, references, fields: Box::default(), ancestors };
            }
        };
        let layout = StructLayout::new(fields.iter().map(|&(_, bytes)| bytes.into()));
        let placed = || layout.offsets.iter().copied().zip(&fields);
        let traced = placed().filter(|(_, (value, _))| value.is_traced());
        let references = traced.map(|(offset, _)| offset).collect();
        let fields = placed().map(|(offset, &(_, bytes))| (offset, bytes)).collect();
        Self { kind, bytes: layout.size, references, fields, ancestors }
    }

    fn unused() -> Self {
        Self::new(&Shape::Struct(Vec::new()), Arc::new([0, 0]))
    }
}

impl Default for Registry {
    fn default() -> Self {
        let no_type = Registered::unused();
        let ancestors = vec![no_type.ancestors.as_ptr() as usize];
        Self { groups: Groups::new(), types: vec![no_type], ancestors }
    }
}

impl Registry {
    pub(crate) fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    /// The types of a store's first module get their [numbers](ModuleInfo::type_numbers) as ids.
    pub(crate) fn resolve(&self, module: &ModuleInfo) -> Resolution {
        let (mut ids, mut new_groups) = (Vec::new(), Groups::new());
        let last_id = self.types.len() as u32 - 1;
        for &size in &module.recursion_groups {
            let group = ids.len()..ids.len() + size as usize;
            let number = |index: u32| match ids.get(index as usize) {
                Some(&id) => id,
                None => WITHIN_GROUP | (index - group.start as u32),
            };
            let key = module.types[group.clone()].iter().map(|ty| ty.renumbered(number)).collect();
            let fresh = || module.type_numbers[group].iter().map(|it| last_id + it).collect();
            let known = self.groups.get(&key);
            ids.extend_from_slice(
                known.unwrap_or_else(|| new_groups.entry(key).or_insert_with(fresh)),
            );
        }
        Resolution { ids: ids.into(), new_groups }
    }

    /// Adds the types of the module that was last resolved, and gives their ids.
    pub(crate) fn register(&mut self, module: &ModuleInfo, resolution: Resolution) -> Arc<[u32]> {
        let Resolution { ids, new_groups } = resolution;
        let first_new = self.types.len();
        let end = ids.iter().fold(first_new, |end, &id| end.max(id as usize + 1));
        self.types.resize_with(end, Registered::unused);
        for (ty, &id) in module.types.iter().zip(&*ids).filter(|&(_, &id)| id as usize >= first_new)
        {
            let above = ty.supertype.map(|index| &self.get(ids[index as usize]).ancestors[1..]);
            let above = above.unwrap_or(match ty.shape {
                Shape::Func(_) => &[0],
                Shape::Struct(_) => &[STRUCT_CLASS],
                Shape::Array(_) => &[ARRAY_CLASS],
            });
            let ancestors = [&[above.len() as u32], above, &[id]].concat();
            self.types[id as usize] = Registered::new(&ty.shape, ancestors.into());
        }
        self.ancestors
            .extend(self.types[first_new..].iter().map(|ty| ty.ancestors.as_ptr() as usize));
        self.groups.extend(new_groups);
        ids
    }

    #[inline]
    pub(crate) fn get(&self, id: u32) -> &Registered {
        &self.types[id as usize]
    }

    /// The value for [`HeapRecord::ancestors`](crate::abi::HeapRecord::ancestors).
    pub(crate) fn ancestors(&self) -> *const *const u32 {
        self.ancestors.as_ptr().cast()
    }

    /// Whether the type `id` is `ancestor`, which need not be registered, or is below it.
    pub(crate) fn descends_from(&self, id: u32, ancestor: u32) -> bool {
        self.get(id).ancestors[1..].contains(&ancestor)
    }

    /// Whether every value of the type `found` is one of `expected`.
    pub(crate) fn is_subtype(&self, found: ValueType, expected: ValueType) -> bool {
        let (ValueType::Ref(found), ValueType::Ref(expected)) = (found, expected) else {
            return found == expected;
        };
        let fits = match (found.heap, expected.heap) {
            // The host can pair any kind with any id in the type of a function of its own.
            (HeapType::Defined(kind, id), HeapType::Defined(other_kind, other)) => {
                kind == other_kind && self.descends_from(id, other)
            }
            (found, expected) if found.is_bottom() => found.top() == expected.top(),
            (found, expected) => {
                iter::successors(Some(found), |ty| ty.parent()).any(|ty| ty == expected)
            }
        };
        fits && (expected.nullable || !found.nullable)
    }
}
