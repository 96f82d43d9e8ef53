//! The kinds of hint and their values.

/// One hint, without its position.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hint {
    /// The likely value of a branch's condition.
    Branch(bool),
    /// How often an instruction runs.
    Frequency(Frequency),
    /// The likely callees of an indirect call.
    CallTargets(Vec<CallTarget>),
    /// How early and how thoroughly to compile a function.
    Priority(Priority),
    /// Raw profile counts, with which runs merge exactly and switch cases have weights.
    ///
    /// | On | Counts |
    /// |---|---|
    /// | the function | its calls |
    /// | a two-way branch | condition true, condition false |
    /// | `br_table` | one per entry, then the default |
    /// | an indirect call | function index, calls; for each callee |
    Counts(Vec<u64>),
}

impl Hint {
    /// The kind of this hint.
    pub fn kind(&self) -> HintKind {
        match self {
            Self::Branch(_) => HintKind::Branch,
            Self::Frequency(_) => HintKind::Frequency,
            Self::CallTargets(_) => HintKind::CallTargets,
            Self::Priority(_) => HintKind::Priority,
            Self::Counts(_) => HintKind::Counts,
        }
    }
}

/// A kind of hint. Each has a custom section of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum HintKind {
    /// See [`Hint::Branch`].
    Branch,
    /// See [`Hint::Frequency`].
    Frequency,
    /// See [`Hint::CallTargets`].
    CallTargets,
    /// See [`Hint::Priority`].
    Priority,
    /// See [`Hint::Counts`].
    Counts,
}

impl HintKind {
    /// Every kind, in the order in which their sections are written.
    pub const ALL: [Self; 5] =
        [Self::Branch, Self::Frequency, Self::CallTargets, Self::Priority, Self::Counts];

    /// The name of the custom section, which is also that of the annotation in the text format.
    pub const fn section_name(self) -> &'static str {
        match self {
            Self::Branch => "metadata.code.branch_hint",
            Self::Frequency => "metadata.code.instr_freq",
            Self::CallTargets => "metadata.code.call_targets",
            Self::Priority => "metadata.code.compilation_priority",
            Self::Counts => "metadata.code.sealift.branch_counts",
        }
    }

    /// The kind of hint that the custom section called `name` holds.
    pub fn from_section_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.section_name() == name)
    }
}

/// How often an instruction runs per call of its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Frequency {
    /// Do not optimize here. This says nothing about how often the code runs.
    NeverOptimize,
    /// Optimize here, whatever the cost.
    AlwaysOptimize,
    /// The floor of the binary logarithm of executions per call, from
    /// [`MIN_LOG2`](Self::MIN_LOG2) to [`MAX_LOG2`](Self::MAX_LOG2).
    Log2(i8),
}

impl Frequency {
    /// The smallest logarithm that a section can hold.
    pub const MIN_LOG2: i8 = -31;
    /// The largest logarithm that a section can hold.
    pub const MAX_LOG2: i8 = 32;
    /// Code that no profile saw run. This allows a guard, never deletion.
    pub const NEVER_SEEN: Self = Self::Log2(Self::MIN_LOG2);

    /// The frequency of code that runs `per_call` times per call. Zero or less is "never seen".
    pub fn from_ratio(per_call: f64) -> Self {
        // Comparisons are exact, whereas `log2` rounds up just below a power of two.
        let fits = |&log2: &i8| power_of_two(log2) <= per_call;
        (Self::MIN_LOG2..=Self::MAX_LOG2).rfind(fits).map_or(Self::NEVER_SEEN, Self::Log2)
    }

    /// Executions per call, if this hint is a number. "Never seen" is tiny, but not zero.
    pub fn per_call(self) -> Option<f64> {
        match self {
            Self::Log2(log2) => Some(power_of_two(log2)),
            Self::NeverOptimize | Self::AlwaysOptimize => None,
        }
    }

    /// Whether this hint turns optimization on or off. Only people give such hints.
    pub fn is_directive(self) -> bool {
        self.per_call().is_none()
    }

    /// Whether this is [`NEVER_SEEN`](Self::NEVER_SEEN).
    pub fn is_never_seen(self) -> bool {
        matches!(self, Self::Log2(..=Self::MIN_LOG2))
    }
}

/// Exact on every host, which `powi` does not promise.
fn power_of_two(exponent: i8) -> f64 {
    let magnitude = (1u128 << exponent.unsigned_abs().min(127)) as f64;
    if exponent < 0 { magnitude.recip() } else { magnitude }
}

/// A likely callee of an indirect call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallTarget {
    /// The callee's function index.
    pub function: u32,
    /// Its share of the calls.
    pub percent: u8,
}

impl CallTarget {
    /// The whole percent nearest to `share`, if that is a fraction from 0 to 1.
    pub fn nearest_percent(share: f64) -> Option<u8> {
        (0.0..=1.0).contains(&share).then(|| (share * 100.0).round() as u8)
    }
}

/// How early and how thoroughly to compile a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Priority {
    /// Functions with smaller values are needed sooner.
    pub compilation: u32,
    /// Functions with smaller values are hotter; see also [`RUN_ONCE`](Self::RUN_ONCE).
    pub optimization: Option<u32>,
}

impl Priority {
    /// The optimization priority of a function that runs only once.
    pub const RUN_ONCE: u32 = 127;

    /// Whether the function is expected to run only once.
    pub fn runs_once(self) -> bool {
        self.optimization == Some(Self::RUN_ONCE)
    }
}
