//! The C header of an object: a declaration for each import and a typed function for each export.
//!
//! Both kinds move values between C's parameters and slots in inline code, where the C compiler can
//! merge that with the caller.

use std::collections::HashMap;
use std::fmt::{self, Display, Formatter};

use sealift_runtime::artifact::{Export, ExternKind, FunctionType, Import, ModuleInfo, ValueType};
use sealift_runtime::wasi;
use twox_hash::XxHash64;

use super::LinkableObject;
use super::names::{self, quoted};

pub(super) struct Header<'a> {
    pub prefix: &'a str,
    pub info: &'a ModuleInfo,
}

impl Display for Header<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { prefix, info } = self;
        write!(
            f,
            r#"{mark} Link with its object and with Sealift's runtime. */

#ifndef SEALIFT_OBJECT_{prefix}
#define SEALIFT_OBJECT_{prefix}

#include <sealift.h>

#ifdef __cplusplus
extern "C" {{
#endif

extern sealift_object_t {prefix}_object;

/* An instance of the module. It lasts as long as its store. */
typedef struct {prefix}_instance_t {{
  sealift_store_t *store;
  const sealift_instance_t *instance;
  const sealift_extern_t *exports[{exports}];
}} {prefix}_instance_t;
"#,
            mark = LinkableObject::HEADER_MARK,
            exports = info.exports.len().max(1)
        )?;
        let entries = self.declare_imports(f)?;
        self.define_instantiate(f, &entries)?;
        for (position, export) in info.exports.iter().enumerate() {
            self.define_export(f, position, export)?;
        }
        f.write_str("\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n")
    }
}

