//! Reads the sections of a module that has passed validation.

use std::ops::Range;

use wasmparser::{
    CustomSectionReader, DataKind, ElementItems, ElementKind, ExternalKind, KnownCustom, Name,
    NameSectionReader, Naming, Parser, Payload, TableInit, TypeRef,
};

use super::validate::SUPPORTED;
use super::{
    ConstExpr, DataSegment, ElementSegment, Export, Function, Global, Import, Memory, Module,
    ModuleError, SegmentMode, Table,
};
use crate::hints::Hints;

pub(super) fn read(bytes: &[u8]) -> Result<Module, ModuleError> {
    let mut reader = SectionReader::default();
    let mut parser = Parser::new(0);
    parser.set_features(SUPPORTED);
    for payload in parser.parse_all(bytes) {
        reader.section(payload?)?;
    }
    Ok(reader.finish())
}

#[derive(Default)]
struct SectionReader<'a> {
    module: Module,
    bodies_read: usize,
    import_names: Vec<&'a str>,
    debug_names: Vec<Naming<'a>>,
}

impl<'a> SectionReader<'a> {
    fn section(&mut self, payload: Payload<'a>) -> Result<(), ModuleError> {
        let module = &mut self.module.items;
        match payload {
            Payload::TypeSection(types) => {
                for group in types {
                    let types = group?.into_types();
                    module.recursion_groups.push(types.len() as u32);
                    module.types.extend(types);
                }
            }
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    self.import(import?);
                }
            }
            Payload::FunctionSection(functions) => {
                for type_index in functions {
                    let type_index = type_index?;
                    module.functions.push(Function { type_index, ..Function::default() });
                }
            }
            Payload::TableSection(tables) => {
                for table in tables {
                    let wasmparser::Table { ty, init } = table?;
                    let initializer = match init {
                        TableInit::RefNull => None,
                        TableInit::Expr(expr) => Some(ConstExpr::read(&expr)?),
                    };
                    module.tables.push(Table { ty, imported: false, initializer, constant: None });
                }
            }
            Payload::MemorySection(memories) => {
                for ty in memories {
                    module.memories.push(Memory { ty: ty?, imported: false });
                }
            }
            Payload::TagSection(tags) => {
                for tag in tags {
                    module.tags.push(tag?.func_type_idx);
                }
            }
            Payload::GlobalSection(globals) => {
                for global in globals {
                    let wasmparser::Global { ty, init_expr } = global?;
                    let initializer = Some(ConstExpr::read(&init_expr)?);
                    let global = Global { ty, imported: false, initializer, constant: None };
                    module.globals.push(global);
                }
            }
            Payload::ExportSection(exports) => {
                for export in exports {
                    let wasmparser::Export { name, kind, index } = export?;
                    module.exports.push(Export { name: name.into(), kind, index });
                }
            }
            Payload::StartSection { func, .. } => module.start = Some(func),
            Payload::ElementSection(segments) => {
                for segment in segments {
                    module.element_segments.push(element_segment(segment?)?);
                }
            }
            Payload::CodeSectionEntry(body) => {
                let index = module.imported_functions as usize + self.bodies_read;
                let Range { start, end } = body.range();
                module.functions[index].body = Some(start as usize..end as usize);
                self.bodies_read += 1;
            }
            Payload::DataSection(segments) => {
                for segment in segments {
                    module.data_segments.push(data_segment(segment?)?);
                }
            }
            Payload::CustomSection(section) => self.custom_section(&section),
            _ => {}
        }
        Ok(())
    }

    fn import(&mut self, import: wasmparser::Import<'a>) {
        let module = &mut self.module.items;
        match import.ty {
            TypeRef::Func(type_index) | TypeRef::FuncExact(type_index) => {
                module.functions.push(Function { type_index, ..Function::default() });
                module.imported_functions += 1;
                self.import_names.push(import.name);
            }
            TypeRef::Table(ty) => {
                module.tables.push(Table { ty, imported: true, initializer: None, constant: None })
            }
            TypeRef::Memory(ty) => module.memories.push(Memory { ty, imported: true }),
            TypeRef::Global(ty) => {
                let global = Global { ty, imported: true, initializer: None, constant: None };
                module.globals.push(global);
            }
            TypeRef::Tag(ty) => module.tags.push(ty.func_type_idx),
        }
        let wasmparser::Import { module: from, name, ty } = import;
        module.imports.push(Import { module: from.into(), name: name.into(), ty });
    }

    fn custom_section(&mut self, section: &CustomSectionReader<'a>) {
        if Hints::is_section(section.name()) {
            let offset = section.data_offset();
            let result = self.module.hints.read_section(section.name(), section.data(), offset);
            self.module.warnings.extend(result.err().map(Into::into));
        } else if let KnownCustom::Name(names) = section.as_known()
            && let Ok(names) = function_names(names)
        {
            self.debug_names.extend(names);
        }
    }

    fn finish(self) -> Module {
        let mut module = self.module;
        let items = &mut module.items;

        let debug = self.debug_names.iter().map(|naming| (naming.index, naming.name));
        let exports = items.exports.iter().filter(|export| export.kind == ExternalKind::Func);
        let exported = exports.map(|export| (export.index, export.name.as_str()));
        for (index, name) in debug.chain(exported).chain((0..).zip(self.import_names)) {
            // The name section is not validated, so its indices may be out of range.
            if let Some(function) = items.functions.get_mut(index as usize) {
                function.name.get_or_insert_with(|| name.into());
            }
        }
        module
    }
}

fn element_segment(segment: wasmparser::Element<'_>) -> Result<ElementSegment, ModuleError> {
    let mode = match segment.kind {
        ElementKind::Active { table_index, offset_expr } => SegmentMode::Active {
            target: table_index.unwrap_or(0),
            offset: ConstExpr::read(&offset_expr)?,
        },
        ElementKind::Passive => SegmentMode::Passive,
        ElementKind::Declared => SegmentMode::Declared,
    };
    let items: Result<_, ModuleError> = match segment.items {
        ElementItems::Functions(indices) => {
            indices.into_iter().map(|index| Ok(ConstExpr::function(index?))).collect()
        }
        ElementItems::Expressions(_, exprs) => {
            exprs.into_iter().map(|expr| ConstExpr::read(&expr?)).collect()
        }
    };
    Ok(ElementSegment { mode, items: items? })
}

fn data_segment(segment: wasmparser::Data<'_>) -> Result<DataSegment, ModuleError> {
    let mode = match segment.kind {
        DataKind::Active { memory_index, offset_expr } => {
            SegmentMode::Active { target: memory_index, offset: ConstExpr::read(&offset_expr)? }
        }
        DataKind::Passive => SegmentMode::Passive,
    };
    let end = segment.range.end as usize;
    Ok(DataSegment { mode, bytes: end - segment.data.len()..end })
}

fn function_names(section: NameSectionReader<'_>) -> wasmparser::Result<Vec<Naming<'_>>> {
    for subsection in section {
        if let Name::Function(names) = subsection? {
            return names.into_iter().collect();
        }
    }
    Ok(Vec::new())
}
