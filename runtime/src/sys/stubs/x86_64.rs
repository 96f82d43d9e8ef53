//! Stubs on x86-64, where `r11` holds no argument.

use std::arch::naked_asm;

use super::Jump;
use crate::abi::HOST_STACK_HEADROOM;

const INT3: u8 = 0xcc;

#[rustfmt::skip]
pub(crate) const STUB: Jump = [
    0x4c, 0x8d, 0x1d, 17, 0, 0, 0, // lea r11, [rip + slot]
    0x41, 0xff, 0x23,              // jmp [r11]
    INT3, INT3, INT3, INT3, INT3, INT3, INT3, INT3, INT3, INT3, INT3, INT3, INT3, INT3,
];

#[rustfmt::skip]
pub(crate) const GATE: Jump = {
    let [a, b, c, d] = (-(HOST_STACK_HEADROOM as i32)).to_le_bytes();
    [
        0x80, 0xbc, 0x24, a, b, c, d, 0, // cmp byte [rsp - headroom], 0
        0xff, 0x25, 10, 0, 0, 0,         // jmp [rip + slot]
        INT3, INT3, INT3, INT3, INT3, INT3, INT3, INT3, INT3, INT3,
    ]
};

/// `ud2`
pub(crate) const TRAP: &[u8] = &[0x0f, 0x0b];

/// # Safety
///
/// Only the gate may lead here.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn shim() {
    naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        ".irp register, rdi, rsi, rdx, rcx, r8, r9",
        "push \\register",
        ".endr",
        "sub rsp, 8 * 16",
        ".irp number, 0, 1, 2, 3, 4, 5, 6, 7",
        "movups [rsp + 16 * \\number], xmm\\number",
        ".endr",
        "mov rdi, r11",
        "call {resolve}",
        ".irp number, 0, 1, 2, 3, 4, 5, 6, 7",
        "movups xmm\\number, [rsp + 16 * \\number]",
        ".endr",
        "add rsp, 8 * 16",
        ".irp register, r9, r8, rcx, rdx, rsi, rdi",
        "pop \\register",
        ".endr",
        "pop rbp",
        "jmp rax",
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
    naked_asm!("push rbp", "mov rbp, rsp", "mov rsp, rdx", "call rsi", "leave", "ret")
}
