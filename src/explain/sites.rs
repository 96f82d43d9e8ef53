//! Gathers the passes' remarks by instruction, and pairs them with the hints.
//!
//! Nothing is decided here. Passes also make branches and loops of their own, whose remarks bear
//! the place of the instruction that they serve, so only those that fit the instruction are kept.

use std::collections::{BTreeMap, HashSet};

use sealift_ir::hints::Hint;
use sealift_ir::{Body, Place};
use sealift_passes::{Journal, Remark, Topic, Verdict};

use super::Explanation;
use super::wasm::{Kind, Line};
use crate::hints::Attributes;

/// In folded text, a hint on a block's first statement comes after the instructions of its operands.
const MAX_HINT_DISTANCE: usize = 64;

/// An instruction about which there is something to say.
pub(super) struct Site {
    pub place: Place,
    pub instruction: String,
    /// Its hints, as a hints file has them.
    pub hints: String,
    /// For a call or a loop, its executions in each call of the body.
    pub frequency: Option<f64>,
    pub findings: Vec<Finding>,
}

/// A verdict in words.
#[derive(Clone, PartialEq, serde::Serialize)]
pub(super) struct Finding {
    pub label: &'static str,
    pub tone: Tone,
    /// The name of the callee that it is about, or nothing.
    pub callee: String,
    pub detail: String,
}

#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Tone {
    Good,
    Muted,
    Bad,
}

impl Finding {
    fn new(label: &'static str, tone: Tone, detail: impl ToString) -> Self {
        Self { label, tone, callee: String::new(), detail: detail.to_string() }
    }
}

/// Makes the sites of any of a module's bodies.
pub(super) struct Sites<'a> {
    explanation: &'a Explanation,
    attributes: Attributes<'a>,
    /// The failures of the guards at each instruction, and whether other guards share them.
    failures: BTreeMap<(u32, u32), (u64, bool)>,
}

impl<'a> Sites<'a> {
    pub fn new(explanation: &'a Explanation) -> Self {
        let mut failures = BTreeMap::<_, (u64, bool)>::new();
        for failed in explanation.failed_guards() {
            for &guard in &failed.guards {
                let (count, is_shared) = failures.entry(guard).or_default();
                *count += failed.failures.count;
                *is_shared |= failed.guards.len() > 1;
            }
        }
        Self { explanation, attributes: Attributes::new(&explanation.module), failures }
    }

    /// Every hint of a body's function, every call and loop, and every branch that was changed.
    pub fn all(&self, journal: &Journal) -> Vec<Site> {
        let module = &self.explanation.module;
        let mut remarks = BTreeMap::<Place, Vec<&Remark>>::new();
        for remark in &journal.remarks {
            remarks.entry(self.hinted_place(remark)).or_default().push(remark);
        }
        for guard in &journal.guards {
            remarks.entry(guard.place.clone()).or_default();
        }
        let start = self.explanation.body_start(journal.function);
        let hints = module.hints.function(journal.function).all();
        for offset in hints.map(|(offset, _)| offset).chain([0]) {
            let offset = start.saturating_add(offset);
            remarks.entry(Place { frames: vec![(journal.function, offset)] }).or_default();
        }
        let locations = 0..journal.code.nodes.len() as u32;
        let with_code: HashSet<_> = locations.filter_map(|it| journal.code.place(it)).collect();
        let site = |(place, remarks): (Place, Vec<_>)| {
            let has_code = with_code.contains(&place);
            self.site(journal, place, &remarks, has_code)
        };
        remarks.into_iter().filter_map(site).collect()
    }

    /// Where a remark belongs. A block's hint need not be on its first instruction.
    fn hinted_place(&self, remark: &Remark) -> Place {
        let mut place = remark.place.clone();
        if remark.verdict.topic() == Topic::Block
            && let Some(frame) = place.frames.last_mut()
        {
            let (lines, start) =
                (self.explanation.lines(frame.0), self.explanation.body_offset(*frame));
            let following = &lines[lines.partition_point(|line| line.offset < start)..];
            let hints = self.explanation.module.hints.function(frame.0);
            let mut block = following
                .iter()
                .take(MAX_HINT_DISTANCE)
                .take_while(|line| matches!(line.kind, Kind::Plain | Kind::Call));
            let hinted =
                block.find(|line| line.offset > 0 && hints.frequency(line.offset).is_some());
            frame.1 += hinted.map_or(0, |line| line.offset - start);
        }
        place
    }

    /// The site of a call or a loop that there is a remark about.
    pub fn one(&self, journal: &Journal, place: &Place) -> Option<Site> {
        let remarks: Vec<_> = journal.remarks.iter().filter(|it| it.place == *place).collect();
        self.site(journal, place.clone(), &remarks, true)
    }

    /// The hints at an offset in a function's body, as a hints file has them.
    pub fn hints_text(&self, function: u32, line: &Line) -> String {
        let hints = self.hints(function, line.offset);
        let fitting = hints.iter().filter_map(|hint| self.attributes.print(hint, line.site).ok());
        fitting.collect::<Vec<_>>().join(" ")
    }

