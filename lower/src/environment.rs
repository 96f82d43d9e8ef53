//! The Cranelift side of the ABI that [`sealift_runtime::abi`] defines.

use std::sync::OnceLock;

use cranelift_codegen::cursor::FuncCursor;
use cranelift_codegen::ir::{
    AbiParam, ExtFuncData, ExternalName, FuncRef, Function, GlobalValueData, InstBuilder,
    MemFlagsData, Signature, TrapCode, Type, UserExternalName, Value, types,
};
use cranelift_codegen::isa::{CallConv, TargetFrontendConfig};
use sealift_ir::{Body, Class, Module, storage_bytes};
use sealift_runtime::abi::{
    ContextLayout, FIXED_CONTEXT, HOST_STACK_HEADROOM, Placement, StructLayout, TrapKind,
};
use target_lexicon::PointerWidth;
use wasmparser::{FuncType, ValType};

use crate::machine::{Addressing, Machine};

/// The type of host addresses and of references.
pub const POINTER: Type = types::I64;

/// Integer arguments beyond this many may go on the stack.
const INTEGER_ARGUMENT_REGISTERS: usize = 6;

/// What all the code of one module has in common.
#[derive(Debug)]
pub struct Environment<'a> {
    /// The module being compiled.
    pub module: &'a Module,
    /// The instruction set that it is compiled for.
    pub machine: Machine,
    /// How the code finds its context.
    pub placement: Placement,
    /// Where the context's fields lie.
    pub layout: ContextLayout,
    c_convention: CallConv,
    struct_layouts: Vec<OnceLock<StructLayout>>,
}

impl<'a> Environment<'a> {
    /// `c_convention` is the target's convention for calls between compiled code and the runtime.
    pub fn new(
        module: &'a Module,
        machine: Machine,
        placement: Placement,
        c_convention: CallConv,
        scratch_bytes: u32,
    ) -> Self {
        let placement = match machine.addressing {
            Addressing::Displacing => placement,
            Addressing::Extending => Placement::Relative,
        };
        let layout = ContextLayout {
            functions: module.functions.len() as u32,
            imported_functions: module.imported_functions,
            memories: module.memories.len() as u32,
            tables: module.tables.len() as u32,
            globals: module.globals.len() as u32,
            tags: module.tags.len() as u32,
            scratch_bytes,
        };
        let struct_layouts = vec![OnceLock::new(); module.types.len()];
        Self { module, machine, placement, layout, c_convention, struct_layouts }
    }

    /// Where the fields of a struct type lie.
    pub fn struct_layout(&self, type_index: u32) -> &StructLayout {
        let sizes = self.module.fields(type_index).iter().map(|&field| storage_bytes(field).into());
        self.struct_layouts[type_index as usize].get_or_init(|| StructLayout::new(sizes))
    }

    /// What Cranelift's function builder needs to know about the target.
    pub(crate) fn frontend_config(&self) -> TargetFrontendConfig {
        let (pointer_width, page_size_align_log2) = (PointerWidth::U64, 12);
        TargetFrontendConfig {
            default_call_conv: self.c_convention,
            pointer_width,
            page_size_align_log2,
        }
    }

    /// The signature of Wasm functions of type `ty`.
    pub fn signature(&self, ty: &FuncType) -> Signature {
        let context = (self.placement == Placement::Relative).then_some(POINTER);
        let params = context.into_iter().chain(ty.params().iter().copied().map(value_type));
        signature(CallConv::Tail, params, ty.results().iter().copied().map(value_type))
    }

    /// The signature of one body of a function.
    pub fn body_signature(&self, function: u32, body: Body) -> Signature {
        let ty = self.module.function_type(function);
        match body {
            Body::Main => self.signature(ty),
            _ => self.signature(&FuncType::new([ValType::I64], ty.results().iter().copied())),
        }
    }

    /// The signature of a builtin.
    pub fn builtin_signature(&self, argument_count: usize) -> Signature {
        self.c_signature(argument_count, Some(types::I64))
    }

    /// The signature of a C function whose arguments are all pointers or `u64`s.
    pub(crate) fn c_signature(&self, argument_count: usize, result: Option<Type>) -> Signature {
        signature(self.c_convention, std::iter::repeat_n(POINTER, argument_count), result)
    }

    /// The context pointer of the Wasm function that `cursor` is in.
    pub fn context(&self, cursor: &mut FuncCursor<'_>) -> Value {
        match self.placement {
            Placement::Fixed => cursor.ins().iconst(POINTER, FIXED_CONTEXT as i64),
            Placement::Relative => {
                let entry = cursor.func.layout.entry_block().expect("the cursor is in a block");
                cursor.func.dfg.block_params(entry)[0]
            }
        }
    }

    /// Lets `caller` call a body of function `index` directly. Each call of this makes a new
    /// reference, so keep it for further calls.
    pub fn import_function(&self, caller: &mut Function, index: u32, body: Body) -> FuncRef {
        let signature = caller.import_signature(self.body_signature(index, body));
        let name = Symbol::Function(index, body).declare(caller);
        caller.import_function(ExtFuncData { name, signature, colocated: true, patchable: false })
    }
}

fn signature(
    call_conv: CallConv,
    params: impl IntoIterator<Item = Type>,
    results: impl IntoIterator<Item = Type>,
) -> Signature {
    let mut params: Vec<_> = params.into_iter().map(AbiParam::new).collect();
    // Cranelift reads a whole word from the stack, which stalls if only half of it was just written.
    let integers = params.iter_mut().filter(|param| param.value_type.is_int());
    integers.skip(INTEGER_ARGUMENT_REGISTERS).for_each(|param| *param = param.uext());
    let returns = results.into_iter().map(AbiParam::new).collect();
    Signature { params, returns, call_conv }
}

