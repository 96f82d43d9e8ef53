//! The hints file, through the library.

use std::fmt::Write;

use sealift::hints::{Applied, Selection, Unmentioned, apply, show, strip};
use sealift::text::{self, assemble};
use sealift_ir::Module;
use sealift_ir::hints::{CallTarget, Frequency, Hints, Priority};

use crate::HINTED;

/// One site of each kind in `$f`, at offsets 3, 7, 13 and 16.
const SITES: &str = "(table 1 funcref) (func $g)
    (func $f (br_if 0 (i32.const 0)) (br_table 0 0 (i32.const 0)) (call_indirect (i32.const 0)) (call $g))";

fn module(text: &str) -> Module {
    Module::parse(assemble(None, text.as_bytes()).unwrap()).unwrap()
}

fn with_hints(module: &Module, hints: &Hints) -> Module {
    Module::parse(hints.write_into(module.bytes()).unwrap()).unwrap()
}

fn listing(module: &Module, selection: Selection<'_>) -> String {
    show(module, selection).unwrap().text
}

/// What follows the version and the legend.
fn entries(listing: &str) -> &str {
    listing.split_once("\n\n").unwrap().1
}

fn try_apply(module: &Module, file: &str) -> Result<Applied, text::Error> {
    apply(module, None, file.as_bytes(), Unmentioned::Remove)
}

fn hints_of(applied: Applied) -> Hints {
    Module::parse(applied.binary).unwrap().hints
}

fn assert_round_trip(hinted: &Module) {
    let stripped = Module::parse(strip(hinted)).unwrap();
    assert!(stripped.hints.is_empty() && !hinted.hints.is_empty());
    for selection in [Selection::Hinted, Selection::All] {
        let applied = try_apply(&stripped, &listing(hinted, selection)).unwrap();
        assert_eq!(applied.stale, []);
        assert!(applied.binary == hinted.bytes(), "{}", listing(hinted, selection));
    }
}

/// The start of a file about `$f` of [`SITES`], up to its fingerprint.
fn header_of_f() -> String {
    let listing = listing(&module(SITES), Selection::Functions(&["f".into()]));
    format!("sealift-hints 1\n{}", entries(&listing).lines().next().unwrap())
}

#[test]
fn shows_each_hint_beside_its_instruction() {
    let expected = "\
fn sum @b1eed4ab177acc13 #[priority(compilation = 0, optimization = 0)]
     3 loop #[freq = 512]
    11 if #[unlikely]
    15 local.set #[freq = 0]
    22 call_indirect #[freq = 512] #[targets(double: 1.00)]
    40 br_if #[likely]
";
    assert_eq!(entries(&listing(&module(HINTED), Selection::Hinted)), expected);
    assert_round_trip(&module(HINTED));
}

#[test]
fn lists_where_hints_can_go() {
    let module = module(SITES);
    let by_name = listing(&module, Selection::Functions(&["f".into()]));
    let lines: Vec<_> = entries(&by_name).lines().skip(1).map(str::trim).collect();
    assert_eq!(lines, ["3 br_if", "5 i32.const", "7 br_table", "13 call_indirect", "16 call g"]);
    assert_eq!(listing(&module, Selection::Functions(&["1".into()])), by_name);
    assert!(hints_of(try_apply(&module, &by_name).unwrap()).is_empty());
    assert!(show(&module, Selection::Functions(&["2".into()])).is_err());
}

