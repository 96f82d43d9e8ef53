//! The Cranelift side of the ABI that [`sealift_runtime::abi`] defines.

use std::sync::OnceLock;

use cranelift_codegen::cursor::FuncCursor;
use cranelift_codegen::ir::{
    AbiParam, ExtFuncData, FuncRef, Function, InstBuilder, Signature, Type, Value, types,
};
use cranelift_codegen::isa::{CallConv, TargetFrontendConfig};
use sealift_ir::{Body, Module, storage_bytes};
use sealift_runtime::abi::{ContextLayout, FIXED_CONTEXT, Placement, StructLayout};
use target_lexicon::PointerWidth;
use wasmparser::{FuncType, ValType};

use crate::Symbol;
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
pub(crate) fn value_type(ty: ValType) -> Type {
    match ty {
        ValType::I32 => types::I32,
        ValType::I64 => types::I64,
        ValType::F32 => types::F32,
        ValType::F64 => types::F64,
        ValType::V128 => types::I8X16,
        ValType::Ref(_) => POINTER,
    }
}
