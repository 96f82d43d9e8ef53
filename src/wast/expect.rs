//! What each kind of assertion demands of an outcome.

use sealift_ir::ModuleError;
use sealift_runtime::abi::TrapKind;
use sealift_runtime::{Error as RunError, Printable, Store, Value};
use wast::WastRet;

use super::pattern::Pattern;
use super::reason::Result;
use super::{Reason, values};

fn describe_results(results: &[Value]) -> String {
    values::list(results.iter().copied().map(values::describe))
}

pub fn results(store: &Store, results: &[Value], expected: &[WastRet]) -> Result {
    let patterns: Vec<_> = expected.iter().map(Pattern::new).collect::<Result<_>>()?;
    let all_match =
        patterns.iter().zip(results).all(|(pattern, &value)| pattern.matches(store, value));
    if all_match && patterns.len() == results.len() {
        return Ok(());
    }
    let expected = values::list(patterns.iter());
    Err(Reason::Mismatch { expected, found: describe_results(results) })
}

pub fn trap(outcome: Result<Vec<Value>>, message: &str) -> Result {
    expect_error(outcome, "the trap", message, |error| {
        let RunError::Trap(trap) = error else { return false };
        // The reference interpreter adds the index to the message about an element.
        let indexed = message.rsplit_once(' ').filter(|(_, index)| index.parse::<u64>().is_ok());
        trap.kind.to_string().starts_with(indexed.map_or(message, |(words, _)| words))
    })
}

pub fn exhaustion(outcome: Result<Vec<Value>>, message: &str) -> Result {
    expect_error(outcome, "the exhaustion", message, |error| {
        let RunError::Trap(trap) = error else { return false };
        matches!(trap.kind, TrapKind::StackExhausted | TrapKind::HeapExhausted)
            && trap.kind.to_string().starts_with(message)
    })
}

pub fn link_error(outcome: Result<Vec<Value>>, message: &str) -> Result {
    expect_error(outcome, "the link error", message, |error| {
        matches!(error, RunError::UnknownImport(_) | RunError::IncompatibleImport { .. })
            && error.to_string().starts_with(message)
    })
}

pub fn exception(outcome: Result<Vec<Value>>) -> Result {
    expect_error(outcome, "the error", "uncaught exception", |error| {
        matches!(error, RunError::UncaughtException { .. })
    })
}

fn expect_error(
    outcome: Result<Vec<Value>>,
    what: &str,
    message: &str,
    is_expected: impl Fn(&RunError) -> bool,
) -> Result {
    let found = match outcome {
        Err(Reason::Run(error)) if is_expected(&error) => return Ok(()),
        Err(Reason::Run(error)) => error.to_string(),
        Err(other) => return Err(other),
        Ok(results) => format!("the results {}", describe_results(&results)),
    };
    Err(Reason::Mismatch { expected: format!("{what} `{}`", Printable(message)), found })
}

pub fn rejection(binary: Vec<u8>, message: &str) -> Result {
    let found = match sealift_ir::Module::parse(binary) {
        Ok(_) => "a valid module".into(),
        Err(error @ ModuleError::Unsupported { .. }) => error.to_string(),
        Err(_) => return Ok(()),
    };
    Err(Reason::Mismatch { expected: format!("the error `{}`", Printable(message)), found })
}

/// In a binary, a faulty custom section leaves the module valid.
pub fn warning(binary: Vec<u8>, message: &str) -> Result {
    let found = match sealift_ir::Module::parse(binary) {
        Ok(module) if !module.warnings.is_empty() => return Ok(()),
        Ok(_) => "none".into(),
        Err(error) => error.to_string(),
    };
    Err(Reason::Mismatch { expected: format!("the warning `{}`", Printable(message)), found })
}
