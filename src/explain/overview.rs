//! What there is to say about a module as a whole.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use sealift_ir::Place;
use sealift_passes::{Journal, Topic};

use super::heat::{Evidence, Heat};
use super::places::body_suffix;
use super::sites::Sites;
use super::table::{self, Cell, Table};
use super::{Explanation, Link, Run};

/// Makes the tables, each with at most a given number of rows.
pub(super) struct Overview<'a> {
    explanation: &'a Explanation,
    heat: Heat,
    pub sites: Sites<'a>,
}

/// The totals of one function.
#[derive(Clone, Default)]
struct Totals {
    /// Its first body or, without any, a call at which it is inlined.
    link: Option<Link>,
    heat: f64,
    code_bytes: usize,
    time: Duration,
    inlined_copies: usize,
}

impl<'a> Overview<'a> {
    pub fn new(explanation: &'a Explanation) -> Self {
        Self { explanation, heat: Heat::new(explanation), sites: Sites::new(explanation) }
    }

    /// The main figures, each with what it is.
    pub fn figures(&self) -> Vec<(String, String)> {
        let Explanation { module, journals, code, options, compile_time, .. } = self.explanation;
        let bodies = module.functions.iter().filter_map(|function| function.body.as_ref());
        let compiled = journals.chunk_by(|a, b| a.function == b.function).count();
        let hints = module.hints.functions().flat_map(|(_, hints)| hints.all()).count();
        let architecture = options.target.triple().split('-').next().unwrap_or_default();
        let mut figures = vec![
            (format!("{compiled} of {}", bodies.clone().count()), "functions have code".to_owned()),
            (table::bytes(bodies.map(ExactSizeIterator::len).sum()), "of Wasm code".to_owned()),
            (table::bytes(code.len()), format!("of {architecture} code")),
            (hints.to_string(), if hints == 1 { "hint" } else { "hints" }.to_owned()),
            (table::duration(*compile_time), "to compile".to_owned()),
        ];
        let run = self.explanation.run.as_ref();
        figures.extend(run.map(|run| (table::duration(run.time), "to run".to_owned())));
        figures
    }

    pub fn functions(&self, limit: usize) -> Table {
        let (Explanation { module, names, .. }, heat) = (self.explanation, &self.heat);
        let totals = self.totals();
        let mut functions: Vec<_> =
            (0..totals.len()).filter(|&index| totals[index].link.is_some()).collect();
        let rank = |index: usize| (heat.own[index], totals[index].heat, totals[index].code_bytes);
        functions.sort_by(|&a, &b| rank(b).partial_cmp(&rank(a)).expect("heat is a number"));
        let row = |&index: &usize| {
            let Totals { ref link, code_bytes, time, inlined_copies, .. } = totals[index];
            let mut row = match heat.evidence {
                Evidence::Samples => [heat.own[index], totals[index].heat]
                    .map(|samples| Cell::Share(samples / heat.total))
                    .to_vec(),
                Evidence::Counts => vec![Cell::Share(heat.own[index] / heat.total)],
                // Only a body has an estimate.
                Evidence::Estimates if code_bytes == 0 => vec![Cell::nothing()],
                Evidence::Estimates => vec![Cell::frequency(heat.own[index])],
            };
            row.extend([
                Cell::bytes(module.functions[index].body.as_ref().map_or(0, |body| body.len())),
                Cell::bytes(code_bytes),
                Cell::time(time),
                Cell::count(inlined_copies),
                Cell::Code(names.of(index as u32).to_owned(), link.clone()),
            ]);
            row
        };
        let (columns, note) = self.heat_legend();
        Table {
            title: "Hottest functions",
            note,
            columns: [columns, &["Wasm", "Code", "Compile", "Inlined", "Function"]].concat(),
            rows: functions.iter().take(limit).map(row).collect(),
        }
    }

    fn totals(&self) -> Vec<Totals> {
        let mut all = vec![Totals::default(); self.explanation.module.functions.len()];
        for (index, journal) in self.explanation.journals.iter().enumerate() {
            let totals = &mut all[journal.function as usize];
            totals.link.get_or_insert((index, Place::default()));
            totals.heat += self.heat.bodies[index];
            totals.code_bytes += journal.code.extent.len();
            totals.time += journal.steps.iter().map(|step| step.time).sum::<Duration>();
        }
        for (callee, (count, link)) in self.heat.inlined_copies(self.explanation) {
            all[callee as usize].inlined_copies = count;
            all[callee as usize].link.get_or_insert(link);
        }
        all
    }

