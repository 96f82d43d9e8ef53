//! Adds the vector loops, and hands their results to the scalar loop.
//!
//! Each stream gets one `i32` pointer, and its accesses static offsets. So they fold into addressing
//! modes, and stay inside the memory's reservation even when the checks are misspeculated.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use sealift_ir::hints::Frequency;
use sealift_ir::{Access, Graph, NodeId, Nodes, Op, Probability, Relation, Sign, Type};

use super::Vectorization;
use super::entry::Entry;
use super::kernel::Variable;
use super::recipe::{Partial, Step, StepId, vector_constant};
use super::reductions::Reduction;
use super::streams::Place;
use super::terms::{Term, TermId, range};

/// The values of a recipe's steps.
type Values = SecondaryMap<StepId, Option<NodeId>>;

pub(super) fn vector_loops(graph: &mut Graph, plan: &Vectorization<'_>) {
    let phis = Nodes::from_slice(graph.pinned(plan.body.begin));
    let scalar_entry = graph.inputs(plan.body.begin)[0];
    graph.cut_before(scalar_entry);
    let mut entry = Entry::new(graph, plan);
    let count = entry.check();
    let mut emitter = Emitter { entry, plan, steady: Values::new() };
    let partials = emitter.loops(count);
    emitter.update_counters(count);
    let mut values = emitter.results(&phis, count, &partials);

    let refused = emitter.entry.refused;
    if !graph.inputs(refused).is_empty() {
        let unchanged: Nodes = phis.iter().map(|&phi| graph.phi_values(phi)[0]).collect();
        values = join(graph, &values, refused, &unchanged);
    }
    graph.continue_at(scalar_entry);
    phis.iter().zip(values).for_each(|(&phi, value)| graph.set_phi_value(phi, 0, value));
    // What is left to the scalar loop is too little to unroll.
    graph.set_hint(plan.body.begin, Some(Frequency::NeverOptimize));
    let last_exit = plan.trace.exits.last().expect("the loop has an exit");
    last_exit.expect_passes(graph, f64::from(plan.round.max(2)) / 2.0);
}

/// Jumps to a new merge or loop, moves on to it, and gives its phis, which start as `values`.
fn enter(graph: &mut Graph, op: Op, values: &[NodeId]) -> (NodeId, Nodes) {
    let merge = graph.add_merge(op);
    let phi = |&value: &NodeId| graph.pin(Op::Phi, graph.ty(value).storage(), &[merge]);
    let phis = values.iter().map(phi).collect();
    graph.jump(merge, values);
    graph.move_after(merge);
    (merge, phis)
}

/// Merges the open ends at the cursor and at `other`, each with its values.
fn join(graph: &mut Graph, values: &[NodeId], other: NodeId, other_values: &[NodeId]) -> Nodes {
    let (merge, phis) = enter(graph, Op::Merge, values);
    graph.move_after(other);
    graph.jump(merge, other_values);
    graph.move_after(merge);
    phis
}

struct Emitter<'a> {
    entry: Entry<'a>,
    plan: &'a Vectorization<'a>,
    steady: Values,
}

/// The variables of one vector loop.
struct Round {
    pointers: Nodes,
    /// How many elements lie between the round's first and the one that the pointers are for.
    lead: i64,
    /// The first vector of each induction term, and its step.
    inductions: FxHashMap<(TermId, Type), (NodeId, NodeId)>,
}

