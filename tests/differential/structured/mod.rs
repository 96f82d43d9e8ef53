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

use fastrand::Rng;

use crate::engine::HOST_FUNCTION;
use crate::values::{CANONICALIZERS, pick};
use body::{Body, Signature, Type};
use exceptions::Exceptions;

/// The first functions have the type `$leaf` and fill the tables. A power of two, for masking.
const LEAVES: usize = 4;

pub fn generate(rng: &mut Rng) -> String {
    program(rng, Exceptions::Absent)
}

pub fn with_exceptions(rng: &mut Rng) -> String {
    program(rng, Exceptions::Real)
}

/// The program that [`with_exceptions`] makes of the same numbers, in a form that wasmi can run.
pub fn with_emulated_exceptions(rng: &mut Rng) -> String {
    program(rng, Exceptions::Emulated)
}

fn program(rng: &mut Rng, exceptions: Exceptions) -> String {
    let risk = pick(rng, &[0.0, 0.005, 0.03]);
    let mut callees = Vec::new();
    let mut functions = String::new();
    for index in 0..LEAVES + rng.usize(2..6) {
        let is_leaf = index < LEAVES;
        let signature = if is_leaf { Signature::leaf() } else { Signature::random(rng) };
        let statements = if is_leaf { rng.usize(..4) } else { pick(rng, &[3, 10, 25, 50]) };
        let (text, callee) =
            Body::new(rng, &callees, signature, risk, exceptions).finish(statements);
        // What is not exported can be inlined into its only caller.
        functions += &format!("(func $f{index} {text})\n");
        if !is_leaf && rng.u8(..4) != 0 {
            functions += &export(&format!("f{index}"), index, &callee.signature, exceptions);
        }
        callees.push(callee);
    }

    let (module, field) = HOST_FUNCTION;
    let leaves: String = (0..LEAVES).map(|index| format!(" $f{index}")).collect();
    let data: String = (0..memory::FILLED).map(|_| format!("\\{:02x}", rng.u8(..))).collect();
    let globals: String = Type::ALL.iter().map(|&ty| globals(ty, rng)).collect();
    let last = callees.len() - 1;
    functions += &export("last", last, &callees[last].signature, exceptions);
    let tags = exceptions::declarations(exceptions);
    format!(
        "(module
(type $leaf (func (param i32 i32) (result i32)))
(import {module:?} {field:?} (func $host (param i32) (result i32)))
(memory $first (export \"memory\") 1 3)
(memory $second (export \"second\") 1)
(data (memory $first) (i32.const 0) \"{data}\")
;; After the leaves come a function of another type and a null.
(table $constant {size} funcref)
(table $mutable {size} funcref)
(elem (table $constant) (i32.const 0) func{leaves} $host)
(elem (table $mutable) (i32.const 0) func{leaves} $host)
{globals}{tags}{functions}
{CANONICALIZERS})",
        size = LEAVES + 2,
    )
}

fn export(name: &str, function: usize, signature: &Signature, exceptions: Exceptions) -> String {
    if exceptions == Exceptions::Absent {
        return format!("(export {name:?} (func $f{function}))\n");
    }
    let code = exceptions::entry(exceptions, function, &signature.params, &signature.results);
    format!("(func (export {name:?}) {code})\n")
}

fn globals(ty: Type, rng: &mut Rng) -> String {
    let [shown, hidden, fixed] = [(); 3].map(|()| ty.constant(rng));
    format!(
        "(global $shown_{ty} (export \"{ty}\") (mut {ty}) {shown})
(global $hidden_{ty} (mut {ty}) {hidden})
(global $fixed_{ty} {ty} {fixed})\n"
    )
}
