//! Stubs on aarch64, where any call may lose `x16` and `x17` on its way.

use std::arch::naked_asm;

use super::Jump;
use crate::abi::HOST_STACK_HEADROOM;

const UDF: u32 = 0;

pub(crate) const STUB: Jump = assemble([
    0x1000_00d1, // adr x17, slot
    0xf940_0230, // ldr x16, [x17]
    0xd61f_0200, // br x16
    UDF,
    UDF,
    UDF,
]);

pub(crate) const GATE: Jump = assemble([
    0xd140_03f0 | (HOST_STACK_HEADROOM as u32 >> 12) << 10, // sub x16, sp, headroom
    0x3940_0210,                                            // ldrb w16, [x16]
    0x5800_0090,                                            // ldr x16, slot
    0xd61f_0200,                                            // br x16
    UDF,
    UDF,
]);

pub(crate) const TRAP: &[u8] = &UDF.to_le_bytes();

const fn assemble(instructions: [u32; 6]) -> Jump {
    let (mut code, mut index) = ([0; _], 0);
    while index < size_of::<Jump>() {
        code[index] = instructions[index / 4].to_le_bytes()[index % 4];
        index += 1;
    }
    code
}

/// # Safety
///
/// Only the gate may lead here.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn shim() {
    naked_asm!(
        "stp x29, x30, [sp, #-224]!",
        "mov x29, sp",
        "stp x0, x1, [sp, #16]",
        "stp x2, x3, [sp, #32]",
        "stp x4, x5, [sp, #48]",
        "stp x6, x7, [sp, #64]",
        "str x8, [sp, #80]",
        "stp q0, q1, [sp, #96]",
        "stp q2, q3, [sp, #128]",
        "stp q4, q5, [sp, #160]",
        "stp q6, q7, [sp, #192]",
        "mov x0, x17",
        "bl {resolve}",
        "mov x16, x0",
        "ldp x0, x1, [sp, #16]",
        "ldp x2, x3, [sp, #32]",
        "ldp x4, x5, [sp, #48]",
        "ldp x6, x7, [sp, #64]",
        "ldr x8, [sp, #80]",
        "ldp q0, q1, [sp, #96]",
        "ldp q2, q3, [sp, #128]",
        "ldp q4, q5, [sp, #160]",
        "ldp q6, q7, [sp, #192]",
        "ldp x29, x30, [sp], #224",
        "br x16",
        resolve = sym crate::lazy::resolve,
    )
}

/// Calls `function(data)` on the stack that ends at `top`.
///
/// # Safety
///
/// The call must be valid, and the stack aligned and unused.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn call_on_stack(
    data: *mut u8,
    function: unsafe extern "C" fn(*mut u8),
    top: usize,
) {
    naked_asm!(
        "stp x29, x30, [sp, #-16]!",
        "mov x29, sp",
        "mov sp, x2",
        "blr x1",
        "mov sp, x29",
        "ldp x29, x30, [sp], #16",
        "ret",
    )
}
