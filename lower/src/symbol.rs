//! The names by which code refers to other parts of the code image.

use cranelift_codegen::cursor::FuncCursor;
use cranelift_codegen::ir::{
    ExternalName, Function, GlobalValueData, InstBuilder, UserExternalName, Value,
};
use sealift_ir::Body;

use crate::POINTER;

/// Something in the code image whose address the linker supplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// The code of a function's body; for an import, its thunk.
    Function(u32, Body),
    /// The address that a function's records hold. It runs the main body, maybe through a stub.
    Identity(u32),
    /// The [entries](crate::ConstantTableEntry) of a table.
    ConstantTable(u32),
}

impl Symbol {
    /// A body's namespace is its number, and the other symbols' come after those.
    const BODIES: [Body; 3] = [Body::Main, Body::Generic, Body::Reentry];
    const CONSTANT_TABLES: u32 = Self::BODIES.len() as u32;
    const IDENTITIES: u32 = Self::CONSTANT_TABLES + 1;

    /// The symbol that `name` stands for, if any.
    pub fn from_name(name: &UserExternalName) -> Option<Self> {
        match name.namespace {
            Self::CONSTANT_TABLES => Some(Self::ConstantTable(name.index)),
            Self::IDENTITIES => Some(Self::Identity(name.index)),
            body => Some(Self::Function(name.index, *Self::BODIES.get(body as usize)?)),
        }
    }

    /// The name by which Cranelift knows the symbol.
    fn name(self) -> UserExternalName {
        match self {
            Self::Function(index, body) => UserExternalName::new(body as u32, index),
            Self::Identity(index) => UserExternalName::new(Self::IDENTITIES, index),
            Self::ConstantTable(index) => UserExternalName::new(Self::CONSTANT_TABLES, index),
        }
    }

    /// Computes the symbol's address, relative to the program counter.
    pub(crate) fn address(self, cursor: &mut FuncCursor<'_>) -> Value {
        let name = self.declare(cursor.func);
        let data = GlobalValueData::Symbol { name, offset: 0.into(), colocated: true, tls: false };
        let symbol = cursor.func.create_global_value(data);
        cursor.ins().symbol_value(POINTER, symbol)
    }

    pub(crate) fn declare(self, function: &mut Function) -> ExternalName {
        ExternalName::User(function.declare_imported_user_function(self.name()))
    }
}
