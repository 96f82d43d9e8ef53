//! Instantiation, with its effects in the order that the specification gives.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::exceptions::{TagState, tag_id};
use super::{GlobalState, Imports, Instance, StoreCore, push};
use crate::abi::{ContextLayout, Placement, TrapKind};
use crate::artifact::{ElementMode, GlobalType, TableType};
use crate::context::Context;
use crate::instance::{FunctionRecords, InstanceState, Shared};
use crate::memory::{self, LinearMemory};
use crate::table::ReferenceTable;
use crate::template::Reservations;
use crate::{Error, Module, Resource, Trap};

impl StoreCore {
    /// Makes an instance and runs its start function.
    pub(super) fn instantiate_checked(
        &mut self,
        module: &Module,
        imports: &Imports,
    ) -> Result<Instance, Error> {
        self.refuse_if_cancelled()?;
        // The two placements call functions differently, so they must never share a table.
        let is_fixed = |module: &Module| module.info().placement == Placement::Fixed;
        if self.instances.first().is_some_and(|first| is_fixed(&first.module) || is_fixed(module)) {
            return Err(Error::FixedInstanceNotAlone);
        }

        // Constant expressions allocate without collecting, so they get all the room there is.
        if self.heap.is_due(0) {
            self.collect_garbage();
        }
        let instance = Rc::new(self.allocate(module, imports)?);
        self.instances.push(Rc::clone(&instance));
        self.add_code(module);

        self.fill_context(&instance, imports);
        self.evaluate_initializers(&instance)
            .and_then(|()| self.copy_elements(&instance))
            .inspect_err(|_| self.withdraw_image(&instance))
            .and_then(|()| self.copy_data(&instance))
            .map_err(Trap::from)?;
        if let Some(start) = module.info().start {
            self.call(self.wasm_function(&instance, start), &[])?;
        }
        Ok(Instance(self.id.wrap(instance.index)))
    }

    /// Makes an instance's context and the things that it defines. A failure leaves the store as
    /// it was.
    fn allocate(&mut self, module: &Module, imports: &Imports) -> Result<InstanceState, Error> {
        let info = module.info();
        let (mut tables, mut memories) = (imports.tables.clone(), imports.memories.clone());
        let (mut globals, mut tags) = (imports.globals.clone(), imports.tags.clone());

        let template = module.template();
        let defined = template.memories(info);
        let charges = defined.iter().map(|&ty| memory::admit(ty, &self.budget));
        let charges: Vec<_> = charges.collect::<Result<_, _>>()?;
        let constant_tables =
            self.budget.charge(Resource::TableElements, info.constant_table_elements)?;
        if template.needs_heap && !self.has_objects {
            self.heap.map().map_err(Error::allocating("the GC heap"))?;
            // A module without types of its own can still be given an array.
            self.instances.iter().for_each(|instance| self.provide_window(instance));
            self.has_objects = true;
        }
        let Reservations { context, memories: reservations } = template.reserve(module)?;
        let context = Context { layout: template.layout, reservation: context };
        let new_memories = reservations.into_iter().zip(defined).zip(charges);
        let new_memories =
            new_memories.map(|((at, &ty), charge)| LinearMemory::within(at, ty, charge));
        let resolution = self.heap.resolve(module);
        let id = |type_index: u32| resolution.ids[type_index as usize];
        let new_tables = info.tables[tables.len()..].iter().map(|&ty| {
            let ty = TableType { element: ty.element.renumbered(id), ..ty };
            ReferenceTable::new(ty, &self.budget)
        });
        let new_tables: Vec<_> = new_tables.collect::<Result<_, _>>()?;

        memories.extend(new_memories.map(|new| push(&mut self.memories, Rc::new(new))));
        tables.extend(new_tables.into_iter().map(|new| push(&mut self.tables, Rc::new(new))));
        for (index, global) in (0..).zip(&info.globals).skip(globals.len()) {
            let value = context.field(context.layout.global(index));
            let ty = GlobalType { value: global.ty.value.renumbered(id), ..global.ty };
            globals.push(push(&mut self.globals, GlobalState { ty, value }));
        }
        for &type_index in &info.tags[tags.len()..] {
            let instance = self.instances.len() as u32;
            tags.push(push(&mut self.tags, TagState { instance, type_index }));
        }

        let memories = share(memories, |index| Rc::clone(&self.memories[index]));
        let exported_memory =
            template.exported_memory.map(|index| Rc::clone(&memories[index as usize].item));
        Ok(InstanceState {
            index: self.instances.len() as u32,
            module: module.clone(),
            records: FunctionRecords::new(&context),
            context,
            type_ids: self.heap.register(module, resolution),
            memories,
            tables: share(tables, |index| Rc::clone(&self.tables[index])),
            globals: share(globals, |index| self.globals[index].value),
            tags,
            exported_memory,
            is_initialized: false.into(),
            failures: Default::default(),
            elements: vec![RefCell::default(); info.element_segments.len()],
            data: (0..info.data_segments.len() as u32)
                .map(|index| Cell::new(module.data_segment(index) as _))
                .collect(),
            _constant_tables: constant_tables,
        })
    }

