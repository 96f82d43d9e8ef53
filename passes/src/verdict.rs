//! All that passes can decide, and their words for it.

use std::fmt;

/// What a pass did, or why it did not. [`Self::label`] names it, and its text gives the details.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the label and the text of each say what it means")]
pub enum Verdict {
    Inlined { callee: u32, size: u32 },
    NotInlined { callee: u32, reason: Reason },
    Resolved { callee: u32 },
    Devirtualized { callee: u32, percent: u8, is_guarded: bool },
    NotDevirtualized { callee: Option<u32>, reason: Reason },
    Vectorized { elements: u32 },
    NotVectorized(Reason),
    Unrolled { factor: u32 },
    NotUnrolled(Reason),
    Speculated,
    NotSpeculated(Reason),
    GuardHoisted,
    Decided,
    Threaded,
    Peeled { tests: usize, cases_left: usize },
    NotPeeled(Reason),
    Deferred { sides: usize, share: f64 },
    NotDeferred { rarest_share: f64 },
    BlockPruned,
    BlockDeferred,
    BlockNotDeferred(Reason),
}

/// The kind of thing that a verdict is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    /// A direct or indirect call.
    Call,
    /// A loop, at its header.
    Loop,
    /// A two-way branch or a switch.
    Branch,
    /// A block, at its first instruction.
    Block,
}

/// Why a pass left something alone. Sizes are estimates, in machine instructions.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the text of each says what it means")]
pub enum Reason {
    #[error("it is hinted never_opt")]
    NeverOptimize,
    #[error("it is hinted always_opt")]
    AlwaysOptimize,
    #[error("it runs too seldom")]
    Cold,
    #[error("the pass has used up its budget for this function")]
    OutOfBudget,

    #[error("it is imported")]
    Imported,
    #[error("the call is already inside {0} inlined calls")]
    TooDeep(u32),
    #[error(
        "its {bytes} bytes of Wasm are far more than the {limit} instructions that this call is worth"
    )]
    FarTooLarge { bytes: u32, limit: u32 },
    #[error("it has {size} instructions, and this call is worth {limit}")]
    TooLarge { size: u32, limit: u32 },
    #[error("better calls have used up the caller's room to grow")]
    NoRoom,

    #[error("no hint names the call's targets")]
    NoTargets,
    #[error("it has the wrong type, or the table holds it nowhere or in too many slots")]
    TargetUnfit,
    #[error("too few of the calls go there to repay a test")]
    RareTarget,
    #[error("only the {0} likeliest targets are tested for")]
    TooManyTargets(usize),

    #[error("it contains another loop")]
    OuterLoop,
    #[error("it has several entries")]
    SeveralEntries,
    #[error("its body is too large")]
    LargeBody,
    #[error("it contains a call")]
    Calls,
    #[error("it repeats too few times")]
    FewIterations,
    #[error("no exit tests a counter that nears a fixed limit by a constant step")]
    NotCounted,
    #[error("it would save too few instructions")]
    NoGain,

    #[error("the module has a 64-bit memory or one with small pages")]
    UnusualMemory,
    #[error("an exit depends on data, not on a counter")]
    UncountedExit,
    #[error("it has a branch that does more than choose between values")]
    Branches,
    #[error("it stores only under a condition")]
    ConditionalStore,
    #[error("its {0} has no vector form")]
    Scalar(&'static str),
    #[error("it uses more than one memory")]
    SeveralMemories,
    #[error("an address does not move by a fixed step")]
    IrregularAddress,
    #[error("its accesses do not all walk through consecutive scalars at one pace")]
    Strided,
    #[error("it does not walk through memory")]
    NoStreams,
    #[error("it carries a value between iterations that is no counter or integer reduction")]
    CarriedValue,
    #[error("it skips elements, or does not treat them all alike")]
    UnevenStores,
    #[error("one of its operations has no vector form")]
    NoVectorForm,
    #[error("an iteration depends on what a nearby one stores")]
    Overlap,
    #[error("it would need too much code or too many checks for overlap")]
    TooManyChecks,
    #[error("it only copies, and such loops are usually short")]
    OnlyCopies,

    #[error("the branch ran only {0} times in the profile")]
    FewExecutions(u32),
    #[error("an exit would be larger than the code that it replaces")]
    SmallPath,
    #[error("the function's exits already store too many values")]
    TooManyExits,
    #[error("code cannot resume here")]
    NotResumable,
    #[error("speculation is turned off")]
    SpeculationOff,
    #[error("the function has no hints")]
    Unhinted,
    #[error("the function has more than {0} locals")]
    ManyLocals(u32),
    #[error("the function is too small a part of the profile to earn a second body")]
    ColdFunction,
    #[error("the function does too little in each call")]
    ShortFunction,

    #[error("no case is likely enough to repay a test")]
    NoLikelyCase,
    #[error("it is not rare enough")]
    NotRare,
}

