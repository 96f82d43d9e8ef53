//! Plots, as inline SVG that the page's style colours.

use maud::{Markup, html};

use crate::bench::metric::{Metric, Unit};
use crate::bench::record::Variant;
use crate::bench::statistics::{Estimate, outliers};

/// As many as the style sheet defines.
const COLOURS: usize = 6;
const TICKS: f64 = 5.0;

/// Maps a range of values onto a range of coordinates.
#[derive(Clone, Copy)]
struct Scale {
    values: [f64; 2],
    coordinates: [f64; 2],
}

impl Scale {
    /// A value outside the range lands on its edge.
    fn at(self, value: f64) -> f64 {
        let ([low, high], [start, end]) = (self.values, self.coordinates);
        let share = ((value - low) / (high - low)).clamp(0.0, 1.0);
        (10.0 * (start + share * (end - start))).round() / 10.0
    }
}

/// The least of 1, 2 and 5 times a power of ten that reaches `value`.
fn round_up(value: f64) -> f64 {
    let power = 10f64.powf(value.log10().floor());
    power * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= value).unwrap_or(10.0)
}

/// One variant's processes.
pub struct Series<'a> {
    colour: usize,
    pub name: &'a str,
    pub values: Vec<f64>,
    estimate: Estimate,
}

impl<'a> Series<'a> {
    pub fn new(index: usize, variant: &'a Variant, metric: Metric) -> Self {
        let (values, estimate) = (variant.values(metric), variant.estimate(metric));
        Self { colour: index % COLOURS, name: &variant.name, values, estimate }
    }

    pub fn class(&self) -> String {
        format!("series-{}", self.colour)
    }

    /// Each value, and whether it is an outlier.
    fn points(&self) -> impl Iterator<Item = (f64, bool)> {
        self.values.iter().copied().zip(outliers(&self.values))
    }
}

const TOP: f64 = 10.0;
const BOTTOM: f64 = 220.0;
const TIMELINE: [f64; 2] = [76.0, 680.0];
const DISTRIBUTIONS: [f64; 2] = [710.0, 996.0];

/// Every process in the order of the rounds, and beside them each variant's distribution.
pub fn processes(all: &[Series], unit: Unit) -> Markup {
    // One outlier must not flatten the rest, so it is drawn at the edge.
    let usual = all.iter().flat_map(Series::points).filter(|&(_, is_outlier)| !is_outlier);
    let (low, high) =
        usual.fold((f64::MAX, 0.0f64), |(low, high), (value, _)| (low.min(value), high.max(value)));
    let step = round_up((high - low).max(high / 100.0) / TICKS);
    let [first, last] = [(low / step).floor() as u64, (high / step).floor() as u64 + 1];
    let y = Scale { values: [first, last].map(|n| n as f64 * step), coordinates: [BOTTOM, TOP] };
    let (size, symbol) = unit.scale(high);
    let decimals = (-(step / size * 1.001).log10().floor()).max(0.0) as usize;

    let rounds = all.iter().map(|series| series.values.len()).max().unwrap_or(0);
    let x = Scale { values: [-0.5, rounds as f64 - 0.5], coordinates: TIMELINE };
    let columns = Scale { values: [0.0, all.len() as f64], coordinates: DISTRIBUTIONS };
    html! {
        svg.plot viewBox="0 0 1000 248" role="img" aria-label="The time of each process" {
            @for tick in (first..=last).map(|n| n as f64 * step) {
                @for [start, end] in [TIMELINE, DISTRIBUTIONS] {
                    line.grid x1=(start) x2=(end) y1=(y.at(tick)) y2=(y.at(tick)) {}
                }
                text.end x=(TIMELINE[0] - 8.0) y=(y.at(tick) + 4.0) {
                    (format!("{:.decimals$} {symbol}", tick / size))
                }
            }
            text.middle x=(f64::midpoint(TIMELINE[0], TIMELINE[1])) y="242" {
                "each process in order; outliers are hollow, and may lie beyond the scale"
            }
            text.middle x=(f64::midpoint(DISTRIBUTIONS[0], DISTRIBUTIONS[1])) y="242" {
                "distribution, estimate and interval"
            }
            @for (index, series) in all.iter().enumerate() {
                g.(series.class()) {
                    (timeline(series, x, y, unit))
                    (distribution(series, [index, index + 1].map(|n| columns.at(n as f64)), y))
                }
            }
        }
    }
}

