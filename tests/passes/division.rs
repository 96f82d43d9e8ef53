//! Compiled division by constants agrees with Rust's.

use std::fmt::Write;

use sealift::{Extern, Options, RuntimeError, Store, Value};

/// What dividends are masked with. One that is known not to be negative gets shorter code.
const MASKS: [i128; 2] = [-1, i32::MAX as i128];

fn wrap(bits: u32, value: i128) -> i128 {
    value << (128 - bits) >> (128 - bits)
}

/// Small numbers, the neighbours of each power of two, and random numbers of every length.
fn numbers(bits: u32, random: &mut fastrand::Rng) -> Vec<i128> {
    let powers = (0..bits).flat_map(|log| [-1, 0, 1].map(|distance| (1 << log) + distance));
    let drawn = (0..bits).map(|shift| i128::from(random.u64(..) >> shift));
    let magnitudes = (0..15).chain([641, 1000, 1_000_000_007]).chain(powers).chain(drawn);
    magnitudes.flat_map(|it| [wrap(bits, it), wrap(bits, -it)]).collect()
}

fn divide(bits: u32, operator: &str, dividend: i128, divisor: i128) -> Result<i128, &'static str> {
    let read =
        |value: i128| if operator.ends_with('u') { value & ((1 << bits) - 1) } else { value };
    match (operator, read(dividend), read(divisor)) {
        (_, _, 0) => Err("integer divide by zero"),
        ("div_s", a, b) if a / b == 1 << (bits - 1) => Err("integer overflow"),
        ("div_s" | "div_u", a, b) => Ok(wrap(bits, a / b)),
        (_, a, b) => Ok(wrap(bits, a % b)),
    }
}

/// A function for each divisor, exported under its index.
fn module(bits: u32, operator: &str, mask: i128, divisors: &[i128]) -> String {
    let mut text = String::new();
    for (index, divisor) in divisors.iter().enumerate() {
        writeln!(
            text,
            "(func (export \"{index}\") (param i{bits}) (result i{bits})
               local.get 0 i{bits}.const {mask} i{bits}.and
               i{bits}.const {divisor} i{bits}.{operator})"
        )
        .unwrap();
    }
    text
}

fn check(bits: u32, operator: &str, mask: i128) {
    let random = &mut fastrand::Rng::with_seed(bits.into());
    let (divisors, dividends) = (numbers(bits, random), numbers(bits, random));
    let compilation =
        sealift::compile(module(bits, operator, mask, &divisors), &Options::default());
    let mut store = Store::new();
    let instance = store.instantiate(&compilation.unwrap().load().unwrap(), &[]).unwrap();
    let value = |it: i128| if bits == 32 { Value::I32(it as i32) } else { Value::I64(it as i64) };

    for (index, &divisor) in divisors.iter().enumerate() {
        let function = store.export(instance, &index.to_string()).and_then(Extern::function);
        // An inexact reciprocal first shows beside the greatest multiples of the divisor.
        let limits = [i32::MAX.into(), 1 << (bits - 1), -1 << (bits - 1), (1 << bits) - 1];
        let multiples = limits.map(|limit: i128| limit - limit.checked_rem(divisor).unwrap_or(0));
        let critical = multiples.into_iter().flat_map(|it| [it - 1, it, it + 1]);
        for dividend in critical.map(|it| wrap(bits, it)).chain(dividends.iter().copied()) {
            let expected = divide(bits, operator, dividend & mask, divisor);
            let found = match store.call(function.unwrap(), &[value(dividend)]) {
                Err(RuntimeError::Trap(trap)) => Err(trap.kind.to_string()),
                results => Ok(results.unwrap()[0]),
            };
            let expected = expected.map(value).map_err(String::from);
            assert_eq!(found, expected, "i{bits}.{operator} of {dividend} & {mask} by {divisor}");
        }
    }
}

#[test]
fn division_by_constants_agrees_with_rust() {
    for bits in [32, 64] {
        for operator in ["div_s", "div_u", "rem_s", "rem_u"] {
            MASKS.into_iter().for_each(|mask| check(bits, operator, mask));
        }
    }
}
