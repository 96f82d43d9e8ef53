//! The arguments and results of `--invoke`, as text.

use std::ffi::OsString;

use sealift::{FunctionType, Printable, Value, ValueType};

use super::Result;

/// Reads a value for each parameter of the function called `name`.
pub fn parse_arguments(name: &str, ty: &FunctionType, words: &[OsString]) -> Result<Vec<Value>> {
    let name = Printable(name);
    if words.len() != ty.params.len() {
        let (expected, found) = (ty.params.len(), words.len());
        return Err(
            format!("`{name}` is a {ty}: expected {expected} argument(s), found {found}").into()
        );
    }
    let arguments = (1..).zip(&ty.params).zip(words).map(|((position, &ty), word)| {
        let word = word.to_string_lossy();
        parse(ty, &word).ok_or_else(|| {
            format!("argument {position} of `{name}` is not a valid {ty}: `{}`", Printable(&word))
                .into()
        })
    });
    arguments.collect()
}

fn parse(ty: ValueType, word: &str) -> Option<Value> {
    Some(match (ty, word) {
        (ValueType::I32, _) => Value::I32(parse_integer(word, 32)? as i32),
        (ValueType::I64, _) => Value::I64(parse_integer(word, 64)? as i64),
        (ValueType::V128, _) => Value::V128(parse_integer(word, 128)?),
        (ValueType::F32, _) => Value::F32(word.parse().ok()?),
        (ValueType::F64, _) => Value::F64(word.parse().ok()?),
        (ValueType::FuncRef, "null") => Value::FuncRef(None),
        (ValueType::FuncRef, _) => return None,
        (ValueType::ExternRef, "null") => Value::ExternRef(None),
        (ValueType::ExternRef, _) => Value::ExternRef(Some(word.parse().ok()?)),
    })
}

/// A decimal or hexadecimal number that fits `bits` as either signed or unsigned.
fn parse_integer(word: &str, bits: u32) -> Option<u128> {
    let word = word.to_ascii_lowercase();
    let (is_negative, digits) = word.strip_prefix('-').map_or((false, &*word), |rest| (true, rest));
    let (radix, digits) = digits.strip_prefix("0x").map_or((10, digits), |rest| (16, rest));
    let magnitude = u128::from_str_radix(digits, radix).ok()?;
    if is_negative {
        (magnitude <= 1 << (bits - 1)).then_some(magnitude.wrapping_neg())
    } else {
        (magnitude <= u128::MAX >> (128 - bits)).then_some(magnitude)
    }
}

/// A result as text. Integers are shown as signed.
pub fn show(value: &Value) -> String {
    match value {
        Value::I32(value) => value.to_string(),
        Value::I64(value) => value.to_string(),
        Value::F32(value) => value.to_string(),
        Value::F64(value) => value.to_string(),
        Value::V128(bits) => format!("{bits:#034x}"),
        Value::FuncRef(None) | Value::ExternRef(None) => "null".into(),
        Value::FuncRef(Some(_)) => "<funcref>".into(),
        Value::ExternRef(Some(reference)) => reference.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_may_be_signed_or_unsigned() {
        for (word, value) in [("-2147483648", i32::MIN), ("4294967295", -1), ("-0X1f", -31)] {
            assert_eq!(parse(ValueType::I32, word), Some(Value::I32(value)));
        }
        for word in ["-2147483649", "4294967296", "1.0", "", "-", "0x"] {
            assert_eq!(parse(ValueType::I32, word), None, "{word}");
        }
    }
}
