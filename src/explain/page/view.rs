//! The data behind one body's panes. Each line names a *place*, by which the panes are linked.

use std::collections::{BTreeSet, HashMap};

use sealift_ir::{Frequencies, Graph, Place, Role, Schedule};
use sealift_passes::{Journal, Remark, Snapshot, Verdict};
use serde::Serialize;

use crate::explain::sites::{Finding, Sites};
use crate::explain::wasm::{Kind, Line};
use crate::explain::{Explanation, machine, table};

/// An index into [`View::places`].
type PlaceId = u32;

#[derive(Serialize)]
struct View {
    /// For each place the inlined call that it is in, its position and its instruction.
    places: Vec<(Option<PlaceId>, String, String)>,
    wasm: Vec<WasmLine>,
    verdicts: Vec<Verdicts>,
    steps: Vec<Step>,
    clif: Vec<CodeLine>,
    machine: Vec<CodeLine>,
    /// How many samples the whole run has.
    samples: u32,
}

#[derive(Serialize)]
struct WasmLine {
    place: PlaceId,
    offset: u32,
    depth: usize,
    hints: String,
    frequency: Option<f32>,
}

#[derive(Serialize)]
struct Verdicts {
    place: PlaceId,
    hints: String,
    frequency: Option<f32>,
    findings: Vec<Finding>,
}

#[derive(Serialize)]
struct Step {
    name: &'static str,
    time: String,
    /// Nothing if the step changed nothing.
    graph: Option<Listing>,
}

/// A graph's text form, with the place of each line and whether its node floats.
#[derive(Serialize)]
struct Listing {
    text: String,
    places: Vec<Option<PlaceId>>,
    floats: Vec<u8>,
    /// The nodes' numbers, if this is the graph that code was made from.
    ids: Vec<u32>,
}

/// The text, the place, the node's number, and for machine code its offset and samples.
type CodeLine = (String, Option<PlaceId>, Option<u32>, Option<(u32, u32)>);

pub(super) fn json(explanation: &Explanation, sites: &Sites<'_>, journal: &Journal) -> String {
    let mut builder = Builder { explanation, journal, ids: HashMap::new(), places: Vec::new() };
    let view = View {
        wasm: builder.wasm(sites),
        verdicts: builder.verdicts(sites),
        steps: builder.steps(),
        clif: builder.clif(),
        machine: builder.machine(),
        samples: explanation.run.as_ref().map_or(0, |run| run.sample_count()),
        places: builder.places,
    };
    serde_json::to_string(&view).expect("a view has no maps")
}

#[derive(Default)]
struct WasmListing {
    lines: Vec<WasmLine>,
    frequencies: HashMap<PlaceId, f64>,
    /// The callees that are yet to be listed at each call.
    inlined: HashMap<PlaceId, BTreeSet<u32>>,
}

struct Builder<'a> {
    explanation: &'a Explanation,
    journal: &'a Journal,
    ids: HashMap<(Option<PlaceId>, (u32, u32)), PlaceId>,
    places: Vec<(Option<PlaceId>, String, String)>,
}

