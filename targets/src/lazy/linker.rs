//! Links units one at a time into code that is already running.
//!
//! A call to a unit that has no code yet goes to a stub. When the first call comes through that
//! stub, its slot is switched and its callers are patched to go to the code directly. Code that may
//! be replaced, which is a draft or a generic body, is only ever reached through slots.
//!
//! Function records hold a function's first stub for good, so code that compares with them does too.

use std::ops::Range;

use cranelift_codegen::binemit::Reloc;
use rustc_hash::FxHashMap;
use sealift_ir::{Body, Module};
use sealift_lower::{ConstantTableEntry, Symbol};
use sealift_runtime::abi::Placement;
use sealift_runtime::lazy::CodeSpace;

use crate::codegen::Code;
use crate::unit::Unit;
use crate::{CompileError, constant_tables, link, relocate};

/// What has been put where in one code space. Nothing else writes to that space.
pub(super) struct Linker {
    /// Where the unused part of the space begins.
    end: u32,
    /// Whether a thread that has come through a stub is the only one that can be running the code.
    has_one_caller: bool,
    tables: FxHashMap<u32, u32>,
    entries: FxHashMap<Unit, Entry>,
    /// A unit gets another stub when its last one is beyond a new caller's reach.
    stubs_of: FxHashMap<Unit, Vec<u32>>,
    stubs: FxHashMap<u32, Stub>,
}

#[derive(Clone, Copy)]
struct Entry {
    start: u32,
    access: Access,
}

/// How calls may reach some code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    /// Directly, since it will never be replaced.
    Direct,
    /// Through its stubs' slots.
    Switched,
    /// Through the resolver, each time.
    Resolved,
}

struct Stub {
    unit: Unit,
    references: Vec<Reference>,
}

/// Four bytes in the space that lead to a unit.
#[derive(Clone, Copy)]
struct Reference {
    offset: u32,
    kind: Reloc,
    addend: i32,
    blank: u32,
}

impl Reference {
    fn to(self, target: u32) -> u32 {
        relocate::aim(self.blank, self.kind, self.offset, target.wrapping_add_signed(self.addend))
    }
}

impl Linker {
    /// Starts with a stub for each of `roots`, and the module's constant tables.
    pub fn new(
        space: &CodeSpace,
        module: &Module,
        placement: Placement,
        roots: &[Unit],
    ) -> Result<Self, CompileError> {
        let mut linker = Self {
            end: CodeSpace::START,
            has_one_caller: placement == Placement::Fixed,
            tables: FxHashMap::default(),
            entries: FxHashMap::default(),
            stubs_of: FxHashMap::default(),
            stubs: FxHashMap::default(),
        };
        for &unit in roots {
            linker.stub_from(space, unit, 0)?;
        }
        for (index, slots) in constant_tables::of(module) {
            linker.add_table(space, module, index, slots)?;
        }
        publish(space, 0..linker.end)?;
        Ok(linker)
    }

    /// The first stub of a unit.
    pub fn stub_of(&self, unit: Unit) -> Option<u32> {
        self.stubs_of.get(&unit)?.first().copied()
    }

    pub fn unit_behind(&self, stub: u32) -> Unit {
        self.stubs[&stub].unit
    }

    /// How calls reach the unit's code, if it has any.
    pub fn access(&self, unit: Unit) -> Option<Access> {
        self.entries.get(&unit).map(|entry| entry.access)
    }

    /// Adds code for the next call of a unit, and gives its extent.
    pub fn add(
        &mut self,
        space: &CodeSpace,
        unit: Unit,
        mut code: Code,
        access: Access,
    ) -> Result<Range<u32>, CompileError> {
        let (first, alignment) = (self.end, link::alignment(&code));
        let stub_bytes = (code.relocations.len() + 1) * CodeSpace::STUB_BYTES as usize;
        let last = first as usize + stub_bytes + alignment as usize + code.bytes.len();
        let targets = code.relocations.iter().map(|relocation| match relocation.target {
            Symbol::ConstantTable(index) => Ok(self.tables[&index]),
            Symbol::Identity(index) => {
                let unit = Unit::Function(index, Body::Main);
                self.stub_of(unit).map_or_else(|| self.stub_from(space, unit, 0), Ok)
            }
            Symbol::Function(index, body) => {
                let nearest = last.saturating_sub(relocate::reach(relocation.kind) as usize);
                self.entry_from(space, Unit::Function(index, body), nearest as u32)
            }
        });
        let targets: Vec<_> = targets.collect::<Result<_, _>>()?;

        let start = self.allocate(code.bytes.len(), alignment)?;
        for (relocation, target) in code.relocations.iter().zip(targets) {
            let field = relocate::field(&mut code.bytes, relocation.offset);
            let (offset, blank) = (start + relocation.offset, u32::from_le_bytes(*field));
            let (kind, addend) = (relocation.kind, relocation.addend as i32);
            let reference = Reference { offset, kind, addend, blank };
            let bytes = match relocation.target {
                Symbol::Function(..) => self.refer(reference, target),
                Symbol::Identity(_) | Symbol::ConstantTable(_) => reference.to(target),
            };
            *field = bytes.to_le_bytes();
        }
        // SAFETY: the bytes were just allocated.
        unsafe { space.write(start, &code.bytes) };
        publish(space, first..self.end)?;

        let mut map = space.map_mut();
        if let Unit::Function(index, Body::Main) = unit {
            map.source_map.functions[index as usize].code = start..self.end;
        }
        code.describe_in(&mut map, start);
        self.forget(space, unit);
        self.entries.insert(unit, Entry { start, access });
        Ok(start..self.end)
    }