impl Emitter<'_> {
    /// Runs `count` iterations, and gives the vectors of the reductions.
    fn loops(&mut self, count: NodeId) -> Nodes {
        let plan = self.plan;
        for (id, (step, ty, is_steady)) in &plan.recipe.steps {
            self.steady[id] = match step {
                &Step::Steady(value) => Some(self.entry.value(value)),
                Step::Op(op, inputs) if *is_steady => {
                    let inputs: Nodes = inputs.iter().filter_map(|&it| self.steady[it]).collect();
                    Some(self.entry.graph.value(*op, *ty, &inputs))
                }
                _ => None,
            };
        }
        let graph = &mut *self.entry.graph;
        let start = |it: &Partial| graph.value(identity(it), it.lanes, &[]);
        let mut partials: Nodes = plan.recipe.partials.iter().map(start).collect();
        let (zero, long) = (graph.constant(Type::I32, 0), plan.round * plan.unrolling);
        let middle = graph.binary_const(Op::And, count, -i64::from(long));
        let long_rounds = (plan.expected_iterations / f64::from(long)).max(4.0);
        if plan.unrolling == 1 {
            return self.vector_loop(long, [zero, count], long_rounds, &partials);
        }
        let short = (plan.round, [middle, count], f64::from(plan.unrolling) / 2.0 + 1.0);
        for (iterations, [from, to], rounds) in [(long, [zero, middle], long_rounds), short] {
            let has_work = self.entry.graph.compare(Relation::Ne, from, to);
            let [run, skip] = self.entry.graph.branch(has_work, Probability::from_f64(0.75));
            self.entry.graph.move_after(run);
            let gathered = self.vector_loop(iterations, [from, to], rounds, &partials);
            partials = join(self.entry.graph, &gathered, skip, &partials);
        }
        partials
    }

    /// Runs a range of iterations that is not empty, in rounds of `iterations`.
    fn vector_loop(
        &mut self,
        iterations: u32,
        [from, to]: [NodeId; 2],
        expected_rounds: f64,
        partials: &[NodeId],
    ) -> Nodes {
        let (plan, streams) = (self.plan, &self.plan.trace.streams);
        let elements = i64::from(iterations * streams.copies);
        // Offsets are never negative, so descending pointers are for the round's last iteration.
        let lead = if streams.direction > 0 { 0 } else { elements - i64::from(streams.copies) };
        let base = |stream: usize| {
            streams.moved(Place { stream, displacement: streams.all[stream].base }, lead)
        };
        let pointers = (0..streams.all.len()).map(|stream| self.entry.address(base(stream), from));
        let mut starts: Nodes = pointers.collect();
        let end = self.entry.address(base(0), to);
        let mut inductions = Vec::new();
        for (step, lanes, _) in plan.recipe.steps.values() {
            if let &Step::Induction(term, 0) = step {
                let (first, step) = self.induction(term, *lanes, from);
                starts.push(first);
                inductions.push(((term, *lanes), step));
            }
        }
        starts.extend_from_slice(partials);

        let (header, phis) = enter(self.entry.graph, Op::LoopBegin, &starts);
        self.entry.graph.set_hint(header, Some(Frequency::NeverOptimize));
        let (pointers, rest) = phis.split_at(streams.all.len());
        let (firsts, partials) = rest.split_at(inductions.len());
        let by_term = inductions.iter().zip(firsts).map(|(&(key, step), &it)| (key, (it, step)));
        let round = Round { pointers: pointers.into(), lead, inductions: by_term.collect() };
        let gathered = self.round(&round, elements, partials);

        let graph = &mut *self.entry.graph;
        let mut next = Nodes::new();
        for (&pointer, stream) in pointers.iter().zip(&streams.all) {
            next.push(graph.binary_const(Op::Add, pointer, stream.step * i64::from(iterations)));
        }
        for (&((_, lanes), step), &first) in inductions.iter().zip(firsts) {
            next.push(stepped(graph, lanes, first, step, elements));
        }
        next.extend_from_slice(&gathered);
        let goes_on = graph.compare(Relation::Ne, next[0], end);
        let [again, done] =
            graph.branch(goes_on, Probability::from_f64(1.0 - 1.0 / expected_rounds));
        graph.move_after(again);
        graph.jump(header, &next);
        graph.move_after(done);
        gathered
    }

    /// The first vector of an induction term in the iteration with this number, and the term's step.
    fn induction(&mut self, term: TermId, lanes: Type, iteration: NodeId) -> (NodeId, NodeId) {
        let (plan, streams, ty) = (self.plan, &self.plan.trace.streams, lanes.lane());
        let Term::Induction(affine) = &plan.kernel.terms[term].term else {
            unreachable!("the step is for an induction term")
        };
        let (start, step) = (self.entry.sum(&affine.start, ty), self.entry.sum(&affine.step, ty));
        let stride = self.entry.graph.binary_const(Op::Mul, step, streams.copies.into());
        let start = self.entry.advance(start, stride, iteration);
        let graph = &mut *self.entry.graph;
        let last = i64::from(plan.recipe.elements) - 1;
        let element = |lane| if streams.direction > 0 { lane } else { last - lane };
        let elements = graph.value(vector_constant(lanes, element), lanes, &[]);
        let [starts, steps] = [start, step].map(|scalar| graph.value(Op::Splat, lanes, &[scalar]));
        let offsets = graph.value(Op::Mul, lanes, &[steps, elements]);
        (graph.value(Op::Add, lanes, &[starts, offsets]), step)
    }

    /// Follows the recipe as often as it takes for this many elements.
    fn round(&mut self, round: &Round, elements: i64, partials: &[NodeId]) -> Nodes {
        let recipe = &self.plan.recipe;
        let mut gathered = Nodes::new();
        for first in (0..elements).step_by(recipe.elements as usize) {
            let mut values = self.steady.clone();
            for (index, partial) in recipe.partials.iter().enumerate() {
                let value = self.step(round, first, &mut values, partial.value);
                match gathered.get_mut(index) {
                    Some(sum) => *sum = combine(self.entry.graph, partial, *sum, value),
                    None => gathered.push(value),
                }
            }
            let mut stores = Vec::new();
            for (place, vectors) in &recipe.stores {
                for (number, &vector) in (0..).zip(vectors) {
                    let value = self.step(round, first, &mut values, vector);
                    stores.push((self.access(round, first, *place, number), value));
                }
            }
            for ((pointer, access), value) in stores {
                self.entry.graph.append(Op::Store(access), Type::Void, &[pointer, value]);
            }
        }
        // Only one operation in each round waits for the round before.
        let all = recipe.partials.iter().zip(partials).zip(gathered);
        all.map(|((partial, &old), new)| combine(self.entry.graph, partial, old, new)).collect()
    }

    /// A step's value for the elements from `first` on.
    fn step(&mut self, round: &Round, first: i64, values: &mut Values, id: StepId) -> NodeId {
        if let Some(value) = values[id] {
            return value;
        }
        let (ref step, ty, _) = self.plan.recipe.steps[id];
        let value = match *step {
            Step::Steady(value) => self.entry.value(value),
            Step::Load(place, number) => {
                let (pointer, access) = self.access(round, first, place, number);
                self.entry.graph.append(Op::Load(access), ty, &[pointer])
            }
            Step::Induction(term, number) => {
                let (vector, step) = round.inductions[&(term, ty)];
                let within =
                    self.plan.trace.streams.direction * i64::from(number * 128 / ty.bits());
                stepped(self.entry.graph, ty, vector, step, first + within)
            }
            Step::Op(op, ref inputs) => {
                let inputs: Nodes =
                    inputs.iter().map(|&input| self.step(round, first, values, input)).collect();
                self.entry.graph.value(op, ty, &inputs)
            }
        };
        values[id] = Some(value);
        value
    }

    /// How to reach one of the vectors that hold the elements from `first` on.
    fn access(&self, round: &Round, first: i64, place: Place, number: u32) -> (NodeId, Access) {
        let streams = &self.plan.trace.streams;
        let last = first + i64::from(self.plan.recipe.elements) - 1;
        let lowest =
            streams.moved(place, if streams.direction > 0 { first } else { last } - round.lead);
        let offset = (lowest.displacement - streams.all[place.stream].base) as u32 + 16 * number;
        let access =
            Access { memory: self.entry.memory(), offset, bytes: 16, sign: Sign::Unsigned };
        (round.pointers[place.stream], access)
    }

    /// Adds to a profile's counters what `count` scalar iterations would have.
    fn update_counters(&mut self, count: NodeId) {
        for &(counter, each) in &self.plan.trace.counts {
            let iterations = self.entry.resize(count, Type::I64);
            let amount = self.entry.graph.binary_const(Op::Mul, iterations, each);
            self.entry.graph.append(Op::Count(counter), Type::Void, &[amount]);
        }
    }

    /// The values of the scalar loop's phis after `count` iterations.
    fn results(&mut self, phis: &[NodeId], count: NodeId, vectors: &[NodeId]) -> Nodes {
        let plan = self.plan;
        let mut partials = plan.recipe.partials.iter().zip(vectors);
        let result = |(&phi, variable): (&NodeId, &Variable)| {
            let (start, ty) = (self.entry.value(phi), self.entry.graph.ty(phi));
            match variable {
                Variable::Induction(step) => {
                    let step = self.entry.sum(step, ty);
                    self.entry.advance(start, step, count)
                }
                &Variable::Carried { load, place, .. } => self.entry.reload(load, place, count),
                Variable::Reduction(reduction) => {
                    let seed = self.seed(reduction, start);
                    partials.by_ref().take(reduction.inputs.len()).fold(
                        seed,
                        |sum, (it, &vector)| {
                            let scalar = across_lanes(self.entry.graph, it, vector, ty);
                            self.entry.graph.binary(reduction.op, sum, scalar)
                        },
                    )
                }
            }
        };
        phis.iter().zip(&plan.kernel.variables).map(result).collect()
    }

    fn seed(&mut self, reduction: &Reduction, start: NodeId) -> NodeId {
        let (graph, terms) = (&mut *self.entry.graph, &self.plan.kernel.terms);
        match terms.parts(reduction.seed) {
            Some((op, &[_, mask])) => graph.binary_const(op, start, terms[mask].stamp.min()),
            Some((op, _)) => graph.value(op, graph.ty(start), &[start]),
            None => start,
        }
    }
}

