//! Counted loops over arrays, in the shapes that the vectorizer takes and in those just beside them.
//!
//! Arrays overlap and run off both ends of memory, counters wrap, and bodies come unrolled. Each
//! loop moves through memory, so one that misses its limit ends in a trap.

mod element;

use super::Size;
use crate::random::Rng;
use crate::values::pick;
use element::{Array, CELLS, Element, Type};

const MEMORY_BYTES: i32 = 1 << 16;

pub fn generate(size: Size, rng: &mut Rng) -> String {
    let functions: String = (0..size.either(1, 4)).map(|index| function(index, rng)).collect();
    // Some memories hold few distinct values, so that comparisons for equality hold too.
    let mask = pick(rng, &[-1, -1, 0x4183_8001_c381_0083_i64]);
    format!(
        "(module
(memory (export \"memory\") 1)
(global $g (mut i32) (i32.const 77))
(start $scramble)
(func $scramble (local $p i32) (local $x i64)
  (loop $next
    (local.set $x (i64.add (i64.mul (local.get $x) (i64.const 6364136223846793005)) (i64.const 9)))
    (i64.store (local.get $p) (i64.and (i64.rotl (local.get $x) (local.get $x)) (i64.const {mask})))
    (local.set $p (i32.add (local.get $p) (i32.const 8)))
    (br_if $next (i32.ne (local.get $p) (i32.const {MEMORY_BYTES})))))
{functions})"
    )
}

/// What all copies of a loop's body have in common.
pub struct Shape {
    arrays: Vec<Array>,
    copies: i32,
    direction: i32,
}

/// A number below `bound` that depends on the function's arguments.
fn varying(bound: i32, rng: &mut Rng) -> String {
    let factor = rng.u32(..) | 1;
    let mixed =
        format!("(i32.mul (i32.add (local.get $seed) (local.get $i32)) (i32.const {factor}))");
    format!("(i32.rem_u (i32.shr_u {mixed} (i32.const 9)) (i32.const {bound}))")
}

fn increase(local: &str, ty: Type, step: i32) -> String {
    format!("(local.set {local} ({ty}.add (local.get {local}) ({ty}.const {step})))\n")
}

fn function(index: usize, rng: &mut Rng) -> String {
    let (usual, is_mixed) = (pick(rng, &CELLS), rng.bool());
    let array = |number| Array::new(number, if is_mixed { pick(rng, &CELLS) } else { usual }, rng);
    let shape = Shape {
        arrays: (0..3).map(array).collect(),
        copies: pick(rng, &[1, 1, 1, 2, 2, 3, 4, 4, 8]),
        direction: pick(rng, &[1, 1, -1]),
    };
    let (mut setup, mut steps) = (String::new(), String::new());
    for (number, array) in shape.arrays.iter().enumerate() {
        setup += &format!("(local.set $p{number} {})\n", placement(number as i32, rng));
        steps += &array.advance(shape.copies * shape.direction);
    }
    steps += &increase("$index", Type::I32, shape.copies * shape.direction);
    let stores = pick(rng, &[0, 1, 1, 1, 2]);
    let mut body: String = (0..stores).map(|number| store(&shape, number, rng)).collect();
    if stores == 0 || rng.u8(..4) == 0 {
        body += &reduction(&shape, rng);
    }
    // The last array is the one whose elements may be handed on to the next iteration.
    let (carried, ty) = (&shape.arrays[2], shape.arrays[2].cell.ty);
    let mut previous = format!("({ty}.const 1)");
    if rng.u8(..8) > 0 {
        previous = carried.load(-shape.direction);
    }
    setup += &format!("(local.set $previous {previous})\n");
    body +=
        &format!("(local.set $previous {})\n", carried.load((shape.copies - 1) * shape.direction));

    let mut exits = [String::new(), String::new()];
    for counter in 0..pick(rng, &[1, 1, 1, 2]) {
        let (start, stays) = counter_test(counter, rng);
        setup += &start;
        exits[pick(rng, &[0, 1, 1])] += &format!("(br_if $done (i32.eqz {stays}))\n");
    }
    let [before, after] = exits;
    let copies = (0..shape.copies).flat_map(|copy| Type::ALL.map(|ty| (copy, ty)));
    let held: String = copies.map(|(copy, ty)| format!("(local $held{copy}_{ty} {ty})")).collect();
    format!(
        "(func (export \"loop{index}\")
(param $seed i32) (param $i32 i32) (param $i64 i64) (param $f32 f32) (param $f64 f64)
(result i32 i64 i32 i64 i32)
(local $p0 i32) (local $p1 i32) (local $p2 i32) (local $index i32) (local $previous {ty})
(local $count0_i32 i32) (local $count0_i64 i64) (local $count1_i32 i32) (local $count1_i64 i64)
(local $limit0_i32 i32) (local $limit0_i64 i64) (local $limit1_i32 i32) (local $limit1_i64 i64)
(local $total_i32 i32) (local $total_i64 i64) {held}
(local.set $total_i32 (local.get $i32)) (local.set $total_i64 (local.get $i64))
{setup}(block $done (loop $next\n{before}{body}{steps}{after}(br $next)))
(local.get $total_i32) (local.get $total_i64)
(local.get $count0_i32) (local.get $count0_i64) (local.get $p0))\n"
    )
}

