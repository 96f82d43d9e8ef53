//! Validation, and the diagnosis of modules that fail it.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use wasmparser::types::TypesRef;
use wasmparser::{
    Chunk, Encoding, FuncToValidate, FuncValidator, FuncValidatorAllocations, FunctionBody, Parser,
    Payload, Validator, ValidatorResources, WasmFeatures,
};

use super::{ModuleError, limits};

/// The features that Sealift compiles.
pub(super) const SUPPORTED: WasmFeatures = WasmFeatures::WASM2
    .union(WasmFeatures::MULTI_MEMORY)
    .union(WasmFeatures::EXTENDED_CONST)
    .union(WasmFeatures::TAIL_CALL)
    .union(WasmFeatures::RELAXED_SIMD)
    .union(WasmFeatures::WIDE_ARITHMETIC)
    .union(WasmFeatures::CUSTOM_PAGE_SIZES)
    .union(WasmFeatures::MEMORY64)
    .union(WasmFeatures::FUNCTION_REFERENCES)
    .union(WasmFeatures::GC)
    .union(WasmFeatures::EXCEPTIONS)
    .union(WasmFeatures::LEGACY_EXCEPTIONS);

/// The features that Sealift can only name. Each comes after those it builds on, since a module is
/// said to need the last one that it cannot do without.
const UNSUPPORTED: [(WasmFeatures, &str); 2] =
    [(WasmFeatures::COMPACT_IMPORTS, "compact imports"), (WasmFeatures::THREADS, "threads")];

const MAGIC: &[u8] = b"\0asm";

type PendingBody<'a> = (FuncToValidate<ValidatorResources>, FunctionBody<'a>);

/// Validates a function's body, and may learn something on its way.
pub(super) type CheckBody<T> =
    fn(&mut FuncValidator<&ValidatorResources>, &FunctionBody<'_>) -> wasmparser::Result<T>;

/// What validation finds out on its way.
pub(super) struct Findings<T> {
    /// What was learned of each defined function.
    pub bodies: Vec<T>,
    /// For each type, the lowest index of an equal one.
    pub canonical_types: Vec<u32>,
}

/// The [`CheckBody`] that learns nothing.
pub(super) fn only_validate(
    validator: &mut FuncValidator<&ValidatorResources>,
    body: &FunctionBody<'_>,
) -> wasmparser::Result<()> {
    validator.validate(body)
}

/// Checks a whole module.
pub(super) fn validate<T: Send>(
    bytes: &[u8],
    check: CheckBody<T>,
) -> Result<Findings<T>, ModuleError> {
    if bytes.is_empty() || !(bytes.starts_with(MAGIC) || MAGIC.starts_with(bytes)) {
        return Err(ModuleError::NotWebAssembly);
    }
    if u32::try_from(bytes.len()).is_err() {
        return Err(ModuleError::PastLimit { limit: limits::MODULE_SIZE, offset: u32::MAX.into() });
    }
    validate_with(SUPPORTED, bytes, check).map_err(|error| match error {
        ModuleError::Invalid { .. } => diagnose(bytes, error),
        _ => error,
    })
}

/// Tells a module that is invalid with every feature from one that only needs a missing feature.
fn diagnose(bytes: &[u8], mut error: ModuleError) -> ModuleError {
    let all = UNSUPPORTED.iter().fold(SUPPORTED, |all, &(flag, _)| all | flag);
    if let Err(error) = validate_with(all, bytes, only_validate) {
        return error;
    }
    let mut features = SUPPORTED;
    for (flag, feature) in UNSUPPORTED {
        let ModuleError::Invalid { offset, .. } = error else { break };
        features |= flag;
        match validate_with(features, bytes, only_validate) {
            Ok(_) => return ModuleError::Unsupported { feature, offset },
            Err(next) => error = next,
        }
    }
    error
}

/// Of several errors, reports the one with the lowest offset.
fn validate_with<T: Send>(
    features: WasmFeatures,
    bytes: &[u8],
    check: CheckBody<T>,
) -> Result<Findings<T>, ModuleError> {
    let mut bodies = Vec::new();
    let sections = validate_sections(features, bytes, &mut bodies);
    let results: Vec<_> = bodies
        .par_iter()
        .map_init(FuncValidatorAllocations::default, |allocations, (function, body)| {
            // Threads that each dropped a share of the resources would contend for its count.
            let FuncToValidate { ref resources, index, ty, features } = *function;
            let function = FuncToValidate { resources, index, ty, features };
            let mut validator = function.into_validator(std::mem::take(allocations));
            let outcome = check(&mut validator, body);
            *allocations = validator.into_allocations();
            outcome
        })
        .collect();
    // Every body that was found lies before the point at which the sections went wrong.
    let bodies = results.into_iter().collect::<Result<_, _>>()?;
    sections.map(|canonical_types| Findings { bodies, canonical_types })
}

/// Checks everything but the function bodies, which it collects. Gives the canonical types.
fn validate_sections<'a>(
    features: WasmFeatures,
    bytes: &'a [u8],
    bodies: &mut Vec<PendingBody<'a>>,
) -> Result<Vec<u32>, ModuleError> {
    let length = bytes.len() as u64;
    let mut validator = Validator::new_with_features(features);
    let mut parser = Parser::new(0);
    parser.set_features(features);
    let mut rest = bytes;
    let mut code_end = 0;
    loop {
        // Until told that the input is over, the parser asks for what is missing.
        let may_end = rest.is_empty() && code_end <= length;
        let Chunk::Parsed { consumed, payload } = parser.parse(rest, may_end)? else {
            return Err(ModuleError::Truncated { offset: length });
        };
        rest = &rest[consumed..];
        match &payload {
            // The general method's result is large enough that copying it shows.
            Payload::CodeSectionEntry(body) => {
                bodies.push((validator.code_section_entry(body)?, body.clone()));
                continue;
            }
            Payload::Version { encoding: Encoding::Component, range, .. } => {
                let offset = range.start;
                return Err(ModuleError::Unsupported { feature: "components", offset });
            }
            Payload::CodeSectionStart { unchecked_range, .. } => code_end = unchecked_range.end,
            _ => {}
        }
        if let Payload::End(offset) = payload {
            return Ok(canonical_types(validator.end(offset)?.as_ref()));
        }
        validator.payload(&payload)?;
    }
}

fn canonical_types(types: TypesRef<'_>) -> Vec<u32> {
    let mut first = FxHashMap::default();
    let canonical = |index| *first.entry(types.core_type_at_in_module(index)).or_insert(index);
    (0..types.core_type_count_in_module()).map(canonical).collect()
}
