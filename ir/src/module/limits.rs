//! The limits on a module's size, in words.
//!
//! wasmparser enforces them. It keeps their values private, and its errors read as if the module
//! were invalid, so they are known here by how those errors begin.

/// A module's offsets must fit a `u32`.
pub(super) const MODULE_SIZE: &str = "4 GiB";

const TYPES: &str = "1,000,000 types";
const DATA_SEGMENTS: &str = "100,000 data segments";

const BY_MESSAGE: [(&str, &str); 22] = [
    ("types count exceeds", TYPES),
    ("rec group types size", TYPES),
    ("functions count exceeds", "1,000,000 functions"),
    ("globals count exceeds", "1,000,000 globals"),
    ("tags count exceeds", "1,000,000 tags"),
    ("tables count exceeds", "100,000 tables"),
    ("memories count exceeds", "100 memories"),
    ("imports count exceeds", "1,000,000 imports"),
    ("exports count exceeds", "1,000,000 exports"),
    (
        "effective type size exceeds",
        "999,998 for the weight of its imports and exports, where a function or tag weighs 2 plus \
         its parameters and results, and anything else 1",
    ),
    ("data segments count exceeds", DATA_SEGMENTS),
    ("data count section specifies too many", DATA_SEGMENTS),
    ("element segments count exceeds", "100,000 element segments"),
    ("number of elements is out of bounds", "10,000,000 items in an element segment"),
    ("function params size", "1,000 parameters"),
    ("function returns size", "1,000 results"),
    ("struct fields size", "10,000 fields in a struct"),
    ("sub type hierarchy too deep", "63 supertypes above a type"),
    ("function body size count exceeds", "7,654,321 bytes in a function"),
    ("too many locals", "50,000 parameters and locals in a function"),
    ("catches size", "10,000 catch clauses in a `try_table`"),
    ("string size out of bounds", "100,000 bytes in a name"),
];

/// The limit that an error of wasmparser is about, if any.
pub(super) fn named_by(message: &str) -> Option<&'static str> {
    BY_MESSAGE.iter().find(|(start, _)| message.starts_with(start)).map(|&(_, limit)| limit)
}
