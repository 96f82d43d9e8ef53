//! The arguments and results of `--invoke`, as text.

use std::ffi::OsString;

use sealift::{FunctionType, HeapType, Printable, Reference, Value, ValueType};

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
        (ValueType::Ref(ty), "null") if ty.nullable => match ty.heap.top() {
            HeapType::Func => Value::FuncRef(None),
            HeapType::Extern => Value::ExternRef(None),
            HeapType::Exn => Value::ExnRef(None),
            _ => Value::AnyRef(None),
        },
        (ValueType::Ref(ty), _) => match ty.heap {
            HeapType::Extern => Value::ExternRef(Some(Reference::Host(word.parse().ok()?))),
            HeapType::Any | HeapType::Eq | HeapType::I31 => {
                Value::AnyRef(Some(Reference::I31(parse_integer(word, 31)? as i32)))
            }
            _ => return None,
        },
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
        Value::FuncRef(None)
        | Value::ExternRef(None)
        | Value::AnyRef(None)
        | Value::ExnRef(None) => "null".into(),
        Value::ExternRef(Some(Reference::Host(number))) => number.to_string(),
        Value::AnyRef(Some(Reference::I31(value))) => value.to_string(),
        _ => format!("<{}>", value.ty()),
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
