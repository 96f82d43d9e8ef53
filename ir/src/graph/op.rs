//! The node table: every kind of node, declared once.
//!
//! A row reads `Name(static operands) [inputs] role, traits, effects, cycles, size`. An input
//! marked `list` stands for any number of nodes. Arithmetic takes its width and lanes from the
//! node's type.

use super::class::{Edge, Effects, Input, NodeClass, Places, Role, Traits, When};
use super::operands::{
    Access, CaseTable, Class, Element, Field, Half, IndirectCall, Relation, Sign, TrapCause,
};
use super::types::Type;
use crate::{Body, Probability};

macro_rules! node_table {
    ($(
        $(#[$doc:meta])*
        $name:ident $(($($operand:ty),*))? [$($input:ident: $edge:ident $($list:ident)?),*]
        $role:ident, $($traits:ident)|+, $effects:ident, $cycles:literal, $size:literal;
    )*) => {
        /// What a node does, with its static operands.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $($(#[$doc])* $name $(($($operand),*))?,)*
        }

        /// An [`Op`] without its operands.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Kind {
            $($(#[$doc])* $name,)*
        }

        impl Op {
            /// The row of the table that this operation belongs to.
            #[inline]
            pub fn kind(self) -> Kind {
                match self {
                    $(Self::$name { .. } => Kind::$name,)*
                }
            }
        }

        impl Kind {
            /// Every kind, in the table's order.
            pub const ALL: &[Self] = &[$(Self::$name),*];
        }

        static CLASSES: [NodeClass; Kind::ALL.len()] = [$(NodeClass {
            name: stringify!($name),
            role: Role::$role,
            inputs: &[$(Input {
                name: stringify!($input),
                edge: Edge::$edge,
                is_list: !stringify!($($list)?).is_empty(),
            }),*],
            traits: PLAIN$(.union($traits))+,
            effects: $effects,
            cycles: $cycles,
            size: $size,
        }),*];
    };
}

impl Kind {
    /// What the table says about this kind.
    #[inline]
    pub fn class(self) -> &'static NodeClass {
        &CLASSES[self as usize]
    }
}

impl Op {
    /// What the table says about this operation.
    #[inline]
    pub fn class(self) -> &'static NodeClass {
        self.kind().class()
    }
}

const PLAIN: Traits = Traits::empty();
const COMMUTES: Traits = Traits::COMMUTATIVE;
const FOLDS: Traits = Traits::CANONICALIZABLE;
const SIMPLIFIES: Traits = Traits::SIMPLIFIABLE;
const LANES: Traits = Traits::LANEWISE;
const SNIPPET: Traits = Traits::HIGH_LEVEL;
const CALLS: Traits = Traits::CALLS;

const NOTHING: Places = Places::empty();
const PURE: Effects = Effects::new(NOTHING, NOTHING, false);
const EXITS: Effects = Effects::new(NOTHING, NOTHING, true);
const ANYTHING: Effects = Effects::new(Places::all(), Places::all(), true);
const READS_INSTANCE: Effects = Effects::new(Places::all(), NOTHING, false);
const READS_MEMORY: Effects = Effects::new(Places::MEMORY, NOTHING, true);
const WRITES_MEMORY: Effects = Effects::new(Places::all(), Places::MEMORY, true);
const READS_SIZE: Effects = Effects::new(Places::MEMORY_SIZE, NOTHING, false);
const WRITES_SIZE: Effects = Effects::new(Places::MEMORY_SIZE, Places::MEMORY_SIZE, false);
const READS_GLOBAL: Effects = Effects::new(Places::GLOBALS, NOTHING, false);
const WRITES_GLOBAL: Effects = Effects::new(NOTHING, Places::GLOBALS, false);
const READS_TABLE: Effects = Effects::new(Places::TABLES, NOTHING, true);
const WRITES_TABLE: Effects = Effects::new(Places::all(), Places::TABLES, true);
const WRITES_SEGMENT: Effects = Effects::new(NOTHING, Places::SEGMENTS, false);
const READS_SEGMENT: Effects = Effects::new(Places::SEGMENTS, NOTHING, true);
const READS_FIELD: Effects = Effects::new(Places::FIELDS, NOTHING, false);
const WRITES_FIELD: Effects = Effects::new(NOTHING, Places::FIELDS, false);
const READS_ELEMENT: Effects = Effects::new(Places::ELEMENTS, NOTHING, false);
const WRITES_ELEMENT: Effects = Effects::new(Places::ELEMENTS, Places::ELEMENTS, false);
const READS_PAYLOAD: Effects = Effects::new(Places::PAYLOAD, NOTHING, false);
const WRITES_PAYLOAD: Effects = Effects::new(NOTHING, Places::PAYLOAD, false);
const REPLACES_PAYLOAD: Effects = Effects::new(Places::all(), Places::PAYLOAD, true);
const READS_SLOT: Effects = Effects::new(Places::SLOTS, NOTHING, false);
const WRITES_SLOT: Effects = Effects::new(NOTHING, Places::SLOTS, false);
const COUNTS: Effects = Effects::new(Places::COUNTERS, Places::COUNTERS, false);
const COUNTS_CALLEE: Effects = Effects::new(Places::all(), Places::COUNTERS, true);

