//! Decodes both forms of exception handling into ordinary branches.
//!
//! An exception travels as the id of its tag, on top of the stack. Within a function a throw is a
//! jump to the *dispatch* block of the innermost `try`, which compares that id with each handler's
//! and then jumps to the next one out. A call inside a `try` is followed by a test that leads there
//! too. Only what no `try` of the function catches becomes a `Throw`.

use smallvec::smallvec;
use wasmparser::{BlockType, Catch, Operator};

use super::branches::arm;
use super::code::{Exit, Instruction};
use super::decode::{Decoder, VALIDATED};
use crate::{BlockId, Op, Probability, Relation, TrapCause, Type};

/// The probability that a call throws.
pub const THROWS: Probability = Probability::ratio(1, 1024);

/// The handlers of an open `try` or `try_table`.
#[derive(Default)]
pub(super) struct Try {
    /// Where the exceptions go that no handler so far has caught, if there can be any.
    dispatch: Option<BlockId>,
    /// A `try_table`'s handlers, each with its place. They are decoded at its end.
    table: Vec<(Catch, Place)>,
    /// In a legacy handler, the instruction that makes the value which `rethrow` needs.
    capture: usize,
}

/// Where a handler is declared, for profiles.
#[derive(Clone, Copy)]
struct Place {
    offset: u32,
    index: usize,
    counter: Option<u32>,
}