    /// If a stub's unit has code, shortens the way there as far as it may, and gives its start.
    /// The current thread must have come through that stub.
    pub fn connect(&mut self, space: &CodeSpace, stub: u32) -> Result<Option<u32>, CompileError> {
        let Stub { unit, references } = self.stubs.get_mut(&stub).expect("it is a stub");
        let Some(&Entry { start, access }) = self.entries.get(unit) else { return Ok(None) };
        if access != Access::Resolved {
            // SAFETY: `add` has published the code.
            unsafe { space.switch_stub(stub, Some(start)) };
        }
        let references =
            if access == Access::Direct { std::mem::take(references) } else { Vec::new() };
        for reference @ Reference { offset, kind, .. } in references {
            if offset.abs_diff(start) > relocate::reach(kind) {
                continue;
            } else if CodeSpace::is_patchable(offset) {
                // SAFETY: the stub and the code do the same, and only the linker writes.
                unsafe { space.patch(offset, reference.to(start)) };
            } else if self.has_one_caller {
                // SAFETY: the one thread that can run this code is here.
                unsafe { space.write(offset, &reference.to(start).to_le_bytes()) };
                publish(space, offset..offset + u32::BITS / 8)?;
            }
        }
        Ok(Some(start))
    }

    /// Leads the next call of a unit to the resolver again. Frames in its old code run on.
    pub fn forget(&mut self, space: &CodeSpace, unit: Unit) {
        self.entries.remove(&unit);
        for &stub in self.stubs_of.get(&unit).into_iter().flatten() {
            // SAFETY: it is a stub.
            unsafe { space.switch_stub(stub, None) };
        }
    }

    /// The unit's code or one of its stubs, at `nearest` or after it.
    fn entry_from(
        &mut self,
        space: &CodeSpace,
        unit: Unit,
        nearest: u32,
    ) -> Result<u32, CompileError> {
        match self.entries.get(&unit) {
            Some(&Entry { start, access: Access::Direct }) if start >= nearest => Ok(start),
            _ => self.stub_from(space, unit, nearest),
        }
    }

    fn stub_from(
        &mut self,
        space: &CodeSpace,
        unit: Unit,
        nearest: u32,
    ) -> Result<u32, CompileError> {
        let last = self.stubs_of.get(&unit).and_then(|stubs| stubs.last());
        if let Some(&stub) = last.filter(|&&stub| stub >= nearest) {
            return Ok(stub);
        }
        let stub = self.allocate(CodeSpace::STUB_BYTES as usize, CodeSpace::STUB_BYTES)?;
        // SAFETY: the bytes were just allocated.
        unsafe { space.write_stub(stub) };
        self.stubs_of.entry(unit).or_default().push(stub);
        self.stubs.insert(stub, Stub { unit, references: Vec::new() });
        Ok(stub)
    }

    /// The bytes of a new reference to `target`. If that is a stub, they may be patched later.
    fn refer(&mut self, reference: Reference, target: u32) -> u32 {
        if let Some(stub) = self.stubs.get_mut(&target) {
            stub.references.push(reference);
        }
        reference.to(target)
    }

    /// The table's functions must have stubs.
    fn add_table(
        &mut self,
        space: &CodeSpace,
        module: &Module,
        index: u32,
        slots: &[Option<u32>],
    ) -> Result<(), CompileError> {
        let start = self.allocate(constant_tables::size(slots), ConstantTableEntry::SIZE)?;
        let bytes = constant_tables::bytes(module, slots, |entry, function| {
            let stub = self.stubs_of[&Unit::Function(function, Body::Main)][0];
            // The entry holds a distance, as a call does, but from the table's start.
            let addend = entry as i32 + ConstantTableEntry::CODE;
            let (offset, kind) = (start.wrapping_add_signed(addend), Reloc::X86PCRel4);
            self.refer(Reference { offset, kind, addend, blank: 0 }, stub) as i32
        });
        // SAFETY: the bytes were just allocated.
        unsafe { space.write(start, &bytes) };
        self.tables.insert(index, start);
        Ok(())
    }

    fn allocate(&mut self, bytes: usize, alignment: u32) -> Result<u32, CompileError> {
        let start = self.end.next_multiple_of(alignment);
        let end = Some(start as usize + bytes).filter(|&end| end < CodeSpace::CAPACITY as usize);
        self.end = end.ok_or(CompileError::CodeTooLarge)? as u32;
        Ok(start)
    }
}

fn publish(space: &CodeSpace, range: Range<u32>) -> Result<(), CompileError> {
    space.publish(range).map_err(CompileError::code_memory)
}