    fn hints(&self, function: u32, offset: u32) -> Vec<Hint> {
        self.explanation.module.hints.function(function).at(offset)
    }

    fn site(
        &self,
        journal: &Journal,
        place: Place,
        remarks: &[&Remark],
        has_code: bool,
    ) -> Option<Site> {
        let &frame @ (function, _) = place.frames.last()?;
        let offset = self.explanation.body_offset(frame);
        let Some(line) = self.explanation.line(function, offset) else {
            let findings = vec![Finding::new("ignored", Tone::Bad, "no instruction starts here")];
            let [instruction, hints] = Default::default();
            return Some(Site { place, instruction, hints, frequency: None, findings });
        };
        let hints = self.hints(function, offset);
        let is_hinted = !hints.is_empty() && journal.body != Body::Generic;
        let verdicts: Vec<_> = remarks.iter().map(|remark| remark.verdict).collect();
        let shown = verdicts.iter().filter(|&&it| is_shown(it, &verdicts, line.kind, is_hinted));
        let mut findings = Vec::new();
        for finding in shown.map(|&verdict| self.word(verdict)) {
            if !findings.contains(&finding) {
                findings.push(finding);
            }
        }
        let misfits = hints.iter().filter_map(|hint| self.attributes.print(hint, line.site).err());
        let is_own = place.frames.len() == 1;
        if is_own && offset == 0 {
            findings.extend(self.about_function(journal));
        } else if is_own
            && is_hinted
            && findings.is_empty()
            && misfits.clone().count() < hints.len()
        {
            findings.push(unremarked(line.kind, has_code));
        }
        findings.extend(misfits.map(|misfit| Finding::new("ignored", Tone::Bad, misfit)));
        if let Some(&(count, is_shared)) = self.failures.get(&frame)
            && journal.guards.iter().any(|guard| guard.place == place)
        {
            let whose =
                if is_shared { "this guard and others with its exit" } else { "this guard" };
            let detail = format!("failures of {whose} in the run: {count}");
            findings.push(Finding::new("failed", Tone::Bad, detail));
        }
        (!findings.is_empty()).then(|| Site {
            place,
            instruction: line.text.clone(),
            hints: self.hints_text(function, line),
            frequency: remarks.iter().find_map(|remark| remark.frequency),
            findings,
        })
    }

    fn word(&self, verdict: Verdict) -> Finding {
        let tone = if verdict.is_refusal() { Tone::Muted } else { Tone::Good };
        let callee = verdict.callee().map_or("", |callee| self.explanation.names.of(callee));
        Finding { callee: callee.to_owned(), ..Finding::new(verdict.label(), tone, verdict) }
    }

    fn about_function(&self, journal: &Journal) -> Vec<Finding> {
        let Explanation { module, journals, .. } = self.explanation;
        let speculation = match (journal.body, journal.unspeculative) {
            (Body::Generic, _) => {
                let detail = "this body runs after a guard has failed, and leaves out no path";
                Finding::new("not speculated", Tone::Muted, detail)
            }
            (Body::Main, Some(reason)) => self.word(Verdict::NotSpeculated(reason)),
            _ if journal.guards.is_empty() => {
                Finding::new("not speculated", Tone::Muted, "no path called for a guard")
            }
            _ => {
                let detail = format!("guards in this body: {}", journal.guards.len());
                Finding::new("speculated", Tone::Good, detail)
            }
        };
        let placement = module.hints.function(journal.function).priority.map(|_| {
            let start = journal.code.extent.start;
            let number = journals.iter().filter(|it| it.code.extent.start <= start).count();
            let detail = format!("it is number {number} of {} in the code", journals.len());
            Finding::new("placed", Tone::Good, detail)
        });
        [speculation].into_iter().chain(placement).collect()
    }
}

/// Whether `verdict`, one of `all` at an instruction of this kind, is about it and worth telling.
fn is_shown(verdict: Verdict, all: &[Verdict], kind: Kind, is_hinted: bool) -> bool {
    match (verdict, verdict.topic()) {
        // That is about the vector loops, or about what they leave to the scalar one.
        (Verdict::NotUnrolled(_), _) => {
            !all.iter().any(|it| matches!(it, Verdict::Vectorized { .. }))
        }
        (Verdict::BlockPruned, _) => is_hinted && !all.contains(&Verdict::Speculated),
        (Verdict::GuardHoisted, _) | (_, Topic::Call | Topic::Loop) => true,
        (_, Topic::Branch) => kind == Kind::Branch && (is_hinted || !verdict.is_refusal()),
        (_, Topic::Block) => kind == Kind::Plain && is_hinted,
    }
}

/// What there is to say about a hint that no pass has remarked on.
fn unremarked(kind: Kind, has_code: bool) -> Finding {
    let (label, detail) = match kind {
        Kind::Plain | Kind::Boundary => ("noted", "no decision was about this instruction itself"),
        Kind::Loop => ("removed", "nothing is left that repeats it, or the loop passes are off"),
        _ if has_code => ("unused", "the passes that would heed it are off"),
        _ => ("removed", "it cannot run, or its outcome is constant"),
    };
    Finding::new(label, Tone::Muted, detail)
}
