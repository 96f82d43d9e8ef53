//! Exceptions that carry a number and a reference, in both dialects.
//!
//! In the model a throw fills globals and branches, and so does each call that returns with
//! `$thrown` set. `handlers` is always the number of `try`s around a place in its function.

use super::dialect::{Dialect, Kind};

impl Dialect {
    /// The tag, or the globals that stand in for it.
    pub fn exception(self) -> &'static str {
        match self {
            Self::Gc => {
                "(tag $failure (param i32 anyref)) (global $allocated (mut anyref) (ref.null none))"
            }
            Self::Model => {
                "(global $thrown (mut i32) (i32.const 0))
                (global $thrown_number (mut i32) (i32.const 0))
                (global $thrown_reference (mut i32) (i32.const 0))"
            }
        }
    }

    pub fn throw(self, payload: &str, handlers: u32) -> String {
        match self {
            Self::Gc => format!("(throw $failure {payload})"),
            Self::Model => format!(
                "{payload} (global.set $thrown_reference) (global.set $thrown_number)
                (global.set $thrown (i32.const 1)) {}",
                unwind(handlers)
            ),
        }
    }

    /// A call that passes its exception on.
    pub fn propagating(self, call: &str, handlers: u32) -> String {
        match self {
            Self::Gc => call.into(),
            Self::Model => format!("{call} (if (global.get $thrown) (then {}))", unwind(handlers)),
        }
    }

    /// Runs `body`, and if that throws `handler`, which starts with the payload on the stack.
    pub fn attempt(self, body: &str, handlers: u32, handler: &str, style: u8) -> String {
        let (caught, any) = (format!("$caught{}", handlers + 1), self.ty(Kind::Any));
        let (results, body, fetch) = match (self, style % 3) {
            (Self::Model, _) => (
                String::new(),
                body.into(),
                "(global.set $thrown (i32.const 0))
                (global.get $thrown_number) (global.get $thrown_reference)",
            ),
            (Self::Gc, 0) => {
                (format!("i32 {any}"), format!("(try_table (catch $failure {caught}) {body})"), "")
            }
            (Self::Gc, 1) => {
                (format!("i32 {any}"), format!("try {body} catch $failure (br {caught}) end"), "")
            }
            // The exception is an object too, so it must survive a collection.
            (Self::Gc, _) => (
                "exnref".into(),
                format!("(try_table (catch_all_ref {caught}) {body})"),
                "(global.set $allocated (struct.new_default $pair))
                (block (param exnref) (result i32 anyref)
                  (try_table (param exnref) (catch $failure 0) (throw_ref)) unreachable)",
            ),
        };
        format!(
            "(block $done (block {caught} (result {results}) {body} (br $done)) {fetch} {handler})"
        )
    }
}

/// In the model, leaves for the innermost handler or for the caller.
fn unwind(handlers: u32) -> String {
    if handlers == 0 { "(return (i32.const 0))".into() } else { format!("(br $caught{handlers})") }
}
