//! Tables, and the functions in them.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use sealift_runtime::abi::TrapKind;
use sealift_runtime::artifact::{AddressType, TableType, ValueType};
use sealift_runtime::{Table, Value};

use crate::error::{attempt, sealift_error_t};
use crate::input::{required, text};
use crate::instance::{expect, sealift_extern_t};
use crate::memory::limits;
use crate::store::{access, sealift_store_t};
use crate::value::parse_type;

/// Makes a table of nulls with 32-bit indices, whose elements have a type such as "funcref".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealift_table_new(
    store: Option<&sealift_store_t>,
    type_name: *const c_char,
    minimum: u64,
    maximum: i64,
    table: Option<&mut MaybeUninit<*const sealift_extern_t>>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| {
        // SAFETY: the caller passes a string.
        let element = parse_type(unsafe { text(type_name, "type_name") }?)?;
        if !matches!(element, ValueType::Ref(_)) {
            return Err(format!("a table holds references, not {element}").into());
        }
        let ty = TableType { address: AddressType::I32, element, limits: limits(minimum, maximum) };
        let mut store = access(store)?;
        let null = store.core().value(element, 0)?;
        let new = Table::new(store.core(), ty, null)?;
        required(table, "table")?.write(store.share(new.into())?);
        Ok(())
    })
}

/// The function at an index of a table, which is what a guest's function pointer stands for.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_table_function(
    store: Option<&sealift_store_t>,
    table: Option<&sealift_extern_t>,
    index: u64,
    function: Option<&mut MaybeUninit<*const sealift_extern_t>>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| {
        let mut store = access(store)?;
        let found = match expect(table, "table", |it| it.item.table())?.get(store.core(), index)? {
            Value::FuncRef(found) => found.ok_or(TrapKind::UninitializedElement)?,
            _ => return Err("the table does not hold functions".into()),
        };
        required(function, "function")?.write(store.share(found.into())?);
        Ok(())
    })
}
