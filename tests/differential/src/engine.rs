//! What the comparison needs from an engine.

use sealift::TrapKind;

use crate::values::Bits;

/// The module that all imports come from.
pub const HOST: &str = "host";
/// Its one function, of type `[i32] -> [i32]`; see [`host_function`].
pub const HOST_FUNCTION: &str = "exchange";
/// Its memory, and the least and the most pages of that.
pub const HOST_MEMORY: (&str, u32, u32) = ("memory", 1, 3);
/// Its mutable globals, which are named after their types.
pub const HOST_GLOBALS: [(&str, Bits); 3] =
    [("i32", Bits::I32(7)), ("i64", Bits::I64(-7)), ("f64", Bits::F64(0))];

/// Swaps `value` with a word of memory, so a call sees earlier stores and spoils earlier loads.
pub fn host_function(memory: &mut [u8], value: i32) -> i32 {
    let word = &mut memory[256 + (value & 31) as usize..].first_chunk_mut().unwrap();
    i32::from_le_bytes(std::mem::replace(word, value.to_le_bytes()))
}

/// One instance of a module. Everything is addressed by the name of its export.
pub trait Engine {
    /// Calls a function. Traps are as coarse as the oracle's: an undefined element counts as a
    /// table access that is out of bounds, and the misuse of an object as `unreachable`.
    fn call(&mut self, name: &str, arguments: &[Bits]) -> Result<Vec<Bits>, TrapKind>;
    fn global(&self, name: &str) -> Bits;
    fn memory(&self, name: &str) -> &[u8];
}
