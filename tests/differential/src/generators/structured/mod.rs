//! Programs in the shapes that compilers emit and optimizers rewrite.
//!
//! They end by construction and seldom trap. Their few variables, globals and addresses are used
//! over and over, so that values repeat, conditions imply each other and accesses overlap.

mod body;
mod calls;
mod control;
mod exceptions;
mod expression;
mod memory;

use super::Size;
use crate::engine::{HOST, HOST_FUNCTION, HOST_MEMORY};
use crate::random::Rng;
use crate::values::{CANONICALIZERS, pick};
use body::{Body, Signature, Type};
use exceptions::Exceptions;

/// The first functions have the type `$leaf` and fill the tables. A power of two, for masking.
const LEAVES: usize = 4;

pub fn generate(size: Size, rng: &mut Rng) -> String {
    program(size, rng, Exceptions::Absent)
}

pub fn with_exceptions(size: Size, rng: &mut Rng) -> String {
    program(size, rng, Exceptions::Real)
}

/// The program that [`with_exceptions`] makes of the same numbers, in a form that wasmi can run.
pub fn with_emulated_exceptions(size: Size, rng: &mut Rng) -> String {
    program(size, rng, Exceptions::Emulated)
}

fn program(size: Size, rng: &mut Rng, exceptions: Exceptions) -> String {
    let risk = pick(rng, &[0.0, 0.005, 0.03]);
    let mut callees = Vec::new();
    let mut functions = String::new();
    let last = LEAVES + rng.usize(size.either(0..2, 1..5));
    for index in 0..=last {
        let is_leaf = index < LEAVES;
        let signature = if is_leaf { Signature::leaf() } else { Signature::random(rng) };
        let statements = match is_leaf {
            true => rng.usize(..size.either(2, 4)),
            false => pick(rng, &size.either([3, 6, 9, 12], [3, 10, 25, 50])),
        };
        let (text, callee) =
            Body::new(rng, &callees, signature, risk, exceptions).finish(statements);
        // What is not exported can be inlined into its only caller.
        functions += &format!("(func $f{index} {text})\n");
        if index == last || !is_leaf && rng.u8(..4) >= size.either(3, 1) {
            functions += &export(index, &callee.signature, exceptions);
        }
        callees.push(callee);
    }

    let leaves: String = (0..LEAVES).map(|index| format!(" $f{index}")).collect();
    let data: String = (0..memory::FILLED).map(|_| format!("\\{:02x}", rng.u8(..))).collect();
    let state = if rng.u8(..4) == 0 { imported_state() } else { own_state(rng) };
    let constants =
        Type::ALL.map(|ty| format!("(global $fixed_{ty} {ty} {})\n", ty.constant(rng))).concat();
    let tags = exceptions::declarations(exceptions);
    format!(
        "(module
(type $leaf (func (param i32 i32) (result i32)))
(import {HOST:?} {HOST_FUNCTION:?} (func $host (param i32) (result i32)))
{state}(data (memory $first) (i32.const 0) \"{data}\")
;; After the leaves come a function of another type and a null.
(table $constant {size} funcref)
(table $mutable {size} funcref)
(elem (table $constant) (i32.const 0) func{leaves} $host)
(elem (table $mutable) (i32.const 0) func{leaves} $host)
{constants}{tags}{functions}
{CANONICALIZERS})",
        size = LEAVES + 2,
    )
}

fn export(function: usize, signature: &Signature, exceptions: Exceptions) -> String {
    let name = format!("f{function}");
    if exceptions == Exceptions::Absent {
        return format!("(export {name:?} (func $f{function}))\n");
    }
    let code = exceptions::entry(exceptions, function, &signature.params, &signature.results);
    format!("(func (export {name:?}) {code})\n")
}

/// The memories and the mutable globals.
fn own_state(rng: &mut Rng) -> String {
    let globals = Type::ALL.map(|ty| {
        let [shown, hidden] = [(); 2].map(|()| ty.constant(rng));
        format!(
            "(global $shown_{ty} (export \"{ty}\") (mut {ty}) {shown})
(global $hidden_{ty} (mut {ty}) {hidden})\n"
        )
    });
    "(memory $first (export \"memory\") 1 3)\n(memory $second (export \"second\") 1)\n".to_owned()
        + &globals.concat()
}

/// The same names, but each two of them are one import.
fn imported_state() -> String {
    let globals = Type::ALL.map(|ty| {
        let import = format!("(import {HOST:?} \"{ty}\") (mut {ty})");
        format!("(global $shown_{ty} (export \"{ty}\") {import})\n(global $hidden_{ty} {import})\n")
    });
    let (name, least, most) = HOST_MEMORY;
    let import = format!("(import {HOST:?} {name:?}) {least} {most}");
    format!("(memory $first (export \"memory\") {import})\n(memory $second {import})\n")
        + &globals.concat()
}