impl Builder<'_> {
    fn frame(&mut self, caller: Option<PlaceId>, frame: (u32, u32)) -> PlaceId {
        let explanation = self.explanation;
        *self.ids.entry((caller, frame)).or_insert_with(|| {
            let line = explanation.line(frame.0, explanation.body_offset(frame));
            let text = line.map(|line| line.text.clone()).unwrap_or_default();
            self.places.push((caller, explanation.position(frame), text));
            self.places.len() as PlaceId - 1
        })
    }

    fn place(&mut self, place: Option<Place>) -> Option<PlaceId> {
        place?.frames.into_iter().fold(None, |caller, frame| Some(self.frame(caller, frame)))
    }

    /// The function's code, with that of each inlined callee after its call.
    fn wasm(&mut self, sites: &Sites<'_>) -> Vec<WasmLine> {
        let mut listing = WasmListing { frequencies: self.frequencies(), ..Default::default() };
        for Remark { place, frequency, verdict } in &self.journal.remarks {
            if let Verdict::Inlined { callee, .. } = *verdict
                && let Some(call) = self.place(Some(place.clone()))
            {
                listing.inlined.entry(call).or_default().insert(callee);
                listing.frequencies.entry(call).or_insert(frequency.unwrap_or_default());
            }
        }
        self.list(&mut listing, sites, self.journal.function, None);
        listing.lines
    }

    /// Inlining has a small limit on its depth, and so has this recursion.
    fn list(
        &mut self,
        listing: &mut WasmListing,
        sites: &Sites<'_>,
        function: u32,
        call: Option<PlaceId>,
    ) {
        let explanation = self.explanation;
        let start = explanation.body_start(function);
        let runs = explanation.lines(function).chunk_by(|before, after| {
            !matches!(before.kind, Kind::Branch | Kind::Boundary) && after.kind != Kind::Loop
        });
        for run in runs {
            let place =
                |line: &Line| (line.kind, self.frame(call, (function, start + line.offset)));
            let places: Vec<_> = run.iter().map(place).collect();
            let inside = places.iter().filter(|(kind, _)| *kind != Kind::Boundary);
            let known = inside.filter_map(|(_, place)| listing.frequencies.get(place).copied());
            let frequency = known.reduce(f64::max).map(|it| it as f32);
            for (line, (_, place)) in run.iter().zip(places) {
                let (depth, hints) = (line.depth, sites.hints_text(function, line));
                listing.lines.push(WasmLine {
                    place,
                    offset: line.offset,
                    depth,
                    hints,
                    frequency,
                });
                for callee in listing.inlined.remove(&place).unwrap_or_default() {
                    self.list(listing, sites, callee, Some(place));
                }
            }
        }
    }

    /// How often the compiler expects each place to run. The graph that comes out of inlining has
    /// all its probabilities, and still the shape of the source.
    fn frequencies(&mut self) -> HashMap<PlaceId, f64> {
        let steps = &self.journal.steps;
        let early = steps.split_inclusive(|step| step.name == "inline").next().unwrap_or_default();
        let mut by_place = HashMap::<_, f64>::new();
        let graph = early.iter().rev().find_map(|step| step.snapshot.as_ref()?.graph());
        let Some((graph, Schedule { cfg, .. })) = graph else { return by_place };
        let frequencies = Frequencies::new(graph, cfg);
        for &block in cfg.order() {
            // A jump is made along with the block that it leads to.
            let nodes = graph.chain(cfg.first(block)).filter(|&it| graph.role(it) != Role::Jumps);
            for place in nodes.filter_map(|node| self.place(graph.place(node))) {
                let highest = by_place.entry(place).or_default();
                *highest = highest.max(frequencies[block]);
            }
        }
        by_place
    }

    fn verdicts(&mut self, sites: &Sites<'_>) -> Vec<Verdicts> {
        let sites = sites.all(self.journal).into_iter();
        let verdicts = sites.filter_map(|site| {
            Some(Verdicts {
                place: self.place(Some(site.place))?,
                hints: site.hints,
                frequency: site.frequency.map(|it| it as f32),
                findings: site.findings,
            })
        });
        verdicts.collect()
    }

    fn steps(&mut self) -> Vec<Step> {
        let (mut steps, mut previous) = (Vec::new(), String::new());
        for step in &self.journal.steps {
            let Some((graph, schedule)) = step.snapshot.as_ref().and_then(Snapshot::graph) else {
                continue;
            };
            let text = schedule.to_text(graph);
            // The schedule is always listed, since the code is linked to its nodes.
            let is_last = step.name == "schedule";
            let graph = (is_last || text != previous)
                .then(|| self.listing(graph, schedule, text.clone(), is_last));
            steps.push(Step { name: step.name, time: table::duration(step.time), graph });
            previous = text;
        }
        steps
    }

    fn listing(
        &mut self,
        graph: &Graph,
        schedule: &Schedule,
        text: String,
        is_last: bool,
    ) -> Listing {
        let nodes =
            || schedule.cfg.order().iter().flat_map(|&block| schedule.nodes(block)).copied();
        Listing {
            text,
            ids: nodes().filter(|_| is_last).map(|node| node.as_u32()).collect(),
            places: nodes().map(|node| self.place(graph.place(node))).collect(),
            floats: nodes().map(|node| (graph.role(node) == Role::Floating).into()).collect(),
        }
    }

    fn code_line(
        &mut self,
        text: String,
        location: Option<u32>,
        bytes: Option<(u32, u32)>,
    ) -> CodeLine {
        let code = &self.journal.code;
        let node = location.and_then(|it| *code.nodes.get(it as usize)?).map(|it| it.0.as_u32());
        (text, self.place(location.and_then(|it| code.place(it))), node, bytes)
    }

    /// Cranelift prints an instruction's location before it, as in `@001f`.
    fn clif(&mut self) -> Vec<CodeLine> {
        let clif = self.journal.steps.iter().find_map(|step| match &step.snapshot {
            Some(Snapshot::Clif(text)) => Some(text.as_str()),
            _ => None,
        });
        let line = |line: &str| match line.strip_prefix('@').and_then(|it| it.split_once(' ')) {
            Some((location, rest)) => {
                let location = u32::from_str_radix(location, 16).ok();
                self.code_line(format!("  {}", rest.trim()), location, None)
            }
            None => self.code_line(line.trim().to_owned(), None, None),
        };
        clif.unwrap_or_default().lines().filter(|line| !line.is_empty()).map(line).collect()
    }

    fn machine(&mut self) -> Vec<CodeLine> {
        let (run, start) = (self.explanation.run.as_ref(), self.journal.code.extent.start);
        let lines = machine::disassemble(self.explanation, self.journal).into_iter();
        let line = |machine::Line { bytes, location, text }| {
            let samples =
                run.map_or(0, |run| run.samples_in(start + bytes.start, start + bytes.end));
            self.code_line(text, location, Some((bytes.start, samples)))
        };
        lines.map(line).collect()
    }
}