fn timeline(series: &Series, x: Scale, y: Scale, unit: Unit) -> Markup {
    let points = series.values.iter().enumerate();
    let path: Vec<_> =
        points.map(|(n, &value)| format!("{},{}", x.at(n as f64), y.at(value))).collect();
    html! {
        polyline.trace points=(path.join(" ")) {}
        @for (round, (value, is_outlier)) in series.points().enumerate() {
            circle.outlier[is_outlier] cx=(x.at(round as f64)) cy=(y.at(value)) r="3" {
                title { "Round " (round + 1) ": " (unit.show(value)) }
            }
        }
    }
}

/// A histogram that is mirrored about the middle of its column.
fn distribution(series: &Series, [left, right]: [f64; 2], y: Scale) -> Markup {
    const BINS: usize = 30;
    const BIN_HEIGHT: f64 = (BOTTOM - TOP) / BINS as f64;
    let mut counts = [0u32; BINS];
    for &value in &series.values {
        counts[(((y.at(value) - TOP) / BIN_HEIGHT) as usize).min(BINS - 1)] += 1;
    }
    let (middle, reach) = (f64::midpoint(left, right), (0.4 * (right - left)).min(50.0));
    let fullest = counts.into_iter().max().unwrap_or(1);
    let half_width = Scale { values: [0.0, fullest.into()], coordinates: [0.0, reach] };
    let level = y.at(series.estimate.estimate);
    html! {
        @for (bin, &count) in counts.iter().enumerate().filter(|&(_, &count)| count > 0) {
            @let half = half_width.at(count.into());
            rect.bin x=(middle - half) y=(TOP + bin as f64 * BIN_HEIGHT)
                width=(2.0 * half) height=(BIN_HEIGHT - 1.0) {}
        }
        line.estimate x1=(middle - reach) x2=(middle + reach) y1=(level) y2=(level) {}
        @if let Some([low, high]) = series.estimate.interval.map(|ends| ends.map(|end| y.at(end))) {
            path.whisker d=(format!("M{middle},{low}h-6h12h-6V{high}h-6h12")) {}
        }
    }
}

/// A logarithmic axis with 1 in its middle, which the rows of a table share.
pub struct RatioAxis {
    /// The ratio at its right end.
    limit: f64,
}

impl RatioAxis {
    const BOX: &str = "0 0 220 20";

    /// One that holds the estimates. A very wide interval runs off its ends.
    pub fn around(ratios: &[Estimate]) -> Self {
        let furthest = ratios.iter().map(|ratio| ratio.estimate.ln().abs()).fold(0.08, f64::max);
        let limit = (1.2 * furthest).exp();
        Self { limit: if limit < 2.0 { 1.0 + round_up(limit - 1.0) } else { round_up(limit) } }
    }

    fn at(&self, ratio: f64) -> f64 {
        let reach = self.limit.ln();
        Scale { values: [-reach, reach], coordinates: [5.0, 215.0] }.at(ratio.ln())
    }

    pub fn labels(&self) -> Markup {
        let limit = (100.0 * self.limit).round() / 100.0;
        html! {
            svg viewBox=(Self::BOX) aria-hidden="true" {
                text x="0" y="15" { "÷" (limit) }
                text.middle x=(self.at(1.0)) y="15" { "equal" }
                text.end x="220" y="15" { "×" (limit) }
            }
        }
    }

    pub fn mark(&self, ratio: Estimate) -> Markup {
        html! {
            svg viewBox=(Self::BOX) aria-hidden="true" {
                line.equal x1=(self.at(1.0)) x2=(self.at(1.0)) y1="-8" y2="28" {}
                @if let Some([low, high]) = ratio.interval {
                    line.span x1=(self.at(low)) x2=(self.at(high)) y1="10" y2="10" {}
                }
                circle cx=(self.at(ratio.estimate)) cy="10" r="3.5" {}
            }
        }
    }
}