impl Decoder<'_> {
    /// Decodes `operator` if it throws or catches.
    pub(super) fn exception_handling(&mut self, operator: &Operator<'_>) -> bool {
        match *operator {
            Operator::Try { blockty } => self.open_try(blockty, &[]),
            Operator::TryTable { ref try_table } => self.open_try(try_table.ty, &try_table.catches),
            Operator::Catch { tag_index } => self.start_legacy_handler(Some(tag_index)),
            Operator::CatchAll => self.start_legacy_handler(None),
            Operator::Throw { tag_index } => self.throw(tag_index),
            Operator::ThrowRef => self.throw_again(),
            Operator::Rethrow { relative_depth } => self.rethrow(relative_depth),
            _ => return false,
        }
        true
    }

    /// The index of the frame whose handlers apply first in the frame at `depth`.
    pub(super) fn catcher(&mut self, depth: u32) -> Option<usize> {
        self.frame(depth).catcher
    }

    /// Branches on the last value of a call, whose others are on the stack from `height` on.
    pub(super) fn test_call(&mut self, height: usize, catcher: Option<usize>) {
        let (threw, returned) = (self.new_block(), self.new_block());
        self.code.blocks[self.block.expect("the call was reached")].tests_call = true;
        self.finish_with_split(
            None,
            smallvec![arm(threw, THROWS), arm(returned, THROWS.complement())],
        );
        let (thrown, results) = (self.top(0), self.stack.split_off(height));
        self.start(threw);
        let tag = self.push(Type::I32);
        self.assign(tag, thrown);
        self.node(Op::Caught, Type::I32);
        self.unwind(catcher);
        self.stack.extend(results);
        self.start(returned);
    }

    /// Decodes the rest of the dispatch of a frame that was just closed.
    pub(super) fn finish_try(&mut self, handlers: Try, height: usize, depth: u32) {
        let Try { mut dispatch, table, .. } = handlers;
        for (catch, place) in table {
            let (tag, label, wants_reference) = match catch {
                Catch::One { tag, label } => (Some(tag), label, false),
                Catch::OneRef { tag, label } => (Some(tag), label, true),
                Catch::All { label } => (None, label, false),
                Catch::AllRef { label } => (None, label, true),
            };
            let Some(block) = dispatch else { return };
            dispatch = self.start_handler(block, height, tag, place);
            if wants_reference {
                self.node(Op::Capture, Type::Ref);
            }
            self.push_payload(tag);
            if wants_reference {
                self.copy_to_top(height);
            }
            self.branch(label);
        }
        if let Some(block) = dispatch {
            self.start_dispatch(block, height);
            let catcher = self.catcher(depth);
            self.unwind(catcher);
        }
    }

    fn open_try(&mut self, ty: BlockType, catches: &[Catch]) {
        let table = catches.iter().enumerate().map(|(index, &it)| (it, self.place(index)));
        let (handlers, index) =
            (Try { table: table.collect(), ..Try::default() }, self.frames.len());
        let frame = self.open(ty);
        (frame.catcher, frame.handlers) = (Some(index), Some(Box::new(handlers)));
    }

    fn place(&self, index: usize) -> Place {
        Place { offset: self.hint_offset, index, counter: self.counter(index) }
    }

    fn handlers(&mut self, depth: u32) -> &mut Try {
        self.frame(depth).handlers.as_mut().expect(VALIDATED)
    }

    /// A legacy handler's code has one slot below its own, which is null unless it is rethrown.
    fn start_legacy_handler(&mut self, tag: Option<u32>) {
        if self.block.is_some() {
            self.branch(0);
        }
        self.frame(0).catcher = self.catcher(1);
        let Some(dispatch) = self.handlers(0).dispatch else { return };
        let (height, place) = (self.frame(0).height, self.place(0));
        self.handlers(0).dispatch = self.start_handler(dispatch, height, tag, place);
        self.pop(1);
        self.handlers(0).capture = self.code.instructions.len();
        self.node(Op::Const(0), Type::Ref);
        self.push_payload(tag);
    }

    fn start_dispatch(&mut self, block: BlockId, height: usize) {
        self.stack.truncate(height);
        self.push(Type::I32);
        self.start(block);
        self.code.blocks[block].dispatches = true;
    }

    /// Goes on where the exceptions at `dispatch` that have `tag` do. Gives the block for the rest.
    fn start_handler(
        &mut self,
        dispatch: BlockId,
        height: usize,
        tag: Option<u32>,
        place: Place,
    ) -> Option<BlockId> {
        self.start_dispatch(dispatch, height);
        let handler = self.new_block();
        let others = tag.map(|tag| {
            let others = self.new_block();
            self.copy_to_top(height);
            self.node(Op::TagId(tag), Type::I32);
            self.node(Op::Compare(Relation::Eq), Type::I32);
            let arms = [handler, others].map(|target| arm(target, Probability::EVEN));
            self.finish_with_split(None, arms.into());
            others
        });
        self.finish(Exit::Jump(handler));
        self.start(handler);
        self.code.blocks[handler].handler = Some((place.offset, place.index));
        self.count(place.counter);
        others
    }

    fn push_payload(&mut self, tag: Option<u32>) {
        let payload = tag.map_or(&[][..], |tag| self.module.payload_types(tag));
        for (index, &ty) in (0..).zip(payload) {
            self.node(Op::Payload(index, ty.into()), ty.into());
        }
    }

    fn throw(&mut self, tag: u32) {
        for index in (0..self.module.payload_types(tag).len() as u32).rev() {
            self.node(Op::SetPayload(index, self.peek(1)), Type::Void);
        }
        self.node(Op::TagId(tag), Type::I32);
        let catcher = self.catcher(0);
        self.unwind(catcher);
    }

    fn rethrow(&mut self, depth: u32) {
        let (capture, height) = (self.handlers(depth).capture, self.frame(depth).height);
        if let Instruction::Node(operation) = &mut self.code.instructions[capture] {
            (operation.op, operation.inputs) = (Op::Capture, 1);
        }
        self.copy_to_top(height);
        self.throw_again();
    }

    fn throw_again(&mut self) {
        self.node(Op::Restore, Type::I32);
        let catcher = self.catcher(0);
        self.unwind(catcher);
    }

    /// Ends the block by sending the tag on top of the stack to a frame's handlers, or to a caller.
    fn unwind(&mut self, catcher: Option<usize>) {
        let Some(index) = catcher else {
            self.node(Op::Throw, Type::Void);
            return self.leave(Op::Trap(TrapCause::UncaughtException), 0);
        };
        let (depth, tag) = ((self.frames.len() - 1 - index) as u32, self.pop(1));
        self.assign(self.slot(self.frames[index].height), tag);
        let dispatch = self.handlers(depth).dispatch.unwrap_or_else(|| self.new_block());
        self.handlers(depth).dispatch = Some(dispatch);
        self.finish(Exit::Jump(dispatch));
    }
}
