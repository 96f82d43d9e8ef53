//! Decodes the instructions that make, test and cast references.
//!
//! Null is zero, objects and functions are positive, and all else is negative, with the `i31`s
//! highest. So most tests are comparisons, which the optimizer already knows how to decide.

use wasmparser::{AbstractHeapType, HeapType, Operator as W};

use super::decode::Decoder;
use crate::Type::{I32, Ref, Void};
use crate::{Op, Relation, Sign, TrapCause};

const LEAST_I31: i64 = i32::MIN as i64;

impl Decoder<'_> {
    /// Decodes `operator` if it works on references without looking into objects.
    pub(super) fn reference(&mut self, operator: &W<'_>) -> bool {
        match *operator {
            W::AnyConvertExtern | W::ExternConvertAny => {}
            W::RefEq => self.node(Op::Compare(Relation::Eq), I32),
            W::RefAsNonNull => self.check_not_null(self.stack.len() - 1, TrapCause::NullReference),
            W::RefI31 => self.node(Op::I31, Ref),
            W::I31GetS => self.unwrap_i31(&[(Op::Shl, 1), (Op::Shr(Sign::Signed), 1)]),
            W::I31GetU => self.unwrap_i31(&[(Op::And, i32::MAX.into())]),
            W::RefTestNonNull { hty } | W::RefTestNullable { hty } => {
                self.push_test(hty, matches!(operator, W::RefTestNullable { .. }));
                self.keep_top(1, self.stack.len() - 2);
            }
            W::RefCastNonNull { hty } | W::RefCastNullable { hty } => {
                self.push_test(hty, matches!(operator, W::RefCastNullable { .. }));
                self.negate();
                self.node(Op::TrapIf(TrapCause::CastFailure), Void);
            }
            _ => return false,
        }
        true
    }

    /// Traps if the stack slot at `height` is null.
    pub(super) fn check_not_null(&mut self, height: usize, cause: TrapCause) {
        self.push_comparison(height, Relation::Eq, 0);
        self.node(Op::TrapIf(cause), Void);
    }

    /// Pushes how the stack slot at `height` compares with a constant.
    pub(super) fn push_comparison(&mut self, height: usize, relation: Relation, constant: i64) {
        self.copy_to_top(height);
        self.node(Op::Const(constant), self.peek(1));
        self.node(Op::Compare(relation), I32);
    }

    /// Negates the condition on top of the stack.
    pub(super) fn negate(&mut self) {
        self.node(Op::Const(0), I32);
        self.node(Op::Compare(Relation::Eq), I32);
    }

    /// Pushes whether the reference on top of the stack is of a type.
    pub(super) fn push_test(&mut self, ty: HeapType, is_nullable: bool) {
        use AbstractHeapType::{Any, Eq, Exn, Extern, Func, I31};
        let reference = self.stack.len() - 1;
        match (self.module.class(ty), ty) {
            (Some(class), _) => {
                self.copy_to_top(reference);
                self.node(Op::IsInstance(class), I32);
            }
            (_, HeapType::Abstract { ty: Any | Extern | Func | Exn, .. }) if is_nullable => {
                return self.node(Op::Const(1), I32);
            }
            (_, HeapType::Abstract { ty: Any | Extern | Func | Exn, .. }) => {
                self.push_comparison(reference, Relation::Ne, 0);
            }
            (_, HeapType::Abstract { ty: Eq, .. }) => {
                self.push_comparison(reference, Relation::Ge, LEAST_I31);
                if is_nullable {
                    return;
                }
                self.push_comparison(reference, Relation::Ne, 0);
                self.node(Op::And, I32);
            }
            (_, HeapType::Abstract { ty: I31, .. }) => {
                self.push_comparison(reference, Relation::GeU, LEAST_I31);
            }
            _ => self.node(Op::Const(0), I32),
        }
        if is_nullable {
            self.push_comparison(reference, Relation::Eq, 0);
            self.node(Op::Or, I32);
        }
    }

    fn unwrap_i31(&mut self, steps: &[(Op, i64)]) {
        self.check_not_null(self.stack.len() - 1, TrapCause::NullI31);
        self.node(Op::Wrap, I32);
        for &(op, constant) in steps {
            self.node(Op::Const(constant), I32);
            self.node(op, I32);
        }
    }
}
