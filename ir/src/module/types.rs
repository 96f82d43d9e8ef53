//! The module's types, and how they relate.
//!
//! Equal types share a number, and the subtypes of a type have the numbers that follow its own. So
//! a subtype check is a range check.

use std::ops::Range;

use wasmparser::{CompositeInnerType, FieldType, FuncType, HeapType, StorageType, SubType};

use super::Module;
use crate::{Class, Element, Field, Sign};

/// Where a type stands among the others.
#[derive(Clone, Copy, Debug, Default)]
struct Rank {
    canonical: u32,
    number: u32,
    /// How many distinct types are it or its subtypes.
    family: u32,
    depth: u32,
}

/// The ranks of a module's types. Functions are numbered first, then structs, then arrays.
#[derive(Clone, Debug, Default)]
pub(super) struct Hierarchy {
    ranks: Vec<Rank>,
    /// The numbers of each kind of type.
    kinds: [Range<u32>; 3],
}

fn kind(ty: &SubType) -> usize {
    match ty.composite_type.inner {
        CompositeInnerType::Struct(_) => 1,
        CompositeInnerType::Array(_) => 2,
        _ => 0,
    }
}

fn declared_supertype(ty: &SubType) -> Option<u32> {
    ty.supertype_idxs.first()?.as_module_index()
}

impl Hierarchy {
    /// `canonical` gives the lowest index of a type equal to each. Supertypes come first.
    pub fn new(types: &[SubType], canonical: &[u32]) -> Self {
        let mut ranks = vec![Rank::default(); types.len()];
        let distinct = || (0..types.len()).filter(|&index| canonical[index] as usize == index);
        let parent = |index: usize| {
            declared_supertype(&types[index]).map(|parent| canonical[parent as usize] as usize)
        };
        let mut counts = [0; 3];
        for index in distinct().rev() {
            counts[kind(&types[index])] += 1;
            ranks[index].family += 1;
            if let Some(parent) = parent(index) {
                ranks[parent].family += ranks[index].family;
            }
        }

        let mut next_root = [1, 1 + counts[0], 1 + counts[0] + counts[1]];
        let kinds = std::array::from_fn(|kind| next_root[kind]..next_root[kind] + counts[kind]);
        let mut next_child = vec![0; types.len()];
        for index in distinct() {
            let (next, depth) = match parent(index) {
                Some(parent) => (&mut next_child[parent], ranks[parent].depth + 1),
                None => (&mut next_root[kind(&types[index])], 0),
            };
            let (number, family) = (*next, ranks[index].family);
            *next += family;
            next_child[index] = number + 1;
            ranks[index] = Rank { canonical: index as u32, number, family, depth };
        }
        Self { ranks: canonical.iter().map(|&index| ranks[index as usize]).collect(), kinds }
    }
}

/// The size of a field or of an element.
pub fn storage_bytes(ty: FieldType) -> u8 {
    match ty.element_type {
        StorageType::I8 => 1,
        StorageType::I16 => 2,
        StorageType::Val(value) => crate::Type::from(value).bytes(),
    }
}

impl Module {
    fn rank(&self, type_index: u32) -> Rank {
        self.hierarchy.ranks[type_index as usize]
    }

    /// The lowest index of a type equal to this one.
    pub fn canonical_type(&self, type_index: u32) -> u32 {
        self.rank(type_index).canonical
    }

    /// The type that a type declares itself a subtype of.
    pub fn supertype(&self, type_index: u32) -> Option<u32> {
        declared_supertype(&self.types[type_index as usize])
    }

    /// How many supertypes a type has, direct or not.
    pub fn type_depth(&self, type_index: u32) -> u32 {
        self.rank(type_index).depth
    }

    /// The numbers of the module's types that are in a class. A type's own number is the first.
    pub fn type_numbers(&self, class: Class) -> Range<u32> {
        match class {
            Class::Struct => self.hierarchy.kinds[1].clone(),
            Class::Array => self.hierarchy.kinds[2].clone(),
            Class::Defined(index) => {
                let Rank { number, family, .. } = self.rank(index);
                number..number + family
            }
        }
    }

    /// Whether the type at `type_index` is in a class.
    pub fn is_subtype(&self, type_index: u32, class: Class) -> bool {
        self.type_numbers(class).contains(&self.rank(type_index).number)
    }

    /// Whether a function's type is just the declared one. An import's may be a subtype.
    pub fn has_exact_type(&self, function: u32) -> bool {
        let type_index = self.functions[function as usize].type_index;
        function >= self.imported_functions || self.types[type_index as usize].is_final
    }

    /// The class of a heap type that stands for objects or for some functions only.
    pub fn class(&self, ty: HeapType) -> Option<Class> {
        use wasmparser::AbstractHeapType::{Array, Struct};
        match ty {
            HeapType::Abstract { ty: Struct, .. } => Some(Class::Struct),
            HeapType::Abstract { ty: Array, .. } => Some(Class::Array),
            HeapType::Abstract { .. } => None,
            HeapType::Concrete(index) | HeapType::Exact(index) => {
                Some(Class::Defined(self.canonical_type(index.as_module_index()?)))
            }
        }
    }

    /// The type at `type_index`, which must be a function type.
    pub fn signature(&self, type_index: u32) -> &FuncType {
        self.types[type_index as usize].unwrap_func()
    }

    /// The fields of a struct type.
    pub fn fields(&self, type_index: u32) -> &[FieldType] {
        &self.types[type_index as usize].unwrap_struct().fields
    }

    /// The type of the elements of an array type.
    pub fn element_type(&self, type_index: u32) -> FieldType {
        self.types[type_index as usize].unwrap_array().0
    }

    /// An access to a field of a struct type.
    pub fn field(&self, type_index: u32, index: u32, sign: Sign) -> Field {
        let bytes = storage_bytes(self.fields(type_index)[index as usize]);
        Field { ty: self.canonical_type(type_index), index, bytes, sign }
    }

    /// An access to an element of an array type.
    pub fn element(&self, type_index: u32, sign: Sign) -> Element {
        let bytes = storage_bytes(self.element_type(type_index));
        Element { ty: self.canonical_type(type_index), bytes, sign }
    }

    /// The most general type that has the field. Accesses can touch the same field of one object
    /// only if they agree on this and on the index.
    pub fn field_owner(&self, field: Field) -> u32 {
        let types = std::iter::successors(Some(field.ty), |&ty| self.supertype(ty));
        let owners = types.take_while(|&ty| self.fields(ty).len() > field.index as usize);
        self.canonical_type(owners.last().expect("a type has its own fields"))
    }
}