    fn heat_legend(&self) -> (&'static [&'static str], String) {
        let run = self.explanation.run.as_ref();
        let advice =
            if run.is_some() { "The run was too short to sample." } else { "--run measures time." };
        match self.heat.evidence {
            Evidence::Samples => {
                let outside = 1.0 - self.heat.bodies.iter().sum::<f64>() / self.heat.total;
                let (count, outside) = (run.map_or(0, Run::sample_count), table::percent(outside));
                let note = format!(
                    "By {count} samples of CPU time, {outside} of them outside Wasm. \
                     Own: its instructions, wherever inlined. In code: with what it inlined."
                );
                (&["Own", "In code"], note)
            }
            Evidence::Counts => {
                (&["Share"], format!("By the branches and calls in the module's profile. {advice}"))
            }
            Evidence::Estimates => {
                (&["Work"], format!("By a guess at the instructions that one call runs. {advice}"))
            }
        }
    }

    /// The calls and loops that run most often, going by their bodies' heat and their frequencies.
    pub fn hot_sites(&self, limit: usize) -> Table {
        let journals = &self.explanation.journals;
        let mut ranked = Vec::new();
        for (index, journal) in journals.iter().enumerate() {
            let calls = self.heat.bodies[index] / journal.work.max(1.0);
            let timed = journal.remarks.iter().filter_map(|it| Some((it.frequency?, &it.place)));
            ranked.extend(timed.map(|(frequency, place)| (calls * frequency, index, place)));
        }
        ranked.retain(|&(executions, ..)| executions > 0.0);
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut seen = HashSet::new();
        let distinct = ranked.into_iter().filter(|&(_, index, place)| seen.insert((index, place)));
        let rows = distinct.filter_map(|(_, index, place)| {
            let site = self.sites.one(&journals[index], place)?;
            let path = self.explanation.path(place) + body_suffix(journals[index].body);
            Some(vec![
                Cell::frequency(site.frequency?),
                Cell::Code(path, Some((index, place.clone()))),
                Cell::Findings(site.findings),
            ])
        });
        Table {
            title: "Hottest calls and loops",
            note: String::new(),
            columns: vec!["Per call", "Where", "Verdict"],
            rows: rows.take(limit).collect(),
        }
    }

    pub fn failed_guards(&self, limit: usize) -> Option<Table> {
        let Explanation { journals, run, names, options, .. } = self.explanation;
        let guards: usize = journals.iter().map(|journal| journal.guards.len()).sum();
        run.as_ref().filter(|_| guards > 0)?;
        let failed = self.explanation.failed_guards();
        let total: u64 = failed.iter().map(|it| it.failures.count).sum();
        let hottest = self.heat.hottest_bodies(self.explanation);
        let rows = failed.iter().take(limit).map(|failed| {
            let (explanation, function) = (self.explanation, failed.failures.function);
            let places: Vec<_> = failed.guards.iter().map(|&it| explanation.position(it)).collect();
            let first = failed.guards.first();
            let line = first.and_then(|&it| explanation.line(it.0, explanation.body_offset(it)));
            let link = hottest.iter().find_map(|&index| {
                let mut places = journals[index].guards.iter().map(|guard| &guard.place);
                Some((index, places.find(|place| place.frames.last() == first)?.clone()))
            });
            let outcome = match failed.failures.gave_up && options.passes.failing_guards.is_none() {
                true => format!("{} gave up speculating", names.of(function)),
                false => "tolerated".to_owned(),
            };
            vec![
                Cell::count(failed.failures.count as usize),
                Cell::Code(places.join(" or "), link),
                Cell::Code(line.map(|line| line.text.clone()).unwrap_or_default(), None),
                Cell::Text(outcome),
            ]
        });
        Some(Table {
            title: "Failed guards",
            note: format!("Guards: {guards}. Failures: {total}."),
            columns: vec!["Failures", "Guard", "Instruction", "Outcome"],
            rows: rows.collect(),
        })
    }

    /// How often each decision about a call, a loop or a branch was made.
    pub fn decisions(&self) -> Table {
        let mut tally = BTreeMap::<_, [usize; 2]>::new();
        let remarks = self.explanation.journals.iter().flat_map(|journal| &journal.remarks);
        for verdict in remarks.map(|remark| remark.verdict).filter(|it| it.topic() != Topic::Block)
        {
            let decision = verdict.label().trim_start_matches("not ");
            tally.entry((verdict.topic(), decision)).or_default()
                [usize::from(verdict.is_refusal())] += 1;
        }
        let row = |((topic, decision), [done, refused]): (_, [usize; 2])| {
            let what = format!("{topic:?} {decision}");
            vec![Cell::count(done), Cell::count(refused), Cell::Text(what)]
        };
        Table {
            title: "Decisions",
            note: String::new(),
            columns: vec!["Yes", "No", "Decision"],
            rows: tally.into_iter().map(row).collect(),
        }
    }
}

/// Where the time to compile some bodies went.
pub(super) fn passes<'a>(journals: impl IntoIterator<Item = &'a Journal>, limit: usize) -> Table {
    let mut times = BTreeMap::<_, Duration>::new();
    for step in journals.into_iter().flat_map(|journal| &journal.steps) {
        *times.entry(step.name).or_default() += step.time;
    }
    let total: Duration = times.values().sum();
    let mut times = Vec::from_iter(times);
    times.sort_by_key(|&(_, time)| std::cmp::Reverse(time));
    let row = |(name, time): (&str, Duration)| {
        vec![Cell::Share(time.div_duration_f64(total)), Cell::time(time), Cell::Text(name.into())]
    };
    Table {
        title: "Compile time by pass",
        note: format!("{} on all threads together.", table::duration(total)),
        columns: vec!["Share", "Time", "Pass"],
        rows: times.into_iter().take(limit).map(row).collect(),
    }
}
