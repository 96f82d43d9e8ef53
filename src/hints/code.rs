//! A function's code, as a hints file refers to it.

use std::fmt;

use sealift_ir::hints::Site;
use twox_hash::XxHash64;
use wasmparser::{FunctionBody, Operator};

/// Identifies one build of a function: a hash of the bytes that its hints' offsets count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Fingerprint(u64);

impl Fingerprint {
    pub fn of(body: &FunctionBody<'_>) -> Self {
        Self(XxHash64::oneshot(0, body.as_bytes()))
    }

    pub fn parse(digits: &str) -> Option<Self> {
        u64::from_str_radix(digits, 16).ok().map(Self)
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{:016x}", self.0)
    }
}

pub(crate) struct Instruction<'a> {
    /// The distance in bytes from the start of the body.
    pub offset: u32,
    pub operator: Operator<'a>,
}

/// The instructions of a validated body.
pub(crate) fn instructions<'a>(body: &FunctionBody<'a>) -> Vec<Instruction<'a>> {
    let instruction = |(operator, position): (_, u64)| Instruction {
        offset: (position - body.range().start) as u32,
        operator,
    };
    body.get_operators_reader()
        .and_then(|reader| {
            reader.into_iter_with_offsets().map(|item| item.map(instruction)).collect()
        })
        .expect("the body was validated")
}

impl Instruction<'_> {
    pub fn site(&self) -> Site {
        Site::of(&self.operator)
    }

    /// The function that a direct call calls.
    pub fn callee(&self) -> Option<u32> {
        match self.operator {
            Operator::Call { function_index } | Operator::ReturnCall { function_index } => {
                Some(function_index)
            }
            _ => None,
        }
    }

    /// Whether a hint here can guide the optimizer: on a call, a control instruction, or the first
    /// instruction of a basic block.
    pub fn is_worth_hinting(&self, previous: Option<&Self>) -> bool {
        use Operator::*;
        let starts_block = previous.is_some_and(|previous| {
            previous.site() == Site::Branch || matches!(previous.operator, Loop { .. } | Else | End)
        });
        match self.operator {
            Else | End => false,
            Loop { .. } | Br { .. } | Return | Unreachable => true,
            _ => starts_block || self.site() != Site::Plain || self.callee().is_some(),
        }
    }

    /// The instruction's keyword in the text format.
    pub fn mnemonic(&self) -> String {
        let name = visitor_name(&self.operator).trim_start_matches("visit_");
        match name.split_once('_') {
            Some(("typed", _)) => "select".to_owned(),
            Some(("br" | "call" | "catch" | "return" | "throw" | "try", _)) | None => {
                name.to_owned()
            }
            Some(("ref", test)) if test.starts_with("cast_") => "ref.cast".to_owned(),
            Some(("ref", test)) if test.starts_with("test_") => "ref.test".to_owned(),
            Some((namespace, operation)) => format!("{namespace}.{operation}"),
        }
    }
}

/// The name of an operator's method in `wasmparser::VisitOperator`, such as `visit_i32_add`.
fn visitor_name(operator: &Operator<'_>) -> &'static str {
    macro_rules! name_by_variant {
        ($(@$proposal:ident $variant:ident $({ $($fields:tt)* })? => $visit:ident ($($arity:tt)*))*) => {
            match operator {
                $(Operator::$variant { .. } => stringify!($visit),)*
                _ => unreachable!("the macro lists every operator"),
            }
        };
    }
    wasmparser::for_each_operator!(name_by_variant)
}