/// Where an array starts: on its own, at or near the first one, or close to an end of memory.
fn placement(number: i32, rng: &mut Rng) -> String {
    let (start, spread) = match rng.u8(..24) {
        0 => (format!("(i32.const {})", MEMORY_BYTES - 900), 900),
        1 => ("(i32.const -40)".into(), 900),
        2..6 if number > 0 => ("(i32.sub (local.get $p0) (i32.const 40))".into(), 80),
        6 if number > 0 => ("(i32.sub (local.get $p0) (i32.const 400))".into(), 800),
        7 | 8 if number > 0 => return "(local.get $p0)".into(),
        _ => (format!("(i32.const {})", 16_000 + 16_000 * number), 64),
    };
    format!("(i32.add {start} {})", varying(spread, rng))
}

/// The code that starts a counter, and a condition that steps it and holds while the loop goes on.
fn counter_test(number: usize, rng: &mut Rng) -> (String, String) {
    let ty = pick(rng, &[Type::I32, Type::I32, Type::I64]);
    let (count, limit) = (format!("$count{number}_{ty}"), format!("$limit{number}_{ty}"));
    let step = pick(rng, &[1, 1, 2, 3, 4, 12, -1, -1, -4]);
    let edge = if ty == Type::I32 { i32::MAX.into() } else { i64::MAX };
    let start = pick(rng, &[0, 0, 0, 5000, 5000, -100, edge - 100, -edge + 100]);
    let mut passes =
        format!("(i32.add {} (i32.const 1))", varying(pick(rng, &[40, 200, 200]), rng));
    if ty == Type::I64 {
        passes = format!("(i64.extend_i32_u {passes})");
    }
    let orders =
        if step > 0 { ["lt_s", "lt_u", "le_s", "le_u"] } else { ["gt_s", "gt_u", "ge_s", "ge_u"] };
    let relation = if rng.bool() { "ne" } else { pick(rng, &orders) };
    let slack = if relation == "ne" { 0 } else { rng.i64(-2..3) };
    let distance = format!("({ty}.mul {passes} ({ty}.const {step}))");
    let setup = format!(
        "(local.set {count} ({ty}.const {start}))
(local.set {limit} ({ty}.add ({ty}.const {}) {distance}))\n",
        start + slack
    );
    let stepped = format!("(local.tee {count} ({ty}.add (local.get {count}) ({ty}.const {step})))");
    (setup, format!("({ty}.{relation} {stepped} (local.get {limit}))"))
}

/// Each copy's value of one random expression. Now and then one copy is not like the others.
fn copies(shape: &Shape, ty: Type, rng: &mut Rng) -> Vec<String> {
    let (seed, odd_one) = (rng.u64(..), rng.i32(0..20 * shape.copies));
    let depth = pick(rng, &[0, 1, 1, 2, 2, 3]);
    let value = |copy| {
        let rng = Rng::with_seed(seed ^ u64::from(copy == odd_one));
        Element { shape, copy, rng }.observable(ty, depth)
    };
    (0..shape.copies).map(value).collect()
}

/// The copies of a store, in any order, and perhaps only after all their values are computed.
fn store(shape: &Shape, number: usize, rng: &mut Rng) -> String {
    let array = &shape.arrays[if rng.u8(..8) == 0 { 0 } else { number }];
    let (ty, offset, is_held) = (array.cell.ty, pick(rng, &[0, 0, 0, 1, -1, 20]), rng.u8(..4) == 0);
    let mut values: Vec<_> = (0..).zip(copies(shape, ty, rng)).collect();
    if rng.u8(..6) == 0 {
        rng.shuffle(&mut values);
    }
    let (mut computed, mut stored) = (String::new(), String::new());
    for (copy, mut value) in values {
        if is_held {
            computed += &format!("(local.set $held{copy}_{ty} {value})\n");
            value = format!("(local.get $held{copy}_{ty})");
        }
        stored += &array.store(offset + copy * shape.direction, &value);
    }
    computed + &stored
}

fn reduction(shape: &Shape, rng: &mut Rng) -> String {
    let ty = pick(rng, &[Type::I32, Type::I32, Type::I64]);
    let op = pick(
        rng,
        &["add", "add", "add", "sub", "and", "or", "xor", "lt_s", "lt_u", "gt_s", "ge_u"],
    );
    let total = format!("(local.get $total_{ty})");
    let narrowed =
        [format!("({ty}.and {total} ({ty}.const 255))"), format!("({ty}.extend16_s {total})")];
    let mut seed = if rng.u8(..5) == 0 { pick(rng, &narrowed) } else { total.clone() };
    let step = |value: String| {
        let old = std::mem::replace(&mut seed, total.clone());
        let new = match op.contains('_') {
            true => format!("(select {value} {old} ({ty}.{op} {value} {old}))"),
            false => format!("({ty}.{op} {old} {value})"),
        };
        format!("(local.set $total_{ty} {new})\n")
    };
    copies(shape, ty, rng).into_iter().map(step).collect()
}
