//! What a function body uses, gathered in the pass that validates it.

use wasmparser::{
    FrameKind, FrameStack, FuncValidator, FunctionBody, ValidatorResources, VisitOperator,
    VisitSimdOperator,
};

/// The items that one body names, once per instruction.
#[derive(Default)]
pub(super) struct Uses {
    pub callees: Vec<u32>,
    pub referenced_functions: Vec<u32>,
    pub set_globals: Vec<u32>,
    /// Tables used by any instruction but an indirect call.
    pub touched_tables: Vec<u32>,
    pub has_loops: bool,
    pub widest_switch: u32,
}

impl Uses {
    /// Validates `body` and notes what it uses.
    pub fn gather(
        validator: &mut FuncValidator<&ValidatorResources>,
        body: &FunctionBody<'_>,
    ) -> wasmparser::Result<Self> {
        let mut uses = Self::default();
        let mut reader = body.get_binary_reader();
        validator.read_locals(&mut reader)?;
        while !reader.eof() {
            let validator = validator.visitor(reader.original_position());
            reader.visit_operator(&mut Recorder { validator, uses: &mut uses })??;
        }
        reader.finish_expression(&validator.visitor(reader.original_position()))?;
        Ok(uses)
    }
}

/// A visitor that records each operator's uses and hands it on to the validator.
struct Recorder<'u, V> {
    validator: V,
    uses: &'u mut Uses,
}

#[rustfmt::skip]
macro_rules! record {
    ($uses:expr, Call $function:ident) => { $uses.callees.push($function) };
    ($uses:expr, ReturnCall $function:ident) => { $uses.callees.push($function) };
    ($uses:expr, Loop $ty:ident) => { $uses.has_loops = true };
    ($uses:expr, BrTable $cases:ident) => { $uses.widest_switch = $uses.widest_switch.max($cases.len()) };
    ($uses:expr, RefFunc $function:ident) => { $uses.referenced_functions.push($function) };
    ($uses:expr, GlobalSet $global:ident) => { $uses.set_globals.push($global) };
    ($uses:expr, TableGet $table:ident) => { $uses.touched_tables.push($table) };
    ($uses:expr, TableSet $table:ident) => { $uses.touched_tables.push($table) };
    ($uses:expr, TableSize $table:ident) => { $uses.touched_tables.push($table) };
    ($uses:expr, TableGrow $table:ident) => { $uses.touched_tables.push($table) };
    ($uses:expr, TableFill $table:ident) => { $uses.touched_tables.push($table) };
    ($uses:expr, TableInit $segment:ident $table:ident) => { $uses.touched_tables.push($table) };
    ($uses:expr, TableCopy $to:ident $from:ident) => { $uses.touched_tables.extend([$to, $from]) };
    ($uses:expr, $($other:ident)*) => {};
}

macro_rules! record_and_validate {
    ($(@$proposal:ident $op:ident $({ $($arg:ident: $ty:ty),* })? => $visit:ident $arity:tt)*) => {
        $(
            #[inline]
            fn $visit(&mut self $($(, $arg: $ty)*)?) -> Self::Output {
                record!(self.uses, $op $($($arg)*)?);
                self.validator.$visit($($($arg),*)?)
            }
        )*
    };
}

impl<'a, V: VisitOperator<'a>> VisitOperator<'a> for Recorder<'_, V> {
    type Output = V::Output;

    fn simd_visitor(&mut self) -> Option<&mut dyn VisitSimdOperator<'a, Output = V::Output>> {
        self.validator.simd_visitor()
    }

    wasmparser::for_each_visit_operator!(record_and_validate);
}

impl<V: FrameStack> FrameStack for Recorder<'_, V> {
    fn current_frame(&self) -> Option<FrameKind> {
        self.validator.current_frame()
    }
}