#[test]
fn a_function_is_found_by_any_of_its_exports() {
    let module = module(r#"(func $inner (export "a") (export "b"))"#);
    assert!(
        entries(&listing(&module, Selection::Functions(&["b".into()]))).starts_with("fn inner")
    );
}

#[test]
fn every_value_of_every_section_survives() {
    let plain = module(SITES);
    let frequencies = (Frequency::MIN_LOG2..=Frequency::MAX_LOG2).map(Frequency::Log2);
    let frequencies = frequencies.chain([Frequency::NeverOptimize, Frequency::AlwaysOptimize]);
    let hotness = [None, Some(0), Some(Priority::RUN_ONCE), Some(u32::MAX)];
    for (percent, frequency) in (0..=100u8).zip(frequencies.cycle()) {
        let mut hints = Hints::default();
        let f = hints.function_mut(1);
        let optimization = hotness[usize::from(percent) % hotness.len()];
        f.priority = Some(Priority { compilation: percent.into(), optimization });
        f.set_frequency([0, 1, 16, 18][usize::from(percent) % 4], frequency);
        f.set_branch(3, percent % 2 == 0);
        let targets = [(1, percent), (0, 100 - percent)];
        f.set_call_targets(13, targets.map(|(function, percent)| CallTarget { function, percent }));
        f.set_counts(0, [u64::MAX]);
        f.set_counts(3, [percent.into(), 0]);
        f.set_counts(7, [1, 2]);
        f.set_counts(13, &[1, 9, 0, 8][..usize::from(percent) % 3 * 2]);
        assert_round_trip(&with_hints(&plain, &hints));
    }
}

#[test]
fn any_name_survives_and_stays_text() {
    let names = [
        "",
        "7",
        "+7",
        "fn",
        "twin",
        "twin",
        "a b",
        "a::b<c>(d, e)",
        "//",
        "#[likely]",
        r#"\"\\"#,
        r"\00\0a\0d\09\1b[2J",
        r"\u{202e}\u{2028}\u{feff}",
        "größe語",
        "it's",
        "-",
    ];
    let mut text = "(table 1 funcref) (func)".to_owned();
    for (index, name) in (1..).zip(names) {
        let hints = "(@metadata.code.instr_freq (freq 2))";
        let targets = format!("(@metadata.code.call_targets (target {index} 0.5) (target 0 0.5))");
        let body = format!("{hints} (call {index}) {targets} (call_indirect (i32.const 0))");
        write!(text, r#"(func (@name "{name}") {body})"#).unwrap();
    }
    let module = module(&text);
    assert_round_trip(&module);
    let listing = listing(&module, Selection::Hinted);
    assert!(listing.chars().all(|c| c == '\n' || !c.is_control() && c != '\u{202e}'));
    for line in [r#"fn "größe語" @"#, r#"fn "7" @"#, "fn 5 @", " // twin\n"] {
        assert!(listing.contains(line), "{line} is not in {listing}");
    }
}

#[test]
fn spelling_and_layout_are_free() {
    let module = module(SITES);
    let header = header_of_f();
    let tidy = format!("{header}\n3 br_if #[likely] #[freq = 1/4]\n16 call g #[freq = 16]\n");
    let (start, fingerprint) = header.split_once('@').unwrap();
    let loose = format!(
        "\u{feff}// mine\r\n\r\n{start}@{} // note\r\n\t16 call#[ freq=2e1 ]\r3 br_if #[freq = 0.3]\r\n\
         3\u{a0}br_if #[likely]  ",
        fingerprint.to_uppercase()
    );
    let expected = hints_of(try_apply(&module, &tidy).unwrap());
    assert_eq!(expected.function(1).frequency(3), Some(Frequency::Log2(-2)));
    assert_eq!(hints_of(try_apply(&module, &loose).unwrap()), expected);
}

#[test]
fn hints_follow_a_function_that_moved() {
    let file = listing(&module(HINTED), Selection::Hinted);
    let moved = module(
        &HINTED.replace("(func $double", "(func $new (type $step) unreachable) (func $double"),
    );
    let stripped = Module::parse(strip(&moved)).unwrap();
    assert_eq!(try_apply(&stripped, &file).unwrap().binary, moved.bytes());
}

#[test]
fn hints_for_another_build_are_reported_and_not_applied() {
    let file = format!(
        "{}\n3 br_if #[likely]\n13 call_indirect #[targets(h: 1)]\n16 call g\nfn 0 #[never_opt]",
        header_of_f()
    );
    let build = format!("{SITES} (func $h)");
    assert_eq!(try_apply(&module(&build), &file).unwrap().stale, []);
    let other_builds = [
        (
            build.replace("(br_if 0 (i32.const 0))", "(br_if 0 (i32.const 1))"),
            2,
            "another build of `f`",
        ),
        (build.replace("$f", "$e"), 2, "no function `f`"),
        (build.replace("$h", r#"(@name "f")"#), 2, "functions 1 and 2 share"),
        (build.replace("$h", "$i"), 4, "no function `h`"),
        (build.replace("$g", "$k"), 5, "to `k`, not `g`"),
    ];
    for (build, line, cause) in other_builds {
        let applied = try_apply(&module(&build), &file).unwrap();
        let [report] = &applied.stale[..] else { panic!("{:?}", applied.stale) };
        assert!(report.line() == line && report.message().contains(cause), "{report}");
        let hinted: Vec<_> = hints_of(applied).functions().map(|(index, _)| index).collect();
        assert_eq!(hinted, [0]);
    }
}

#[test]
fn unmentioned_functions_keep_or_lose_their_hints() {
    let module = module(HINTED);
    let file = b"sealift-hints 1\nfn double #[always_opt]";
    let hinted = |unmentioned| {
        let hints = hints_of(apply(&module, None, file, unmentioned).unwrap());
        hints.functions().map(|(index, _)| index).collect::<Vec<_>>()
    };
    assert_eq!(hinted(Unmentioned::Remove), [0]);
    assert_eq!(hinted(Unmentioned::Keep), [0, 2]);
}

#[test]
fn mistakes_are_located_and_explained() {
    // `^` marks where the error must point, and `F` stands for the version and `fn f @…`.
    let cases = [
        ("^", "empty", "sealift-hints 1"),
        ("^fn f", "found `fn`", "sealift-hints 1"),
        ("sealift-hints ^2", "found `2`", "version 1"),
        ("sealift-hints 1\n^3 br_if", "expected `fn`", "fn NAME"),
        ("sealift-hints 1\nfn ^f\n3 br_if #[likely]", "fingerprint", "write `fn f @"),
        ("sealift-hints 1\nfn f @^xyz", "found `xyz`", "hex digits"),
        ("sealift-hints 1\nfn a^::b", "found `:`", "in quotes"),
        ("sealift-hints 1\nfn ^\"f", "closing", "`\"`"),
        ("F\nfn ^1", "twice", "one `fn` line"),
        ("F ^#[likely]", "does not go on `fn`", "`br_if`"),
        ("F\n^#[likely]\n3 br_if", "found `#`", "on the same line"),
        ("F\n^4 br_if #[likely]", "offset 4", "`5 i32.const`"),
        ("F\n^99 br_if", "offset 99", "`18 end`"),
        ("F\n3 ^if #[likely]", "found `if`", "expected `br_if`"),
        ("F\n3 br_if ^likely", "expected `#[`", "`#[likely]`"),
        ("F\n3 br_if #[^Likely]", "unknown hint `Likely`", "`#[likely]`"),
        ("F\n3 br_if #[likely^, freq = 1]", "expected `]`", "of its own"),
        ("F\n3 br_if #[likely] ^#[unlikely]", "contradicts", "keep one"),
        ("F\n16 call ^#[likely]", "does not go on `call`", "`br_if`"),
        ("F\n16 call ^#[targets(g: 1)]", "does not go on `call`", "`call_indirect`"),
        ("F\n16 call ^#[priority(compilation = 1)]", "does not go on `call`", "on a function"),
        ("F\n16 call #[freq = ^inf]", "finite", "#[freq = 16]"),
        ("F\n16 call #[freq = 1/^0]", "positive", "#[freq = 1/64]"),
        ("F\n13 call_indirect #[targets(g: ^73)]", "from 0 to 1", "f: 0.73"),
        ("F\n13 call_indirect #[targets(g: 0.5 ^f: 0.5)]", "`,` or `)`", "f: 0.73"),
        ("F\n13 call_indirect ^#[targets(g: 0.7, f: 0.4)]", "110%", "100%"),
        ("F\n7 br_table ^#[counts(1, 2, 3)]", "not 3", "must be 2"),
        ("F #[priority(compilation = ^-1)]", "whole number", "run_once"),
    ];
    let (module, header) = (module(SITES), header_of_f());
    for (marked, cause, remedy) in cases {
        let marked = marked.replace('F', &header);
        let error = try_apply(&module, &marked.replace('^', "")).unwrap_err();
        let before: Vec<_> = marked.split('^').next().unwrap().split('\n').collect();
        let place = (before.len(), before.last().unwrap().len() + 1);
        assert_eq!((error.line(), error.column()), place, "{error}");
        assert!(error.message().contains(cause) && error.to_string().contains(remedy), "{error}");
    }
}

#[test]
fn a_damaged_file_never_yields_a_misplaced_hint() {
    let module = module(HINTED);
    let file = listing(&module, Selection::All);
    for position in 0..file.len() {
        for damage in ["", "\"", "9", "é", "\n", "/"] {
            let damaged = [&file[..position], damage, &file[position + 1..]].concat();
            if let Ok(applied) = try_apply(&module, &damaged) {
                let result = Module::parse(applied.binary).unwrap();
                assert!(result.warnings.is_empty(), "{damaged}");
                assert_eq!(show(&result, Selection::Hinted).unwrap().omissions, [], "{damaged}");
            }
        }
    }
}

#[test]
fn hints_that_do_not_fit_a_binary_are_reported_and_left_out() {
    let mut hints = Hints::default();
    let f = hints.function_mut(1);
    f.set_branch(3, true);
    f.set_branch(4, true);
    f.set_branch(16, true);
    f.set_call_targets(13, [CallTarget { function: 9, percent: 1 }]);
    f.set_counts(13, [0]);
    hints.function_mut(9).set_counts(0, [1]);

    let listing = show(&with_hints(&module(SITES), &hints), Selection::Hinted).unwrap();
    let omitted: Vec<_> = listing.omissions.iter().map(|o| (o.function, o.offset)).collect();
    assert_eq!(omitted, [(1, 13), (1, 13), (1, 16), (1, 4), (9, 0)]);
    assert_eq!(
        entries(&listing.text).lines().skip(1).collect::<Vec<_>>(),
        ["     3 br_if #[likely]"]
    );
}
