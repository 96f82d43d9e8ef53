use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use wasmparser::{Parser, Payload};

use super::*;

/// The sections before the code: one function of type `[] -> []`, with a padded section size.
const FRONT: &[u8] = b"\0asm\x01\0\0\0\x01\x84\x80\0\x01\x60\0\0\x03\x02\x01\0";
/// The code section and an unrelated custom section.
const BACK: &[u8] = b"\x0a\x04\x01\x02\0\x0b\0\x03\x01x!";

fn read(kind: HintKind, data: &[u8]) -> Result<Hints, MalformedHints> {
    let mut hints = Hints::default();
    hints.read_section(kind.section_name(), data, 0x100).map(|()| hints)
}

fn read_module(module: &[u8]) -> Hints {
    let mut hints = Hints::default();
    for payload in Parser::new(0).parse_all(module) {
        if let Payload::CustomSection(section) = payload.unwrap()
            && Hints::is_section(section.name())
        {
            hints.read_section(section.name(), section.data(), section.data_offset()).unwrap();
        }
    }
    hints
}

fn custom_section(kind: HintKind, data: &[u8]) -> Vec<u8> {
    let name = kind.section_name().as_bytes();
    [&[0, (1 + name.len() + data.len()) as u8, name.len() as u8], name, data].concat()
}

