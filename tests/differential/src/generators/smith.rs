//! Modules from wasm-smith, which cover every instruction.

use super::Size;
use crate::random::Rng;
use arbitrary::Unstructured;
use wasm_smith::{Config, Module};

use crate::values::CANONICALIZERS;

/// The export that lets a module run on after it has used up its fuel.
pub const REFUEL: &str = "refuel the module";

/// Calls, iterations and bulk items per call. It also keeps recursion within both engines' stacks.
const FUEL: u32 = 500;

/// The instructions after which wasm-smith does not canonicalize NaNs, and their result types.
const CONVERSIONS: [(&str, &str); 4] = [
    ("f32.demote_f64", "f32"),
    ("f64.promote_f32", "f64"),
    ("f32x4.demote_f64x2_zero", "f32x4"),
    ("f64x2.promote_low_f32x4", "f64x2"),
];

fn config(size: Size, rng: &mut Rng) -> Config {
    Config {
        compact_imports_enabled: false,
        exceptions_enabled: false,
        gc_enabled: false,
        relaxed_simd_enabled: false,
        threads_enabled: false,

        tail_call_enabled: true,
        wide_arithmetic_enabled: true,
        memory64_enabled: rng.bool(),
        custom_page_sizes_enabled: rng.bool(),

        // The many vector and float instructions would otherwise crowd out the rest.
        simd_enabled: rng.bool(),
        allow_floats: rng.u8(..4) != 0,
        disallow_traps: rng.u8(..3) != 0,
        canonicalize_nans: true,
        export_everything: true,
        allow_start_export: rng.u8(..8) == 0,

        max_imports: 0,
        min_types: 4,
        max_types: size.either(8, 100),
        min_funcs: size.either(2, 4),
        max_funcs: size.either(3, 12),
        max_instructions: size.either(150, 400),
        min_globals: 2,
        max_globals: size.either(8, 100),
        max_data_segments: 3,
        max_element_segments: 3,
        min_memories: 1,
        max_memories: 3,
        max_tables: 3,
        // With declared maxima, growing succeeds or fails alike in both engines.
        memory_max_size_required: true,
        max_memory32_bytes: 4 << 16,
        max_memory64_bytes: 4 << 16,
        table_max_size_required: true,
        max_table_elements: 200,
        ..Config::default()
    }
}

pub fn generate(size: Size, rng: &mut Rng) -> String {
    let mut entropy = vec![0; size.either(8 << 10, 64 << 10)];
    rng.fill(&mut entropy);
    let mut module = Module::new(config(size, rng), &mut Unstructured::new(&entropy)).unwrap();
    let fuel = module.ensure_termination(FUEL).unwrap();

    let mut text = wasmprinter::print_bytes(module.to_bytes()).unwrap();
    for (instruction, ty) in CONVERSIONS {
        text = text.replace(instruction, &format!("{instruction} call $canonical_{ty}"));
    }
    let fields = text.trim_end().strip_suffix(')').unwrap();
    format!(
        "{fields}{CANONICALIZERS}
        (export \"the fuel that is left\" (global {fuel}))
        (func (export {REFUEL:?}) (global.set {fuel} (i32.const {FUEL}))))"
    )
}