/// The vector of an induction term this many elements later.
fn stepped(graph: &mut Graph, lanes: Type, vector: NodeId, step: NodeId, elements: i64) -> NodeId {
    if elements == 0 {
        return vector;
    }
    let distance = graph.binary_const(Op::Mul, step, elements);
    let distances = match graph.as_const(distance) {
        Some(distance) => graph.value(vector_constant(lanes, |_| distance), lanes, &[]),
        None => graph.value(Op::Splat, lanes, &[distance]),
    };
    graph.value(Op::Add, lanes, &[vector, distances])
}

fn combine(graph: &mut Graph, partial: &Partial, a: NodeId, b: NodeId) -> NodeId {
    graph.value(partial.op, partial.lanes, &[a, b])
}

/// The vector that changes nothing when it is combined with another.
fn identity(partial: &Partial) -> Op {
    let lane = match partial.op {
        Op::And | Op::Min(Sign::Unsigned) => -1,
        Op::Min(sign) => range(partial.lanes.bits(), sign).1,
        Op::Max(sign) => range(partial.lanes.bits(), sign).0,
        _ => 0,
    };
    vector_constant(partial.lanes, |_| lane)
}

/// Combines a vector's lanes into a scalar of type `ty`.
fn across_lanes(graph: &mut Graph, partial: &Partial, mut vector: NodeId, ty: Type) -> NodeId {
    let Partial { lanes, sign, .. } = *partial;
    for bytes in [8, 4, 2, 1].into_iter().filter(|&bytes| u32::from(bytes) * 8 >= lanes.bits()) {
        let rotate = Op::Shuffle(std::array::from_fn(|at| (at as u8 + bytes) % 16));
        let rotated = graph.value(rotate, Type::V128, &[vector, vector]);
        vector = combine(graph, partial, vector, rotated);
    }
    let lane = graph.value(Op::ExtractLane(lanes, 0, sign), lanes.lane(), &[vector]);
    if lanes.lane() == ty { lane } else { graph.value(Op::Extend(sign), ty, &[lane]) }
}
