//! What a guest is given, and how it ends.

use std::collections::HashSet;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use super::*;
use crate::artifact::ValueType::{I32, I64};
use crate::wasi::{ConfigError, Exit};

#[test]
fn signatures_follow_from_the_rust_types() {
    let signature = |name| {
        let function = FUNCTIONS.iter().find(|function| function.name == name).unwrap();
        (function.params, function.results)
    };
    assert_eq!(FUNCTIONS.len(), 46);
    assert_eq!(signature("proc_exit"), (&[I32][..], &[][..]));
    assert_eq!(signature("sched_yield"), (&[][..], &[I32][..]));
    assert_eq!(signature("path_open").0, [I32, I32, I32, I32, I32, I64, I64, I32, I32]);
}

#[test]
fn the_guest_sees_exactly_its_arguments_and_variables() {
    let env = [("A", "old"), ("B", "x=y"), ("A", "new")].map(|(k, v)| (k.into(), v.into())).into();
    let args = vec![OsString::from_vec(vec![0xff]), "".into()];
    let mut guest = Guest::with(Config { args, env, dirs: Vec::new() });
    assert_eq!(call!(guest.environ_sizes_get(OUT, 4)), Ok(2));
    assert_eq!(call!(guest.environ_get(OUT, 16)), Ok(16));
    assert_eq!((guest.load(4, 4), &guest.memory[16..28]), (22, &b"B=x=y\0A=new\0"[..]));
    call!(guest.args_get(OUT, 16)).unwrap();
    assert_eq!((guest.load(4, 4), &guest.memory[16..19]), (18, &[0xff, 0, 0][..]));
}

#[test]
fn a_bad_configuration_names_its_cause() {
    let error = |config| Wasi::new(&config).unwrap_err();
    let args = vec!["a\0b".into()];
    assert!(matches!(error(Config { args, ..Config::default() }), ConfigError::Nul(_)));
    let env = vec![("a=b".into(), "c".into())];
    assert!(matches!(error(Config { env, ..Config::default() }), ConfigError::VariableName(_)));
    let host = Guest::new().host("missing").into();
    let dirs = vec![Preopen { host, guest: "/".into(), read_only: false }];
    assert!(error(Config { dirs, ..Config::default() }).to_string().contains("missing"));
}

#[test]
fn exiting_and_fatal_signals_end_the_guest() {
    let mut guest = Guest::new();
    for (name, argument, code) in [("proc_exit", 33, 33), ("proc_raise", 6, 134)] {
        let function = FUNCTIONS.iter().find(|function| function.name == name).unwrap();
        assert_eq!((function.call)(&mut guest.wasi, &mut [], &mut [argument]), Err(Exit(code)));
    }
}

#[test]
fn no_random_bytes_are_given_twice() {
    let (mut guest, mut seen) = (Guest::new(), HashSet::new());
    for length in [16, 48, 256, 272, 4096].repeat(40) {
        call!(guest.random_get(2048, length)).unwrap();
        let mut blocks = guest.memory[2048..][..length as usize].chunks(16);
        assert!(blocks.all(|block| seen.insert(block.to_vec())), "{length}");
    }
}
