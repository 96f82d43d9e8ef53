//! The mappings of lazy code, and their names in a perf map.

use std::fs;
use std::ops::Range;

use sealift::Options;

use crate::laziness::without_compiling_ahead;
use crate::{lazy, start};

/// Runs a module, and gives the extent that the perf map shows for each of `names`.
fn run_and_locate<const N: usize>(
    text: &str,
    options: Options,
    names: [&str; N],
    inspect: impl FnOnce([Range<usize>; N]),
) {
    let (mut store, instance) = start(text, Options { perf_map: true, ..options });
    instance.get_typed_func::<(), ()>(&store, "run").unwrap().call(&mut store, ()).unwrap();
    let map = fs::read_to_string(format!("/tmp/perf-{}.map", std::process::id())).unwrap();
    inspect(names.map(|name| {
        let line = map.lines().find(|line| line.ends_with(&format!(" {name}"))).unwrap();
        let mut numbers = line.split(' ').map(|it| usize::from_str_radix(it, 16).unwrap());
        let start = numbers.next().unwrap();
        start..start + numbers.next().unwrap()
    }));
}

/// The permissions of each mapping of this process.
fn mappings() -> Vec<(Range<usize>, String)> {
    let parse = |line: &str| {
        let (range, rest) = line.split_once(' ').unwrap();
        let (start, end) = range.split_once('-').unwrap();
        let [start, end] = [start, end].map(|it| usize::from_str_radix(it, 16).unwrap());
        (start..end, rest[..3].to_owned())
    };
    fs::read_to_string("/proc/self/maps").unwrap().lines().map(parse).collect()
}

#[test]
fn a_perf_map_names_code_that_is_executable_and_never_writable() {
    for (options, name) in [(lazy(), "soon"), (Options::default(), "now")] {
        let text = format!(r#"(module (func (@name "{name}\n0 1 forged") (export "run")))"#);
        run_and_locate(&text, options, [&format!("{name}\\n0 1 forged")], |[code]| {
            let mappings = mappings();
            let own = mappings.iter().find(|(range, _)| range.contains(&code.start)).unwrap();
            assert_eq!(own.1, "r-x");
            assert!(mappings.iter().all(|(_, access)| access != "rwx"));
        });
    }
}

#[test]
fn a_call_goes_straight_to_its_callee_after_the_first() {
    let mut options = lazy();
    options.passes.disable("inline").unwrap();
    // Of several calls on x86-64, some lie within a word and so can be patched in shared code.
    let text = r#"(module (func $callee)
      (func $caller (export "run") (call $callee) (call $callee) (call $callee) (call $callee)))"#;
    without_compiling_ahead(|| {
        run_and_locate(text, options, ["caller", "callee"], |[caller, callee]| {
            // SAFETY: the module is alive, its code is readable, and nothing is compiling.
            let code =
                unsafe { std::slice::from_raw_parts(caller.start as *const u8, caller.len()) };
            let calls_directly = |(offset, bytes): (usize, &[u8])| {
                let distance = callee.start.wrapping_sub(caller.start + offset) as u32;
                match cfg!(target_arch = "aarch64") {
                    true => bytes == (0x9400_0000 | distance >> 2 & 0x03ff_ffff).to_le_bytes(),
                    false => bytes == distance.wrapping_sub(4).to_le_bytes(),
                }
            };
            assert!(code.windows(4).enumerate().any(calls_directly));
        });
    });
}
