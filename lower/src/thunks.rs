//! The small functions through which control passes between the host and Wasm code.

use std::mem::offset_of;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{
    Function, InstBuilder, MemFlagsData, Signature, StackSlotData, StackSlotKind, Value, types,
};
use sealift_runtime::abi::{FunctionRecord, ImportRecord, Placement, Slot, TrapKind};
use wasmparser::{FuncType, ValType};

use crate::environment::{Environment, POINTER, value_type};
use crate::traps::{probe_host_stack, trap_code};

const TRUSTED: MemFlagsData = MemFlagsData::trusted();

/// Builds, in the empty function `out`, the [`EntryThunk`](sealift_runtime::abi::EntryThunk) for
/// functions of type `ty`.
pub fn entry_thunk(environment: &Environment<'_>, ty: &FuncType, out: &mut Function) {
    let (mut cursor, params) = begin(out, environment.c_signature(3, None));
    let (code, context, slots) = (params[0], params[1], params[2]);

    let mut arguments = load_slots(&mut cursor, slots, ty.params());
    if environment.placement == Placement::Relative {
        arguments.insert(0, context);
    }
    let signature = cursor.func.import_signature(environment.signature(ty));
    let call = cursor.ins().call_indirect(signature, code, &arguments);
    let results = cursor.func.dfg.inst_results(call).to_vec();
    store_slots(&mut cursor, slots, &results);
    cursor.ins().return_(&[]);
}

/// Builds, in the empty function `out`, the Wasm function that stands for the imported function
/// `index` and forwards to whatever its [`ImportRecord`] names.
pub fn import_thunk(environment: &Environment<'_>, index: u32, out: &mut Function) {
    let ty = environment.module.function_type(index);
    let (mut cursor, params) = begin(out, environment.signature(ty));
    let arguments = &params[params.len() - ty.params().len()..];

    let context = environment.context(&mut cursor);
    let record = environment.layout.import(index);
    let host = load_pointer(&mut cursor, context, record + offset_of!(ImportRecord, host) as i32);
    let data = load_pointer(&mut cursor, context, record + offset_of!(ImportRecord, data) as i32);

    if environment.placement == Placement::Relative {
        let [to_host, to_instance] = [(); 2].map(|()| cursor.func.dfg.make_block());
        cursor.ins().brif(host, to_host, &[], to_instance, &[]);
        cursor.insert_block(to_instance);
        tail_call_record(&mut cursor, data, arguments);
        // The host's side falls through: a taken branch would be a tenth of the whole call.
        cursor.func.layout.insert_block(to_host, to_instance);
        cursor.goto_bottom(to_host);
    }

    probe_host_stack(&mut cursor);
    let slots = allocate_slots(&mut cursor, ty);
    store_slots(&mut cursor, slots, arguments);
    let signature = cursor.func.import_signature(environment.c_signature(4, Some(types::I8)));
    let frame = cursor.ins().get_frame_pointer(POINTER);
    let call = cursor.ins().call_indirect(signature, host, &[data, context, slots, frame]);
    let succeeded = cursor.func.dfg.first_result(call);
    cursor.ins().trapz(succeeded, trap_code(TrapKind::Host));
    let results = load_slots(&mut cursor, slots, ty.results());
    cursor.ins().return_(&results);
}

/// Gives `function` its signature and entry block. Returns a cursor in it, and the parameters.
fn begin(function: &mut Function, signature: Signature) -> (FuncCursor<'_>, Vec<Value>) {
    let entry = function.dfg.make_block();
    let types = signature.params.iter().map(|param| param.value_type);
    let params = types.map(|ty| function.dfg.append_block_param(entry, ty)).collect();
    function.signature = signature;
    let mut cursor = FuncCursor::new(function);
    cursor.insert_block(entry);
    (cursor, params)
}

/// Leaves for the function of a [`FunctionRecord`], which has the current function's type.
fn tail_call_record(cursor: &mut FuncCursor<'_>, record: Value, arguments: &[Value]) {
    let code = load_pointer(cursor, record, offset_of!(FunctionRecord, code) as i32);
    let context = load_pointer(cursor, record, offset_of!(FunctionRecord, context) as i32);
    let signature = cursor.func.signature.clone();
    let signature = cursor.func.import_signature(signature);
    cursor.ins().return_call_indirect(signature, code, &[&[context], arguments].concat());
}

fn load_pointer(cursor: &mut FuncCursor<'_>, base: Value, offset: i32) -> Value {
    cursor.ins().load(POINTER, TRUSTED, base, offset)
}

/// Makes room in the frame for the arguments or the results of `ty`, and returns its address.
fn allocate_slots(cursor: &mut FuncCursor<'_>, ty: &FuncType) -> Value {
    let count = ty.params().len().max(ty.results().len()).max(1);
    let size = (count * size_of::<Slot>()) as u32;
    let align_shift = align_of::<Slot>().ilog2() as u8;
    let area = StackSlotData::new(StackSlotKind::ExplicitSlot, size, align_shift);
    let area = cursor.func.create_sized_stack_slot(area);
    cursor.ins().stack_addr(POINTER, area, 0)
}

fn load_slots(cursor: &mut FuncCursor<'_>, slots: Value, types: &[ValType]) -> Vec<Value> {
    let fields = types.iter().zip(slot_offsets());
    fields.map(|(&ty, offset)| cursor.ins().load(value_type(ty), TRUSTED, slots, offset)).collect()
}

fn store_slots(cursor: &mut FuncCursor<'_>, slots: Value, values: &[Value]) {
    for (&value, offset) in values.iter().zip(slot_offsets()) {
        cursor.ins().store(TRUSTED, value, slots, offset);
    }
}

fn slot_offsets() -> impl Iterator<Item = i32> {
    (0..).step_by(size_of::<Slot>())
}