    /// Writes the fields of the context, but for the values of globals.
    fn fill_context(&self, instance: &Rc<InstanceState>, imports: &Imports) {
        let (context, layout) = (&instance.context, instance.context.layout);
        // SAFETY: each field is written at the offset and with the type that the ABI gives it.
        unsafe {
            *context.field(ContextLayout::INSTANCE) = Rc::as_ptr(instance);
            *context.field(ContextLayout::TYPE_IDS) = instance.type_ids.as_ptr();
            *context.field(ContextLayout::HEAP) = self.heap.record();
            let records = &imports.functions;
            records.as_ptr().copy_to_nonoverlapping(context.field(layout.import(0)), records.len());
            for (index, memory) in (0..).zip(&instance.memories) {
                *context.field(layout.memory_base(index)) = memory.item.bytes().cast::<u8>();
                *context.field(layout.memory_extent(index)) = memory.item.extent();
            }
            for (index, &tag) in (0..).zip(&instance.tags) {
                *context.field(layout.tag(index)) = tag_id(tag);
                *context.field(ContextLayout::PAYLOAD) = self.payload();
            }
            for (index, table) in (0..).zip(&instance.tables) {
                *context.field(layout.table_extent(index)) = table.item.extent();
            }
            for (index, global) in (0..).zip(&instance.module.info().globals) {
                if global.initializer.is_none() {
                    *context.field(layout.global(index)) = instance.globals[index as usize].item;
                }
            }
        }
        self.provide_builtins(instance);
        self.provide_window(instance);
        for &function in &instance.module.info().referenced_functions {
            instance.function_reference(function);
        }
    }

    fn provide_window(&self, instance: &InstanceState) {
        // SAFETY: the field has this type, and no reference to it is ever held.
        unsafe { *instance.context.field(ContextLayout::HEAP_WINDOW) = self.heap.window() };
    }

    /// Gives globals, tables and element segments their first values.
    fn evaluate_initializers(&mut self, instance: &InstanceState) -> Result<(), TrapKind> {
        let info = instance.module.info();
        for (global, place) in info.globals.iter().zip(&instance.globals) {
            if let Some(initializer) = &global.initializer {
                let value = instance.evaluate(&self.heap, initializer)?;
                // SAFETY: the store owns the value, and `&mut self` rules out other borrows of it.
                unsafe { place.item.write(value) };
            }
        }
        for (table, initializer) in &info.table_initializers {
            let value = instance.evaluate(&self.heap, initializer)? as u64;
            let table = instance.table(*table);
            table.write(0, table.ty().limits.minimum, |_| value).expect("that is the whole table");
        }
        for (segment, items) in info.element_segments.iter().zip(&instance.elements) {
            let values = instance.evaluate_all(&self.heap, &segment.items)?;
            items.replace(values.into_iter().map(|value| value as u64).collect());
        }
        instance.is_initialized.set(true);
        if !info.functions.is_empty() {
            self.record_owners.insert(instance.records.start(), instance.index);
        }
        Ok(())
    }

    /// Copies and drops the active element segments, up to the first that does not fit.
    fn copy_elements(&self, instance: &InstanceState) -> Result<(), TrapKind> {
        let info = instance.module.info();
        for (index, segment) in (0..).zip(&info.element_segments) {
            let items = &instance.elements[index as usize];
            if let ElementMode::Active(target) = &segment.mode {
                let address = info.tables[target.index as usize].address;
                let to = instance.evaluate(&self.heap, &target.offset)? as u64 & address.maximum();
                let length = items.borrow().len() as u64;
                instance
                    .init_table(target.index, index, to, 0, length)
                    .ok_or(TrapKind::TableOutOfBounds)?;
            }
            if !matches!(segment.mode, ElementMode::Passive) {
                items.take();
            }
        }
        Ok(())
    }

    /// The same for data segments, which the memory's image may already hold.
    fn copy_data(&mut self, instance: &InstanceState) -> Result<(), TrapKind> {
        let (info, has_image) =
            (instance.module.info(), instance.context.reservation.image().is_some());
        for (index, segment) in (0..).zip(&info.data_segments) {
            let Some(target) = &segment.target else { continue };
            if !has_image {
                let address = info.memories[target.index as usize].address;
                let to = instance.evaluate(&self.heap, &target.offset)? as u64 & address.maximum();
                // SAFETY: `&mut self` rules out other borrows of the store's memories.
                unsafe { instance.init_memory(target.index, index, to) }
                    .ok_or(TrapKind::MemoryOutOfBounds)?;
            }
            instance.drop_data(index);
        }
        Ok(())
    }

    /// An instance that traps before its data is copied has none, and its functions can tell.
    fn withdraw_image(&mut self, instance: &InstanceState) {
        if let Some(image) = instance.context.reservation.image() {
            // SAFETY: `&mut self` rules out other borrows of the store's memories.
            let memory = unsafe { &mut *instance.memory(0).bytes() };
            // The image is whole pages, and a memory need not be.
            let range = image.range().start..image.range().end.min(memory.len());
            memory[range].fill(0);
        }
    }
}

fn share<T>(indices: Vec<u32>, item: impl Fn(usize) -> T) -> Vec<Shared<T>> {
    indices.into_iter().map(|index| Shared { index, item: item(index as usize) }).collect()
}
