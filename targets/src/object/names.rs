//! A module's names, which may be any text, as parts of C source.

use std::collections::HashSet;
use std::fmt::{self, Write};

/// The start of an object's identifiers. It is neither reserved by C nor that of the runtime's.
pub(super) fn prefix(name: &str) -> String {
    let prefix = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let is_free = prefix.starts_with(|c: char| c.is_ascii_alphabetic())
        && !prefix.to_ascii_lowercase().starts_with("sealift");
    if is_free { prefix } else { format!("wasm_{prefix}") }
}

/// The end of an identifier, which is another for each name. A byte that C does not allow becomes
/// `_xHH`, and so does an underscore that could be taken for the start of that.
pub(super) fn escape(name: &str) -> String {
    let mut escaped = String::new();
    for (position, byte) in name.bytes().enumerate() {
        let is_plain = match name.as_bytes()[position..] {
            [b'_', b'x', b'0'..=b'9' | b'A'..=b'F', b'0'..=b'9' | b'A'..=b'F', ..] => false,
            _ => byte == b'_' || byte.is_ascii_alphanumeric(),
        };
        match is_plain {
            true => escaped.push(byte.into()),
            false => escaped += &format!("_x{byte:02X}"),
        }
    }
    escaped
}

/// Distinct ends of identifiers for distinct imports. Where joining module and field is ambiguous,
/// a later import also gets its position in the list.
pub(super) fn of_imports(names: &[(&str, &str)]) -> Vec<String> {
    let joined = names.iter().map(|(module, field)| escape(&format!("{module}_{field}")));
    let mut identifiers: Vec<_> = joined.collect();
    let mut taken = HashSet::new();
    for (position, identifier) in identifiers.iter_mut().enumerate() {
        if !taken.insert(identifier.clone()) {
            // No name gives this byte, since it is not in UTF-8.
            *identifier += &format!("_xFF{position}");
        }
    }
    identifiers
}

/// A name in quotes that is harmless in a comment: it has no end of a comment or of a line, no
/// trigraph, and nothing that reorders text on a screen.
pub(super) fn quoted(name: &str) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        name.bytes().try_for_each(|byte| match byte {
            b' '..=b'~' if !br#""*?\"#.contains(&byte) => f.write_char(byte.into()),
            _ => write!(f, "\\{byte:02x}"),
        })?;
        f.write_char('"')
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_names_stay_readable() {
        assert_eq!(["_start", "to_xml", "a-b"].map(escape), ["_start", "to_xml", "a_x2Db"]);
        assert_eq!(escape("a_x2Db"), "a_x5Fx2Db");
        assert_eq!(
            ["my-lib", "7z", "_", "", "Sealift"].map(prefix),
            ["my_lib", "wasm_7z", "wasm__", "wasm_", "wasm_Sealift"]
        );
        assert_eq!(of_imports(&[("a_b", "c"), ("a", "b_c")]), ["a_b_c", "a_b_c_xFF1"]);
    }

    #[test]
    fn all_short_names_that_look_like_escapes_stay_distinct() {
        let mut names = vec![String::new()];
        for _ in 0..6 {
            let longer = names.iter().flat_map(|name| "_x5F-2D".chars().map(move |c| (name, c)));
            names = longer.map(|(name, c)| format!("{name}{c}")).chain([String::new()]).collect();
        }
        assert_eq!(
            names.iter().map(|name| escape(name)).collect::<HashSet<_>>().len(),
            names.len()
        );
    }
}
