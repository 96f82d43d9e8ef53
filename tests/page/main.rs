//! The page of `sealift explain`, used with a mouse and a keyboard in Chromium.

mod browser;

use sealift::Options;
use sealift::explain::Explanation;

use self::browser::Browser;

const SCALE: &str = r#"
  (memory 1)
  (func $mix (param i32 i32) (result i32) (i32.xor (local.get 0) (local.get 1)))
  (func $scale (export "scale") (param $p i32) (param $factor i32) (result i32)
    (i32.store (local.get $p) (local.get $factor))
    (i32.mul (call $mix (local.get $p) (local.get $factor)) (local.get $factor)))"#;

fn open(text: &str, functions: &[&str]) -> Browser {
    let (module, options) = (sealift::parse_module(text).unwrap(), Options::default());
    let functions: Vec<_> = functions.iter().map(|&name| name.to_owned()).collect();
    Browser::open(
        &Explanation::new("test", module, &functions, &options).unwrap().0.page().unwrap(),
    )
}

/// Checks that in each pane something is lit, and that it contains the text given for that pane.
#[track_caller]
fn assert_lit(browser: &mut Browser, expected: &[(&str, &str)]) {
    for (pane, text) in expected {
        let lit = browser.texts(&format!("#{pane} :is(.line, .node):is(.lit, .picked)"));
        assert!(lit.iter().any(|line| line.contains(text)), "{pane}: no {text:?} in {lit:?}");
    }
}

#[test]
fn a_click_in_any_pane_lights_up_the_counterparts_in_all() {
    let mut browser = open(SCALE, &[]);
    browser.click("#module td a", "scale");
    let product = [
        ("wasm", "i32.mul"),
        ("graph", "Mul"),
        ("picture", "Mul"),
        ("clif", "imul"),
        ("machine", "mul"),
    ];
    for (pane, text) in product {
        browser.click("#wasm .line", "i32.store");
        assert_lit(&mut browser, &[("graph", "Store"), ("clif", "store")]);
        assert!(!browser.texts(".lit, .picked").iter().any(|line| line.contains("mul")));

        browser.click(&format!("#{pane} :is(.line, .node)"), text);
        assert_lit(&mut browser, &product);
    }
    assert!(browser.texts("#graph .picked").concat().contains("Mul"));
    assert_eq!(browser.requests(), 1);
}

#[test]
fn the_selection_follows_inlining_through_the_passes() {
    let mut browser = open(SCALE, &["scale"]);
    browser.click("#verdicts .line", "inlined");
    assert_lit(&mut browser, &[("wasm", "call mix")]);
    assert!(browser.texts("#graph .related").concat().contains("Xor"));

    browser.click("#steps button", "lift");
    assert_lit(&mut browser, &[("graph", "Call(0)"), ("picture", "Call(0)")]);

    browser.click("#steps button", "inline");
    browser.click("#graph .line", "Xor");
    assert_lit(&mut browser, &[("wasm", "i32.xor"), ("clif", "bxor")]);
    assert!(browser.texts("#graph .picked")[0].starts_with('+'));
    assert!(browser.texts("#status")[0].contains("call mix › mix+5 i32.xor"));

    browser.click("#graph .picked .name[data-name=v0]", "v0");
    assert_lit(&mut browser, &[("graph", "Start")]);
}

#[test]
fn a_large_function_is_shown_in_part_and_can_be_searched() {
    let test = |n| {
        format!("(if (i32.load (i32.const {n})) (then (i32.store (local.get 0) (i32.const {n}))))")
    };
    let tests: String = (0..1000).map(|n| test(4 * n)).collect();
    let text = format!(
        r#"(memory 1) (func (export "f") (param i32) (result i32) {tests} (i32.rotl (local.get 0) (local.get 0)))"#
    );
    let mut browser = open(&text, &["f"]);
    assert!(browser.texts(".line").len() < 300 && browser.texts(".node").len() <= 400);
    assert!(!browser.texts("#picture").concat().contains("Rot"));

    browser.click("#wasm input", "");
    browser.enter("ROTL");
    assert_lit(
        &mut browser,
        &[("wasm", "i32.rotl"), ("graph", "Rot"), ("picture", "Rot"), ("clif", "rotl")],
    );
}

#[test]
fn names_stay_text() {
    let mut browser = open(include_str!("../cases/hostile_names.wat"), &[]);
    let name = r#"函数</script><img src=x onerror=alert(1)>"&lt;\N\u{1b}[0m"#;
    assert!(browser.texts("#module td a").contains(&name.to_owned()));
    browser.click("nav a", name);
    browser.click("#verdicts .line", "never_opt");
    for part in ["#wasm", "#verdicts", "#machine", "#status"] {
        assert!(browser.texts(part)[0].contains(r"<!--\u{1b}[2J"), "{part}");
    }
    assert_eq!((browser.evaluate("document.images.length"), browser.requests()), (0.into(), 1));
}
