//! The comments that state what a case expects.

use sealift::{Extern, Instance, RuntimeError, Store, Value, ValueType};

/// `;; $function has|lacks TEXT`
pub struct GraphCheck {
    pub function: String,
    text: String,
    /// How often the text occurs; none stands for at least once.
    count: Option<usize>,
}

impl GraphCheck {
    /// Reads what follows the `$`.
    pub fn parse(line: &str) -> Option<Self> {
        let (function, rest) = line.split_once(' ')?;
        let (count, text) = match rest.split_once(' ')? {
            ("lacks", text) => (Some(0), text),
            ("has", text) => match text.split_once(" x ") {
                Some((count, text)) => (Some(count.parse().ok()?), text),
                None => (None, text),
            },
            _ => return None,
        };
        Some(Self { function: function.into(), text: text.into(), count })
    }

    pub fn failure(&self, graph: &str) -> Option<String> {
        let Self { function, text, count } = self;
        let found = graph.matches(text).count();
        let expected = count.map_or("some".into(), |count| count.to_string());
        (!count.map_or(found > 0, |count| found == count))
            .then(|| format!("expected {expected} `{text}` in ${function}, found {found}\n{graph}"))
    }
}

/// `;; run EXPORT(ARGUMENTS) = RESULTS` or `;; run EXPORT(ARGUMENTS) traps MESSAGE`
pub struct Run {
    export: String,
    arguments: String,
    outcome: String,
}

impl Run {
    /// Reads what follows the `run`.
    pub fn parse(line: &str) -> Option<Self> {
        let (export, rest) = line.split_once('(')?;
        let (arguments, outcome) = rest.split_once(')')?;
        Some(Self {
            export: export.into(),
            arguments: arguments.into(),
            outcome: outcome.trim().into(),
        })
    }

    pub fn failure(&self, store: &mut Store, instance: Instance) -> Option<String> {
        let Self { export, arguments, outcome } = self;
        let Some(function) = store.export(instance, export).and_then(Extern::function) else {
            return Some(format!("no function is exported as `{export}`"));
        };
        let ty = function.ty(store).unwrap().clone();
        let Some(values) = parse_values(&ty.params, arguments) else {
            return Some(format!("`{arguments}` are no arguments for `{export}`"));
        };
        let (is_expected, found) = match store.call(function, &values) {
            Ok(results) => {
                let expected = parse_values(&ty.results, outcome.trim_start_matches('='));
                (expected.as_ref() == Some(&results), format!("{results:?}"))
            }
            Err(RuntimeError::Trap(trap)) => {
                let found = format!("traps {}", trap.kind);
                (found == *outcome, found)
            }
            Err(error) => (false, error.to_string()),
        };
        (!is_expected).then(|| format!("expected {export}({arguments}) {outcome}, found {found}"))
    }
}

fn parse_values(types: &[ValueType], list: &str) -> Option<Vec<Value>> {
    let words: Vec<_> = list.split(',').map(str::trim).filter(|word| !word.is_empty()).collect();
    let parse = |(ty, word): (&ValueType, &&str)| match ty {
        ValueType::I32 => word.parse().ok().map(Value::I32),
        ValueType::I64 => word.parse().ok().map(Value::I64),
        ValueType::F32 => word.parse().ok().map(Value::F32),
        ValueType::F64 => word.parse().ok().map(Value::F64),
        _ => None,
    };
    (words.len() == types.len()).then(|| types.iter().zip(&words).map(parse).collect())?
}