node_table! {
    // Control.

    /// The function's entry.
    Start [] Begins, PLAIN, PURE, 0, 0;
    /// One successor of a split, with the probability that the split takes it.
    Begin(Probability) [] Begins, PLAIN, PURE, 0, 0;
    /// Where several paths join.
    Merge [ends: Association list] Begins, SIMPLIFIES, PURE, 0, 0;
    /// The header of a loop with one entry: an `End`, followed by the loop's `LoopEnd`s.
    LoopBegin [ends: Association list] Begins, SIMPLIFIES, PURE, 0, 0;
    /// A jump to a `Merge`, or into a loop.
    End [] Jumps, PLAIN, PURE, 0, 0;
    /// A jump back to a `LoopBegin`.
    LoopEnd [] Jumps, PLAIN, PURE, 1, 1;
    /// Takes its first successor if the condition holds, and otherwise its second.
    If [condition: Condition] Splits, SIMPLIFIES, PURE, 1, 1;
    /// Takes the successor that its cases give for the index.
    Switch(CaseTable) [index: Value] Splits, SIMPLIFIES, PURE, 6, 8;
    /// Returns from the function.
    Return [results: Value list] Exits, PLAIN, EXITS, 1, 1;
    /// Traps.
    Trap(TrapCause) [] Exits, PLAIN, EXITS, 0, 1;
    /// Traps if the condition holds.
    TrapIf(TrapCause) [condition: Condition] Fixed, SIMPLIFIES, EXITS, 1, 1;
    /// What remains of a node that was removed or replaced.
    Deleted [] Pinned, PLAIN, PURE, 0, 0;

    // Values that belong to fixed nodes.

    /// One of the function's parameters.
    Parameter(u32) [start: Association] Pinned, PLAIN, PURE, 0, 0;
    /// The value that belongs to the end through which its merge was reached.
    Phi [merge: Association, values: Value list] Pinned, PLAIN, PURE, 0, 0;
    /// One of a call's results.
    Result(u32) [call: Association] Pinned, PLAIN, PURE, 0, 0;

    // Variables that live in the stack frame, each by its number and type.

    /// Reads a variable.
    SlotGet(u32, Type) [] Fixed, PLAIN, READS_SLOT, 4, 1;
    /// Writes a variable.
    SlotSet(u32, Type) [value: Value] Fixed, PLAIN, WRITES_SLOT, 1, 1;

    // Speculation.

    /// A function and one of its blocks, with the live locals and the operand stack at its start.
    FrameState(u32, u32) [values: Value list, before: State] State, PLAIN, PURE, 0, 0;
    /// Beyond a state's outermost frame, a struct that is made only if the state is resumed: its
    /// number, its type and its fields. Those that it holds are further out.
    VirtualState(u32, u32) [fields: Value list, before: State] State, PLAIN, PURE, 0, 0;
    /// In a state, the struct that the `VirtualState` with this number describes.
    Virtual(u32) [] Floating, PLAIN, PURE, 0, 0;
    /// In a snippet, a state of the node that it replaces.
    SiteState(When) [results: Value list] State, PLAIN, PURE, 0, 0;
    /// A place where the function could resume: a loop's header, or at a path that was never seen.
    Checkpoint [before: State] Fixed, PLAIN, PURE, 0, 0;
    /// Resumes generic code if the condition holds.
    Guard [fails: Condition, before: State] Fixed, SIMPLIFIES, EXITS, 1, 2;
    /// A guard that fails once in so many times, to leave a draft or for testing.
    FailingGuard [before: State] Fixed, PLAIN, EXITS, 0, 0;
    /// Resumes generic code.
    Deoptimize [before: State] Exits, PLAIN, EXITS, 0, 2;
    /// In generic code, resumes speculative code unless the function has given up on it.
    Reenter [before: State] Fixed, PLAIN, EXITS, 2, 2;
    /// Reports that a frame of the function was resumed at a block, or with zero as a caller.
    NoteFailure(u32, u32) [] Fixed, SNIPPET | CALLS, EXITS, 60, 6;
    /// Whether a slot of the table holds the function.
    TableHolds(u32, u32) [slot: Value] Fixed, SNIPPET, READS_INSTANCE, 14, 14;
    /// Resumes generic code unless a slot of the table holds the function.
    ExpectInTable(u32, u32) [slot: Value, before: State] Fixed, SNIPPET, READS_TABLE, 14, 14;
    /// Runs a stored frame of the function to its end.
    CallGeneric(u32) [frame: Value] Fixed, CALLS, ANYTHING, 10, 2;
    /// Leaves for a body of a function. All but the main one take up a stored frame.
    TailCall(Body, u32) [arguments: Value list] Exits, PLAIN, ANYTHING, 4, 4;

    // Arithmetic.

    /// A scalar, by its bits, sign-extended.
    Const(i64) [] Floating, PLAIN, PURE, 0, 0;
    /// A vector, by its bytes.
    VectorConst([u8; 16]) [] Floating, PLAIN, PURE, 1, 1;
    /// The sum; integers wrap.
    Add [left: Value, right: Value] Floating, COMMUTES | FOLDS | LANES, PURE, 1, 1;
    /// The difference; integers wrap.
    Sub [left: Value, right: Value] Floating, FOLDS | LANES, PURE, 1, 1;
    /// The product; integers wrap.
    Mul [left: Value, right: Value] Floating, COMMUTES | FOLDS | LANES, PURE, 3, 1;
    /// The upper half of the full product of two integers.
    MulHigh(Sign) [left: Value, right: Value] Floating, COMMUTES, PURE, 4, 2;
    /// Half of the full product of two `i64`s. One instruction makes both halves.
    Mul128(Half, Sign) [left: Value, right: Value] Floating, PLAIN, PURE, 2, 1;
    /// Half of the sum of two 128-bit integers.
    Add128(Half) [left_low: Value, left_high: Value, right_low: Value, right_high: Value]
        Floating, PLAIN, PURE, 1, 1;
    /// Half of the difference of two 128-bit integers.
    Sub128(Half) [left_low: Value, left_high: Value, right_low: Value, right_high: Value]
        Floating, PLAIN, PURE, 1, 1;
    /// Bitwise and.
    And [left: Value, right: Value] Floating, COMMUTES | FOLDS | LANES, PURE, 1, 1;
    /// Bitwise or.
    Or [left: Value, right: Value] Floating, COMMUTES | FOLDS | LANES, PURE, 1, 1;
    /// Bitwise exclusive or.
    Xor [left: Value, right: Value] Floating, COMMUTES | FOLDS | LANES, PURE, 1, 1;
    /// Shifts left. The count of every shift is a scalar, taken modulo the width.
    Shl [value: Value, count: Value] Floating, FOLDS, PURE, 1, 1;
    /// Shifts right.
    Shr(Sign) [value: Value, count: Value] Floating, FOLDS, PURE, 1, 1;
    /// Rotates left.
    Rotl [value: Value, count: Value] Floating, FOLDS, PURE, 1, 1;
    /// Rotates right.
    Rotr [value: Value, count: Value] Floating, FOLDS, PURE, 1, 1;
    /// Counts leading zeros.
    Clz [value: Value] Floating, FOLDS, PURE, 1, 1;
    /// Counts trailing zeros.
    Ctz [value: Value] Floating, FOLDS, PURE, 2, 1;
    /// Counts ones.
    Popcount [value: Value] Floating, FOLDS, PURE, 1, 1;
    /// The negation.
    Neg [value: Value] Floating, LANES, PURE, 1, 1;
    /// The absolute value.
    Abs [value: Value] Floating, LANES, PURE, 1, 1;
    /// The smaller of two integers.
    Min(Sign) [left: Value, right: Value] Floating, COMMUTES | LANES, PURE, 1, 1;
    /// The larger of two integers.
    Max(Sign) [left: Value, right: Value] Floating, COMMUTES | LANES, PURE, 1, 1;
    /// One if the relation holds between two scalars, and otherwise zero.
    Compare(Relation) [left: Value, right: Value] Floating, FOLDS, PURE, 1, 1;
    /// Chooses between two values without branching.
    Select [if_true: Value, if_false: Value, condition: Condition] Floating, FOLDS, PURE, 1, 2;
    /// A `Select` that the processor does not speculate past, to keep an index in bounds.
    SafeSelect [if_true: Value, if_false: Value, condition: Condition] Floating, FOLDS, PURE, 1, 2;
    /// The quotient of two integers. Traps on a zero divisor and on overflow.
    Quotient(Sign) [dividend: Value, divisor: Value] Fixed, SIMPLIFIES, EXITS, 14, 4;
    /// The remainder of two integers. Traps on a zero divisor.
    Remainder(Sign) [dividend: Value, divisor: Value] Fixed, SIMPLIFIES, EXITS, 14, 4;

    // Floats. Minimum and maximum propagate NaNs; their pseudo forms are a compare and select.

    /// The quotient of two floats.
    Div [left: Value, right: Value] Floating, LANES, PURE, 13, 1;
    /// The square root.
    Sqrt [value: Value] Floating, LANES, PURE, 18, 1;
    /// Rounds up.
    Ceil [value: Value] Floating, LANES, PURE, 3, 1;
    /// Rounds down.
    Floor [value: Value] Floating, LANES, PURE, 3, 1;
    /// Rounds toward zero.
    Trunc [value: Value] Floating, LANES, PURE, 3, 1;
    /// Rounds to the nearest integer, and ties to even.
    Nearest [value: Value] Floating, LANES, PURE, 3, 1;
    /// The smaller of two floats.
    Minimum [left: Value, right: Value] Floating, LANES, PURE, 5, 8;
    /// The larger of two floats.
    Maximum [left: Value, right: Value] Floating, LANES, PURE, 5, 8;
    /// `right < left ? right : left`
    PseudoMin [left: Value, right: Value] Floating, LANES, PURE, 1, 1;
    /// `left < right ? right : left`
    PseudoMax [left: Value, right: Value] Floating, LANES, PURE, 1, 1;
    /// One float's magnitude with another's sign.
    CopySign [magnitude: Value, sign: Value] Floating, PLAIN, PURE, 2, 4;

    // Conversions, each to the node's type.

    /// The low half of an `i64`.
    Wrap [value: Value] Floating, FOLDS, PURE, 0, 0;
    /// An `i32` as an `i64`.
    Extend(Sign) [value: Value] Floating, FOLDS, PURE, 1, 1;
    /// Copies the highest of this many low bits into those above.
    SignExtend(u8) [value: Value] Floating, FOLDS, PURE, 1, 1;
    /// The same bits.
    Reinterpret [value: Value] Floating, FOLDS, PURE, 3, 1;
    /// An `f32` as an `f64`; of a vector, the low lanes.
    Promote [value: Value] Floating, PLAIN, PURE, 3, 1;
    /// An `f64` as an `f32`; of a vector, into the low lanes.
    Demote [value: Value] Floating, PLAIN, PURE, 3, 1;
    /// An integer as a float; an `f64x2` takes the low lanes of an `i32x4`.
    Convert(Sign) [value: Value] Floating, PLAIN, PURE, 4, 2;
    /// A float as an integer. Traps on NaN and on overflow.
    Truncate(Sign) [value: Value] Fixed, PLAIN, EXITS, 7, 10;
    /// A float of the given type as the nearest integer; an `f64x2` gives the low lanes.
    TruncateSaturating(Sign, Type) [value: Value] Floating, PLAIN, PURE, 7, 10;

    // Vectors.

    /// A scalar in every lane.
    Splat [scalar: Value] Floating, PLAIN, PURE, 2, 2;
    /// One lane of a vector of the given type.
    ExtractLane(Type, u8, Sign) [vector: Value] Floating, PLAIN, PURE, 3, 1;
    /// A vector with one lane changed.
    ReplaceLane(u8) [vector: Value, scalar: Value] Floating, PLAIN, PURE, 3, 1;
    /// Picks bytes from two vectors by constant indices.
    Shuffle([u8; 16]) [low: Value, high: Value] Floating, PLAIN, PURE, 2, 3;
    /// Picks bytes by variable indices; those out of range give zero.
    Swizzle [vector: Value, indices: Value] Floating, PLAIN, PURE, 2, 2;
    /// All ones in each lane where the relation holds, and otherwise zero.
    CompareLanes(Relation) [left: Value, right: Value] Floating, PLAIN, PURE, 1, 1;
    /// Chooses each bit by a mask.
    BitSelect [if_set: Value, if_clear: Value, mask: Value] Floating, PLAIN, PURE, 2, 3;
    /// Bitwise complement.
    Not [value: Value] Floating, PLAIN, PURE, 1, 2;
    /// Whether any bit is set.
    AnyTrue [vector: Value] Floating, PLAIN, PURE, 3, 2;
    /// Whether no lane of the given type is zero.
    AllTrue(Type) [vector: Value] Floating, PLAIN, PURE, 4, 4;
    /// The sign bits of the lanes of the given type.
    Bitmask(Type) [vector: Value] Floating, PLAIN, PURE, 3, 1;
    /// The sum, clamped to the lane's range.
    AddSaturating(Sign) [left: Value, right: Value] Floating, COMMUTES, PURE, 1, 1;
    /// The difference, clamped to the lane's range.
    SubSaturating(Sign) [left: Value, right: Value] Floating, PLAIN, PURE, 1, 1;
    /// The unsigned mean, rounded up.
    Average [left: Value, right: Value] Floating, COMMUTES, PURE, 1, 1;
    /// The rounded, clamped product of two Q15 fractions.
    MulQ15 [left: Value, right: Value] Floating, COMMUTES, PURE, 4, 3;
    /// The signed lanes of two vectors, clamped to half their width.
    Narrow(Sign) [low: Value, high: Value] Floating, PLAIN, PURE, 1, 1;
    /// Half of a vector's lanes, at twice their width.
    Widen(Half, Sign) [vector: Value] Floating, PLAIN, PURE, 1, 1;
    /// The full products of half of the lanes.
    MulWide(Half, Sign) [left: Value, right: Value] Floating, COMMUTES, PURE, 4, 3;
    /// The full sums of neighbouring lanes.
    AddPairs(Sign) [vector: Value] Floating, PLAIN, PURE, 3, 2;
    /// The sums of the full, signed products of neighbouring lanes.
    Dot [left: Value, right: Value] Floating, COMMUTES, PURE, 3, 1;

    // Memories, globals and tables, by index. Segments come second.

    /// Reads memory. A vector wider than the access is padded with zeros.
    Load(Access) [address: Value] Fixed, SIMPLIFIES, READS_MEMORY, 4, 1;
    /// Writes the low bytes of a value.
    Store(Access) [address: Value, value: Value] Fixed, SIMPLIFIES, WRITES_MEMORY, 1, 1;
    /// `memory.size`
    MemorySize(u32) [] Fixed, SNIPPET, READS_SIZE, 8, 3;
    /// `memory.grow`
    MemoryGrow(u32) [pages: Value, before: State, after: State] Fixed, SNIPPET | CALLS, WRITES_SIZE, 200, 8;
    /// `memory.copy`, into the first memory from the second.
    MemoryCopy(u32, u32) [to: Value, from: Value, length: Value]
        Fixed, SNIPPET | SIMPLIFIES | CALLS, WRITES_MEMORY, 25, 16;
    /// `memory.fill`
    MemoryFill(u32) [to: Value, byte: Value, length: Value]
        Fixed, SNIPPET | SIMPLIFIES | CALLS, WRITES_MEMORY, 25, 12;
    /// `memory.init`
    MemoryInit(u32, u32) [to: Value, from: Value, length: Value] Fixed, SNIPPET | CALLS, WRITES_MEMORY, 40, 12;
    /// `data.drop`
    DataDrop(u32) [] Fixed, SNIPPET | CALLS, WRITES_SEGMENT, 10, 6;
    /// `global.get`
    GlobalGet(u32) [] Fixed, PLAIN, READS_GLOBAL, 4, 1;
    /// `global.set`
    GlobalSet(u32) [value: Value] Fixed, PLAIN, WRITES_GLOBAL, 1, 1;
    /// `table.get`
    TableGet(u32) [index: Value] Fixed, SNIPPET, READS_TABLE, 12, 8;
    /// `table.set`
    TableSet(u32) [index: Value, value: Value] Fixed, SNIPPET, WRITES_TABLE, 10, 8;
    /// `table.size`
    TableSize(u32) [] Fixed, SNIPPET, READS_INSTANCE, 8, 2;
    /// `table.grow`
    TableGrow(u32) [value: Value, count: Value, before: State, after: State]
        Fixed, SNIPPET | CALLS, WRITES_TABLE, 100, 8;
    /// `table.fill`
    TableFill(u32) [to: Value, value: Value, length: Value] Fixed, SNIPPET | CALLS, WRITES_TABLE, 30, 10;
    /// `table.copy`, into the first table from the second.
    TableCopy(u32, u32) [to: Value, from: Value, length: Value] Fixed, SNIPPET | CALLS, WRITES_TABLE, 30, 12;
    /// `table.init`
    TableInit(u32, u32) [to: Value, from: Value, length: Value] Fixed, SNIPPET | CALLS, WRITES_TABLE, 40, 12;
    /// `elem.drop`
    ElemDrop(u32) [] Fixed, SNIPPET | CALLS, WRITES_SEGMENT, 10, 6;

    // References and objects. Checks for null and for bounds are nodes of their own.

    /// `ref.func`
    FunctionRef(u32) [] Floating, PLAIN, PURE, 0, 0;
    /// `ref.i31`. Wrapping the reference gives the low 31 bits back.
    I31 [value: Value] Floating, PLAIN, PURE, 1, 1;
    /// Whether a reference, which may be of any kind, refers to something in the class.
    IsInstance(Class) [reference: Value] Floating, PLAIN, PURE, 4, 4;
    /// A new struct of the type. If nothing uses it, it need not fit the heap.
    NewStruct(u32) [fields: Value list] Fixed, SNIPPET, PURE, 10, 12;
    /// A new array that repeats one value.
    NewArray(Element) [value: Value, length: Value] Fixed, SNIPPET, EXITS, 20, 24;
    /// A new array of this many values.
    NewFixedArray(Element, u32) [elements: Value list] Fixed, SNIPPET, PURE, 10, 12;
    /// Reads a field.
    FieldGet(Field) [object: Value] Fixed, SIMPLIFIES, READS_FIELD, 4, 1;
    /// Writes a field.
    FieldSet(Field) [object: Value, value: Value] Fixed, PLAIN, WRITES_FIELD, 1, 1;
    /// The length of an array, which never changes.
    ArrayLength [array: Value] Fixed, SIMPLIFIES, PURE, 4, 1;
    /// Reads an element.
    ElementGet(Element) [array: Value, index: Value] Fixed, PLAIN, READS_ELEMENT, 4, 1;
    /// Writes an element.
    ElementSet(Element) [array: Value, index: Value, value: Value] Fixed, PLAIN, WRITES_ELEMENT, 1, 1;
    /// `array.fill`
    ArrayFill(Element) [array: Value, index: Value, value: Value, length: Value]
        Fixed, SNIPPET | CALLS, WRITES_ELEMENT, 25, 12;
    /// `array.copy`
    ArrayCopy(Element) [array: Value, index: Value, source: Value, from: Value, length: Value]
        Fixed, SNIPPET | CALLS, WRITES_ELEMENT, 25, 12;
    /// Copies elements from a host address.
    ArrayInit(Element) [array: Value, index: Value, from: Value, length: Value]
        Fixed, SNIPPET | CALLS, WRITES_ELEMENT, 25, 10;
    /// The host address of some items of this size in a data segment. Traps unless it has them.
    DataAddress(u32, u8) [from: Value, length: Value] Fixed, SNIPPET | CALLS, READS_SEGMENT, 15, 8;
    /// The same for an element segment.
    ElementsAddress(u32) [from: Value, length: Value] Fixed, SNIPPET | CALLS, READS_SEGMENT, 15, 8;

    // Calls. Their values are `Result` nodes.

    /// Calls a function of the module.
    Call(u32) [arguments: Value list, after: State] Fixed, CALLS, ANYTHING, 8, 4;
    /// Calls the function in a table's slot, or the one that a reference refers to.
    CallIndirect(IndirectCall) [arguments: Value list, slot: Value, before: State, after: State]
        Fixed, SNIPPET | SIMPLIFIES | CALLS, ANYTHING, 16, 14;

    // Exceptions. One that is in flight is just the id of its tag, and the store's payload.

    /// The id of one of the module's tags, which is never zero.
    TagId(u32) [] Floating, PLAIN, PURE, 4, 1;
    /// The last value of a call that catches: zero, or the tag that was thrown, in which case the
    /// call's results mean nothing.
    Thrown [call: Association] Pinned, PLAIN, PURE, 0, 0;
    /// A `Thrown` on a path on which it is not zero.
    Caught [thrown: Value] Floating, PLAIN, PURE, 0, 0;
    /// Leaves for the nearest call that catches. It goes on only if there is none.
    Throw [tag: Value] Fixed, SNIPPET | CALLS, ANYTHING, 100, 6;
    /// One of the payload's values.
    Payload(u32, Type) [] Fixed, SNIPPET, READS_PAYLOAD, 8, 2;
    /// Sets one of the payload's values.
    SetPayload(u32, Type) [value: Value] Fixed, SNIPPET, WRITES_PAYLOAD, 2, 2;
    /// An `exnref` that holds the tag and the payload.
    Capture [tag: Value] Fixed, SNIPPET | CALLS, REPLACES_PAYLOAD, 40, 8;
    /// Sets the payload from an `exnref`, and gives its tag.
    Restore [exception: Value] Fixed, SNIPPET | CALLS, REPLACES_PAYLOAD, 30, 8;

    // Profiling, by the index of a counter.

    /// Adds an `i64` to a counter.
    Count(u32) [amount: Value] Fixed, PLAIN, COUNTS, 1, 1;
    /// Counts the function that an indirect call is about to call.
    CountCallee(IndirectCall) [slot: Value, first_counter: Value]
        Fixed, SNIPPET | CALLS, COUNTS_CALLEE, 16, 24;

    // What snippets are made of.

    /// The instance's context pointer.
    Context [] Floating, PLAIN, PURE, 0, 0;
    /// The host address of a memory's first byte.
    MemoryBase(u32) [] Floating, PLAIN, PURE, 4, 1;
    /// The host address of a function's code.
    FunctionAddress(u32) [] Floating, PLAIN, PURE, 1, 1;
    /// The host address of a constant table.
    TableAddress(u32) [] Floating, PLAIN, PURE, 1, 1;
    /// Reads the runtime's data, at an offset from a host address.
    ReadField(i32) [address: Value] Fixed, PLAIN, READS_INSTANCE, 4, 1;
    /// Reads data of the runtime that is always there, and does not change while code runs.
    ReadConstant(i32) [address: Value] Floating, PLAIN, PURE, 4, 1;
    /// The id of the type of an object or function; for any other reference, zero.
    TypeId [reference: Value] Floating, PLAIN, PURE, 4, 3;
    /// The host address of the list of ancestors that a heap has for a type id. The list stays as it
    /// is, but the table that leads to it moves when a host function adds types to the store.
    Ancestors [heap: Value, id: Value] Floating, PLAIN, PURE, 8, 2;
    /// Writes this many bytes at an offset from a host address, to make an object. Until that is
    /// claimed nothing else can see them, so this does not count as an effect.
    Initialize(u32, u8) [address: Value, value: Value] Fixed, PLAIN, EXITS, 1, 1;
    /// The reference to the complete object at a host address.
    Claim [address: Value] Fixed, PLAIN, PURE, 0, 0;
    /// The bits of a reference, which are good until the next call.
    AddressOf [reference: Value] Fixed, PLAIN, PURE, 0, 0;
    /// Writes the runtime's data, at an offset from a host address.
    WriteField(i32) [address: Value, value: Value] Fixed, PLAIN, ANYTHING, 1, 1;
    /// Calls one of the runtime's builtins, by its number.
    CallBuiltin(u8) [arguments: Value list] Fixed, CALLS, ANYTHING, 10, 6;
    /// Calls machine code that has the Wasm type with the given index.
    CallAddress(u32) [arguments: Value list, context: Value, code: Value] Fixed, CALLS, ANYTHING, 10, 4;
    /// Leaves for machine code that has the Wasm type with the given index.
    TailCallAddress(u32) [arguments: Value list, context: Value, code: Value] Exits, PLAIN, ANYTHING, 6, 4;
}