/// The type in which a Wasm value is passed and stored.
pub fn value_type(ty: ValType) -> Type {
    match ty {
        ValType::I32 => types::I32,
        ValType::I64 => types::I64,
        ValType::F32 => types::F32,
        ValType::F64 => types::F64,
        ValType::V128 => types::I8X16,
        ValType::Ref(_) => POINTER,
    }
}

/// Traps unless the stack has room for Rust code, which must never reach the guard region itself.
/// It precedes every call of a host function or builtin.
pub fn probe_host_stack(cursor: &mut FuncCursor<'_>) {
    let stack_pointer = cursor.ins().get_stack_pointer(POINTER);
    let flags = MemFlagsData::new().with_trap_code(Some(trap_code(TrapKind::StackExhausted)));
    cursor.ins().uload8(types::I32, flags, stack_pointer, -(HOST_STACK_HEADROOM as i32));
}

/// Something in the code image whose address the linker supplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// The code of a function's body; for an import, its thunk.
    Function(u32, Body),
    /// The address that a function's records hold. It runs the main body, maybe through a stub.
    Identity(u32),
    /// The [`ConstantTableEntry`] array of a table.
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
    pub fn name(self) -> UserExternalName {
        match self {
            Self::Function(index, body) => UserExternalName::new(body as u32, index),
            Self::Identity(index) => UserExternalName::new(Self::IDENTITIES, index),
            Self::ConstantTable(index) => UserExternalName::new(Self::CONSTANT_TABLES, index),
        }
    }

    /// Computes the symbol's address, relative to the program counter.
    pub fn address(self, cursor: &mut FuncCursor<'_>) -> Value {
        let name = self.declare(cursor.func);
        let data = GlobalValueData::Symbol { name, offset: 0.into(), colocated: true, tls: false };
        let symbol = cursor.func.create_global_value(data);
        cursor.ins().symbol_value(POINTER, symbol)
    }

    fn declare(self, function: &mut Function) -> ExternalName {
        ExternalName::User(function.declare_imported_user_function(self.name()))
    }
}

/// One slot of a constant table, which is read-only data in the code image. One extra null entry
/// follows the last slot, so an index clamped to the table's length is safe to use.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConstantTableEntry {
    /// The [tag](Self::type_tag) of the function's type, or zero for null.
    pub ty: u32,
    /// The offset of the function's code from the start of the table.
    pub code: i32,
}

impl ConstantTableEntry {
    /// The size of an entry in bytes.
    pub const SIZE: u32 = size_of::<Self>() as u32;
    /// The offset of [`Self::ty`].
    pub const TYPE: i32 = std::mem::offset_of!(Self, ty) as i32;
    /// The offset of [`Self::code`].
    pub const CODE: i32 = std::mem::offset_of!(Self, code) as i32;
    /// The entry of an empty slot.
    pub const NULL: Self = Self { ty: 0, code: 0 };

    /// What [`Self::ty`] holds for functions of a type, or of any equal one.
    pub fn type_tag(module: &Module, type_index: u32) -> u32 {
        module.type_numbers(Class::Defined(type_index)).start
    }

    /// The entry as it lies in the image.
    pub fn to_bytes(self) -> [u8; Self::SIZE as usize] {
        let mut bytes = [0; Self::SIZE as usize];
        bytes[Self::TYPE as usize..][..4].copy_from_slice(&self.ty.to_le_bytes());
        bytes[Self::CODE as usize..][..4].copy_from_slice(&self.code.to_le_bytes());
        bytes
    }
}

/// Defines both directions of the mapping from one list, which the compiler checks is complete.
macro_rules! trap_codes {
    ($($kind:ident => $code:expr,)*) => {
        /// The code with which Cranelift marks instructions that raise `kind`.
        pub const fn trap_code(kind: TrapKind) -> TrapCode {
            match kind {
                $(TrapKind::$kind => $code,)*
                TrapKind::Cancelled | TrapKind::TimedOut => panic!("only the runtime raises them"),
            }
        }

        /// The inverse of [`trap_code`].
        pub fn trap_kind(code: TrapCode) -> Option<TrapKind> {
            [$(TrapKind::$kind),*].into_iter().find(|&kind| trap_code(kind) == code)
        }
    };
}

// Cranelift raises the named codes by itself, in divisions, conversions and stack probes.
trap_codes! {
    MemoryOutOfBounds => TrapCode::HEAP_OUT_OF_BOUNDS,
    DivideByZero => TrapCode::INTEGER_DIVISION_BY_ZERO,
    IntegerOverflow => TrapCode::INTEGER_OVERFLOW,
    InvalidConversion => TrapCode::BAD_CONVERSION_TO_INTEGER,
    StackExhausted => TrapCode::STACK_OVERFLOW,
    Unreachable => TrapCode::unwrap_user(1),
    TableOutOfBounds => TrapCode::unwrap_user(2),
    UndefinedElement => TrapCode::unwrap_user(3),
    UninitializedElement => TrapCode::unwrap_user(4),
    IndirectCallTypeMismatch => TrapCode::unwrap_user(5),
    Host => TrapCode::unwrap_user(6),
    NullReference => TrapCode::unwrap_user(7),
    NullFunction => TrapCode::unwrap_user(8),
    NullStruct => TrapCode::unwrap_user(9),
    NullArray => TrapCode::unwrap_user(10),
    NullI31 => TrapCode::unwrap_user(11),
    CastFailure => TrapCode::unwrap_user(12),
    ArrayOutOfBounds => TrapCode::unwrap_user(13),
    HeapExhausted => TrapCode::unwrap_user(14),
    NullException => TrapCode::unwrap_user(15),
    UncaughtException => TrapCode::unwrap_user(16),
}