fn any_hint() -> impl Strategy<Value = Hint> {
    let frequency = prop_oneof![
        Just(Frequency::NeverOptimize),
        Just(Frequency::AlwaysOptimize),
        (Frequency::MIN_LOG2..=Frequency::MAX_LOG2).prop_map(Frequency::Log2),
    ];
    let target =
        (any::<u32>(), 0..=25u8).prop_map(|(function, percent)| CallTarget { function, percent });
    let priority = any::<(u32, Option<u32>)>()
        .prop_map(|(compilation, optimization)| Priority { compilation, optimization });
    prop_oneof![
        any::<bool>().prop_map(Hint::Branch),
        frequency.prop_map(Hint::Frequency),
        vec(target, 0..=4).prop_map(Hint::CallTargets),
        priority.prop_map(Hint::Priority),
        vec(any::<u64>(), 0..5).prop_map(Hint::Counts),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn hints_survive_writing_and_reading(list in vec((0..4u32, 0..300u32, any_hint()), 0..30)) {
        let mut hints = Hints::default();
        for (function, offset, hint) in list {
            hints.function_mut(function * 100).set(offset, hint);
        }
        let plain = [FRONT, BACK].concat();
        let hinted = hints.write_into(&plain).unwrap();
        prop_assert_eq!(read_module(&hinted), hints);
        prop_assert_eq!(Hints::default().write_into(&hinted).unwrap(), plain);
    }

    #[test]
    fn a_malformed_section_adds_nothing(data in vec(prop_oneof![9 => 0..3u8, 1 => any::<u8>()], 0..12)) {
        for kind in HintKind::ALL {
            let mut hints = Hints::default();
            let result = hints.read_section(kind.section_name(), &data, 0);
            prop_assert!(result.is_ok() || hints.is_empty());
        }
    }
}

#[test]
fn each_section_has_its_documented_bytes() {
    let target = CallTarget { function: 300, percent: 73 };
    let priority = Priority { compilation: 1, optimization: Some(Priority::RUN_ONCE) };
    let cases: [(u32, Hint, &[u8]); 5] = [
        (5, Hint::Branch(true), &[1, 2, 1, 5, 1, 1]),
        (5, Hint::Frequency(Frequency::Log2(4)), &[1, 2, 1, 5, 1, 36]),
        (5, Hint::CallTargets(vec![target]), &[1, 2, 1, 5, 3, 0xac, 2, 73]),
        (0, Hint::Priority(priority), &[1, 2, 1, 0, 2, 1, 127]),
        (5, Hint::Counts(vec![128, 0]), &[1, 2, 1, 5, 4, 2, 0x80, 1, 0]),
    ];
    let stale = custom_section(HintKind::Frequency, b"not even well-formed");
    for (offset, hint, data) in cases {
        let section = custom_section(hint.kind(), data);
        let mut hints = Hints::default();
        hints.function_mut(2).set(offset, hint);
        let written = hints.write_into(&[FRONT, BACK, &stale].concat()).unwrap();
        assert_eq!(written, [FRONT, &section, BACK].concat());
    }
}

#[test]
fn priorities_are_read_in_both_layouts() {
    let counted = read(HintKind::Priority, &[2, 3, 1, 0, 2, 1, 10, 4, 1, 0, 1, 0]).unwrap();
    let single = read(HintKind::Priority, &[2, 3, 0, 2, 1, 10, 4, 0, 1, 0]).unwrap();
    assert_eq!(counted, single);
    let priorities = [3, 4].map(|index| single.function(index).priority.unwrap());
    assert_eq!(priorities.map(|p| (p.compilation, p.optimization)), [(1, Some(10)), (0, None)]);
}

#[test]
fn faults_are_named_and_located() {
    let cases: [(HintKind, &[u8], u64, &str); 10] = [
        (HintKind::Branch, &[1, 0, 1, 5, 1, 2], 0x105, "0 or 1"),
        (HintKind::Branch, &[1, 0, 2, 5, 1, 0, 5, 1, 0], 0x106, "offset 5 is repeated"),
        (HintKind::Branch, &[2, 7, 0, 6, 0], 0x103, "index 6 is repeated or out of order"),
        (HintKind::Branch, &[0, 0], 0x101, "unexpected bytes"),
        (HintKind::Branch, &[0xff, 0xff, 0xff, 0xff, 0x0f], 0x105, "end-of-file"),
        (HintKind::Frequency, &[1, 0, 1, 5, 1, 65], 0x105, "not 65"),
        (HintKind::CallTargets, &[1, 0, 1, 5, 4, 0, 60, 1, 41], 0x105, "more than 100"),
        (HintKind::Priority, &[1, 0, 1, 5, 1, 0], 0x103, "offset 0"),
        (HintKind::Priority, &[1, 0, 0, 1, 0x80], 0x104, "end-of-file"),
        (HintKind::Counts, &[1, 0, 1, 0, 5, 0xff, 0xff, 0xff, 0xff, 0x0f], 0x105, "end-of-file"),
    ];
    for (kind, data, offset, cause) in cases {
        let message = read(kind, data).unwrap_err().to_string();
        for part in [kind.section_name(), &format!("{offset:#x}"), cause] {
            assert!(message.contains(part), "{message:?} lacks {part:?}");
        }
    }
}

#[test]
fn only_whole_modules_are_rewritten() {
    let rewrite = |module| Hints::default().write_into(module);
    assert!(matches!(rewrite(b"(module)"), Err(UnreadableModule::Header)));
    assert!(matches!(rewrite(&FRONT[..14]), Err(UnreadableModule::Section(_))));
}

#[test]
fn frequencies_round_down_and_clamp() {
    let cases = [(1.0, 0), (1000.0, 9), (1024f64.next_down(), 9), (0.3, -2), (f64::INFINITY, 32)];
    for (ratio, log2) in cases {
        assert_eq!(Frequency::from_ratio(ratio), Frequency::Log2(log2), "{ratio}");
    }
    for ratio in [0.0, -1.0, 1e-30, f64::NAN] {
        assert!(Frequency::from_ratio(ratio).is_never_seen(), "{ratio}");
    }
    assert_eq!(Frequency::Log2(-2).per_call(), Some(0.25));
    assert_eq!(Frequency::NeverOptimize.per_call(), None);
    assert!(!Frequency::NeverOptimize.is_never_seen());
}

#[test]
fn a_function_that_was_only_looked_at_has_no_hints() {
    let mut hints = Hints::default();
    assert!(hints.function_mut(3).is_empty());
    assert_eq!(hints, Hints::default());
}
