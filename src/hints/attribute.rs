//! One hint as an attribute, such as `#[freq = 16]`, in both directions.

use sealift_ir::Module;
use sealift_ir::hints::{CallTarget, Frequency, Hint, Misfit, Priority, Site};

use super::line::Line;
use super::names::{Key, Names};
use crate::text::Fault;

const ATTRIBUTES: &str = "the hints are `#[likely]`, `#[unlikely]`, `#[freq = 16]`, \
    `#[never_opt]`, `#[always_opt]`, `#[targets(f: 0.73)]`, `#[priority(compilation = 1)]` and \
    `#[counts(7, 2)]`";
const FREQUENCY: &str = "write the executions per call, as in `#[freq = 16]`, `#[freq = 0.25]` \
    or `#[freq = 1/64]`; 0 means never seen";
const TARGETS: &str = "write `#[targets(f: 0.73, g: 0.21)]`, with shares that add up to at most 1";
const PRIORITY: &str = "write `#[priority(compilation = 1)]`, \
    `#[priority(compilation = 1, optimization = 10)]` or `#[priority(compilation = 1, run_once)]`";
const COUNTS: &str = "write `#[counts(7, 2)]`, or `#[counts(f: 7, g: 2)]` on an indirect call";

/// Prints a module's hints.
pub(crate) struct Attributes<'a> {
    pub(super) names: Names<'a>,
    functions: usize,
}

impl<'a> Attributes<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self { names: Names::new(module), functions: module.functions.len() }
    }

    /// The attribute for a hint, unless it does not fit its site.
    pub fn print(&self, hint: &Hint, site: Site) -> Result<String, Misfit> {
        site.check(hint, self.functions).map(|()| print(hint, site, &self.names))
    }
}

fn print(hint: &Hint, site: Site, names: &Names<'_>) -> String {
    let content = match hint {
        Hint::Branch(true) => "likely".to_owned(),
        Hint::Branch(false) => "unlikely".to_owned(),
        Hint::Frequency(frequency) => print_frequency(*frequency),
        Hint::CallTargets(targets) => print_list("targets", targets, |target| {
            format!("{}: {:.2}", names.key(target.function), f64::from(target.percent) / 100.0)
        }),
        Hint::Priority(Priority { compilation, optimization }) => {
            let hotness = match *optimization {
                None => String::new(),
                Some(Priority::RUN_ONCE) => ", run_once".to_owned(),
                Some(optimization) => format!(", optimization = {optimization}"),
            };
            format!("priority(compilation = {compilation}{hotness})")
        }
        Hint::Counts(counts) if site == Site::IndirectCall => {
            print_list("counts", counts.as_chunks().0, |&[callee, count]| {
                format!("{}: {count}", names.key(callee as u32))
            })
        }
        Hint::Counts(counts) => print_list("counts", counts, u64::to_string),
    };
    format!("#[{content}]")
}

fn print_frequency(frequency: Frequency) -> String {
    match frequency {
        Frequency::NeverOptimize => "never_opt".to_owned(),
        Frequency::AlwaysOptimize => "always_opt".to_owned(),
        Frequency::NEVER_SEEN => "freq = 0".to_owned(),
        Frequency::Log2(log2 @ 0..) => format!("freq = {}", 1u64 << log2),
        Frequency::Log2(log2) => format!("freq = 1/{}", 1u64 << -log2),
    }
}

fn print_list<T>(name: &str, items: &[T], print_item: impl Fn(&T) -> String) -> String {
    format!("{name}({})", items.iter().map(print_item).collect::<Vec<_>>().join(", "))
}

/// An attribute whose callees have yet to be looked up.
pub(super) enum Attribute {
    Complete(Hint),
    Targets(Vec<(Callee, u8)>),
    CallCounts(Vec<(Callee, u64)>),
}

pub(super) struct Callee {
    key: Key<String>,
    offset: usize,
}