impl Verdict {
    /// A word or two for the decision. That of a refusal begins with "not".
    pub fn label(self) -> &'static str {
        match self {
            Self::Inlined { .. } => "inlined",
            Self::NotInlined { .. } => "not inlined",
            Self::Resolved { .. } | Self::Devirtualized { .. } => "devirtualized",
            Self::NotDevirtualized { .. } => "not devirtualized",
            Self::Vectorized { .. } => "vectorized",
            Self::NotVectorized(_) => "not vectorized",
            Self::Unrolled { .. } => "unrolled",
            Self::NotUnrolled(_) => "not unrolled",
            Self::Speculated => "speculated",
            Self::NotSpeculated(_) => "not speculated",
            Self::GuardHoisted => "hoisted",
            Self::Decided => "folded",
            Self::Threaded => "threaded",
            Self::Peeled { .. } => "peeled",
            Self::NotPeeled(_) => "not peeled",
            Self::Deferred { .. } | Self::BlockDeferred => "deferred",
            Self::NotDeferred { .. } | Self::BlockNotDeferred(_) => "not deferred",
            Self::BlockPruned => "pruned",
        }
    }

    /// Whether the pass left the code as it was.
    pub fn is_refusal(self) -> bool {
        self.label().starts_with("not ")
    }

    /// What the verdict is about.
    pub fn topic(self) -> Topic {
        use Verdict::*;
        match self {
            Inlined { .. } | NotInlined { .. } => Topic::Call,
            Resolved { .. } | Devirtualized { .. } | NotDevirtualized { .. } => Topic::Call,
            Vectorized { .. } | NotVectorized(_) | Unrolled { .. } | NotUnrolled(_) => Topic::Loop,
            Speculated | NotSpeculated(_) | GuardHoisted | Decided | Threaded => Topic::Branch,
            Peeled { .. } | NotPeeled(_) | Deferred { .. } | NotDeferred { .. } => Topic::Branch,
            BlockPruned | BlockDeferred | BlockNotDeferred(_) => Topic::Block,
        }
    }

    /// The function that the text calls "it", if there is one.
    pub fn callee(self) -> Option<u32> {
        match self {
            Self::Inlined { callee, .. }
            | Self::NotInlined { callee, .. }
            | Self::Resolved { callee }
            | Self::Devirtualized { callee, .. } => Some(callee),
            Self::NotDevirtualized { callee, .. } => callee,
            _ => None,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NotInlined { reason, .. }
            | Self::NotDevirtualized { reason, .. }
            | Self::NotVectorized(reason)
            | Self::NotUnrolled(reason)
            | Self::NotSpeculated(reason)
            | Self::NotPeeled(reason)
            | Self::BlockNotDeferred(reason) => reason.fmt(f),
            Self::Inlined { size, .. } => write!(f, "it adds about {}", count(size, "instruction")),
            Self::Resolved { .. } => f.write_str("it is the only possible target"),
            Self::Devirtualized { percent, is_guarded, .. } => {
                let check = if is_guarded { "guard" } else { "test" };
                write!(
                    f,
                    "it takes {percent}% of the calls, and is called directly after a {check}"
                )
            }
            Self::Vectorized { elements } => write!(f, "it handles {elements} elements at a time"),
            Self::Unrolled { factor: 1 } => f.write_str("one copy runs with simpler addresses"),
            Self::Unrolled { factor } => write!(f, "each round runs {factor} iterations"),
            Self::Speculated => f.write_str("a guard stands in for what the profile never saw"),
            Self::GuardHoisted => f.write_str("its guard is checked before the loop"),
            Self::Decided => f.write_str("no test is needed to know where it leads"),
            Self::Threaded => f.write_str("jumps that already know its outcome skip it"),
            Self::Peeled { cases_left: 1, tests } => {
                write!(f, "it became {}", count(tests, "plain test"))
            }
            Self::Peeled { tests, cases_left } => {
                let likeliest = count(tests, "likely case");
                write!(f, "it tests for {likeliest} before jumping to the other {cases_left}")
            }
            Self::Deferred { sides, share } => {
                let (sides, share) = (count(sides, "side"), percent(share));
                write!(f, "{sides} with {share} of its executions went out of line")
            }
            Self::NotDeferred { rarest_share } => {
                write!(f, "all sides stay in line, the rarest with {}", percent(rarest_share))
            }
            Self::BlockPruned => f.write_str("the profile never saw this block, so it is left out"),
            Self::BlockDeferred => f.write_str("this block went out of line"),
        }
    }
}

fn count<N: fmt::Display + From<u8> + PartialEq>(number: N, noun: &str) -> String {
    format!("{number} {noun}{}", if number == N::from(1) { "" } else { "s" })
}

fn percent(share: f64) -> String {
    let percent = 100.0 * share;
    format!("{percent:.*}%", usize::from(percent < 10.0))
}