impl Header<'_> {
    /// A hash of all that the header assumes about the module.
    pub fn interface(&self) -> u64 {
        let Self { info, .. } = self;
        let imported = info.imports.iter().map(|it| (it.kind, it.index, &it.module[..], &it.field));
        let exported = info.exports.iter().map(|it| (it.kind, it.index, "", &it.name));
        let items = imported.chain(exported).map(|(kind, index, module, name)| {
            format!("{kind:?} {module:?} {name:?} {:?}", self.function_type(kind, index))
        });
        items.fold(info.imports.len() as u64, |hash, item| XxHash64::oneshot(hash, item.as_bytes()))
    }

    fn function_type(&self, kind: ExternKind, index: u32) -> Option<&FunctionType> {
        (kind == ExternKind::Function).then(|| self.info.function_type(index))
    }

    /// Returns the `sealift_import_t` of each import. Imports of one name share a declaration.
    fn declare_imports(&self, f: &mut Formatter<'_>) -> Result<Vec<String>, fmt::Error> {
        let (mut positions, mut distinct) = (HashMap::new(), Vec::new());
        for import in &self.info.imports {
            positions.entry(key(import)).or_insert_with(|| {
                distinct.push(import);
                distinct.len() - 1
            });
        }
        let names = names::of_imports(&Vec::from_iter(distinct.iter().copied().map(key)));
        let declared = distinct.iter().zip(names).map(|(it, name)| self.declare(f, it, &name));
        let entries: Vec<_> = declared.collect::<Result<_, _>>()?;
        Ok(self.info.imports.iter().map(|it| entries[positions[&key(it)]].clone()).collect())
    }

    fn declare(
        &self,
        f: &mut Formatter<'_>,
        import: &Import,
        name: &str,
    ) -> Result<String, fmt::Error> {
        let prefix = self.prefix;
        let (module, field) = (quoted(&import.module), quoted(&import.field));
        let declaration = format!("sealift_error_t *{prefix}_import_{name}(sealift_store_t *store");
        // A host function's type cannot mention the types that a module defines.
        let ty = self.function_type(import.kind, import.index);
        let Some(ty) =
            ty.filter(|ty| !ty.params.iter().chain(&ty.results).any(|it| it.is_defined()))
        else {
            let kind = noun(import.kind);
            writeln!(f, "\n/* Define this to provide the {kind} {module} {field}. */")?;
            writeln!(f, "{declaration}, const sealift_extern_t **item);")?;
            return Ok(format!("    {{NULL, {prefix}_import_{name}}},"));
        };

        let entry = format!("    {{{prefix}_adapter_{name}, NULL}},");
        let is_wasi = import.module == wasi::MODULE_NAME;
        let unless = if is_wasi { format!(" only with {prefix}_OWN_WASI") } else { String::new() };
        let arguments = list(&ty.params, |index, (_, field)| format!(", slots[{index}].{field}"));
        let results = list(&ty.results, |index, (_, field)| format!(", &slots[{index}].{field}"));
        write!(
            f,
            "
/* Define this{unless}: the import {module} {field}. */
{declaration}{parameters});
static inline sealift_error_t *{prefix}_adapter_{name}(void *data, sealift_store_t *store, sealift_slot_t *slots) {{
  (void)data, (void)slots;
  return {prefix}_import_{name}(store{arguments}{results});
}}
",
            parameters = parameters(ty)
        )?;
        Ok(match is_wasi {
            true => {
                format!("#ifdef {prefix}_OWN_WASI\n{entry}\n#else\n    {{NULL, NULL}},\n#endif")
            }
            false => entry,
        })
    }

    fn define_instantiate(&self, f: &mut Formatter<'_>, imports: &[String]) -> fmt::Result {
        write!(
            f,
            "
/* Makes an instance in a store, and runs the module's start function if it has one. */
static inline sealift_error_t *{prefix}_instantiate(sealift_store_t *store, {prefix}_instance_t *instance) {{
  static const sealift_import_t imports[] = {{
{imports}
  }};
  instance->store = store;
  return sealift_object_instantiate(store, &{prefix}_object, UINT64_C({interface:#018x}), imports,
                                    &instance->instance, instance->exports);
}}
",
            prefix = self.prefix,
            // C has no empty arrays.
            imports = if imports.is_empty() { "    {NULL, NULL},".into() } else { imports.join("\n") },
            interface = self.interface()
        )
    }

    fn define_export(
        &self,
        f: &mut Formatter<'_>,
        position: usize,
        export: &Export,
    ) -> fmt::Result {
        let (prefix, name) = (self.prefix, names::escape(&export.name));
        let start = format!("{prefix}_export_{name}(const {prefix}_instance_t *instance");
        let item = format!("instance->exports[{position}]");
        writeln!(f, "\n/* The exported {} {}. */", noun(export.kind), quoted(&export.name))?;
        let Some(ty) = self.function_type(export.kind, export.index) else {
            return writeln!(
                f,
                "static inline const sealift_extern_t *{start}) {{\n  return {item};\n}}"
            );
        };
        let slots = ty.params.len().max(ty.results.len()).max(1);
        let arguments = list(&ty.params, |index, (_, field)| {
            format!("  slots[{index}].{field} = argument{index};\n")
        });
        let results = list(&ty.results, |index, (_, field)| {
            format!("  *result{index} = slots[{index}].{field};\n")
        });
        write!(
            f,
            "static inline sealift_error_t *{start}{parameters}) {{
  sealift_slot_t slots[{slots}];
  sealift_error_t *error;
{arguments}  error = sealift_call_slots(instance->store, {item}, slots, {slots});
  if (error) return error;
{results}  return NULL;
}}
",
            parameters = parameters(ty)
        )
    }
}

fn key(import: &Import) -> (&str, &str) {
    (&import.module, &import.field)
}

fn noun(kind: ExternKind) -> String {
    format!("{kind:?}").to_lowercase()
}

/// The arguments by value and then pointers to the results, each after a comma.
fn parameters(ty: &FunctionType) -> String {
    list(&ty.params, |index, (ty, _)| format!(", {ty} argument{index}"))
        + &list(&ty.results, |index, (ty, _)| format!(", {ty} *result{index}"))
}

/// Joins what `item` makes of each position, with its C type and its member of `sealift_slot_t`.
fn list(types: &[ValueType], item: impl Fn(usize, (&str, &str)) -> String) -> String {
    let in_c = types.iter().map(|ty| match ty {
        ValueType::I32 => ("int32_t", "i32"),
        ValueType::I64 => ("int64_t", "i64"),
        ValueType::F32 => ("float", "f32"),
        ValueType::F64 => ("double", "f64"),
        ValueType::V128 => ("sealift_v128_t", "v128"),
        ValueType::Ref(_) => ("sealift_ref_t", "ref"),
    });
    in_c.enumerate().map(|(index, ty)| item(index, ty)).collect()
}