impl Attribute {
    /// Consumes an attribute that stands at `site`.
    pub fn parse(line: &mut Line<'_>, site: Site) -> Result<Self, Fault> {
        let explain = |help| move |fault: Fault| fault.with_help(help);
        line.expect("#[").map_err(explain(ATTRIBUTES))?;
        let start = line.offset();
        let attribute = match line.word("a hint", Some).map_err(explain(ATTRIBUTES))? {
            "likely" => Self::Complete(Hint::Branch(true)),
            "unlikely" => Self::Complete(Hint::Branch(false)),
            "never_opt" => Self::Complete(Hint::Frequency(Frequency::NeverOptimize)),
            "always_opt" => Self::Complete(Hint::Frequency(Frequency::AlwaysOptimize)),
            "freq" => Self::Complete(frequency(line).map_err(explain(FREQUENCY))?),
            "priority" => Self::Complete(priority(line).map_err(explain(PRIORITY))?),
            "targets" => Self::Targets(line.list(target).map_err(explain(TARGETS))?),
            "counts" => counts(line, site).map_err(explain(COUNTS))?,
            name => {
                return Err(
                    Fault::new(start, format!("unknown hint `{name}`")).with_help(ATTRIBUTES)
                );
            }
        };
        line.expect("]").map_err(explain("each hint has a `#[…]` of its own"))?;
        Ok(attribute)
    }

    /// Fails if a callee is not in the module.
    pub fn resolve(self, names: &Names<'_>) -> Result<Hint, Fault> {
        match self {
            Self::Complete(hint) => Ok(hint),
            Self::Targets(targets) => {
                let targets = targets.into_iter().map(|(callee, percent)| {
                    callee.find(names).map(|function| CallTarget { function, percent })
                });
                targets.collect::<Result<_, _>>().map(Hint::CallTargets)
            }
            Self::CallCounts(pairs) => {
                let mut counts = Vec::new();
                for (callee, count) in pairs {
                    counts.extend([callee.find(names)?.into(), count]);
                }
                Ok(Hint::Counts(counts))
            }
        }
    }
}

impl Callee {
    /// Consumes `name:`.
    fn parse(line: &mut Line<'_>) -> Result<Self, Fault> {
        let offset = line.offset();
        let key = line.key()?;
        line.expect(":")?;
        Ok(Self { key, offset })
    }

    fn find(&self, names: &Names<'_>) -> Result<u32, Fault> {
        names.find(&self.key).map_err(|reason| Fault::new(self.offset, reason))
    }
}

fn frequency(line: &mut Line<'_>) -> Result<Hint, Fault> {
    let finite = |word: &str| word.parse().ok().filter(|number: &f64| number.is_finite());
    line.expect("=")?;
    let mut ratio = line.word("a finite number", finite)?;
    if line.eat("/") {
        ratio /= line.word("a positive divisor", |word| finite(word).filter(|&n| n > 0.0))?;
    }
    Ok(Hint::Frequency(Frequency::from_ratio(ratio)))
}

fn priority(line: &mut Line<'_>) -> Result<Hint, Fault> {
    let field = |line: &mut Line<'_>, name: &str| {
        line.word(&format!("`{name}`"), |word| (word == name).then_some(()))?;
        line.expect("=")?;
        line.number("a whole number below 2^32")
    };
    line.expect("(")?;
    let compilation = field(line, "compilation")?;
    let optimization = match line.eat(",") {
        true if line.eat_word("run_once") => Some(Priority::RUN_ONCE),
        true => Some(field(line, "optimization")?),
        false => None,
    };
    line.expect(")")?;
    Ok(Hint::Priority(Priority { compilation, optimization }))
}

fn target(line: &mut Line<'_>) -> Result<(Callee, u8), Fault> {
    let percent = |word: &str| CallTarget::nearest_percent(word.parse().ok()?);
    Ok((Callee::parse(line)?, line.word("a share from 0 to 1", percent)?))
}

fn counts(line: &mut Line<'_>, site: Site) -> Result<Attribute, Fault> {
    let count = |line: &mut Line<'_>| line.number("a whole number below 2^64");
    if site == Site::IndirectCall {
        line.list(|line| Ok((Callee::parse(line)?, count(line)?))).map(Attribute::CallCounts)
    } else {
        line.list(count).map(Hint::Counts).map(Attribute::Complete)
    }
}
